//! The limits of one operation.

use super::backoff::Backoff;
use super::repeat::Repeat;

#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub attempts: u32,
    pub budget_ms: f64,
    /// `None` leaves an attempt the rest of the budget.
    pub attempt_timeout_ms: Option<f64>,
    /// `None` leaves a returned body the rest of the budget.
    pub body_timeout_ms: Option<f64>,
    pub max_wait_ms: f64,
    pub backoff: Backoff,
    /// `None` is the built-in list.
    pub retry_statuses: Option<Vec<u16>>,
    /// The fewest requests that one attempt makes.
    pub requests_per_attempt: u32,
    pub return_last_response: bool,
    pub repeat: Repeat,
    /// Its idempotency key was drawn for this call, so a later call would count as a new request.
    pub has_throwaway_key: bool,
    /// A client's defaults follow the host, and the default budget is not spent on waiting for it.
    pub has_default_budget: bool,
    pub has_default_timeout: bool,
}

/// retryGet's defaults.
impl Default for Policy {
    fn default() -> Self {
        Self {
            attempts: 4,
            budget_ms: 12_000.0,
            attempt_timeout_ms: None,
            body_timeout_ms: None,
            max_wait_ms: f64::INFINITY,
            backoff: Backoff::default(),
            retry_statuses: None,
            requests_per_attempt: 1,
            return_last_response: false,
            repeat: Repeat::Safe,
            has_throwaway_key: false,
            has_default_budget: false,
            has_default_timeout: false,
        }
    }
}

pub const CLIENT_ATTEMPT_TIMEOUT_MS: f64 = 20_000.0;
pub const CLIENT_BUDGET_MS: f64 = 60_000.0;
/// The longest that the default budget waits for a host that is paused, spent or down: a minute's window, with rounding.
pub const PATIENCE_MS: f64 = 90_000.0;

impl Policy {
    /// A client's defaults, before its request is known.
    pub fn for_client() -> Self {
        Self { budget_ms: CLIENT_BUDGET_MS, has_default_budget: true, return_last_response: true, ..Self::default() }
    }

    /// Fits a client's policy to its request. Cutting an attempt short only helps if another can follow.
    pub fn set_repeat(&mut self, repeat: Repeat) {
        self.repeat = repeat;
        if repeat.allows(true) && self.attempt_timeout_ms.is_none() {
            (self.attempt_timeout_ms, self.has_default_timeout) = (Some(CLIENT_ATTEMPT_TIMEOUT_MS), true);
        }
    }

    /// The caller's own `attemptTimeoutMs`, if it is finite.
    pub fn given_timeout_ms(&self) -> Option<f64> {
        self.attempt_timeout_ms.filter(|ms| !self.has_default_timeout && ms.is_finite())
    }

    /// Makes the budget a deadline for the whole call.
    pub fn set_budget(&mut self, budget_ms: f64) {
        (self.budget_ms, self.has_default_budget) = (budget_ms, false);
    }
}
