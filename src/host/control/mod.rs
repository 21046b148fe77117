//! Control by trials: change the rate or the concurrency, watch what that did, and undo it unless it helped.
//!
//! `pace` and `breaker` are conclusions, which a fleet shares. The rest is one process's evidence for them, behind
//! `Controller`.

mod answer;
mod breaker;
mod cold_pages;
mod connections;
mod controller;
mod cycle;
mod diagnosis;
mod history;
mod pace;
mod queueing;
mod rate;
mod review;

pub use answer::{Answer, Conclusions, Finding};
pub use breaker::{Breaker, Failure, NextProbe};
pub use controller::Controller;
pub use pace::Pace;
