#![no_main]

use forbear::call::{RangeAnswer, ResponseFacts, Version};

// The input is the headers of a 200, an empty line, and those of the answer to a range.
libfuzzer_sys::fuzz_target!(|input: &str| {
    let ((whole, part), offset) = (input.split_once("\n\n").unwrap_or((input, "")), 5.0);
    let [whole, part] = [whole, part].map(|headers| ResponseFacts { headers: headers.into(), ..Default::default() });
    let Some(version) = Version::of(&whole) else { return };
    assert!(!version.validator.starts_with("W/") && !version.validator.contains('\n'), "{version:?}");
    for status in [200, 206] {
        let RangeAnswer::Rest(range) = version.judge(status, &part, offset) else { continue };
        assert!(range.start == offset && version.size.is_none_or(|size| range.end <= size), "{version:?} {range:?}");
        let is_rest = |version: &Version, offset| matches!(version.judge(status, &part, offset), RangeAnswer::Rest(_));
        assert!(!is_rest(&version, offset + 1.0), "one part fits two offsets");
        // A 206 need not repeat a date, but it must repeat an ETag.
        let other = Version { validator: format!("{}x", version.validator), ..version.clone() };
        assert!(!version.validator.starts_with('"') || !is_rest(&other, offset), "one part fits two versions");
    }
});
