//! This process's evidence in the present cycle: are its failures a limit, or chance?

use super::answer::{Answer, Conclusions};
use super::history::History;
use super::pace::Pace;
use crate::host::tally::{SIGNIFICANT, Tally};
use crate::host::time::NEVER;

/// A cycle that ends within a few requests measures next to nothing, so until then it bears a few failures.
const YOUNG_REQUESTS: f64 = 32.0;
const YOUNG_FAILURES: f64 = 3.0;
/// At a rate that the host has served, it takes this many times the evidence to tell a limit from noise.
const STEADY_DOUBT: f64 = 1.5;

#[derive(Debug)]
pub struct Cycle {
    since: f64,
    pub history: History,
    /// The answers during its cut.
    cut: Tally,
    /// How many of the requests that were served before the host was paced the fleet has been told of.
    told: f64,
}

impl Default for Cycle {
    fn default() -> Self {
        Self { since: NEVER, history: History::default(), cut: Tally::EMPTY, told: 0.0 }
    }
}

impl Cycle {
    /// Starts afresh if the pace has.
    pub fn follow(&mut self, pace: &Pace) {
        if self.since != pace.since {
            *self = Self { since: pace.since, ..Self::default() };
            if pace.exists() {
                self.history.add(pace.since, false, 0.0);
            }
        }
    }

    pub fn note_answer(&mut self, answer: &Answer, has_failed: bool, pace: &Pace) {
        self.follow(pace);
        if answer.sent_at >= self.since {
            self.history.add(answer.sent_at, has_failed, pace.served);
            if answer.is_in_cut {
                self.cut.add(has_failed);
            }
        }
    }

    /// The requests served that the fleet has yet to hear of. It counts them one by one only once the host is paced.
    pub fn take_untold(&mut self) -> f64 {
        self.history.served() - std::mem::replace(&mut self.told, self.history.served())
    }

    /// The evidence that the latest failures are more than the host's noise accounts for.
    pub fn excess(&self, known: Conclusions) -> f64 {
        self.history.excess_over(known.noise.minus(self.cut))
    }

    /// Whether this failure ends the cycle: the failures stand out from the noise, or are too many to put down to it.
    pub fn is_ended_by(&self, answer: &Answer, known: Conclusions) -> bool {
        let Conclusions { pace, noise, .. } = known;
        let least = if pace.exists() && pace.served < YOUNG_REQUESTS { YOUNG_FAILURES } else { 1.0 };
        // A long cycle has more runs of bad luck, so it needs more evidence. So does a rate that the host has already served.
        let tries = if pace.exists() { pace.served } else { 0.0 };
        let among_noise =
            SIGNIFICANT.max(tries.ln() + 1.0) * if pace.is_trying(answer.sent_at) { 1.0 } else { STEADY_DOUBT };
        (!answer.is_in_cut && self.history.failed() >= noise.tolerance().max(least))
            || self.excess(known) > if noise.least_share() > 0.0 { among_noise } else { SIGNIFICANT }
    }
}
