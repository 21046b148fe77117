//! Looking into a failed response's body for a wait, before its host is told of it.

use super::route::ClientRoute;
use super::state::Peeking;
use crate::call::action::{Action, Step};
use crate::call::attempt::{Attempt, Context};
use crate::call::input::{Head, Input, Peeked};
use crate::headers::{Headers, body_hint, may_have_body_hint, whole_ms};
use crate::retry::{Assessment, Category, StatedWait, Verdict};

/// Such a body comes with its headers. One that is slower than this is judged by what has come of it.
const LONGEST_PEEK_MS: f64 = 1000.0;

impl ClientRoute<'_, '_> {
    /// Whether the response must be kept for `peek`.
    pub(super) fn wants_peek(&self, assessment: &Assessment) -> bool {
        let Some(status) = assessment.status.filter(|_| assessment.verdict != Verdict::Success) else { return false };
        let is_wanted = match self.call.peeking {
            Peeking::Never => false,
            Peeking::Refusals => may_state_wait(assessment),
            Peeking::Failures => true,
        };
        let is_accepted = self.call.completion.reading.as_ref().is_some_and(|it| it.rules.accepted.contains(&status));
        is_wanted && !is_accepted && assessment.category != Some(Category::Challenge)
    }

    pub(super) fn advance_peek(
        &mut self,
        input: Option<Input>,
        attempt: &mut Attempt,
        cx: &mut Context,
    ) -> Option<Step> {
        let (head, is_read) = self.call.peeked.take().filter(|_| attempt.has_response).map(|it| *it)?;
        let step = match input {
            None => Action::Peek.until(cx.now + LONGEST_PEEK_MS.min(cx.operation.remaining_ms(cx.now) / 2.0)),
            Some(Input::Peeked(peeked)) => {
                self.reassess_with(&head, &peeked, attempt, cx);
                return None;
            }
            // `waitHint` has outlasted the budget.
            Some(_) if is_read => return None,
            Some(_) => Action::EndPeek.until(cx.deadline()),
        };
        let hint_ms = attempt.assessment.hint_ms;
        if let Some(ticket) = self.call.ticket.filter(|_| hint_ms.is_some() || may_have_body_hint(head.status)) {
            // However slow `waitHint` is, the wait that the headers ask for is kept.
            let until = cx.now + hint_ms.unwrap_or_default().max(LONGEST_PEEK_MS);
            self.at_host(cx, |_, _, permit, _| permit.host.wait_for_report(ticket, until));
        }
        self.call.peeked = Some(Box::new((head, step.action == Action::EndPeek)));
        Some(step)
    }

    fn reassess_with(&mut self, head: &Head, peeked: &Peeked, attempt: &mut Attempt, cx: &Context) {
        let by_caller = peeked.hint_ms.filter(|ms| !ms.is_nan()).map(|ms| StatedWait::ByCaller(whole_ms(ms)));
        let in_body = || body_hint(&peeked.body).filter(|_| may_state_wait(&attempt.assessment));
        let Some(stated) = by_caller.or_else(|| in_body().map(StatedWait::InBody)) else { return };
        let unit = self.call.host(self.client).map(|host| host.reset_unit).unwrap_or_default();
        let response = (head.status, Headers(&head.headers), head.received_at);
        let assessment;
        (assessment, self.call.announced) =
            Assessment::with_stated_wait(response, Some(stated), &cx.operation.policy, unit);
        attempt.assessment = Assessment { maybe_sent: attempt.assessment.maybe_sent, ..assessment };
    }
}

fn may_state_wait(assessment: &Assessment) -> bool {
    assessment.hint_ms.is_none() && assessment.status.is_some_and(may_have_body_hint)
}
