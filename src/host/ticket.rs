//! What a host tells a call.

use super::claim::Claim;
use super::demand::{Demand, Key};
use super::queue::Place;

/// One attempt's place in the queue, and then its permit. A stale ticket is harmless.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub(super) place: Place,
    /// When it joined the queue, and then when it was sent.
    pub(super) since: f64,
    pub(super) demand: Demand,
    pub(super) earlier_attempts: u32,
    pub(super) is_canary: bool,
    /// Whether it left at the rate of a cut.
    pub(super) is_in_cut: bool,
    /// How many requests were in flight as it left, itself included.
    pub(super) level: u32,
    /// The waiters that it found ahead of it, until its first poll.
    pub(super) ahead: u32,
    /// What it holds of a fleet's quota.
    pub(super) claim: Claim,
    pub(super) blame: Blame,
}

/// Whose failure a request's is. A host learns only from its own, but keeps any wait that it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    Host,
    /// The failure belongs to a limited part of the host, whose scope hears of it instead.
    Part,
    /// The failure belongs to the host's site, so the host also drops the pace that it learned from such failures.
    Site,
    /// Only for a part's scope: a request that did not take a turn there was refused, and so spent the part's limit.
    Bystander,
}

impl Ticket {
    /// For a request that reached the host without a turn, by a redirect that the runtime followed.
    pub fn unqueued(demand: Demand, since: f64) -> Self {
        let (place, claim) = (Place::NOWHERE, Claim::NONE);
        Self {
            place,
            since,
            demand,
            earlier_attempts: 0,
            is_canary: false,
            is_in_cut: false,
            level: 1,
            ahead: 0,
            claim,
            blame: Blame::Host,
        }
    }

    /// For a request that left some time after its turn.
    pub fn sent_at(self, since: f64) -> Self {
        Self { since, ..self }
    }

    /// For a call whose process has stood still for so long.
    pub fn later_by(self, ms: f64) -> Self {
        Self { since: self.since + ms, ..self }
    }

    /// For a site's turn, in which the host decides whether a canary is sent. If the host had none, a request that
    /// fails in its place counts as one. Otherwise the site would ask for canaries without end.
    pub fn for_canary(self, is_canary: bool, is_served: bool) -> Self {
        Self { is_canary: is_canary || (self.is_canary && !is_served), ..self }
    }

    pub fn blaming(self, blame: Blame) -> Self {
        Self { blame, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    Go,
    /// Send the canary in this turn, and ask for another.
    Canary,
    /// Poll again at `until`, or when woken.
    Wait {
        until: f64,
    },
    TooLate {
        eligible_at: f64,
    },
    /// The call costs more of this unit than its whole limit.
    TooCostly {
        unit: Key,
        limit: f64,
    },
    /// Make an exchange with the store, then poll again.
    Sync,
}
