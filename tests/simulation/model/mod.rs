//! A deterministic world on virtual time: processes that run the attempt loop, a server, and a store.

mod capacity;
mod driver;
mod limiter;
mod provider;
mod record;
mod scenario;
mod server;
mod site;
mod store;
mod world;

pub use limiter::{Announce, Limiter};
pub use provider::{Provider, tokens_of};
pub use record::{EPOCH, Record};
pub use scenario::{Chaos, Load, Scenario};
pub use server::{Covers, Fault, Server};
pub use site::{RobotsFile, Site};
pub use store::{Store, StoreSetup, StoreTrouble};
