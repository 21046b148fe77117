//! A GET that succeeded before, sent again in a call's turn.

use crate::script::*;
use forbear::call::{Action, Event, Failure, Input, Setup, Target};
use forbear::retry::{Policy, Reason};

/// A host that has served a page and then failed seven, so that its next request is the canary.
fn in_doubt() -> Stage {
    let stage = Stage::default();
    stage.meet(T - 100.0, 200, "");
    (0..7).for_each(|_| stage.meet(T, 500, ""));
    stage
}

fn sending(stage: &Stage, policy: Policy) -> Script<'_> {
    let mut call = stage.call(policy, Setup::default(), T);
    assert_eq!(call.start(), Action::SendCanary);
    call
}

#[test]
fn only_a_get_that_may_be_repeated_and_had_a_2xx_is_kept() {
    let cases = [("GET", get(), 200, 1), ("PUT", get(), 200, 0), ("GET", post(), 200, 0), ("GET", get(), 304, 0)];
    for (method, policy, status, kept) in cases {
        let stage = Stage::default();
        let call = &mut stage.call_to(Target { method: method.into(), ..stage.target("a") }, policy, reading(), T);
        call.start();
        call.answer(T, status, "");
        assert_eq!(call.count(Event::KeepCanary), kept);
    }
}

#[test]
fn a_canary_clears_the_host_if_it_is_served_but_not_with_a_401() {
    for (status, is_cleared) in [(200, true), (401, false)] {
        let stage = in_doubt();
        let call = &mut sending(&stage, get());
        assert_eq!((call.answer(T, status, ""), call.count(Event::EndCanary)), (Action::Send, 1));
        assert_eq!(
            (stage.host("a").status().stats(T).trouble.is_none(), call.call.operation.attempts()),
            (is_cleared, 1)
        );
    }
}

#[test]
fn a_wait_that_comes_with_a_canarys_error_is_obeyed() {
    let stage = in_doubt();
    let call = &mut sending(&stage, get());
    let failure = Failure { response: Some(head(429, "retry-after:5")), ..Failure::default() };
    assert_eq!((call.step(T, Input::Error(Box::new(failure))), call.wait()), (Action::Wait, (Action::Send, 5000.0)));
}

#[test]
fn a_canary_that_hangs_counts_against_the_host_unless_the_budget_cut_it_short() {
    for (policy, ends_at, silent_ms) in [(timing_out(500.0), 500.0, 500.0), (within(400.0), 400.0, 0.0)] {
        let stage = in_doubt();
        let call = &mut sending(&stage, policy);
        call.tick();
        assert_eq!((call.now - T, stage.host("a").latency().silent_ms()), (ends_at, silent_ms));
    }
}

#[test]
fn a_canary_is_prepared_by_the_hook_and_not_sent_into_a_pause_that_began_meanwhile() {
    for is_paused in [false, true] {
        let stage = Stage::default();
        stage.meet(T - 100.0, 200, "");
        let other = &mut stage.sent(once(), Setup::default(), T - 1.0);
        (0..7).for_each(|_| stage.meet(T, 500, ""));
        let call = &mut stage.call(get(), hooked(), T);
        assert_eq!(call.start(), Action::BeforeCanary);
        if is_paused {
            other.answer(T, 429, "retry-after:5");
        }
        assert_eq!(call.step(T, Input::Done), if is_paused { Action::Wait } else { Action::SendCanary });
    }
}

#[test]
fn the_last_attempt_of_a_retried_call_is_not_spent_on_a_host_that_is_down() {
    for (attempts, expected) in [(2, Action::SendCanary), (3, Action::Send)] {
        let stage = Stage::default();
        stage.meet(T - 100.0, 200, "");
        let call = &mut stage.sent(Policy { attempts, ..get() }, Setup::default(), T);
        call.answer(T, 500, "");
        (0..6).for_each(|_| stage.meet(T, 500, ""));
        let other = &mut sending(&stage, once());
        other.answer(T, 500, "");
        assert_eq!(other.wait().0, Action::Send, "a first attempt is at no risk");
        assert_eq!(stop(other.answer(other.now, 500, "")).0, Reason::AttemptLimit);
        assert_eq!(call.wait().0, expected);
    }
}

#[test]
fn a_403_defers_its_call_once_the_canary_has_shown_a_block_and_a_404_does_not() {
    for (status, expected) in [(403, (Reason::Deferred, Some(60_000.0))), (404, (Reason::NotRetryable, None))] {
        let stage = Stage::default();
        stage.meet(T - 100.0, 200, "");
        let call = &mut stage.sent(get(), Setup::default(), T - 1.0);
        (0..7).for_each(|_| stage.meet(T, 403, ""));
        sending(&stage, get()).answer(T, 403, "");
        assert_eq!(stop(call.answer(T, status, "")), expected);
    }
}
