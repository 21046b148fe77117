//! Decimal numbers and durations. `f64::from_str` accepts `NaN` and `1e9`, and its seconds do not scale exactly.

use super::fields::take_while;

/// A non-negative decimal, kept in parts so that 64.57 s is exactly 64,570 ms.
#[derive(Clone, Copy, Debug)]
pub struct Number {
    whole: f64,
    fraction: f64,
    scale: f64,
}

impl Number {
    pub fn times(self, unit: f64) -> f64 {
        self.whole * unit + self.fraction * unit / self.scale
    }
}

/// Parsed waits saturate at about 3,000 years, so that now plus a wait is still a valid date.
pub const MAX_PARSED_MS: f64 = 1e14;

/// More digits than this say nothing at millisecond precision, and would overflow the scale.
const MAX_FRACTION_DIGITS: usize = 12;

const UNITS: [(&str, f64); 5] = [
    ("ms msec millisecond milliseconds", 1.0),
    ("s sec secs second seconds", 1e3),
    ("m min mins minute minutes", 6e4),
    ("h hr hrs hour hours", 36e5),
    ("d day days", 864e5),
];

pub fn digits_value(digits: &str) -> f64 {
    digits.bytes().fold(0.0, |value, digit| value * 10.0 + f64::from(digit.wrapping_sub(b'0')))
}

pub fn take_number(text: &str) -> Option<(Number, &str)> {
    let (whole, rest) = take_while(text, u8::is_ascii_digit);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), |rest| take_while(rest, u8::is_ascii_digit));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let fraction = fraction.get(..MAX_FRACTION_DIGITS).unwrap_or(fraction);
    let scale = fraction.bytes().fold(1.0, |scale, _| scale * 10.0);
    Some((Number { whole: digits_value(whole), fraction: digits_value(fraction), scale }, rest))
}

/// A number and nothing else: `5`, `+5`, `2.0`.
pub fn parse_number(text: &str) -> Option<Number> {
    let (number, rest) = take_number(text.strip_prefix('+').unwrap_or(text))?;
    rest.is_empty().then_some(number)
}

/// A number of whole things.
pub fn parse_count(text: &str) -> Option<f64> {
    parse_number(text).map(|number| number.times(1.0).floor()).filter(|count| count.is_finite())
}

/// The milliseconds in a duration with units: `30s`, `1m0s`, `5 seconds`.
pub fn parse_duration(mut text: &str) -> Option<f64> {
    let mut total = 0.0;
    loop {
        let (number, rest) = take_number(text)?;
        let (unit, rest) = take_while(rest.trim_ascii_start(), u8::is_ascii_alphabetic);
        let names_unit = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(unit));
        let (_, unit_ms) = UNITS.iter().find(|(names, _)| names_unit(names))?;
        total += number.times(*unit_ms);
        text = rest.trim_ascii_start();
        if text.is_empty() {
            return Some(total);
        }
    }
}

/// The whole milliseconds from `from` to `instant`, or 0 if it has passed.
pub fn time_until(instant: f64, from: f64) -> f64 {
    whole_ms(instant - from)
}

/// Rounds up, because a wait is never shortened.
pub fn whole_ms(ms: f64) -> f64 {
    if ms > 0.0 { ms.ceil().min(MAX_PARSED_MS) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_has_its_length() {
        assert_eq!(parse_duration("1d 2h3m4.5s 6ms"), Some(93_784_506.0));
        assert_eq!(parse_duration("2 Minutes"), Some(120_000.0));
    }

    #[test]
    fn a_part_without_a_known_unit_spoils_the_whole() {
        for text in ["", "5", "1m5", "5 weeks", "s", ".s", "1e3s"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }

    #[test]
    fn a_very_long_fraction_is_still_a_number() {
        let text = format!("1.{}", "5".repeat(400));
        assert_eq!(parse_number(&text).unwrap().times(1000.0).ceil(), 1556.0);
    }
}
