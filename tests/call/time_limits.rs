//! How long an attempt and its body may take.

use crate::script::*;
use forbear::call::{Action, Input, LeastSpeed, Progress, Setup};
use forbear::host::Limits;
use forbear::retry::{Policy, Reason};

/// How long each attempt of a call that is never answered takes. The call's request has left.
fn attempt_times(call: &mut Script) -> Vec<f64> {
    let mut times = Vec::new();
    loop {
        let sent_at = call.now;
        let action = call.wait().0;
        times.push(call.now - sent_at);
        if action != Action::Sleep || call.wait().0 != Action::Send {
            return times;
        }
    }
}

/// When a body that grows by so much each second is given up, and why.
fn body_ends(policy: Policy, bytes_per_second: f64, stalls_at: f64) -> (f64, Reason) {
    let stage = Stage::default();
    let call = &mut stage.sent(Policy { attempts: 1, ..policy }, reading(), T);
    call.answer(T + 1000.0, 200, "");
    loop {
        let bytes = bytes_per_second * (call.until - T).min(stalls_at) / 1000.0;
        call.state.note_body(Progress { bytes, ..Progress::default() }, Default::default());
        if let Action::Finish(ending) = call.tick() {
            return (call.now - T, ending.outcome.reason);
        }
    }
}

#[test]
fn the_default_limits_grow_to_three_times_the_usual_answer() {
    let stage = Stage::default();
    stage.sent(get(), Setup::default(), T).answer(T + 10_000.0, 200, "");
    let call = &mut stage.sent(once(), Setup::default(), T + 10_000.0);
    assert_eq!(call.call.operation.policy.budget_ms, 90_000.0);
    assert_eq!(attempt_times(call), [30_000.0]);
}

#[test]
fn a_silent_host_gets_twice_as_long_each_time_but_no_more_than_the_budget() {
    let times = |policy| attempt_times(&mut Stage::default().sent(policy, Setup::default(), T));
    assert_eq!(times(within(f64::INFINITY)), [20_000.0, 40_000.0, 80_000.0, 160_000.0]);
    assert_eq!(times(within(50_000.0)), [20_000.0, 29_750.0]);
    assert_eq!(times(timing_out(500.0)), [500.0; 4]);
}

#[test]
fn a_page_that_times_out_while_others_are_served_gets_twice_the_time_and_budget() {
    for (other_status, budget_ms) in [(200, 120_000.0), (500, 60_000.0)] {
        let stage = Stage::default();
        stage.meet(T - 1.0, 200, "");
        let call = &mut stage.sent(get(), Setup::default(), T);
        stage.meet(T + 1.0, other_status, "");
        assert_eq!([call.wait(), call.wait()], [(Action::Sleep, 20_000.0), (Action::Send, 20_250.0)]);
        let policy = &call.call.operation.policy;
        assert_eq!((policy.attempt_timeout_ms, policy.budget_ms), (Some(40_000.0), budget_ms));
    }
}

#[test]
fn a_slow_answer_extends_the_attempts_beside_it_but_not_past_their_deadline() {
    for (budget_ms, expected) in
        [(25_000.0, (Reason::BudgetExhausted, 25_000.0)), (50_000.0, (Reason::AttemptLimit, 30_000.0))]
    {
        let stage = Stage::default();
        let call = &mut stage.sent(Policy { attempts: 1, ..within(budget_ms) }, Setup::default(), T);
        stage.sent(get(), Setup::default(), T).answer(T + 10_000.0, 200, "");
        let (action, at) = call.wait();
        assert_eq!((stop(action).0, at), expected);
    }
}

#[test]
fn a_hanging_attempt_makes_way_for_others_only_if_a_retry_under_default_limits_can_follow() {
    for (policy, makes_way) in [(get(), true), (once(), false), (timing_out(20_000.0), false)] {
        let stage = Stage::with(Limits { concurrency: 2, ..Limits::default() });
        let hanging = &mut stage.sent(once(), Setup::default(), T - 20_000.0);
        while hanging.until < T {
            hanging.tick();
            stage.meet(hanging.now, 200, "");
        }
        hanging.tick();

        let call = &mut stage.sent(policy, Setup::default(), T);
        stage.meet(T + 900.0, 200, "");
        stage.sent(get(), Setup::default(), T + 900.0);
        assert_eq!(stage.call(get(), Setup::default(), T + 900.0).start(), Action::Wait);
        assert_eq!(call.step(T + 1000.0, Input::Timer), if makes_way { Action::Sleep } else { Action::Continue });
    }
}

#[test]
fn a_timeout_counts_against_the_host_only_if_the_request_had_half_of_the_budget() {
    for (waited_ms, counts) in [(400.0, true), (600.0, false)] {
        let stage = Stage::default();
        let call = &mut stage.call(within(1000.0), hooked(), T);
        call.start();
        assert_eq!(call.step(T + waited_ms, Input::Done), Action::Send);
        assert_eq!(call.wait().1, 1000.0);
        assert_eq!(stage.host("a").latency().silent_ms() > 0.0, counts);
    }
}

#[test]
fn under_default_limits_a_body_goes_on_for_as_long_as_it_grows_by_256_bytes_a_second() {
    assert_eq!(body_ends(get(), 256.0, 100_000.0), (120_000.0, Reason::AttemptLimit));
    assert_eq!(body_ends(get(), 255.0, 100_000.0), (20_000.0, Reason::AttemptLimit));
    assert_eq!(body_ends(post(), 256.0, 100_000.0), (120_000.0, Reason::BudgetExhausted));
}

#[test]
fn a_limit_of_the_callers_ends_a_body_however_fast_it_grows() {
    let ends = |policy| body_ends(policy, 1e6, 1e6);
    assert_eq!(ends(timing_out(5000.0)), (5000.0, Reason::AttemptLimit));
    assert_eq!(ends(timing_out(70_000.0)), (70_000.0, Reason::AttemptLimit));
    assert_eq!(ends(within(5000.0)), (5000.0, Reason::BudgetExhausted));
    assert_eq!(ends(within(30_000.0)), (30_000.0, Reason::BudgetExhausted));
    assert_eq!(ends(Policy { body_timeout_ms: Some(5000.0), ..get() }), (6000.0, Reason::AttemptLimit));
}

#[test]
fn a_returned_body_is_checked_for_growth_only_under_default_limits() {
    let policies = [get(), within(5000.0), Policy { body_timeout_ms: Some(5000.0), ..get() }];
    assert_eq!(
        policies.each_ref().map(LeastSpeed::of_returned_body),
        [Some(LeastSpeed { ms: 20_000.0, bytes: 5120.0 }), None, None]
    );
}
