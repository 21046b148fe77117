//! One process's judgement of a host's answers, and the concurrency that it has found.

use super::answer::{Answer, Conclusions, Finding, Signal};
use super::breaker::{Failure, NextProbe};
use super::cold_pages::ColdPages;
use super::connections::Connections;
use super::cycle::Cycle;
use super::diagnosis::Diagnosis;
use super::pace::MINUTE_MS;
use super::queueing::Queueing;
use super::rate::RateSearch;
use super::tally::SAMPLES;
use crate::host::time::NEVER;

#[derive(Debug)]
pub struct Controller {
    cycle: Cycle,
    rate: RateSearch,
    connections: Connections,
    queueing: Queueing,
    diagnosis: Diagnosis,
    cold_pages: ColdPages,
    /// The successes since the last trouble.
    calm: f64,
    /// What was sent before this time did not follow the present pace.
    recovered_at: f64,
    /// The gap after which the host last had room again.
    last_gap_ms: f64,
}

impl Controller {
    pub fn new(concurrency: u32) -> Self {
        let (cycle, rate, connections, diagnosis, cold_pages) = Default::default();
        Self {
            cycle,
            rate,
            connections,
            queueing: Queueing::new(concurrency),
            diagnosis,
            cold_pages,
            calm: SAMPLES,
            recovered_at: NEVER,
            last_gap_ms: 0.0,
        }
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
        self.calm < SAMPLES
    }

    pub fn has_canary(&self) -> bool {
        self.diagnosis.has_canary
    }

    pub fn set_canary(&mut self, exists: bool) {
        self.diagnosis.has_canary = exists;
    }

    /// Whether the next request should be the canary.
    pub fn take_canary(&mut self) -> bool {
        self.diagnosis.take_canary()
    }

    pub fn note_sent(&mut self, level: u32) {
        self.connections.note_sent(level);
    }

    /// `ceiling` is the most that may be in flight.
    pub fn judge(&mut self, answer: &Answer, known: Conclusions, ceiling: u32) -> Finding {
        match answer.signal {
            Signal::Nothing => Finding::Nothing,
            Signal::Answered => self.judge_success(answer, known, ceiling),
            _ => self.judge_failure(answer, known),
        }
    }

    fn judge_success(&mut self, answer: &Answer, known: Conclusions, ceiling: u32) -> Finding {
        let was_run_of_retries = self.diagnosis.is_run_of_retries();
        if !answer.is_canary {
            self.calm += 1.0;
            self.connections.note_answer(answer.level, false);
            self.queueing.note_success(answer.level, answer.sent_at, answer.at, ceiling);
        }
        let is_cold = !answer.is_canary && self.cold_pages.note_success(answer);
        if self.diagnosis.note_success(answer) || (is_cold && known.breaker.is_closed_by(answer.sent_at)) {
            self.connections = Connections::default();
            return Finding::Cleared;
        }
        if known.breaker.is_closed_by(answer.sent_at) {
            (self.recovered_at, self.last_gap_ms) = (answer.at, known.breaker.gap_ms);
            if was_run_of_retries {
                return Finding::Recovered(*known.pace);
            }
            self.cycle.follow(known.pace);
            return Finding::Recovered(self.rate.next_pace(&self.cycle, answer.sent_at, known));
        }
        self.cycle.note_answer(answer, false, known.pace);
        Finding::Served { noise: self.cycle.refutes(known.noise) }
    }

    fn judge_failure(&mut self, answer: &Answer, known: Conclusions) -> Finding {
        if self.cold_pages.note_failure(answer) && !known.breaker.is_open() {
            return Finding::Nothing;
        }
        let is_excused = self.diagnosis.note_failure(answer, known);
        let (is_open, may_be_limit) = (known.breaker.is_open(), answer.signal.may_be_limit());
        if !is_open && is_excused && may_be_limit {
            return Finding::Nothing;
        }
        if !is_open && (is_excused || !(may_be_limit || self.diagnosis.is_long_run())) {
            // The host had room for it.
            self.cycle.note_answer(answer, false, known.pace);
            return Finding::Served { noise: None };
        }
        let is_over_cap = may_be_limit && !answer.is_canary && self.connections.note_answer(answer.level, true);
        if !is_open && (is_over_cap || answer.sent_at < known.pace.since.max(self.recovered_at)) {
            return Finding::Nothing;
        }
        self.cycle.note_answer(answer, true, known.pace);
        if !is_open && may_be_limit && !self.is_trouble(answer, known) {
            if answer.is_retry() && known.noise.least_share() == 0.0 {
                // First attempts go next, and show whether it was the page.
                self.calm = 0.0;
            }
            return Finding::Noise;
        }
        self.calm = 0.0;
        let calls = if is_open { f64::from(!answer.is_retry() && !answer.is_canary) } else { self.diagnosis.calls() };
        let is_probe = answer.sent_at >= known.breaker.failed_at;
        let next_probe = if is_probe { self.next_probe(answer, known) } else { NextProbe::AfterGap };
        Finding::Trouble(Failure {
            sent_at: answer.sent_at,
            at: answer.at,
            calls,
            waiting: answer.waiting,
            is_sequel: is_open,
            is_alone: answer.level + answer.waiting == 1,
            expected_ms: answer.latency_ms.max(self.last_gap_ms / 2.0),
            next_probe,
        })
    }

    fn is_trouble(&self, answer: &Answer, known: Conclusions) -> bool {
        let is_at_capacity = answer.level >= self.queueing.limit();
        // A broken page fails every retry, so only a run of those says anything of the host.
        if answer.signal == Signal::Failed && answer.is_retry() {
            return self.diagnosis.is_run() && self.cycle.stands_out(answer.sent_at, is_at_capacity, known);
        }
        answer.has_hint
            || (!answer.is_in_cut && self.cycle.history.failed() >= self.rate.tolerance(known))
            || self.cycle.stands_out(answer.sent_at, is_at_capacity, known)
    }

    fn next_probe(&mut self, answer: &Answer, known: Conclusions) -> NextProbe {
        let is_block = match answer.signal {
            Signal::Forbidden => self.diagnosis.has_canary_failed() || !self.has_canary(),
            // For a minute it may be a limit by the minute.
            Signal::Refused => answer.sent_at - known.breaker.opened_at > MINUTE_MS,
            _ => false,
        };
        if answer.has_hint {
            NextProbe::AfterHint
        } else if is_block && known.breaker.is_outage() && self.diagnosis.has_been_served() {
            NextProbe::AfterMinute
        } else if self.diagnosis.ask_for_canary(known.breaker) {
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
    use crate::host::control::tally::Tally;

    fn judge(controller: &mut Controller, answer: Answer, breaker: &Breaker) -> Finding {
        let known = Conclusions { pace: &Pace::NONE, breaker, noise: Tally::EMPTY, paused_until: NEVER };
        controller.judge(&answer, known, 8)
    }

    #[test]
    fn a_403_is_a_block_only_from_a_host_that_has_served_us_and_refuses_the_canary_too_if_there_is_one() {
        let outage = Breaker { began_at: 0.0, opened_at: 0.0, failed_at: 0.0, gap_ms: 10.0, calls: 7.0, probes: 1.0 };
        let is_block = |has_served, has_canary, is_canary| {
            let controller = &mut Controller::new(8);
            controller.set_canary(has_canary);
            if has_served {
                judge(controller, Answer::sample(Signal::Answered, 0), &Breaker::CLOSED);
            }
            let finding = judge(controller, Answer { is_canary, ..Answer::sample(Signal::Forbidden, 0) }, &outage);
            matches!(finding, Finding::Trouble(Failure { next_probe: NextProbe::AfterMinute, .. }))
        };
        assert!(is_block(true, true, true) && is_block(true, false, false));
        assert!(!is_block(true, true, false) && !is_block(false, false, false));
    }

    #[test]
    fn failures_above_some_number_in_flight_are_named_as_a_connection_limit() {
        let controller = &mut Controller::new(8);
        assert!(!controller.has_connection_limit());
        for (level, signal) in [(3, Signal::Refused), (2, Signal::Answered)].repeat(10) {
            judge(controller, Answer { level, ..Answer::sample(signal, 0) }, &Breaker::CLOSED);
        }
        assert_eq!((controller.concurrency(), controller.has_connection_limit()), (2, true));
    }
}
