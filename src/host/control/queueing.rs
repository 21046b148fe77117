//! A host that queues what it has no room for: more requests in flight only make each of them slower.
//!
//! Throughput is the number in flight over the latency. So a cut that lowers latency in proportion has cost nothing,
//! and a rise that leaves latency as it was has gained all.

use crate::host::tally::{CAUTION, SAMPLES};

/// Latency must move by this power of the change in concurrency for the lower number to count as enough. A cut needs
/// more, so that a kept rise is not cut again.
const ENOUGH_AFTER_CUT: f64 = 0.75;
const ENOUGH_AFTER_RISE: f64 = 0.5;
/// Added to each latency, since a delay this short is more likely ours than the host's.
const NEGLIGIBLE_MS: f64 = 10.0;
/// How many of the latest latencies count.
const MEMORY: f64 = 64.0;
/// After a trial has failed, the next of its kind waits this many times as long, and rises are by this part.
const HOLD_GROWTH: f64 = 8.0;
const NEAR_PARTS: u32 = 3;

/// The logarithms of the latest latencies at one concurrency.
#[derive(Clone, Copy, Debug, Default)]
struct Sample {
    count: f64,
    mean: f64,
    variance: f64,
}

impl Sample {
    fn add(&mut self, value: f64) {
        self.count += 1.0;
        let (weight, deviation) = (1.0 / self.size(), value - self.mean);
        self.mean += weight * deviation;
        self.variance = (1.0 - weight) * (self.variance + weight * deviation * deviation);
    }

    fn size(&self) -> f64 {
        self.count.min(MEMORY)
    }
}

#[derive(Debug, Default)]
pub struct Queueing {
    limit: u32,
    changed_at: f64,
    sample: Sample,
    /// During a trial, the limit before it and its latencies.
    baseline: Option<(u32, Sample)>,
    /// How many answers the next cut waits for, and the next rise.
    holds: [f64; 2],
    /// The logarithm of the least latency.
    idle: f64,
    is_rising: bool,
    /// Whether a trial has failed, after which rises are smaller.
    is_near: bool,
}

impl Queueing {
    pub fn new(limit: u32) -> Self {
        Self {
            limit,
            changed_at: f64::MIN,
            holds: [SAMPLES; 2],
            idle: f64::INFINITY,
            is_rising: true,
            ..Self::default()
        }
    }

    pub fn limit(&self) -> u32 {
        self.limit
    }

    /// `level` requests were in flight as this one left.
    pub fn note_success(&mut self, level: u32, sent_at: f64, at: f64, ceiling: u32) {
        let latency = (at - sent_at + NEGLIGIBLE_MS).ln();
        self.idle = self.idle.min(latency);
        if level != self.limit || sent_at < self.changed_at {
            return;
        }
        self.sample.add(latency);
        if self.sample.count < SAMPLES.max(f64::from(self.limit)) {
            return;
        }
        if let Some((before, baseline)) = self.baseline {
            let Some(is_kept) = self.verdict(before, &baseline) else { return };
            self.baseline = None;
            if !is_kept {
                *self.hold(self.limit > before) *= HOLD_GROWTH;
                self.is_near = true;
                return self.change(before, at);
            }
            self.is_rising = self.limit > before;
            *self.hold(self.is_rising) = SAMPLES;
        }
        if let Some(limit) = self.next_trial(ceiling) {
            self.baseline = Some((self.limit, self.sample));
            self.change(limit, at);
        }
    }

    /// Whether to keep the change; `None` while that is unclear.
    fn verdict(&self, before: u32, baseline: &Sample) -> Option<bool> {
        let (step, is_cut) = ((f64::from(self.limit) / f64::from(before)).ln(), self.limit < before);
        let power = (self.sample.mean - baseline.mean) / step;
        let error =
            (self.sample.variance / self.sample.size() + baseline.variance / baseline.size()).sqrt() / step.abs();
        let enough = if is_cut { ENOUGH_AFTER_CUT } else { ENOUGH_AFTER_RISE };
        if power < enough {
            Some(!is_cut)
        } else if power > enough + CAUTION * error {
            Some(is_cut)
        } else {
            (self.sample.count > self.sample.size()).then_some(false)
        }
    }

    fn next_trial(&self, ceiling: u32) -> Option<u32> {
        let step = if self.is_near { self.limit.div_ceil(NEAR_PARTS) } else { self.limit };
        let [may_cut, may_rise] = self.holds.map(|hold| self.sample.count >= hold);
        let rise = (may_rise && self.limit < ceiling).then(|| self.limit.saturating_add(step).min(ceiling));
        // Halving cannot lower a latency that is near the least.
        let may_be_queueing = self.sample.mean - self.idle > ENOUGH_AFTER_CUT * std::f64::consts::LN_2;
        let cut = (may_cut && self.limit > 1 && may_be_queueing).then(|| self.limit.div_ceil(2));
        if self.is_rising { rise.or(cut) } else { cut.or(rise) }
    }

    fn hold(&mut self, is_for_rise: bool) -> &mut f64 {
        let [cut, rise] = &mut self.holds;
        if is_for_rise { rise } else { cut }
    }

    fn change(&mut self, limit: u32, at: f64) {
        (self.limit, self.changed_at, self.sample) = (limit, at, Sample::default());
    }
}
