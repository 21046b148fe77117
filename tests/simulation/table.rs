//! Runs a scenario under several seeds, and prints and checks the worst of each figure.

use crate::model::{Record, Scenario};
use crate::shortfalls::Requirements;

#[derive(Clone, Copy, Debug)]
pub struct Figures {
    pub delivered: f64,
    pub requests_per_job: f64,
    /// In the unit that was given.
    pub time: f64,
}

impl Figures {
    pub const BEST: Self = Self { delivered: 1.0, requests_per_job: 0.0, time: 0.0 };

    pub const fn new(delivered: f64, requests_per_job: f64, time: f64) -> Self {
        Self { delivered, requests_per_job, time }
    }

    pub fn of(record: &Record, unit_ms: f64) -> Self {
        Self::new(record.delivered(), record.requests_per_job(), record.elapsed_ms / unit_ms)
    }

    pub fn worst_of(scenario: &Scenario, seeds: u64, unit_ms: f64) -> Self {
        scenario.runs(seeds).map(|record| Self::of(&record, unit_ms)).fold(Self::BEST, Self::worse)
    }

    pub fn worse(self, other: Self) -> Self {
        Self {
            delivered: self.delivered.min(other.delivered),
            requests_per_job: self.requests_per_job.max(other.requests_per_job),
            time: self.time.max(other.time),
        }
    }

    pub fn row(self, name: &str) -> String {
        format!("{name} | {:.1}% | {:.3} | {:.2}", self.delivered * 100.0, self.requests_per_job, self.time)
    }

    pub fn print(self, name: &str) -> Self {
        println!("| {} |", self.row(name));
        self
    }

    pub fn require(self, bounds: Self, case: &str, requirements: &mut Requirements) {
        requirements.at_most(format!("{case}: lost"), 1.0 - self.delivered, 1.0 - bounds.delivered);
        requirements.at_most(format!("{case}: requests"), self.requests_per_job, bounds.requests_per_job);
        requirements.at_most(format!("{case}: time"), self.time, bounds.time);
    }

    fn is_within(self, bounds: Self) -> bool {
        self.delivered >= bounds.delivered
            && self.requests_per_job <= bounds.requests_per_job
            && self.time <= bounds.time
    }

    #[track_caller]
    pub fn assert_within(self, bounds: Self) {
        assert!(self.is_within(bounds), "{self:?} is not within {bounds:?}");
    }
}
