//! What the caller allows for one host.

use super::demand::REQUEST_UNIT;
use super::meters::{KnownLimit, KnownLimits};
use crate::headers::Ceiling;
use crate::retry::LONGEST_WAIT_MS;

const DEFAULT_CONCURRENCY: u32 = 8;
const MOST_AUTO_CONCURRENCY: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// A ceiling.
    pub concurrency: u32,
    /// Whether the client starts below that, and rises while the host's latency holds.
    pub is_auto: bool,
    pub requests_per_second: f64,
    /// From robots.txt.
    pub crawl_delay_ms: f64,
    pub known: KnownLimits,
    pub max_queue: u32,
    pub adaptive: bool,
    /// Whether a response that the caller gets keeps its permit until its body has been read.
    pub holds_bodies: bool,
    /// Whether they are for a part of a host or for a site, whose calls pass their host's limits too.
    pub is_scope: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            concurrency: DEFAULT_CONCURRENCY,
            is_auto: false,
            requests_per_second: f64::INFINITY,
            crawl_delay_ms: 0.0,
            known: KnownLimits::default(),
            max_queue: 10_000,
            adaptive: true,
            holds_bodies: false,
            is_scope: false,
        }
    }
}

impl Limits {
    pub fn of_scope(max_queue: u32) -> Self {
        Self { concurrency: u32::MAX, max_queue, is_scope: true, ..Self::default() }
    }

    /// `connections` is the most that the runtime can have open.
    pub fn with_auto_concurrency(self, connections: u32) -> Self {
        Self { concurrency: MOST_AUTO_CONCURRENCY.min(connections), is_auto: true, ..self }
    }

    /// With what the server has stated, where that is stricter.
    pub fn under(mut self, ceiling: Ceiling) -> Self {
        if self.adaptive {
            self.concurrency = self.concurrency.min(ceiling.concurrency.unwrap_or(u32::MAX));
            if let Some((limit, window_ms)) = ceiling.rate {
                self.known.add(KnownLimit { limit, window_ms: window_ms.min(LONGEST_WAIT_MS), unit: REQUEST_UNIT });
            }
        }
        self
    }

    pub fn first_concurrency(&self) -> u32 {
        if self.is_auto { DEFAULT_CONCURRENCY.min(self.concurrency) } else { self.concurrency }
    }

    pub fn interval_ms(&self) -> f64 {
        (1000.0 / self.requests_per_second).max(self.crawl_delay_ms).min(LONGEST_WAIT_MS)
    }
}
