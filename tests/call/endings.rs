//! What the caller gets at the end of a call, and what its outcome says.

use crate::script::*;
use forbear::call::{Action, Body, Call, Delivery, Direct, Event, Failure, Hooks, Input, Setup};
use forbear::retry::{Category, ErrorChain, ErrorLink, Operation, Outcome, Peer, Policy, Reason};

/// A call of retryGet's, whose request has left with all of its budget.
fn direct(policy: Policy, hooks: Hooks) -> Call {
    let mut call = Call::new(Operation::new(policy, T), hooks);
    assert_eq!(call.step(Input::Done, T, &mut Direct), Action::Send.until(T + 12_000.0));
    call
}

#[test]
fn a_client_gives_a_response_a_record_or_an_error_of_its_own() {
    let aborted = Failure { error: ErrorChain::of(&[["AbortError", "", ""]]), ..Failure::default() };
    let cases = [
        (Setup::default(), Input::Response(head(404, "")), Delivery::Response, false),
        (Setup::default(), Input::Response(head(503, "")), Delivery::Response, false),
        (reading(), Input::Response(head(404, "")), Delivery::RetryError, true),
        (Setup::default(), error("ECONNRESET"), Delivery::WrappedError, true),
        (Setup::default(), Input::Error(Box::new(aborted)), Delivery::AttemptError, false),
    ];
    for (setup, input, expected, is_retry_error) in cases {
        let delivery = ending(Stage::default().sent(once(), setup, T).step(T, input)).delivery;
        assert_eq!((delivery, delivery.is_retry_error()), (expected, is_retry_error));
    }
    let stage = Stage::default();
    let call = &mut stage.sent(get(), reading(), T);
    assert_eq!(call.answer(T, 200, ""), Action::Read);
    assert_eq!(ending(call.step(T, Input::Body(Body::Record))).delivery, Delivery::Record);
}

#[test]
fn an_error_is_passed_on_after_the_last_attempt_but_not_when_the_wait_is_too_long() {
    for (attempts, expected) in [(1, Delivery::AttemptError), (2, Delivery::RetryError)] {
        let call = &mut direct(Policy { attempts, ..Policy::default() }, Hooks::default());
        let mut step = call.step(error("ECONNRESET"), T + 11_900.0, &mut Direct);
        if attempts > 1 {
            step = call.step(Input::Number(1.0), T + 11_900.0, &mut Direct);
        }
        assert_eq!(ending(step.action).delivery, expected);
    }
}

#[test]
fn a_nested_call_that_gave_up_ends_this_one_with_what_it_met() {
    let inner = Outcome {
        category: Some(Category::Server),
        eligible_in_ms: Some(500.0),
        ..outcome(Reason::AttemptLimit, Some(503))
    };
    let failure = Input::Error(Box::new(Failure { nested: Some(inner), ..Failure::default() }));
    let step = direct(Policy::default(), Hooks::default()).step(failure, T, &mut Direct);
    assert_eq!(ending(step.action).outcome, inner);
}

#[test]
fn a_sleep_option_that_outlasts_the_budget_is_followed_by_no_request() {
    let call = &mut direct(Policy::default(), Hooks { sleep: true, ..Hooks::default() });
    call.step(Input::Response(head(503, "")), T, &mut Direct);
    assert_eq!(call.step(Input::Number(1.0), T, &mut Direct), Action::CallSleep { ms: 250.0 }.until(T + 12_000.0));
    // The timer is real, so an injected clock may not have moved.
    assert_eq!(stop(call.step(Input::Timer, T, &mut Direct).action), (Reason::BudgetExhausted, Some(0.0)));
}

#[test]
fn an_abort_counts_the_part_of_the_sleep_that_has_passed() {
    let stage = Stage::default();
    let call = &mut stage.sent(get(), Setup::default(), T);
    assert_eq!(call.answer(T, 500, ""), Action::Sleep);
    let Outcome { reason, status, waited_ms, .. } = ending(call.step(T + 100.0, Input::Aborted)).outcome;
    assert_eq!((reason, status, waited_ms), (Reason::Aborted, Some(500), 100.0));
}

#[test]
fn a_failure_that_is_not_retryable_always_has_a_category() {
    let cases = [
        (Input::HookFailed, Reason::NotRetryable, Some(Category::Unknown)),
        (error("ERR_TOO_MANY_REDIRECTS"), Reason::NotRetryable, Some(Category::BadRequest)),
        (error("HPE_HEADER_OVERFLOW"), Reason::NotRetryable, Some(Category::Content)),
        (Input::Aborted, Reason::Aborted, None),
    ];
    for (input, reason, category) in cases {
        let outcome = ending(Stage::default().sent(get(), Setup::default(), T).step(T, input)).outcome;
        assert_eq!((outcome.reason, outcome.category), (reason, category));
    }
}

#[test]
fn a_post_is_repeated_after_a_refused_connection_unless_that_was_to_another_server() {
    for (port, is_repeated) in [(80, true), (81, false)] {
        let link = ErrorLink { code: "ECONNREFUSED".into(), port: Some(port), ..ErrorLink::default() };
        let peer = Some(Peer { host: "a".into(), port: 80 });
        let failure = Input::Error(Box::new(Failure { error: ErrorChain(vec![link]), peer, ..Failure::default() }));
        assert_eq!(Stage::default().sent(post(), Setup::default(), T).step(T, failure) == Action::Sleep, is_repeated);
    }
}

#[test]
fn a_last_response_that_the_caller_gets_is_not_released() {
    let stage = Stage::default();
    let call = &mut stage.sent(Policy { attempts: 2, ..get() }, Setup::default(), T);
    call.answer(T, 500, "");
    assert_eq!((call.wait(), call.count(Event::Discard)), ((Action::Send, 250.0), 1));
    call.answer(T + 250.0, 500, "");
    assert_eq!(call.count(Event::Discard), 1);
}

#[test]
fn an_attempt_of_retry_gets_that_runs_out_of_time_is_aborted() {
    let call = &mut direct(Policy::default(), Hooks::default());
    let ending = ending(call.step(Input::Timer, T + 12_000.0, &mut Direct).action);
    assert_eq!((ending.outcome.reason, ending.delivery), (Reason::BudgetExhausted, Delivery::AttemptError));
    assert_eq!(call.take_events(), [Event::TimedOut]);
}
