#![no_main]

use forbear::headers::{Headers, MAX_PARSED_MS, MAX_VALUE_LEN, parse_retry_after, wait_hint};

/// The present of vectors/, so that the seeds' dates are near it.
const NOW: f64 = 1_768_478_400_000.0;

fn assert_sane(wait: Option<f64>) {
    assert!(wait.is_none_or(|ms| (0.0..=MAX_PARSED_MS).contains(&ms) && ms.fract() == 0.0), "{wait:?}");
}

libfuzzer_sys::fuzz_target!(|lines: &str| {
    let headers = Headers(lines);
    assert_sane(wait_hint(headers, NOW));
    assert_sane(wait_hint(headers, 0.0));

    let Some(value) = headers.get("retry-after") else { return };
    let wait = parse_retry_after(value, NOW);
    assert_sane(wait);
    assert_eq!(parse_retry_after(&value.to_ascii_uppercase(), NOW), wait, "letter case matters");
    // Longer numbers may be timestamps.
    if let Ok(seconds @ ..1_000_000_000) = value.parse::<u32>() {
        assert_eq!(wait, Some(f64::from(seconds) * 1000.0));
    }
    if value.len() + 3 <= MAX_VALUE_LEN {
        let repeated = parse_retry_after(&format!("7, {value}"), NOW);
        assert!(repeated >= wait && repeated >= Some(7000.0), "a second header shortened {wait:?} to {repeated:?}");
    }
});
