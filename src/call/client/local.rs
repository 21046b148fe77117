//! A call's part in a trouble of this machine: waiting for it to end, and learning whether a failure was caused by it.

use super::machine::{Owner, Sign, canary_timeout_ms};
use super::route::ClientRoute;
use super::state::Silence;
use crate::call::action::{Action, Event, Step};
use crate::call::attempt::{Attempt, Context};
use crate::call::input::Input;
use crate::call::route::Progress;
use crate::headers::Headers;
use crate::host::{Caller, Cause, RENEW_EVERY_MS, Turn, WaitLimit};
use crate::retry::{Assessment, Category, Reason, Stop, Verdict};

/// Each waiting call lengthens the others' polling interval by up to this much, so the total polling stays the same.
const LOOK_PER_WAITER_MS: f64 = 2.0;

/// Whether the request got no answer of any kind, and might have got one.
fn is_unanswered(assessment: &Assessment) -> bool {
    use Category::{Dns, Local, Network, Timeout};
    let is_passing = assessment.status.is_none() && assessment.verdict == Verdict::Temporary;
    is_passing && matches!(assessment.category, Some(Dns | Local | Network | Timeout))
}

impl ClientRoute<'_, '_> {
    /// Tells the machine what a request met, and says whether the failure is already known not to be the host's.
    pub(super) fn tell_machine(&mut self, attempt: &Attempt, cx: &mut Context) -> bool {
        let (sign, sent_at) = (std::mem::take(&mut self.call.local.sign), self.call.sent_at);
        let was_probe = std::mem::take(&mut self.call.local.is_probe);
        let (Some(host), machine) = (self.call.host_id().map(|it| it.number()), &mut self.client.machine) else {
            return false;
        };
        if was_probe {
            machine.end_probe();
        }
        let woken = match (attempt.has_response.then_some(()), sign) {
            (Some(_), _) => machine.note_answer(sent_at, cx.now),
            (None, Sign::Refused) => machine.note_contact(sent_at, cx.now),
            (None, _) => Vec::new(),
        };
        cx.events.extend(woken.into_iter().map(|task| Event::Wake { task }));
        if !is_unanswered(&attempt.assessment) || sign == Sign::Refused || !self.is_adaptive() {
            return false;
        }
        self.client.machine.note_failure(host, sign, sent_at, cx.now);
        self.call.local.silence = Some(Silence { sign, sent_at, failed_at: cx.now, is_waiting: false });
        self.client.machine.is_down() || self.is_name_in_doubt(sign)
    }

    /// Complete when it is known whose the attempt's failure was. One that was the machine's is not counted.
    pub(super) fn find_owner(&mut self, attempt: &mut Attempt, cx: &mut Context) -> Option<Step> {
        let (silence, host) = (self.call.local.silence.take()?, self.call.host_id()?.number());
        cx.operation.excuse(cx.now - self.call.local.stepped_before.max(silence.failed_at));
        let mut owner = self.client.machine.owner_of(host, silence.sign, (silence.sent_at, silence.failed_at), cx.now);
        if cx.now >= cx.deadline() && owner != Owner::Machine {
            owner = Owner::Host;
        }
        let canary = (owner == Owner::AskCanary).then(|| self.send_machine_canary(cx)).flatten();
        if owner == Owner::AskCanary && canary.is_none() {
            owner = self.client.machine.decide_without_canary(cx.now);
        }
        let step = match owner {
            Owner::Unknown { until } => {
                self.client.machine.add_waiter(self.call.task);
                Some(Action::Wait.until(until.min(cx.deadline())))
            }
            Owner::AskCanary => canary,
            Owner::Machine => {
                self.blame_machine(attempt, silence, cx);
                None
            }
            Owner::Host => {
                self.note_name(silence.sign, cx);
                None
            }
        };
        self.call.local.silence = step.is_some().then_some(Silence { is_waiting: true, ..silence });
        step
    }

    /// Complete when the machine is well, or this call is to be its probe.
    ///
    /// The diagnosis may be wrong or old, so no call is deferred for a lasting trouble until it has met that itself.
    pub(super) fn wait_for_machine(&mut self, cx: &mut Context) -> Progress {
        let is_new_item = self.collection.as_ref().is_some_and(|it| !it.has_started());
        let has_lasted = (is_new_item || cx.operation.policy.has_default_budget)
            && self.client.machine.down_for_ms() >= cx.operation.longest_wait_ms(cx.now);
        let may_try = self.call.local.is_probe || (has_lasted && !self.call.local.has_met_trouble);
        if !self.client.machine.is_down() || may_try || !self.is_adaptive() {
            self.call.local.is_listed = false;
            return Ok(None);
        }
        self.leave_host(cx);
        self.leave_scope(cx);
        self.call.admission.wait_outside(true, is_new_item, cx);
        if is_new_item {
            cx.operation.restart_budget(cx.now);
        }
        let (machine, longest_ms) = (&mut self.client.machine, cx.operation.longest_wait_ms(cx.now));
        let next_probe_at = machine.next_probe_at();
        if cx.now >= next_probe_at && !has_lasted {
            let canary = machine.is_canarys_turn().then(|| self.send_machine_canary(cx)).flatten();
            self.client.machine.start_probe(cx.now);
            self.call.local.is_probe = canary.is_none();
            return Ok(canary);
        }
        if has_lasted || next_probe_at - cx.now >= longest_ms {
            cx.operation.record_category(Category::Local);
            return Err(Stop::for_now(Reason::Deferred, (next_probe_at - cx.now).max(0.0)).into());
        }
        if !std::mem::replace(&mut self.call.local.is_listed, true) {
            machine.add_waiter(self.call.task);
        }
        let spread = self.random * LOOK_PER_WAITER_MS * machine.waiting() as f64;
        Ok(Some(Action::Wait.until((next_probe_at + spread).min(cx.now + longest_ms))))
    }

    pub(super) fn local_cause(&self) -> Option<Cause> {
        self.client.machine.is_down().then_some(Cause::Local)
    }

    /// Takes the input, if it is the result of a step that a canary for the machine asked for, and gives the next.
    pub(super) fn resume_machine_canary(&mut self, input: &Input, cx: &mut Context) -> Option<Step> {
        let (number, ticket) = self.call.local.canary?;
        let host = self.client.entry_mut(number).map(|it| &mut it.model);
        let open_host = host.filter(|it| matches!(input, Input::Done) && !it.status().is_paused(cx.now));
        match (self.call.local.canary_ms.take(), open_host) {
            (Some(ms), Some(host)) => {
                // The call renews only the permits at its own host, so this one must last for as long as the canary may.
                host.lease(ticket, cx.now + ms + RENEW_EVERY_MS);
                return Some(Action::SendCanary.until(cx.deadline().min(cx.now + ms)));
            }
            (Some(_), None) => self.end_machine_canary(None, cx),
            (None, _) => self.end_machine_canary(Some(input), cx),
        }
        None
    }

    /// `input` is the canary's result, if it has one. Any answer will do.
    pub(super) fn end_machine_canary(&mut self, input: Option<&Input>, cx: &mut Context) {
        let Some((number, ticket)) = self.call.local.canary.take() else { return };
        let head = match input {
            Some(Input::Response(head)) => Some(head),
            Some(Input::Error(failure)) => failure.response.as_ref(),
            _ => None,
        };
        let (sent_at, machine) = (self.call.local.stepped_before, &mut self.client.machine);
        machine.end_probe();
        let sign = if let Some(Input::Error(failure)) = input { Sign::of(&failure.error) } else { Sign::None };
        if head.is_some() || sign == Sign::Refused {
            cx.events.extend(machine.note_contact(sent_at, cx.now).into_iter().map(|task| Event::Wake { task }));
        } else if input.is_some() && cx.now < cx.deadline() {
            // The end of the call's own time would say nothing of the machine.
            machine.trip(sign, sent_at, cx.now);
        }
        if let Some(host) = self.client.entry_mut(number) {
            if let Some(head) = head {
                let (headers, policy) = (Headers(&head.headers), &cx.operation.policy);
                let (met, quotas) =
                    Assessment::for_client(head.status, headers, head.received_at, policy, host.reset_unit);
                host.model.report(ticket, &met, &quotas, cx.now, self.random);
            }
            host.model.leave(ticket, cx.now);
            cx.events.extend(std::iter::from_fn(|| host.model.next_wakeup()).map(|task| Event::Wake { task }));
        }
        cx.events.push(Event::EndCanary);
    }

    /// Sends the canary of a host that has answered before, and that has a turn free right now.
    fn send_machine_canary(&mut self, cx: &mut Context) -> Option<Step> {
        let caller = Caller { wants_canary: true, ..Caller::new(self.call.task, WaitLimit::until(cx.now), cx.now) };
        for number in self.client.machine.witnesses() {
            let Some(host) = self.client.entry_mut(number).map(|it| &mut it.model) else { continue };
            let Some(mut ticket) = host.status().has_canary().then(|| host.join(caller, cx.now)).flatten() else {
                continue;
            };
            let has_turn = host.poll(&mut ticket, caller, cx.now, self.random) == Turn::Canary;
            if !has_turn {
                host.leave(ticket, cx.now);
            }
            cx.events.extend(std::iter::from_fn(|| host.next_wakeup()).map(|task| Event::Wake { task }));
            if has_turn {
                let ms = canary_timeout_ms(host.latency().usual_ms());
                (self.call.local.canary, self.call.local.canary_ms) = (Some((number, ticket)), Some(ms));
                self.client.machine.start_canary(cx.now + ms);
                if self.call.admission.hooks.before_send {
                    return Some(Action::BeforeSend { is_canary: true }.until(cx.deadline()));
                }
                return self.resume_machine_canary(&Input::Done, cx);
            }
        }
        None
    }

    fn blame_machine(&mut self, attempt: &mut Attempt, silence: Silence, cx: &mut Context) {
        (attempt.assessment.category, self.call.local.has_met_trouble) = (Some(Category::Local), true);
        cx.operation.record_category(Category::Local);
        self.call.timeline.note(&attempt.assessment);
        self.call.timeline.end_attempt(cx);
        if cx.operation.can_repeat() {
            cx.operation.excuse(silence.failed_at - silence.sent_at);
            cx.operation.uncount_attempt();
            self.call.local.is_uncounted = true;
        }
    }

    fn is_adaptive(&self) -> bool {
        self.call.host(self.client).is_some_and(|host| host.model.limits().adaptive)
    }
}
