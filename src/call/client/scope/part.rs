//! The evidence that only a part of a host is limited, such as one path, one query or one method.
//!
//! Whatever the part is, its calls are the ones that get refused, so retries fail far more often than first attempts.
//! Those retries then get a pace of their own. If the refusals also keep to one group of paths, so do its first attempts.

use crate::host::{Key, MINUTE_MS, NEVER, SIGNIFICANT, Tally};

/// The groups of paths that are remembered.
const MOST_GROUPS: usize = 16;
/// So few retries are remembered that a new limit soon shows among them.
const RETRIES_KEPT: f64 = 32.0;
/// A host whose other paths fail more often than this has random errors, which explain any one call's failures.
const QUIET_SHARE: f64 = 0.05;
/// Bare 503s may be broken pages, for which waiting is of no use. Calls wait this long for each page at stake.
const PATIENCE_PER_CALL_MS: f64 = 1000.0;
/// Pages that failed in a row are most likely broken, so calls wait only this long for them.
const PATIENCE_FOR_RUN_MS: f64 = 3000.0;

/// Pages failed in a row if `ONSET_RUN` of the `ONSET_SAMPLE` first attempts from the first refusal on did.
const ONSET_RUN: f64 = 9.0;
const ONSET_SAMPLE: f64 = 12.0;

/// One attempt, as far as it matters here.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub group: Key,
    pub sent_at: f64,
    /// When the call's last attempt failed; `None` for a first attempt.
    pub failed_at: Option<f64>,
    pub is_refused: bool,
    /// Whether it passed the part's scope.
    pub has_passed: bool,
    /// Whether the host said that we are too fast, which a broken page never does.
    pub is_limit: bool,
}

#[derive(Debug)]
struct Group {
    key: Key,
    first_attempts: Tally,
    /// When its latest request that was served was sent.
    served_at: f64,
    is_limited: bool,
}

#[derive(Debug)]
pub struct Part {
    first_attempts: Tally,
    /// Only those that were sent after the host had served something else.
    retries: Tally,
    /// The most recently used is last.
    groups: Vec<Group>,
    served_at: f64,
    /// When the first refusal since a retry was last served was sent, and how the next first attempts went.
    onset: Option<(f64, Tally)>,
    has_met_limit: bool,
    /// Set when waiting for bare 503s has been of no use.
    is_broken: bool,
}

impl Part {
    pub const UNKNOWN: Self = Self {
        first_attempts: Tally::EMPTY,
        retries: Tally::EMPTY,
        groups: Vec::new(),
        served_at: NEVER,
        onset: None,
        has_met_limit: false,
        is_broken: false,
    };

    /// Notes an attempt that was served or refused, and says whether it was refused for the part's sake.
    pub fn note(&mut self, sample: Sample) -> bool {
        let Sample { sent_at, failed_at, is_refused, .. } = sample;
        let mut group = self.take_group(sample.group);
        let is_telling_retry = failed_at.is_some_and(|at| self.served_at >= at);
        if failed_at.is_none() {
            self.first_attempts.add(is_refused);
            group.first_attempts.add(is_refused);
            self.onset = self.onset.or(is_refused.then_some((sent_at, Tally::EMPTY)));
            if let Some((_, onset)) = self.onset.as_mut().filter(|(at, it)| sent_at >= *at && it.total < ONSET_SAMPLE) {
                onset.add(is_refused);
            }
        } else if is_telling_retry {
            self.retries.add(is_refused);
            self.retries.halve_beyond(RETRIES_KEPT);
        }
        if is_refused {
            self.has_met_limit = sample.is_limit;
            self.is_broken |= !sample.has_passed && failed_at.is_some_and(|at| sent_at - at >= MINUTE_MS);
            let others = self.first_attempts.minus(group.first_attempts);
            group.is_limited = group.served_at > NEVER && group.first_attempts.excess_over(others) > SIGNIFICANT;
        } else {
            (self.served_at, group.served_at) = (self.served_at.max(sent_at), group.served_at.max(sent_at));
            self.is_broken &= failed_at.is_none();
            self.onset = self.onset.filter(|_| failed_at.is_none() || sample.has_passed);
        }
        let fail_more = self.retries.excess_over(self.first_attempts) > SIGNIFICANT;
        let is_own = is_refused && (group.is_limited || (is_telling_retry && fail_more));
        self.groups.push(group);
        is_own
    }

    /// Whether even first attempts of this group belong to the part.
    pub fn covers(&self, group: Key) -> bool {
        self.group(group).is_some_and(|group| group.is_limited)
    }

    /// Whether the refusals of such a call may as well be its page's own.
    pub fn may_be_broken(&self, group: Key) -> bool {
        !self.has_met_limit && !self.covers(group)
    }

    /// Whether calls that may be broken should still wait for a part that has been failing for so long.
    pub fn is_worth_waiting(&mut self, failing_ms: f64) -> bool {
        let most_ms = if self.onset.is_some_and(|(_, onset)| onset.failed >= ONSET_RUN) {
            PATIENCE_FOR_RUN_MS
        } else {
            MINUTE_MS
        };
        self.is_broken |= failing_ms > most_ms.min(PATIENCE_PER_CALL_MS * self.first_attempts.failed);
        !self.is_broken
    }

    /// When a group was last served, if only others have been since, and those hardly ever fail.
    pub fn singled_out_since(&self, group: Key) -> Option<f64> {
        let group =
            self.group(group).filter(|group| group.served_at > NEVER && (self.has_met_limit || !self.is_broken))?;
        let others = self.first_attempts.minus(group.first_attempts);
        (self.served_at > group.served_at && others.share() < QUIET_SHARE).then_some(group.served_at)
    }

    fn group(&self, key: Key) -> Option<&Group> {
        self.groups.iter().rev().find(|group| group.key == key)
    }

    fn take_group(&mut self, key: Key) -> Group {
        if let Some(index) = self.groups.iter().rposition(|group| group.key == key) {
            return self.groups.remove(index);
        }
        if self.groups.len() >= MOST_GROUPS {
            self.groups.remove(0);
        }
        Group { key, first_attempts: Tally::EMPTY, served_at: NEVER, is_limited: false }
    }
}
