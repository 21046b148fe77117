//! The options that retryGet and a client share: a policy for the pure core, and the caller's functions.

use super::field::{Field, Range};
use super::group::{Group, options};
use crate::js::values::JsResult;
use crate::retry::{Backoff, Policy};
use js_sys::Function;
use wasm_bindgen::{JsCast, JsValue};

options!(RetryOptions {
    attempts = attempts,
    budget_ms = budgetMs,
    signal = signal,
    attempt_timeout_ms = attemptTimeoutMs,
    body_timeout_ms = bodyTimeoutMs,
    max_wait_ms = maxWaitMs,
    backoff = backoff,
    retry_statuses = retryStatuses,
    should_retry = shouldRetry,
    requests_per_attempt = requestsPerAttempt,
    return_last_response = returnLastResponse,
    on_event = onEvent,
    random = random,
});

options!(BackoffOptions {
    base_ms = baseMs,
    cap_ms = capMs,
    jitter = jitter,
});

options!(
    /// Of one call, and so not of a client.
    IdOption {
        id = id,
    }
);

options!(ClockOptions {
    now = now,
    sleep = sleep,
});

#[derive(Default)]
pub struct Functions {
    pub should_retry: Option<Function>,
    pub on_event: Option<Function>,
    pub requests_per_attempt: Option<Function>,
    pub now: Option<Function>,
    pub sleep: Option<Function>,
    pub random: Option<Function>,
}

/// Each `read_` method lays options over the present settings.
#[derive(Default)]
pub struct Settings {
    pub policy: Policy,
    pub functions: Functions,
    pub id: Option<JsValue>,
    /// A client's signal and a call's both count.
    pub signals: Vec<JsValue>,
}

impl Settings {
    pub fn for_retry_get(options: &JsValue) -> JsResult<Self> {
        let (mut settings, options) = (Self::default(), Group::of(options, "options")?);
        if options.is_given() {
            settings.read_policy(options, false)?;
            settings.read_functions(options)?;
            settings.read_id(IdOption(options).id()?)?;
            settings.functions.now = ClockOptions(options).now()?.function()?;
            settings.functions.sleep = ClockOptions(options).sleep()?.function()?;
        }
        Ok(settings)
    }

    /// The plain data. `is_strict` refuses unknown options in `backoff`.
    pub fn read_policy(&mut self, options: Group, is_strict: bool) -> JsResult<()> {
        let (options, policy) = (RetryOptions(options), &mut self.policy);
        policy.attempts = options.attempts()?.count(Range::CountFromZero)?.unwrap_or(policy.attempts);
        if let Some(budget_ms) = options.budget_ms()?.number(Range::Any)? {
            policy.set_budget(budget_ms);
        }
        policy.attempt_timeout_ms =
            options.attempt_timeout_ms()?.number(Range::AboveZero)?.or(policy.attempt_timeout_ms);
        policy.body_timeout_ms = options.body_timeout_ms()?.number(Range::AboveZero)?.or(policy.body_timeout_ms);
        policy.max_wait_ms = options.max_wait_ms()?.number(Range::FromZero)?.unwrap_or(policy.max_wait_ms);
        policy.return_last_response = options.return_last_response()?.boolean()?.unwrap_or(policy.return_last_response);
        policy.retry_statuses = options.retry_statuses()?.statuses()?.or(policy.retry_statuses.take());
        read_backoff(&options.backoff()?.value, is_strict, &mut policy.backoff)?;
        let cost = options.requests_per_attempt()?;
        let least = if cost.value.is_function() { Some(1) } else { cost.count(Range::CountFromOne)? };
        policy.requests_per_attempt = least.unwrap_or(policy.requests_per_attempt);
        Ok(())
    }

    /// The functions and the signal, which a client must not keep in the wasm: they may refer to the client, and no
    /// garbage collector would see that cycle.
    pub fn read_functions(&mut self, options: Group) -> JsResult<()> {
        let (options, functions) = (RetryOptions(options), &mut self.functions);
        functions.should_retry = options.should_retry()?.function()?.or(functions.should_retry.take());
        functions.on_event = options.on_event()?.function()?.or(functions.on_event.take());
        functions.random = options.random()?.function()?.or(functions.random.take());
        let cost = options.requests_per_attempt()?.value;
        if !cost.is_undefined() {
            functions.requests_per_attempt = cost.dyn_into().ok();
        }
        self.signals.extend(options.signal()?.signal()?);
        Ok(())
    }

    /// Whether `read_functions` has found any.
    #[cfg(feature = "client")]
    pub fn has_functions(&self) -> bool {
        let Functions { should_retry, on_event, requests_per_attempt, random, now, sleep } = &self.functions;
        [should_retry, on_event, requests_per_attempt, random, now, sleep].iter().any(|it| it.is_some())
            || !self.signals.is_empty()
    }

    pub fn read_id(&mut self, id: Field) -> JsResult<()> {
        let id = id.checked("a string", |id| id.is_string() || id.is_null())?;
        self.id = id.filter(JsValue::is_string).or(self.id.take());
        Ok(())
    }
}

fn read_backoff(object: &JsValue, is_strict: bool, backoff: &mut Backoff) -> JsResult<()> {
    let options = BackoffOptions::of(object, "backoff")?;
    if is_strict {
        options.0.allow_only(&[BackoffOptions::NAMES])?;
    }
    backoff.base_ms = options.base_ms()?.number(Range::FromZero)?.unwrap_or(backoff.base_ms);
    backoff.cap_ms = options.cap_ms()?.number(Range::FromZero)?.unwrap_or(backoff.cap_ms);
    backoff.jitter = options.jitter()?.choice("one of", &[("full", true), ("none", false)])?.unwrap_or(backoff.jitter);
    Ok(())
}
