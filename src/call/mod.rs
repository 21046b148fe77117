//! The attempt loop, with no I/O. A driver gives `Call::step` an input and the time, then delivers the events and
//! carries out the action that come back. `js` is one driver and the simulator another.
//!
//! `retry_loop` is the same for every call. What a client adds around each request is behind `Route`.

mod action;
mod attempt;
mod body;
mod client;
mod input;
mod observation;
mod request;
mod retry_loop;
mod route;

pub use action::{Action, Delivery, Ending, Event, Redirect, Step};
pub use body::{
    Answer as RangeAnswer, BodyPlan, LeastSpeed, Progress, RecordRules, ResponseFacts, SizeLimit, TransferLimits,
    Version,
};
pub use client::{
    BodyPermit, Client, ClientCall, ClientRoute, Collection, Counts, HostId, HostSettings, Peeking, Setup, Target,
    explain,
};
pub use input::{Body, Failure, Head, Input, Peeked, Refusal};
pub use observation::{HostChange, Observation};
pub use request::{
    Audience, CacheUse, Chore, HeaderScope, KeySource, Preparation, RedirectRules, RepeatSettings, RequestFacts,
    RobotsQuery, RobotsVerdict, is_credential,
};
pub use retry_loop::{Call, Hooks};
pub use route::{Direct, Route};
