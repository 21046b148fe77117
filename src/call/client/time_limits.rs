//! A client's default time limits, which follow the host. Limits that the caller gave are left as they are.

use crate::call::attempt::{Attempt, Context};
use crate::host::Latency;
use crate::retry::{CLIENT_ATTEMPT_TIMEOUT_MS, CLIENT_BUDGET_MS, PATIENCE_MS, Policy};

/// An attempt may take this many times as long as the host's usual answer.
const USUAL_ANSWERS: f64 = 3.0;
/// Under a budget of the caller's, a silent host may take as long as Node's fetch waits for any.
const LONGEST_SILENCE_MS: f64 = 300_000.0;
/// A pause of the event loop is no hang.
const SHORTEST_HANG_MS: f64 = 1000.0;

/// A host is silent once a request has waited this many times as long as hosts usually take, and at least this long.
const SILENT_ANSWERS: f64 = 4.0;
const SHORTEST_SILENCE_MS: f64 = 100.0;

/// `usual_ms` is `None` until any host has answered.
pub fn silent_after_ms(usual_ms: Option<f64>) -> f64 {
    usual_ms.map_or(SHORTEST_HANG_MS, |ms| SHORTEST_SILENCE_MS.max(SILENT_ANSWERS * ms))
}

/// `timed_out_at` is when this call last timed out.
pub fn fit(policy: &mut Policy, latency: &Latency, timed_out_at: Option<f64>) {
    let mut timeout_ms = CLIENT_ATTEMPT_TIMEOUT_MS.max(USUAL_ANSWERS * latency.usual_ms());
    // The host answers others, so this page may just be slow.
    if timed_out_at.is_some_and(|at| latency.answered_at() > at - timeout_ms) {
        timeout_ms *= 2.0;
    }
    // All of a silent host's answers may be slow.
    let longest_ms = if policy.has_default_budget { PATIENCE_MS } else { LONGEST_SILENCE_MS };
    let after_silence_ms = longest_ms.min(2.0 * latency.silent_ms());
    if policy.has_default_timeout {
        policy.attempt_timeout_ms = Some(timeout_ms.max(after_silence_ms));
    }
    if policy.has_default_budget {
        let timeout_ms = timeout_ms.max(policy.given_timeout_ms().unwrap_or_default());
        let budget_ms = timeout_ms * CLIENT_BUDGET_MS / CLIENT_ATTEMPT_TIMEOUT_MS;
        policy.budget_ms = policy.budget_ms.max(budget_ms).max(after_silence_ms);
    }
}

/// The next request of an attempt whose redirects have taken `spent_ms`. A timeout of the caller's is for them all.
pub fn go_on(spent_ms: f64, cx: &Context) -> Attempt {
    let policy = &cx.operation.policy;
    let spent_ms = if policy.has_default_timeout { 0.0 } else { spent_ms };
    let left_ms =
        policy.attempt_timeout_ms.map(|ms| ms - spent_ms).filter(|ms| *ms < cx.operation.remaining_ms(cx.now));
    Attempt { began_at: cx.now - spent_ms, ..Attempt::within(left_ms, cx) }
}

/// On a host with hanging pages, ends a first attempt as soon as it is far slower than any answer, so that it frees its
/// permit. Its retry has the whole time. Says whether it did; `refit` undoes it.
pub fn shorten(attempt: &mut Attempt, latency: &Latency, cx: &Context) -> bool {
    let operation = &cx.operation;
    let may_be_cut = operation.policy.has_default_timeout && operation.attempts() == 1 && !operation.is_last_attempt();
    let Some(slowest_ms) = latency.slowest_beside_hangs_ms().filter(|_| may_be_cut) else { return false };
    let until = cx.now + SHORTEST_HANG_MS.max(USUAL_ANSWERS * slowest_ms);
    let is_sooner = until < attempt.until;
    if is_sooner {
        (attempt.until, attempt.ends_budget) = (until, false);
    }
    is_sooner
}

/// Gives an attempt whose time has run out the limits that hold now, and says whether it has time left.
pub fn refit(attempt: &mut Attempt, cx: &Context) -> bool {
    let own_end = cx.operation.policy.attempt_timeout_ms.map_or(f64::INFINITY, |ms| attempt.began_at + ms);
    let until = own_end.min(cx.deadline());
    // Sums of milliseconds round.
    let is_extended = until > cx.now.max(attempt.until) + 1.0;
    if is_extended {
        (attempt.until, attempt.ends_budget) = (until, until < own_end);
    }
    is_extended
}
