//! What the result of one attempt means.

use super::outcome::Category;
use super::policy::Policy;
use super::repeat::Repeat;
use crate::headers::{
    Announcement, Headers, REQUESTS, RateLimit, ResetUnit, host_wait_hint, parse_rate_limits, spend_named_quota,
    tightest_request_quota, wait_hint,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Success,
    Temporary,
    Permanent,
    /// The response arrived whole, and the caller's `read` refused it.
    InvalidContent,
    /// The adapter was aborted by a signal that is not ours.
    Aborted,
}

/// How much of a response is understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// retryGet's contract: six temporary statuses, and wait hints.
    Base,
    /// Also quotas, a 403 that is a rate limit, the server's advice on retrying, and the temporary statuses of CDNs.
    Client(ResetUnit),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assessment {
    pub verdict: Verdict,
    /// `None` for a success.
    pub category: Option<Category>,
    pub status: Option<u16>,
    /// The wait that the server asked for. For a client it is never 0.
    pub hint_ms: Option<f64>,
    /// Whether that is only the time to a spent quota's reset, and so holds just the calls that draw on that quota.
    pub is_hint_implied: bool,
    /// The wait that came with a success, which counts only if its body is refused.
    pub unused_hint_ms: Option<f64>,
    /// The tightest count of requests that does not refill steadily.
    pub quota: Option<RateLimit>,
    /// False only when the failure proves that the server got nothing.
    pub maybe_sent: bool,
}

/// A wait that was found in another place than the usual headers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatedWait {
    /// It counts as a header would.
    InBody(f64),
    /// From `waitHint`. It makes the response a rate limit, whatever its status and headers.
    ByCaller(f64),
}

/// Groq's "no capacity at present".
pub const NO_CAPACITY: u16 = 498;

/// "Accepted": the server is still making what was asked for.
pub const NOT_READY: u16 = 202;

/// The longest real quota is a month's. A later reset is a mistake, and obeying it would stop a host for good.
const LONGEST_RESET_MS: f64 = 32.0 * 864e5;

impl Assessment {
    pub const SUCCESS: Self = Self {
        verdict: Verdict::Success,
        category: None,
        status: None,
        hint_ms: None,
        is_hint_implied: false,
        unused_hint_ms: None,
        quota: None,
        maybe_sent: true,
    };

    /// A failure without a response.
    pub const fn failure(verdict: Verdict, category: Category) -> Self {
        Self { verdict, category: Some(category), ..Self::SUCCESS }
    }

    /// Whether the headers of a response with this status can change its assessment.
    pub fn needs_headers(status: u16, policy: &Policy, dialect: Dialect) -> bool {
        dialect != Dialect::Base || status >= 400 || policy.retry_statuses.is_some()
    }

    /// `now` is epoch milliseconds. It is inlined so that retryGet's wasm leaves the client's dialect out.
    #[inline(always)]
    pub fn of_response(status: u16, headers: Headers, now: f64, policy: &Policy, dialect: Dialect) -> Self {
        match dialect {
            Dialect::Base => {
                let by_status = Self::of_status(status, headers, is_temporary(status), category_of(status), policy);
                by_status.with_hint(wait_hint(headers, now))
            }
            Dialect::Client(unit) => Self::for_client(status, headers, now, policy, unit).0,
        }
    }

    /// Also gives every quota that the response announces.
    pub fn for_client(
        status: u16,
        headers: Headers,
        now: f64,
        policy: &Policy,
        unit: ResetUnit,
    ) -> (Self, Vec<Announcement>) {
        Self::with_stated_wait((status, headers, now), None, policy, unit)
    }

    /// The same, for a response whose body has been looked at.
    pub fn with_stated_wait(
        (status, headers, now): (u16, Headers, f64),
        stated: Option<StatedWait>,
        policy: &Policy,
        unit: ResetUnit,
    ) -> (Self, Vec<Announcement>) {
        let (asked_ms, is_callers_word) = match stated {
            Some(StatedWait::InBody(ms)) => (Some(ms), false),
            Some(StatedWait::ByCaller(ms)) => (Some(ms), true),
            None => (host_wait_hint(headers, now), false),
        };
        let mut quotas = parse_rate_limits(headers, now, unit);
        quotas.retain(|quota| quota.reset_ms <= Some(LONGEST_RESET_MS));
        let spent = quotas.iter().filter(|quota| quota.is_spent());

        let is_limited = is_callers_word
            || status == 429
            || (status == 403 && (asked_ms.is_some() || spent.clone().next().is_some()));
        let category = match status {
            _ if is_limited => Some(Category::RateLimited),
            NO_CAPACITY => Some(Category::Server),
            _ => category_of(status),
        };
        let temporary = is_limited
            || is_temporary(status)
            || matches!(status, NO_CAPACITY | 520..=524 | 529)
            || (status == 409 && policy.repeat == Repeat::Keyed)
            || (status == 413 && asked_ms.is_some());
        let advice = headers.should_retry().filter(|_| status >= 400);
        let mut assessment = Self::of_status(status, headers, temporary || advice == Some(true), category, policy);
        if is_callers_word || advice == Some(false) {
            assessment = assessment.overridden(is_callers_word);
        }

        let spent_requests = spent.filter(|quota| is_limited && quota.unit == REQUESTS);
        let implied_ms = spent_requests.filter_map(Announcement::next_unit_ms).reduce(f64::max);
        assessment = assessment.with_hint(asked_ms.or(implied_ms).filter(|wait| *wait > 0.0));
        let is_narrow = is_limited && headers.is_limit_narrow();
        if let Some(hint_ms) = assessment.hint_ms {
            if is_narrow {
                spend_named_quota(&mut quotas, hint_ms);
            }
            quotas.iter_mut().for_each(|quota| quota.yield_to_hint(hint_ms));
        }
        let windows = Vec::from_iter(quotas.iter().filter(|quota| !quota.refills_steadily()).cloned());
        let unused_hint_ms = asked_ms.filter(|wait| *wait > 0.0 && assessment.verdict == Verdict::Success);
        (
            Self {
                quota: tightest_request_quota(&windows),
                is_hint_implied: (asked_ms.is_none() || is_narrow) && assessment.hint_ms.is_some(),
                unused_hint_ms,
                ..assessment
            },
            quotas,
        )
    }

    /// `temporary` holds unless the caller has listed the statuses to retry.
    fn of_status(status: u16, headers: Headers, temporary: bool, category: Option<Category>, policy: &Policy) -> Self {
        let retried = policy.retry_statuses.as_ref().map_or(temporary, |statuses| statuses.contains(&status));
        let (verdict, category) = if headers.is_challenge() {
            (Verdict::Permanent, Some(Category::Challenge))
        } else if retried {
            (Verdict::Temporary, category.or(Some(Category::Unknown)))
        } else {
            (if category.is_some() { Verdict::Permanent } else { Verdict::Success }, category)
        };
        Self { verdict, category, status: Some(status), ..Self::SUCCESS }
    }

    fn with_hint(self, hint_ms: Option<f64>) -> Self {
        // Beside a success, Retry-After says when to poll one resource, not that the host needs a rest.
        Self { hint_ms: hint_ms.filter(|_| self.verdict != Verdict::Success), ..self }
    }

    /// For `request`, which wants a record: only a 2xx or a status that the caller accepts has one.
    pub fn wanting_record(self, accepted: &[u16]) -> Self {
        let Some(status) = self.status.filter(|_| self.category != Some(Category::Challenge)) else { return self };
        if accepted.contains(&status) {
            self.succeeding()
        } else if self.verdict == Verdict::Success && !(200..300).contains(&status) {
            self.failing(Verdict::Permanent, Category::Unknown)
        } else {
            self
        }
    }

    /// The same response, found to be a failure after all.
    pub fn failing(self, verdict: Verdict, category: Category) -> Self {
        Self { verdict, category: Some(category), ..self }
    }

    pub fn succeeding(self) -> Self {
        Self { verdict: Verdict::Success, category: None, ..self }
    }

    /// Whether `shouldRetry` has a say, as it has on every failure but an abort.
    pub fn can_be_overridden(&self) -> bool {
        self.category.is_some() && !matches!(self.verdict, Verdict::Success | Verdict::Aborted)
    }

    pub fn overridden(self, retry: bool) -> Self {
        let verdict = match self.verdict {
            _ if retry => Verdict::Temporary,
            Verdict::Temporary => Verdict::Permanent,
            verdict => verdict,
        };
        Self { verdict, ..self }
    }
}

fn is_temporary(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..=504)
}

pub fn category_of(status: u16) -> Option<Category> {
    Some(match status {
        0..400 => return None,
        401 | 511 => Category::Auth,
        403 | 451 => Category::Forbidden,
        404 | 410 => Category::NotFound,
        407 => Category::ProxyAuth,
        408 => Category::Timeout,
        429 => Category::RateLimited,
        400..500 => Category::BadRequest,
        500..600 => Category::Server,
        _ => Category::Unknown,
    })
}

#[cfg(test)]
mod tests {
    use super::Category::*;
    use super::Verdict::*;
    use super::*;

    const CLIENT: Dialect = Dialect::Client(ResetUnit::Auto);

    fn assess(status: u16, lines: &str, dialect: Dialect) -> (Verdict, Option<Category>, Option<f64>) {
        let assessment = Assessment::of_response(status, Headers(lines), 0.0, &Policy::default(), dialect);
        (assessment.verdict, assessment.category, assessment.hint_ms)
    }

    #[test]
    fn each_dialect_has_its_temporary_statuses() {
        let temporary =
            |dialect| (0..1000).filter(|status| assess(*status, "", dialect).0 == Temporary).collect::<Vec<_>>();
        assert_eq!(temporary(Dialect::Base), [408, 429, 500, 502, 503, 504]);
        assert_eq!(temporary(CLIENT), [408, 429, 498, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529]);
    }

    #[test]
    fn a_403_is_a_rate_limit_only_for_a_client_and_only_with_evidence() {
        let spent = "x-ratelimit-remaining:0\nx-ratelimit-reset:9";
        assert_eq!(assess(403, "retry-after:2", CLIENT), (Temporary, Some(RateLimited), Some(2000.0)));
        assert_eq!(assess(403, spent, CLIENT), (Temporary, Some(RateLimited), Some(9000.0)));
        assert_eq!(assess(403, "x-ratelimit-remaining:1", CLIENT), (Permanent, Some(Forbidden), None));
        assert_eq!(assess(403, spent, Dialect::Base), (Permanent, Some(Forbidden), None));
    }

    #[test]
    fn a_challenge_is_final_whatever_its_status() {
        assert_eq!(assess(503, "cf-mitigated:challenge", Dialect::Base), (Permanent, Some(Challenge), None));
        assert_eq!(assess(202, "x-amzn-waf-action:captcha", CLIENT), (Permanent, Some(Challenge), None));
    }

    #[test]
    fn a_client_ignores_a_zero_hint_a_hint_beside_success_and_a_reset_years_away() {
        assert_eq!(assess(429, "retry-after:0", Dialect::Base).2, Some(0.0));
        assert_eq!(assess(429, "retry-after:0", CLIENT).2, None);
        assert_eq!(assess(202, "retry-after:5", CLIENT).2, None);
        assert_eq!(assess(429, "x-ratelimit-remaining:0\nx-ratelimit-reset:99999999", CLIENT).2, None);
    }

    #[test]
    fn a_spent_quota_does_not_outlast_the_hint_of_its_refusal() {
        let reset = |status, lines: &str| {
            let lines = format!("ratelimit:\"default\";r=0;t=90\n{lines}");
            Assessment::of_response(status, Headers(&lines), 0.0, &Policy::default(), CLIENT).quota?.reset_ms
        };
        assert_eq!([429, 403, 503].map(|status| reset(status, "retry-after:1")), [Some(1000.0); 3]);
        assert_eq!([reset(200, "retry-after:1"), reset(429, "retry-after:100"), reset(429, "")], [Some(90e3); 3]);
    }

    #[test]
    fn a_refusal_by_a_refilling_bucket_waits_for_one_request() {
        let lines = "x-ratelimit-limit-requests:50\nx-ratelimit-remaining-requests:0\nx-ratelimit-reset-requests:1m";
        assert_eq!(assess(429, lines, CLIENT).2, Some(1200.0));
    }

    #[test]
    fn a_client_takes_the_servers_advice_on_a_failure() {
        for name in ["x-should-retry", "stripe-should-retry"] {
            let verdict = |status, word, dialect| assess(status, &format!("{name}:{word}"), dialect).0;
            assert_eq!([500, 429, 200].map(|it| verdict(it, "False", CLIENT)), [Permanent, Permanent, Success]);
            assert_eq!([400, 409, 200].map(|it| verdict(it, "true", CLIENT)), [Temporary, Temporary, Success]);
            assert_eq!([verdict(500, "no", CLIENT), verdict(500, "false", Dialect::Base)], [Temporary; 2]);
        }
    }

    #[test]
    fn a_413_is_temporary_for_a_client_if_it_has_a_hint() {
        assert_eq!(assess(413, "retry-after:2", CLIENT), (Temporary, Some(BadRequest), Some(2000.0)));
        assert_eq!([assess(413, "", CLIENT).0, assess(413, "retry-after:2", Dialect::Base).0], [Permanent; 2]);
    }

    #[test]
    fn each_status_has_its_category() {
        let categories = [399, 401, 404, 407, 408, 418, 429, 501, 600].map(category_of);
        let expected = [Auth, NotFound, ProxyAuth, Timeout, BadRequest, RateLimited, Server, Unknown].map(Some);
        assert_eq!((categories[0], &categories[1..]), (None, &expected[..]));
    }

    #[test]
    fn only_a_plain_success_of_retry_get_can_do_without_its_headers() {
        let (plain, custom) = (Policy::default(), Policy { retry_statuses: Some(vec![202]), ..Policy::default() });
        let cases = [
            (399, &plain, Dialect::Base),
            (400, &plain, Dialect::Base),
            (202, &custom, Dialect::Base),
            (200, &plain, CLIENT),
        ];
        assert_eq!(
            cases.map(|(status, policy, dialect)| Assessment::needs_headers(status, policy, dialect)),
            [false, true, true, true]
        );
    }

    #[test]
    fn a_monthly_quota_is_believed() {
        assert_eq!(assess(429, "x-ratelimit-remaining:0\nx-ratelimit-reset:2592000", CLIENT).2, Some(2592e6));
    }

    #[test]
    fn a_409_is_temporary_for_a_keyed_request() {
        let policy = Policy { repeat: Repeat::Keyed, ..Policy::default() };
        assert_eq!(Assessment::of_response(409, Headers(""), 0.0, &policy, CLIENT).verdict, Temporary);
    }

    #[test]
    fn a_record_needs_a_2xx_or_an_accepted_status() {
        let verdict = |status, accepted: &[u16]| {
            Assessment::of_response(status, Headers(""), 0.0, &Policy::default(), CLIENT)
                .wanting_record(accepted)
                .verdict
        };
        assert_eq!([verdict(204, &[]), verdict(304, &[]), verdict(503, &[])], [Success, Permanent, Temporary]);
        assert_eq!([verdict(304, &[304]), verdict(404, &[404])], [Success, Success]);
    }

    #[test]
    fn an_accepted_status_is_no_failure() {
        let missing = Assessment::of_response(404, Headers(""), 0.0, &Policy::default(), CLIENT);
        assert_eq!(missing.wanting_record(&[404]), Assessment { status: Some(404), ..Assessment::SUCCESS });
    }
}
