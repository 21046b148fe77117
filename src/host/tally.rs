//! Failures among requests, and whether one share of them is really above another.

/// A log-likelihood ratio that chance reaches about once in several thousand requests.
pub const SIGNIFICANT: f64 = 7.0;
/// How many standard errors an estimate is moved to the safe side.
pub const CAUTION: f64 = 1.5;
/// The fewest answers from which anything is concluded.
pub const SAMPLES: f64 = 8.0;
/// A failure or two are taken for signs of noise if they are at least this share of the requests.
const PLAUSIBLE_SHARE: f64 = 1.0 / 32.0;
/// Each failure in a cut multiplies the tolerance by this.
const TOLERANCE_GROWTH: f64 = 8.0;
/// Noise is news until it has caused this many failures, and has been measured on this many requests.
const NEWS: Tally = Tally { failed: 4.0, total: 16.0 };
/// Enough requests to know a share to one part in a hundred.
const MEMORY: f64 = 2500.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub failed: f64,
    pub total: f64,
}

impl Tally {
    pub const EMPTY: Self = Self { failed: 0.0, total: 0.0 };

    pub fn add(&mut self, has_failed: bool) {
        *self = self.plus(Self { failed: f64::from(has_failed), total: 1.0 });
    }

    /// Makes room for newer requests, so that a share that has changed is learned again.
    pub fn fade(&mut self) {
        self.halve_beyond(MEMORY);
    }

    pub fn halve_beyond(&mut self, most: f64) {
        if self.total > most {
            *self = Self { failed: self.failed / 2.0, total: self.total / 2.0 };
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { failed: self.failed + other.failed, total: self.total + other.total }
    }

    pub fn minus(self, other: Self) -> Self {
        let failed = (self.failed - other.failed).max(0.0);
        Self { failed, total: (self.total - other.total).max(failed) }
    }

    pub fn served(self) -> f64 {
        self.total - self.failed
    }

    /// Always below 1.
    pub fn share(self) -> f64 {
        self.failed.min(self.total) / (self.total + 1.0)
    }

    /// What the share surely is at least. It is 0 for a failure or two, which prove nothing.
    pub fn least_share(self) -> f64 {
        let share = self.share();
        (share - CAUTION * (share * (1.0 - share) / (self.total + 1.0)).sqrt()).max(0.0)
    }

    /// How many failures may be put down to this noise before it is tested again.
    /// A small sample allows few, however much of it failed.
    pub fn tolerance(self) -> f64 {
        let is_plausible = self.least_share() > 0.0 || self.share() > PLAUSIBLE_SHARE;
        if is_plausible {
            (TOLERANCE_GROWTH.powf(self.failed) / 2.0).min(SAMPLES + self.total * self.total / SAMPLES)
        } else {
            1.0
        }
    }

    /// Whether the latest failure is among the first signs of noise, so that the cuts before it were for nothing.
    pub fn is_news(self) -> bool {
        self.tolerance() > 1.0 && (self.failed < NEWS.failed || self.total <= NEWS.total)
    }

    /// The log-likelihood ratio for this share being above the other, against their being alike.
    pub fn excess_over(self, other: Self) -> f64 {
        if self.failed * other.total <= other.failed * self.total {
            return 0.0;
        }
        self.log_likelihood() + other.log_likelihood() - self.plus(other).log_likelihood()
    }

    fn log_likelihood(self) -> f64 {
        let term = |count: f64| if count > 0.0 { count * (count / self.total).ln() } else { 0.0 };
        term(self.failed) + term(self.served())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_tally_is_halved_and_keeps_its_share() {
        let mut tallies = [2500.0, 2502.0].map(|total| Tally { failed: 100.0, total });
        tallies.iter_mut().for_each(Tally::fade);
        assert_eq!(tallies, [Tally { failed: 100.0, total: 2500.0 }, Tally { failed: 50.0, total: 1251.0 }]);
    }
}
