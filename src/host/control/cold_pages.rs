//! A host that serves a page only after it has failed, as a cold cache or a slow renderer may. Slowing down is no help
//! there. A limit differs in that it serves first attempts too.

use super::answer::Answer;
use crate::host::signal::Signal;

/// Cold pages account for at most this many failures in a row, so an outage is still noticed.
const MOST_IN_A_ROW: u32 = 64;

#[derive(Debug, Default)]
pub struct ColdPages {
    /// How the first request failed, which no limit can have caused.
    signal: Option<Signal>,
    /// The fewest attempts that have failed before any success.
    least_failures: Option<u32>,
    /// The failures since the last success, and whether any was of another kind.
    in_a_row: u32,
    has_other_failure: bool,
}

impl ColdPages {
    /// A fleet may have spent the limit before this process began, and then its first failures say nothing of the pages.
    pub fn note_served_elsewhere(&mut self) {
        self.least_failures.get_or_insert(0);
    }

    /// Says whether this accounts for the failures since the last success.
    pub fn note_success(&mut self, answer: &Answer) -> bool {
        let least = self.least_failures.map_or(answer.earlier_attempts, |it| it.min(answer.earlier_attempts));
        (self.least_failures, self.in_a_row) = (Some(least), 0);
        !std::mem::take(&mut self.has_other_failure) && least > 0 && self.signal.is_some_and(Signal::may_be_limit)
    }

    /// Says whether the failure was to be expected.
    pub fn note_failure(&mut self, answer: &Answer) -> bool {
        self.signal = self.signal.or((answer.level == 1).then_some(answer.signal));
        let is_early = self.least_failures.is_none_or(|least| answer.earlier_attempts < least);
        let is_alike = self.signal.is_none_or(|signal| signal == answer.signal);
        let is_usual = is_early && is_alike && !answer.has_hint && !answer.is_canary;
        (self.in_a_row, self.has_other_failure) =
            (self.in_a_row.saturating_add(1), self.has_other_failure || !is_usual);
        is_usual && answer.signal.may_be_limit() && self.least_failures.is_some() && self.in_a_row <= MOST_IN_A_ROW
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A host that has served so many pages, each at its second attempt.
    fn after(pages: usize) -> ColdPages {
        let mut cold = ColdPages::default();
        assert!(!cold.note_failure(&Answer::sample(Signal::Failed, 0)));
        assert!((0..pages).all(|_| cold.note_success(&Answer::sample(Signal::Answered, 1))));
        cold
    }

    #[test]
    fn sixty_four_failures_in_a_row_are_expected_and_no_more() {
        let mut cold = after(1);
        assert_eq!((0..100).filter(|_| cold.note_failure(&Answer::sample(Signal::Failed, 0))).count(), 64);
    }

    #[test]
    fn no_other_failure_is_expected_or_cleared_by_the_next_success() {
        let usual = Answer::sample(Signal::Failed, 0);
        let others = [
            Answer { earlier_attempts: 1, ..usual },
            Answer { signal: Signal::Refused, ..usual },
            Answer { has_hint: true, ..usual },
            Answer { is_canary: true, ..usual },
        ];
        for other in others {
            let mut cold = after(1);
            assert!(!cold.note_failure(&other), "{other:?}");
            assert!(!cold.note_success(&Answer::sample(Signal::Answered, 1)), "{other:?}");
        }
    }
}
