//! A connection limit: refusals that come only above some number in flight.

use crate::host::tally::{SAMPLES, SIGNIFICANT, Tally};

/// Trials are this many requests apart, so that they do not exceed a rate limit that the cap happens to meet.
const TRIAL_GAP: f64 = 4.0;
/// The cap is dropped after this many trials have passed. One that fails takes back this many.
const PASSES_TO_DROP: f64 = 16.0;
const PASSES_LOST: f64 = 4.0;
/// Requests over a cap fail more often than the others by this share, or by this factor.
const CLEAR_SHARE: f64 = 0.125;
const CLEAR_FACTOR: f64 = 8.0;

#[derive(Debug, Default)]
pub struct Connections {
    /// The answers since the first failure, by the number that were in flight, from 1.
    levels: Vec<Tally>,
    cap: Option<Cap>,
}

#[derive(Clone, Copy, Debug)]
struct Cap {
    most: u32,
    /// The requests sent under the cap, and the count at which one may try going over it.
    sent: f64,
    next_trial: f64,
    passes: f64,
}

impl Connections {
    pub fn limit(&self) -> u32 {
        self.cap.map_or(u32::MAX, |cap| cap.most + u32::from(cap.sent >= cap.next_trial))
    }

    pub fn note_sent(&mut self, level: u32) {
        let Some(cap) = &mut self.cap else { return };
        cap.sent += 1.0;
        if level > cap.most {
            cap.next_trial = cap.sent + TRIAL_GAP;
        }
    }

    /// Says whether the request was over a cap that accounts for its failure.
    pub fn note_answer(&mut self, level: u32, has_failed: bool) -> bool {
        let index = level.max(1) as usize - 1;
        if has_failed || !self.levels.is_empty() {
            self.levels.resize(self.levels.len().max(index + 1), Tally::EMPTY);
        }
        if let Some(tally) = self.levels.get_mut(index) {
            tally.add(has_failed);
        }
        let threshold = if has_failed { self.threshold() } else { None };
        match &mut self.cap {
            Some(cap) if level > cap.most && !has_failed => cap.passes += 1.0,
            Some(cap) if level > cap.most && threshold == Some(cap.most) => {
                cap.passes = (cap.passes - PASSES_LOST).max(0.0);
                if cap.passes == 0.0 {
                    cap.next_trial = 2.0 * cap.sent + SAMPLES;
                }
                return true;
            }
            Some(cap) if !has_failed || threshold == Some(cap.most) => {}
            cap => *cap = threshold.map(|most| Cap { most, sent: 0.0, next_trial: SAMPLES, passes: 0.0 }),
        }
        if self.cap.is_some_and(|cap| cap.passes >= PASSES_TO_DROP) {
            *self = Self::default();
        }
        false
    }

    /// The number in flight above which requests fail and below which they succeed, if there clearly is one.
    fn threshold(&self) -> Option<u32> {
        let all = self.levels.iter().fold(Tally::EMPTY, |sum, tally| sum.plus(*tally));
        let (mut within, mut best) = (Tally::EMPTY, (SIGNIFICANT, None));
        for (level, tally) in (1..).zip(&self.levels) {
            within = within.plus(*tally);
            let over = all.minus(within);
            let evidence = over.excess_over(within);
            if evidence >= best.0 && over.share() > (within.share() + CLEAR_SHARE).min(within.share() * CLEAR_FACTOR) {
                best = (evidence, Some(level));
            }
        }
        best.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With these shares of many requests failing, at one in flight and at two.
    fn threshold(shares: [f64; 2]) -> Option<u32> {
        let levels = shares.map(|share| Tally { failed: 5000.0 * share, total: 5000.0 }).into();
        Connections { levels, cap: None }.threshold()
    }

    #[test]
    fn a_cap_takes_an_eighth_more_of_the_requests_to_fail_or_eight_times_as_many() {
        assert_eq!([[0.2, 0.32], [0.2, 0.33]].map(threshold), [None, Some(1)]);
        assert_eq!([[0.01, 0.07], [0.01, 0.09]].map(threshold), [None, Some(1)]);
    }

    #[test]
    fn after_eight_requests_under_a_cap_one_tries_going_over_it() {
        let cap = Cap { most: 3, sent: 0.0, next_trial: SAMPLES, passes: 0.0 };
        let mut connections = Connections { levels: Vec::new(), cap: Some(cap) };
        let limits = [(); 10].map(|()| {
            let limit = connections.limit();
            connections.note_sent(limit);
            limit
        });
        assert_eq!(limits, [3, 3, 3, 3, 3, 3, 3, 3, 4, 3]);
    }
}
