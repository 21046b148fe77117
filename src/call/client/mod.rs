//! What a client adds to a call: a turn at the host before each request, and a record and a report after it.

mod body_permit;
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
mod obedience;
mod peek;
mod permit;
mod reporting;
mod route;
mod scope;
mod sharing;
mod state;
mod stoppage;
mod target;
mod time_limits;
mod timeline;
mod turn;
mod waits;

pub use body_permit::BodyPermit;
pub use collection::Collection;
pub use explanation::explain;
pub use hosts::{Client, Counts, HostId, HostSettings};
pub use route::ClientRoute;
pub use state::{ClientCall, Peeking, Setup};
pub use target::Target;
