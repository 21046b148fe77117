//! Noticing that the process has stood still, as under a closed lid. That time is no host's, and no call's.

use crate::host::{NEVER, RENEW_EVERY_MS};

/// While a call holds a permit, some call is stepped every second. A gap this long is no busy event loop.
const LEAST_STOP_MS: f64 = 5.0 * RENEW_EVERY_MS;

#[derive(Debug)]
pub struct Stoppage {
    /// How many calls hold a permit.
    pub holders: u32,
    stepped_at: f64,
    /// When the latest stop began, and its length.
    latest: (f64, f64),
}

impl Default for Stoppage {
    fn default() -> Self {
        Self { holders: 0, stepped_at: NEVER, latest: (NEVER, 0.0) }
    }
}

impl Stoppage {
    /// Notes a step, and gives the time for which the process has stood still since that call's last one.
    pub fn note_step(&mut self, last_step_at: f64, now: f64) -> f64 {
        let before = std::mem::replace(&mut self.stepped_at, now);
        if self.holders > 0 && now - before > LEAST_STOP_MS {
            self.latest = (before, now - before);
        }
        let (began_at, ms) = self.latest;
        if last_step_at < began_at + ms { ms.min(now - last_step_at) } else { 0.0 }
    }
}
