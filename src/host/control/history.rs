//! This process's answers in the present cycle. Older ones are kept more coarsely, so it stays small.

use crate::host::tally::{SAMPLES, Tally};

/// A mark is kept for this many times the largest power of two that divides its number. That leaves four per doubling of age.
const MARK_LIFE: u64 = 8;
/// The best of many stretches is partly luck, so this many standard errors are taken off each.
const LUCK: f64 = 3.0;

/// The other processes report late, so a stretch in which they served fewer than this says little.
const LEAST_FLEET_STRETCH: f64 = 32.0;

#[derive(Clone, Copy, Debug)]
struct Mark {
    sent_at: f64,
    /// The answers before this one.
    before: Tally,
    /// What the whole fleet was known to have been served in the cycle by then.
    fleet_served: f64,
}

#[derive(Debug, Default)]
pub struct History {
    marks: Vec<Mark>,
    all: Tally,
}

impl History {
    pub fn add(&mut self, sent_at: f64, has_failed: bool, fleet_served: f64) {
        self.marks.push(Mark { sent_at, before: self.all, fleet_served });
        self.all.add(has_failed);
        let total = self.all.total as u64;
        self.marks.retain(|mark| {
            let number = mark.before.total as u64;
            number == 0 || (total - number) >> number.trailing_zeros() < MARK_LIFE
        });
    }

    pub fn failed(&self) -> f64 {
        self.all.failed
    }

    pub fn served(&self) -> f64 {
        self.all.served()
    }

    /// The evidence that the latest answers, however many, have failed more than `noise` accounts for.
    pub fn excess_over(&self, noise: Tally) -> f64 {
        // A few requests do not show much noise, however many of them failed.
        let noise = noise.plus(Tally { failed: 0.0, total: SAMPLES });
        self.marks
            .iter()
            .map(|mark| self.all.minus(mark.before).excess_over(noise.plus(mark.before)))
            .fold(0.0, f64::max)
    }

    /// The same as `goodput` for a fleet that has been `served` so many. It may be too high, since a fleet knows its
    /// burst only in part. It is 0 for a process that is alone.
    pub fn fleet_goodput(&self, refused_at: f64, served: f64, burst: f64) -> f64 {
        let stretches = self.marks.iter().filter(|mark| mark.sent_at < refused_at).filter_map(|mark| {
            let (all, own) = (served - mark.fleet_served, self.all.minus(mark.before).served());
            (all - own.max(burst) >= LEAST_FLEET_STRETCH).then(|| 1000.0 * (all - burst) / (refused_at - mark.sent_at))
        });
        stretches.fold(0.0, f64::max)
    }

    /// The most that the host has surely served in a second. It refused at `refused_at`, and had room again at
    /// `recovered_at`. Any stretch up to the refusal shows it, less the `burst` that may have been saved up before.
    pub fn goodput(&self, refused_at: f64, recovered_at: f64, burst: f64, noise: f64) -> f64 {
        let per_second = |served: f64, ms: f64| 1000.0 * served / ms.max(1.0);
        let whole = self.marks.first().map_or(0.0, |it| per_second(self.served() - 0.5, recovered_at - it.sent_at));
        self.marks.iter().filter(|mark| mark.sent_at < refused_at).fold(whole, |best, mark| {
            let served = self.all.minus(mark.before).served();
            let surely = served - burst - LUCK * (served * noise).sqrt();
            if surely < SAMPLES { best } else { best.max(per_second(surely, refused_at - mark.sent_at)) }
        })
    }
}
