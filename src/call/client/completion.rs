//! The order of things between a request's headers and the end of its attempt: urgent news for the fleet, the record,
//! the permit's release, and the other news.

use super::permit::Permit;
use super::sharing::Sharing;
use crate::call::action::Step;
use crate::call::attempt::{Attempt, Context, Product};
use crate::call::body::{Asked, RecordReading};
use crate::call::input::Input;
use crate::call::route::Progress;
use crate::host::Blame;
use crate::retry::{Assessment, Category, Verdict};

#[derive(Debug, Default)]
pub struct Completion {
    /// `None` if the caller wants the response itself.
    pub reading: Option<Box<RecordReading>>,
    pub asked: Asked,
    /// Whether the host has yet to hear of the response.
    pub is_unreported: bool,
    stage: Stage,
}

#[derive(Debug, Default)]
enum Stage {
    #[default]
    New,
    SharingFirst(Sharing),
    Reading,
    SharingLast(Sharing),
}

impl Completion {
    pub fn advance(&mut self, input: Input, attempt: &mut Attempt, permit: &mut Permit, cx: &mut Context) -> Progress {
        match std::mem::take(&mut self.stage) {
            Stage::New => {
                // A pause that came with a success cannot wait for the body, which may be slow or outlast the call.
                let is_urgent = self.reading.is_some()
                    && attempt.assessment.verdict == Verdict::Success
                    && permit.host.status().is_held(cx.now);
                match self.share(is_urgent.then(|| Sharing::begin(permit, cx)).flatten(), Stage::SharingFirst) {
                    None => self.read(None, attempt, permit, cx),
                    step => Ok(step),
                }
            }
            Stage::SharingFirst(sharing) => {
                let spent_ms = cx.now - sharing.began_at;
                if let Some(step) = self.share(sharing.advance(input, permit, cx), Stage::SharingFirst) {
                    return Ok(Some(step));
                }
                if !attempt.ends_budget {
                    // The store's time is not the attempt's.
                    (attempt.began_at, attempt.until) = (attempt.began_at + spent_ms, attempt.until + spent_ms);
                    attempt.until = attempt.until.min(cx.deadline());
                }
                self.read(None, attempt, permit, cx)
            }
            Stage::Reading => self.read(Some(input), attempt, permit, cx),
            Stage::SharingLast(sharing) => Ok(self.share(sharing.advance(input, permit, cx), Stage::SharingLast)),
        }
    }

    /// `input` is `None` at first.
    fn read(&mut self, input: Option<Input>, attempt: &mut Attempt, permit: &mut Permit, cx: &mut Context) -> Progress {
        let step = match (&mut self.reading, input) {
            (Some(reading), Some(input)) => reading.advance(input, self.asked, attempt, cx),
            (Some(reading), None) if attempt.product == Product::Nothing => reading.begin(self.asked, attempt, cx),
            _ => None,
        };
        if step.is_none() {
            return self.release(attempt, permit, cx);
        }
        self.stage = Stage::Reading;
        Ok(step)
    }

    fn release(&mut self, attempt: &Attempt, permit: &mut Permit, cx: &mut Context) -> Progress {
        let is_hidden_refusal =
            attempt.product == Product::Refusal && attempt.assessment.category == Some(Category::RateLimited);
        if is_hidden_refusal {
            permit.report(&attempt.assessment, Blame::Host, cx);
        } else if self.is_unreported {
            permit.report(&Assessment { hint_ms: None, ..attempt.assessment.succeeding() }, Blame::Host, cx);
        }
        self.is_unreported = false;
        permit.release(cx);
        attempt.record(cx)?;
        Ok(self.share(Sharing::begin(permit, cx), Stage::SharingLast))
    }

    fn share(&mut self, exchange: Option<(Sharing, Step)>, stage: fn(Sharing) -> Stage) -> Option<Step> {
        let (sharing, step) = exchange?;
        self.stage = stage(sharing);
        Some(step)
    }
}
