//! One collection: what is pending, whose turn it is, and what its journal means.

mod consultation;
mod duplicates;
mod item;
mod journal;
mod lease;
mod origins;
mod permits;
mod polling;
mod refresh;
mod scheduler;
mod seen;
mod spelling;
mod trap;

pub use consultation::{Conclusion, Consultation, Kept, Question};
pub use duplicates::{Duplicates, Line, Seen};
pub use item::{Item, Membership};
pub use journal::{Resume, resume};
pub use lease::{Fate, Lease, is_worth_retrying};
pub use origins::ListedOrigins;
pub use polling::{Polling, put_back_ms};
pub use refresh::{NOT_MODIFIED, VALIDATOR_KINDS, Validator, ValidatorKind, can_be_refreshed};
pub use scheduler::Scheduler;
pub use seen::{Name, SeenItems, Source};
pub use spelling::normal_spelling;
pub use trap::trap_above;
