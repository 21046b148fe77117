//! The headers that the core reads. Only these are copied out of a response.

use super::ceiling::CEILING_NAMES;
use super::dialects::{DIALECTS, Dialect};

/// Those that retryGet reads too, separated by spaces.
pub const BASE_NAMES: &str =
    "age date retry-after retry-after-ms x-ms-retry-after-ms cf-mitigated x-vercel-mitigated x-amzn-waf-action";

const CLIENT_NAMES: &str = "x-should-retry stripe-should-retry ratelimit ratelimit-policy x-ratelimit-scope";

/// All of them, separated by spaces. A name may come twice.
pub fn all_names() -> String {
    let of_quotas = DIALECTS.iter().flat_map(Dialect::header_names).chain(CEILING_NAMES);
    Vec::from_iter([BASE_NAMES, CLIENT_NAMES].into_iter().chain(of_quotas)).join(" ")
}
