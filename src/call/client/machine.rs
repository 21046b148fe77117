//! The widest scope: this machine. When hosts that have nothing in common fail together, without any answer, it may
//! have no network, no resolver or no free sockets. Everything then waits behind one probe.
//!
//! Dead names and hosts that hang look the same. A canary to a host that has answered before tells them apart.

use crate::host::{Breaker, Failure, NEVER, NextProbe};
use crate::retry::ErrorChain;

/// So many different hosts failing with no answer in between point to this machine.
const SUSPECT_HOSTS: usize = 3;
/// A failure waits this long, and for so many usual answers, for other hosts to answer or to fail too.
const GRACE_MS: f64 = 250.0;
const GRACE_ANSWERS: f64 = 2.0;
/// A canary has failed once it has waited this long, and for so many of its host's usual answers.
const CANARY_TIMEOUT_MS: f64 = 5000.0;
const CANARY_ANSWERS: f64 = 3.0;
/// The canaries of so many hosts take turns, since any one of those may be down itself.
const WITNESSES: usize = 4;
/// A probe that hangs holds back the next for this long.
const LONGEST_PROBE_MS: f64 = 5000.0;
/// The usual latency is the mean of about this many answers.
const LATENCY_ANSWERS: f64 = 50.0;

/// What a failure without an answer says of its cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sign {
    #[default]
    None,
    /// The name does not exist, which some systems also say when they are offline.
    NoName,
    /// There is no route or no resolver, which may also be so for one host alone.
    NoRoute,
    NoSockets,
    /// The host has refused the connection, so the network works.
    Refused,
}

pub fn canary_timeout_ms(usual_ms: f64) -> f64 {
    CANARY_TIMEOUT_MS.max(CANARY_ANSWERS * usual_ms)
}

impl Sign {
    pub fn of(error: &ErrorChain) -> Self {
        if error.matches("EMFILE|ENFILE|ENOBUFS", "too many open files") {
            Self::NoSockets
        } else if error
            .matches("ENETUNREACH|ENETDOWN|EADDRNOTAVAIL|EAI_AGAIN", "network is unreachable|temporary failure in name")
        {
            Self::NoRoute
        } else if error.matches("ENOTFOUND|EAI_NONAME|EAI_NODATA", "name or service not known") {
            Self::NoName
        } else if error.matches("ECONNREFUSED", "") && !error.matches("", "proxy could not be reached") {
            Self::Refused
        } else {
            Self::None
        }
    }
}

/// Whose a failure without an answer was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Host,
    Machine,
    /// Ask again by then.
    Unknown {
        until: f64,
    },
    /// A canary would tell.
    AskCanary,
}

#[derive(Debug)]
pub struct Machine {
    breaker: Breaker,
    /// Whether the latest trouble was a lack of sockets, which does no harm to the requests that have one.
    lacks_sockets: bool,
    /// When the latest request that was answered was sent, and when the last trouble ended.
    answered_at: f64,
    recovered_at: f64,
    /// The first few hosts that have failed since, when the first did, and how many of them found no route.
    failing_since: f64,
    failing: Vec<usize>,
    unrouted: usize,
    /// Hosts that have a canary. The next to be asked is first.
    witnesses: Vec<usize>,
    /// The latest two different hosts that were sent a request, and when.
    senders: [(usize, f64); 2],
    /// Until when a canary or a probe is out.
    probe_until: f64,
    /// The tasks that wait for the next answer.
    waiters: Vec<u32>,
    usual_ms: Option<f64>,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            breaker: Breaker::CLOSED,
            lacks_sockets: false,
            answered_at: NEVER,
            recovered_at: NEVER,
            failing: Vec::new(),
            failing_since: NEVER,
            unrouted: 0,
            witnesses: Vec::new(),
            senders: [(0, NEVER); 2],
            probe_until: NEVER,
            waiters: Vec::new(),
            usual_ms: None,
        }
    }
}

impl Machine {
    pub fn is_down(&self) -> bool {
        self.breaker.is_open()
    }

    pub fn down_for_ms(&self) -> f64 {
        if self.is_down() { self.breaker.failed_at - self.breaker.opened_at } else { 0.0 }
    }

    pub fn next_probe_at(&self) -> f64 {
        self.breaker.next_probe_at().max(self.probe_until)
    }

    /// Every other probe is a canary, since the waiting calls may all be for dead hosts.
    pub fn is_canarys_turn(&self) -> bool {
        self.breaker.probes % 2.0 == 1.0
    }

    /// How long the hosts usually take to answer.
    pub fn usual_ms(&self) -> Option<f64> {
        self.usual_ms
    }

    pub fn start_probe(&mut self, now: f64) {
        self.probe_until = self.probe_until.max(now + LONGEST_PROBE_MS);
    }

    pub fn start_canary(&mut self, until: f64) {
        self.probe_until = until;
    }

    /// For a probe that ended without a word of this machine.
    pub fn end_probe(&mut self) {
        self.probe_until = NEVER;
    }

    pub fn add_waiter(&mut self, task: u32) {
        self.waiters.push(task);
    }

    pub fn waiting(&self) -> usize {
        self.waiters.len()
    }

    pub fn add_witness(&mut self, host: usize) {
        self.witnesses.retain(|other| *other != host);
        self.witnesses.insert(0, host);
        self.witnesses.truncate(WITNESSES);
    }

    /// In the order in which to ask them, which leaves those that have just failed for last.
    pub fn witnesses(&mut self) -> Vec<usize> {
        let mut hosts = self.witnesses.clone();
        hosts.sort_by_key(|host| self.failing.contains(host));
        self.witnesses.rotate_left(usize::from(!hosts.is_empty()));
        hosts
    }

    pub fn note_sent(&mut self, host: usize, now: f64) {
        let [latest, other] = self.senders;
        self.senders = [(host, now), if latest.0 == host { other } else { latest }];
    }

    /// Gives the tasks to wake.
    pub fn note_answer(&mut self, sent_at: f64, now: f64) -> Vec<u32> {
        let usual_ms = self.usual_ms.unwrap_or(now - sent_at);
        self.usual_ms = Some(usual_ms + (now - sent_at - usual_ms) / LATENCY_ANSWERS);
        self.note_contact(sent_at, now)
    }

    /// Notes that a request has reached its host. Gives the tasks to wake.
    pub fn note_contact(&mut self, sent_at: f64, now: f64) -> Vec<u32> {
        // What was sent before the trouble began may still be answered.
        if sent_at < self.failing_since || (self.is_down() && !self.breaker.is_closed_by(sent_at)) {
            return Vec::new();
        }
        if self.is_down() {
            (self.breaker, self.recovered_at) = (Breaker::CLOSED, now);
        }
        (self.answered_at, self.unrouted, self.probe_until) = (self.answered_at.max(sent_at), 0, NEVER);
        self.failing.clear();
        std::mem::take(&mut self.waiters)
    }

    /// Notes a call's failure without an answer.
    pub fn note_failure(&mut self, host: usize, sign: Sign, sent_at: f64, now: f64) {
        if self.failing.len() < SUSPECT_HOSTS && !self.failing.contains(&host) {
            self.failing_since = if self.failing.is_empty() { now } else { self.failing_since };
            self.failing.push(host);
            self.unrouted += usize::from(sign == Sign::NoRoute);
        }
        if self.is_down() && self.lacks_sockets && sign != Sign::NoSockets {
            // It had a socket, which is now free.
            (self.breaker, self.probe_until) = (Breaker::CLOSED, NEVER);
        } else if self.is_down() || sign == Sign::NoSockets {
            self.trip(sign, sent_at, now);
        }
    }

    /// Opens the breaker, or widens its gap.
    pub fn trip(&mut self, sign: Sign, sent_at: f64, now: f64) {
        self.lacks_sockets = sign == Sign::NoSockets;
        let (is_sequel, next_probe) = (self.is_down(), NextProbe::AfterGap);
        let failure = Failure {
            sent_at,
            at: now,
            calls: 1.0,
            served: 0.0,
            is_sequel,
            is_alone: false,
            expected_ms: 0.0,
            next_probe,
        };
        if self.breaker.note_failure(&failure, 0.0, 0.0) {
            self.probe_until = NEVER;
        }
    }

    /// For the failure at `failed_at` of a request to `host` that was sent at `sent_at`.
    pub fn owner_of(&self, host: usize, sign: Sign, (sent_at, failed_at): (f64, f64), now: f64) -> Owner {
        if sign == Sign::NoSockets || self.is_down() || sent_at < self.recovered_at {
            return if self.lacks_sockets && sign != Sign::NoSockets { Owner::Host } else { Owner::Machine };
        }
        let has_company = self.senders.iter().any(|(other, at)| *other != host && *at >= sent_at - GRACE_MS);
        let grace_ends = failed_at + GRACE_MS + GRACE_ANSWERS * self.usual_ms.unwrap_or_default();
        if self.answered_at >= failed_at || !(has_company || self.failing.len() > 1) {
            Owner::Host
        } else if now < self.probe_until {
            Owner::Unknown { until: self.probe_until }
        } else if now < grace_ends {
            Owner::Unknown { until: grace_ends }
        } else if self.failing.len() >= SUSPECT_HOSTS {
            Owner::AskCanary
        } else {
            Owner::Host
        }
    }

    /// Where no host has a canary, only the errors themselves can show that the trouble is local.
    pub fn decide_without_canary(&mut self, now: f64) -> Owner {
        if self.unrouted < SUSPECT_HOSTS {
            return Owner::Host;
        }
        self.trip(Sign::NoRoute, now, now);
        Owner::Machine
    }
}
