//! What one attempt says about its host, as plain data that can be replayed on a newer state.

use super::control::Finding;
use super::meters::Reading;
use super::scopes::Scope;
use super::signal::Signal;
use crate::headers::RateLimit;

#[derive(Clone, Debug)]
pub struct Report {
    pub signal: Signal,
    pub finding: Finding,
    pub is_in_cut: bool,
    pub sent_at: f64,
    pub at: f64,
    pub scope: Scope,
    /// Whether the request was thought to draw on the main quota.
    pub was_main: bool,
    /// The count of requests, which is either the main quota or, in another scope, the first of `readings`.
    pub quota: Option<RateLimit>,
    pub readings: Vec<Reading>,
    /// How far this process's times may be from those that the rest of its fleet wrote.
    pub clock_doubt_ms: f64,
}

#[cfg(test)]
impl Report {
    /// Answered after 10 ms, with nothing found.
    pub fn sent(signal: Signal, sent_at: f64) -> Self {
        Self {
            signal,
            finding: Finding::Nothing,
            is_in_cut: false,
            sent_at,
            at: sent_at + 10.0,
            scope: Scope::NONE,
            was_main: true,
            quota: None,
            readings: Vec::new(),
            clock_doubt_ms: 0.0,
        }
    }

    pub fn counting(self, remaining: f64, reset_ms: Option<f64>) -> Self {
        Self { quota: Some(RateLimit { limit: None, remaining, reset_ms }), ..self }
    }
}
