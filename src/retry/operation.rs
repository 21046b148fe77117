//! One operation as a state machine: its attempts, its budget, and the decision after each attempt.

use super::assessment::{Assessment, Verdict};
use super::outcome::{Category, Outcome, Reason};
use super::policy::{PATIENCE_MS, Policy};

/// A wait of over a year is deferred even under an infinite budget: no process should sleep through it.
pub const LONGEST_WAIT_MS: f64 = 366.0 * 864e5;

/// The decision to end an operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    pub reason: Reason,
    /// The least wait before trying again could help; `None` if it would not.
    pub wait_ms: Option<f64>,
}

impl Stop {
    pub const fn for_good(reason: Reason) -> Self {
        Self { reason, wait_ms: None }
    }

    pub const fn for_now(reason: Reason, wait_ms: f64) -> Self {
        Self { reason, wait_ms: Some(wait_ms) }
    }

    /// How a call ends when a call nested in its attempt has given up.
    pub fn like(inner: &Outcome) -> Self {
        match inner.eligible_in_ms {
            Some(wait) => Self::for_now(inner.reason, wait.max(0.0)),
            None => Self::for_good(Reason::NotRetryable),
        }
    }

    /// Puts off a later try until the host is open again.
    pub fn not_before(self, host_wait_ms: f64) -> Self {
        Self { wait_ms: self.wait_ms.map(|wait| wait.max(host_wait_ms)), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub policy: Policy,
    started_at: f64,
    attempts: u32,
    /// What the attempts cost, which is more than their number when a lower layer retries too.
    requests: u32,
    refunds: u32,
    waited_ms: f64,
    /// The time that the budget was not charged for.
    excused_ms: f64,
    status: Option<u16>,
    category: Option<Category>,
    /// Of the latest attempt, and of any before it.
    maybe_sent: bool,
    maybe_sent_before: bool,
}

impl Operation {
    pub fn new(policy: Policy, now: f64) -> Self {
        Self {
            policy,
            started_at: now,
            attempts: 0,
            requests: 0,
            refunds: 0,
            waited_ms: 0.0,
            excused_ms: 0.0,
            status: None,
            category: None,
            maybe_sent: false,
            maybe_sent_before: false,
        }
    }

    /// Starts the budget afresh, for an item of a collection whose turn has come.
    pub fn restart_budget(&mut self, now: f64) {
        (self.started_at, self.waited_ms, self.excused_ms) = (now, 0.0, 0.0);
    }

    /// Notes time that went on waiting for the host, which costs a default budget nothing.
    pub fn excuse(&mut self, ms: f64) {
        if self.policy.has_default_budget {
            self.excused_ms += ms.max(0.0);
        }
    }

    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    /// Whether no other could follow the next attempt.
    pub fn is_last_attempt(&self) -> bool {
        self.requests.saturating_add(self.policy.requests_per_attempt.saturating_mul(2)) > self.policy.attempts
    }

    /// How many more attempts are allowed.
    pub fn attempts_left(&self) -> u32 {
        self.policy.attempts.saturating_sub(self.requests) / self.policy.requests_per_attempt.max(1)
    }

    pub fn last_status(&self) -> Option<u16> {
        self.status
    }

    pub fn remaining_ms(&self, now: f64) -> f64 {
        self.policy.budget_ms + self.excused_ms - (now - self.started_at).max(0.0)
    }

    /// The end of the budget.
    pub fn deadline(&self, now: f64) -> f64 {
        now + self.remaining_ms(now)
    }

    /// The longest wait for the host that may be begun now.
    pub fn longest_wait_ms(&self, now: f64) -> f64 {
        let allowed_ms = if self.policy.has_default_budget { PATIENCE_MS } else { self.remaining_ms(now) };
        allowed_ms.min(self.policy.max_wait_ms).min(LONGEST_WAIT_MS)
    }

    /// Refuses an attempt that the limits do not allow.
    pub fn check_limits(&self, now: f64) -> Result<(), Stop> {
        if self.policy.attempts == 0 {
            Err(Stop::for_now(Reason::AttemptLimit, 0.0))
        } else if self.remaining_ms(now) > 0.0 {
            Ok(())
        } else {
            Err(Stop::for_now(Reason::BudgetExhausted, 0.0))
        }
    }

    /// Counts an attempt, and gives its own time limit if that ends before the budget does.
    pub fn begin_attempt(&mut self, now: f64) -> Option<f64> {
        self.attempts = self.attempts.saturating_add(1);
        self.requests = self.requests.saturating_add(self.policy.requests_per_attempt);
        self.maybe_sent_before |= self.maybe_sent;
        self.maybe_sent = true;
        self.policy.attempt_timeout_ms.filter(|limit| *limit < self.remaining_ms(now))
    }

    /// Makes up for an attempt that made real progress, unless the caller wants no retries at all.
    pub fn refund_attempt(&mut self) {
        if self.policy.attempts > self.policy.requests_per_attempt {
            self.policy.attempts = self.policy.attempts.saturating_add(self.policy.requests_per_attempt);
            self.refunds += 1;
        }
    }

    /// Takes back the latest attempt, which never had a chance.
    pub fn uncount_attempt(&mut self) {
        self.attempts = self.attempts.saturating_sub(1);
        self.requests = self.requests.saturating_sub(self.policy.requests_per_attempt);
    }

    /// Notes a cause of failure that no attempt of the call's own has shown.
    pub fn record_category(&mut self, category: Category) {
        self.category = Some(category);
    }

    /// Charges the attempt in progress for `requests` in all. Less than its least cost, or NaN, changes nothing.
    pub fn charge(&mut self, requests: f64) {
        let extra = (requests.ceil() as u32).saturating_sub(self.policy.requests_per_attempt);
        self.requests = self.requests.saturating_add(extra);
    }

    /// Notes what an attempt met.
    pub fn record(&mut self, assessment: &Assessment) {
        self.status = assessment.status.or(self.status);
        self.category = assessment.category.or(self.category);
        self.maybe_sent = assessment.maybe_sent;
    }

    /// Whether another attempt is wanted and allowed, leaving time aside.
    pub fn check_retry(&self, assessment: &Assessment) -> Result<(), Stop> {
        let reason = match assessment.verdict {
            Verdict::Success => Reason::Ok,
            Verdict::Permanent => Reason::NotRetryable,
            Verdict::InvalidContent => Reason::InvalidContent,
            Verdict::Aborted => Reason::Aborted,
            Verdict::Temporary if !self.can_repeat() => Reason::NotRepeatable,
            Verdict::Temporary
                if self.requests.saturating_add(self.policy.requests_per_attempt) > self.policy.attempts =>
            {
                return Err(Stop::for_now(Reason::AttemptLimit, assessment.hint_ms.unwrap_or_default()));
            }
            Verdict::Temporary => return Ok(()),
        };
        Err(Stop::for_good(reason))
    }

    /// The wait before the next attempt. `host_wait_ms` is how long the host is known to be closed.
    pub fn plan_wait(
        &mut self,
        assessment: &Assessment,
        host_wait_ms: f64,
        now: f64,
        random: f64,
    ) -> Result<f64, Stop> {
        let own_wait = assessment.hint_ms.unwrap_or_else(|| self.policy.backoff.wait_ms(self.retries(), random));
        // The host's wait is often this very hint, give or take the rounding of a sum.
        let wait = if host_wait_ms > own_wait + 1e-3 { host_wait_ms.ceil() } else { own_wait };
        let remaining = self.remaining_ms(now);
        self.excuse(host_wait_ms.max(assessment.hint_ms.unwrap_or_default()));
        if remaining <= 0.0 {
            Err(Stop::for_now(Reason::BudgetExhausted, wait))
        } else if wait >= self.remaining_ms(now) || wait > self.longest_wait_ms(now) {
            Err(Stop::for_now(Reason::Deferred, wait))
        } else {
            Ok(wait)
        }
    }

    pub fn add_wait(&mut self, ms: f64) {
        self.waited_ms += ms.max(0.0);
    }

    /// How long the caller has to read a returned body.
    pub fn body_time_ms(&self, now: f64) -> f64 {
        self.policy.body_timeout_ms.unwrap_or_else(|| self.remaining_ms(now))
    }

    pub fn outcome(&self, stop: Stop, now: f64) -> Outcome {
        Outcome {
            reason: stop.reason,
            category: self.category.filter(|_| stop.reason != Reason::Ok),
            status: self.status,
            attempts: self.requests,
            elapsed_ms: (now - self.started_at).max(0.0),
            waited_ms: self.waited_ms,
            eligible_in_ms: stop
                .wait_ms
                .filter(|_| self.can_repeat_later())
                .map(|wait| wait.min(crate::headers::MAX_PARSED_MS)),
        }
    }

    fn retries(&self) -> u32 {
        self.attempts.saturating_sub(1 + self.refunds)
    }

    fn can_repeat_later(&self) -> bool {
        self.can_repeat() && !(self.policy.has_throwaway_key && (self.maybe_sent || self.maybe_sent_before))
    }

    pub fn can_repeat(&self) -> bool {
        self.attempts == 0 || self.policy.repeat.allows(self.maybe_sent)
    }
}
