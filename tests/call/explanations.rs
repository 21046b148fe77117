//! The words of a client's errors, for calls that really ended so.

use crate::script::*;
use forbear::call::{Action, Input, Setup, explain};
use forbear::host::{Cost, Limits};
use forbear::retry::Policy;

fn words(call: &Script, action: Action) -> String {
    let units = ["images".into(), "tokens".into()];
    explain(&ending(action).outcome, &call.call.operation.policy, &call.state.circumstances, "noon", &units)
}

fn words_at_last(mut call: Script) -> String {
    let action = call.wait().0;
    words(&call, action)
}

#[test]
fn a_timeout_names_the_option_that_ran_out() {
    let policy = Policy { attempts: 1, body_timeout_ms: Some(5000.0), ..timing_out(500.0) };
    let cases = [
        (policy.clone(), false, "attempt limit reached:", "attemptTimeoutMs"),
        (policy.clone(), true, "attempt limit reached:", "bodyTimeoutMs"),
        (Policy { body_timeout_ms: None, ..policy }, true, "attempt limit reached:", "attemptTimeoutMs"),
        (within(500.0), false, "retry budget exhausted: budgetMs ran out, and", "budgetMs"),
    ];
    for (policy, has_headers, lead, option) in cases {
        let stage = Stage::default();
        let mut call = stage.sent(policy, reading(), T);
        if has_headers {
            call.answer(T, 200, "");
        }
        assert_eq!(
            words_at_last(call),
            format!("{lead} the last attempt timed out; raise {option} to allow it longer")
        );
    }
}

#[test]
fn the_attempt_limit_tells_of_the_last_attempt_if_there_was_one() {
    let stage = Stage::default();
    let call = &mut stage.sent(once(), reading(), T);
    let action = call.answer(T, 500, "");
    assert_eq!(words(call, action), "attempt limit reached: the last attempt met status 500");
    let call = &mut stage.call(Policy { attempts: 0, ..get() }, reading(), T);
    let action = call.start();
    assert_eq!(words(call, action), "no attempts configured");
}

#[test]
fn a_deferral_names_the_pause_and_the_option_that_was_too_short() {
    for (policy, option) in [(within(5000.0), "budgetMs"), (Policy { max_wait_ms: 5000.0, ..get() }, "maxWaitMs")] {
        let stage = Stage::default();
        let call = &mut stage.sent(policy, reading(), T);
        let action = call.answer(T, 429, "retry-after:10");
        let expected = format!(
            "retry budget exhausted: the host is paused until noon; the last attempt met status 429. \
            Try again later, or pass {option}: Infinity to wait"
        );
        assert_eq!(words(call, action), expected);
    }
}

#[test]
fn a_call_that_finds_no_room_says_what_was_in_its_way() {
    let stage = Stage::with(Limits { concurrency: 1, max_queue: 1, ..Limits::default() });
    stage.sent(get(), reading(), T);
    let [mut waiter, mut latecomer] = [(); 2].map(|()| stage.call(within(500.0), reading(), T));
    assert_eq!(waiter.start(), Action::Wait);
    let action = latecomer.start();
    assert_eq!(
        words(&latecomer, action),
        "too many calls are waiting for this host: start fewer at once, use collect, or raise perHost.maxQueue"
    );
    let action = waiter.step(T + 500.0, Input::Timer);
    assert_eq!(
        words(&waiter, action),
        "retry budget exhausted: the calls ahead of it, by age or by priority, leave no turn in time; \
        nothing was sent. Raise budgetMs to wait"
    );
}

#[test]
fn a_cost_above_the_whole_limit_is_named_by_its_unit() {
    let (stage, mut cost) = (Stage::default(), Cost::UNSTATED);
    stage.meet(T, 200, "x-ratelimit-limit-tokens:100\nx-ratelimit-remaining-tokens:90\nx-ratelimit-reset-tokens:1s");
    cost.set("tokens", 101.0);
    let call = &mut stage.call(get(), Setup { cost, ..reading() }, T);
    let action = call.start();
    assert_eq!(
        words(call, action),
        "request is not retryable: cost.tokens is above the host's whole limit of 100; make the call smaller"
    );
}
