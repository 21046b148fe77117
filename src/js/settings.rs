//! The options that retryGet and a client share: a policy for the pure core, and the caller's functions.

use super::keys::Key;
use super::options::{Options, Range};
use super::platform::JsResult;
use crate::retry::Policy;
use wasm_bindgen::JsValue;

#[derive(Default)]
pub struct Hooks {
    pub should_retry: Option<JsValue>,
    pub on_event: Option<JsValue>,
    pub cost_of: Option<JsValue>,
    pub now: Option<JsValue>,
    pub sleep: Option<JsValue>,
    pub random: Option<JsValue>,
}

#[derive(Default)]
pub struct Settings {
    pub policy: Policy,
    pub hooks: Hooks,
    pub id: Option<JsValue>,
    /// A client's signal and a call's both count.
    pub signals: Vec<JsValue>,
}

impl Settings {
    pub fn for_retry_get(options: &JsValue) -> JsResult<Self> {
        let mut settings = Self::default();
        let options = Options::of(options, "options")?;
        if !options.is_empty() {
            settings.read(&options, false)?;
            options.function(Key::Now, &mut settings.hooks.now)?;
            options.function(Key::Sleep, &mut settings.hooks.sleep)?;
        }
        Ok(settings)
    }

    /// Lays `options` over the present settings. `strict` refuses unknown keys in groups.
    pub fn read(&mut self, options: &Options, strict: bool) -> JsResult<()> {
        let Self { policy, hooks, .. } = self;
        policy.attempts = options.count(Key::Attempts, Range::CountFromZero, policy.attempts)?;
        policy.budget_ms = options.number(Key::BudgetMs, Range::Any)?.unwrap_or(policy.budget_ms);
        policy.attempt_timeout_ms =
            options.number(Key::AttemptTimeoutMs, Range::AboveZero)?.or(policy.attempt_timeout_ms);
        policy.body_timeout_ms = options.number(Key::BodyTimeoutMs, Range::AboveZero)?.or(policy.body_timeout_ms);
        policy.max_wait_ms = options.number(Key::MaxWaitMs, Range::FromZero)?.unwrap_or(policy.max_wait_ms);
        policy.return_last_response = options.boolean(Key::ReturnLastResponse)?.unwrap_or(policy.return_last_response);
        if let Some(statuses) = options.statuses(Key::RetryStatuses)? {
            policy.retry_statuses = Some(statuses);
        }

        if options.has(Key::Backoff) {
            let group = options.raw(Key::Backoff)?;
            let (group, backoff) = (Options::of(&group, "backoff")?, &mut policy.backoff);
            if strict {
                group.only(Key::BaseMs, Key::Jitter)?;
            }
            backoff.base_ms = group.number(Key::BaseMs, Range::FromZero)?.unwrap_or(backoff.base_ms);
            backoff.cap_ms = group.number(Key::CapMs, Range::FromZero)?.unwrap_or(backoff.cap_ms);
            backoff.jitter =
                group.choice(Key::Jitter, "one of full, none")?.map_or(backoff.jitter, |choice| choice == 0);
        }

        if options.has(Key::RequestsPerAttempt) {
            let cost = options.raw(Key::RequestsPerAttempt)?;
            if cost.is_function() {
                (policy.requests_per_attempt, hooks.cost_of) = (1, Some(cost));
            } else if !cost.is_undefined() {
                policy.requests_per_attempt = options.count(Key::RequestsPerAttempt, Range::CountFromOne, 1)?;
                hooks.cost_of = None;
            }
        }

        options.function(Key::ShouldRetry, &mut hooks.should_retry)?;
        options.function(Key::OnEvent, &mut hooks.on_event)?;
        options.function(Key::Random, &mut hooks.random)?;
        self.id = options.checked(Key::Id, "a string", |id| id.is_string() || id.is_null())?.filter(JsValue::is_string);
        self.signals.extend(options.signal()?);
        Ok(())
    }
}
