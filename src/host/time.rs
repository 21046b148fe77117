//! Times that several parts of a host have in common.

/// The time of something that has not happened: earlier than any other, whatever the clock's origin.
pub const NEVER: f64 = f64::NEG_INFINITY;
/// The longest window that is learned, and the longest interval. A stricter limit must be announced to be followed.
pub const MINUTE_MS: f64 = 60_000.0;
/// How long to wait on a spent quota that names no reset. Most such quotas are buckets that refill by the second.
pub const GUESSED_RESET_MS: f64 = 1000.0;
/// A spent quota is checked with one request after this long, in case its header lied. Hourly quotas are not.
pub const TRUST_MS: f64 = 65.0 * MINUTE_MS;
