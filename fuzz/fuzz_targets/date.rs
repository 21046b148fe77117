#![no_main]

use chrono::{DateTime, Datelike};
use forbear::headers::parse_date;

const DAY_MS: f64 = 864e5;
const YEAR_10000_MS: f64 = 253_402_300_800_000.0;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let parsed = parse_date(text);

    // chrono is the second opinion. It also takes a minus sign that is not ASCII.
    if let Ok(strict) = DateTime::parse_from_rfc3339(text)
        && strict.year() >= 1970
        && text.is_ascii()
    {
        let late = parsed.expect("a valid date was refused") - strict.timestamp_millis() as f64;
        assert!(late == 0.0 || late == 1.0, "{late} ms off, where only a fraction may round up");
    }

    let Some(instant) = parsed else { return };
    assert!((-DAY_MS..YEAR_10000_MS + 2.0 * DAY_MS).contains(&instant) && instant.fract() == 0.0, "{instant}");
    assert_eq!(parse_date(&text.to_ascii_lowercase()), parsed, "letter case matters");

    // Mail reads short years by other rules than HTTP.
    if let Ok(mail) = DateTime::parse_from_rfc2822(text)
        && mail.year() >= 1970
    {
        assert_eq!(instant, mail.timestamp_millis() as f64);
    }

    if (0.0..YEAR_10000_MS).contains(&instant) {
        let time = DateTime::from_timestamp_millis(instant as i64).unwrap();
        assert_eq!(parse_date(&time.to_rfc3339()), parsed);
        assert_eq!(parse_date(&time.to_rfc2822()), Some(time.timestamp() as f64 * 1000.0));
    }
});
