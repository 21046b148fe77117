//! One operation: what each attempt's result means, how long to wait, when to stop and why.

mod assessment;
mod backoff;
mod error_shapes;
mod identity;
mod operation;
mod outcome;
mod policy;
mod repeat;
mod resume;

pub use assessment::{Assessment, Dialect, Verdict};
pub use backoff::Backoff;
pub use error_shapes::ErrorChain;
pub use identity::Fingerprint;
pub use operation::{LONGEST_WAIT_MS, Operation, Stop};
pub use outcome::{Category, Outcome, Reason};
pub use policy::Policy;
pub use repeat::{Repeat, names_another_peer, needs_idempotency_key};
pub use resume::{Resume, resume};
