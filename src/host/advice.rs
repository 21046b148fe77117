//! Whether a call that cannot afford another failure should be sent now.

use super::coordinator::Coordinator;
use super::status::Status;
use super::time::{MINUTE_MS, NEVER};

/// A 403 comes back at once, so a request that has been out for longer says nothing of a block.
const LONGEST_REFUSAL_MS: f64 = 1000.0;
/// A list takes at most this long to start its next item.
const NEXT_ITEM_MS: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    Send,
    SendCanary,
    /// Ask again by then. Another call's answer may change the advice sooner.
    Wait {
        until: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slowdown {
    Paced,
    /// The breaker is open.
    Failing {
        for_ms: f64,
    },
}

/// The call that asks for advice.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub failed_at: f64,
    /// Whether a limiter may have refused it.
    pub was_refused: bool,
    /// Whether it has a place in the host's queue.
    pub is_queued: bool,
    /// Whether other items for the host are waiting, perhaps outside its queue.
    pub has_followers: bool,
}

impl Advice {
    pub fn wait_until(until: f64, now: f64) -> Self {
        if until > now { Self::Wait { until } } else { Self::Send }
    }
}

impl<C: Coordinator> Status<'_, C> {
    /// A canary stands in for a last attempt while the host may be failing.
    pub fn advise_last_attempt(&self, call: Held, has_canary: bool, now: f64) -> Advice {
        let (breaker, Some(controller)) = (&self.state.breaker, &self.observer.controller) else { return Advice::Send };
        if !breaker.is_open() {
            // On a host without random errors, even one call that keeps failing may be the first sign of an outage.
            let is_unexplained = self.state.noise.least_share() == 0.0 && !controller.blames_pages();
            let may_be_the_hosts = is_unexplained || controller.suspects_host();
            let is_unproven = self.has_canary() && self.observer.served_at() < call.failed_at && may_be_the_hosts;
            return match is_unproven {
                true if self.is_busy(call, now) => Advice::Wait { until: f64::INFINITY },
                true => self.canary_after(now, call, now),
                // Without its store, a process cannot keep clear of the other processes' requests.
                false if call.was_refused && self.link.is_some_and(|link| link.own_interval_ms(now) > 0.0) => {
                    Advice::Wait { until: f64::INFINITY }
                }
                false if call.was_refused => {
                    Advice::wait_until(self.departures.last_sent + controller.safe_gap_ms(), now)
                }
                false => Advice::Send,
            };
        }
        // A lone call to a host that has never answered keeps its ordinary backoff.
        let is_new = !self.has_served() && !breaker.is_outage() && !self.limits.is_scope;
        if is_new || (breaker.is_outage() && has_canary && !self.limits.is_scope) {
            return Advice::Send;
        }
        // The next canary waits for as long again as the trouble has lasted.
        let give_up_at = breaker.opened_at + MINUTE_MS;
        match has_canary && (now < give_up_at || self.canary_failed_at() < breaker.opened_at && !self.limits.is_scope) {
            true => self.canary_after((2.0 * breaker.failed_at - breaker.began_at).min(give_up_at), call, now),
            false => Advice::wait_until(give_up_at, now),
        }
    }

    /// `Advice::Send` if the call's 403 was a block, and `None` if it was the page's own.
    pub fn advise_after_403(&self, call: Held, now: f64) -> Option<Advice> {
        let controller = self.observer.controller.as_ref()?;
        if self.state.breaker.is_blocked() {
            return Some(Advice::Send);
        }
        if self.observer.served_at() >= call.failed_at {
            return None;
        }
        let may_be_block = self.has_canary() && controller.suspects_host();
        // At a slow pace a short block would be over before the other calls had shown it.
        if may_be_block && self.state.pace.exists() {
            return Some(self.canary_after(now, call, now));
        }
        if self.is_busy(call, now) || now < call.failed_at + NEXT_ITEM_MS {
            return Some(Advice::Wait { until: f64::INFINITY });
        }
        may_be_block.then(|| self.canary_after(now, call, now))
    }

    /// Whether other requests are about to show how the host is.
    fn is_busy(&self, call: Held, now: f64) -> bool {
        let is_answer_due = self.queue.unanswered() > 0 && now < self.departures.last_sent + LONGEST_REFUSAL_MS;
        call.has_followers || self.queue.waiting() > u32::from(call.is_queued) || is_answer_due || self.is_canary_out()
    }

    /// Each canary that fails doubles the time since the call's own failure, so few of them are sent.
    fn canary_after(&self, earliest: f64, call: Held, now: f64) -> Advice {
        let at = earliest.max(2.0 * self.canary_failed_at() - call.failed_at);
        match self.is_canary_out() {
            true => Advice::Wait { until: f64::INFINITY },
            false if now < at => Advice::Wait { until: at },
            false => Advice::SendCanary,
        }
    }

    pub fn has_canary(&self) -> bool {
        self.observer.has_canary()
    }

    /// Whether the host has served us, or may be serving a request that is still unanswered.
    pub fn may_have_served(&self) -> bool {
        self.has_served() || self.queue.unanswered() > 0
    }

    pub fn has_served(&self) -> bool {
        self.observer.served_at() > NEVER
    }

    pub fn canary_failed_at(&self) -> f64 {
        self.observer.canary_failed_at
    }

    pub fn recovered_at(&self) -> f64 {
        self.state.pace.since
    }

    pub fn epoch(&self) -> f64 {
        self.state.epoch
    }

    /// `None` if nothing that was learned holds calls back.
    pub fn slowdown(&self, now: f64) -> Option<Slowdown> {
        let (breaker, is_idle) = (&self.state.breaker, self.state.is_idle(now) && self.queue.waiting() == 0);
        match breaker.is_open() {
            _ if is_idle => None,
            true => Some(Slowdown::Failing { for_ms: now - breaker.began_at }),
            false => self.state.pace.exists().then_some(Slowdown::Paced),
        }
    }

    pub fn is_failing(&self, now: f64) -> bool {
        matches!(self.slowdown(now), Some(Slowdown::Failing { .. }))
    }

    pub(super) fn is_canary_out(&self) -> bool {
        self.queue.is_unanswered(self.departures.canary)
    }
}
