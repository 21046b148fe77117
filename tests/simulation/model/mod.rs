//! A deterministic world on virtual time: processes that run the attempt loop, a server, and a store.

mod call;
mod record;
mod scenario;
mod server;
mod store;
mod world;

pub use record::{Ending, Record};
pub use scenario::{Chaos, Load, Scenario};
pub use server::{Announce, Fault, Limiter, Server};
pub use store::{Store, StoreSetup, StoreTrouble};

/// The wall clock when a run begins, in epoch milliseconds.
pub const EPOCH: f64 = 1_768_478_400_000.0;
