//! The host model in a simulated world. README.md has the commands, and snapshots/ the figures.

// A test that panics has failed, which is its job.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod admission;
mod blocks;
mod chaos;
mod draw;
mod exchanges;
mod families;
mod fleet;
mod model;
mod owners;
mod plain;
mod quotas;
mod samples;
mod shortfalls;
mod small_clients;
mod snapshot;
mod stored;
mod sweep;
mod table;
mod targets;
mod worst_case;
