//! One collection: what is pending, whose turn it is, and what its journal means.

mod duplicates;
mod item;
mod journal;
mod permits;
mod refresh;
mod scheduler;
mod seen;

pub use duplicates::{Duplicates, Line, Seen};
pub use item::{Item, Membership};
pub use journal::{Resume, resume};
pub use refresh::{NOT_MODIFIED, VALIDATOR_KINDS, Validator, ValidatorKind, can_be_refreshed, keeps_last_version};
pub use scheduler::Scheduler;
pub use seen::{Name, SeenItems, Source};
