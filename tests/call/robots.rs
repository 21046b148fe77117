//! A call that obeys robots.txt.

use crate::script::*;
use forbear::call::{Action, Event, HostSettings, Input, RobotsQuery, Setup, Target};
use forbear::retry::{Category, Policy, Reason};

fn page(stage: &Stage, origin: &str) -> Target {
    Target { robots: Some(RobotsQuery { key: origin.into(), url: "http://a/page".into() }), ..stage.target("a") }
}

fn waiting(stage: &Stage, policy: Policy) -> Script<'_> {
    let mut call = stage.call_to(page(stage, "a"), policy, Setup::default(), T);
    assert_eq!((call.start(), call.count(Event::FetchRobots)), (Action::Wait, 1));
    call
}

fn serve(stage: &Stage, origin: &str, rule: &str, now: f64) {
    let text = format!("User-agent: *\n{rule}");
    stage.client.borrow_mut().robots.settle(origin, &outcome(Reason::Ok, Some(200)), text.as_bytes(), now);
}

fn fail(stage: &Stage, now: f64) {
    stage.client.borrow_mut().robots.settle("a", &outcome(Reason::AttemptLimit, Some(503)), b"", now);
}

#[test]
fn a_forbidden_page_is_not_asked_for_even_by_a_redirect() {
    let stage = Stage::default();
    serve(&stage, "a", "Disallow: /page", T);
    let redirected = &mut stage.sent(get(), Setup::default(), T);
    redirected.answer(T, 302, "");
    let first = &mut stage.call_to(page(&stage, "a"), get(), Setup::default(), T);
    for action in [first.start(), redirected.follow(page(&stage, "a"))] {
        let outcome = ending(action).outcome;
        assert_eq!((outcome.reason, outcome.category), (Reason::NotRetryable, Some(Category::Robots)));
    }
}

#[test]
fn the_wait_for_the_file_is_counted_and_costs_the_default_budget_nothing() {
    let stage = Stage::default();
    let call = &mut waiting(&stage, get());
    assert_eq!((call.tick(), call.now, call.until), (Action::Wait, T + 1000.0, T + 300_000.0));
    serve(&stage, "a", "", T + 70_000.0);
    assert_eq!(call.step(T + 70_000.0, Input::Woken), Action::Send);
    assert_eq!(call.call.operation.remaining_ms(call.now), 60_000.0);
    assert_eq!(ending(call.answer(call.now, 200, "")).outcome.waited_ms, 70_000.0);
}

#[test]
fn the_wait_for_the_file_ends_with_the_budget_or_max_wait() {
    for policy in [within(5000.0), Policy { max_wait_ms: 5000.0, ..get() }] {
        let (action, at) = waiting(&Stage::default(), policy).wait();
        assert_eq!((stop(action), at), ((Reason::Deferred, Some(0.0)), 5000.0));
    }
}

#[test]
fn an_item_that_has_not_started_outwaits_its_budget_and_makes_room_after_a_second() {
    let stage = Stage::default();
    let call = &mut stage.call_to(page(&stage, "a"), within(5000.0), Setup::default(), T);
    call.item = Some(Item::default());
    assert_eq!((call.start(), call.count(Event::Room)), (Action::Wait, 0));
    assert_eq!((call.tick(), call.count(Event::Room), call.until), (Action::Wait, 1, T + 300_000.0));
}

#[test]
fn a_file_that_cannot_be_had_defers_a_call_unless_its_own_budget_outlasts_the_rest() {
    for policy in [get(), within(59_000.0)] {
        let stage = Stage::default();
        let call = &mut waiting(&stage, policy);
        fail(&stage, T);
        assert_eq!(stop(call.step(T + 10.0, Input::Woken)), (Reason::Deferred, Some(59_990.0)));
    }
    let stage = Stage::default();
    let call = &mut waiting(&stage, Policy { attempts: 2, ..within(150_000.0) });
    fail(&stage, T);
    assert_eq!((call.tick(), call.until), (Action::Wait, T + 60_000.0));
    assert_eq!((call.tick(), call.count(Event::FetchRobots)), (Action::Wait, 2));
    fail(&stage, call.now);
    assert_eq!(stop(call.step(call.now, Input::Woken)), (Reason::Deferred, Some(60_000.0)), "one try for each attempt");
}

#[test]
fn a_call_that_has_its_turn_does_not_go_back_to_wait_for_a_newer_file() {
    let stage = Stage::default();
    serve(&stage, "a", "", T + 1.0 - 864e5);
    let call = &mut stage.call_to(page(&stage, "a"), get(), hooked(), T);
    call.start();
    assert_eq!(call.step(T + 2.0, Input::Done), Action::Send);
}

#[test]
fn the_longest_crawl_delay_of_a_hosts_origins_holds_until_that_file_changes() {
    let stage = Stage::default();
    let delay_after = |origin, seconds: u32| {
        serve(&stage, origin, &format!("Crawl-delay: {seconds}"), T);
        stage.call_to(page(&stage, origin), get(), Setup::default(), T).start();
        stage.host("a").limits().crawl_delay_ms / 1000.0
    };
    let delays = [("a", 5), ("b", 2), ("b", 7), ("a", 7), ("a", 5), ("b", 1)].map(|(key, it)| delay_after(key, it));
    assert_eq!(delays, [5.0, 5.0, 7.0, 7.0, 7.0, 1.0]);
}

#[test]
fn new_settings_keep_the_crawl_delay_while_robots_txt_is_obeyed_and_wake_the_next_call_if_not() {
    for (obeys_robots, delay_ms, woken) in [(true, 5000.0, &[][..]), (false, 0.0, &[TASK])] {
        let stage = Stage::default();
        serve(&stage, "a", "Crawl-delay: 5", T);
        let actions = [(); 2].map(|()| stage.call_to(page(&stage, "a"), get(), Setup::default(), T).start());
        assert_eq!(actions, [Action::Send, Action::Wait]);
        stage.client.borrow_mut().obeys_robots = obeys_robots;
        assert_eq!(stage.client.borrow_mut().configure("a", HostSettings::default(), T), woken);
        assert_eq!(stage.host("a").limits().crawl_delay_ms, delay_ms);
    }
}
