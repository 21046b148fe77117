//! A call's attempts and waits, as `observe` hears of them.

use crate::call::action::Event;
use crate::call::attempt::Context;
use crate::call::observation::Observation;
use crate::host::Cause;
use crate::retry::Assessment;

#[derive(Debug)]
pub struct Timeline {
    pub is_observed: bool,
    /// The wait that is going on, and when it began.
    wait: Option<(Cause, f64)>,
    /// When the attempt in progress began, and what it has met so far.
    attempt: Option<(f64, Option<Assessment>)>,
}

impl Timeline {
    pub fn new(is_observed: bool) -> Self {
        Self { is_observed, wait: None, attempt: None }
    }

    /// From now on the call waits for `cause`, or not at all.
    pub fn wait_for(&mut self, cause: Option<Cause>, cx: &mut Context) {
        if !self.is_observed || self.wait.map(|wait| wait.0) == cause {
            return;
        }
        if let Some((cause, since)) = std::mem::replace(&mut self.wait, cause.map(|cause| (cause, cx.now))) {
            cx.events
                .extend((cx.now > since).then_some(Event::Observed(Observation::Wait { cause, ms: cx.now - since })));
        }
    }

    pub fn start_attempt(&mut self, cx: &mut Context) {
        if self.is_observed {
            self.attempt = Some((cx.now, None));
            cx.events.push(Event::Observed(Observation::AttemptStart { attempt: cx.operation.attempts() }));
        }
    }

    pub fn note(&mut self, assessment: &Assessment) {
        if let Some((_, met)) = &mut self.attempt {
            *met = Some(*assessment);
        }
    }

    pub fn start_redirect(&mut self, cx: &mut Context) {
        let Some((since, met)) = self.attempt else { return };
        let (status, elapsed_ms) = (met.and_then(|it| it.status), cx.now - since);
        cx.events.push(Event::Observed(Observation::RedirectStart { status, elapsed_ms }));
    }

    pub fn end_redirect(&mut self, cx: &mut Context) {
        let Some((since, met)) = &mut self.attempt else { return };
        *met = None;
        cx.events.push(Event::Observed(Observation::RedirectEnd { elapsed_ms: cx.now - *since }));
    }

    pub fn end_attempt(&mut self, cx: &mut Context) {
        let Some((since, met)) = self.attempt.take() else { return };
        let (status, category) = met.map_or((None, None), |it| (it.status, it.category));
        let end = Observation::AttemptEnd { attempt: cx.operation.attempts(), status, category, ms: cx.now - since };
        cx.events.push(Event::Observed(end));
    }
}
