//! Which scope a call passes, and whose its failure is.

use super::part::Sample;
use crate::call::action::Event;
use crate::call::attempt::Context;
use crate::call::client::hosts::HostId;
use crate::call::client::route::ClientRoute;
use crate::host::{Blame, Demand, MINUTE_MS, Signal, Slowdown, Ticket, is_refusal};
use crate::retry::{Assessment, Category};

/// First attempts can keep a part's limit spent. In a list they come to an end, but single calls may never.
const LONGEST_WAIT_AT_PART_MS: f64 = 10.0 * MINUTE_MS;

impl ClientRoute<'_, '_> {
    /// The scope that is holding back such calls, and how many of this call's attempts came before it could join.
    pub(in crate::call::client) fn scope_to_pass(&mut self, cx: &Context) -> Option<(usize, u32)> {
        let (host, group) = (self.call.host(self.client)?, self.call.demand().endpoint.group);
        let holding = |scope: &Option<HostId>| {
            let scope = scope.as_ref().filter(|_| host.model.limits().adaptive)?;
            Some((scope.number(), self.client.host(scope)?.model.status().slowdown(cx.now)?))
        };
        if let Some((site, _)) = holding(&host.site).filter(|_| host.sibling.is_member()) {
            return Some((site, 0));
        }
        let ((part, slowdown), is_covered) = (holding(&host.part_scope)?, host.part.covers(group));
        let failing_ms = if let Slowdown::Failing { for_ms } = slowdown { for_ms } else { 0.0 };
        let is_in_part = is_covered
            || self.call.setback.is_some_and(|it| {
                it.is_refusal && (self.collection.is_some() || cx.now < it.at + LONGEST_WAIT_AT_PART_MS)
            });
        (is_in_part && self.is_part_trusted(failing_ms, cx)).then_some((part, u32::from(!is_covered)))
    }

    /// Tells the scopes what a request met, ends the call's turn there, and says whose failure it was.
    pub(in crate::call::client) fn tell_scopes(
        &mut self,
        assessment: &Assessment,
        is_canary: bool,
        cx: &mut Context,
    ) -> Blame {
        self.call.round = None;
        let passed = self.call.scope.take().and_then(|turn| Some((turn.number, turn.ticket?)));
        let Some(host) = self.call.host(self.client).filter(|host| host.model.limits().adaptive) else {
            passed.into_iter().for_each(|(scope, ticket)| self.tell_scope(scope, ticket, None, cx));
            return Blame::Host;
        };
        let (is_host_failing, passed_number) = (host.model.status().is_failing(cx.now), passed.map(|it| it.0));
        let site = self.blame_site(assessment, cx);
        let part = self.call.host(self.client).and_then(|host| host.part_scope.as_ref()).map(HostId::number);
        let has_passed_part = part.is_some() && part == passed_number;
        let is_of_part = !is_canary && self.blame_part(assessment, has_passed_part, cx) && !is_host_failing;
        let owner = match site {
            Some(_) => site,
            None if has_passed_part => part.filter(|_| Signal::of(assessment).may_be_limit()),
            None if is_of_part => self.call.host_id().and_then(|host| self.client.part_of(host, cx.now)),
            None => None,
        };
        // One host's wait or quota says nothing of its siblings'.
        let hint_ms = assessment.hint_ms.filter(|_| site.is_none() && !assessment.is_hint_implied);
        let category =
            if Signal::of(assessment) == Signal::Refused { Some(Category::RateLimited) } else { assessment.category };
        let news = Assessment { hint_ms, category, quota: None, ..*assessment };
        if let Some((scope, ticket)) = passed {
            // The canary most likely lies outside a part, so its success says nothing of that.
            let is_served = Signal::of(assessment) == Signal::Answered && !(is_canary && has_passed_part);
            let is_news = Some(scope) == owner || is_served;
            self.tell_scope(
                scope,
                ticket.sent_at(self.call.sent_at).for_canary(is_canary && !has_passed_part, is_served),
                is_news.then_some(&news),
                cx,
            );
        }
        if let Some(scope) = owner.filter(|_| owner != passed_number) {
            self.tell_scope(scope, Ticket::unqueued(Demand::PLAIN, self.call.sent_at), Some(&news), cx);
        }
        let is_slowed =
            |part: &usize| self.client.entry(*part).is_some_and(|it| it.model.status().slowdown(cx.now).is_some());
        if let Some(part) = part.filter(|_| owner.is_none() && is_refusal(assessment)).filter(is_slowed) {
            let ticket = Ticket::unqueued(Demand::PLAIN, self.call.sent_at).blaming(Blame::Bystander);
            self.tell_scope(part, ticket, Some(&news), cx);
        }
        match owner {
            _ if site.is_some() => Blame::Site,
            Some(_) if is_refusal(assessment) && !is_host_failing => Blame::Part,
            _ => Blame::Host,
        }
    }

    fn tell_scope(&mut self, number: usize, ticket: Ticket, news: Option<&Assessment>, cx: &mut Context) {
        let Some(scope) = self.client.entry_mut(number).map(|entry| &mut entry.model) else { return };
        if let Some(assessment) = news {
            scope.report(ticket, assessment, &[], cx.now, self.random);
        }
        scope.leave(ticket, cx.now);
        cx.events.extend(std::iter::from_fn(|| scope.next_wakeup()).map(|task| Event::Wake { task }));
    }

    /// Gives the site, if this is a failure of its own.
    fn blame_site(&mut self, assessment: &Assessment, cx: &Context) -> Option<usize> {
        let (id, sent_at, signal) = (self.call.host_id()?, self.call.sent_at, Signal::of(assessment));
        let number = self.client.site_of(id, is_refusal(assessment), cx.now)?;
        let (host, site) = self.client.entry_pair(id.number(), number)?;
        if host.model.status().has_canary() {
            site.model.offer_canary(cx.now);
        }
        if signal == Signal::Answered {
            site.siblings.note_served(sent_at);
            host.sibling.note_served();
        }
        let slowdown = site.model.status().slowdown(cx.now);
        let is_together = is_refusal(assessment) && site.siblings.note_refused(id.number(), sent_at, cx.now);
        if is_together && (host.sibling.is_new() || !host.model.status().is_failing(cx.now)) {
            host.sibling.note_coincidence();
        }
        if !signal.may_be_limit() || !host.sibling.is_member() || (slowdown.is_none() && !is_together) {
            return None;
        }
        if slowdown == Some(Slowdown::Paced) && sent_at >= site.model.status().recovered_at() {
            host.sibling.strike(id.number(), &mut site.siblings, site.users);
        }
        host.sibling.is_member().then_some(number)
    }

    /// Whether this is a refusal that points to a part of the host.
    fn blame_part(&mut self, assessment: &Assessment, has_passed: bool, cx: &Context) -> bool {
        let (signal, is_refused) = (Signal::of(assessment), is_refusal(assessment));
        let sample = Sample {
            group: self.call.demand().endpoint.group,
            sent_at: self.call.sent_at,
            failed_at: self.call.setback.map(|it| it.at),
            is_refused,
            has_passed,
            is_limit: signal == Signal::Refused,
        };
        let host = self.call.host_id().and_then(|host| self.client.host_mut(host));
        let is_own = (is_refused || signal == Signal::Answered) && host.is_some_and(|host| host.part.note(sample));
        is_own && self.is_part_trusted(0.0, cx)
    }

    /// A call whose page may just be broken waits for the part only if it has the time, and not for long.
    fn is_part_trusted(&mut self, failing_ms: f64, cx: &Context) -> bool {
        let (group, has_time) = (self.call.demand().endpoint.group, cx.operation.longest_wait_ms(cx.now) >= MINUTE_MS);
        let part = self.call.host_id().and_then(|host| self.client.host_mut(host)).map(|host| &mut host.part);
        part.is_some_and(|part| !part.may_be_broken(group) || (has_time && part.is_worth_waiting(failing_ms)))
    }
}
