//! Whose turn it is. Only the next waiter keeps a timer for the turn; the rest sleep until they are woken.

use super::claim::Claim;
use super::queue::{Lane, Place};
use super::{Caller, Host, NEVER, Patience, SLOT_LEASE_MS, STORE_TIMEOUT_MS, Ticket, Turn, gate};

/// Those ahead of a waiter may die, so it looks up this often, and later by up to `WATCH_PER_WAITER_MS` for each call
/// in the queue. A queue of any length then makes at most a thousand such polls a second.
const WATCH_MS: f64 = 1000.0;
const WATCH_PER_WAITER_MS: f64 = 2.0;
/// A probe that hangs with no time limit holds back the next for this long.
const LONGEST_PROBE_MS: f64 = 30_000.0;
/// Before giving up on a host that has long been down, an item waits this long for a probe that is under way.
const PROBE_GRACE_MS: f64 = 1000.0;

/// What the next waiter is to do, and when.
#[derive(Clone, Copy)]
struct Step {
    place: Place,
    at: f64,
    /// If not, it makes an exchange with the store.
    may_send: bool,
}

impl Host {
    /// Takes a place in the queue; `None` if it is full.
    pub fn join(&mut self, caller: Caller, now: f64) -> Option<Ticket> {
        self.state.forget_if_idle(now);
        if !self.has_room(&caller, now) {
            // If all who fill it have died, only those who are turned away are left to notice.
            self.queue.sweep(now, now);
            self.wake_next(now);
            if !self.has_room(&caller, now) {
                return None;
            }
        }
        let ahead = if caller.since >= self.youngest { self.queue.waiting() } else { 0 };
        self.youngest = self.youngest.max(caller.since);
        let place = self.queue.add(&caller, None);
        Some(Ticket { place, since: now, earlier_attempts: caller.attempts, ahead, claim: Claim::NONE })
    }

    /// Asks for the turn: after `join`, when `Turn::Wait` has run out, and when woken. Extra polls do no harm.
    pub fn poll(&mut self, ticket: &mut Ticket, caller: Caller, now: f64, random: f64) -> Turn {
        if self.queue.has_slot(ticket.place) {
            return Turn::Go;
        }
        if !self.queue.is_waiting(ticket.place) {
            ticket.place = self.queue.add(&caller, Some(ticket.place));
        }
        let timer = self.queue.check_in(ticket.place, caller.patience);
        let next_sweep = if timer <= now { self.queue.sweep(timer, now) } else { None };
        let ahead = std::mem::take(&mut ticket.ahead);
        let step = self.next_step(now).filter(|step| step.place == ticket.place);
        let turn = match step {
            Some(Step { at, may_send: true, .. }) if at <= now => {
                self.admit(ticket, at, now);
                Turn::Go
            }
            Some(Step { at, .. }) if at <= now => {
                self.asker = Some(ticket.place);
                self.queue.expect(ticket.place, now + STORE_TIMEOUT_MS);
                return Turn::Sync;
            }
            None if self.cannot_wait_for_asker(caller.patience, now) => {
                // It takes up its rank again at its next poll, and holds up nobody meanwhile.
                self.queue.remove(ticket.place);
                return Turn::Sync;
            }
            _ => match self.too_late(caller.patience, ahead, now) {
                Some(eligible_at) => return Turn::TooLate { eligible_at },
                None => {
                    let spread = random * WATCH_PER_WAITER_MS * f64::from(self.queue.waiting());
                    let watch = next_sweep.unwrap_or(self.state.paused_until.max(now) + WATCH_MS + spread);
                    let watch = watch.max(self.quiet_until(now) + spread);
                    let until = step.map_or(watch, |step| step.at.min(watch));
                    self.queue.expect(ticket.place, until);
                    Turn::Wait { until }
                }
            },
        };
        self.wake_next(now);
        turn
    }

    pub(super) fn wake_next(&mut self, now: f64) {
        if let Some(step) = self.next_step(now) {
            self.queue.wake_by(step.place, step.at.max(now));
        }
    }

    /// Wakes the waiters to whom a change of state matters. `before` is how long the host was closed, and down.
    pub(super) fn spread_news(&mut self, before: (f64, Option<f64>), now: f64) {
        let (closed_until, outage_ms) = (self.state.closed_until(now), self.state.setback.outage_ms());
        if closed_until > before.0.max(now) || outage_ms > before.1 {
            self.queue.wake_where(&|patience| is_hopeless(patience, closed_until, outage_ms, now));
        }
        self.wake_next(now);
    }

    fn has_room(&self, caller: &Caller, now: f64) -> bool {
        let (waiting, unanswered) = (self.queue.waiting(), self.queue.unanswered());
        waiting < self.limits.max_queue
            || matches!(caller.patience, Patience::NotStarted { .. })
            || (waiting + self.queue.in_flight() < self.limits.concurrency
                && (waiting == 0 || gate::interval_ms(&self.state, &self.limits) == 0.0)
                && gate::next_turn(&self.state, &self.limits) <= now
                && self.state.quota.room(f64::from(waiting + unanswered), now) >= 1.0)
    }

    /// A store that hangs would use up a hurried call's time, so that call finds out for itself, and sooner.
    fn cannot_wait_for_asker(&self, patience: Patience, now: f64) -> bool {
        matches!(patience, Patience::Until(deadline) if deadline < now + 2.0 * STORE_TIMEOUT_MS)
            && self.asker.is_some_and(|asker| self.queue.is_waiting(asker))
    }

    /// The time before which nothing can happen, so that nobody needs to keep watch.
    fn quiet_until(&self, now: f64) -> f64 {
        let is_spent = self.state.quota.spent_until(now) > now;
        if is_spent { self.state.quota.lapses_at() + WATCH_MS } else { NEVER }
    }

    fn next_step(&mut self, now: f64) -> Option<Step> {
        if self.queue.waiting() == 0 || self.queue.in_flight() >= self.limits.concurrency {
            return None;
        }
        let (turn, may_send) = match self.link.as_mut().filter(|link| link.is_sharing(now)) {
            Some(link) => link.next_step(&self.state, &self.limits, now),
            None => (gate::next_turn(&self.state, &self.limits), true),
        };
        let probing = if self.is_probing() { self.last_sent + LONGEST_PROBE_MS } else { NEVER };
        let own_turn = gate::quota_opens(&self.state, f64::from(self.queue.unanswered()), now)
            .max(gate::release(self.state.paused_until, self.release_delay_ms, self.last_sent))
            .max(probing);
        let is_check = !may_send && turn < self.state.paused_until;
        let at = if is_check { turn } else { turn.max(own_turn) };
        if at <= now && !is_check && self.state.setback.rounds() > 0 {
            return Some(Step { place: self.choose_probe()?, at, may_send });
        }
        let retry_at = self.allowance.next_retry_at();
        match (self.queue.head(Lane::First), self.queue.head(Lane::Retry)) {
            (Some(first), Some(retry)) if first < retry || self.state.is_doubtful() || retry_at > at.max(now) => {
                Some(Step { place: first.1, at, may_send })
            }
            (_, Some(retry)) => Some(Step { place: retry.1, at: at.max(retry_at), may_send }),
            (first, None) => Some(Step { place: first?.1, at, may_send }),
        }
    }

    /// The newest call is the least likely to share a fault with the pages that failed, and has the most time left.
    /// Second and third attempts share every other probe, in case it is the earlier ones that fail.
    fn choose_probe(&mut self) -> Option<Place> {
        if !self.probe.is_some_and(|place| self.queue.is_waiting(place)) {
            let rounds = self.state.setback.rounds();
            self.probe = self.queue.newest_with(if rounds % 2 == 1 { 0 } else { 2 - rounds % 4 / 2 });
        }
        self.probe
    }

    fn is_probing(&self) -> bool {
        self.state.setback.is_outage() && self.probe.is_some_and(|place| self.queue.is_unanswered(place))
    }

    fn admit(&mut self, ticket: &mut Ticket, due: f64, now: f64) {
        match self.link.as_mut().filter(|link| link.is_sharing(now)) {
            Some(link) => ticket.claim = link.take_turn(),
            None => {
                let interval = gate::interval_ms(&self.state, &self.limits);
                self.state.last_turn = gate::turn_time(due.max(ticket.since), interval, now);
            }
        }
        // Probes are few, and the retries that wait for them should find the allowance full.
        if ticket.earlier_attempts > 0 && self.limits.adaptive && self.state.setback.rounds() == 0 {
            self.allowance.draw(now);
        }
        (ticket.since, self.last_sent) = (now, now);
        self.queue.give_slot(ticket.place, now + SLOT_LEASE_MS);
    }

    /// The time of the turn, if it is known to come too late for a call with `ahead` others before it.
    fn too_late(&self, patience: Patience, ahead: u32, now: f64) -> Option<f64> {
        let mut turn = self.state.closed_until(now);
        let interval = self.limits.interval_ms();
        if interval > 0.0 && matches!(patience, Patience::Until(_)) {
            let last_turn = if self.link.is_some() { self.last_sent } else { self.state.last_turn };
            turn = turn.max(last_turn + interval).max(now) + f64::from(ahead) * interval;
        }
        let may_recover = turn <= now && !(self.is_probing() && now >= self.last_sent + PROBE_GRACE_MS);
        let outage_ms = self.state.setback.outage_ms().filter(|_| !may_recover);
        is_hopeless(patience, turn, outage_ms, now)
            .then(|| if turn > now { turn } else { now + self.state.setback.gap_ms() })
    }
}

fn is_hopeless(patience: Patience, turn: f64, outage_ms: Option<f64>, now: f64) -> bool {
    match patience {
        Patience::Until(deadline) => turn > now && turn >= deadline,
        Patience::NotStarted { budget_ms } => turn - now > budget_ms.max(0.0) || outage_ms >= Some(budget_ms),
    }
}
