//! What the controller is told of an attempt, and what it makes of that.

use super::breaker::{Breaker, Failure};
use super::pace::Pace;
use super::tally::Tally;
use crate::retry::{Assessment, Category, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// A live host dealt with the request, if only with a 404.
    Answered,
    /// The host said that we are too fast, or asked for a wait.
    Refused,
    /// An overload, an outage, a broken page or bad luck: one failure cannot tell which.
    Failed,
    /// The application ran and broke, which is most often the page's fault.
    Broken,
    /// A 403 or a challenge, which is most often about the page too.
    Forbidden,
    /// The fault was ours, or the attempt was given up.
    Nothing,
}

impl Signal {
    pub fn of(assessment: &Assessment) -> Self {
        match (assessment.status, assessment.category) {
            (_, Some(Category::RateLimited)) => Self::Refused,
            (_, Some(Category::Challenge)) | (Some(403), _) => Self::Forbidden,
            (Some(408 | 502..=504 | 520..=524 | 529), _) if assessment.hint_ms.is_some() => Self::Refused,
            (Some(408 | 502..=504 | 520..=524 | 529), _) => Self::Failed,
            (Some(500..600), _) => Self::Broken,
            (Some(_), _) | (None, None) => Self::Answered,
            (None, _) if assessment.verdict == Verdict::Temporary => Self::Failed,
            (None, _) => Self::Nothing,
        }
    }

    pub fn may_be_limit(self) -> bool {
        matches!(self, Self::Refused | Self::Failed)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Answer {
    pub signal: Signal,
    pub sent_at: f64,
    pub at: f64,
    /// How many requests were in flight as it left, itself included.
    pub level: u32,
    pub earlier_attempts: u32,
    pub is_canary: bool,
    pub is_in_cut: bool,
    pub has_hint: bool,
    /// How many calls were waiting for the host.
    pub waiting: u32,
    /// Of the host's successes; 0 if there has been none.
    pub latency_ms: f64,
}

impl Answer {
    pub fn is_retry(&self) -> bool {
        self.earlier_attempts > 0
    }

    /// To a lone request that took no time.
    #[cfg(test)]
    pub fn sample(signal: Signal, earlier_attempts: u32) -> Self {
        let (is_canary, is_in_cut, has_hint) = (false, false, false);
        let (sent_at, at, latency_ms) = (0.0, 0.0, 0.0);
        Self { signal, sent_at, at, level: 1, earlier_attempts, is_canary, is_in_cut, has_hint, waiting: 0, latency_ms }
    }
}

/// What is known of the host so far.
#[derive(Clone, Copy)]
pub struct Conclusions<'a> {
    pub pace: &'a Pace,
    pub breaker: &'a Breaker,
    pub noise: Tally,
    pub paused_until: f64,
}

/// What an answer means for the conclusions. It is plain data, so that a fleet can replay it on newer ones.
#[derive(Clone, Copy, Debug)]
pub enum Finding {
    Nothing,
    /// The host had room for the request. With `noise`, the error rate was wrong, and this replaces it.
    Served {
        noise: Option<Tally>,
    },
    /// A failure that the host's error rate accounts for.
    Noise,
    Trouble(Failure),
    /// The trouble is over, and this is the pace from now on.
    Recovered(Pace),
    /// The failures were the pages' own, so slowing down for them was a mistake.
    Cleared,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_503_is_a_refusal_only_with_a_hint() {
        let bare = Assessment { status: Some(503), ..Assessment::failure(Verdict::Temporary, Category::Server) };
        assert_eq!(Signal::of(&bare), Signal::Failed);
        assert_eq!(Signal::of(&Assessment { hint_ms: Some(1.0), ..bare }), Signal::Refused);
    }
}
