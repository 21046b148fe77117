//! Single calls, stepped by a script on a virtual clock. The simulator has many at once, and checks their sums.

// A test that panics has failed, which is its job.
#![allow(clippy::unwrap_used)]

mod bodies;
mod canaries;
mod endings;
mod explanations;
mod hosts;
mod observations;
mod redirects;
mod repeats;
mod resumption;
mod robots;
mod robots_cache;
mod script;
mod stores;
mod time_limits;
mod turns;
