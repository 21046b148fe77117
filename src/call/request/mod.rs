//! What a client's call sends, and where: preparing the request, following redirects, who gets which headers, and robots.txt.

mod audience;
mod cache;
mod preparation;
mod redirects;
mod repeat;
mod robots;

pub use audience::{Audience, HeaderScope, is_credential};
pub use cache::CacheUse;
pub use preparation::{Chore, Preparation};
pub use redirects::RedirectRules;
pub use repeat::{KeySource, RepeatSettings, RequestFacts};
pub use robots::{RobotsCache, RobotsQuery, RobotsVerdict};
