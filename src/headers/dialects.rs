//! The dialects in which servers announce a quota. A new one is a row here, a case in vectors/rate-limits.json and a
//! line in docs/dialects.md.

use super::announcement::REQUESTS;

const SECOND_MS: f64 = 1000.0;
const MINUTE_MS: f64 = 60_000.0;
const HOUR_MS: f64 = 3_600_000.0;
const DAY_MS: f64 = 864e5;

/// Discord's name for a quota that each resource has to itself.
pub const BUCKET: &str = "x-ratelimit-bucket";

/// The headers of one kind of quota. Each may hold a list, with one member for each policy.
pub struct Dialect {
    pub limit: &'static str,
    pub count: Count,
    pub reset: Reset,
    /// The headers that may name the policy. The first that is present counts.
    pub named_by: &'static [&'static str],
    /// Its name if none of them does.
    pub name: Option<&'static str>,
    pub unit: &'static str,
    /// Whether the quota comes back steadily until the reset, rather than all at once then.
    pub refills: bool,
    /// Whether a limit of 0 says to wait for the reset. Most vendors mean by it that the policy does not apply.
    pub obeys_zero: bool,
}

pub enum Count {
    Remaining(&'static str),
    Used(&'static str),
    /// The header of the limit holds both numbers, as `32/40`.
    UsedOfLimit,
}

pub enum Reset {
    Unstated,
    /// A number, a duration or a date.
    In(&'static str),
    /// The same, unless the second header gives the seconds that are left.
    InOrAfter(&'static str, &'static str),
    /// The server does not say where its window began, so the reset is taken to be a whole window away.
    Within(f64),
    /// The same, with the window's milliseconds in this header.
    WithinMsIn(&'static str),
    /// Each member's window ends at the next multiple of its length in UTC.
    Aligned(&'static [f64]),
}

const fn window(limit: &'static str, count: Count, reset: Reset) -> Dialect {
    Dialect { limit, count, reset, named_by: &[], name: None, unit: REQUESTS, refills: false, obeys_zero: false }
}

impl Dialect {
    const fn named(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }

    const fn of(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    const fn refilling(self) -> Self {
        Self { refills: true, ..self }
    }

    pub fn header_names(&self) -> impl Iterator<Item = &'static str> {
        let count = match self.count {
            Count::Remaining(name) | Count::Used(name) => Some(name),
            Count::UsedOfLimit => None,
        };
        let resets = match self.reset {
            Reset::In(name) | Reset::WithinMsIn(name) => [Some(name), None],
            Reset::InOrAfter(name, after) => [Some(name), Some(after)],
            _ => [None; 2],
        };
        [self.limit].into_iter().chain(count).chain(resets.into_iter().flatten()).chain(self.named_by.iter().copied())
    }
}

/// A window whose three headers have the words `limit`, `remaining` and `reset` between the same prefix and suffix.
macro_rules! triplet {
    ($prefix:literal, $suffix:literal) => {
        triplet!($prefix, $suffix, Reset::In(concat!($prefix, "reset", $suffix)))
    };
    ($prefix:literal, $suffix:literal, $reset:expr) => {
        window(concat!($prefix, "limit", $suffix), Count::Remaining(concat!($prefix, "remaining", $suffix)), $reset)
    };
}

const STRAVA_RESET: Reset = Reset::Aligned(&[15.0 * MINUTE_MS, DAY_MS]);

pub static DIALECTS: [Dialect; 20] = [
    // The IETF's early drafts, and GitLab.
    Dialect { named_by: &["ratelimit-name"], obeys_zero: true, ..triplet!("ratelimit-", "") },
    // GitHub, Discord and most others.
    Dialect {
        named_by: &["x-ratelimit-resource", BUCKET],
        ..triplet!("x-ratelimit-", "", Reset::InOrAfter("x-ratelimit-reset", "x-ratelimit-reset-after"))
    },
    // X.
    triplet!("x-rate-limit-", ""),
    triplet!("x-app-limit-24hour-", ""),
    triplet!("x-user-limit-24hour-", ""),
    // OpenAI and Groq.
    triplet!("x-ratelimit-", "-requests").refilling(),
    triplet!("x-ratelimit-", "-tokens").of("tokens").refilling(),
    triplet!("x-ratelimit-", "-project-tokens").of("tokens").refilling().named("project"),
    // Anthropic.
    triplet!("anthropic-ratelimit-requests-", "").refilling(),
    triplet!("anthropic-ratelimit-tokens-", "").of("tokens").refilling(),
    triplet!("anthropic-ratelimit-input-tokens-", "").of("input-tokens").refilling(),
    triplet!("anthropic-ratelimit-output-tokens-", "").of("output-tokens").refilling(),
    // Mistral.
    triplet!("x-ratelimit-", "-req-minute", Reset::Within(MINUTE_MS)),
    triplet!("x-ratelimit-", "-tokens-minute", Reset::Within(MINUTE_MS)).of("tokens"),
    // HubSpot.
    window(
        "x-hubspot-ratelimit-max",
        Count::Remaining("x-hubspot-ratelimit-remaining"),
        Reset::WithinMsIn("x-hubspot-ratelimit-interval-milliseconds"),
    ),
    window(
        "x-hubspot-ratelimit-secondly",
        Count::Remaining("x-hubspot-ratelimit-secondly-remaining"),
        Reset::Within(SECOND_MS),
    ),
    // Its day ends at midnight in the account's time zone, which may be at any full hour.
    window(
        "x-hubspot-ratelimit-daily",
        Count::Remaining("x-hubspot-ratelimit-daily-remaining"),
        Reset::Aligned(&[HOUR_MS]),
    ),
    // Strava.
    window("x-ratelimit-limit", Count::Used("x-ratelimit-usage"), STRAVA_RESET),
    window("x-readratelimit-limit", Count::Used("x-readratelimit-usage"), STRAVA_RESET),
    // Shopify.
    window("x-shopify-shop-api-call-limit", Count::UsedOfLimit, Reset::Unstated).refilling(),
];
