//! One item and its journal: whether and how it is sent, and what is yielded and recorded at its end.

use super::journal::{Resume, resume};
use super::refresh::{NOT_MODIFIED, can_be_refreshed, keeps_last_version};
use crate::retry::{NOT_READY, Outcome, Reason, Repeat};

/// The item as it would be sent now.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// In upper case.
    pub method: &'a str,
    pub repeat: Repeat,
    /// Whether the run refreshes its items.
    pub refresh: bool,
    /// Whether the journal has a validator for it, and the caller has set no condition that this would replace.
    pub can_be_conditional: bool,
    /// Whether a 202 is not its last word.
    pub polls: bool,
}

/// Whose validator and added items stand for the item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    Recorded,
    Found,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conclusion {
    pub is_yielded: bool,
    pub is_recorded: bool,
    pub kept: Kept,
}

impl Conclusion {
    /// An item that the journal has as done yields nothing, and leads to what it added before.
    pub const SKIPPED: Self = Self { is_yielded: false, is_recorded: false, kept: Kept::Recorded };
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Consultation {
    /// Whether the request carries the journal's validator, so that a 304 means that nothing has changed.
    pub is_conditional: bool,
    was_ok: bool,
    /// A result that came out of the journal, or that ended before the journal was asked, must not replace its record.
    is_sent: bool,
}

impl Consultation {
    /// Takes in what the journal holds for the item, and says what to do with it.
    pub fn begin(recorded: Option<&Outcome>, question: Question) -> (Self, Resume) {
        let is_provisional = |it: &Outcome| question.polls && (it.reason, it.status) == (Reason::Ok, Some(NOT_READY));
        let recorded = recorded.filter(|it| !is_provisional(it));
        let was_ok = recorded.is_some_and(|outcome| outcome.reason == Reason::Ok);
        let is_refreshed = question.refresh && can_be_refreshed(question.method);
        let action = match recorded {
            Some(recorded) => resume(recorded, question.repeat),
            None => Resume::Send,
        };
        // A page that was missing may have come back, as one that was there may have changed.
        let action = if is_refreshed && action == Resume::Skip { Resume::Send } else { action };
        let is_conditional = is_refreshed && question.can_be_conditional;
        (Self { is_conditional, was_ok, is_sent: action == Resume::Send }, action)
    }

    pub fn is_unchanged(self, outcome: &Outcome) -> bool {
        self.is_conditional && outcome.reason == Reason::Ok && outcome.status == Some(NOT_MODIFIED)
    }

    /// A record that `is_provisional` came with a 202, and is fetched again by a later run.
    pub fn conclude(self, outcome: &Outcome, is_provisional: bool) -> Conclusion {
        let (is_yielded, kept) = match outcome.reason {
            _ if self.is_unchanged(outcome) && self.was_ok => return Conclusion::SKIPPED,
            _ if self.is_unchanged(outcome) => (false, Kept::Recorded),
            Reason::Ok => (true, Kept::Found),
            _ if keeps_last_version(outcome) => (true, Kept::Recorded),
            _ => (true, Kept::Nothing),
        };
        Conclusion { is_yielded, is_recorded: self.is_sent && !(is_provisional && outcome.reason == Reason::Ok), kept }
    }
}
