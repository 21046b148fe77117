//! How long a server asks us to stay away: Retry-After and its millisecond cousins.

use super::date::{SMALLEST_EPOCH_MS, take_date};
use super::duration::{Number, parse_duration, parse_number, time_until, whole_ms};
use super::fields::{members, take_while};
use super::map::{Headers, MAX_VALUE_LEN};

/// A number this near the present, read as a timestamp, was meant as one: as seconds it would be decades.
const TIMESTAMP_WINDOW_MS: f64 = 366.0 * 864e5;

/// The wait that a response asks for. `now` is epoch milliseconds.
pub fn wait_hint(headers: Headers, now: f64) -> Option<f64> {
    exact_wait(headers).or_else(|| retry_after(headers, now, TIMESTAMP_WINDOW_MS))
}

/// The same, but a past timestamp of any age is no wait. As seconds it would close a whole host for decades. And
/// 0 milliseconds, which Azure sends beside a real Retry-After, count only if there is no other hint.
pub fn host_wait_hint(headers: Headers, now: f64) -> Option<f64> {
    let (exact, oldest_ms) = (exact_wait(headers), TIMESTAMP_WINDOW_MS.max(now - SMALLEST_EPOCH_MS));
    exact.filter(|ms| *ms > 0.0).or_else(|| retry_after(headers, now, oldest_ms)).or(exact)
}

/// The wait in a Retry-After value; the longest, if the header was sent more than once.
pub fn parse_retry_after(value: &str, server_time: f64) -> Option<f64> {
    longest_wait(value, server_time, TIMESTAMP_WINDOW_MS)
}

fn exact_wait(headers: Headers) -> Option<f64> {
    ["retry-after-ms", "x-ms-retry-after-ms"]
        .iter()
        .filter_map(|name| headers.get(name))
        .flat_map(|value| members(value, ','))
        .filter_map(parse_number)
        .map(|number| whole_ms(number.times(1.0)))
        .reduce(f64::max)
}

/// A timestamp may be up to `oldest_ms` old.
fn retry_after(headers: Headers, now: f64, oldest_ms: f64) -> Option<f64> {
    longest_wait(headers.get("retry-after")?, headers.server_time(now), oldest_ms)
}

fn longest_wait(value: &str, server_time: f64, oldest_ms: f64) -> Option<f64> {
    if value.len() > MAX_VALUE_LEN {
        return None;
    }
    let mut longest: Option<f64> = None;
    let mut rest = value;
    loop {
        let (wait, after) = take_wait(rest, server_time, oldest_ms);
        longest = wait.into_iter().chain(longest).reduce(f64::max);
        match after.strip_prefix(',') {
            Some(next) => rest = next,
            None => return longest,
        }
    }
}

fn take_wait(text: &str, server_time: f64, oldest_ms: f64) -> (Option<f64>, &str) {
    if let Some((instant, rest)) = take_date(text) {
        return (Some(time_until(instant, server_time)), rest);
    }
    let (member, rest) = take_while(text, |byte| *byte != b',');
    let member = member.trim_ascii();
    let wait = parse_number(member).map(|number| seconds_or_timestamp(number, server_time, oldest_ms));
    (wait.or_else(|| parse_duration(member)).map(whole_ms), rest)
}

fn seconds_or_timestamp(number: Number, server_time: f64, oldest_ms: f64) -> f64 {
    let as_seconds = number.times(1000.0);
    [as_seconds, number.times(1.0)]
        .into_iter()
        .find(|instant| {
            *instant > TIMESTAMP_WINDOW_MS && (-oldest_ms..TIMESTAMP_WINDOW_MS).contains(&(instant - server_time))
        })
        .map_or(as_seconds, |instant| instant - server_time)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: f64 = 1_768_478_400_000.0;

    #[test]
    fn a_clock_that_starts_at_zero_does_not_turn_seconds_into_timestamps() {
        assert_eq!(parse_retry_after("5", 2000.0), Some(5000.0));
    }

    #[test]
    fn a_timestamp_just_past_is_no_wait_but_a_distant_one_is_seconds() {
        assert_eq!(parse_retry_after("1768478390", NOW), Some(0.0));
        assert_eq!(parse_retry_after("1000000000", NOW), Some(1e12));
        assert_eq!(parse_retry_after("1778478400", NOW), Some(1e10));
    }

    #[test]
    fn for_a_host_every_past_timestamp_is_no_wait() {
        let hint = |value: &str| host_wait_hint(Headers(&format!("retry-after:{value}")), NOW);
        assert_eq!(["1704067200", "1704067200000", "1000000000", "1704067200.5"].map(hint), [Some(0.0); 4]);
        assert_eq!(["999999999", "1768478405", "1704067200, 3"].map(hint), [999_999_999e3, 5e3, 3e3].map(Some));
    }

    #[test]
    fn seconds_and_a_date_together_give_the_longer() {
        assert_eq!(parse_retry_after("3, Thu, 15 Jan 2026 12:00:09 GMT, soon", NOW), Some(9000.0));
    }

    #[test]
    fn a_value_over_the_length_limit_is_ignored() {
        let padded = |len: usize| format!("{}5", "0".repeat(len - 1));
        assert_eq!(parse_retry_after(&padded(MAX_VALUE_LEN), NOW), Some(5000.0));
        assert_eq!(parse_retry_after(&padded(MAX_VALUE_LEN + 1), NOW), None);
        assert_eq!(wait_hint(Headers(&format!("retry-after-ms:{}", padded(MAX_VALUE_LEN + 1))), NOW), None);
    }
}
