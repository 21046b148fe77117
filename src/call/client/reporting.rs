//! Telling the hosts what a request met.

use super::route::ClientRoute;
use super::state::release;
use crate::call::action::Event;
use crate::call::attempt::{Attempt, Context};
use crate::host::{Demand, Ticket};
use crate::retry::{Assessment, Category, Verdict};

impl ClientRoute<'_, '_> {
    /// At a request's headers, error or timeout.
    pub(super) fn tell_hosts(&mut self, attempt: &Attempt, cx: &mut Context) {
        if self.call.is_address_refused {
            if self.call.hop.is_none() {
                self.call.timeline.end_attempt(cx);
                cx.operation.uncount_attempt();
            }
            return;
        }
        // A request that left with little of its budget says nothing about the host by running out of it.
        let had_little_time = cx.now - self.call.sent_at < cx.operation.policy.budget_ms / 2.0;
        if (attempt.has_timed_out && attempt.ends_budget && had_little_time) || self.tell_machine(attempt, cx) {
            return;
        }
        let assessment = self.tell_last_host(&attempt.assessment, cx);
        let is_success = assessment.verdict == Verdict::Success && matches!(assessment.status, Some(200..300));
        let only_looks = self.call.target().is_some_and(|target| matches!(target.method.as_str(), "GET" | "HEAD"))
            && cx.operation.policy.repeat.allows(true);
        // A host may serve its robots.txt to those whom it has blocked.
        // A redirect's target may not last, and must not get what `beforeAttempt` adds.
        let may_be_canary =
            is_success && only_looks && !self.call.is_for_robots && !self.call.is_adapter && self.call.hop.is_none();
        let Some(entry) = self.call.host_id().and_then(|host| self.client.host_mut(host)) else { return };
        entry.count_status(assessment.status);
        if let Some(ceiling) = self.call.ceiling.take().filter(|_| self.call.next.is_none()) {
            entry.set_ceiling(ceiling, cx.now);
        }
        let is_held_back = is_success && entry.hides_refusals && self.call.completion.reading.is_some();
        let blame = self.tell_scopes(&assessment, false, cx);
        let is_kept = self.at_host(cx, |admission, completion, permit, cx| {
            if attempt.has_timed_out {
                admission.timed_out_at = Some(cx.now);
            }
            completion.is_unreported = is_held_back;
            if !is_held_back {
                permit.report(&assessment, blame, cx);
            }
            if let Some(collection) = &mut permit.collection {
                collection.note_attempt(assessment.verdict == Verdict::Temporary, assessment.status.is_some());
            }
            may_be_canary && permit.host.offer_canary(cx.now)
        });
        if let Some(host) = self.call.host_id().filter(|_| is_kept == Some(true)) {
            self.client.machine.add_witness(host.number());
            cx.events.push(Event::KeepCanary);
        }
        if self.call.next.is_some() && attempt.assessment.verdict != Verdict::Success {
            // What follows, from the wait to the fleet's news, is the business of the host that refused.
            self.at_host(cx, |_, _, permit, cx| permit.release(cx));
            self.call.move_on(self.client);
        }
        release(self.call.next.take(), self.client);
    }

    pub(super) fn count_body(&mut self, attempt: &Attempt) {
        let bytes = self.call.completion.reading.as_mut().map_or(0.0, |it| std::mem::take(&mut it.uncounted_bytes));
        if let Some(entry) = self.call.host_id().and_then(|host| self.client.host_mut(host)) {
            entry.bytes += bytes;
            let is_success = matches!(attempt.assessment.status, Some(200..300));
            entry.hides_refusals |= is_success && attempt.assessment.category == Some(Category::RateLimited);
        }
    }

    /// If the runtime followed a redirect to another host, tells that one. Gives what the first is to be told.
    fn tell_last_host(&mut self, assessment: &Assessment, cx: &mut Context) -> Assessment {
        let (landed_at, call) = (self.call.next.as_ref().map(|target| target.host.number()), &mut *self.call);
        let Some(first) = call.host_id().and_then(|host| self.client.host_mut(host)) else { return *assessment };
        // If a host redirects every request to one other host, it shares that host's waits. Nothing else would spare the target.
        let is_alias = std::mem::replace(&mut first.last_landed_at, landed_at) == landed_at;
        let Some(target) = &call.next else { return *assessment };
        if let Some(last) = self.client.host_mut(&target.host) {
            let ticket = Ticket::unqueued(Demand { endpoint: target.endpoint, ..call.demand }, call.sent_at);
            last.count_status(assessment.status);
            last.model.report(ticket, assessment, &call.announced, cx.now, self.random);
            cx.events.extend(std::iter::from_fn(|| last.model.next_wakeup()).map(|task| Event::Wake { task }));
        }
        if is_alias {
            return *assessment;
        }
        call.announced.clear();
        Assessment::SUCCESS
    }
}
