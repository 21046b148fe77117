//! Continuing a body that broke off.

use crate::script::*;
use forbear::call::{Action, Body, BodyFacts, Event, Input, Target};
use forbear::retry::{Policy, Reason};

const SIZE: f64 = 6400.0;

fn facts(bytes: f64) -> BodyFacts {
    BodyFacts { bytes, is_starved: true, headers: format!("etag:\"1\"\ncontent-length:{SIZE}"), url: String::new() }
}

fn break_off(call: &mut Script, facts: BodyFacts) -> Action {
    call.state.note_body(facts);
    call.step(call.now, Input::Body(Body::Interrupted(chain("ECONNRESET"))))
}

/// Sends the next request, and answers it with the rest from `offset`.
fn send_rest(call: &mut Script, status: u16, offset: f64) -> Action {
    assert_eq!(call.wait().0, Action::Send);
    let headers = format!("etag:\"1\"\ncontent-range:bytes {offset}-{}/{SIZE}", SIZE - 1.0);
    call.state.note_body(BodyFacts { headers, ..BodyFacts::default() });
    call.answer(call.now, status, "")
}

fn broken_at(stage: &Stage, bytes: f64, policy: Policy) -> Script<'_> {
    let mut call = stage.sent(policy, reading(), T);
    call.answer(T, 200, "");
    assert_eq!(break_off(&mut call, facts(bytes)), Action::Sleep);
    call
}

#[test]
fn a_body_is_continued_from_where_it_broke_off_and_each_byte_counts_once() {
    let stage = Stage::default();
    let call = &mut broken_at(&stage, 1000.0, get());
    assert_eq!(call.state.range(), Some((1000.0, "\"1\"")));
    assert_eq!(send_rest(call, 206, 1000.0), Action::ReadRest { size: SIZE });
    call.state.note_body(facts(SIZE));
    let outcome = ending(call.step(call.now, Input::Body(Body::Record))).outcome;
    assert_eq!((outcome.reason, outcome.status, call.count(Event::AbandonRead)), (Reason::Ok, Some(200), 0));
    assert_eq!(stage.client.borrow().hosts().next().unwrap().bytes, SIZE);
}

#[test]
fn an_answer_that_is_not_the_rest_is_never_joined_to_the_start() {
    let cases = [(206, 999.0, Action::Sleep), (416, 1000.0, Action::Sleep), (200, 1000.0, Action::Read)];
    for (status, offset, expected) in cases {
        let stage = Stage::default();
        let call = &mut broken_at(&stage, 1000.0, get());
        assert_eq!((send_rest(call, status, offset), call.state.range()), (expected, None));
    }
    let stage = Stage::default();
    let call = &mut broken_at(&stage, 1000.0, get());
    send_rest(call, 200, 0.0);
    assert_eq!(call.count(Event::AbandonRead), 1);
}

#[test]
fn only_a_get_that_waits_for_the_middle_of_a_200_is_continued() {
    let cases = [
        ("PUT", 200, facts(1000.0)),
        ("GET", 203, facts(1000.0)),
        ("GET", 200, facts(0.0)),
        ("GET", 200, facts(SIZE)),
        ("GET", 200, BodyFacts { is_starved: false, ..facts(1000.0) }),
    ];
    for (method, status, facts) in cases {
        let stage = Stage::default();
        let call = &mut stage.call_to(Target { method: method.into(), ..stage.target("a") }, get(), reading(), T);
        call.start();
        call.answer(T, status, "");
        assert_eq!((break_off(call, facts), call.state.range()), (Action::EndRead, None));
    }
}

#[test]
fn an_attempt_that_gets_a_sixty_fourth_further_is_not_counted() {
    for (bytes, goes_on) in [(1100.0, true), (1099.0, false)] {
        let stage = Stage::default();
        let call = &mut broken_at(&stage, 1000.0, Policy { attempts: 2, ..get() });
        send_rest(call, 206, 1000.0);
        break_off(call, facts(1000.0));
        send_rest(call, 206, 1000.0);
        assert_eq!(break_off(call, facts(bytes)) == Action::Sleep, goes_on);
    }
}

#[test]
fn a_download_that_must_start_afresh_gets_credit_again_three_times_and_only_if_it_was_continued() {
    for (status, expected) in [(206, 3), (500, 0)] {
        let stage = Stage::default();
        let call = &mut broken_at(&stage, 1000.0, Policy { attempts: 20, ..within(f64::INFINITY) });
        for _ in 0..5 {
            if send_rest(call, status, 1000.0) != Action::Sleep {
                break_off(call, facts(1000.0));
            }
            assert_eq!(send_rest(call, 200, 0.0), Action::Read);
            break_off(call, facts(1000.0));
        }
        assert_eq!(call.call.operation.policy.attempts - 21, expected);
    }
}

#[test]
fn a_body_that_stalls_after_progress_costs_the_default_budget_nothing() {
    let stage = Stage::default();
    let call = &mut stage.sent(Policy { attempt_timeout_ms: None, has_default_timeout: false, ..get() }, reading(), T);
    call.answer(T + 1000.0, 200, "");
    call.state.note_body(facts(1000.0));
    assert_eq!(call.wait(), (Action::Sleep, 60_000.0));
    assert_eq!((call.call.operation.remaining_ms(call.now), call.count(Event::AbandonRead)), (59_000.0, 0));
}
