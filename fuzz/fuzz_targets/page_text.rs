#![no_main]

use forbear::headers::{MAX_PARSED_MS, body_hint};
use forbear::run::{normal_spelling, trap_above};

// The input serves as a refusal's body, as a URL, and as a folder followed by the links below it.
libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(body_hint(text).is_none_or(|ms| (0.0..=MAX_PARSED_MS).contains(&ms)));
    assert_eq!(normal_spelling(&format!("/%7e/{text}")), normal_spelling(&format!("/~/{text}")));

    let mut lines = text.split('\n');
    let folder = lines.next().unwrap_or_default();
    assert!(trap_above(folder, &Vec::from_iter(lines)).is_none_or(|trap| folder.starts_with(trap)));
});
