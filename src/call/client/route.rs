//! A client's `Route`: it joins one call to its client's hosts, and to its collection, for the length of a step.

use super::body_permit::BodyPermit;
use super::collection::Collection;
use super::completion::Completion;
use super::explanation::expired_option;
use super::hosts::Client;
use super::machine::Sign;
use super::permit::Permit;
use super::state::{ClientCall, Setback};
use super::time_limits;
use super::turn::Admission;
use crate::call::action::{Action, Event, Redirect, Step};
use crate::call::attempt::{Attempt, Context, Product};
use crate::call::body::SpeedCheck;
use crate::call::input::{Failure, Head, Input};
use crate::call::observation::Observation;
use crate::call::route::{Progress, Route};
use crate::headers::{Ceiling, Headers};
use crate::host::{Cause, Demand, RENEW_EVERY_MS, Signal, is_refusal};
use crate::retry::{Assessment, Category, Defect, NOT_PUBLIC, Policy, Reason, Stop, Verdict, is_bug};

pub struct ClientRoute<'a, 'c> {
    pub call: &'a mut ClientCall,
    pub client: &'a mut Client,
    pub collection: Option<&'a mut (dyn Collection + 'c)>,
    /// From 0 to 1, drawn for this step.
    pub random: f64,
}

impl ClientRoute<'_, '_> {
    /// `None` if the call has no host.
    pub(super) fn at_host<T>(
        &mut self,
        cx: &mut Context,
        act: impl FnOnce(&mut Admission, &mut Completion, &mut Permit, &mut Context) -> T,
    ) -> Option<T> {
        let demand = self.call.demand();
        let ClientCall { first, hop, ticket, announced, admission, completion, timeline, .. } = self.call;
        let entry = self.client.host_mut(&hop.as_ref().or(first.as_ref())?.host)?;
        let (host, reset_unit, collection) = (&mut entry.model, entry.reset_unit, self.collection.as_deref_mut());
        let mut permit = Permit { host, ticket, demand, announced, collection, reset_unit, random: self.random };
        let result = act(admission, completion, &mut permit, cx);
        permit.wake_waiters(cx);
        if timeline.is_observed {
            let stats = self.client.stats(self.call.host(self.client)?, cx.now);
            let entry = self.client.host_mut(self.call.host_id()?)?;
            let changes = entry.changes.since_last(stats, entry.model.limits(), cx.now);
            cx.events.extend(changes.map(|change| Event::Observed(Observation::Host(change))));
        }
        Some(result)
    }

    /// Gives up the call's place in its host's queue, if it has one.
    pub(super) fn leave_host(&mut self, cx: &mut Context) {
        if self.call.ticket.is_some() || self.call.admission.is_queued() {
            self.at_host(cx, |admission, _, permit, cx| admission.step_out(permit, cx));
        }
    }

    /// What holds the call at its scope, or else at its host.
    fn limited_by(&self, now: f64) -> Option<Cause> {
        let scope = self.call.scope.as_ref().filter(|turn| turn.admission.is_queued());
        let entry = scope.map_or(self.call.host(self.client), |turn| self.client.entry(turn.number))?;
        self.local_cause().or(entry.model.status().limited_by(&self.call.demand(), now))
    }

    /// Complete when the call has its turn at its scope, if it has one, and at its host.
    fn take_turn(&mut self, mut input: Input, cx: &mut Context) -> Progress {
        self.call.admission.is_redirected = self.call.hop.is_some();
        if self.call.admission.end_canary() {
            self.finish_canary(&input, cx);
        }
        if let Some(step) = self.resume_machine_canary(&input, cx) {
            return Ok(Some(step));
        }
        if !self.call.admission.is_busy() {
            let is_exchanging = self.call.scope.as_ref().is_some_and(|turn| turn.admission.is_busy());
            self.call.admission.wants_canary &= is_exchanging;
            let held = if is_exchanging { None } else { self.wait_outside_queues(cx)? };
            if held.is_some() {
                return Ok(held);
            }
            if let Some(step) = self.pass_scope(std::mem::replace(&mut input, Input::Done), cx)? {
                return Ok(Some(step));
            }
            self.call.admission.wants_canary |=
                self.call.scope.as_ref().is_some_and(|turn| turn.admission.wants_canary);
        }
        self.at_host(cx, |admission, _, permit, cx| admission.advance(input, permit, cx)).unwrap_or(Ok(None))
    }

    /// Complete when nothing keeps the call from asking for its turns.
    fn wait_outside_queues(&mut self, cx: &mut Context) -> Progress {
        for wait in [Self::wait_for_machine, Self::wait_for_name, Self::hold] {
            if let Some(step) = wait(self, cx)? {
                return Ok(Some(step));
            }
        }
        self.call.admission.wait_outside(false, false, cx);
        Ok(None)
    }

    /// Whether the attempt is an item's that met a 403, which may have been the start of a block.
    fn may_appeal(&self, attempt: &Attempt, cx: &Context) -> bool {
        let Assessment { status, verdict, category, .. } = attempt.assessment;
        (status, verdict, category) == (Some(403), Verdict::Permanent, Some(Category::Forbidden))
            && self.collection.is_some()
            && self.call.hop.is_none()
            && cx.operation.can_repeat()
            && self
                .call
                .host(self.client)
                .is_some_and(|it| it.model.limits().adaptive && it.model.status().may_have_served())
    }

    /// Takes the call's permit for its body, if the caller is about to get a success from a host that asks for that.
    fn keep_permit_for_body(&mut self, attempt: &Attempt, cx: &Context) -> Option<()> {
        let is_returned = attempt.assessment.verdict == Verdict::Success
            && self.call.completion.reading.is_none()
            && !self.call.is_adapter;
        let key = self.call.host(self.client).filter(|it| is_returned && it.model.limits().holds_bodies)?.key.clone();
        let (ticket, host) = (self.call.ticket.take()?, self.client.find(&key)?);
        self.call.body_permit = Some(Box::new(BodyPermit::new(host, ticket, self.client, cx)));
        Some(())
    }

    /// When the host has blocked us, a 403 says nothing about the page, so a later try may help.
    fn defer_if_blocked(&self, attempt: &Attempt, cx: &Context) -> Result<(), Stop> {
        let is_forbidden = Signal::of(&attempt.assessment) == Signal::Forbidden;
        let is_blocked = is_forbidden && self.limited_by(cx.now) == Some(Cause::Blocked);
        if is_blocked { Err(Stop::for_now(Reason::Deferred, 0.0)) } else { Ok(()) }
    }
}

impl Route for ClientRoute<'_, '_> {
    fn assess(&mut self, head: &Head, policy: &Policy) -> Assessment {
        let reset_unit = self.call.host(self.client).map(|host| host.reset_unit).unwrap_or_default();
        let assessment;
        (assessment, self.call.announced) =
            Assessment::for_client(head.status, Headers(&head.headers), head.received_at, policy, reset_unit);
        self.call.ceiling = Ceiling::of(Headers(&head.headers));
        self.call.peeked = self.wants_peek(&assessment).then(|| Box::new((head.clone(), false)));
        assessment
    }

    fn stopped_ms(&mut self, now: f64) -> f64 {
        let local = &mut self.call.local;
        local.stepped_before = std::mem::replace(&mut local.stepped_at, now);
        let ms = if local.has_real_clock { self.client.stoppage.note_step(local.stepped_before, now) } else { 0.0 };
        if ms > 0.0 {
            self.call.sent_at += ms;
            self.call.ticket = self.call.ticket.map(|ticket| ticket.later_by(ms));
        }
        ms
    }

    fn reassess(&mut self, Failure { error, peer, response, .. }: &Failure, assessment: &mut Assessment) {
        // If the transport has followed a redirect, a server has had the request. Ours says so, and others name a new peer.
        let was_redirected = error.matches("ERR_AFTER_REDIRECT", "");
        assessment.maybe_sent |= was_redirected || peer.as_ref().is_some_and(|peer| error.names_another_peer(peer));
        if response.is_some() {
            return;
        }
        self.call.local.sign = Sign::of(error);
        self.call.is_address_refused = error.matches(NOT_PUBLIC, "") && !was_redirected;
        if let Some(defect) = Defect::of(error) {
            *assessment = assessment.failing(Verdict::Permanent, defect.category);
        } else if self.call.local.sign == Sign::NoSockets {
            *assessment = assessment.failing(Verdict::Temporary, Category::Local);
        } else if assessment.category == Some(Category::Unknown) && is_bug(error) {
            (*assessment, self.call.met_bug) = (assessment.failing(Verdict::Permanent, Category::Unknown), true);
        }
    }

    fn wraps_errors(&self) -> bool {
        !self.call.is_adapter && !self.call.met_bug
    }

    fn peek(&mut self, input: Option<Input>, attempt: &mut Attempt, cx: &mut Context) -> Option<Step> {
        self.advance_peek(input, attempt, cx)
    }

    fn is_final(&self) -> bool {
        self.call.is_address_refused
    }

    fn wants_record(&self) -> bool {
        self.call.completion.reading.is_some()
    }

    fn admit(&mut self, input: Input, cx: &mut Context) -> Progress {
        if self.call.is_cached {
            return Ok(None);
        }
        if let Some(step) = self.obey_robots(cx)? {
            return Ok(Some(step));
        }
        let step = self.take_turn(input, cx)?;
        let action = step.as_ref().map(|step| &step.action);
        if self.call.timeline.is_observed {
            let is_waiting = matches!(action, Some(Action::Wait | Action::Sleep));
            // With every gate open, a call is held by those ahead of it in the queue, or else by its own last failure.
            let otherwise = if self.call.admission.is_queued() || self.call.scope.is_some() {
                Cause::Concurrency
            } else {
                Cause::Backoff
            };
            let cause = is_waiting.then(|| self.limited_by(cx.now).unwrap_or(otherwise));
            self.call.timeline.wait_for(cause, cx);
        }
        if matches!(action, None | Some(Action::SendCanary)) && self.call.local.canary.is_none() {
            self.call.host_id().into_iter().for_each(|host| self.client.machine.note_sent(host.number(), cx.now));
            self.call.sent_at = cx.now;
            self.client.count_request(self.call.host_id(), self.call.hop.is_none());
        }
        Ok(step)
    }

    fn depart(&mut self, cx: &mut Context) -> Attempt {
        let mut attempt;
        if self.call.is_cached {
            attempt = Attempt::within(None, cx);
        } else if self.call.hop.is_some() {
            attempt = time_limits::go_on(self.call.redirected_ms, cx);
            self.call.timeline.end_redirect(cx);
        } else {
            attempt = Attempt::begin(cx);
            let latency = self.call.host(self.client).map(|host| host.model.latency());
            self.call.is_shortened = latency.is_some_and(|latency| time_limits::shorten(&mut attempt, latency, cx));
            self.call.timeline.start_attempt(cx);
        }
        if let Some(speed) = self.call.transfer.least_speed.filter(|_| self.call.transfer.watches_request) {
            speed.schedule(&mut attempt, cx.now);
            self.call.upload = Some((SpeedCheck::new(0.0, cx.now), Default::default()));
        }
        attempt
    }

    fn extend(&mut self, attempt: &mut Attempt, cx: &mut Context) -> bool {
        if let (Some((check, progress)), Some(speed)) = (&mut self.call.upload, self.call.transfer.least_speed) {
            let mut extended = *attempt;
            if !time_limits::refit(&mut extended, cx) || !check.passes(speed, *progress, f64::INFINITY, cx.now) {
                return false;
            }
            speed.schedule(&mut extended, cx.now);
            *attempt = extended;
            return true;
        }
        let host = self.call.host(self.client).map(|host| &host.model);
        let is_in_the_way = host.is_some_and(|host| host.status().is_held_up_by(attempt.began_at, cx.now));
        if std::mem::take(&mut self.call.is_shortened) && is_in_the_way {
            return false;
        }
        self.at_host(cx, |admission, _, permit, cx| {
            // Those that timed out beside it prove no more than it does.
            let latency = permit.host.latency();
            if latency.answered_at() > attempt.began_at {
                time_limits::fit(&mut cx.operation.policy, latency, admission.timed_out_at);
            }
        });
        time_limits::refit(attempt, cx)
    }

    fn report(&mut self, attempt: &mut Attempt, cx: &mut Context) {
        if std::mem::take(&mut self.call.is_shortened) {
            time_limits::refit(attempt, cx);
        }
        // A server that redirected the request has had it.
        attempt.assessment.maybe_sent |= self.call.hop.is_some();
        let expired = || expired_option(&cx.operation.policy, attempt.ends_budget, false);
        self.call.circumstances.expired = attempt.has_timed_out.then(expired);
        self.call.circumstances.was_too_slow = self.call.upload.take().is_some_and(|(check, _)| check.was_too_slow);
        self.call.timeline.note(&attempt.assessment);
        if !self.call.is_cached {
            self.tell_hosts(attempt, cx);
        }
    }

    fn redirect(&self, attempt: &Attempt) -> Option<Redirect> {
        let is_plain = attempt.product == Product::Nothing && attempt.assessment.category != Some(Category::Challenge);
        let target = self.call.target().filter(|target| target.is_followed && is_plain)?;
        self.call.redirect_rules.judge(attempt.assessment.status?, &target.method, self.call.redirects)
    }

    fn follow(&mut self, cx: &mut Context) {
        self.call.timeline.start_redirect(cx);
        // An item keeps its collection's permit, or its next request would wait behind the whole list.
        self.at_host(cx, |_, _, permit, cx| permit.leave_host(cx));
        self.call.redirected_ms += cx.now - self.call.sent_at;
        self.call.move_on(self.client);
    }

    fn complete(&mut self, input: Input, attempt: &mut Attempt, cx: &mut Context) -> Progress {
        if self.call.local.silence.is_some_and(|it| it.is_waiting) {
            return Ok(self.resume_machine_canary(&input, cx).or_else(|| self.find_owner(attempt, cx)));
        }
        self.keep_permit_for_body(attempt, cx);
        let had_timed_out = attempt.has_timed_out;
        let progress = self.at_host(cx, |_, completion, permit, cx| completion.advance(input, attempt, permit, cx));
        if attempt.has_timed_out && !had_timed_out {
            self.call.circumstances.expired = Some(expired_option(&cx.operation.policy, attempt.ends_budget, true));
            self.call.circumstances.was_too_slow =
                self.call.completion.reading.as_ref().is_some_and(|it| it.was_too_slow);
        }
        self.call.timeline.note(&attempt.assessment);
        self.count_body(attempt);
        let step = progress.unwrap_or(Ok(None))?;
        if step.is_none() && !self.may_appeal(attempt, cx) {
            self.defer_if_blocked(attempt, cx)?;
        }
        Ok(step.or_else(|| self.find_owner(attempt, cx)))
    }

    fn read_failure(&mut self, input: Option<Input>, attempt: &mut Attempt, cx: &mut Context) -> Option<Step> {
        let reading = self.call.completion.reading.as_mut()?;
        match input {
            None => reading.begin_failure(attempt, cx),
            Some(input) => reading.advance(input, self.call.completion.asked, attempt, cx),
        }
    }

    fn appeal(&mut self, attempt: &Attempt, may_retry: bool, cx: &mut Context) -> Result<bool, Stop> {
        if self.call.completion.reading.as_mut().is_some_and(|it| std::mem::take(&mut it.asks_again)) {
            self.leave_scope(cx);
            self.call.timeline.end_attempt(cx);
            cx.operation.uncount_attempt();
            cx.events.push(Event::AskAgain);
            self.call.start_over(self.client);
            return Ok(true);
        }
        if !self.may_appeal(attempt, cx) {
            return Ok(false);
        }
        if !may_retry {
            return self.defer_if_blocked(attempt, cx).map(|()| false);
        }
        self.call.timeline.end_attempt(cx);
        // The other half of its time is left for the retry.
        let forbidden_by = Some(cx.now + cx.operation.longest_wait_ms(cx.now) / 2.0);
        self.call.setback = Some(Setback { at: cx.now, is_refusal: false, held_since: None, forbidden_by });
        Ok(true)
    }

    fn back_off(&mut self, attempt: &Attempt, cx: &mut Context) {
        if !std::mem::take(&mut self.call.local.is_uncounted) && attempt.assessment.category.is_some() {
            let is_refusal = is_refusal(&attempt.assessment);
            self.call.setback = Some(Setback { at: cx.now, is_refusal, held_since: None, forbidden_by: None });
        }
        self.leave_scope(cx);
        self.call.timeline.end_attempt(cx);
        if self.call.timeline.is_observed {
            let of_host = self.local_cause().or(self.limited_by(cx.now).filter(|_| self.closed_for(cx.now) > 0.0));
            let of_hint = attempt.assessment.hint_ms.map(|_| Cause::Pause);
            self.call.timeline.wait_for(of_host.or(of_hint).or(Some(Cause::Backoff)), cx);
        }
        if self.call.hop.is_some() {
            self.stop_testing_name();
        }
        self.call.start_over(self.client);
    }

    fn renew(&mut self, cx: &mut Context) -> f64 {
        let (ticket, sent_at) = (self.call.ticket, self.call.sent_at);
        let scope_model = self.call.scope.as_ref().and_then(|turn| Some(&self.client.entry(turn.number)?.model));
        let is_scope_closed = scope_model.is_some_and(|it| it.status().closed_for(&Demand::PLAIN, cx.now) > 0.0);
        let scope = self.call.scope.as_ref().and_then(|turn| Some((self.client.entry_mut(turn.number)?, turn.ticket?)));
        let holds_scope = scope.is_some_and(|(scope, ticket)| scope.model.renew(ticket, cx.now));
        let silent_after_ms = time_limits::silent_after_ms(self.client.machine.usual_ms());
        let silent_at = self.at_host(cx, |_, _, permit, cx| {
            let is_held = ticket.is_some_and(|it| permit.host.renew(it, cx.now));
            let quiet_since = sent_at.max(permit.host.latency().answered_at());
            let is_stalled = is_scope_closed
                || (is_held && cx.now >= quiet_since + RENEW_EVERY_MS)
                || (permit.collection.is_some() && permit.host.status().closed_for(&permit.demand, cx.now) > 0.0);
            cx.events.extend(
                permit.collection.as_mut().is_some_and(|it| is_stalled && it.note_stall()).then_some(Event::Room),
            );
            is_held.then(|| permit.note_silence(quiet_since + silent_after_ms, cx))
        });
        let silent_at = silent_at.flatten();
        self.call.set_holds_permit(silent_at.is_some(), self.client);
        self.call.host_id().into_iter().for_each(|host| self.client.note_waits(host, false, cx.now));
        let renew_at = if silent_at.is_some() || holds_scope { cx.now + RENEW_EVERY_MS } else { f64::INFINITY };
        renew_at.min(silent_at.unwrap_or(f64::INFINITY))
    }

    fn closed_for(&self, now: f64) -> f64 {
        self.call.host(self.client).map_or(0.0, |host| host.model.status().closed_for(&self.call.demand(), now))
    }

    fn finish(&mut self, stop: Stop, cx: &mut Context) -> Stop {
        if stop.reason == Reason::Deferred || self.call.admission.is_queued() {
            self.call.circumstances.cause = self.limited_by(cx.now);
            let host = self.call.host_id().and_then(|host| self.client.host(host));
            self.call.circumstances.is_host_refusing = host.is_some_and(|it| it.model.status().refuses_every_request());
        }
        self.end_machine_canary(None, cx);
        if self.call.local.is_probe {
            self.client.machine.end_probe();
        }
        self.stop_testing_name();
        self.call.set_holds_permit(false, self.client);
        cx.events.extend(self.call.admission.end_canary().then_some(Event::EndCanary));
        self.call.admission.wait_outside(false, false, cx);
        self.leave_scope(cx);
        self.at_host(cx, |admission, completion, permit, cx| {
            completion.reading.iter_mut().for_each(|it| it.abandon(cx));
            admission.stop_waiting(permit, cx);
            permit.release(cx);
        });
        self.call.host_id().into_iter().for_each(|host| self.client.note_waits(host, true, cx.now));
        self.call.circumstances.excess = self.call.admission.excess;
        self.call.timeline.wait_for(None, cx);
        self.call.timeline.end_attempt(cx);
        match self.call.first.as_ref().map(|target| &target.host) {
            _ if self.call.is_for_robots => {}
            Some(host) if stop.reason == Reason::Ok => self.client.count(Some(host), |counts| &mut counts.results),
            Some(_) => {}
            None => self.client.count(None, |counts| &mut counts.operations),
        }
        // A server that redirected a POST has acted on it, so "try again later" would have it done twice.
        if self.call.hop.is_some()
            && matches!(stop.reason, Reason::Deferred | Reason::QueueFull | Reason::AttemptLimit)
            && !cx.operation.can_repeat()
        {
            self.call.circumstances.is_redirect_unfollowed = true;
            return Stop::for_good(Reason::NotRepeatable);
        }
        stop.not_before(self.closed_for(cx.now))
    }
}
