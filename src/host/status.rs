//! What holds a host's calls, and for how long. A `Status` can only read its host; `admission` alone changes it.

use super::caller::{Caller, WaitLimit};
use super::coordinator::Coordinator;
use super::demand::{Demand, Need};
use super::departures::Departures;
use super::gates::{self, Cause, View};
use super::limits::Limits;
use super::observer::Observer;
use super::queue::Queue;
use super::quota_view::QuotaView;
use super::spacing;
use super::state::State;
use super::time::NEVER;

/// Before giving up on a host that has long been down, an item waits this long for a probe that is under way.
const PROBE_GRACE_MS: f64 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stats {
    pub in_flight: u32,
    pub queued: u32,
    /// Infinite when unpaced.
    pub requests_per_second: f64,
    pub paused_until: Option<f64>,
    pub concurrency: u32,
    pub latency_ms: Option<f64>,
    pub limited_by: Option<Cause>,
    /// `Outage`, `Blocked`, or `None` for a host that is well.
    pub trouble: Option<Cause>,
    /// Whether it is refusals that limit the concurrency, and not latency.
    pub has_connection_limit: bool,
}

pub struct Status<'a, C> {
    pub(super) limits: &'a Limits,
    pub(super) state: &'a State,
    pub(super) queue: &'a Queue,
    pub(super) quotas: &'a QuotaView,
    pub(super) observer: &'a Observer,
    pub(super) departures: &'a Departures,
    pub(super) link: Option<&'a C>,
}

impl<C: Coordinator> Status<'_, C> {
    /// For how long the host is known to admit no such call: a pause, a spent quota, or the gap before the next probe.
    pub fn closed_for(&self, demand: &Demand, now: f64) -> f64 {
        (self.closure(&self.need(demand), now).0 - now).max(0.0)
    }

    pub fn is_paused(&self, now: f64) -> bool {
        now < self.state.paused_until
    }

    /// Whether the fleet must hear of the host before this process does anything slow.
    pub fn is_held(&self, now: f64) -> bool {
        now < self.state.paused_until.max(self.state.quota.spent_until(now))
    }

    /// Whether forgetting this host would let a request out too early.
    pub fn must_remember(&self, now: f64) -> bool {
        self.is_held(now) || now < self.state.meters.matter_until()
    }

    /// Whether calls wait for a permit while the host answers all but a request that left at `sent_at`.
    pub fn is_held_up_by(&self, sent_at: f64, now: f64) -> bool {
        let is_full = self.queue.waiting() > 0 && self.queue.in_flight() >= self.concurrency();
        is_full && self.observer.latency.has_passed_over(sent_at, now)
    }

    /// What holds the next such request.
    pub fn limited_by(&self, demand: &Demand, now: f64) -> Option<Cause> {
        let quotas_open = self.quotas_open(&self.need(demand), now);
        let (opens, cause) = self.opening(spacing::next_turn(self.state, self.limits), quotas_open);
        let is_outage = self.state.breaker.is_outage();
        let cause = if opens > now { Some(cause) } else { is_outage.then_some(Cause::Outage) };
        cause.map(|cause| if cause == Cause::Outage { self.trouble().unwrap_or(Cause::Rate) } else { cause })
    }

    /// What holds the calls that wait, if any do.
    pub fn holding_queue(&self, now: f64) -> Option<Cause> {
        self.limited_by((self.queue.waiting() > 0).then(|| self.queue.first_demand()).flatten()?, now)
    }

    /// Whether it has lately answered nothing but that we are too fast.
    pub fn refuses_every_request(&self) -> bool {
        self.state.breaker.is_outage() && self.observer.is_refusing
    }

    fn trouble(&self) -> Option<Cause> {
        let breaker = &self.state.breaker;
        // A host that says that we are too fast is probed like one that is down, but it is only limited.
        let is_in_trouble = breaker.is_outage() && (breaker.is_blocked() || !self.observer.is_refusing);
        is_in_trouble.then_some(if breaker.is_blocked() { Cause::Blocked } else { Cause::Outage })
    }

    pub fn stats(&self, now: f64) -> Stats {
        let mut state = self.state.clone();
        let is_idle = state.forget_if_idle(now);
        state.last_turn = now;
        let next = self.queue.first_demand().unwrap_or(&Demand::PLAIN);
        Stats {
            in_flight: self.queue.in_flight(),
            queued: self.queue.waiting(),
            requests_per_second: self
                .limits
                .requests_per_second
                .min(1000.0 / state.interval_ms().max(self.limits.crawl_delay_ms)),
            paused_until: self.is_paused(now).then_some(state.paused_until),
            concurrency: self.concurrency(),
            latency_ms: self.observer.latency.mean_ms(),
            limited_by: self
                .limited_by(next, now)
                .filter(|cause| !is_idle || matches!(cause, Cause::Quota | Cause::Robots)),
            trouble: self.trouble().filter(|_| !is_idle),
            has_connection_limit: self.observer.controller.as_ref().is_some_and(|it| it.has_connection_limit()),
        }
    }

    /// Until when the host is closed to such a call, and for how long it has served nothing.
    pub(super) fn closure(&self, need: &Need, now: f64) -> (f64, Option<f64>) {
        let paused_for_ms = self.observer.paused_for_ms().filter(|_| self.is_paused(now));
        let closed_until = self.state.closed_until(need, now).max(self.meters_open(need, now));
        (closed_until, self.state.breaker.outage_ms().or(paused_for_ms))
    }

    /// The time of the turn, if it is known to come too late for a call with `ahead` others before it.
    pub(super) fn too_late(&self, wait_limit: WaitLimit, need: &Need, ahead: u32, now: f64) -> Option<f64> {
        let (mut turn, outage_ms) = self.closure(need, now);
        if self.limits.crawl_delay_ms > wait_limit.patience_ms {
            turn = turn.max(self.departures.last_sent + self.limits.crawl_delay_ms);
        }
        let interval = self.limits.interval_ms();
        if interval > 0.0 && wait_limit.until.is_finite() {
            let last_turn = if self.link.is_some() { self.departures.last_sent } else { self.state.last_turn };
            turn = turn.max(last_turn + interval).max(now) + f64::from(ahead) * interval;
        }
        let may_recover = turn <= now && !(self.is_probing() && now >= self.departures.last_sent + PROBE_GRACE_MS);
        let is_hopeless = wait_limit.is_hopeless(turn, outage_ms.filter(|_| !may_recover), now);
        is_hopeless.then_some(if turn > now { turn } else { now + self.state.breaker.gap_ms })
    }

    pub(super) fn need(&self, demand: &Demand) -> Need {
        self.quotas.need(demand, self.state)
    }

    pub(super) fn concurrency(&self) -> u32 {
        self.observer.concurrency(self.limits)
    }

    pub(super) fn has_room(&self, caller: &Caller, now: f64) -> bool {
        let (waiting, unanswered) = (self.queue.waiting(), self.queue.unanswered());
        let need = || self.need(&caller.demand);
        waiting < self.limits.max_queue
            || caller.is_new_item
            || (waiting + self.queue.in_flight() < self.concurrency()
                && (waiting == 0 || spacing::interval_ms(self.state, self.limits) == 0.0)
                && spacing::next_turn(self.state, self.limits) <= now
                && self.meters_open(&need(), now) <= now
                && self.state.quota_for(&need()).room(f64::from(waiting + unanswered), now) >= 1.0)
    }

    /// When all gates are open, and which opens last.
    pub(super) fn opening(&self, paced_turn: f64, quotas_open: f64) -> (f64, Cause) {
        let unread = self.departures.unread_refusals.iter().filter(|(place, _)| self.queue.is_unanswered(*place));
        gates::opening(&View {
            refusal_read_by: unread.map(|(_, read_by)| *read_by).fold(NEVER, f64::max),
            state: self.state,
            concurrency: self.concurrency(),
            queue: self.queue,
            paced_turn,
            quotas_open,
            crawl_delay_ends: self.crawl_delay_ends().min(paced_turn),
            last_sent: self.departures.last_sent,
            release_delay_ms: self.departures.release_delay_ms,
            is_probing: self.is_probing(),
        })
    }

    pub(super) fn quotas_open(&self, need: &Need, now: f64) -> f64 {
        let (quota, meters_open) = (self.state.quota_for(need), self.meters_open(need, now));
        if quota.room(f64::from(self.queue.unanswered()), now) >= 1.0 {
            return meters_open;
        }
        let (unanswered, first_forgotten_at) = self.quotas.unanswered(self.state, self.queue, now);
        let opens = spacing::quota_opens(quota, unanswered, now);
        meters_open.max(if quota.room(0.0, now) >= 1.0 { opens.min(first_forgotten_at) } else { opens })
    }

    /// A turn that a fleet has booked is paid for already.
    pub(super) fn meters_open(&self, need: &Need, now: f64) -> f64 {
        let is_paid = self.link.is_some_and(|link| link.has_paid_for(need));
        if is_paid { NEVER } else { self.state.meters.opens(need, &self.limits.known, now) }
    }

    fn crawl_delay_ends(&self) -> f64 {
        if self.limits.crawl_delay_ms > 0.0 { self.state.last_turn + self.limits.crawl_delay_ms } else { NEVER }
    }

    fn is_probing(&self) -> bool {
        let breaker = &self.state.breaker;
        // The gap is dropped so that a canary can go at once. A scope has no concurrency that would stop its whole queue
        // from following.
        (breaker.is_outage() && self.queue.is_unanswered(self.departures.probe))
            || (self.limits.is_scope && breaker.is_open() && breaker.gap_ms == 0.0 && self.is_canary_out())
    }
}
