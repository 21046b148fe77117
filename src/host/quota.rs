//! The quota that rate-limit headers announce. It is spent at full speed and never overdrawn, so a job that fits is
//! not slowed at all.

use super::field::{Field, Fields};
use super::report::Report;
use super::signal::Signal;
use super::time::{GUESSED_RESET_MS, NEVER, TRUST_MS};

/// After a rejection, so many resets are met with a single request, whose answer tells how much was freed.
const WARY_RESETS: f64 = 16.0;
/// Booked turns are counted twice until their process next writes. Against a window that is this short, such caution
/// would cost a fleet much of its quota, and a rejection costs little.
const NEAR_RESET_MS: f64 = 15_000.0;
/// Most servers round the reset up to whole seconds.
const ROUNDING_MS: f64 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    /// When the reading arrived; `NEVER` if there is no quota.
    seen_at: f64,
    remaining: f64,
    /// `NEVER` if the server did not say.
    reset_at: f64,
    /// What is expected to be available after the reset.
    refill: f64,
    /// For how many more resets that expectation is not to be relied on.
    wary: f64,
    /// 1 while the server claims a spent quota that it does not enforce.
    is_refuted: f64,
    /// Turns that the processes of a fleet have booked in this epoch and not yet given back.
    pub booked: f64,
}

impl Quota {
    pub const NONE: Self =
        Self { seen_at: NEVER, remaining: 0.0, reset_at: NEVER, refill: 0.0, wary: 0.0, is_refuted: 0.0, booked: 0.0 };

    pub fn exists(&self) -> bool {
        self.seen_at > NEVER
    }

    /// How many more requests fit at `now`, beside `unanswered` ones that the reading may not have counted.
    pub fn room(&self, unanswered: f64, now: f64) -> f64 {
        if !self.exists() {
            f64::INFINITY
        } else if now < self.lapses_at() {
            self.remaining - unanswered
        } else if now < self.reset_at || self.wary > 0.0 {
            self.remaining.max(1.0) - unanswered
        } else {
            self.remaining.max(self.refill).max(1.0) - unanswered
        }
    }

    /// When the reading stops holding requests back.
    pub fn lapses_at(&self) -> f64 {
        if self.reset_at > NEVER { self.reset_at.min(self.seen_at + TRUST_MS) } else { self.seen_at + GUESSED_RESET_MS }
    }

    /// The reset, if the server has said that nothing is left before it.
    pub fn spent_until(&self, now: f64) -> f64 {
        if self.remaining < 1.0 && now < self.lapses_at() { self.reset_at } else { NEVER }
    }

    pub fn is_fully_booked(&self, now: f64) -> bool {
        self.booked > 0.0 && self.room(self.booked, now) < 1.0
    }

    /// Whether a request too many would cost more than a short wait.
    pub fn is_far_from_reset(&self, now: f64) -> bool {
        now + NEAR_RESET_MS < self.lapses_at()
    }

    /// Gives up on the booked turns, of which nobody can tell which were used. Far from the reset they count as spent,
    /// and one request is left to find out.
    pub fn write_off(&mut self, now: f64) {
        if self.booked > 0.0 && self.remaining >= 1.0 && self.is_far_from_reset(now) {
            (self.remaining, self.seen_at) = ((self.remaining - self.booked).max(1.0), now);
        }
        self.booked = 0.0;
    }

    pub fn note(&mut self, report: &Report) {
        let lapsed = report.sent_at >= self.lapses_at();
        let Some(reading) = report.quota else {
            if lapsed && report.signal == Signal::Answered {
                *self = Self::NONE;
            }
            return;
        };
        if report.signal == Signal::Refused {
            self.wary = WARY_RESETS;
        }
        // A request that was let through a spent quota shows that the header lies.
        let is_refuted = lapsed && report.sent_at < self.reset_at || self.is_refuted > 0.0;
        if is_refuted && reading.is_spent() && report.signal == Signal::Answered {
            *self = Self { is_refuted: 1.0, ..Self::NONE };
            return;
        }
        // Answers overtake each other, so a higher count is believed only from a request sent after the last reading.
        let fell = reading.remaining < self.remaining;
        if !fell && !lapsed && report.sent_at < self.seen_at + report.clock_doubt_ms {
            return;
        }
        let reset_ms = reading.reset_ms.filter(|wait| *wait > 0.0);
        let mut reset_at = reset_ms.map_or(NEVER, |wait| report.at + wait);
        let is_rounded = reset_ms.is_some_and(|wait| (wait / ROUNDING_MS).floor() * ROUNDING_MS == wait);
        if fell && is_rounded && report.at < self.reset_at && reset_at < self.reset_at + ROUNDING_MS {
            // Every reading of one window is an upper bound on its end.
            reset_at = reset_at.min(self.reset_at);
        }
        // A reset may free the whole limit or a single request, so expect what the last one was seen to free.
        let refill = (reading.remaining + 1.0).max(if lapsed { 0.0 } else { self.refill });
        *self = Self {
            seen_at: report.at,
            remaining: reading.remaining,
            reset_at,
            refill: if reset_ms.is_some() { refill } else { 0.0 },
            wary: (self.wary - f64::from(lapsed)).max(0.0),
            is_refuted: 0.0,
            booked: self.booked,
        };
    }
}

impl Fields for Quota {
    fn fields(&mut self, visit: &mut dyn FnMut(Field, &mut f64)) {
        visit(Field::Moment, &mut self.seen_at);
        visit(Field::Count, &mut self.remaining);
        visit(Field::Deadline, &mut self.reset_at);
        visit(Field::Count, &mut self.refill);
        visit(Field::Count, &mut self.wary);
        visit(Field::Count, &mut self.is_refuted);
        visit(Field::Count, &mut self.booked);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPENT: Quota = Quota { seen_at: 0.0, reset_at: 1000.0, refill: 50.0, ..Quota::NONE };

    #[test]
    fn a_reset_frees_the_whole_quota_unless_one_has_disappointed() {
        assert_eq!([999.0, 1000.0].map(|now| SPENT.room(0.0, now)), [0.0, 50.0]);
        assert_eq!(Quota { wary: 1.0, ..SPENT }.room(0.0, 1000.0), 1.0);
    }

    #[test]
    fn turns_that_are_written_off_far_from_the_reset_count_as_spent_but_for_one() {
        let room_after = |remaining, now| {
            let mut quota = Quota { remaining, booked: 3.0, reset_at: 60_000.0, ..SPENT };
            quota.write_off(now);
            assert_eq!(quota.booked, 0.0);
            quota.room(0.0, now)
        };
        assert_eq!([10.0, 3.0, 0.0].map(|remaining| room_after(remaining, 44_999.0)), [7.0, 1.0, 0.0]);
        assert_eq!([45_000.0, 60_000.0].map(|now| room_after(10.0, now)), [10.0, 50.0]);
    }

    fn after(mut quota: Quota, report: Report) -> Quota {
        quota.note(&report);
        quota
    }

    fn answer(sent_at: f64, remaining: f64, reset_ms: Option<f64>) -> Report {
        Report::sent(Signal::Answered, sent_at).counting(remaining, reset_ms)
    }

    #[test]
    fn a_higher_count_is_believed_only_from_a_request_that_surely_left_after_the_reading() {
        let remaining = |sent_at| {
            after(Quota { remaining: 3.0, ..SPENT }, Report { clock_doubt_ms: 20.0, ..answer(sent_at, 7.0, None) })
                .remaining
        };
        assert_eq!([19.0, 20.0].map(remaining), [3.0, 7.0]);
        assert_eq!(after(SPENT, answer(-5.0, 0.0, Some(9000.0))), SPENT);
    }

    #[test]
    fn only_resets_in_whole_seconds_narrow_down_the_end_of_one_window() {
        let window = Quota { remaining: 9.0, reset_at: 3000.0, ..SPENT };
        for (sent_at, remaining, reset_ms, reset_at) in [
            (490.0, 8.0, 3000.0, 3000.0),
            (490.0, 8.0, 2000.0, 2500.0),
            (490.0, 8.0, 2900.0, 3400.0),
            (490.0, 9.0, 3000.0, 3500.0),
            (990.0, 8.0, 3000.0, 4000.0),
            (2990.0, 8.0, 1000.0, 4000.0),
        ] {
            assert_eq!(
                after(window, answer(sent_at, remaining, Some(reset_ms))).reset_at,
                reset_at,
                "{sent_at} {reset_ms}"
            );
        }
    }

    #[test]
    fn a_spent_quota_without_a_reset_is_tried_after_a_second_by_one_request() {
        for reset_ms in [None, Some(0.0)] {
            let quota = after(Quota::NONE, answer(0.0, 0.0, reset_ms));
            assert_eq!([quota.room(0.0, 1009.0), quota.room(0.0, 1010.0), quota.room(1.0, 1010.0)], [0.0, 1.0, 0.0]);
        }
    }

    #[test]
    fn a_far_reset_is_tested_by_one_request_and_ignored_if_that_succeeds() {
        let far = Quota { reset_at: 864e5, ..SPENT };
        assert_eq!([far.room(0.0, TRUST_MS), far.room(1.0, TRUST_MS)], [1.0, 0.0]);
        assert!(!after(far, answer(TRUST_MS, 0.0, Some(8e7))).exists());
        assert!(after(SPENT, answer(1000.0, 0.0, Some(1000.0))).exists());
    }

    #[test]
    fn only_a_success_after_the_reset_shows_that_a_quota_is_gone() {
        let stays = |signal, sent_at| after(SPENT, Report::sent(signal, sent_at)).exists();
        assert_eq!(
            [stays(Signal::Answered, 999.0), stays(Signal::Failed, 1000.0), stays(Signal::Answered, 1000.0)],
            [true, true, false]
        );
    }

    #[test]
    fn the_last_request_is_not_spent_until_it_is_answered() {
        let last = Quota { remaining: 1.0, ..SPENT };
        assert_eq!([last, SPENT].map(|quota| quota.spent_until(0.0)), [NEVER, 1000.0]);
        let quotas = [last, Quota { booked: 1.0, ..last }, Quota { booked: 1.0, remaining: 2.0, ..last }, SPENT];
        assert_eq!(quotas.map(|quota| quota.is_fully_booked(0.0)), [false, true, false, false]);
    }

    #[test]
    fn a_write_off_is_not_undone_by_an_older_answer_and_does_not_shrink_the_next_window() {
        let mut quota = Quota { remaining: 9.0, booked: 5.0, reset_at: 60_000.0, ..SPENT };
        quota.write_off(500.0);
        let quota = after(quota, answer(400.0, 8.0, Some(59_590.0)));
        assert_eq!([59_999.0, 60_000.0].map(|now| quota.room(0.0, now)), [4.0, 50.0]);
    }
}
