//! The origins that a run's list has named. They get the run's headers anyway, so an added item may take those there.

use crate::call::is_credential;
use std::collections::HashSet;

#[derive(Debug, Default)]
pub struct ListedOrigins {
    origins: HashSet<String>,
    has_warned: bool,
}

impl ListedOrigins {
    pub fn add(&mut self, origin: String) {
        self.origins.insert(origin);
    }

    pub fn has(&self, origin: &str) -> bool {
        self.origins.contains(origin)
    }

    /// For an added item that takes headers to an origin that was not listed. True for the run's first with a credential.
    pub fn should_warn(&mut self, header_names: impl FnOnce() -> Vec<String>) -> bool {
        let is_due = !self.has_warned && header_names().iter().any(|name| is_credential(name));
        self.has_warned |= is_due;
        is_due
    }
}
