//! What a host's latest requests leave behind for the next.

use super::queue::Place;
use super::time::NEVER;

#[derive(Debug)]
pub struct Departures {
    pub last_sent: f64,
    /// The latest departure that was booked by a call that did something slow after its turn.
    pub last_booked: f64,
    /// When all permits were last taken. Turns that were missed for that are not made up for.
    pub full_at: f64,
    /// How long after the end of a pause this process sends again.
    pub release_delay_ms: f64,
    /// The waiter chosen to test a failing host, and then its permit.
    pub probe: Place,
    /// The permit of a call that had timed out.
    pub slow: Place,
    pub canary: Place,
    /// The permits of failures that may yet ask for a pause, each with the time by which that is known.
    pub unread_refusals: Vec<(Place, f64)>,
}

impl Departures {
    pub const NONE: Self = Self {
        last_sent: NEVER,
        last_booked: NEVER,
        full_at: NEVER,
        release_delay_ms: 0.0,
        probe: Place::NOWHERE,
        slow: Place::NOWHERE,
        canary: Place::NOWHERE,
        unread_refusals: Vec::new(),
    };
}
