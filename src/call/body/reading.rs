//! Turning a response into a record: which responses have one, and what the end of its reading means for the attempt.

use super::facts::{Progress, ResponseFacts};
use super::resumption::Resumption;
use super::size::SizeLimit;
use super::speed::{SpeedCheck, TransferLimits};
use super::version::{Answer, Version};
use crate::call::action::{Action, Event, Step};
use crate::call::attempt::{Attempt, Context, Product};
use crate::call::input::{Body, Input};
use crate::headers::Headers;
use crate::retry::{Assessment, Category, NOT_READY, Verdict, category_in_body};

/// For `request` and `collect`, which want a record.
#[derive(Clone, Debug, Default)]
pub struct RecordRules {
    /// The statuses besides 2xx that have one.
    pub accepted: Vec<u16>,
    pub size: SizeLimit,
    /// Whether the body's stated length and version are wanted before it is read. The command wants them.
    pub plans_ahead: bool,
    /// Whether the body of an error that ends the call is read too, as curl prints it.
    pub reads_failure: bool,
    /// What an earlier run has kept of the body: its version, and how many bytes.
    pub stored: Option<(Version, f64)>,
}

/// What was requested.
#[derive(Clone, Copy, Debug, Default)]
pub struct Asked {
    pub is_get: bool,
    pub is_item: bool,
}

/// What the driver needs for `Action::Read`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BodyPlan {
    pub most_bytes: f64,
    /// How many of the body's first bytes an earlier run has kept. The response holds what follows them.
    pub kept_bytes: f64,
    /// What a later run would need to continue the body.
    pub version: Option<Version>,
}

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Idle,
    Reading {
        from_bytes: f64,
        since: f64,
        check: SpeedCheck,
    },
    /// The body has broken off, and `read` waits for the rest.
    Waiting,
    /// The body has broken off for good, and `read` is finding that out.
    Failing,
}

#[derive(Debug)]
pub struct RecordReading {
    pub rules: RecordRules,
    limits: TransferLimits,
    resumption: Resumption,
    /// Facts about the latest response, if `wants_response`, and about the first one, if its body may be cut.
    pub latest: ResponseFacts,
    pub first: ResponseFacts,
    pub progress: Progress,
    pub plan: BodyPlan,
    /// Whether another request must follow at once. The attempt has not failed, so it is not counted.
    pub asks_again: bool,
    /// Whether the record came with a 202, and so is not the item's last word.
    pub is_provisional: bool,
    /// Whether the caller's least speed has ended the reading.
    pub was_too_slow: bool,
    pub uncounted_bytes: f64,
    stage: Stage,
}

impl RecordReading {
    pub fn new(mut rules: RecordRules, limits: TransferLimits) -> Self {
        Self {
            resumption: Resumption::new(rules.stored.take()),
            rules,
            limits,
            latest: ResponseFacts::default(),
            first: ResponseFacts::default(),
            progress: Progress::default(),
            plan: BodyPlan::default(),
            asks_again: false,
            is_provisional: false,
            was_too_slow: false,
            uncounted_bytes: 0.0,
            stage: Stage::Idle,
        }
    }

    /// The offset and the validator that the next request must carry.
    pub fn range(&self) -> Option<(f64, &str)> {
        self.resumption.range()
    }

    /// Copying a response's headers is a large share of a call's cost, so it is done only where they matter.
    pub fn wants_response(&self) -> bool {
        self.rules.plans_ahead || self.range().is_some()
    }

    /// Whether a 202 means that the item's data is not ready yet. Single calls get it as it is, since programs poll with them.
    pub fn polls(&self, asked: Asked) -> bool {
        asked.is_get && asked.is_item && !self.rules.accepted.contains(&NOT_READY)
    }

    /// Gives no step if the response has no record.
    pub fn begin(&mut self, asked: Asked, attempt: &mut Attempt, cx: &mut Context) -> Option<Step> {
        attempt.assessment = attempt.assessment.wanting_record(&self.rules.accepted);
        let status = attempt.assessment.status.filter(|_| attempt.assessment.category != Some(Category::Challenge))?;
        match self.resumption.take_answer(status, &self.latest) {
            Some(Answer::Rest(range)) => {
                attempt.assessment = Assessment { status: Some(200), ..attempt.assessment.succeeding() };
                if let Stage::Waiting = self.stage {
                    let size = range.size.unwrap_or(f64::INFINITY);
                    return Some(self.read(Action::ReadRest { size }, range.start, attempt, cx));
                }
                let most_bytes = self.rules.size.allowance(range.size, false);
                self.plan =
                    BodyPlan { most_bytes, kept_bytes: range.start, version: self.resumption.continued().cloned() };
                Some(self.read(Action::Read, range.start, attempt, cx))
            }
            Some(Answer::Neither) => {
                self.abandon(cx);
                self.ask_again(attempt, cx);
                None
            }
            _ if attempt.assessment.verdict != Verdict::Success => None,
            _ => {
                self.is_provisional = status == NOT_READY && self.polls(asked);
                if self.is_provisional && wait_for_data(attempt, cx) {
                    return None;
                }
                Some(self.read_afresh(asked.is_get && status == 200, attempt, cx))
            }
        }
    }

    /// For the response that ends the call.
    pub fn begin_failure(&mut self, attempt: &mut Attempt, cx: &mut Context) -> Option<Step> {
        let is_wanted = self.rules.reads_failure && attempt.assessment.status >= Some(400);
        is_wanted.then(|| self.read_afresh(false, attempt, cx))
    }

    /// Takes the result of the last step, and gives no other once the reading is over for this attempt.
    pub fn advance(&mut self, input: Input, asked: Asked, attempt: &mut Attempt, cx: &mut Context) -> Option<Step> {
        let Stage::Reading { from_bytes, since, mut check } = std::mem::take(&mut self.stage) else { return None };
        let is_timer = !matches!(input, Input::Body(_));
        if is_timer && check.extend_body(self.limits, self.progress, attempt, cx) {
            self.stage = Stage::Reading { from_bytes, since, check };
            return Some(Action::Continue.until(attempt.until));
        }
        self.was_too_slow = check.was_too_slow && self.limits.least_speed.is_some();
        self.uncounted_bytes += (self.progress.bytes - from_bytes).max(0.0);
        let is_cut = is_timer || matches!(input, Input::Body(Body::Interrupted(_)));
        let may_resume = is_cut && asked.is_get && attempt.assessment.status == Some(200);
        let resumable = may_resume.then(|| self.resumption.note_break(&self.first, self.progress)).flatten();
        if let Some(cut) = resumable {
            self.stage = Stage::Waiting;
            if cut.has_progressed {
                cx.operation.excuse(cx.now - since);
                attempt.ends_budget &= cx.operation.remaining_ms(cx.now) <= 0.0;
            }
            if cut.is_end_of_part && !is_timer {
                self.ask_again(attempt, cx);
                return None;
            }
            if cut.has_progressed {
                cx.operation.refund_attempt();
            }
        }
        match input {
            Input::Body(body) => take_body(&body, attempt),
            _ => attempt.time_out(cx),
        }
        if !is_cut || resumable.is_some() {
            return None;
        }
        if is_timer {
            cx.events.push(Event::AbandonRead);
            return None;
        }
        self.stage = Stage::Failing;
        Some(Action::EndRead.until(attempt.until))
    }

    /// Ends a reading that is going on, or waits for the rest of its body.
    pub fn abandon(&mut self, cx: &mut Context) {
        self.resumption.give_up();
        if matches!(std::mem::take(&mut self.stage), Stage::Reading { .. } | Stage::Waiting) {
            cx.events.push(Event::AbandonRead);
        }
    }

    fn read_afresh(&mut self, may_be_continued: bool, attempt: &mut Attempt, cx: &mut Context) -> Step {
        self.abandon(cx);
        let known = Some(&self.latest).filter(|_| self.rules.plans_ahead);
        let headers = Headers(known.map_or("", |it| &it.headers));
        let most_bytes = self.rules.size.allowance(headers.content_length(), headers.is_encoded());
        let version = known.filter(|_| may_be_continued).and_then(Version::of);
        self.plan = BodyPlan { most_bytes, kept_bytes: 0.0, version };
        self.read(Action::Read, 0.0, attempt, cx)
    }

    fn read(&mut self, action: Action, from_bytes: f64, attempt: &mut Attempt, cx: &Context) -> Step {
        let check = SpeedCheck::begin_body(from_bytes, self.limits, attempt, cx);
        (self.progress, attempt.has_response) = (Progress { bytes: from_bytes, ..Progress::default() }, false);
        self.stage = Stage::Reading { from_bytes, since: cx.now, check };
        action.until(attempt.until)
    }

    /// Only a request that may be repeated is ever continued, so another is safe.
    fn ask_again(&mut self, attempt: &mut Attempt, cx: &mut Context) {
        attempt.discard_response(cx);
        (attempt.assessment, self.asks_again) = (attempt.assessment.succeeding(), true);
    }
}

/// Makes a 202 a reason to try again, if another attempt can follow. It is no failure, so it has no category.
fn wait_for_data(attempt: &mut Attempt, cx: &Context) -> bool {
    let met = attempt.assessment;
    let waiting = Assessment { verdict: Verdict::Temporary, hint_ms: met.unused_hint_ms, ..met };
    let mut trial = cx.operation.clone();
    let can_follow = trial.policy.retry_statuses.is_none()
        && trial.check_retry(&waiting).is_ok()
        && trial.plan_wait(&waiting, 0.0, cx.now, 1.0).is_ok();
    if can_follow {
        attempt.assessment = waiting;
    }
    can_follow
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
