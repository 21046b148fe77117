//! One host: who may send to it, and when.

mod queue;
mod rotation;

pub use rotation::{DEFAULT_MAX_PENDING, DEFAULT_RUN_CONCURRENCY, Rotation};

use crate::retry::Assessment;
use queue::{Lane, Place, Queue};

/// How often a slot's holder calls `Host::renew`.
pub const RENEW_EVERY_MS: f64 = 1000.0;
/// How long a call waits for the store before it goes on without it.
pub const STORE_TIMEOUT_MS: f64 = 500.0;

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
    place: Place,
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

/// One round trip to the store.
#[derive(Debug)]
pub struct Exchange {
    /// `None` only reads.
    pub write: Option<Write>,
}

/// A compare-and-set of the whole value.
#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    /// `None` expects the key to be absent.
    pub expected: Option<String>,
    pub value: String,
    pub ttl_ms: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub written: bool,
    /// What the store holds now.
    pub value: Option<String>,
    /// The store's clock, in epoch milliseconds.
    pub store_now: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreFault {
    Unavailable,
    Corrupt,
    NewerVersion,
}

#[derive(Debug)]
pub struct Host {
    limits: Limits,
    queue: Queue,
    paused_until: f64,
    next_turn: f64,
}

impl Host {
    pub fn new(limits: Limits, _has_store: bool) -> Self {
        Self { limits, queue: Queue::default(), paused_until: f64::MIN, next_turn: f64::MIN }
    }

    pub fn set_limits(&mut self, limits: Limits, now: f64) {
        self.limits = limits;
        self.next_turn = self.next_turn.min(now + 1000.0 / limits.requests_per_second);
        self.wake_head();
    }

    pub fn join(&mut self, caller: Caller, now: f64) -> Option<Ticket> {
        let at_once = self.queue.waiting() + self.queue.in_flight() < self.limits.concurrency && self.opens() <= now;
        let exempt = at_once || matches!(caller.patience, Patience::NotStarted { .. });
        (exempt || self.queue.waiting() < self.limits.max_queue)
            .then(|| Ticket { place: self.queue.add(&caller, None, now) })
    }

    pub fn poll(&mut self, ticket: &mut Ticket, caller: Caller, now: f64, random: f64) -> Turn {
        if self.queue.has_slot(ticket.place) {
            return Turn::Go;
        }
        if !self.queue.is_waiting(ticket.place) {
            ticket.place = self.queue.add(&caller, Some(ticket.place), now);
        }
        let due = self.queue.check_in(ticket.place, caller.patience);
        let sweep = if due <= now { self.queue.sweep(due, now) } else { None };
        let opens = self.opens().max(now);
        let is_next = self.head() == Some(ticket.place) && self.queue.in_flight() < self.limits.concurrency;
        let turn = if is_next && opens <= now {
            self.queue.give_slot(ticket.place, now + 2.0 * RENEW_EVERY_MS);
            self.next_turn = now + 1000.0 / self.limits.requests_per_second;
            Turn::Go
        } else if opens > now && is_too_late(caller.patience, opens, now) {
            Turn::TooLate { eligible_at: opens }
        } else {
            let watch = opens + 1000.0 + random * 2.0 * f64::from(self.queue.waiting());
            let until = if is_next { opens } else { sweep.unwrap_or(watch) };
            self.queue.expect(ticket.place, until);
            Turn::Wait { until }
        };
        if !matches!(turn, Turn::TooLate { .. }) {
            self.wake_head();
        }
        turn
    }

    pub fn renew(&mut self, ticket: Ticket, now: f64) {
        self.queue.expect(ticket.place, now + 2.0 * RENEW_EVERY_MS);
    }

    pub fn report(&mut self, _ticket: Ticket, assessment: &Assessment, now: f64, _random: f64) {
        let spent = assessment.quota.filter(|quota| quota.is_spent()).and_then(|quota| quota.reset_ms);
        if let Some(wait) = assessment.hint_ms.or(spent) {
            let until = self.paused_until.max(now + wait);
            self.paused_until = until;
            self.queue.wake_where(&|patience| is_too_late(patience, until, now));
        }
    }

    pub fn leave(&mut self, ticket: Ticket, _now: f64) {
        self.queue.remove(ticket.place);
        self.wake_head();
    }

    pub fn next_wakeup(&mut self) -> Option<u32> {
        self.queue.next_wakeup()
    }

    pub fn closed_for(&self, now: f64) -> f64 {
        (self.paused_until - now).max(0.0)
    }

    pub fn is_paused(&self, now: f64) -> bool {
        now < self.paused_until
    }

    pub fn must_remember(&self, now: f64) -> bool {
        self.is_paused(now)
    }

    pub fn stats(&self, now: f64) -> Stats {
        Stats {
            in_flight: self.queue.in_flight(),
            queued: self.queue.waiting(),
            requests_per_second: self.limits.requests_per_second,
            paused_until: self.is_paused(now).then_some(self.paused_until),
        }
    }

    pub fn wants_sync(&self, _now: f64) -> bool {
        false
    }

    pub fn begin_sync(&mut self, _now: f64, _random: f64) -> Exchange {
        Exchange { write: None }
    }

    pub fn end_sync(&mut self, _exchange: Exchange, reply: Option<Reply>, _now: f64) -> Option<StoreFault> {
        reply.is_none().then_some(StoreFault::Unavailable)
    }

    fn opens(&self) -> f64 {
        self.paused_until.max(self.next_turn)
    }

    fn head(&mut self) -> Option<Place> {
        [self.queue.head(Lane::First), self.queue.head(Lane::Retry)].into_iter().flatten().min().map(|rank| rank.1)
    }

    fn wake_head(&mut self) {
        if let Some(head) = self.head().filter(|_| self.queue.in_flight() < self.limits.concurrency) {
            self.queue.wake_by(head, self.opens());
        }
    }
}

fn is_too_late(patience: Patience, turn: f64, now: f64) -> bool {
    match patience {
        Patience::Until(deadline) => turn >= deadline,
        Patience::NotStarted { budget_ms } => turn - now > budget_ms,
    }
}
