//! Broken pages, an outage or a block? A broken page fails every retry while other pages are served. If there are no
//! others, a canary, which repeats a GET that succeeded before, tells them apart.

use super::answer::Answer;
use super::breaker::DOWN_AFTER_CALLS;
use crate::host::signal::Signal;

/// Failures that do not look like a limit may be the host's once this many different calls have met them.
const SUSPECT_CALLS: f64 = 2.0;
/// The host has broken pages once this many retries have failed, none has been served, and a first attempt is.
const BROKEN_AFTER_RETRIES: u32 = 8;
/// A canary that is served clears the run until it is this many times as long.
const CLEARED_GROWTH: f64 = 3.0;
/// This many calls in a row with a 500 or a 403 are no longer taken for their pages' fault, unless a canary says so.
const MOST_BAD_PAGES: f64 = 64.0;

#[derive(Debug, Default)]
pub struct Diagnosis {
    pub has_been_served: bool,
    /// The retries that have failed, on a host that seemed well, since one was last served.
    failed_retries: u32,
    /// It holds until a retry is served, or a canary is not.
    pub has_broken_pages: bool,
    pub run: Run,
}

/// The failures since the last success.
#[derive(Debug, Default)]
pub struct Run {
    /// When the first was sent.
    began_at: Option<f64>,
    failures: f64,
    /// The first attempts among them, which is the number of different calls.
    pub calls: f64,
    latest: Option<Signal>,
    canaries_served: u32,
    pub has_canary_failed: bool,
    /// After a canary is served, failures of this kind are blamed on the pages until the run has this many calls.
    cleared: Option<(Signal, f64)>,
}

impl Run {
    pub fn is_cleared(&self) -> bool {
        self.cleared.is_some_and(|(signal, calls)| Some(signal) == self.latest && self.calls < calls)
    }

    pub fn may_be_the_hosts(&self) -> bool {
        (self.may_be_limit() || self.calls >= SUSPECT_CALLS) && !self.is_cleared()
    }

    /// Whether so many calls have failed that even a 500 or a 403 may be the host's.
    pub fn is_long(&self, has_canary: bool) -> bool {
        self.calls >= if has_canary { DOWN_AFTER_CALLS } else { MOST_BAD_PAGES }
    }

    fn may_be_limit(&self) -> bool {
        self.latest.is_some_and(Signal::may_be_limit)
    }

    /// Whether a canary, sent at once, would tell something new.
    pub fn needs_canary(&self, is_breaker_open: bool) -> bool {
        // A limit most often lets the first probe through, which saves the canary.
        let is_in_doubt = is_breaker_open || self.canaries_served > 0 || !self.may_be_limit();
        self.failures >= DOWN_AFTER_CALLS && is_in_doubt && !self.has_canary_failed
    }

    /// Says whether the canary has cleared the run. A limit may have made room just then, but not twice.
    fn note_canary_served(&mut self) -> bool {
        self.canaries_served += 1;
        if std::mem::take(&mut self.has_canary_failed) || (self.may_be_limit() && self.canaries_served < 2) {
            return false;
        }
        let calls = (CLEARED_GROWTH * self.calls.max(1.0)).min(self.calls + MOST_BAD_PAGES);
        self.cleared = self.latest.map(|signal| (signal, calls));
        true
    }
}

impl Diagnosis {
    /// Notes a success, and says whether it newly shows that the failures are the pages' own.
    pub fn note_success(&mut self, answer: &Answer) -> bool {
        if answer.is_canary {
            let is_cleared = self.run.note_canary_served();
            self.has_broken_pages |= is_cleared;
            return is_cleared;
        }
        self.has_been_served = true;
        // Refusals come back sooner than answers, so a success may be older than the run that it seems to end.
        if self.run.began_at.is_none_or(|began_at| answer.sent_at >= began_at) {
            self.run = Run::default();
        }
        if answer.is_retry() {
            (self.failed_retries, self.has_broken_pages) = (0, false);
        }
        self.failed_retries >= BROKEN_AFTER_RETRIES && !std::mem::replace(&mut self.has_broken_pages, true)
    }

    /// Notes a failure, and says whether it is most likely its page's own.
    pub fn note_failure(&mut self, answer: &Answer, seemed_well: bool) -> bool {
        let run = &mut self.run;
        if answer.is_canary {
            (run.has_canary_failed, run.canaries_served, run.cleared) = (true, 0, None);
            (run.began_at, self.has_broken_pages) = (Some(answer.sent_at), false);
            return false;
        }
        self.failed_retries += u32::from(answer.signal != Signal::Refused && answer.is_retry() && seemed_well);
        let may_be_broken = answer.signal != Signal::Refused && self.has_broken_pages;
        if may_be_broken && answer.is_retry() {
            return true;
        }
        run.began_at.get_or_insert(answer.sent_at);
        run.failures += 1.0;
        // A call that met a 403 is retried only after a block, so each of those is another call too.
        run.calls += f64::from(!answer.is_retry() || answer.signal == Signal::Forbidden);
        run.latest = Some(answer.signal);
        // A host that has never served us cannot have stopped.
        (answer.signal == Signal::Forbidden && !self.has_been_served)
            || (run.is_cleared() && !answer.has_hint)
            || (may_be_broken && !run.is_long(answer.has_canary))
    }
}
