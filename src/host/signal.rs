//! What the end of one request says about its host.

use crate::retry::{Assessment, Category, NO_CAPACITY, Verdict};

/// Of the statuses that do not say "slow down", this is the only one that limiters commonly use.
pub const LIMITER_STATUS: Option<u16> = Some(503);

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
            (Some(408 | NO_CAPACITY | 502..=504 | 520..=524 | 529), _) if assessment.hint_ms.is_some() => Self::Refused,
            (Some(408 | NO_CAPACITY | 502..=504 | 520..=524 | 529), _) => Self::Failed,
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

/// Whether a limiter may have sent it.
pub fn is_refusal(assessment: &Assessment) -> bool {
    Signal::of(assessment) == Signal::Refused || assessment.status == LIMITER_STATUS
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
