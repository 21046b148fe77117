//! From a request's headers to the end of its attempt: reading the record, and telling the fleet what it must know.

use super::exchange::{RoundTrip, store_deadline};
use super::permit::Permit;
use super::resumption::Resumption;
use super::time_limits;
use crate::call::action::{Action, Event, Step};
use crate::call::attempt::{Attempt, Context, Product};
use crate::call::input::{Body, Input};
use crate::call::route::Progress;
use crate::host::{Blame, STORE_TIMEOUT_MS};
use crate::retry::{Assessment, Category, Verdict, category_in_body};

/// For `request` and `collect`, which want a record.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The statuses besides 2xx that have one.
    pub accepted: Vec<u16>,
}

#[derive(Debug)]
pub struct Completion {
    pub reading: Option<Reading>,
    pub resumption: Resumption,
    /// Whether the request is a GET.
    pub may_resume: bool,
    /// Whether the host has yet to hear of the response.
    pub is_unreported: bool,
    uncounted_bytes: f64,
    stage: Stage,
}

#[derive(Debug, Default)]
enum Stage {
    #[default]
    New,
    Sharing {
        trip: RoundTrip,
        from: f64,
        give_up_at: f64,
        is_before_reading: bool,
    },
    /// With the bytes that had come as it began, and at the last check.
    Reading {
        from_bytes: f64,
        checked_bytes: f64,
        since: f64,
    },
    /// The body has broken off for good, and `read` is finding that out.
    Failing,
}

impl Completion {
    pub fn new(reading: Option<Reading>) -> Self {
        let resumption = Resumption::default();
        Self { reading, resumption, may_resume: false, is_unreported: false, uncounted_bytes: 0.0, stage: Stage::New }
    }

    pub fn take_uncounted_bytes(&mut self) -> f64 {
        std::mem::take(&mut self.uncounted_bytes)
    }

    /// Ends a reading that is going on, or waits for the rest of its body.
    pub fn abandon(&mut self, cx: &mut Context) {
        if self.resumption.give_up() || matches!(std::mem::take(&mut self.stage), Stage::Reading { .. }) {
            cx.events.push(Event::AbandonRead);
        }
    }

    pub fn advance(&mut self, input: Input, attempt: &mut Attempt, permit: &mut Permit, cx: &mut Context) -> Progress {
        match std::mem::take(&mut self.stage) {
            Stage::New => {
                // A pause that came with a success cannot wait for the body, which may be slow or outlast the call.
                let is_urgent = self.reading.is_some()
                    && attempt.assessment.verdict == Verdict::Success
                    && permit.host.status().is_held(cx.now);
                match is_urgent.then(|| self.share(cx.now, share_deadline(cx), true, permit, cx)).flatten() {
                    None => self.read(attempt, permit, cx),
                    step => Ok(step),
                }
            }
            Stage::Sharing { trip, from, give_up_at, is_before_reading } => {
                let answered = trip.end(input, permit, cx);
                let step = answered.then(|| self.share(from, give_up_at, is_before_reading, permit, cx)).flatten();
                if step.is_some() || !is_before_reading {
                    return Ok(step);
                }
                if !attempt.ends_budget {
                    // The store's time is not the attempt's.
                    attempt.until = (attempt.until + cx.now - from).min(cx.deadline());
                }
                self.read(attempt, permit, cx)
            }
            Stage::Reading { from_bytes, checked_bytes, since } => {
                let bytes = self.resumption.facts.bytes;
                let is_timer = !matches!(input, Input::Body(_));
                if is_timer && time_limits::extend_body(attempt, bytes - checked_bytes, cx) {
                    self.stage = Stage::Reading { from_bytes, checked_bytes: bytes, since };
                    return Ok(Some(Action::Continue.until(attempt.until)));
                }
                self.uncounted_bytes += (bytes - from_bytes).max(0.0);
                let is_cut = is_timer || matches!(input, Input::Body(Body::Interrupted(_)));
                let is_resumable = is_cut && self.note_break(attempt, since, cx);
                match input {
                    Input::Body(body) => take_body(&body, attempt),
                    _ => attempt.time_out(cx),
                }
                if is_cut && !is_resumable && !is_timer {
                    self.stage = Stage::Failing;
                    return Ok(Some(Action::EndRead.until(attempt.until)));
                }
                cx.events.extend((is_timer && !is_resumable).then_some(Event::AbandonRead));
                self.release(attempt, permit, cx)
            }
            Stage::Failing => self.release(attempt, permit, cx),
        }
    }

    /// Whether the body can be continued.
    fn note_break(&mut self, attempt: &mut Attempt, since: f64, cx: &mut Context) -> bool {
        let is_whole = self.may_resume && attempt.assessment.status == Some(200);
        let Some(has_progressed) = is_whole.then(|| self.resumption.note_break()).flatten() else { return false };
        if has_progressed {
            cx.operation.refund_attempt();
            cx.operation.excuse(cx.now - since);
            attempt.ends_budget &= cx.operation.remaining_ms(cx.now) <= 0.0;
        }
        true
    }

    fn read(&mut self, attempt: &mut Attempt, permit: &mut Permit, cx: &mut Context) -> Progress {
        let Some(reading) = self.reading.as_ref().filter(|_| attempt.product == Product::Nothing) else {
            return self.release(attempt, permit, cx);
        };
        attempt.assessment = attempt.assessment.wanting_record(&reading.accepted);
        let offset = self.resumption.range().map(|(offset, _)| offset);
        let is_about_range = offset.is_some() && matches!(attempt.assessment.status, Some(201..300 | 416));
        let (action, from_bytes) = match is_about_range.then(|| self.resumption.take_part()).flatten() {
            Some(size) if attempt.assessment.status == Some(206) => {
                attempt.assessment.status = Some(200);
                (Action::ReadRest { size }, offset.unwrap_or_default())
            }
            _ if is_about_range => {
                self.abandon(cx);
                attempt.assessment = attempt.assessment.failing(Verdict::Temporary, Category::Content);
                return self.release(attempt, permit, cx);
            }
            _ if attempt.assessment.verdict != Verdict::Success => return self.release(attempt, permit, cx),
            _ => {
                self.abandon(cx);
                (Action::Read, 0.0)
            }
        };
        if let Some(ms) = cx.operation.policy.body_timeout_ms {
            (attempt.until, attempt.ends_budget) = (cx.now + ms, false);
        }
        (self.resumption.facts.bytes, attempt.has_response) = (from_bytes, false);
        self.stage = Stage::Reading { from_bytes, checked_bytes: from_bytes, since: cx.now };
        Ok(Some(action.until(attempt.until)))
    }

    fn release(&mut self, attempt: &Attempt, permit: &mut Permit, cx: &mut Context) -> Progress {
        let is_hidden_refusal =
            attempt.product == Product::Refusal && attempt.assessment.category == Some(Category::RateLimited);
        if is_hidden_refusal {
            permit.report(&attempt.assessment, Blame::Host, cx);
        } else if self.is_unreported {
            permit.report(
                &Assessment { verdict: Verdict::Success, category: None, hint_ms: None, ..attempt.assessment },
                Blame::Host,
                cx,
            );
        }
        self.is_unreported = false;
        permit.release(cx);
        attempt.record(cx)?;
        Ok(self.share(cx.now, share_deadline(cx), false, permit, cx))
    }

    /// The next exchange, if there is news such as a pause and time to write it.
    fn share(
        &mut self,
        from: f64,
        give_up_at: f64,
        is_before_reading: bool,
        permit: &mut Permit,
        cx: &Context,
    ) -> Option<Step> {
        if cx.now >= give_up_at || !permit.host.wants_sync(cx.now) {
            return None;
        }
        let (trip, step) = RoundTrip::begin(permit, cx);
        self.stage = Stage::Sharing { trip, from, give_up_at, is_before_reading };
        Some(step)
    }
}

/// A write that loses to another's is tried again.
fn share_deadline(cx: &Context) -> f64 {
    store_deadline(cx, 2.0 * STORE_TIMEOUT_MS)
}

fn take_body(body: &Body, attempt: &mut Attempt) {
    let (verdict, category, product) = match body {
        Body::Record => return attempt.product = Product::Record,
        Body::Broken(error) | Body::Interrupted(error) => (Verdict::Temporary, category_in_body(error), Product::Error),
        Body::Refused(it) if it.is_rate_limit => (Verdict::Temporary, Category::RateLimited, Product::Refusal),
        Body::Refused(it) if it.retry => (Verdict::Temporary, Category::Content, Product::Refusal),
        Body::Refused(_) => (Verdict::InvalidContent, Category::Content, Product::Refusal),
    };
    (attempt.assessment, attempt.product) = (attempt.assessment.failing(verdict, category), product);
    if let (Body::Refused(refusal), Verdict::Temporary) = (body, verdict) {
        let assessment = &mut attempt.assessment;
        assessment.hint_ms =
            refusal.wait_ms.filter(|wait| *wait > 0.0).or(assessment.unused_hint_ms).or(assessment.hint_ms);
        assessment.is_hint_implied = false;
    }
}
