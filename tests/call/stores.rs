//! A call's round trips to a fleet's store.

use crate::script::*;
use forbear::call::{Action, Input, Setup};
use forbear::fleet::Reply;
use forbear::retry::{Policy, Reason};

const SPENT: &str = "ratelimit-remaining:0\nratelimit-reset:5";

fn fleet() -> Stage {
    let stage = Stage::default();
    stage.client.borrow_mut().has_store = true;
    stage
}

/// The reply of an empty store. With `is_written` false, another process has written first.
#[track_caller]
fn reply(call: &mut Script, action: Action, now: f64, is_written: bool) -> Action {
    let Action::Exchange(write) = action else { panic!("{action:?} is no exchange") };
    let value = write.filter(|_| is_written).map(|write| write.value);
    call.step(now, Input::Stored(Some(Reply { written: value.is_some(), value, store_now: 1.7e12 + now })))
}

fn admitted(stage: &Stage, policy: Policy, setup: Setup) -> Script<'_> {
    let mut call = stage.call(policy, setup, T);
    let action = call.start();
    assert!(matches!(reply(&mut call, action, T, true), Action::Send | Action::BeforeAttempt { .. }));
    call
}

#[test]
fn a_store_that_hangs_takes_half_a_second_or_half_of_the_budget() {
    for (budget_ms, ms) in [(5000.0, 500.0), (600.0, 300.0)] {
        let stage = fleet();
        let call = &mut stage.call(within(budget_ms), Setup::default(), T);
        assert_eq!((call.start(), call.wait()), (Action::Exchange(None), (Action::Send, ms)));
    }
}

#[test]
fn a_round_trip_and_its_margin_are_not_taken_from_max_wait() {
    // The store takes 100 ms, so a turn is in time until 200 ms after `maxWaitMs`.
    for (pause_ms, is_in_time) in [(1150, true), (1250, false)] {
        let stage = fleet();
        let other = &mut admitted(&stage, once(), Setup::default());
        let call = &mut stage.call(Policy { max_wait_ms: 1000.0, ..within(5000.0) }, Setup::default(), T + 100.0);
        let action = call.start();
        other.answer(T + 100.0, 429, &format!("retry-after-ms:{pause_ms}"));
        let mut action = reply(call, action, T + 200.0, true);
        while let Action::Exchange(_) = action {
            action = reply(call, action, T + 200.0, true);
        }
        assert_eq!(action == Action::Wait, is_in_time);
    }
}

#[test]
fn a_spent_quota_that_came_with_a_success_is_shared_before_the_body_is_read_and_outside_the_attempts_time() {
    let stage = fleet();
    let call = &mut admitted(&stage, Policy { attempts: 1, ..timing_out(700.0) }, reading());
    let action = call.answer(T + 100.0, 200, SPENT);
    assert_eq!(reply(call, action, T + 150.0, true), Action::Read);
    assert_eq!(call.until, T + 750.0);
}

#[test]
fn other_news_waits_for_the_body_and_is_shared_before_the_call_ends() {
    let stage = fleet();
    assert_eq!(
        admitted(&stage, get(), reading()).answer(T, 200, "ratelimit-remaining:9\nratelimit-reset:5"),
        Action::Read
    );
    let stage = fleet();
    let call = &mut admitted(&stage, once(), reading());
    let action = call.answer(T, 429, "retry-after:5");
    assert_eq!(stage.host("a").status().stats(T).in_flight, 0);
    assert_eq!(stop(reply(call, action, T, true)).0, Reason::AttemptLimit);
}

#[test]
fn a_write_that_loses_is_tried_again_for_a_second() {
    let stage = fleet();
    let call = &mut admitted(&stage, once(), Setup::default());
    let first = call.answer(T, 429, "retry-after:5");
    let second = reply(call, first, T + 999.0, false);
    assert_eq!(stop(reply(call, second, T + 1000.0, false)).0, Reason::AttemptLimit);
}

#[test]
fn a_turn_that_a_hook_has_held_for_over_forty_milliseconds_is_checked_with_the_store() {
    for (ms, expected) in [(40.0, Action::Send), (41.0, Action::Exchange(None))] {
        assert_eq!(admitted(&fleet(), get(), hooked()).step(T + ms, Input::Done), expected);
    }
}

#[test]
fn a_busy_process_waits_on_for_the_store_and_then_asks_it_again() {
    let stage = fleet();
    let call = &mut stage.call(within(100_000.0), Setup::default(), T);
    let first = call.start();
    assert_eq!((call.step(T + 900.0, Input::Timer), call.until), (Action::Continue, T + 950.0));
    let second = reply(call, first, T + 901.0, true);
    assert_eq!(reply(call, second, T + 902.0, true), Action::Send);
}
