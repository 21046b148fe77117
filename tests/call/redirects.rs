//! Redirects that the client follows, and those that the runtime has.

use crate::script::*;
use forbear::call::{Action, Event, Input, Redirect, RedirectRules, Setup, Target};
use forbear::host::Endpoint;
use forbear::retry::{Category, Policy, Reason};

/// Redirects the call to its own host for as long as it goes along, and gives how often it did.
fn hops(stage: &Stage, call: &mut Script) -> usize {
    let mut hop = || {
        call.answer(call.now, 302, "") == Action::Redirect(Redirect::AsItIs)
            && call.follow(stage.target("a")) == Action::Send
    };
    (0..30).take_while(|_| hop()).count()
}

/// A whole call that the runtime has redirected from "a" to another host.
fn land(stage: &Stage, key: &str, status: u16, headers: &str) {
    let call = &mut stage.sent(once(), Setup::default(), T);
    call.land_at(stage.target(key));
    ending(call.answer(T, status, headers));
}

#[test]
fn the_method_changes_as_it_does_in_fetch_or_in_curl() {
    let [same, bare, get] = [Redirect::AsItIs, Redirect::WithoutBody, Redirect::AsGet].map(Some);
    let curl = RedirectRules { follows_any_status: true, drops_any_body: true, ..RedirectRules::FETCH };
    for (rules, method, expected) in [
        (RedirectRules::FETCH, "POST", [None, get, get, get, None, same, same, None]),
        (RedirectRules::FETCH, "PUT", [None, same, same, get, None, same, same, None]),
        (RedirectRules::FETCH, "HEAD", [None, same, same, bare, None, same, same, None]),
        (curl, "PUT", [get, get, get, get, None, same, same, same]),
        (RedirectRules { keeps_method: true, ..curl }, "POST", [bare, bare, bare, bare, None, same, same, same]),
        (RedirectRules { drops_any_body: false, ..curl }, "PUT", [same, same, same, get, None, same, same, same]),
    ] {
        let statuses = [300, 301, 302, 303, 304, 307, 308, 399];
        assert_eq!(statuses.map(|status| rules.judge(status, method, 0)), expected, "{method} {rules:?}");
    }
}

#[test]
fn twenty_redirects_are_followed_and_five_for_robots_txt() {
    for (is_for_robots, most) in [(false, 20), (true, 5)] {
        let stage = Stage::default();
        let call = &mut stage.sent(get(), Setup { is_for_robots, ..Setup::default() }, T);
        assert_eq!(hops(&stage, call), most);
        let outcome = ending(call.step(T, error(""))).outcome;
        assert_eq!((outcome.reason, outcome.category), (Reason::NotRetryable, Some(Category::BadRequest)));
        assert_eq!(outcome.attempts, 1);
    }
}

#[test]
fn a_challenge_is_not_followed() {
    let action = Stage::default().sent(get(), Setup::default(), T).answer(T, 302, "cf-mitigated:challenge");
    assert_eq!(ending(action).outcome.category, Some(Category::Challenge));
}

#[test]
fn a_redirect_trades_the_permit_for_one_of_its_target_and_a_retry_starts_from_the_first_host() {
    let stage = Stage::default();
    let in_flight = || ["a", "b"].map(|key| stage.host(key).status().stats(T).in_flight);
    let call = &mut stage.sent(get(), Setup::default(), T);
    call.answer(T, 302, "");
    assert_eq!(call.follow(stage.target("b")), Action::Send);
    assert_eq!((in_flight(), call.state.is_redirected(), call.count(Event::Discard)), ([0, 1], true, 1));
    call.answer(T, 500, "");
    assert_eq!(call.wait().0, Action::Send);
    assert_eq!((in_flight(), call.state.is_redirected(), hops(&stage, call)), ([1, 0], false, 20));
}

#[test]
fn a_timeout_of_the_callers_is_for_all_hops_together_and_the_default_for_each() {
    let cases = [
        (timing_out(900.0), 900.0, Reason::AttemptLimit),
        (get(), 20_500.0, Reason::AttemptLimit),
        (within(800.0), 800.0, Reason::BudgetExhausted),
    ];
    for (policy, ends_at, reason) in cases {
        let stage = Stage::default();
        let call = &mut stage.sent(Policy { attempts: 1, ..policy }, Setup::default(), T);
        for at in [200.0, 500.0] {
            call.answer(T + at, 302, "");
            call.follow(stage.target("a"));
        }
        let (action, at) = call.wait();
        assert_eq!((stop(action).0, at), (reason, ends_at));
    }
}

#[test]
fn a_post_that_was_redirected_is_neither_repeated_nor_deferred() {
    let cases = [(post(), (Reason::NotRepeatable, None)), (get(), (Reason::Deferred, Some(600_000.0)))];
    for (policy, expected) in cases {
        let stage = Stage::default();
        land(&stage, "b", 429, "retry-after:600");
        let call = &mut stage.sent(policy, Setup::default(), T);
        call.answer(T, 303, "");
        assert_eq!(stop(call.follow(stage.target("b"))), expected);
    }
    for (input, reason) in
        [(error("ECONNREFUSED"), Reason::NotRepeatable), (Input::Response(head(200, "")), Reason::Ok)]
    {
        let stage = Stage::default();
        let call = &mut stage.sent(post(), Setup::default(), T);
        call.answer(T, 303, "");
        call.follow(stage.target("b"));
        assert_eq!(stop(call.step(T, input)), (reason, None));
    }
}

#[test]
fn a_pause_after_the_runtimes_redirect_holds_the_first_host_only_if_it_led_there_before() {
    for (earlier, is_held) in [("b", true), ("c", false)] {
        let stage = Stage::default();
        land(&stage, earlier, 200, "");
        land(&stage, "b", 429, "retry-after:5");
        assert_eq!(["a", "b"].map(|key| stage.host(key).status().is_paused(T)), [is_held, true]);
    }
}

#[test]
fn a_call_waits_for_the_host_that_refused_it_and_reads_under_the_permit_of_the_first() {
    let stage = Stage::default();
    land(&stage, "b", 429, "retry-after:600");
    for (key, status) in [("b", 500), ("c", 200)] {
        land(&stage, "d", 200, "");
        let call = &mut stage.sent(get(), reading(), T);
        call.land_at(stage.target(key));
        match call.answer(T, status, "") {
            Action::Read => assert_eq!((key, stage.host("a").status().stats(T).in_flight), ("c", 1)),
            action => assert_eq!((key, stop(action)), ("b", (Reason::Deferred, Some(600_000.0)))),
        }
    }
}

#[test]
fn a_quota_that_came_by_the_runtimes_redirect_holds_the_part_of_the_api_that_it_led_to() {
    let stage = Stage::default();
    let target = |path| Target { endpoint: Endpoint::of(path), ..stage.target("b") };
    for (path, resource, remaining) in [("/users", "core", 50), ("/search", "search", 0)] {
        let call = &mut stage.sent(get(), Setup::default(), T);
        let quota = format!("x-ratelimit-resource:{resource}\nx-ratelimit-remaining:{remaining}\nx-ratelimit-reset:30");
        call.land_at(target(path));
        call.answer(T, 200, &quota);
    }
    let start = |path| stage.call_to(target(path), get(), Setup::default(), T).start();
    assert_eq!([start("/search"), start("/users")], [Action::Wait, Action::Send]);
}
