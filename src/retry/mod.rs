//! One operation: what each attempt's result means, how long to wait, when to stop and why.

mod assessment;
mod backoff;
mod defect;
mod error_chain;
mod error_shapes;
mod identity;
mod operation;
mod outcome;
mod policy;
mod repeat;

pub use assessment::{Assessment, Dialect, NO_CAPACITY, NOT_READY, StatedWait, Verdict, category_of};
pub use backoff::Backoff;
pub use defect::{Defect, NOT_PUBLIC, is_bug};
pub use error_chain::{ErrorChain, ErrorLink, Peer};
pub use error_shapes::{assess_error, category_in_body};
pub use identity::Fingerprint;
pub use operation::{LONGEST_WAIT_MS, Operation, Stop};
pub use outcome::{Category, Outcome, Reason};
pub use policy::{CLIENT_ATTEMPT_TIMEOUT_MS, CLIENT_BUDGET_MS, PATIENCE_MS, Policy};
pub use repeat::{Repeat, needs_idempotency_key};
