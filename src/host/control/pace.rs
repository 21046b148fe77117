//! The rate for a limit that the host does not announce. It holds a little below the limit, and then rises until the
//! host objects again.

use crate::host::field::{Field, Fields};
use crate::host::tally::SAMPLES;
use crate::host::time::{MINUTE_MS, NEVER};

/// The least rate at which a search starts: harmless for most hosts, and a second away from any speed.
pub const SEARCH_RATE: f64 = 20.0;
/// How far below the limit a cycle starts.
pub const MARGIN: f64 = 0.02;
/// Enough to know a share of failures to a few parts in a hundred.
const MOST_CUT_REQUESTS: f64 = 100.0;
/// A cut lasts for this share of the span, but at least for this many samples.
const CUT_SHARE: f64 = 0.125;
const LEAST_CUT_SAMPLES: f64 = 3.0;
/// When cuts turn out to have been for noise, the rate is multiplied by this.
const UNDO_GAIN: f64 = 4.0;
/// After this many spans the rate has risen so far that the limit must be gone.
const LIFT_SPANS: f64 = 2.0;
/// A span lasts for at least this many samples, and as many round trips, or the rate would outrun its answers.
const LEAST_SPAN: f64 = 2.0;
/// The rate rises with this power of the time.
const STEEPNESS: i32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    /// When this cycle began; `NEVER` if the host is not paced.
    pub since: f64,
    /// The requests a second that the host has been seen to serve; 0 if that is not known yet.
    pub goodput: f64,
    /// The rate that this cycle tries. It is higher if the host may well serve more.
    pub start: f64,
    /// The time in which the rate doubles.
    pub span_ms: f64,
    /// The requests that the host has served in this cycle.
    pub served: f64,
}

impl Pace {
    pub const NONE: Self = Self { since: NEVER, goodput: 0.0, start: 0.0, span_ms: 0.0, served: 0.0 };

    /// A cycle whose first request has been served.
    pub fn begin(since: f64, goodput: f64, start: f64, span_ms: f64) -> Self {
        let start = start.max(goodput).max(1000.0 / MINUTE_MS);
        Self { since, goodput, start, span_ms: span_ms.max(LEAST_SPAN * sample_ms(start)), served: 1.0 }
    }

    /// A cycle that knows no limit, and looks for one quickly.
    pub fn search(since: f64, start: f64) -> Self {
        Self::begin(since, 0.0, start.max(SEARCH_RATE), 0.0)
    }

    /// The search that follows when slowing down has turned out to be no help.
    pub fn undone(&self, now: f64) -> Self {
        let search = Self::begin(self.since, 0.0, UNDO_GAIN * self.start, now - self.since);
        // The cycle goes on, since a new one would mistake what the host has saved up meanwhile for its rate.
        Self { served: self.served, ..search }
    }

    pub fn no_steeper_than(&self, latency_ms: f64) -> Self {
        Self { span_ms: self.span_ms.max(LEAST_SPAN * latency_ms), ..*self }
    }

    /// The same cycle, as if an outage of this length had not interrupted it.
    pub fn resumed(&self, outage_ms: f64) -> Self {
        Self { since: self.since + outage_ms, ..*self }
    }

    /// The requests a second that the cycle has delivered by then. Its first was served at its very start, so it
    /// counts for half.
    pub fn delivered(&self, at: f64) -> f64 {
        1000.0 * (self.served - 0.5) / (at - self.since).max(1.0)
    }

    pub fn exists(&self) -> bool {
        self.since > NEVER
    }

    /// Requests a second. `noise` is the share that fails at any rate.
    pub fn rate(&self, at: f64, noise: f64) -> f64 {
        if !self.exists() || at >= self.lifted_at() {
            return f64::INFINITY;
        }
        let limit = if self.is_cut(at) { self.goodput } else { self.start / (1.0 - noise) };
        (limit * (1.0 - MARGIN + self.rise(at))).max(1000.0 / MINUTE_MS)
    }

    /// The goodput that the rate was trying for by then.
    pub fn tried(&self, at: f64) -> f64 {
        self.start * (1.0 + self.rise(at))
    }

    pub fn lifted_at(&self) -> f64 {
        self.cut_until() + LIFT_SPANS * self.span_ms
    }

    /// A cycle begins with a cut to what the host has just served, to see what fails even then: that is noise.
    pub fn is_cut(&self, at: f64) -> bool {
        (self.since..self.cut_until()).contains(&at)
    }

    /// Whether the rate had passed its start by then.
    pub fn is_rising(&self, at: f64) -> bool {
        self.rise(at) > MARGIN
    }

    /// Whether the rate was by then above what the host has been seen to serve.
    pub fn is_trying(&self, at: f64) -> bool {
        self.exists() && self.tried(at) > self.goodput * (1.0 + 2.0 * MARGIN)
    }

    /// Whether a limit was being looked for by then.
    pub fn is_searching(&self, at: f64) -> bool {
        self.exists() && (self.goodput == 0.0 || self.is_rising(at))
    }

    /// The time in which the host should have room for another request; 0 if that is not known.
    pub fn refill_ms(&self, noise: f64) -> f64 {
        if self.goodput > 0.0 { 1000.0 * (1.0 - noise) / (self.goodput * self.start).sqrt() } else { 0.0 }
    }

    fn cut_until(&self) -> f64 {
        let cut_ms = (CUT_SHARE * self.span_ms)
            .min(1000.0 * MOST_CUT_REQUESTS / self.start)
            .max(LEAST_CUT_SAMPLES * sample_ms(self.start))
            .max(MINUTE_MS.min(1000.0 / self.goodput));
        if self.goodput > 0.0 { self.since + cut_ms } else { self.since }
    }

    fn rise(&self, at: f64) -> f64 {
        ((at - self.cut_until()) / self.span_ms).max(0.0).powi(STEEPNESS)
    }
}

/// The time in which enough requests for a conclusion go out. A very slow pace makes do with fewer.
fn sample_ms(rate: f64) -> f64 {
    (1000.0 * SAMPLES / rate).min(MINUTE_MS / 2.0)
}

impl Fields for Pace {
    fn fields(&mut self, visit: &mut dyn FnMut(Field, &mut f64)) {
        visit(Field::Moment, &mut self.since);
        visit(Field::Count, &mut self.goodput);
        visit(Field::Count, &mut self.start);
        visit(Field::Count, &mut self.span_ms);
        visit(Field::Count, &mut self.served);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_spans_sixteen_requests_but_need_not_span_more_than_a_minute() {
        assert_eq!([1.0, 0.1].map(|rate| Pace::begin(0.0, rate, rate, 0.0).span_ms), [16_000.0, MINUTE_MS]);
    }
}
