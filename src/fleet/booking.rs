//! Turns that one process of a fleet has reserved in the store. Booking a few at a time keeps round trips few.

use super::share::Share;
use crate::host::{Claim, FRESH_MS, Limits, NEVER, Need, State, Waiting, spacing};

/// A booking covers about this long, so that the processes take turns and none holds much.
const SPAN_MS: f64 = 100.0;
const MOST_TURNS: f64 = 32.0;
/// A booking takes two round trips, and each turn one more. With fewer turns than this, each would cost over two.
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
    need: Need,
    /// Whether the meters were charged for its one turn.
    is_metered: bool,
    pub share: Share,
}

/// How long the store takes to answer, and the host's slower answers.
#[derive(Clone, Copy, Debug)]
pub struct Delays {
    pub round_trip_ms: f64,
    pub latency_ms: f64,
}

/// Whether the processes must agree on turns. If not, they only need to watch for a pause.
pub fn is_needed(state: &State, limits: &Limits, need: &Need) -> bool {
    state.quota_for(need).exists()
        || spacing::interval_ms(state, limits) > 0.0
        || state.meters.apply_to(need, &limits.known)
}

/// The earliest time at which a booking can be made.
pub fn opens(state: &State, limits: &Limits, need: &Need, latency_ms: f64, now: f64) -> f64 {
    let turn = spacing::next_turn(state, limits);
    let paced = if !state.breaker.is_open() {
        turn - HORIZON_MS
    } else if state.breaker.is_outage() && state.last_turn > state.breaker.failed_at + FRESH_MS {
        // An earlier turn may be one that the failure made void, and then no probe is out.
        turn.max(state.last_turn + PROBE_LEASE_MS)
    } else {
        turn
    };
    let quota = state.quota_for(need);
    let booked = spacing::quota_opens(quota, quota.booked, now).min(lease_ends(state, latency_ms));
    let quotas = booked.max(spacing::quota_opens(quota, 0.0, now)).max(state.meters.opens(need, &limits.known, now));
    paced.max(state.paused_until).max(quotas)
}

pub fn write_off_overdue(state: &mut State, latency_ms: f64, now: f64) {
    if state.quota.booked > 0.0 && now >= lease_ends(state, latency_ms) {
        if state.quota.is_far_from_reset(now) {
            state.void_turns(now);
        }
        // Near the reset the epoch stays, so late claims cancel newer ones, which makes up for the double counting.
        state.quota.booked = 0.0;
    }
}

/// When the booked turns should all have been given back.
fn lease_ends(state: &State, latency_ms: f64) -> f64 {
    let ends = state.last_turn + QUOTA_LEASE_MS;
    if state.quota.is_far_from_reset(ends + latency_ms) { ends + latency_ms } else { ends }
}

/// How many of the `waiting` calls can get a permit before their turns lapse. Booking more would keep them from others.
fn usable(waiting: u32, free_permits: u32, limits: &Limits, latency_ms: f64) -> u32 {
    let freed = f64::from(limits.concurrency) * (QUOTA_LEASE_MS / latency_ms).floor();
    if free_permits == 0 { 0 } else { waiting.min(free_permits.saturating_add(freed as u32)) }
}

/// How many paced turns in a row find a permit. One that does not is lost to the whole fleet.
fn most_in_a_row(free_permits: u32, state: &State, limits: &Limits, latency_ms: f64) -> f64 {
    let interval_ms = spacing::interval_ms(state, limits);
    let freed_each_turn = f64::from(limits.concurrency) * interval_ms / latency_ms;
    if interval_ms > 0.0 && freed_each_turn < 1.0 {
        f64::from(free_permits) / (1.0 - freed_each_turn)
    } else {
        MOST_TURNS
    }
}

fn grace_ms(interval_ms: f64, is_metered: bool) -> f64 {
    if interval_ms > 0.0 || is_metered { GRACE_MS.max(interval_ms / 2.0) } else { QUOTA_LEASE_MS }
}

impl Booking {
    pub const NONE: Self = Self {
        next: NEVER,
        interval_ms: 0.0,
        left: 0.0,
        streak: 0.0,
        epoch: 0.0,
        is_from_quota: false,
        need: Need::PLAIN,
        is_metered: false,
        share: Share::NONE,
    };

    /// No turns, but the same share of them.
    pub fn emptied(&self) -> Self {
        Self { share: self.share, ..Self::NONE }
    }

    /// Reserves the booking that follows this one in `state`.
    pub fn follow(&self, state: &mut State, limits: &Limits, waiting: Waiting, delays: Delays, now: f64) -> Self {
        let (Waiting { calls, free_permits, need }, Delays { round_trip_ms, latency_ms }) = (waiting, delays);
        // The probe that began the cycle may have left well after its turn, and the pace counts from when it did.
        state.last_turn = state.last_turn.max(state.pace.since);
        let (interval_ms, quota) = (spacing::interval_ms(state, limits), *state.quota_for(&need));
        let (booked, waiting) = (quota.booked, usable(calls, free_permits, limits, latency_ms));
        // Each call has its own cost, so a metered turn is booked by itself.
        let is_metered = state.meters.apply_to(&need, &limits.known);
        let streak = if now < self.next + QUOTA_LEASE_MS { self.streak } else { 0.0 };
        let in_span = (SPAN_MS + 2.0 * round_trip_ms) / interval_ms;
        // A caller that sends one request after another is never seen waiting in numbers.
        let wanted = f64::from(waiting).max(in_span.min(2.0 * streak)).max(SPECULATION * streak);
        let fitting = in_span.max(FEWEST_TURNS).min(HORIZON_MS / interval_ms);
        let in_a_row = most_in_a_row(free_permits, state, limits, latency_ms).min(MOST_TURNS);
        let most = if state.breaker.is_open() || is_metered { 1.0 } else { in_a_row };
        let left = wanted.min(fitting).min(most).min(quota.room(booked, now)).floor().max(1.0);
        let next = spacing::next_turn(state, limits).max(now + round_trip_ms);
        // The gaps between probes say nothing of the pace.
        let share = match state.breaker.is_open() {
            true => self.share,
            false => self.share.after_booking(left, next, interval_ms, state.last_turn),
        };
        state.last_turn = next + (left - 1.0) * interval_ms;
        state.meters.charge(&need, &limits.known, now, next - now + grace_ms(interval_ms, true));
        let is_from_quota = quota.exists();
        if is_from_quota {
            state.quota.booked = booked + left;
        }
        Self { next, interval_ms, left, streak, epoch: state.epoch, is_from_quota, need, is_metered, share }
    }

    pub fn has_paid_for(&self, need: &Need) -> bool {
        self.left > 0.0 && self.is_metered && self.need == *need
    }

    /// Gives up turns that were booked for another kind of call.
    pub fn keep_for(&mut self, need: &Need, is_metered: bool, unused: &mut Claim) {
        let fits = if is_metered { self.has_paid_for(need) } else { self.need.scope == need.scope };
        while !fits && self.left > 0.0 {
            unused.add(self.pop());
        }
    }

    /// The time of the next turn that can still be used. Those that were missed go to `unused`.
    pub fn next_turn(&mut self, state: &State, unused: &mut Claim, now: f64) -> Option<f64> {
        let grace = grace_ms(self.interval_ms, self.is_metered);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::{Failure, Finding, NextProbe, Report, Signal};

    fn paced(requests_per_second: f64) -> Limits {
        Limits { requests_per_second, ..Limits::default() }
    }

    fn calls(calls: u32) -> Waiting {
        Waiting { calls, free_permits: 8, need: Need::PLAIN }
    }

    fn away(round_trip_ms: f64) -> Delays {
        Delays { round_trip_ms, latency_ms: 0.0 }
    }

    fn with_quota(remaining: f64) -> State {
        let mut state = State::NEW;
        state.note(&Report::sent(Signal::Answered, -10.0).counting(remaining, Some(3.6e6)));
        state
    }

    #[test]
    fn a_booking_covers_its_span_and_the_round_trips_within_the_horizon() {
        for (rate, waiting, round_trip_ms, turns) in [
            (100.0, 99, 0.0, 10.0),
            (100.0, 99, 30.0, 16.0),
            (100.0, 4, 0.0, 4.0),
            (1.0, 99, 0.0, 3.0),
            (0.07, 99, 0.0, 2.0),
            (1e4, 99, 0.0, 32.0),
        ] {
            let booking =
                Booking::NONE.follow(&mut { State::NEW }, &paced(rate), calls(waiting), away(round_trip_ms), 500.0);
            assert_eq!((booking.left, booking.next), (turns, 500.0 + round_trip_ms), "{rate} a second");
        }
        let mut state = State::NEW;
        state.last_turn = 40_000.0;
        assert_eq!(opens(&state, &paced(1.0), &Need::PLAIN, 0.0, 0.0), 11_000.0);
    }

    #[test]
    fn a_caller_that_keeps_going_books_more_and_one_that_stopped_starts_afresh() {
        let (state, limits) = (&mut { State::NEW }, paced(100.0));
        let mut booking = Booking::NONE.follow(state, &limits, calls(3), away(0.0), 5000.0);
        (0..3).for_each(|_| assert_eq!(booking.take_turn().turns, 0.0, "there is no quota to claim"));
        assert_eq!(
            [5030.0, 6030.0].map(|now| booking.follow(&mut state.clone(), &limits, calls(1), away(0.0), now).left),
            [6.0, 1.0]
        );
        assert_eq!(
            Booking { streak: 8.0, ..booking }.follow(state, &paced(1.0), calls(1), away(0.0), 5030.0).left,
            2.0
        );
    }

    #[test]
    fn a_turn_that_is_missed_or_void_is_dropped() {
        for (rate, last_moment) in [(100.0, 50.0), (1.0, 500.0), (f64::INFINITY, 1000.0)] {
            let (mut state, mut unused) = (with_quota(9.0), Claim::NONE);
            let booking = Booking::NONE.follow(&mut state, &paced(rate), calls(1), away(0.0), 10.0);
            assert_eq!({ booking }.next_turn(&state, &mut unused, 10.0 + last_moment), Some(10.0));
            assert_eq!({ booking }.next_turn(&state, &mut unused, 11.0 + last_moment), None);
            assert_eq!(unused.turns, 1.0);
            state.void_turns(10.0);
            assert_eq!({ booking }.next_turn(&state, &mut unused, 10.0), None);
        }
    }

    #[test]
    fn booked_turns_add_up_to_the_quota_and_are_written_off_after_their_lease() {
        let mut state = with_quota(9.0);
        let turns =
            [(); 2].map(|()| Booking::NONE.follow(&mut state, &Limits::default(), calls(6), away(0.0), 0.0).left);
        assert_eq!((turns, state.quota.booked), ([6.0, 3.0], 9.0));
        let booked_and_epoch = [1299.0, 1300.0, 9000.0].map(|now| {
            write_off_overdue(&mut state, 300.0, now);
            (state.quota.booked, state.epoch)
        });
        assert_eq!(booked_and_epoch, [(9.0, 0.0), (0.0, 1.0), (0.0, 1.0)]);
    }

    #[test]
    fn near_the_reset_overdue_turns_come_back_however_slow_the_host_has_been() {
        let mut state = with_quota(9.0);
        Booking::NONE.follow(&mut state, &Limits::default(), calls(9), away(0.0), 3.57e6);
        assert_eq!(opens(&state, &Limits::default(), &Need::PLAIN, 20_000.0, 3.57e6), 3.571e6);
        write_off_overdue(&mut state, 20_000.0, 3.59e6);
        assert_eq!((state.quota.room(state.quota.booked, 3.59e6), state.epoch), (9.0, 0.0));
    }

    #[test]
    fn turns_that_a_dead_process_booked_do_not_hold_the_rest_until_the_reset() {
        let opens_with = |remaining| {
            let mut state = State::NEW;
            state.note(&Report::sent(Signal::Answered, -10.0).counting(remaining, Some(60_000.0)));
            (state.last_turn, state.quota.booked) = (0.0, remaining);
            opens(&state, &Limits::default(), &Need::PLAIN, 300.0, 10.0)
        };
        assert_eq!([3.0, 0.0].map(opens_with), [1300.0, 60_000.0]);
    }

    #[test]
    fn no_more_is_booked_than_the_permits_can_send_within_the_lease() {
        let limits = Limits::default();
        assert_eq!([0.0, 300.0, 2000.0].map(|latency_ms| usable(99, 2, &limits, latency_ms)), [99, 26, 2]);
        assert_eq!(usable(99, 0, &limits, 0.0), 0);
    }

    #[test]
    fn a_fleet_waits_three_seconds_to_hear_of_a_probe() {
        let mut state = State::NEW;
        for sent_at in [0.0; 8].into_iter().chain([100.0]) {
            let failure = Failure {
                sent_at,
                at: sent_at + 10.0,
                calls: 1.0,
                served: 0.0,
                is_sequel: false,
                is_alone: false,
                expected_ms: 0.0,
                next_probe: NextProbe::AfterGap,
            };
            state.note(&Report { finding: Finding::Trouble(failure), ..Report::sent(Signal::Refused, sent_at) });
        }
        assert_eq!(opens(&state, &Limits::default(), &Need::PLAIN, 0.0, 110.0), 210.0);
        // A turn that the failure made void is not a probe.
        state.last_turn = 150.0;
        assert_eq!(opens(&state, &Limits::default(), &Need::PLAIN, 0.0, 150.0), 250.0);
        state.last_turn = 210.0;
        assert_eq!(opens(&state, &Limits::default(), &Need::PLAIN, 0.0, 210.0), 3210.0);
    }
}
