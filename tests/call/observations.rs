//! What `observe` hears of a call and its host.

use crate::script::*;
use forbear::call::{Action, Event, HostChange, Input, Observation, Setup};
use forbear::host::{Cause, Limits};
use forbear::retry::{Category, Policy};

fn observed() -> Setup {
    Setup { is_observed: true, ..Setup::default() }
}

fn observations(call: &Script) -> Vec<Observation> {
    call.events.iter().filter_map(|event| if let Event::Observed(it) = event { Some(*it) } else { None }).collect()
}

fn waits(call: &Script) -> Vec<(Cause, f64)> {
    let wait = |it| if let Observation::Wait { cause, ms } = it { Some((cause, ms)) } else { None };
    observations(call).into_iter().filter_map(wait).collect()
}

fn changes(call: &Script) -> Vec<HostChange> {
    observations(call)
        .into_iter()
        .filter_map(|it| if let Observation::Host(it) = it { Some(it) } else { None })
        .collect()
}

/// The changes that a call hears of which begins at `now`, and is aborted at once.
fn news(stage: &Stage, now: f64) -> Vec<HostChange> {
    let call = &mut stage.call(within(f64::INFINITY), observed(), now);
    call.start();
    call.step(now, Input::Aborted);
    changes(call)
}

#[test]
fn each_attempt_and_wait_is_told_once_with_its_length() {
    let stage = Stage::default();
    let call = &mut stage.sent(get(), observed(), T);
    call.answer(T + 30.0, 500, "");
    call.wait();
    call.answer(T + 300.0, 200, "");
    let expected = [
        Observation::AttemptStart { attempt: 1 },
        Observation::AttemptEnd { attempt: 1, status: Some(500), category: Some(Category::Server), ms: 30.0 },
        Observation::Wait { cause: Cause::Backoff, ms: 250.0 },
        Observation::AttemptStart { attempt: 2 },
        Observation::AttemptEnd { attempt: 2, status: Some(200), category: None, ms: 20.0 },
    ];
    assert_eq!(observations(call), expected);
}

#[test]
fn a_wait_has_the_hosts_cause_only_while_the_host_is_closed() {
    let stage = Stage::with(Limits { requests_per_second: 0.4, ..Limits::default() });
    let call = &mut stage.sent(get(), observed(), T);
    call.answer(T, 500, "");
    assert_eq!(call.wait().0, Action::Send);
    call.answer(call.now, 500, "ratelimit-remaining:0\nratelimit-reset:3");
    assert_eq!(call.wait().0, Action::Send);
    assert_eq!(waits(call), [(Cause::Backoff, 250.0), (Cause::Rate, 2250.0), (Cause::Quota, 3000.0)]);
}

#[test]
fn a_wait_that_took_no_time_is_not_told_nor_anything_to_a_call_that_is_not_observed() {
    let stage = Stage::default();
    let [mut heard, mut unheard] = [observed(), Setup::default()].map(|setup| stage.sent(get(), setup, T));
    heard.answer(T, 500, "");
    heard.step(T, Input::Aborted);
    unheard.answer(T, 429, "retry-after:1");
    unheard.wait();
    assert_eq!((waits(&heard), observations(&unheard)), (vec![], vec![]));
}

#[test]
fn a_pause_is_told_once_and_again_if_it_grows() {
    let stage = Stage::with(Limits { adaptive: false, ..Limits::default() });
    let [mut first, mut second] = [(); 2].map(|()| stage.sent(once(), Setup::default(), T));
    first.answer(T, 429, "retry-after:5");
    assert_eq!([news(&stage, T + 1000.0), news(&stage, T + 1000.0)], [vec![HostChange::Pause { ms: 4000.0 }], vec![]]);
    second.answer(T + 1000.0, 429, "retry-after:9");
    assert_eq!(news(&stage, T + 1000.0), [HostChange::Pause { ms: 9000.0 }]);
}

#[test]
fn a_setting_is_told_as_such_if_it_moves_the_rate_by_a_tenth() {
    let stage = Stage::default();
    let rate = |requests_per_second, why| vec![HostChange::Rate { requests_per_second, why }];
    let concurrency = |concurrency, why| vec![HostChange::Concurrency { concurrency, why }];
    let paced = |requests_per_second| Limits { requests_per_second, ..Limits::default() };
    let cases = [
        (Limits::default(), vec![]),
        (paced(20.0), rate(20.0, "configured")),
        (paced(19.0), vec![]),
        (paced(18.0), rate(18.0, "configured")),
        (paced(20.0), rate(20.0, "configured")),
        (Limits { crawl_delay_ms: 100.0, ..paced(20.0) }, rate(10.0, "crawl-delay")),
        (Limits { crawl_delay_ms: 0.5, ..paced(1000.0) }, rate(1000.0, "configured")),
        (Limits::default(), rate(f64::INFINITY, "configured")),
        (Limits { concurrency: 2, ..Limits::default() }, concurrency(2, "configured")),
        (Limits { concurrency: 16, ..Limits::default() }, concurrency(16, "configured")),
        (Limits::default().with_auto_concurrency(u32::MAX), concurrency(8, "configured")),
        (Limits { is_auto: true, concurrency: 4, ..Limits::default() }, concurrency(4, "configured")),
    ];
    for (limits, expected) in cases {
        stage.host("a").set_limits(limits, T);
        assert_eq!(news(&stage, T), expected);
    }
}

#[test]
fn a_host_that_fails_is_slowed_down_then_called_down_with_no_rate_and_up_at_its_first_answer() {
    let (stage, mut now, mut told) = (Stage::default(), T, Vec::new());
    for status in [[503; 9].as_slice(), &[200]].concat() {
        let call = &mut stage.call(Policy { attempts: 1, ..within(f64::INFINITY) }, observed(), now);
        if call.start() == Action::Wait {
            call.wait();
        }
        call.answer(call.now, status, "");
        told.extend(changes(call).into_iter().map(|change| match change {
            HostChange::Rate { why, .. } => ("rate", why),
            HostChange::Health { health, why } => (health, why),
            other => panic!("{other:?}"),
        }));
        now = call.now;
    }
    told.dedup();
    assert_eq!(told, [("rate", "failures"), ("down", "failures"), ("rate", "trial"), ("up", "probe")]);
}

#[test]
fn a_host_that_is_down_when_it_is_first_observed_is_told_of() {
    let stage = Stage::default();
    stage.meet(T, 200, "");
    (0..7).for_each(|_| stage.meet(T, 500, ""));
    assert_eq!(news(&stage, T), [HostChange::Health { health: "down", why: "failures" }]);
}

#[test]
fn a_cut_of_the_concurrency_for_slow_answers_is_put_down_to_latency() {
    let stage = Stage::with(Limits { concurrency: 2, ..Limits::default() });
    stage.meet(T, 200, "");
    news(&stage, T);
    for now in (0..8).map(|round| T + 500.0 * f64::from(round)) {
        for mut call in [(); 2].map(|()| stage.sent(get(), Setup::default(), now)) {
            call.answer(now + 500.0, 200, "");
        }
    }
    assert_eq!(news(&stage, T + 4000.0), [HostChange::Concurrency { concurrency: 1, why: "latency" }]);
}
