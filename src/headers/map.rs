//! The headers of one response.

use super::date::parse_date;
use super::duration::parse_number;

/// No honest value of the headers read here is longer, so a longer one is ignored unread.
pub const MAX_VALUE_LEN: usize = 8192;

/// Headers as lines of `name:value` with lower-case names: one string is cheap to pass into WebAssembly.
#[derive(Clone, Copy, Debug, Default)]
pub struct Headers<'a>(pub &'a str);

impl<'a> Headers<'a> {
    pub fn get(self, name: &str) -> Option<&'a str> {
        let value = self.0.split('\n').find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        (value.len() <= MAX_VALUE_LEN).then(|| value.trim_ascii())
    }

    /// Whether a firewall answered with a page that asks the visitor to prove they are human.
    pub fn is_challenge(self) -> bool {
        ["cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action"]
            .iter()
            .filter_map(|name| self.get(name))
            .any(|action| action.eq_ignore_ascii_case("challenge") || action.eq_ignore_ascii_case("captcha"))
    }

    /// The server's own word on whether another attempt could succeed.
    pub fn should_retry(self) -> Option<bool> {
        let word = self.get("x-should-retry").or_else(|| self.get("stripe-should-retry"))?;
        word.to_ascii_lowercase().parse().ok()
    }

    /// Whether a refusal says that only its own resource is limited, as Discord's do.
    pub fn is_limit_narrow(self) -> bool {
        match self.get("x-ratelimit-scope") {
            Some("shared") => true,
            Some("user") => self.get("x-ratelimit-bucket").is_some(),
            _ => false,
        }
    }

    /// False for most responses, and for a cached one, which tells of somebody else's quota some time ago.
    pub(super) fn tells_of_limits(self) -> bool {
        self.0.contains("limit") && self.age_ms() == 0.0
    }

    /// How long the response sat in a cache.
    pub(super) fn age_ms(self) -> f64 {
        self.get("age").and_then(parse_number).map_or(0.0, |age| age.times(1000.0))
    }

    /// The server's clock, against which its dates are measured; ours if it sent no usable `Date`.
    pub(super) fn server_time(self, now: f64) -> f64 {
        self.get("date").and_then(parse_date).map_or(now, |date| date + self.age_ms())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_quote_does_not_swallow_the_next_line() {
        assert_eq!(Headers("a:\"\nb:1").get("b"), Some("1"));
    }
}
