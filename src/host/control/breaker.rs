//! The circuit breaker. It is open from a failure that matters to the next success. A spent limit and an outage look
//! alike while they last, so both are met in one way: probes go out further and further apart until one is answered.

use crate::host::field::{Field, Fields};
use crate::host::time::{MINUTE_MS, NEVER};

/// The least first gap while other calls are about. Shorter ones would mostly be refused too.
const FIRST_GAP_MS: f64 = 10.0;
/// Gaps double at first, to find the scale of the trouble with few requests. Beyond this they grow by `GAP_SHARE` of
/// the time that it has lasted, so a recovery is noticed at most that much late.
const DOUBLING_ENDS_MS: f64 = 300.0;
const GAP_SHARE: f64 = 0.25;
const LONGEST_GAP_MS: f64 = 5000.0;
/// So many different calls failing in a row mean that the host is down. With 20% random errors it happens once in
/// 78,000 requests.
pub const DOWN_AFTER_CALLS: f64 = 7.0;

#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub sent_at: f64,
    pub at: f64,
    /// The calls whose first attempt it stands for.
    pub calls: f64,
    /// The requests that its process has been served since its last failure.
    pub served: f64,
    /// Whether it counts only because the breaker was open. It cannot open one that a fleet has closed since.
    pub is_sequel: bool,
    /// Whether no other was in flight or waiting.
    pub is_alone: bool,
    /// The time in which room may be expected, for a host whose limit is not known.
    pub expected_ms: f64,
    pub next_probe: NextProbe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NextProbe {
    AfterGap,
    /// The host has said how long to wait, so there is nothing to guess.
    AfterHint,
    /// A canary follows at once, while a spent limit would still refuse it.
    AtOnce,
    /// The host has blocked us.
    AfterMinute,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Breaker {
    /// When the first failed request was sent; `NEVER` while the breaker is closed.
    pub began_at: f64,
    /// When that failure was learned of. What was sent before then is part of one burst.
    pub opened_at: f64,
    /// When the latest failed probe was learned of.
    pub failed_at: f64,
    pub gap_ms: f64,
    /// The calls whose first attempt failed.
    pub calls: f64,
    /// The probes that have failed.
    pub probes: f64,
}

impl Breaker {
    pub const CLOSED: Self =
        Self { began_at: NEVER, opened_at: NEVER, failed_at: NEVER, gap_ms: 0.0, calls: 0.0, probes: 0.0 };

    /// Opens the breaker or widens its gap, and says whether it did: the rest of a burst is no news. `refill_ms` is
    /// the time in which the host should have room again, if that is known, and `noise` its error rate.
    pub fn note_failure(&mut self, failure: &Failure, refill_ms: f64, noise: f64) -> bool {
        self.calls += failure.calls;
        let is_block = failure.next_probe == NextProbe::AfterMinute;
        if is_block {
            (self.calls, self.probes) = (self.calls.max(DOWN_AFTER_CALLS), self.probes.max(1.0));
        }
        if !self.is_open() {
            (self.began_at, self.opened_at) = (failure.sent_at, failure.at);
        } else if failure.sent_at >= self.failed_at || is_block {
            self.probes += 1.0;
        } else {
            return false;
        }
        let lasted = failure.at - self.opened_at;
        let guess = (1.0 - noise) * lasted.min(DOUBLING_ENDS_MS + GAP_SHARE * lasted).min(LONGEST_GAP_MS);
        let least = if refill_ms > 0.0 { refill_ms } else { failure.expected_ms.clamp(FIRST_GAP_MS, LONGEST_GAP_MS) };
        // After so many failures the pace is in doubt too, and must not hide a recovery.
        let least = if self.calls >= DOWN_AFTER_CALLS { least.min(LONGEST_GAP_MS) } else { least };
        self.gap_ms = match failure.next_probe {
            _ if self.is_blocked() => MINUTE_MS,
            NextProbe::AfterMinute => MINUTE_MS,
            // A lone call's own backoff is gap enough.
            _ if failure.is_alone && self.calls <= 1.0 && refill_ms == 0.0 => 0.0,
            NextProbe::AfterGap => guess.max(least).min(MINUTE_MS - 1.0),
            NextProbe::AfterHint => least.min(MINUTE_MS - 1.0),
            NextProbe::AtOnce => 0.0,
        };
        self.failed_at = failure.at;
        true
    }

    /// Begins the gap afresh, and gives the time since the last failure, which does not count as trouble.
    pub fn postpone(&mut self, now: f64) -> f64 {
        let lost_ms = (now - self.failed_at).max(0.0);
        for time in [&mut self.began_at, &mut self.opened_at, &mut self.failed_at] {
            *time += lost_ms;
        }
        lost_ms
    }

    /// A burst with successes in it is no outage.
    pub fn note_success(&mut self, sent_at: f64) {
        if self.probes == 0.0 && sent_at >= self.began_at {
            self.calls = 0.0;
        }
    }

    pub fn is_open(&self) -> bool {
        self.began_at > NEVER
    }

    pub fn is_closed_by(&self, success_sent_at: f64) -> bool {
        self.is_open() && success_sent_at >= self.opened_at
    }

    /// Whether the host is down, or has blocked us. Probes then go out one at a time.
    pub fn is_outage(&self) -> bool {
        self.calls >= DOWN_AFTER_CALLS && (self.probes > 0.0 || self.gap_ms == 0.0)
    }

    pub fn is_blocked(&self) -> bool {
        self.gap_ms >= MINUTE_MS
    }

    /// For how long the host has been seen to be down.
    pub fn outage_ms(&self) -> Option<f64> {
        self.is_outage().then_some(self.failed_at - self.began_at)
    }

    pub fn next_probe_at(&self) -> f64 {
        self.failed_at + self.gap_ms
    }
}

impl Fields for Breaker {
    fn fields(&mut self, visit: &mut dyn FnMut(Field, &mut f64)) {
        visit(Field::Moment, &mut self.began_at);
        visit(Field::Moment, &mut self.opened_at);
        visit(Field::Moment, &mut self.failed_at);
        visit(Field::Gap, &mut self.gap_ms);
        visit(Field::Count, &mut self.calls);
        visit(Field::Count, &mut self.probes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(next_probes: &[NextProbe], refill_ms: f64) -> Breaker {
        let mut breaker = Breaker::CLOSED;
        for &next_probe in next_probes {
            let (sent_at, at, expected_ms, is_sequel, is_alone) = (0.0, 0.0, 0.0, false, false);
            let failure =
                Failure { sent_at, at, calls: 1.0, served: 0.0, is_sequel, is_alone, expected_ms, next_probe };
            breaker.note_failure(&failure, refill_ms, 0.0);
        }
        breaker
    }

    #[test]
    fn a_block_lasts_through_other_failures() {
        let breaker = after(&[NextProbe::AfterMinute, NextProbe::AtOnce], 0.0);
        assert_eq!((breaker.is_blocked(), breaker.next_probe_at()), (true, MINUTE_MS));
    }

    #[test]
    fn the_gap_of_a_very_slow_limit_is_no_block() {
        for next_probe in [NextProbe::AfterGap, NextProbe::AfterHint] {
            let breaker = after(&[next_probe], 2.0 * MINUTE_MS);
            assert_eq!((breaker.is_blocked(), breaker.next_probe_at()), (false, MINUTE_MS - 1.0));
        }
    }
}
