//! What a client's error says: what happened, and what to do about it.

use crate::call::request::RobotsVerdict;
use crate::host::{Cause, Key, key};
use crate::retry::{Category, Outcome, Policy, Reason};

/// What an outcome does not say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Circumstances {
    /// The option whose time ran out in the last attempt.
    pub expired: Option<&'static str>,
    /// Whether it was the caller's least speed that ended it.
    pub was_too_slow: bool,
    /// What held the host when the call ended.
    pub cause: Option<Cause>,
    /// What ended the call, if robots.txt did.
    pub robots: Option<RobotsVerdict>,
    /// Whether a request that may not be repeated was answered with a redirect, whose target could not be asked.
    pub is_redirect_unfollowed: bool,
    /// Whether the call ended because another item had found that its host's name does not exist.
    pub is_name_missing: bool,
    /// Whether the host has lately refused every request, however slowly they came.
    pub is_host_refusing: bool,
    /// The unit of which the call costs more than its limit, and that limit.
    pub excess: Option<(Key, f64)>,
}

/// The option whose time ran out. `is_body` is whether the headers had come.
pub fn expired_option(policy: &Policy, ends_budget: bool, is_body: bool) -> &'static str {
    match ends_budget {
        true => "budgetMs",
        false if is_body && policy.body_timeout_ms.is_some() => "bodyTimeoutMs",
        false => "attemptTimeoutMs",
    }
}

/// `until` is the time at which to try again, and `units` are those of the call's cost.
pub fn explain(
    outcome: &Outcome,
    policy: &Policy,
    circumstances: &Circumstances,
    until: &str,
    units: &[String],
) -> String {
    let (Circumstances { expired, cause, robots, excess, .. }, lead) = (*circumstances, outcome.message());
    if circumstances.is_redirect_unfollowed {
        return format!("{lead}: the server has acted on it, but the host that it redirects to cannot be asked now");
    }
    if circumstances.is_name_missing {
        return "attempt limit reached: another item has found that the host's name does not exist".into();
    }
    if let Some((unit, limit)) = excess {
        let name = units.iter().find(|name| key(0, name.as_bytes()) == unit).map_or("requests", String::as_str);
        return format!(
            "{lead}: cost.{name} is above the host's whole limit of {}; make the call smaller",
            limit as u64
        );
    }
    match robots {
        Some(RobotsVerdict::Forbidden) => return format!("{lead}: robots.txt forbids this URL"),
        Some(RobotsVerdict::Unreachable { .. }) => {
            return format!("{lead}: robots.txt could not be fetched; try again after {until}");
        }
        Some(_) => return format!("{lead}: robots.txt did not come in time; raise budgetMs or maxWaitMs"),
        None => {}
    }
    let last = match (expired, outcome.category, outcome.status) {
        (Some(option), ..) => format!("the last attempt timed out; raise {option} to allow it longer"),
        (
            _,
            Some(
                category
                @ (Category::Network | Category::Dns | Category::Local | Category::Timeout | Category::Content),
            ),
            _,
        )
        | (_, Some(category), None) => {
            let article = if matches!(category, Category::Auth | Category::Unknown) { "an" } else { "a" };
            format!("the last attempt met {article} {} error", category.name())
        }
        (_, Some(Category::RateLimited), Some(status @ 200..300)) => {
            format!("the last attempt met a rate limit, with status {status}")
        }
        (_, _, Some(status)) => format!("the last attempt met status {status}"),
        (_, None, None) => "nothing was sent".into(),
    };
    match outcome.reason {
        Reason::AttemptLimit if outcome.attempts > 0 => format!("{lead}: {last}"),
        Reason::BudgetExhausted if cause.is_some() => {
            format!("{lead}: {}; {last}. Raise budgetMs to wait", hindrance(circumstances, until))
        }
        Reason::BudgetExhausted => format!("{lead}: budgetMs ran out, and {last}"),
        Reason::QueueFull => format!("{lead}: start fewer at once, use collect, or raise perHost.maxQueue"),
        Reason::Deferred => {
            let wait_ms = outcome.eligible_in_ms.unwrap_or_default();
            let remedy = if policy.max_wait_ms <= wait_ms.max(outcome.waited_ms) { "maxWaitMs" } else { "budgetMs" };
            format!(
                "{lead}: {}; {last}. Try again later, or pass {remedy}: Infinity to wait",
                hindrance(circumstances, until)
            )
        }
        _ => outcome.full_message(),
    }
}

fn hindrance(circumstances: &Circumstances, until: &str) -> String {
    match circumstances.cause {
        Some(Cause::Pause) => format!("the host is paused until {until}"),
        Some(Cause::Quota) => format!("the host's quota is spent until {until}"),
        Some(Cause::Outage) => format!("the host is down or refuses every request, and is left alone until {until}"),
        Some(Cause::Blocked) => format!("the host has blocked this client, and is left alone until {until}"),
        Some(Cause::Local) => "this machine has no network, no resolver or no free sockets".into(),
        Some(Cause::Rate) if circumstances.is_host_refusing => {
            format!("the host refuses every request, and is left alone until {until}")
        }
        Some(Cause::Rate) => "the host's rate leaves no turn in time".into(),
        Some(Cause::Robots) => "the host's Crawl-delay leaves no turn in time".into(),
        Some(Cause::Concurrency) => "the calls ahead of it, by age or by priority, leave no turn in time".into(),
        Some(Cause::Backoff) | None => "too little time is left for another answer".into(),
    }
}
