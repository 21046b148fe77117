//! What a run does with an item that its journal has seen before.

use super::{Outcome, Reason};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resume {
    /// It is done: yield nothing.
    Skip,
    /// It may have had its effect, or its time has not come: send nothing.
    Yield(Outcome),
    Send,
}

pub fn resume(recorded: &Outcome) -> Resume {
    match (recorded.reason, recorded.eligible_in_ms) {
        (Reason::Ok, _) => Resume::Skip,
        // The second is an unrepeatable request whose deadline passed in flight.
        (Reason::NotRepeatable, _) | (Reason::BudgetExhausted, None) => Resume::Yield(*recorded),
        (Reason::NotRetryable, _) if matches!(recorded.status, Some(404 | 410)) => Resume::Skip,
        (_, Some(wait)) if wait > 0.0 => Resume::Yield(Outcome {
            reason: Reason::Deferred,
            attempts: 0,
            elapsed_ms: 0.0,
            waited_ms: 0.0,
            ..*recorded
        }),
        _ => Resume::Send,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_settled_items_are_skipped_and_only_safe_ones_are_sent() {
        for (reason, status, eligible_in_ms, expected) in [
            (Reason::Ok, Some(200), None, "skip"),
            (Reason::NotRetryable, Some(404), None, "skip"),
            (Reason::NotRetryable, Some(410), None, "skip"),
            (Reason::NotRetryable, Some(401), None, "send"),
            (Reason::InvalidContent, Some(200), None, "send"),
            (Reason::NotRepeatable, Some(503), None, "not-repeatable"),
            (Reason::BudgetExhausted, None, None, "budget-exhausted"),
            (Reason::BudgetExhausted, None, Some(-1.0), "send"),
            (Reason::AttemptLimit, Some(429), Some(1.0), "deferred"),
            (Reason::Deferred, Some(429), Some(0.0), "send"),
            (Reason::AttemptLimit, Some(404), Some(-1.0), "send"),
        ] {
            let recorded = Outcome {
                reason,
                category: None,
                status,
                attempts: 1,
                elapsed_ms: 0.0,
                waited_ms: 0.0,
                eligible_in_ms,
            };
            let action = match resume(&recorded) {
                Resume::Skip => "skip",
                Resume::Send => "send",
                Resume::Yield(outcome) => outcome.reason.name(),
            };
            assert_eq!(action, expected, "{recorded:?}");
        }
    }
}
