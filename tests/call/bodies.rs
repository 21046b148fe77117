//! Turning a response into a record.

use crate::script::*;
use forbear::call::{Action, Body, Event, Input, Refusal, Setup};
use forbear::retry::{Category, Reason};

const SLOW_DOWN: Refusal = Refusal { retry: false, is_rate_limit: true, wait_ms: None };
const TRY_AGAIN: Refusal = Refusal { retry: true, is_rate_limit: false, wait_ms: None };

fn refuse(call: &mut Script, headers: &str, refusal: Refusal) -> Action {
    assert_eq!(call.answer(call.now, 200, headers), Action::Read);
    call.step(call.now, Input::Body(Body::Refused(refusal)))
}

#[test]
fn only_a_success_or_an_accepted_status_is_read() {
    for (status, is_read) in [(200, true), (206, true), (404, true), (410, false), (304, false)] {
        let stage = Stage::default();
        let call = &mut stage.sent(get(), reading(), T);
        call.state.accept(404);
        assert_eq!(call.answer(T, status, "") == Action::Read, is_read, "{status}");
    }
}

#[test]
fn a_refused_body_is_retried_only_if_the_refusal_says_so() {
    let cases = [
        (Refusal::default(), Reason::InvalidContent, Category::Content),
        (TRY_AGAIN, Reason::AttemptLimit, Category::Content),
        (SLOW_DOWN, Reason::AttemptLimit, Category::RateLimited),
    ];
    for (refusal, reason, category) in cases {
        let outcome = ending(refuse(&mut Stage::default().sent(once(), reading(), T), "", refusal)).outcome;
        assert_eq!((outcome.reason, outcome.category), (reason, Some(category)));
    }
}

#[test]
fn a_refused_body_waits_as_it_says_or_else_as_its_headers_do_and_only_a_rate_limit_pauses_the_host() {
    let cases = [
        (Refusal { wait_ms: Some(3000.0), ..SLOW_DOWN }, 3000.0, 3000.0),
        (Refusal { wait_ms: Some(0.0), ..SLOW_DOWN }, 2000.0, 2000.0),
        (TRY_AGAIN, 2000.0, 0.0),
    ];
    for (refusal, wait_ms, pause_ms) in cases {
        let stage = Stage::default();
        let call = &mut stage.sent(get(), reading(), T);
        assert_eq!((refuse(call, "retry-after:2", refusal), call.until), (Action::Sleep, T + wait_ms));
        assert_eq!(stage.host("a").status().stats(T).paused_until.unwrap_or(T), T + pause_ms);
    }
}

#[test]
fn once_a_host_has_hidden_a_refusal_in_a_success_its_successes_count_only_when_read() {
    for (status, refusal, is_held_back) in [(200, SLOW_DOWN, true), (200, TRY_AGAIN, false), (429, SLOW_DOWN, false)] {
        let stage = Stage::default();
        let first = &mut stage.sent(once(), reading(), T);
        ending(if status == 200 { refuse(first, "", refusal) } else { first.answer(T, status, "") });
        let is_heard = |at| stage.host("a").latency().answered_at() == at;

        let call = &mut stage.sent(once(), reading(), T + 1000.0);
        call.answer(T + 1100.0, 200, "");
        assert_eq!(is_heard(T + 1100.0), !is_held_back);
        call.step(T + 1200.0, Input::Body(Body::Refused(Refusal { wait_ms: Some(9000.0), ..TRY_AGAIN })));
        assert_eq!(is_heard(T + 1200.0), is_held_back, "a bad page is still an answer, and no pause");

        stage.sent(once(), Setup::default(), T + 3000.0).answer(T + 3100.0, 200, "");
        assert!(is_heard(T + 3100.0));
    }
}

#[test]
fn a_reading_is_abandoned_if_its_time_runs_out_or_its_call_is_aborted() {
    let broken = Input::Body(Body::Broken(chain("ECONNRESET")));
    for (input, abandoned) in [(Input::Timer, 1), (Input::Aborted, 1), (Input::Body(Body::Record), 0), (broken, 0)] {
        let stage = Stage::default();
        let call = &mut stage.sent(within(500.0), reading(), T);
        call.answer(T, 200, "");
        ending(call.step(T + 500.0, input));
        assert_eq!((call.count(Event::AbandonRead), stage.host("a").status().stats(T).in_flight), (abandoned, 0));
    }
}
