//! Turns that one process of a fleet has reserved in the store. Booking a few at a time keeps round trips few.

use super::claim::Claim;
use super::state::State;
use super::{Limits, NEVER, gate};

/// A booking covers about this long, so that the processes take turns and none holds much.
const SPAN_MS: f64 = 100.0;
const MOST_TURNS: f64 = 32.0;
/// A booking costs two round trips and a turn one more, so fewer turns than this cost over two trips each.
const FEWEST_TURNS: f64 = 3.0;
/// Turns beyond the span are booked for calls yet to come only up to this share of those just used, since they may
/// go to waste.
const SPECULATION: f64 = 0.25;
/// Turns are not booked further ahead than this.
const HORIZON_MS: f64 = 30_000.0;
/// A paced turn that is missed by more than this, and by half its interval, is dropped, or it would crowd the turns of other processes.
const GRACE_MS: f64 = 50.0;
/// Turns that only a quota asked for keep this long.
const QUOTA_LEASE_MS: f64 = 1000.0;
/// How long the fleet waits to hear of a probe, whose sender may have died.
const PROBE_LEASE_MS: f64 = 3000.0;

#[derive(Clone, Copy, Debug)]
pub struct Booking {
    next: f64,
    interval_ms: f64,
    left: f64,
    /// The turns that this process has used without a break.
    streak: f64,
    epoch: f64,
    is_from_quota: bool,
}

/// Whether the processes must agree on turns. If not, they only need to watch for a pause.
pub fn is_needed(state: &State, limits: &Limits) -> bool {
    state.quota.exists() || gate::interval_ms(state, limits) > 0.0
}

/// The earliest time at which a booking can be made.
pub fn opens(state: &State, limits: &Limits, latency_ms: f64, now: f64) -> f64 {
    let turn = gate::next_turn(state, limits);
    let paced = if !state.setback.is_on() {
        turn - HORIZON_MS
    } else if state.setback.is_outage() && state.last_turn > state.setback.failed_at() {
        turn.max(state.last_turn + PROBE_LEASE_MS)
    } else {
        turn
    };
    let booked = gate::quota_opens(state, state.quota.booked, now).min(lease_ends(state, latency_ms));
    paced.max(state.paused_until).max(booked).max(gate::quota_opens(state, 0.0, now))
}

pub fn write_off_overdue(state: &mut State, latency_ms: f64, now: f64) {
    if state.quota.booked > 0.0 && now >= lease_ends(state, latency_ms) {
        state.void_turns(now);
    }
}

/// When the booked turns should all have been given back. Those booked after a reset rest on a guess at the count, so
/// a slow answer to them is not waited for.
fn lease_ends(state: &State, latency_ms: f64) -> f64 {
    state.last_turn + QUOTA_LEASE_MS + if state.last_turn < state.quota.lapses_at() { latency_ms } else { 0.0 }
}

/// How many of the `waiting` calls can get a slot before their turns lapse. Booking more would keep them from others.
pub fn usable(waiting: u32, free_slots: u32, limits: &Limits, latency_ms: f64) -> u32 {
    let freed = f64::from(limits.concurrency) * (QUOTA_LEASE_MS / latency_ms).floor();
    if free_slots == 0 { 0 } else { waiting.min(free_slots.saturating_add(freed as u32)) }
}

impl Booking {
    pub const NONE: Self =
        Self { next: NEVER, interval_ms: 0.0, left: 0.0, streak: 0.0, epoch: 0.0, is_from_quota: false };

    /// Reserves the booking that follows this one in `state`, for `waiting` calls.
    pub fn follow(&self, state: &mut State, limits: &Limits, waiting: u32, round_trip_ms: f64, now: f64) -> Self {
        let interval_ms = gate::interval_ms(state, limits);
        let booked = state.quota.booked;
        let streak = if now < self.next + QUOTA_LEASE_MS { self.streak } else { 0.0 };
        let in_span = (SPAN_MS + 2.0 * round_trip_ms) / interval_ms;
        // A caller that sends one request after another is never seen waiting in numbers.
        let wanted = f64::from(waiting).max(in_span.min(2.0 * streak)).max(SPECULATION * streak);
        let fitting = in_span.max(FEWEST_TURNS).min(HORIZON_MS / interval_ms);
        let most = if state.setback.is_on() { 1.0 } else { MOST_TURNS };
        let left = wanted.min(fitting).min(most).min(state.quota.room(booked, now)).floor().max(1.0);
        let next = gate::next_turn(state, limits).max(now + round_trip_ms);
        state.last_turn = next + (left - 1.0) * interval_ms;
        let is_from_quota = state.quota.exists();
        if is_from_quota {
            state.quota.booked = booked + left;
        }
        Self { next, interval_ms, left, streak, epoch: state.epoch, is_from_quota }
    }

    /// The time of the next turn that can still be used. Those that were missed go to `unused`.
    pub fn next_turn(&mut self, state: &State, unused: &mut Claim, now: f64) -> Option<f64> {
        let grace = if self.interval_ms > 0.0 { GRACE_MS.max(self.interval_ms / 2.0) } else { QUOTA_LEASE_MS };
        while self.left > 0.0 && (self.epoch != state.epoch || now > self.next + grace) {
            unused.add(self.pop());
        }
        (self.left > 0.0).then_some(self.next)
    }

    pub fn take_turn(&mut self) -> Claim {
        if self.left < 1.0 {
            return Claim::NONE;
        }
        self.streak += 1.0;
        self.pop()
    }

    fn pop(&mut self) -> Claim {
        (self.next, self.left) = (self.next + self.interval_ms, self.left - 1.0);
        Claim { epoch: self.epoch, turns: f64::from(self.is_from_quota) }
    }
}
