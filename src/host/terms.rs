//! What a caller tells a host, and what it is told.

use super::claim::Claim;
use super::queue::Place;
use crate::retry::LONGEST_WAIT_MS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub concurrency: u32,
    pub requests_per_second: f64,
    pub max_queue: u32,
    pub adaptive: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self { concurrency: 8, requests_per_second: f64::INFINITY, max_queue: 10_000, adaptive: true }
    }
}

impl Limits {
    pub(super) fn interval_ms(&self) -> f64 {
        (1000.0 / self.requests_per_second).min(LONGEST_WAIT_MS)
    }
}

/// How long a call can wait for its turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Patience {
    Until(f64),
    /// An item of a collection, whose budget starts with its turn.
    NotStarted {
        budget_ms: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caller {
    /// Handed back by `Host::next_wakeup`.
    pub task: u32,
    pub patience: Patience,
    /// The attempts already made.
    pub attempts: u32,
    /// When the operation began. Older ones go first.
    pub since: f64,
}

/// One attempt's place in the queue, and then its slot. A stale ticket is harmless.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub(super) place: Place,
    /// When it joined the queue, and then when it was sent.
    pub(super) since: f64,
    pub(super) earlier_attempts: u32,
    /// The waiters that it found ahead of it, until its first poll.
    pub(super) ahead: u32,
    /// What it holds of a fleet's quota.
    pub(super) claim: Claim,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    Go,
    /// Poll again at `until`, or when woken.
    Wait {
        until: f64,
    },
    TooLate {
        eligible_at: f64,
    },
    /// Make an exchange with the store, then poll again.
    Sync,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stats {
    pub in_flight: u32,
    pub queued: u32,
    /// Infinite when unpaced.
    pub requests_per_second: f64,
    pub paused_until: Option<f64>,
}
