//! What a host needs from the store that it shares with other processes. `fleet` implements it.

use super::claim::Claim;
use super::demand::Need;
use super::limits::Limits;
use super::report::Report;
use super::state::State;

/// How long a call waits for the store before it goes on without it.
pub const STORE_TIMEOUT_MS: f64 = 500.0;

/// The calls that turns may be booked for.
#[derive(Clone, Copy, Debug)]
pub struct Waiting {
    pub calls: u32,
    pub free_permits: u32,
    /// Of the one that goes next.
    pub need: Need,
}

pub trait Coordinator {
    /// Whether turns come from the store. If not, the process paces itself.
    fn is_sharing(&self, now: f64) -> bool;

    /// How far this process's times may be from those that the others wrote.
    fn clock_doubt_ms(&self) -> f64;

    /// When the next call should act, and whether it may then send; if not, it makes an exchange.
    fn next_step(&mut self, state: &State, limits: &Limits, need: &Need, now: f64) -> (f64, bool);

    /// Whether it holds a turn for which the meters have been charged such a call's cost.
    fn has_paid_for(&self, need: &Need) -> bool;

    /// The time between the turns that this process has lately had. It is 0 unless the store is away, or has only
    /// just come back.
    fn own_interval_ms(&self, now: f64) -> f64;

    fn take_turn(&mut self) -> Claim;

    /// Forgets the turns that were booked under other limits.
    fn drop_turns(&mut self);

    /// A request has been answered after `latency_ms`, so the host's count includes it.
    fn settle(&mut self, claim: Claim, latency_ms: f64);

    /// Keeps a report until a write has carried it to the store.
    fn log(&mut self, report: Report);
}
