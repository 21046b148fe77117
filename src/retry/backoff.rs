//! The wait after a failure that came with no hint.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backoff {
    pub base_ms: f64,
    pub cap_ms: f64,
    pub jitter: bool,
}

impl Default for Backoff {
    fn default() -> Self {
        Self { base_ms: 250.0, cap_ms: 4000.0, jitter: true }
    }
}

/// Past this, any base has outgrown any budget.
const MAX_DOUBLINGS: u32 = 63;

impl Backoff {
    /// The longest wait before retry number `retry`, counted from 0.
    fn ceiling_ms(&self, retry: u32) -> f64 {
        (self.base_ms * (1u64 << retry.min(MAX_DOUBLINGS)) as f64).min(self.cap_ms).min(f64::MAX)
    }

    /// A `random` outside 0 to 1 is moved to the nearer end, and NaN gives the longest wait.
    pub fn wait_ms(&self, retry: u32, random: f64) -> f64 {
        let share = if self.jitter && random < 1.0 { random.max(0.0) } else { 1.0 };
        (share * self.ceiling_ms(retry)).floor()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_the_cap() {
        let waits = [0, 1, 2, 3, 4, 5, u32::MAX].map(|retry| Backoff::default().wait_ms(retry, 0.5));
        assert_eq!(waits, [125.0, 250.0, 500.0, 1000.0, 2000.0, 2000.0, 2000.0]);
    }

    #[test]
    fn without_jitter_the_random_number_is_ignored() {
        assert_eq!(Backoff { jitter: false, ..Backoff::default() }.wait_ms(1, 0.1), 500.0);
    }

    #[test]
    fn a_broken_random_number_stays_within_the_ceiling() {
        assert_eq!([-1.0, 7.0, f64::NAN].map(|random| Backoff::default().wait_ms(0, random)), [0.0, 250.0, 250.0]);
    }
}
