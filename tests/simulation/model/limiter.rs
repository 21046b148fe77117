//! Limiters as their real counterparts count, and what they announce.

use super::record::EPOCH;
use std::collections::VecDeque;

#[derive(Clone, Copy, Debug)]
pub enum Limiter {
    None,
    /// nginx's `limit_req` with `nodelay`: it counts whole milliseconds, and a rejection costs nothing.
    Bucket {
        rate: f64,
        burst: f64,
    },
    /// express-rate-limit: the window starts at its first hit.
    Window {
        limit: f64,
        ms: f64,
    },
    /// At most `limit` accepted in any `ms`. Its reset is when the oldest of them drops out.
    Sliding {
        limit: f64,
        ms: f64,
    },
}

/// What a limiter tells its clients. Seconds are rounded up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Announce {
    Nothing,
    RetryAfter,
    /// IETF draft 8, and Retry-After on a rejection.
    Draft8,
    /// `X-RateLimit-*` with the reset in epoch seconds, as GitHub sends.
    Epoch,
    /// The reset to the millisecond, as OpenAI sends.
    Exact,
    /// Used of capacity and no reset, as Shopify sends.
    NoReset,
    /// The same headers on every response.
    Always(&'static str),
    /// The same headers on every rejection.
    Refusing(&'static str),
}

/// A limiter's decision on one request.
pub struct Count {
    pub accepted: bool,
    limit: f64,
    remaining: f64,
    reset_ms: f64,
    retry_ms: f64,
}

/// What one limiter has counted so far.
#[derive(Clone, Debug)]
pub struct Counter {
    /// The bucket's excess or the window's hits, and when that was set or began.
    level: f64,
    since: f64,
    accepted: VecDeque<f64>,
    penalty_ends: f64,
}

impl Limiter {
    /// Requests a second, in the long run.
    pub fn rate(self) -> f64 {
        match self {
            Self::None => f64::INFINITY,
            Self::Bucket { rate, .. } => rate,
            Self::Window { limit, ms } | Self::Sliding { limit, ms } => 1000.0 * limit / ms,
        }
    }

    pub fn times(self, factor: f64) -> Self {
        match self {
            Self::None => self,
            Self::Bucket { rate, burst } => Self::Bucket { rate: rate * factor, burst },
            Self::Window { limit, ms } => Self::Window { limit: (limit * factor).round(), ms },
            Self::Sliding { limit, ms } => Self::Sliding { limit: (limit * factor).round(), ms },
        }
    }
}

impl Counter {
    pub const NEW: Self = Self { level: 0.0, since: f64::MIN, accepted: VecDeque::new(), penalty_ends: 0.0 };

    /// After a rejection, everything is rejected for `penalty_ms`.
    pub fn decide(&mut self, limiter: Limiter, penalty_ms: f64, now: f64) -> Count {
        if now < self.penalty_ends {
            let left_ms = self.penalty_ends - now;
            return Count { accepted: false, limit: 1.0, remaining: 0.0, reset_ms: left_ms, retry_ms: left_ms };
        }
        let count = self.count(limiter, now);
        if count.accepted {
            return count;
        }
        self.penalty_ends = now + penalty_ms;
        Count { reset_ms: count.reset_ms.max(penalty_ms), retry_ms: count.retry_ms.max(penalty_ms), ..count }
    }

    fn count(&mut self, limiter: Limiter, now: f64) -> Count {
        match limiter {
            Limiter::None => Count { accepted: true, limit: 1e6, remaining: 1e6, reset_ms: 0.0, retry_ms: 0.0 },
            Limiter::Bucket { rate, burst } => {
                let excess = (self.level - rate * (now.floor() - self.since) / 1000.0 + 1.0).max(0.0);
                let accepted = excess <= burst;
                if accepted {
                    (self.level, self.since) = (excess, now.floor());
                }
                let (remaining, ms_each) = ((burst - excess).max(0.0).floor(), 1000.0 / rate);
                let reset_ms = (excess + f64::from(accepted)) * ms_each;
                Count { accepted, limit: burst + 1.0, remaining, reset_ms, retry_ms: (excess - burst) * ms_each }
            }
            Limiter::Window { limit, ms } => {
                if now >= self.since + ms {
                    (self.level, self.since) = (0.0, now);
                }
                self.level += 1.0;
                let (remaining, reset_ms) = ((limit - self.level).max(0.0), self.since + ms - now);
                Count { accepted: self.level <= limit, limit, remaining, reset_ms, retry_ms: reset_ms }
            }
            Limiter::Sliding { limit, ms } => {
                while self.accepted.front().is_some_and(|oldest| now >= oldest + ms) {
                    self.accepted.pop_front();
                }
                let accepted = (self.accepted.len() as f64) < limit;
                self.accepted.extend(accepted.then_some(now));
                let (remaining, reset_ms) = (limit - self.accepted.len() as f64, self.accepted[0] + ms - now);
                Count { accepted, limit, remaining, reset_ms, retry_ms: reset_ms }
            }
        }
    }
}

impl Announce {
    pub fn headers(self, count: &Count, now: f64) -> String {
        let Count { limit, remaining, reset_ms, .. } = *count;
        let quota = match self {
            Announce::Nothing => return String::new(),
            Announce::Always(headers) => return headers.to_owned(),
            Announce::Refusing(headers) => return if count.accepted { String::new() } else { headers.to_owned() },
            Announce::RetryAfter => String::new(),
            Announce::Draft8 => {
                format!("ratelimit:\"q\"; r={remaining}; t={}\nratelimit-policy:\"q\"; q={limit}", seconds(reset_ms))
            }
            Announce::Epoch => {
                let reset = seconds(EPOCH + now + reset_ms);
                return format!(
                    "x-ratelimit-limit:{limit}\nx-ratelimit-remaining:{remaining}\nx-ratelimit-reset:{reset}"
                );
            }
            Announce::Exact => {
                let reset = reset_ms.ceil();
                return format!("x-ratelimit-remaining-requests:{remaining}\nx-ratelimit-reset-requests:{reset}ms");
            }
            Announce::NoReset => format!("x-shopify-shop-api-call-limit:{}/{limit}", limit - remaining),
        };
        if count.accepted { quota } else { format!("retry-after:{}\n{quota}", seconds(count.retry_ms)) }
    }
}

pub fn seconds(ms: f64) -> f64 {
    (ms / 1000.0).ceil()
}
