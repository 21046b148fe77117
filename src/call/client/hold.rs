//! Retries that wait for evidence before they join a queue, so that no record is lost to a failure that is not its own.
//!
//! A last attempt is not a probe: it waits until something like it has been served, or for a minute. And an item that
//! met a 403 waits to learn whether its page is forbidden or its host has blocked us.

use super::hosts::HostId;
use super::route::ClientRoute;
use super::state::Setback;
use crate::call::action::{Action, Event};
use crate::call::attempt::Context;
use crate::call::route::Progress;
use crate::host::{Advice, Held, MINUTE_MS, NEVER};
use crate::retry::{Category, Reason, Stop};

/// The attempt before the last waits this long for a group of paths that is refused by itself. Most limits have room
/// again by then.
const SECOND_LAST_WAIT_MS: f64 = 5000.0;
/// A held call looks again after this share of the time that it has waited, within these bounds.
const LOOK_SHARE: f64 = 0.25;
const LOOK_MS: (f64, f64) = (10.0, 1000.0);

impl ClientRoute<'_, '_> {
    /// Complete when the call may ask for a turn, for itself or for a canary.
    pub(super) fn hold(&mut self, cx: &mut Context) -> Progress {
        let Some(setback) = self.call.setback.filter(|_| self.call.hop.is_none()) else { return Ok(None) };
        let advice = match setback.forbidden_by {
            Some(by) => self.judge_forbidden(setback, by, cx)?,
            None => {
                let advice = self.judge_retry(setback, cx);
                let held_since = (advice != Advice::Send).then(|| setback.held_since.unwrap_or(cx.now));
                self.call.setback = Some(Setback { held_since, ..setback });
                if held_since.is_some_and(|since| cx.now >= since + MINUTE_MS) { Advice::Send } else { advice }
            }
        };
        self.call.admission.wants_canary = advice == Advice::SendCanary;
        let Advice::Wait { until } = advice else { return Ok(None) };
        self.call.admission.wait_outside(true, false, cx);
        self.leave_host(cx);
        self.leave_scope(cx);
        let look_ms = (LOOK_SHARE * (cx.now - setback.held_since.unwrap_or(setback.at))).clamp(LOOK_MS.0, LOOK_MS.1);
        Ok(Some(Action::Wait.until(until.min(cx.now + look_ms))))
    }

    fn held(&self, setback: Setback) -> Held {
        let has_followers =
            setback.forbidden_by.is_some() && self.collection.as_ref().is_some_and(|it| it.has_queued());
        Held {
            failed_at: setback.at,
            was_refused: setback.is_refusal,
            is_queued: self.call.admission.is_queued(),
            has_followers,
        }
    }

    fn judge_forbidden(&mut self, setback: Setback, by: f64, cx: &mut Context) -> Result<Advice, Stop> {
        let forbidden = Stop::for_good(Reason::NotRetryable);
        let host = self.call.host(self.client).ok_or(forbidden)?;
        match host.model.status().advise_after_403(self.held(setback), cx.now).ok_or(forbidden)? {
            Advice::Send => {
                self.call.setback = Some(Setback { forbidden_by: None, ..setback });
                let (attempt, wait_ms) =
                    (cx.operation.attempts(), host.model.status().closed_for(&self.call.demand(), cx.now).ceil());
                if cx.operation.attempts_left() == 0 || wait_ms > cx.operation.longest_wait_ms(cx.now) {
                    return Err(Stop::for_now(Reason::Deferred, wait_ms));
                }
                cx.events.push(Event::Discard);
                cx.events.push(Event::Retry {
                    attempt,
                    status: Some(403),
                    category: Some(Category::Forbidden),
                    wait_ms,
                });
                Ok(Advice::Send)
            }
            _ if cx.now >= by => Err(forbidden),
            Advice::Wait { until } => Ok(Advice::Wait { until: until.min(by) }),
            Advice::SendCanary => Ok(Advice::SendCanary),
        }
    }

    fn judge_retry(&mut self, setback: Setback, cx: &Context) -> Advice {
        let (operation, now) = (&cx.operation, cx.now);
        // One failure is no sign of lasting trouble, and a call with little time must use it.
        if operation.attempts() < 2 || operation.longest_wait_ms(now) < MINUTE_MS {
            return Advice::Send;
        }
        let scope = self.scope_to_pass(cx).map(|(number, _)| number);
        let Some(host) = self.call.host(self.client).filter(|it| it.model.limits().adaptive) else {
            return Advice::Send;
        };
        let (held, is_last) = (self.held(setback), operation.is_last_attempt());
        let of_host = if is_last {
            host.model.status().advise_last_attempt(held, host.model.status().has_canary(), now)
        } else {
            Advice::Send
        };
        if of_host != Advice::Send {
            return of_host;
        }
        if let Some(entry) = scope.and_then(|number| self.client.entry(number)) {
            // The canary is under a site's limit as every page is, but it most likely lies outside a part.
            let has_canary = host.model.status().has_canary() && host.site.as_ref().map(HostId::number) == scope;
            return if is_last {
                entry.model.status().advise_last_attempt(held, has_canary, now)
            } else {
                Advice::Send
            };
        }
        let served_at = host.part.singled_out_since(self.call.demand().endpoint.group).unwrap_or(f64::INFINITY);
        let is_singled_out = setback.is_refusal && served_at.max(host.model.status().canary_failed_at()) < setback.at;
        let until = match operation.attempts_left() {
            1 if is_singled_out => setback.at + MINUTE_MS,
            2 if is_singled_out => setback.at + SECOND_LAST_WAIT_MS,
            _ => NEVER,
        };
        Advice::wait_until(until, now)
    }
}
