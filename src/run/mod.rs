//! One collection: what is pending, whose turn it is, and what its journal means.

mod consultation;
mod duplicates;
mod item;
mod journal;
mod origins;
mod permits;
mod refresh;
mod scheduler;
mod seen;

pub use consultation::{Conclusion, Consultation, Kept, Question};
pub use duplicates::{Duplicates, Line, Seen};
pub use item::{Item, Membership};
pub use journal::{Resume, resume};
pub use origins::ListedOrigins;
pub use refresh::{NOT_MODIFIED, VALIDATOR_KINDS, Validator, ValidatorKind, can_be_refreshed};
pub use scheduler::Scheduler;
pub use seen::{Name, SeenItems, Source};
