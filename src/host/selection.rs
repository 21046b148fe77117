//! Which waiter goes next.

use super::coordinator::Coordinator;
use super::demand::{Key, Need};
use super::queue::{Lane, Place, Rank};
use super::status::Status;

/// The first waiter of one lane of one scope.
pub type Head = (Key, Lane, Rank);

/// A waiter, and when its quotas have room for it.
#[derive(Clone, Copy)]
pub struct Choice {
    pub place: Place,
    pub need: Need,
    pub quotas_open: f64,
}

impl<C: Coordinator> Status<'_, C> {
    /// Of each scope's first waiter, the one that can go soonest. So a spent quota holds up only its own calls, and
    /// among those a cheap one does not overtake a costly one.
    pub(super) fn choose(&self, heads: &[Head], now: f64) -> Option<Choice> {
        let order = |&(_, lane, rank): &Head| (rank.precedence, self.standing(lane), rank);
        let firsts =
            heads.iter().filter(|head| heads.iter().all(|other| other.0 != head.0 || order(other) >= order(head)));
        let choices = firsts.filter_map(|head| {
            let need = Need { scope: head.0, cost: self.queue.demand(head.2.place)?.cost };
            Some((Choice { place: head.2.place, need, quotas_open: self.quotas_open(&need, now) }, order(head)))
        });
        let soonest = |choice: &Choice| choice.quotas_open.max(now);
        let best = choices.min_by(|one, other| soonest(&one.0).total_cmp(&soonest(&other.0)).then(one.1.cmp(&other.1)));
        best.map(|(choice, _)| choice)
    }

    /// The newest call is the least likely to share a fault with the pages that failed, and has the most time left.
    /// Until the host has served us, second and third attempts share every other probe, in case the earlier ones fail.
    pub(super) fn choose_probe(&self) -> Option<Place> {
        let rounds = self.state.breaker.probes as u32;
        let attempts = if rounds % 2 == 1 || self.has_served() { 0 } else { 2 - rounds % 4 / 2 };
        Some(self.departures.probe)
            .filter(|place| self.queue.is_waiting(*place))
            .or_else(|| self.queue.newest_with(attempts))
    }

    /// Whether the waiter may go in a turn that has room for `need`.
    pub(super) fn fits(&self, place: Place, need: &Need) -> bool {
        let is_metered = self.state.meters.apply_to(need, &self.limits.known);
        let own = self.queue.demand(place).map(|demand| self.need(demand));
        own.is_some_and(|own| own == *need || (own.scope == need.scope && !is_metered))
    }

    /// Lower goes first. While a refusal is likely, first attempts go ahead. While others wait, calls that timed out
    /// go one at a time.
    fn standing(&self, lane: Lane) -> u8 {
        let breaker = &self.state.breaker;
        let is_in_doubt = || self.observer.controller.as_ref().is_some_and(|it| it.is_in_doubt());
        match lane {
            Lane::First if self.state.paused_until < breaker.failed_at || (!breaker.is_open() && is_in_doubt()) => 0,
            Lane::Slow if self.queue.has_permit(self.departures.slow) => 2,
            _ => 1,
        }
    }
}
