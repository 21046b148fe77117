//! The host model in a simulated world. docs/simulation.md has the figures, and the commands that print them.

// A test that panics has failed, which is its job.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod admission;
mod chaos;
mod exchanges;
mod fleet;
mod model;
mod samples;
mod small_clients;
mod stored;
mod sweep;
mod table;
mod targets;
