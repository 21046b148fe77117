//! Turns that one process of a fleet has reserved in the store. Booking a few at a time keeps round trips few.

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
/// Turns that only a quota asked for keep this long. Those that nobody has reported on by then go back to the quota.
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
}

/// Whether the processes must agree on turns. If not, they only need to watch for a pause.
pub fn is_needed(state: &State, limits: &Limits) -> bool {
    state.quota.exists() || gate::interval_ms(state, limits) > 0.0
}

/// The earliest time at which a booking can be made.
pub fn opens(state: &State, limits: &Limits, now: f64) -> f64 {
    let turn = gate::next_turn(state, limits);
    let paced = if !state.setback.is_on() {
        turn - HORIZON_MS
    } else if state.setback.is_outage() && state.last_turn > state.setback.failed_at() {
        turn.max(state.last_turn + PROBE_LEASE_MS)
    } else {
        turn
    };
    let quota = gate::quota_opens(state, booked(state, now), now);
    let lease_ends = state.last_turn + QUOTA_LEASE_MS;
    paced.max(state.paused_until).max(if booked(state, now) > 0.0 { quota.min(lease_ends) } else { quota })
}

fn booked(state: &State, now: f64) -> f64 {
    if now < state.last_turn + QUOTA_LEASE_MS { state.quota.booked } else { 0.0 }
}

impl Booking {
    pub const NONE: Self = Self { next: NEVER, interval_ms: 0.0, left: 0.0, streak: 0.0, epoch: 0.0 };

    /// Reserves the booking that follows this one in `state`, for `waiting` calls.
    pub fn follow(&self, state: &mut State, limits: &Limits, waiting: u32, round_trip_ms: f64, now: f64) -> Self {
        let interval_ms = gate::interval_ms(state, limits);
        let booked = booked(state, now);
        let streak = if now < self.next + QUOTA_LEASE_MS { self.streak } else { 0.0 };
        let in_span = (SPAN_MS + 2.0 * round_trip_ms) / interval_ms;
        // A caller that sends one request after another is never seen waiting in numbers.
        let wanted = f64::from(waiting).max(in_span.min(2.0 * streak)).max(SPECULATION * streak);
        let fitting = in_span.max(FEWEST_TURNS).min(HORIZON_MS / interval_ms);
        let most = if state.setback.is_on() { 1.0 } else { MOST_TURNS };
        let left = wanted.min(fitting).min(most).min(state.quota.room(booked, now)).floor().max(1.0);
        let next = gate::next_turn(state, limits).max(now + round_trip_ms);
        state.last_turn = next + (left - 1.0) * interval_ms;
        if state.quota.exists() {
            state.quota.booked = booked + left;
        }
        Self { next, interval_ms, left, streak, epoch: state.epoch }
    }

    /// The time of the next turn that can still be used.
    pub fn next_turn(&mut self, state: &State, now: f64) -> Option<f64> {
        let grace = if self.interval_ms > 0.0 { GRACE_MS.max(self.interval_ms / 2.0) } else { QUOTA_LEASE_MS };
        while self.left > 0.0 && (self.epoch != state.epoch || now > self.next + grace) {
            (self.next, self.left) = (self.next + self.interval_ms, self.left - 1.0);
        }
        (self.left > 0.0).then_some(self.next)
    }

    pub fn take_turn(&mut self) {
        if self.left > 0.0 {
            (self.next, self.left, self.streak) = (self.next + self.interval_ms, self.left - 1.0, self.streak + 1.0);
        }
    }
}
