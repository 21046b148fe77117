//! What a client tells `observe` of a call and its host.

use crate::host::Cause;
use crate::retry::Category;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Observation {
    AttemptStart {
        attempt: u32,
    },
    AttemptEnd {
        attempt: u32,
        status: Option<u16>,
        category: Option<Category>,
        ms: f64,
    },
    /// A request was answered with a redirect that is followed. The time is counted from the start of its attempt.
    RedirectStart {
        status: Option<u16>,
        elapsed_ms: f64,
    },
    /// The request that it leads to has had its turn, and leaves.
    RedirectEnd {
        elapsed_ms: f64,
    },
    /// A wait that is over.
    Wait {
        cause: Cause,
        ms: f64,
    },
    Host(HostChange),
}

/// Each has the new value, and why it changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostChange {
    Pause { ms: f64 },
    Rate { requests_per_second: f64, why: &'static str },
    Concurrency { concurrency: u32, why: &'static str },
    Health { health: &'static str, why: &'static str },
}
