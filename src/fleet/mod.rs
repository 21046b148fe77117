//! The state that processes share through a store, its format, and the turns that each has booked.

mod booking;
mod codec;
mod link;
mod member;
mod share;
mod version1;

pub use codec::{StoreFault, check_stored};
pub use link::{Exchange, Reply, Write};
pub use member::Member;
