//! How slow a transfer may be, and how long a body may take.

use super::facts::Progress;
use crate::call::attempt::{Attempt, Context};
use crate::retry::{CLIENT_ATTEMPT_TIMEOUT_MS, Operation, Policy};

/// Under the default budget, `read` may work for this long without taking more of its body.
const LONGEST_WORK_MS: f64 = 300_000.0;
/// Sums of milliseconds round, so two times that are closer than this are the same.
const ROUNDING_MS: f64 = 1.0;

/// A transfer is checked every `ms`, and must have grown by `bytes` each time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LeastSpeed {
    pub ms: f64,
    pub bytes: f64,
}

impl LeastSpeed {
    /// 256 bytes a second.
    const DEFAULT: Self = Self { ms: CLIENT_ATTEMPT_TIMEOUT_MS, bytes: 5120.0 };

    /// For a body that the caller reads itself. `None` if the caller has set that body's limit.
    pub fn of_returned_body(policy: &Policy) -> Option<Self> {
        // A caller who waits that long for headers has a slow source, such as a model that streams a word at a time.
        let patient = policy.given_timeout_ms().filter(|ms| *ms > Self::DEFAULT.ms).map(|ms| Self { ms, bytes: 1.0 });
        (policy.body_timeout_ms.is_none() && policy.has_default_budget).then_some(patient.unwrap_or(Self::DEFAULT))
    }

    /// How long such a body has before it is first checked, or ended.
    pub fn first_limit_ms(operation: &Operation, now: f64) -> f64 {
        operation.body_time_ms(now).max(Self::of_returned_body(&operation.policy).map_or(0.0, |speed| speed.ms))
    }

    /// Brings the attempt's timer forward to the next check.
    pub fn schedule(self, attempt: &mut Attempt, now: f64) {
        if now + self.ms < attempt.until {
            (attempt.until, attempt.ends_budget) = (now + self.ms, false);
        }
    }
}

/// curl's limits, which only the command sets.
#[derive(Clone, Copy, Debug, Default)]
pub struct TransferLimits {
    /// In place of the default, for the body.
    pub least_speed: Option<LeastSpeed>,
    /// Whether that also holds for the upload and the wait for the headers.
    pub watches_request: bool,
    /// Whether the attempt's timeout holds for its body, although the budget does not.
    pub timeout_covers_body: bool,
}

/// The checks of one transfer.
#[derive(Clone, Copy, Debug)]
pub struct SpeedCheck {
    began_at: f64,
    checked_bytes: f64,
    grown_at: f64,
    /// Whether the latest check ended the transfer, and no time limit did.
    pub was_too_slow: bool,
}

impl SpeedCheck {
    pub fn new(from_bytes: f64, now: f64) -> Self {
        Self { began_at: now, checked_bytes: from_bytes, grown_at: now, was_too_slow: false }
    }

    /// Gives the attempt its limits for reading a body.
    pub fn begin_body(from_bytes: f64, limits: TransferLimits, attempt: &mut Attempt, cx: &Context) -> Self {
        let check = Self::new(from_bytes, cx.now);
        if cx.operation.policy.body_timeout_ms.is_some() {
            (attempt.until, attempt.ends_budget) = (check.own_end(limits, attempt, &cx.operation.policy), false);
        }
        limits.least_speed.into_iter().for_each(|speed| speed.schedule(attempt, cx.now));
        check
    }

    /// Whether the transfer has kept its speed since the last check. The caller's own work is no fault of the server.
    pub fn passes(&mut self, speed: LeastSpeed, progress: Progress, longest_work_ms: f64, now: f64) -> bool {
        let has_grown = progress.bytes - std::mem::replace(&mut self.checked_bytes, progress.bytes) >= speed.bytes;
        if has_grown {
            self.grown_at = now;
        }
        self.was_too_slow = !(has_grown || (progress.is_working && now - self.grown_at < longest_work_ms));
        !self.was_too_slow
    }

    /// Gives more time to a body whose timer has fired, unless it is too slow or a limit of the caller's has run out.
    pub fn extend_body(
        &mut self,
        limits: TransferLimits,
        progress: Progress,
        attempt: &mut Attempt,
        cx: &mut Context,
    ) -> bool {
        let policy = &cx.operation.policy;
        let own_end = self.own_end(limits, attempt, policy);
        let deadline = if policy.has_default_budget { f64::INFINITY } else { cx.deadline() };
        let end = if policy.body_timeout_ms.is_some() { own_end } else { own_end.min(deadline) };
        // Fetching a whole body again would not help, so only the end of the call can stop its reading.
        let end = if progress.is_whole { end.max(deadline) } else { end };
        let is_default = policy.has_default_budget && limits.least_speed.is_none();
        let longest_work_ms = if is_default { LONGEST_WORK_MS } else { f64::INFINITY };
        let speed = limits.least_speed.unwrap_or(LeastSpeed::DEFAULT);
        if attempt.until + ROUNDING_MS > end || !self.passes(speed, progress, longest_work_ms, cx.now) {
            attempt.ends_budget |= progress.is_whole;
            return false;
        }
        cx.operation.excuse(speed.ms);
        attempt.until = end.min(cx.now + speed.ms);
        attempt.ends_budget = attempt.until >= deadline || (attempt.ends_budget && own_end == f64::INFINITY);
        true
    }

    /// When the timeouts that the caller gave end the body.
    fn own_end(&self, limits: TransferLimits, attempt: &Attempt, policy: &Policy) -> f64 {
        let is_covered =
            !policy.has_default_timeout && (policy.body_timeout_ms.is_none() || limits.timeout_covers_body);
        let of_attempt = policy.attempt_timeout_ms.filter(|_| is_covered).map(|ms| attempt.began_at + ms);
        let of_body = policy.body_timeout_ms.map(|ms| self.began_at + ms);
        of_attempt.unwrap_or(f64::INFINITY).min(of_body.unwrap_or(f64::INFINITY))
    }
}
