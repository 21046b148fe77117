//! A host as one process sees it: alone, or as a member of a fleet.

use super::codec::StoreFault;
use super::link::{Exchange, Link, Reply};
use crate::host::{Coordinator, Host, Limits};

pub type Member = Host<Link>;

impl Member {
    pub fn new(limits: Limits, has_store: bool) -> Self {
        Self::with_coordinator(limits, has_store.then_some(Link::NEW))
    }

    /// The caller must pass on the wake-ups.
    pub fn set_has_store(&mut self, has_store: bool, now: f64) {
        self.set_coordinator(has_store.then_some(Link::NEW), now);
    }

    /// Whether there is a store, and it has not just failed.
    pub fn is_sharing(&self, now: f64) -> bool {
        self.shared().is_some_and(|(link, _)| link.is_sharing(now))
    }

    /// Whether a call that has left should make an exchange with the store before it goes on.
    pub fn wants_sync(&self, now: f64) -> bool {
        self.shared().is_some_and(|(link, state)| link.wants_sync(state, now))
    }

    /// Exchanges may overlap, and need not be ended.
    pub fn begin_sync(&mut self, now: f64, random: f64) -> Exchange {
        self.plan_exchange(now, |link, state, limits, waiting| link.begin(state, limits, waiting, now, random))
            .unwrap_or(Exchange::read(now))
    }

    /// `reply` is `None` if the store failed or timed out.
    pub fn end_sync(&mut self, exchange: Exchange, reply: Option<Reply>, now: f64) -> Option<StoreFault> {
        self.apply_exchange(now, |link, state| link.end(state, exchange, reply, now))
    }
}
