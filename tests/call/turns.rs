//! From the host's queue to the moment when a request leaves.

use crate::script::*;
use forbear::call::{Action, Event, Input, Setup, Target};
use forbear::host::{Endpoint, Limits};
use forbear::retry::{Policy, Reason};

const BEFORE_FIRST: Action = Action::BeforeAttempt { attempt: 1, last_status: None };

fn item(stage: &Stage, policy: Policy, has_started: bool) -> Script<'_> {
    let mut call = stage.call(policy, Setup::default(), T);
    call.item = Some(Item { has_started, ..Item::default() });
    call
}

#[test]
fn a_pause_is_waited_out_and_counted_and_costs_the_default_budget_nothing() {
    let stage = Stage::default();
    stage.meet(T, 429, "retry-after:80");
    let call = &mut stage.call(get(), Setup::default(), T);
    assert_eq!((call.start(), call.wait()), (Action::Wait, (Action::Send, 80_000.0)));
    assert_eq!(call.call.operation.remaining_ms(call.now), 60_000.0);
    assert_eq!(ending(call.answer(call.now, 200, "")).outcome.waited_ms, 80_000.0);
}

#[test]
fn a_turn_that_comes_too_late_defers_the_call_until_then() {
    let stage = Stage::with(Limits { requests_per_second: 0.1, ..Limits::default() });
    stage.meet(T, 200, "");
    assert_eq!(
        stop(stage.call(within(5000.0), Setup::default(), T + 1000.0).start()),
        (Reason::Deferred, Some(9000.0))
    );
}

#[test]
fn max_wait_ends_a_wait_for_a_permit() {
    let stage = Stage::with(Limits { concurrency: 1, ..Limits::default() });
    stage.sent(get(), Setup::default(), T);
    let call = &mut stage.call(Policy { max_wait_ms: 500.0, ..get() }, Setup::default(), T);
    call.start();
    assert_eq!((stop(call.tick()), call.now), ((Reason::Deferred, Some(0.0)), T + 500.0));
}

#[test]
fn a_call_with_less_time_than_the_host_needs_is_sent_only_while_its_budget_is_fresh() {
    for (spent_ms, is_sent) in [(99.0, true), (101.0, false)] {
        let stage = Stage::default();
        stage.sent(get(), Setup::default(), T - 5000.0).answer(T, 200, "");
        let action = stage.call(within(1000.0), Setup::default(), T).step(T + spent_ms, Input::Done);
        assert_eq!(action == Action::Send, is_sent);
    }
}

#[test]
fn a_spent_quota_of_one_part_of_an_api_holds_only_that_part() {
    let stage = Stage::default();
    let call = |path| {
        let target = Target { endpoint: Endpoint::of(path), ..stage.target("a") };
        let mut call = stage.call_to(target, get(), Setup::default(), T);
        (call.start(), call)
    };
    for (path, resource, remaining) in [("/users", "core", 50), ("/search", "search", 0)] {
        let quota = format!("x-ratelimit-resource:{resource}\nx-ratelimit-remaining:{remaining}\nx-ratelimit-reset:30");
        call(path).1.answer(T, 200, &quota);
    }
    assert_eq!([call("/search").0, call("/users").0], [Action::Wait, Action::Send]);
}

#[test]
fn a_hook_that_outlasts_the_budget_or_the_start_of_a_pause_is_followed_by_no_request() {
    let stage = Stage::default();
    let [mut late, mut paused] = [(); 2].map(|()| stage.call(within(5000.0), hooked(), T));
    assert_eq!([late.start(), paused.start()], [BEFORE_FIRST; 2]);
    stage.meet(T, 429, "retry-after:1");
    assert_eq!((paused.step(T + 10.0, Input::Done), paused.wait()), (Action::Wait, (BEFORE_FIRST, 1000.0)));
    // The last timer is real, so an injected clock may not have reached the deadline.
    while late.until < T + 5000.0 {
        late.tick();
    }
    assert_eq!(stop(late.step(late.now, Input::Timer)).0, Reason::BudgetExhausted);
}

#[test]
fn requests_whose_hooks_end_together_still_leave_at_the_rate() {
    let stage = Stage::with(Limits { requests_per_second: 2.0, ..Limits::default() });
    let [mut first, mut second] = [(); 2].map(|()| stage.call(get(), hooked(), T));
    assert_eq!([first.start(), second.start(), second.wait().0], [BEFORE_FIRST, Action::Wait, BEFORE_FIRST]);
    assert_eq!([&mut first, &mut second].map(|call| call.step(T + 900.0, Input::Done)), [Action::Send, Action::Sleep]);
    // A timer may be 25 ms late.
    assert_eq!(second.wait(), (Action::Send, 1375.0));
    assert_eq!(second.call.operation.remaining_ms(second.now), 60_000.0 - 400.0);
}

#[test]
fn only_a_new_item_passes_a_full_queue_and_waits_without_spending_its_budget() {
    let stage = Stage::with(Limits { concurrency: 1, max_queue: 0, ..Limits::default() });
    let holder = &mut stage.sent(get(), Setup::default(), T);
    assert_eq!(stop(item(&stage, within(500.0), true).start()).0, Reason::QueueFull);
    let new = &mut item(&stage, within(500.0), false);
    assert_eq!(new.start(), Action::Wait);
    holder.step(T + 900.0, Input::Aborted);
    assert_eq!((new.step(T + 900.0, Input::Woken), new.until), (Action::Send, T + 1400.0));
}

#[test]
fn a_collection_hears_which_attempts_are_retries_and_which_failed() {
    let stage = Stage::default();
    let call = &mut item(&stage, get(), false);
    call.start();
    call.answer(T, 500, "");
    call.wait();
    call.answer(call.now, 200, "");
    let item = call.item.as_ref().unwrap();
    assert_eq!([&item.asked_as_retry, &item.failed], [&[false, true], &[true, false]]);
}

#[test]
fn a_host_that_is_paused_or_silent_for_a_second_makes_room_in_a_collection() {
    for is_answering in [false, true] {
        let stage = Stage::default();
        let call = &mut item(&stage, get(), true);
        assert_eq!((call.start(), call.count(Event::Room)), (Action::Send, 0));
        stage.meet(T + 1.0, if is_answering { 200 } else { 500 }, "");
        call.tick();
        assert_eq!(call.count(Event::Room), usize::from(!is_answering));
    }
    let stage = Stage::default();
    stage.meet(T, 429, "retry-after:5");
    let call = &mut item(&stage, get(), true);
    assert_eq!((call.start(), call.count(Event::Room)), (Action::Wait, 1));
}

#[test]
fn while_one_call_that_timed_out_is_retried_another_lets_newer_calls_go_first() {
    let stage = Stage::with(Limits { concurrency: 2, adaptive: false, ..Limits::default() });
    let [mut first, mut second] = [(); 2].map(|()| stage.sent(timing_out(500.0), Setup::default(), T));
    assert_eq!([first.tick(), second.tick()], [Action::Sleep, Action::Sleep]);
    let holder = &mut stage.sent(get(), Setup::default(), T + 500.0);
    let newer = &mut stage.call(get(), Setup::default(), T + 750.0);
    assert_eq!([first.tick(), second.tick(), newer.start()], [Action::Send, Action::Wait, Action::Wait]);
    holder.answer(T + 800.0, 200, "");
    assert_eq!([&mut second, newer].map(|call| call.step(T + 800.0, Input::Woken)), [Action::Wait, Action::Send]);
}
