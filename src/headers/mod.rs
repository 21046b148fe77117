//! Response headers as servers really send them: text in, values out.

mod announcement;
mod date;
mod duration;
mod fields;
mod lenient_date;
mod map;
mod range;
mod rate_limit;
mod wait_hint;

pub use announcement::{Announcement, REQUESTS, RateLimit, tightest_request_quota};
pub use date::parse_date;
pub use duration::MAX_PARSED_MS;
pub use map::{Headers, MAX_VALUE_LEN, NAMES};
pub use range::{ContentRange, RANGE_NAMES};
pub use rate_limit::{ResetUnit, parse_rate_limit, parse_rate_limits};
pub use wait_hint::{host_wait_hint, parse_retry_after, wait_hint};
