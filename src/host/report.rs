//! What one attempt says about its host, as plain data that can be replayed on a newer state.

use crate::headers::RateLimit;
use crate::retry::{Assessment, Category, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// A live host dealt with the request, if only with a 404 or a challenge.
    Answered,
    /// The host said that we are too fast, or asked for a wait.
    Refused,
    /// An overload, an outage, a broken page or bad luck: one failure cannot tell which.
    Failed,
    /// The application ran and broke, which is most often the page's fault.
    Broken,
    /// The fault was ours, or the attempt was given up.
    Nothing,
}

impl Signal {
    pub fn of(assessment: &Assessment) -> Self {
        match (assessment.status, assessment.category) {
            (_, Some(Category::Challenge)) => Self::Answered,
            (_, Some(Category::RateLimited)) => Self::Refused,
            (Some(408 | 502..=504 | 520..=524 | 529), _) if assessment.hint_ms.is_some() => Self::Refused,
            (Some(408 | 502..=504 | 520..=524 | 529), _) => Self::Failed,
            (Some(500..600), _) => Self::Broken,
            (Some(_), _) | (None, None) => Self::Answered,
            (None, _) if assessment.verdict == Verdict::Temporary => Self::Failed,
            (None, _) => Self::Nothing,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub signal: Signal,
    pub sent_at: f64,
    pub at: f64,
    pub earlier_attempts: u32,
    pub has_hint: bool,
    pub quota: Option<RateLimit>,
    /// How many answers in a row this process had got before it, if that may tell of a limit.
    pub clean_run: u32,
    /// How many calls were waiting for the host.
    pub crowd: u32,
    /// How far this process's times may be from those that the rest of its fleet wrote.
    pub clock_doubt_ms: f64,
}

#[cfg(test)]
impl Report {
    /// A first attempt, answered after 10 ms.
    pub fn sent(signal: Signal, sent_at: f64) -> Self {
        Self {
            signal,
            sent_at,
            at: sent_at + 10.0,
            earlier_attempts: 0,
            has_hint: false,
            quota: None,
            clean_run: 0,
            crowd: 0,
            clock_doubt_ms: 0.0,
        }
    }

    pub fn counting(self, remaining: f64, reset_ms: Option<f64>) -> Self {
        Self { quota: Some(RateLimit { limit: None, remaining, reset_ms }), ..self }
    }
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
