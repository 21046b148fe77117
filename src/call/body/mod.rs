//! Reading a response's body: how large and how slow it may be, and continuing one that broke off.

mod facts;
mod reading;
mod resumption;
mod size;
mod speed;
mod version;

pub use facts::{Progress, ResponseFacts};
pub use reading::{Asked, BodyPlan, RecordReading, RecordRules};
pub use size::SizeLimit;
pub use speed::{LeastSpeed, SpeedCheck, TransferLimits};
pub use version::{Answer, Version};
