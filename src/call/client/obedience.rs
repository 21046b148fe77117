//! What a call does about robots.txt: waiting for the file, and ending if that forbids the request.

use super::route::ClientRoute;
use crate::call::action::{Action, Event};
use crate::call::attempt::Context;
use crate::call::request::RobotsVerdict;
use crate::call::route::Progress;
use crate::host::{Cause, RENEW_EVERY_MS};
use crate::retry::{Assessment, Category, Reason, Stop, Verdict};

impl ClientRoute<'_, '_> {
    /// Complete when robots.txt allows the request, or is not obeyed.
    pub(super) fn obey_robots(&mut self, cx: &mut Context) -> Progress {
        let (is_queued, call) = (self.call.admission.is_queued() || self.call.scope.is_some(), &mut *self.call);
        let Some(target) = call.hop.as_ref().or(call.first.as_ref()).filter(|_| !is_queued) else { return Ok(None) };
        let Some(query) = &target.robots else { return Ok(None) };
        let verdict = match self.client.robots.check(query, call.task, cx.now) {
            // A caller who has given the time waits for the file to be asked for again, as often as for any page.
            RobotsVerdict::Unreachable { until, failures }
                if !cx.operation.policy.has_default_budget
                    && failures < cx.operation.policy.attempts
                    && until - cx.now < cx.operation.longest_wait_ms(cx.now) =>
            {
                RobotsVerdict::Pending { until, is_first: false }
            }
            verdict => verdict,
        };
        let is_new_item = self.collection.as_ref().is_some_and(|it| !it.has_started());
        let waits_until =
            call.admission.wait_outside(matches!(verdict, RobotsVerdict::Pending { .. }), is_new_item, cx);
        let stop = match verdict {
            RobotsVerdict::Allowed { crawl_delay_ms } => {
                let woken = self.client.set_crawl_delay(&target.host, &query.key, crawl_delay_ms, cx.now);
                cx.events.extend(woken.into_iter().map(|task| Event::Wake { task }));
                return Ok(None);
            }
            RobotsVerdict::Pending { until, is_first } => {
                cx.events.extend(is_first.then_some(Event::FetchRobots));
                if cx.now < waits_until {
                    call.timeline.wait_for(Some(Cause::Robots), cx);
                    // A file that is slow to come must not keep a collection from its other hosts.
                    let is_slow = cx.now >= call.sent_at + RENEW_EVERY_MS;
                    let collection = self.collection.as_mut().filter(|_| is_slow);
                    cx.events.extend(collection.is_some_and(|it| it.note_stall()).then_some(Event::Room));
                    let next_look = if is_slow { until } else { until.min(call.sent_at + RENEW_EVERY_MS) };
                    return Ok(Some(Action::Wait.until(next_look.min(waits_until))));
                }
                Stop::for_now(Reason::Deferred, 0.0)
            }
            RobotsVerdict::Unreachable { until, .. } => Stop::for_now(Reason::Deferred, until - cx.now),
            RobotsVerdict::Forbidden => Stop::for_good(Reason::NotRetryable),
        };
        call.circumstances.robots = Some(verdict);
        cx.operation.record(&Assessment::failure(Verdict::Permanent, Category::Robots));
        Err(stop.into())
    }
}
