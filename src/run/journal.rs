//! What a run does with an item that its journal has seen before.

use crate::retry::{Category, Outcome, Reason, Repeat};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resume {
    /// It is done: yield nothing.
    Skip,
    /// It may have had its effect, or its time has not come: send nothing.
    Yield(Outcome),
    Send,
}

/// `repeat` is that of the request as it would be sent now.
pub fn resume(recorded: &Outcome, repeat: Repeat) -> Resume {
    match (recorded.reason, recorded.eligible_in_ms) {
        (Reason::Ok, _) => Resume::Skip,
        (Reason::NotRetryable, _) if matches!(recorded.status, Some(404 | 410)) => Resume::Skip,
        (_, Some(wait)) if wait > 0.0 => Resume::Yield(Outcome {
            reason: Reason::Deferred,
            attempts: 0,
            elapsed_ms: 0.0,
            waited_ms: 0.0,
            ..*recorded
        }),
        (_, Some(_)) => Resume::Send,
        // Even if `shouldRetry` made it not-repeatable: an expired token must not mark a list as done.
        _ if recorded.category == Some(Category::Auth) => Resume::Send,
        // The server refused it, and the caller has since said that a second copy is harmless.
        (Reason::NotRepeatable, _) if repeat == Repeat::Safe && !may_have_acted(recorded) => Resume::Send,
        (Reason::NotRepeatable, _) => Resume::Yield(*recorded),
        _ if !repeat.allows(true) && may_have_acted(recorded) => Resume::Yield(*recorded),
        _ => Resume::Send,
    }
}

/// Whether the server may have done what was asked. These categories mean that it refused, or was never reached.
fn may_have_acted(recorded: &Outcome) -> bool {
    use Category::{BadRequest, Challenge, Forbidden, ProxyAuth, RateLimited, Tls};
    recorded.attempts > 0
        && !matches!(recorded.category, Some(BadRequest | Challenge | Forbidden | ProxyAuth | RateLimited | Tls))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(reason: Reason, status: Option<u16>, eligible_in_ms: Option<f64>) -> Outcome {
        let category = status.and_then(crate::retry::category_of);
        Outcome { reason, category, status, attempts: 1, elapsed_ms: 9.0, waited_ms: 5.0, eligible_in_ms }
    }

    #[test]
    fn only_settled_items_are_skipped_and_only_safe_ones_are_sent() {
        for (reason, status, eligible_in_ms, if_safe, if_unsafe) in [
            (Reason::Ok, Some(200), None, "skip", "skip"),
            (Reason::NotRetryable, Some(404), None, "skip", "skip"),
            (Reason::NotRetryable, Some(410), None, "skip", "skip"),
            (Reason::NotRetryable, Some(401), None, "send", "send"),
            (Reason::NotRetryable, Some(403), None, "send", "send"),
            (Reason::NotRetryable, Some(504), None, "send", "replay"),
            (Reason::InvalidContent, Some(201), None, "send", "replay"),
            (Reason::Aborted, None, None, "send", "replay"),
            (Reason::BudgetExhausted, None, None, "send", "replay"),
            (Reason::NotRepeatable, Some(503), None, "replay", "replay"),
            (Reason::NotRepeatable, Some(429), None, "send", "replay"),
            (Reason::NotRepeatable, Some(401), None, "send", "send"),
            (Reason::BudgetExhausted, None, Some(-1.0), "send", "send"),
            (Reason::Deferred, Some(429), Some(0.0), "send", "send"),
            (Reason::AttemptLimit, Some(404), Some(-1.0), "send", "send"),
        ] {
            let recorded = recorded(reason, status, eligible_in_ms);
            let actions = [Repeat::Safe, Repeat::IfUnsent].map(|repeat| match resume(&recorded, repeat) {
                Resume::Skip => "skip",
                Resume::Send => "send",
                Resume::Yield(outcome) if outcome == recorded => "replay",
                Resume::Yield(_) => "changed",
            });
            assert_eq!(actions, [if_safe, if_unsafe], "{recorded:?}");
        }
    }

    #[test]
    fn an_unsafe_request_that_never_left_is_sent() {
        let unsent = Outcome { attempts: 0, ..recorded(Reason::Aborted, None, None) };
        assert_eq!(resume(&unsent, Repeat::IfUnsent), Resume::Send);
    }

    #[test]
    fn an_item_whose_time_has_not_come_is_deferred_with_no_attempt() {
        let early = recorded(Reason::AttemptLimit, Some(429), Some(1.0));
        let deferred = Outcome { reason: Reason::Deferred, attempts: 0, elapsed_ms: 0.0, waited_ms: 0.0, ..early };
        assert_eq!(resume(&early, Repeat::Safe), Resume::Yield(deferred));
    }
}
