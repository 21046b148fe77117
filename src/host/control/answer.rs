//! What the controller is told of an attempt, and what it makes of that.

use super::breaker::{Breaker, Failure};
use super::pace::Pace;
use crate::host::signal::Signal;
use crate::host::tally::Tally;

#[derive(Clone, Copy, Debug)]
pub struct Answer {
    pub signal: Signal,
    pub status: Option<u16>,
    pub sent_at: f64,
    pub at: f64,
    /// How many requests were in flight as it left, itself included.
    pub level: u32,
    pub earlier_attempts: u32,
    pub is_canary: bool,
    /// Whether there is a canary that could be sent.
    pub has_canary: bool,
    pub is_in_cut: bool,
    pub has_hint: bool,
    /// How many calls were waiting for the host.
    pub waiting: u32,
    /// Of the host's successes; 0 if there has been none.
    pub latency_ms: f64,
}

impl Answer {
    pub fn is_retry(&self) -> bool {
        self.earlier_attempts > 0
    }
}

/// What is known of the host so far.
#[derive(Clone, Copy)]
pub struct Conclusions<'a> {
    pub pace: &'a Pace,
    pub breaker: &'a Breaker,
    pub noise: Tally,
    pub paused_until: f64,
}

/// What an answer means for the conclusions. It is plain data, so that a fleet can replay it on newer ones.
#[derive(Clone, Copy, Debug)]
pub enum Finding {
    Nothing,
    /// The host had room for the request.
    Served,
    /// A failure that the host's error rate accounts for.
    Noise,
    Trouble(Failure),
    /// The trouble is over, and this is the pace from now on.
    Recovered(Pace),
    /// The failures were the pages' own, so slowing down for them was a mistake.
    Cleared,
    /// A request that did not pass this scope has found its limit spent.
    Contested,
}

#[cfg(test)]
impl Answer {
    /// To a lone request that took no time.
    pub fn sample(signal: Signal, earlier_attempts: u32) -> Self {
        let (is_canary, has_canary, is_in_cut, has_hint) = (false, false, false, false);
        let (sent_at, at, latency_ms) = (0.0, 0.0, 0.0);
        Self {
            signal,
            sent_at,
            at,
            level: 1,
            earlier_attempts,
            is_canary,
            has_canary,
            is_in_cut,
            has_hint,
            status: None,
            waiting: 0,
            latency_ms,
        }
    }
}
