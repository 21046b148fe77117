#![no_main]

use forbear::retry::{Assessment, Category, ErrorChain, Verdict, names_another_peer};

libfuzzer_sys::fuzz_target!(|lines: &str| {
    let chain = ErrorChain(lines);
    let own = chain.assess_with(None);
    assert!(matches!(own.verdict, Verdict::Temporary | Verdict::Permanent | Verdict::Aborted), "{own:?}");
    assert_eq!(own.category.is_none(), own.verdict == Verdict::Aborted, "{own:?}");
    assert!(own.status.is_none() && own.hint_ms.is_none() && own.quota.is_none(), "{own:?}");
    assert_ne!(chain.category_in_body(), Category::Unknown);

    // A response proves that the request was sent, and an error beside it is never a success.
    let answered = chain.assess_with(Some(Assessment { status: Some(200), ..Assessment::SUCCESS }));
    assert!(answered.maybe_sent && answered.verdict != Verdict::Success, "{answered:?}");

    // An error that names no server shows no redirect.
    assert!(!names_another_peer(lines, "a.test\t80") || lines.bytes().any(|byte| !matches!(byte, b'\t' | b'\n')));

    // What is passed on has no room for a URL, a header or a sentence.
    let (name, code) = chain.safe_name_and_code();
    for text in [Some(name), code].into_iter().flatten() {
        assert!((1..=64).contains(&text.len()), "{text:?}");
        assert!(text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_'), "{text:?}");
    }
});
