//! Response headers as servers really send them: text in, values out.

mod announcement;
mod body_hint;
mod ceiling;
mod date;
mod dialects;
mod duration;
mod fields;
mod lenient_date;
mod map;
mod names;
mod range;
mod rate_limit;
mod wait_hint;

pub use announcement::{Announcement, REQUESTS, RateLimit, spend_named_quota, tightest_request_quota};
pub use body_hint::{HINT_BODY_BYTES, body_hint, may_have_body_hint};
pub use ceiling::Ceiling;
pub use date::parse_date;
pub use duration::{MAX_PARSED_MS, whole_ms};
pub use map::{Headers, MAX_VALUE_LEN};
pub use names::{BASE_NAMES, all_names};
pub use range::{ContentRange, RANGE_NAMES};
pub use rate_limit::{ResetUnit, parse_rate_limit, parse_rate_limits};
pub use wait_hint::{host_wait_hint, parse_retry_after, wait_hint};
