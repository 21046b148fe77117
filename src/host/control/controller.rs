//! One process's judgement of a host's answers, and the concurrency that it has found.

use super::answer::{Answer, Conclusions, Finding};
use super::breaker::{Failure, NextProbe};
use super::cold_pages::ColdPages;
use super::connections::Connections;
use super::cycle::Cycle;
use super::diagnosis::Diagnosis;
use super::queueing::Queueing;
use super::rate::RateSearch;
use super::review::Review;
use crate::host::signal::Signal;
use crate::host::time::{MINUTE_MS, NEVER};

/// After trouble, the next request may well be refused until so many have been served.
const DOUBT_REQUESTS: u32 = 8;
/// While that is so, a last attempt leaves the host alone for as long as the trouble lasted, up to this.
const LONGEST_SAFE_GAP_MS: f64 = 5000.0;

#[derive(Debug, Default)]
pub struct Controller {
    cycle: Cycle,
    rate: RateSearch,
    review: Review,
    connections: Connections,
    queueing: Queueing,
    diagnosis: Diagnosis,
    cold_pages: Option<ColdPages>,
    /// How many more successes it takes to end the doubt.
    doubt: u32,
    /// What was sent before this time did not follow the present pace.
    recovered_at: f64,
    /// How long the last trouble lasted, and the gap after which the host had room again.
    trouble_ms: f64,
    last_gap_ms: f64,
}

impl Controller {
    /// A scope is made by its first refusal, so it cannot tell how the requests before that went.
    pub fn new(concurrency: u32, is_scope: bool) -> Self {
        let rate = if is_scope { RateSearch::without_burst() } else { RateSearch::default() };
        let (queueing, cold_pages) = (Queueing::new(concurrency), (!is_scope).then(ColdPages::default));
        Self { rate, queueing, cold_pages, recovered_at: NEVER, ..Self::default() }
    }

    /// How many requests may be in flight.
    pub fn concurrency(&self) -> u32 {
        self.queueing.limit().min(self.connections.limit())
    }

    pub fn has_connection_limit(&self) -> bool {
        self.connections.limit() < self.queueing.limit()
    }

    pub fn start_concurrency_from(&mut self, concurrency: u32) {
        self.queueing = Queueing::new(concurrency);
    }

    /// Whether the next request may well be refused, so that a call with all its attempts left should make it.
    pub fn is_in_doubt(&self) -> bool {
        self.doubt > 0
    }

    /// How long the host should be left alone before a request that must not be refused.
    pub fn safe_gap_ms(&self) -> f64 {
        if self.is_in_doubt() && !self.diagnosis.has_broken_pages {
            self.trouble_ms.min(LONGEST_SAFE_GAP_MS)
        } else {
            0.0
        }
    }

    pub fn suspects_host(&self) -> bool {
        self.diagnosis.run.may_be_the_hosts()
    }

    /// Whether a canary has shown that the present failures are their pages' own.
    pub fn blames_pages(&self) -> bool {
        self.diagnosis.run.is_cleared()
    }

    pub fn note_sent(&mut self, level: u32) {
        self.connections.note_sent(level);
    }

    /// `ceiling` is the most that may be in flight.
    pub fn judge(&mut self, answer: &Answer, known: Conclusions, ceiling: u32) -> Finding {
        self.review.note_answer(answer);
        self.rate.follow(&self.cycle, known.pace);
        if known.pace.served > self.cycle.history.served() {
            self.cold_pages.iter_mut().for_each(ColdPages::note_served_elsewhere);
        }
        match answer.signal {
            Signal::Answered => self.judge_success(answer, known, ceiling),
            _ => self.judge_failure(answer, known),
        }
    }

    fn judge_success(&mut self, answer: &Answer, known: Conclusions, ceiling: u32) -> Finding {
        let (at, has_recovered) = (answer.sent_at, known.breaker.is_closed_by(answer.sent_at));
        if !answer.is_canary {
            self.doubt = self.doubt.saturating_sub(1);
            self.connections.note_answer(answer.level, false);
            self.queueing.note_success(answer.level, at, answer.at, ceiling);
        }
        let is_cold = !answer.is_canary && self.cold_pages.as_mut().is_some_and(|it| it.note_success(answer));
        if (self.diagnosis.note_success(answer) && (known.breaker.is_open() || !answer.is_canary))
            || (is_cold && has_recovered)
        {
            (self.connections, self.trouble_ms) = (Connections::default(), 0.0);
            return Finding::Cleared;
        }
        if !has_recovered {
            self.cycle.note_answer(answer, false, known.pace);
            return Finding::Served;
        }
        (self.recovered_at, self.last_gap_ms) = (answer.at, known.breaker.gap_ms);
        self.trouble_ms = at - known.breaker.began_at;
        self.cycle.follow(known.pace);
        let measure = self.rate.measure(&self.cycle, at, known);
        let pace = self.review.overrule(measure.1, at, known);
        let pace = pace.unwrap_or_else(|| self.rate.next_pace(measure, &self.cycle, at, known));
        Finding::Recovered(pace.no_steeper_than(answer.at - at))
    }

    fn judge_failure(&mut self, answer: &Answer, known: Conclusions) -> Finding {
        let (is_open, may_be_limit) = (known.breaker.is_open(), answer.signal.may_be_limit());
        let is_the_pages = self.diagnosis.note_failure(answer, !is_open && !known.pace.is_searching(answer.sent_at));
        let is_cold = self.cold_pages.as_mut().is_some_and(|it| it.note_failure(answer));
        let is_over_cap = |connections: &mut Connections| {
            may_be_limit && !answer.is_canary && connections.note_answer(answer.level, true)
        };
        if !is_open && (is_cold || (is_the_pages && may_be_limit)) {
            return Finding::Nothing;
        }
        let is_suspect = may_be_limit || answer.is_canary || self.diagnosis.run.is_long(answer.has_canary);
        if !is_open && (is_the_pages || !is_suspect) {
            // The host had room for it.
            self.cycle.note_answer(answer, false, known.pace);
            return Finding::Served;
        }
        let is_outdated = answer.sent_at < known.pace.since.max(self.recovered_at);
        if (is_over_cap(&mut self.connections) || is_outdated) && !is_open {
            return Finding::Nothing;
        }
        self.cycle.note_answer(answer, true, known.pace);
        let is_noise = !is_open && may_be_limit && !answer.has_hint && !self.cycle.is_ended_by(answer, known);
        // After a retry has failed on a host without noise, first attempts go next, and show whether it was the page.
        if !is_noise || (answer.is_retry() && known.noise.least_share() == 0.0) {
            self.doubt = DOUBT_REQUESTS;
        }
        if is_noise {
            return Finding::Noise;
        }
        let is_probe = answer.is_canary || answer.sent_at >= known.breaker.failed_at;
        Finding::Trouble(Failure {
            sent_at: answer.sent_at,
            at: answer.at,
            calls: if is_open { f64::from(!answer.is_retry() && !answer.is_canary) } else { self.diagnosis.run.calls },
            served: self.cycle.take_untold(),
            is_sequel: is_open,
            is_alone: answer.level + answer.waiting == 1,
            expected_ms: answer.latency_ms.max(self.last_gap_ms / 2.0),
            next_probe: if is_probe { self.next_probe(answer, known) } else { NextProbe::AfterGap },
        })
    }

    fn next_probe(&self, answer: &Answer, Conclusions { breaker, .. }: Conclusions) -> NextProbe {
        let run = &self.diagnosis.run;
        let is_block = match answer.signal {
            Signal::Forbidden => {
                answer.is_canary || (breaker.is_outage() && (run.has_canary_failed || !answer.has_canary))
            }
            // For a minute it may be a limit by the minute.
            Signal::Refused => breaker.is_outage() && answer.sent_at - breaker.opened_at > MINUTE_MS,
            _ => false,
        };
        if answer.has_hint {
            NextProbe::AfterHint
        } else if is_block && self.diagnosis.has_been_served {
            NextProbe::AfterMinute
        } else if answer.has_canary && run.needs_canary(breaker.is_open()) {
            NextProbe::AtOnce
        } else {
            NextProbe::AfterGap
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::control::breaker::Breaker;
    use crate::host::control::pace::Pace;
    use crate::host::tally::Tally;

    fn judge(controller: &mut Controller, answer: Answer, breaker: &Breaker) -> Finding {
        let known = Conclusions { pace: &Pace::NONE, breaker, noise: Tally::EMPTY, paused_until: NEVER };
        controller.judge(&answer, known, 8)
    }

    #[test]
    fn a_403_is_a_block_only_from_a_host_that_has_served_us_and_refuses_the_canary_too_if_there_is_one() {
        let outage = Breaker { began_at: 0.0, opened_at: 0.0, failed_at: 0.0, gap_ms: 10.0, calls: 7.0, probes: 1.0 };
        let is_block = |has_served, has_canary, is_canary| {
            let controller = &mut Controller::new(8, false);
            if has_served {
                judge(controller, Answer::sample(Signal::Answered, 0), &Breaker::CLOSED);
            }
            let finding =
                judge(controller, Answer { is_canary, has_canary, ..Answer::sample(Signal::Forbidden, 0) }, &outage);
            matches!(finding, Finding::Trouble(Failure { next_probe: NextProbe::AfterMinute, .. }))
        };
        assert!(is_block(true, true, true) && is_block(true, false, false));
        assert!(!is_block(true, true, false) && !is_block(false, false, false));
    }

    #[test]
    fn failures_above_some_number_in_flight_are_named_as_a_connection_limit() {
        let controller = &mut Controller::new(8, false);
        assert!(!controller.has_connection_limit());
        for (level, signal) in [(3, Signal::Refused), (2, Signal::Answered)].repeat(10) {
            judge(controller, Answer { level, ..Answer::sample(signal, 0) }, &Breaker::CLOSED);
        }
        assert_eq!((controller.concurrency(), controller.has_connection_limit()), (2, true));
    }
}
