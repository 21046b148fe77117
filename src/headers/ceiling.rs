//! Limits that a server states without saying how much of them is left, as Crossref does.

use super::duration::{parse_count, parse_duration};
use super::map::Headers;

pub const CEILING_NAMES: [&str; 3] = ["x-rate-limit-limit", "x-rate-limit-interval", "x-concurrency-limit"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ceiling {
    /// So many requests in so many milliseconds.
    pub rate: Option<(f64, f64)>,
    pub concurrency: Option<u32>,
}

impl Ceiling {
    /// `None` if the response states none.
    pub fn of(headers: Headers) -> Option<Self> {
        if !headers.tells_of_limits() {
            return None;
        }
        let [limit, interval, concurrency] = CEILING_NAMES.map(|name| headers.get(name));
        let count = |text: Option<&str>| text.and_then(parse_count).filter(|count| *count >= 1.0);
        let rate = count(limit).zip(interval.and_then(parse_duration).filter(|ms| *ms > 0.0));
        Some(Self { rate, concurrency: count(concurrency).map(|most| most as u32) }).filter(|it| *it != Self::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_needs_both_its_headers_and_a_zero_is_no_limit() {
        let of = |lines| Ceiling::of(Headers(lines));
        let whole = of("x-rate-limit-limit:50\nx-rate-limit-interval:1s\nx-concurrency-limit:3");
        assert_eq!(whole, Some(Ceiling { rate: Some((50.0, 1000.0)), concurrency: Some(3) }));
        assert_eq!(of("x-rate-limit-limit:50\nx-rate-limit-remaining:9"), None);
        assert_eq!(of("x-rate-limit-limit:0\nx-rate-limit-interval:1s\nx-concurrency-limit:0"), None);
    }
}
