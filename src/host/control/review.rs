//! A cut that lowers what is delivered is undone.
//!
//! Outages that recur look like a limit, and each cut for one would multiply the rate by the share of time that the
//! host is up. So before a second cut, the pace that has delivered the most gets one more cycle. If that delivers more
//! than the cut did, the trouble is no limit, and the next few outages leave the pace as it is.

use super::answer::{Answer, Conclusions};
use super::pace::Pace;
use crate::host::signal::{LIMITER_STATUS, Signal};
use crate::host::tally::{SAMPLES, Tally};

/// Two cycles differ if they do so by this factor.
const CLEAR_GAIN: f64 = 1.1;
/// So many outages pass before a cut is tried, and this many times as many after each cut that has done harm.
const OUTAGES_GROWTH: f64 = 4.0;

#[derive(Debug, Default)]
pub struct Review {
    /// When the host last recovered, and the answers since.
    since: f64,
    answers: Tally,
    latest_failure: Option<(Signal, Option<u16>)>,
    /// The pace that has delivered the most, and its requests a second.
    best: Option<(Pace, f64)>,
    /// While the best pace is being tried again, the requests a second that the cut delivered, and their number.
    cut: Option<(f64, f64)>,
    /// How often going back to the best pace did not help. Each time doubles the harm that it takes to try that again.
    vain_trials: i32,
    /// The status of the outages, how many of them were last allowed to pass, and how many of those are left.
    outages: Option<(Option<u16>, f64, f64)>,
}

impl Review {
    pub fn note_answer(&mut self, &Answer { signal, status, .. }: &Answer) {
        self.answers.add(signal != Signal::Answered);
        self.latest_failure = (signal != Signal::Answered).then_some((signal, status)).or(self.latest_failure);
    }

    /// The pace to go on with, if the cycle that ends `at` should not be followed by one at the `measured` rate.
    pub fn overrule(&mut self, measured: f64, at: f64, known: Conclusions) -> Option<Pace> {
        let (answers, (signal, status)) = (std::mem::take(&mut self.answers), self.latest_failure?);
        let delivered = 1000.0 * answers.served() / (at - std::mem::replace(&mut self.since, at)).max(1.0);
        // Under a limit, a pace that is far too high delivers as much as any, but it spends the calls' attempts.
        let is_wasteful = status == LIMITER_STATUS && answers.failed > answers.served();
        if let Some(((cut_delivered, cut_served), (_, allowed, left))) = self.cut.take().zip(self.outages.as_mut()) {
            // A window serves the same number at any pace.
            let is_window = (answers.served() / cut_served).ln().abs() <= CLEAR_GAIN.ln();
            if delivered > CLEAR_GAIN * cut_delivered && !is_window && !is_wasteful {
                *allowed = OUTAGES_GROWTH * allowed.max(1.0);
                *left = *allowed;
            } else {
                self.vain_trials += 1;
            }
            self.best = None;
        }
        if known.pace.exists() && answers.served() >= SAMPLES && self.best.is_none_or(|(_, best)| delivered > best) {
            self.best = Some((*known.pace, delivered));
        }
        // An outage outlasts a probe, and does not say that we are too fast.
        if known.breaker.probes == 0.0 || matches!(signal, Signal::Refused | Signal::Forbidden) {
            return None;
        }
        let allowed = if status == LIMITER_STATUS { 0.0 } else { OUTAGES_GROWTH };
        self.outages.take_if(|outages| outages.0 != status);
        let (_, _, left) = self.outages.get_or_insert((status, allowed, allowed));
        if *left >= 1.0 && !is_wasteful {
            (*left, self.best) = (*left - 1.0, None);
            return Some(known.pace.resumed(at - known.breaker.began_at));
        }
        let harm = CLEAR_GAIN * 2f64.powi(self.vain_trials);
        let (earlier, _) = self.best.filter(|(_, best)| *best > harm * measured.max(delivered))?;
        self.cut = Some((delivered, answers.served()));
        Some(Pace { since: at, served: 1.0, ..earlier })
    }
}
