//! The arithmetic of turns: how far apart they are, and when the next is due, whoever takes it.

use super::limits::Limits;
use super::quota::Quota;
use super::state::State;
use super::time::NEVER;

/// Timers fire late. So much of that is made up for at the next turn, or it would lower the rate.
pub const LATENESS_MS: f64 = 25.0;
/// After a pause, requests start this far apart for a while, so that the host is not met by all of them at once.
const RELEASE_GAP_MS: f64 = 10.0;
const RELEASE_MS: f64 = 200.0;

/// The time that must separate two turns.
pub fn interval_ms(state: &State, limits: &Limits) -> f64 {
    state.interval_ms().max(limits.interval_ms())
}

/// The earliest time for the next turn, leaving the quota aside.
pub fn next_turn(state: &State, limits: &Limits) -> f64 {
    let interval = interval_ms(state, limits);
    let paced = if interval > 0.0 { state.last_turn + interval } else { NEVER };
    paced.max(state.paused_until).max(state.breaker.next_probe_at())
}

/// The earliest time at which the quota has room beside `unanswered` requests; infinite if that takes an answer.
pub fn quota_opens(quota: &Quota, unanswered: f64, now: f64) -> f64 {
    let lapses_at = quota.lapses_at();
    match quota.room(unanswered, now) >= 1.0 {
        true => NEVER,
        false if lapses_at > now => lapses_at,
        false => f64::INFINITY,
    }
}

/// The time from which to count the next interval, for a turn that was `due` and is taken `now`.
pub fn turn_time(due: f64, interval_ms: f64, now: f64) -> f64 {
    // Long intervals lose little to lateness, and making up for it would put an extra request into some second.
    due.max(now - (LATENESS_MS - interval_ms / 4.0).max(0.0))
}

/// The earliest time for this process's next request as a pause ends. `delay_ms` sets it apart from other clients.
pub fn release(paused_until: f64, delay_ms: f64, last_sent: f64) -> f64 {
    let start = paused_until + delay_ms;
    if last_sent < start + RELEASE_MS && last_sent >= paused_until { last_sent + RELEASE_GAP_MS } else { start }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::report::Report;
    use crate::host::signal::Signal;

    #[test]
    fn a_short_interval_makes_up_for_a_late_timer_and_a_long_one_does_not() {
        assert_eq!([20.0, 100.0].map(|interval_ms| turn_time(0.0, interval_ms, 50.0)), [30.0, 50.0]);
    }

    #[test]
    fn a_release_is_delayed_and_never_brought_forward() {
        assert_eq!(release(1000.0, 15.0, 0.0), 1015.0);
    }

    #[test]
    fn a_lapsed_quota_that_is_all_in_flight_waits_for_an_answer() {
        let mut state = State::NEW;
        state.note(&Report::sent(Signal::Answered, 0.0).counting(0.0, Some(990.0)));
        assert_eq!([999.0, 1000.0].map(|now| quota_opens(&state.quota, 1.0, now)), [1000.0, f64::INFINITY]);
    }
}
