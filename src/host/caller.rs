//! What a call tells a host about itself.

use super::demand::Demand;

/// How long a call can wait for its turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WaitLimit {
    /// When it gives up, whatever it waits for.
    pub until: f64,
    /// The longest that it waits for a host that is paused, spent or down.
    pub patience_ms: f64,
}

impl WaitLimit {
    pub const fn until(until: f64) -> Self {
        Self { until, patience_ms: f64::INFINITY }
    }

    pub const fn patient(patience_ms: f64) -> Self {
        Self { until: f64::INFINITY, patience_ms }
    }

    /// Whether it is of no use to wait for a `turn`, at a host that has served nothing for `outage_ms`.
    pub fn is_hopeless(self, turn: f64, outage_ms: Option<f64>, now: f64) -> bool {
        (turn > now && turn >= self.until)
            || turn - now > self.patience_ms.max(0.0)
            || outage_ms >= Some(self.patience_ms)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caller {
    /// Handed back by `Host::next_wakeup`.
    pub task: u32,
    pub wait_limit: WaitLimit,
    /// The attempts already made.
    pub attempts: u32,
    /// When the operation began. Older ones go first.
    pub since: f64,
    /// A collection bounds its own items, so `maxQueue` does not turn them away.
    pub is_new_item: bool,
    pub is_last_attempt: bool,
    /// Whether it wants the turn for a canary.
    pub wants_canary: bool,
    pub has_timed_out: bool,
    pub demand: Demand,
}

impl Caller {
    /// A call that has made no attempt yet.
    pub const fn new(task: u32, wait_limit: WaitLimit, since: f64) -> Self {
        Self {
            task,
            wait_limit,
            attempts: 0,
            since,
            is_new_item: false,
            is_last_attempt: false,
            wants_canary: false,
            has_timed_out: false,
            demand: Demand::PLAIN,
        }
    }
}
