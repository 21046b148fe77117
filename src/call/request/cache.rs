//! Which requests the `cache` option answers, and which responses it keeps.

use crate::retry::{NOT_READY, Operation, Outcome, Reason};

/// A cache that is slower than this counts as empty, and a body that is slower is not kept, since it may have no end.
const LONGEST_WAIT_MS: f64 = 5000.0;
const PARTIAL: u16 = 206;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheUse {
    pub reads: bool,
    pub writes: bool,
}

impl CacheUse {
    /// A body is held in memory until it is whole, so a larger one is not kept.
    pub const MOST_BYTES: f64 = 67_108_864.0;

    /// `wants_fresh` is set for a refresh, whose very purpose is to ask the server.
    pub fn of(method: &str, has_range: bool, wants_fresh: bool) -> Self {
        let writes = method == "GET" && !has_range;
        Self { reads: writes && !wants_fresh, writes }
    }

    /// Whether such a response is the whole page. A stream of events has no end.
    pub fn is_whole(status: u16, content_type: &str) -> bool {
        matches!(status, 200..300) && !matches!(status, NOT_READY | PARTIAL) && !content_type.contains("event-stream")
    }

    /// Whether the call's last response is kept. A parser that failed will be mended, and then wants the page again.
    /// What a built-in reader refuses is the server's fault, and would be refused again.
    pub fn keeps(outcome: &Outcome, has_own_parser: bool) -> bool {
        outcome.reason == Reason::Ok || (outcome.reason == Reason::InvalidContent && has_own_parser)
    }

    /// The time up to which a call waits for its cache.
    pub fn deadline(operation: &Operation, now: f64) -> f64 {
        now + LONGEST_WAIT_MS.min(operation.remaining_ms(now) / 2.0)
    }
}
