//! Waits that a server states in the body of a refusal, and in no header.

use super::duration::{parse_duration, whole_ms};

/// Only so much of a body is looked at.
pub const HINT_BODY_BYTES: usize = 8192;

/// GitHub's docs ask for at least a minute.
const SECONDARY_LIMIT_MS: f64 = 60_000.0;

/// Gives the wait in a body, which is in lower case.
type Reader = fn(&str) -> Option<f64>;

const READERS: [Reader; 2] = [google_retry_info, github_secondary_limit];

/// Whether a body with this status is worth reading.
pub fn may_have_body_hint(status: u16) -> bool {
    matches!(status, 403 | 429)
}

/// `body` may be cut short, so it is searched and not parsed.
pub fn body_hint(body: &str) -> Option<f64> {
    let body = body.to_ascii_lowercase();
    READERS.iter().find_map(|read| read(&body))
}

/// `{ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "45s" }`. A gateway may quote it in a string.
fn google_retry_info(body: &str) -> Option<f64> {
    let (_, rest) = body.contains("google.rpc.retryinfo").then(|| body.split_once("retrydelay"))??;
    let value = rest.trim_start_matches(['"', '\\', ':', ' ']);
    parse_duration(value.split(['"', '\\']).next()?).map(whole_ms)
}

fn github_secondary_limit(body: &str) -> Option<f64> {
    let phrases = ["secondary rate limit", "abuse detection mechanism"];
    phrases.iter().any(|phrase| body.contains(phrase)).then_some(SECONDARY_LIMIT_MS)
}
