//! The robots.txt files that a client knows, and what a call does about them. Each is fetched once, apart from the
//! calls that wait for it.

use crate::retry::{Outcome, Reason};
use crate::robots::{Robots, Rules};
use std::collections::HashMap;

/// RFC 9309 allows a day.
const KEPT_MS: f64 = 24.0 * 3_600_000.0;
/// A file that could not be had is not asked for again sooner.
const LEAST_REST_MS: f64 = 60_000.0;
/// A Worker's request can end, and its fetch with it, without a word. A fetch that is this old is made again.
const LEASE_MS: f64 = 300_000.0;
/// Past this many bytes of files, the older half is forgotten. Each counts for some more than its length.
const MOST_BYTES: usize = 32 << 20;
const BYTES_FOR_EACH: usize = 1024;

#[derive(Clone, Debug)]
pub struct RobotsQuery {
    /// The crawler's product token and the origin, with a space between.
    pub key: String,
    pub url: String,
}

impl RobotsQuery {
    pub fn key_of(agent: &str, origin: &str) -> String {
        format!("{agent} {origin}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RobotsVerdict {
    Allowed {
        crawl_delay_ms: f64,
    },
    Forbidden,
    Unreachable {
        until: f64,
        /// The fetches that have failed in a row.
        failures: u32,
    },
    /// The caller must start the fetch, if `is_first`, and is woken when it is over.
    Pending {
        until: f64,
        is_first: bool,
    },
}

#[derive(Debug)]
enum File {
    Pending(Vec<u32>),
    Unreachable,
    /// With the values of its `Sitemap` lines.
    Read(Rules, Vec<Vec<u8>>),
}

#[derive(Debug)]
struct Entry {
    file: File,
    until: f64,
    bytes: usize,
    failures: u32,
    /// The number of the latest check.
    used: u64,
}

#[derive(Debug, Default)]
pub struct RobotsCache {
    entries: HashMap<String, Entry>,
    bytes: usize,
    checks: u64,
}

impl RobotsCache {
    pub fn check(&mut self, query: &RobotsQuery, task: u32, now: f64) -> RobotsVerdict {
        self.checks += 1;
        let Some(Entry { file, until, used, failures, .. }) =
            self.entries.get_mut(&query.key).filter(|it| now < it.until)
        else {
            self.insert(&query.key, File::Pending(vec![task]), now + LEASE_MS, 0);
            return RobotsVerdict::Pending { until: now + LEASE_MS, is_first: true };
        };
        *used = self.checks;
        match file {
            File::Pending(waiters) => {
                waiters.push(task);
                RobotsVerdict::Pending { until: *until, is_first: false }
            }
            File::Unreachable => RobotsVerdict::Unreachable { until: *until, failures: *failures },
            File::Read(rules, _) if rules.allows(&query.url) => {
                RobotsVerdict::Allowed { crawl_delay_ms: rules.crawl_delay_ms().unwrap_or_default() }
            }
            File::Read(..) => RobotsVerdict::Forbidden,
        }
    }

    /// Those that the file names. `None` if it has not been fetched, and none if it could not be had.
    pub fn sitemaps(&self, key: &str, now: f64) -> Option<&[Vec<u8>]> {
        match &self.entries.get(key).filter(|it| now < it.until)?.file {
            File::Pending(_) => None,
            File::Unreachable => Some(&[]),
            File::Read(_, sitemaps) => Some(sitemaps),
        }
    }

    /// Takes in how the fetch ended, with the body if it had one, and gives the tasks to wake.
    pub fn settle(&mut self, key: &str, outcome: &Outcome, body: &[u8], now: f64) -> Vec<u32> {
        // A file that is not there, or not to be reached by five redirects, allows everything.
        let is_absent = outcome.reason == Reason::NotRetryable
            && outcome.status.is_some_and(|it| (300..500).contains(&it) && it != 429);
        let former = match outcome.reason {
            Reason::Ok => {
                let agent = key.split(' ').next().unwrap_or_default();
                let robots = Robots::parse(body);
                let file = File::Read(robots.rules_for(agent), robots.sitemaps().map(Vec::from).collect());
                self.insert(key, file, now + KEPT_MS, body.len())
            }
            // The next call that waits takes over.
            Reason::Aborted => self.insert(key, File::Unreachable, now, 0),
            _ if is_absent => self.insert(key, File::Read(Rules::default(), Vec::new()), now + KEPT_MS, 0),
            _ => {
                let rest_ms = outcome.eligible_in_ms.unwrap_or_default().max(LEAST_REST_MS);
                self.insert(key, File::Unreachable, now + rest_ms.min(KEPT_MS), 0)
            }
        };
        if let Some(File::Pending(waiters)) = former { waiters } else { Vec::new() }
    }

    fn insert(&mut self, key: &str, file: File, until: f64, length: usize) -> Option<File> {
        if self.bytes > MOST_BYTES {
            let mean = self.entries.values().map(|it| it.used as f64).sum::<f64>() / self.entries.len() as f64;
            self.entries.retain(|_, it| it.used as f64 > mean || matches!(it.file, File::Pending(_)));
            self.bytes = self.entries.values().map(|it| it.bytes).sum::<usize>().min(MOST_BYTES * 3 / 4);
        }
        let bytes = length + key.len() + BYTES_FOR_EACH;
        let earlier = self.entries.get(key).map_or(0, |it| it.failures);
        let failures = match file {
            File::Pending(_) => earlier,
            File::Unreachable => earlier.saturating_add(1),
            File::Read(..) => 0,
        };
        let former = self.entries.insert(key.into(), Entry { file, until, bytes, failures, used: self.checks });
        self.bytes = (self.bytes + bytes).saturating_sub(former.as_ref().map_or(0, |it| it.bytes));
        former.map(|it| it.file)
    }
}
