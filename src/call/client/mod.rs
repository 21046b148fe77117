//! What a client adds to a call: a turn at the host before each request, and a record and a report after it.

mod canary;
mod collection;
mod completion;
mod exchange;
mod explanation;
mod hold;
mod host_changes;
mod hosts;
mod local;
mod machine;
mod missing_name;
mod permit;
mod redirects;
mod repeat;
mod reporting;
mod resumption;
mod robots;
mod route;
mod scope;
mod state;
mod stoppage;
mod time_limits;
mod timeline;
mod turn;

pub use collection::Collection;
pub use completion::Reading;
pub use explanation::explain;
pub use hosts::{Client, Counts, HostId, HostSettings};
pub use redirects::Target;
pub use repeat::{KeySource, RepeatSettings, RequestFacts};
pub use resumption::BodyFacts;
pub use robots::{RobotsQuery, RobotsVerdict};
pub use route::ClientRoute;
pub use state::{ClientCall, Setup};
pub use time_limits::BodyCheck;
