//! The conclusions about a host, as plain data. A fleet shares exactly this.

use super::control::{Breaker, Conclusions, Failure, Finding, Pace};
use super::demand::{MAIN_SCOPE, Need};
use super::field::{Field, Fields};
use super::meters::Meters;
use super::quota::Quota;
use super::report::Report;
use super::scopes::Scope;
use super::tally::Tally;
use super::time::{MINUTE_MS, NEVER};

/// How long the other processes of a fleet may go on using their turns before they see that these are void.
pub const FRESH_MS: f64 = 50.0;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub paused_until: f64,
    /// The latest turn given out. In a fleet it may lie a little ahead.
    pub last_turn: f64,
    /// Counts the changes that void booked turns, and that a fleet must hear of at once.
    pub epoch: f64,
    /// The last time that an attempt changed anything.
    pub heard_at: f64,
    /// The quotas that were announced first, of which `quota` is the count of requests.
    pub main_scope: Scope,
    pub quota: Quota,
    pub meters: Meters,
    pub breaker: Breaker,
    pub pace: Pace,
    /// The host's error rate: the failures among requests that were below its limit.
    pub noise: Tally,
}

impl State {
    pub const NEW: Self = Self {
        paused_until: NEVER,
        last_turn: NEVER,
        epoch: 0.0,
        heard_at: NEVER,
        main_scope: Scope::NONE,
        quota: Quota::NONE,
        meters: Meters::NONE,
        breaker: Breaker::CLOSED,
        pace: Pace::NONE,
        noise: Tally::EMPTY,
    };

    pub fn conclusions(&self) -> Conclusions<'_> {
        Conclusions { pace: &self.pace, breaker: &self.breaker, noise: self.noise, paused_until: self.paused_until }
    }

    /// The learned time between requests; 0 if there is no need for any.
    pub fn interval_ms(&self) -> f64 {
        match self.breaker.is_open() {
            true => self.breaker.gap_ms,
            false if self.pace.exists() => 1000.0 / self.pace.rate(self.last_turn, self.noise.least_share()),
            false => 0.0,
        }
    }

    /// The count of requests that holds for such a call, beside the meters.
    pub fn quota_for(&self, need: &Need) -> &Quota {
        if need.is_main() { &self.quota } else { &Quota::NONE }
    }

    /// The time before which the host is known to admit no such call, leaving the meters aside.
    pub fn closed_until(&self, need: &Need, now: f64) -> f64 {
        let next_probe = if self.breaker.is_outage() { self.breaker.next_probe_at() } else { NEVER };
        self.paused_until.max(self.quota_for(need).spent_until(now)).max(next_probe)
    }

    /// Whether a minute has passed without requests.
    pub fn is_idle(&self, now: f64) -> bool {
        let active_at = self.heard_at.max(self.last_turn).max(self.paused_until);
        self.heard_at > NEVER && now - active_at > MINUTE_MS + self.interval_ms()
    }

    /// Forgets what was learned from failures if the host is idle, and says whether it did.
    pub fn forget_if_idle(&mut self, now: f64) -> bool {
        let is_idle = self.is_idle(now);
        if is_idle {
            (self.heard_at, self.breaker, self.pace, self.noise) = (NEVER, Breaker::CLOSED, Pace::NONE, Tally::EMPTY);
        }
        is_idle
    }

    /// Keeps what the caller or a wait hint has laid down.
    pub fn forget_what_was_learned(&mut self) {
        let Self { paused_until, last_turn, epoch, meters, .. } = std::mem::replace(self, Self::NEW);
        *self = Self { paused_until, last_turn, epoch, meters, ..Self::NEW };
        self.meters.forget_announced();
    }

    /// Takes in a report, and says whether it changed anything.
    pub fn note(&mut self, report: &Report) -> bool {
        let before = self.clone();
        self.note_quotas(report);
        match report.finding {
            Finding::Recovered(pace) if self.breaker.is_closed_by(report.sent_at) => {
                (self.breaker, self.pace) = (Breaker::CLOSED, pace);
                self.void_turns(report.at);
            }
            Finding::Recovered(_) => self.note_served(report),
            Finding::Cleared => {
                let pace = if self.pace.exists() { Pace::search(report.at, self.pace.start) } else { Pace::NONE };
                (self.breaker, self.pace) = (Breaker::CLOSED, pace);
                self.void_turns(report.at);
            }
            Finding::Served => self.note_served(report),
            Finding::Trouble(failure) => {
                self.note_noise(report, true);
                self.note_trouble(&failure);
            }
            Finding::Noise => self.note_noise(report, true),
            Finding::Contested if self.breaker.is_open() => {
                self.pace = self.pace.resumed(self.breaker.postpone(report.at));
            }
            Finding::Contested => self.last_turn = self.last_turn.max(report.at),
            Finding::Nothing => {}
        }
        if self.quota.spent_until(report.at) > before.quota.spent_until(report.at).max(report.at) + FRESH_MS {
            self.void_turns(report.at);
        }
        if report.readings.iter().any(|it| !it.refills && it.remaining < 1.0) && self.meters != before.meters {
            self.void_turns(report.at);
        }
        let changed = *self != before;
        if changed {
            self.heard_at = self.heard_at.max(report.at);
        }
        changed
    }

    pub fn pause(&mut self, until: f64, now: f64) {
        if self.paused_until <= now {
            self.void_turns(now);
        }
        self.paused_until = self.paused_until.max(until);
    }

    pub fn void_turns(&mut self, now: f64) {
        self.epoch += 1.0;
        self.quota.write_off(now);
        self.last_turn = self.last_turn.min(now + FRESH_MS);
    }

    fn note_quotas(&mut self, report: &Report) {
        let is_main = self.main_scope.admit(report.scope);
        if is_main && (report.was_main || report.quota.is_some()) {
            self.quota.note(report);
        }
        for reading in report.readings.iter().skip(usize::from(is_main && report.quota.is_some())) {
            self.meters.note(if is_main { MAIN_SCOPE } else { report.scope.key }, reading);
        }
    }

    fn note_served(&mut self, report: &Report) {
        let sent_at = report.sent_at;
        self.breaker.note_success(sent_at);
        if !self.pace.exists() || sent_at < self.pace.since {
            return;
        }
        self.pace.served += 1.0;
        self.note_noise(report, false);
        // A limit by the minute takes that long to show.
        if sent_at > self.pace.lifted_at() + MINUTE_MS && !self.breaker.is_open() {
            self.pace = Pace::NONE;
        }
    }

    fn note_noise(&mut self, report: &Report, has_failed: bool) {
        if self.breaker.is_open() || !report.is_in_cut || report.sent_at < self.pace.since {
            return;
        }
        self.noise.add(has_failed);
        self.noise.fade();
        if matches!(report.finding, Finding::Noise) && self.noise.is_news() {
            // The cuts so far were made for noise, and are undone.
            self.pace = self.pace.undone(report.at);
        }
    }

    fn note_trouble(&mut self, failure: &Failure) {
        let (is_outdated, noise) = (
            !self.breaker.is_open() && (failure.is_sequel || failure.sent_at < self.pace.since),
            self.noise.least_share(),
        );
        if !self.pace.exists() {
            self.pace.served += failure.served;
        }
        if !is_outdated && self.breaker.note_failure(failure, self.pace.refill_ms(noise), noise) {
            self.void_turns(failure.at);
        }
    }
}

impl Fields for State {
    fn fields(&mut self, visit: &mut dyn FnMut(Field, &mut f64)) {
        visit(Field::Deadline, &mut self.paused_until);
        visit(Field::Moment, &mut self.last_turn);
        visit(Field::Count, &mut self.epoch);
        visit(Field::Moment, &mut self.heard_at);
        self.quota.fields(visit);
        self.breaker.fields(visit);
        self.pace.fields(visit);
        visit(Field::Count, &mut self.noise.failed);
        visit(Field::Count, &mut self.noise.total);
        self.main_scope.fields(visit);
        self.meters.fields(visit);
    }
}
