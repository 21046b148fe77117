//! One host: who may send to it, and when. docs/pacing.md describes the behaviour.
//!
//! The `observer` turns each answer into a `report`, which changes the `state`. `gates` turn that into the time of the
//! next turn, `queue` holds the calls, and `admission` gives the one to the other.

mod admission;
mod advice;
mod caller;
mod claim;
mod control;
mod coordinator;
mod demand;
mod departures;
mod field;
mod gates;
mod latency;
mod limits;
mod meters;
mod observer;
mod queue;
mod quota;
mod quota_view;
mod report;
mod scopes;
mod selection;
mod signal;
pub(crate) mod spacing;
mod state;
mod status;
mod tally;
mod ticket;
mod time;

pub use admission::{Host, RENEW_EVERY_MS};
pub use advice::{Advice, Held, Slowdown};
pub use caller::{Caller, WaitLimit};
pub use claim::Claim;
pub(crate) use control::{Breaker, Pace};
pub use control::{Failure, Finding, NextProbe};
pub use coordinator::{Coordinator, STORE_TIMEOUT_MS, Waiting};
pub use demand::{Cost, Demand, Endpoint, Key, MOST_UNITS, Need, key};
pub(crate) use field::{Field, Fields};
pub use gates::Cause;
pub use latency::Latency;
pub use limits::Limits;
pub use meters::{KnownLimit, KnownLimits, MOST_KNOWN_LIMITS};
pub use report::Report;
pub use signal::{Signal, is_refusal};
pub use state::{FRESH_MS, State};
pub use status::{Stats, Status};
pub(crate) use tally::{SIGNIFICANT, Tally};
pub use ticket::{Blame, Ticket, Turn};
pub(crate) use time::{MINUTE_MS, NEVER};
