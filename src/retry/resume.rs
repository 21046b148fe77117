//! What a run does with an item that its journal has seen before.

use super::{Outcome, Reason};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// It is done: yield nothing.
    Skip,
    /// It may have had its effect: yield the recorded outcome, and send nothing.
    Replay,
    /// Its time has not come: yield it as deferred, and send nothing.
    Defer,
    Send,
}

pub fn resume(recorded: &Outcome) -> Resume {
    match (recorded.reason, recorded.eligible_in_ms) {
        (Reason::Ok, _) => Resume::Skip,
        // The second is an unrepeatable request whose deadline passed in flight.
        (Reason::NotRepeatable, _) | (Reason::BudgetExhausted, None) => Resume::Replay,
        (Reason::NotRetryable, _) if matches!(recorded.status, Some(404 | 410)) => Resume::Skip,
        (_, Some(wait)) if wait > 0.0 => Resume::Defer,
        _ => Resume::Send,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_settled_items_are_skipped_and_only_safe_ones_are_sent() {
        for (reason, status, eligible_in_ms, expected) in [
            (Reason::Ok, Some(200), None, Resume::Skip),
            (Reason::NotRetryable, Some(404), None, Resume::Skip),
            (Reason::NotRetryable, Some(410), None, Resume::Skip),
            (Reason::NotRetryable, Some(401), None, Resume::Send),
            (Reason::InvalidContent, Some(200), None, Resume::Send),
            (Reason::NotRepeatable, Some(503), None, Resume::Replay),
            (Reason::BudgetExhausted, None, None, Resume::Replay),
            (Reason::BudgetExhausted, None, Some(-1.0), Resume::Send),
            (Reason::Deferred, Some(429), Some(1.0), Resume::Defer),
            (Reason::Deferred, Some(429), Some(0.0), Resume::Send),
            (Reason::AttemptLimit, Some(404), Some(-1.0), Resume::Send),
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
            assert_eq!(resume(&recorded), expected, "{recorded:?}");
        }
    }
}
