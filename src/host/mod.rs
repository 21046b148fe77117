//! One host: who may send to it, and when. docs/pacing.md describes the behaviour.
//!
//! `state` is what is known about the host (`quota`, `setback`, `pace`, `noise`), changed only by a `report`. `gate`
//! turns it into the time of the next turn, `queue` holds the calls, and `admission` gives the one to the other.
//! `link`, `booking`, `claim` and `codec` share the state through a store.
//!
//! Each attempt does `join`, `poll` until `Turn::Go`, `report` and `leave`, and drains `next_wakeup` after each.

mod admission;
mod allowance;
mod blame;
mod booking;
mod claim;
mod codec;
mod gate;
mod link;
mod noise;
mod pace;
mod queue;
mod quota;
mod report;
mod rotation;
mod setback;
mod state;
mod terms;

pub use codec::check_stored;
pub use link::{Exchange, Reply, STORE_TIMEOUT_MS, StoreFault, Write};
pub use rotation::{DEFAULT_MAX_PENDING, DEFAULT_RUN_CONCURRENCY, Rotation};
pub use terms::{Caller, Limits, Patience, Stats, Ticket, Turn};

use crate::retry::Assessment;
use allowance::Allowance;
use link::Link;
use queue::{Place, Queue};
use report::{Report, Signal};
use state::State;

/// How often a slot's holder calls `Host::renew`.
pub const RENEW_EVERY_MS: f64 = 1000.0;

/// One late heartbeat is no cause for suspicion.
const SLOT_LEASE_MS: f64 = 1.5 * RENEW_EVERY_MS;

/// The time of something that has not happened: earlier than any other, whatever the clock's origin.
const NEVER: f64 = f64::NEG_INFINITY;
/// Clients that got the same hint come back spread over this share of it, and at most over this long.
const RELEASE_SPREAD: f64 = 0.02;
const LONGEST_RELEASE_SPREAD_MS: f64 = 1000.0;
/// So many different calls in a row with a 500 are no longer a patch of broken pages.
const MOST_BROKEN_PAGES: u32 = 64;

#[derive(Debug)]
pub struct Host {
    limits: Limits,
    state: State,
    queue: Queue,
    allowance: Allowance,
    link: Option<Box<Link>>,
    /// The waiter chosen to test a failing host, and then its slot.
    probe: Option<Place>,
    last_sent: f64,
    last_departure: f64,
    /// When the youngest operation began.
    youngest: f64,
    release_delay_ms: f64,
    broken_pages: u32,
    clean_run: u32,
    /// The waiter that is asking the store for everyone.
    asker: Option<Place>,
}

impl Host {
    pub fn new(limits: Limits, has_store: bool) -> Self {
        Self {
            limits,
            state: State::NEW,
            queue: Queue::EMPTY,
            allowance: Allowance::FULL,
            link: has_store.then(|| Box::new(Link::NEW)),
            probe: None,
            last_sent: NEVER,
            last_departure: NEVER,
            youngest: NEVER,
            release_delay_ms: 0.0,
            broken_pages: 0,
            clean_run: 0,
            asker: None,
        }
    }

    pub fn set_limits(&mut self, limits: Limits, now: f64) {
        if limits == self.limits {
            return;
        }
        self.limits = limits;
        if let Some(link) = &mut self.link {
            link.drop_turns();
        }
        self.drop_unwanted_state();
        self.wake_next(now);
    }

    /// When a request may leave whose caller did something slow after getting its turn.
    pub fn space_departure(&mut self, now: f64) -> f64 {
        self.last_departure = now.max(self.last_departure + gate::interval_ms(&self.state, &self.limits));
        self.last_departure - gate::LATENESS_MS
    }

    /// The heartbeat of a slot's holder.
    pub fn renew(&mut self, ticket: Ticket, now: f64) {
        if self.queue.has_slot(ticket.place) {
            self.queue.expect(ticket.place, now + SLOT_LEASE_MS);
        }
    }

    /// Takes in what an attempt met, at its headers or its error. The slot is still held.
    pub fn report(&mut self, ticket: Ticket, assessment: &Assessment, now: f64, random: f64) {
        self.queue.note_answer(ticket.place);
        // The event loop has turned since this request left.
        self.queue.sweep(ticket.since, now);
        let before = (self.state.closed_until(now), self.state.setback.outage_ms());
        let clock_doubt_ms = self.link.as_ref().map_or(0.0, |link| link.clock_doubt_ms());
        if let Some(hint) = assessment.hint_ms.filter(|hint| now + hint > self.state.paused_until) {
            self.state.pause(now + hint + clock_doubt_ms, now);
            self.release_delay_ms = random * (hint * RELEASE_SPREAD).min(LONGEST_RELEASE_SPREAD_MS);
        }
        if self.limits.adaptive {
            let report = Report {
                // A burst allowance ends in a rejection, never in a reset or a timeout.
                clean_run: if assessment.status.is_some() { self.clean_run } else { 0 },
                signal: self.weigh(ticket, assessment),
                sent_at: ticket.since,
                at: now,
                earlier_attempts: ticket.earlier_attempts,
                has_hint: assessment.hint_ms.is_some(),
                quota: assessment.quota,
                crowd: self.queue.waiting(),
                clock_doubt_ms,
            };
            self.clean_run = if report.signal == Signal::Answered { self.clean_run.saturating_add(1) } else { 0 };
            let is_news = self.state.note(&report);
            if let Some(link) = &mut self.link {
                link.settle(ticket.claim, now - ticket.since);
                if is_news {
                    link.log(report);
                }
            }
        }
        self.spread_news(before, now);
    }

    /// Gives back a place in the queue, or a slot.
    pub fn leave(&mut self, ticket: Ticket, now: f64) {
        self.queue.remove(ticket.place);
        self.wake_next(now);
    }

    /// A task that should poll now.
    pub fn next_wakeup(&mut self) -> Option<u32> {
        self.queue.next_wakeup()
    }

    /// For how long the host is known to admit nothing: a pause, a spent quota, or the gap before the next probe.
    pub fn closed_for(&self, now: f64) -> f64 {
        (self.state.closed_until(now) - now).max(0.0)
    }

    pub fn is_paused(&self, now: f64) -> bool {
        now < self.state.paused_until
    }

    /// Whether forgetting this host would let a request out too early.
    pub fn must_remember(&self, now: f64) -> bool {
        now < self.state.paused_until.max(self.state.quota.spent_until(now))
    }

    pub fn stats(&self, now: f64) -> Stats {
        let mut state = self.state;
        state.forget_if_idle(now);
        Stats {
            in_flight: self.queue.in_flight(),
            queued: self.queue.waiting(),
            requests_per_second: self.limits.requests_per_second.min(1000.0 / state.interval_ms()),
            paused_until: self.is_paused(now).then_some(state.paused_until),
        }
    }

    /// Whether there is a store, and it has not just failed.
    pub fn is_sharing(&self, now: f64) -> bool {
        self.link.as_ref().is_some_and(|link| link.is_sharing(now))
    }

    /// Whether a call that has left should make an exchange with the store before it goes on.
    pub fn wants_sync(&self, now: f64) -> bool {
        self.link.as_ref().is_some_and(|link| link.wants_sync(&self.state, now))
    }

    /// Exchanges may overlap, and need not be ended.
    pub fn begin_sync(&mut self, now: f64, random: f64) -> Exchange {
        let free_slots = self.limits.concurrency.saturating_sub(self.queue.in_flight());
        match &mut self.link {
            Some(link) => link.begin(&self.state, &self.limits, self.queue.waiting(), free_slots, now, random),
            None => Exchange::read(now),
        }
    }

    /// `reply` is `None` if the store failed or timed out.
    pub fn end_sync(&mut self, exchange: Exchange, reply: Option<Reply>, now: f64) -> Option<StoreFault> {
        let before = (self.state.closed_until(now), self.state.setback.outage_ms());
        let fault = self.link.as_mut()?.end(&mut self.state, exchange, reply, now);
        if let Some(asker) = self.asker.take().filter(|asker| fault.is_some() && self.queue.is_waiting(*asker)) {
            // It may hang on the store for longer, and gets its place back when it polls.
            self.queue.remove(asker);
        }
        self.drop_unwanted_state();
        self.spread_news(before, now);
        fault
    }

    /// The signal of an attempt, in the light of those before it.
    fn weigh(&mut self, ticket: Ticket, assessment: &Assessment) -> Signal {
        match Signal::of(assessment) {
            Signal::Answered => {
                self.allowance.refill();
                self.broken_pages = 0;
                Signal::Answered
            }
            Signal::Broken if self.broken_pages >= MOST_BROKEN_PAGES => Signal::Failed,
            Signal::Broken => {
                self.broken_pages += u32::from(ticket.earlier_attempts == 0);
                Signal::Broken
            }
            signal => signal,
        }
    }

    fn drop_unwanted_state(&mut self) {
        if !self.limits.adaptive {
            self.state.forget_all_but_the_pause();
            self.allowance = Allowance::FULL;
        }
    }
}
