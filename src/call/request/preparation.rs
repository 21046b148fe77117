//! What must be done to a request before its first attempt, in which order, and by when.

use super::cache::CacheUse;
use super::repeat::{KeySource, RepeatSettings, RequestFacts};
use crate::retry::Operation;

/// The driver does it, and then asks for the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chore {
    /// Fix the body's bytes. Past this size, the body of a `Request` is streamed instead.
    HoldBody {
        most_bytes: f64,
    },
    /// Give the call its id.
    Identify,
    AddKey(KeySource),
    ConsultJournal,
    ConsultCache,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Preparation {
    pub repeat: RepeatSettings,
    pub may_have_body: bool,
    /// Whether the caller will see the outcome of a success. Hashing a large body takes time, so any other call puts
    /// its id off until there is an error to name.
    pub shows_outcome: bool,
    pub is_item: bool,
    pub has_journal: bool,
    pub cache: CacheUse,
}

/// The order of the chores. A key may be a hash of the id, and the journal must know whether the request has a key.
#[derive(Clone, Copy, Debug)]
pub enum PreparationStage {
    Body,
    Id,
    Key,
    Journal,
    Cache,
}

impl Preparation {
    pub const STAGES: [PreparationStage; 5] = [
        PreparationStage::Body,
        PreparationStage::Id,
        PreparationStage::Key,
        PreparationStage::Journal,
        PreparationStage::Cache,
    ];

    /// The stage's chore, if it has one, and its deadline. `request` is as the stages before have left it.
    pub fn chore(
        &self,
        stage: PreparationStage,
        request: RequestFacts,
        operation: &mut Operation,
        now: f64,
    ) -> Option<(Chore, f64)> {
        // An item's budget has yet to start, but a body that never ends must not hold it for good.
        let until = if self.is_item { f64::INFINITY } else { operation.deadline(now) };
        Some(match stage {
            PreparationStage::Body if self.may_have_body => {
                let most_bytes = self.repeat.most_held_bytes(request, self.is_item);
                (Chore::HoldBody { most_bytes }, operation.deadline(now))
            }
            PreparationStage::Id if self.shows_outcome => (Chore::Identify, until),
            PreparationStage::Key => {
                (Chore::AddKey(self.repeat.apply(request, self.has_journal, &mut operation.policy)?), until)
            }
            PreparationStage::Journal if self.is_item => (Chore::ConsultJournal, until),
            PreparationStage::Cache if self.cache.reads => (Chore::ConsultCache, CacheUse::deadline(operation, now)),
            _ => return None,
        })
    }
}
