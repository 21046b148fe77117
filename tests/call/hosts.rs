//! What a client counts, and which hosts it remembers.

use crate::script::*;
use forbear::call::{Counts, Input, Setup};

fn totals(counts: Counts) -> [f64; 3] {
    [counts.operations, counts.attempts, counts.results]
}

#[test]
fn a_redirect_counts_as_a_request_of_its_host_and_robots_txt_as_no_operation() {
    let stage = Stage::default();
    stage.meet(T, 404, "");
    stage.meet(T, 404, "");
    stage.sent(get(), Setup { is_for_robots: true, ..Setup::default() }, T).answer(T, 200, "");
    let call = &mut stage.sent(get(), Setup::default(), T);
    call.answer(T, 302, "");
    call.follow(stage.target("b"));
    call.answer(T, 200, "");

    let client = stage.client.borrow();
    assert_eq!(totals(client.counts), [3.0, 4.0, 1.0]);
    assert_eq!(Vec::from_iter(client.hosts().map(|host| totals(host.counts))), [[3.0, 4.0, 1.0], [0.0, 1.0, 0.0]]);
    assert_eq!(client.hosts().next().unwrap().statuses, [(404, 2.0), (200, 1.0), (302, 1.0)]);
}

#[test]
fn past_4096_hosts_idle_ones_are_forgotten_and_none_that_is_in_use_or_paused() {
    let stage = Stage::default();
    let visit = |key: &str, input: Option<Input>| {
        let mut call = stage.call_to(stage.target(key), once(), Setup::default(), T);
        if let Some(input) = input {
            call.start();
            call.step(T, input);
        }
        call.state.release_hosts(&mut stage.client.borrow_mut());
    };
    stage.target("in use");
    visit("in use", None);
    visit("paused", Some(Input::Response(head(429, "retry-after:5"))));
    visit("idle", Some(Input::Response(head(200, ""))));
    for host in 0..13_000 {
        visit(&host.to_string(), None);
        visit("busy", None);
    }
    stage.target("last");

    let client = stage.client.borrow();
    let visits = |key| client.hosts().find(|host| host.key == key).map(|host| host.counts.operations);
    assert_eq!(["in use", "paused", "idle", "busy"].map(visits), [Some(1.0), Some(1.0), None, Some(13_000.0)]);
    assert_eq!(client.hosts().count(), 4096);
}
