//! Continuing a body that broke off.

use crate::script::*;
use forbear::call::{Action, Body, Event, Input, Progress, RecordRules, ResponseFacts, Setup, Target, Version};
use forbear::retry::{Policy, Reason};

const SIZE: f64 = 6400.0;

fn facts(bytes: f64) -> Progress {
    Progress { bytes, ..Progress::default() }
}

fn response(headers: String) -> ResponseFacts {
    ResponseFacts { headers, ..ResponseFacts::default() }
}

fn first() -> ResponseFacts {
    response(format!("etag:\"1\"\ncontent-length:{SIZE}"))
}

fn break_off(call: &mut Script, progress: Progress) -> Action {
    call.state.note_body(progress, first());
    call.step(call.now, Input::Body(Body::Interrupted(chain("ECONNRESET"))))
}

fn answer_with(call: &mut Script, status: u16, range: &str) -> Action {
    call.state.note_response(response(format!("etag:\"1\"\ncontent-range:bytes {range}")));
    call.answer(call.now, status, "")
}

/// Sends the next request, and answers it with the rest from `offset`.
fn send_rest(call: &mut Script, status: u16, offset: f64) -> Action {
    assert_eq!(call.wait().0, Action::Send);
    answer_with(call, status, &format!("{offset}-{}/{SIZE}", SIZE - 1.0))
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
    call.state.note_body(facts(SIZE), first());
    let outcome = ending(call.step(call.now, Input::Body(Body::Record))).outcome;
    assert_eq!((outcome.reason, outcome.status, call.count(Event::AbandonRead)), (Reason::Ok, Some(200), 0));
    assert_eq!(stage.client.borrow().hosts().next().unwrap().bytes, SIZE);
}

#[test]
fn an_answer_that_is_not_the_rest_is_never_joined_to_the_start() {
    let cases = [(206, 999.0, Action::Send), (416, 1000.0, Action::Send), (200, 999.0, Action::Send)];
    for (status, offset, expected) in cases {
        let stage = Stage::default();
        let call = &mut broken_at(&stage, 1000.0, get());
        assert_eq!((send_rest(call, status, offset), call.state.range()), (expected, None));
        assert_eq!(call.call.operation.attempts(), 2, "asking afresh is no new attempt");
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
        ("GET", 200, Progress { is_whole: true, ..facts(1000.0) }),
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
    call.state.note_body(facts(1000.0), first());
    assert_eq!(call.wait(), (Action::Sleep, 60_000.0));
    assert_eq!((call.call.operation.remaining_ms(call.now), call.count(Event::AbandonRead)), (59_000.0, 0));
}

#[test]
fn a_stored_body_is_continued_through_short_parts_in_one_attempt() {
    let stage = Stage::default();
    let stored = Version::of(&first()).map(|version| (version, 1000.0));
    let setup = Setup { record: Some(RecordRules { stored, ..RecordRules::default() }), ..Setup::default() };
    let call = &mut stage.sent(once(), setup, T);
    assert_eq!(call.state.range(), Some((1000.0, "\"1\"")));
    assert_eq!(answer_with(call, 206, "1000-2999/6400"), Action::Read);
    assert_eq!(call.state.body_plan().unwrap().kept_bytes, 1000.0);
    assert_eq!(break_off(call, facts(3000.0)), Action::Send);
    assert_eq!(answer_with(call, 206, "3000-6399/*"), Action::ReadRest { size: SIZE });
    let outcome = ending(call.step(T, Input::Body(Body::Record))).outcome;
    assert_eq!((outcome.reason, outcome.status, outcome.attempts), (Reason::Ok, Some(200), 1));
}

#[test]
fn a_body_of_unknown_size_ends_only_when_more_is_refused() {
    for (stated, expected) in [("*/1050", Action::ReadRest { size: 1050.0 }), ("*/50", Action::Send)] {
        let stage = Stage::default();
        let stored = Version::of(&response("etag:\"1\"".into())).map(|version| (version, 1000.0));
        let setup = Setup { record: Some(RecordRules { stored, ..RecordRules::default() }), ..Setup::default() };
        let call = &mut stage.sent(once(), setup, T);
        answer_with(call, 206, "1000-1049/*");
        assert_eq!(break_off(call, facts(1050.0)), Action::Send);
        assert_eq!((answer_with(call, 416, stated), call.state.range()), (expected, None));
    }
}
