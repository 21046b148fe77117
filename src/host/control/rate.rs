//! Measuring a hidden rate limit, and planning the next cycle.
//!
//! A cycle runs from one recovery to the next. At both ends the host had just made room, so what it served in between,
//! over the cycle's length, is at most its limit, and is the limit if we never left room unused. Each cycle is longer
//! than the last, so refusals grow with the logarithm of a run's length.

use super::answer::Conclusions;
use super::cycle::Cycle;
use super::pace::{Pace, SEARCH_RATE};
use crate::host::tally::SIGNIFICANT;
use crate::host::time::MINUTE_MS;

/// A cycle's span is this many times the last cycle's length, and at most an hour.
const GROWTH: f64 = 3.0;
const LONGEST_SPAN_MS: f64 = 60.0 * MINUTE_MS;
/// A cycle that has served no more than this has measured nothing. It may have lived on what was saved up before.
const UNMEASURED: f64 = 2.0;
/// If its rate was this many times the measure, the next one doubles its rate in the time of this many requests.
const REMEASURE_GAP: f64 = 2.0;
const REMEASURE_REQUESTS: f64 = 4.0;
/// When the refused rate is this many times the measure or more, the limit may lie between them.
const WIDE_GAP: f64 = 1.25;
/// A search overshoots, so a refused rate counts as at most this many times the measure.
const WIDEST_GAP: f64 = 3.0;
/// Trouble is cheap if fewer probes than this failed, and the host asked for no wait longer than this.
const CHEAP_PROBES: f64 = 2.0;
const CHEAP_WAIT_MS: f64 = 5000.0;
/// After a cycle that noise may have ended, the next starts this many times as fast.
const RETEST_GAIN: f64 = 1.5;
/// A cycle that has risen proves its measure once it has served this many requests.
const PROOF_REQUESTS: f64 = 16.0;
/// A cycle that ends after only this many requests halves the proven measure.
const PROOF_HALVED_BY: f64 = 4.0;
/// A batch must be this large for the refusal that ends it to be cheap. So many are sent before the host is paced.
const LEAST_BATCH: f64 = 20.0;
const MOST_BATCHES: u32 = 4;

#[derive(Debug, Default)]
pub struct RateSearch {
    /// The most that the host can have saved up for us, which is what it served before its first refusal.
    burst: Option<f64>,
    /// What it is known to have served while it had no pace.
    unpaced: f64,
    batches: u32,
    /// The last measure that was proven, lowered by each cycle that has ended early since. No cycle starts below it.
    best: f64,
}

impl RateSearch {
    /// For a scope, which hears of none of the requests before its first refusal.
    pub fn without_burst() -> Self {
        Self { burst: Some(f64::INFINITY), ..Self::default() }
    }

    /// In a fleet, it may be another process that finds the host recovered, so each keeps up with the burst.
    pub fn follow(&mut self, cycle: &Cycle, pace: &Pace) {
        if !pace.exists() {
            self.unpaced = pace.served.max(cycle.history.served());
        } else if self.unpaced > 0.0 {
            self.burst.get_or_insert(self.unpaced);
        }
    }

    /// The requests a second that the host has surely served in the cycle that ends `at`, and most likely serves.
    pub fn measure(&mut self, cycle: &Cycle, at: f64, known: Conclusions) -> (f64, f64) {
        let (burst, noise) =
            (*self.burst.get_or_insert(self.unpaced.max(cycle.history.served())), known.noise.least_share());
        // In a fleet, only the pace has counted what the others were served.
        let whole = known.pace.delivered(at);
        let likely = whole.max(cycle.history.goodput(known.breaker.began_at, at, burst, noise));
        // Among random errors the best stretch is partly luck.
        (if noise > 0.0 { whole.max(self.best * (1.0 - noise)) } else { likely }, likely)
    }

    /// The cycle that begins with the probe that was sent `at`, and served.
    pub fn next_pace(&mut self, (proven, likely): (f64, f64), cycle: &Cycle, at: f64, known: Conclusions) -> Pace {
        let Conclusions { pace, noise, .. } = known;
        if !pace.exists() {
            // That may have been a burst allowance, or an outage.
            return Pace::search(at, likely * (pace.served / cycle.history.served().max(1.0)).max(1.0));
        }
        let of_fleet = cycle.history.fleet_goodput(known.breaker.began_at, pace.served, self.burst.unwrap_or_default());
        let start = start(likely, known).max(self.best).max(of_fleet.min(WIDEST_GAP * likely));
        let length_ms = (at - pace.since).max(1.0);
        let is_proof = pace.is_rising(known.breaker.began_at) && pace.served >= PROOF_REQUESTS;
        self.best = if is_proof { likely } else { self.best * pace.served / (pace.served + PROOF_HALVED_BY) };
        if self.batches < MOST_BATCHES && self.is_batch(length_ms, known) {
            self.batches += 1;
            return Pace::search(at, pace.start);
        }
        if pace.served <= UNMEASURED && pace.start > REMEASURE_GAP * start {
            let span_ms = (REMEASURE_REQUESTS * 1000.0 / start).min(MINUTE_MS);
            return Pace { span_ms, ..Pace::begin(at, 0.0, start, 0.0) };
        }
        let goodput = proven * (pace.served - UNMEASURED).max(pace.served / 2.0) / (pace.served - 0.5).max(0.5);
        if noise.least_share() > 0.0 && cycle.excess(known) < SIGNIFICANT * (0.5 + noise.least_share()) {
            // The cycle ended only because there were many failures. If they are noise, the cut will fail as often and be undone.
            return Pace::begin(at, goodput, RETEST_GAIN * start, length_ms);
        }
        let span_ms = (GROWTH.min(pace.served) * length_ms).min(pace.served * MINUTE_MS);
        Pace::begin(at, goodput, start, span_ms.min(LONGEST_SPAN_MS))
    }

    /// Whether the cycle was mostly a wait that the host asked for, after as many requests as it served at first.
    /// Spreading the next batch over that wait would only make a short job end later.
    fn is_batch(&self, length_ms: f64, Conclusions { pace, breaker, paused_until, .. }: Conclusions) -> bool {
        let is_alike = self.burst.is_some_and(|burst| (pace.served - burst).abs() <= UNMEASURED);
        is_alike && pace.served >= LEAST_BATCH && paused_until - breaker.began_at > length_ms / 2.0
    }
}

/// The rate to try next. If the limit may lie well above the measure, and a try is worth its cost, it is the
/// geometric mean of the measure and the rate that was refused.
fn start(likely: f64, Conclusions { pace, breaker, paused_until, noise }: Conclusions) -> f64 {
    let refused = pace.tried(breaker.began_at).min(SEARCH_RATE.max(likely * WIDEST_GAP));
    let is_cheap = breaker.probes < CHEAP_PROBES && paused_until - breaker.began_at <= CHEAP_WAIT_MS;
    // Among random errors a limit shows late, so a rise from a known rate has gone well past it.
    let is_late = noise.least_share() > 0.0 && pace.goodput > 0.0 && pace.is_rising(breaker.began_at);
    // A block's length says nothing of the limit, and makes the measure far too low.
    let is_open = refused > WIDE_GAP * likely && (is_cheap || breaker.is_blocked()) && !is_late;
    if is_open { (likely * refused).sqrt() } else { likely }
}
