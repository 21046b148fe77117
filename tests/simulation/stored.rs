//! The stored form of a host's state. Every later release must open the fixtures.

use crate::model::EPOCH;
use crate::samples::{CALLER, hint};
use forbear::fleet::{Member as Host, Reply, StoreFault, check_stored};
use forbear::headers::RateLimit;
use forbear::host::{Caller, Cause, Limits, Turn, WaitLimit};
use forbear::retry::Assessment;

/// A 429 at `EPOCH` that asked for 30 s, with 5 requests of a quota left for the next minute.
const FIXTURE: &str = include_str!("host-state-v2.txt").trim_ascii();
const FIXTURE_V1: &str = include_str!("host-state-v1.txt").trim_ascii();

/// An exchange that takes no time, with a store that holds `value` and whose clock shows `EPOCH`.
fn read(host: &mut Host, value: Option<&str>, now: f64) -> Option<StoreFault> {
    let exchange = host.begin_sync(now, 0.0);
    host.end_sync(exchange, Some(Reply { written: false, value: value.map(String::from), store_now: EPOCH }), now)
}

fn rejected_host() -> Host {
    let mut host = Host::new(Limits::default(), true);
    read(&mut host, None, 0.0);
    let mut ticket = host.join(CALLER, 0.0).unwrap();
    assert_eq!(host.poll(&mut ticket, CALLER, 0.0, 0.0), Turn::Go);
    let quota = Some(RateLimit { limit: None, remaining: 5.0, reset_ms: Some(60_000.0) });
    host.report(ticket, &Assessment { quota, ..hint(30_000.0) }, &[], 0.0, 0.0);
    host.leave(ticket, 0.0);
    host
}

#[test]
fn a_pause_is_written_as_in_the_fixture_and_outlived_by_its_key() {
    let mut host = rejected_host();
    assert!(host.wants_sync(0.0));
    let exchange = host.begin_sync(0.0, 0.0);
    let write = exchange.write.clone().unwrap();
    assert_eq!((write.expected, write.value.as_str()), (None, FIXTURE));
    assert!(write.ttl_ms > 30_020.0);
    host.end_sync(exchange, Some(Reply { written: true, value: Some(write.value), store_now: EPOCH }), 0.0);
    assert!(!host.wants_sync(0.0));
}

#[test]
fn each_fixture_opens_on_any_clock_with_its_pause_and_its_quota() {
    for (fixture, now) in
        [FIXTURE_V1, FIXTURE].into_iter().flat_map(|it| [0.0, 30_000.0, EPOCH - 30_000.0].map(|now| (it, now)))
    {
        let mut host = Host::new(Limits::default(), true);
        assert_eq!(read(&mut host, Some(fixture), now), None);
        assert_eq!(host.status().closed_for(&CALLER.demand, now), 30_020.0);
        let quota = host.shared().unwrap().1.quota;
        assert_eq!((quota.room(0.0, now), quota.lapses_at()), (5.0, now + 60_000.0));
    }
}

#[test]
fn version_1_keeps_its_rate_and_its_outage() {
    let stats_with = |changes: &[(usize, &str)]| {
        let mut words = Vec::from_iter(FIXTURE_V1.split(' '));
        changes.iter().for_each(|&(index, word)| words[index] = word);
        let mut host = Host::new(Limits::default(), true);
        assert_eq!(read(&mut host, Some(&words.join(" ")), 0.0), None);
        host.status().stats(0.0)
    };
    // The breaker is closed, and the host has served 40 requests a second.
    let paced = stats_with(&[(14, "-"), (25, "40000")]);
    assert_eq!((paced.requests_per_second.round(), paced.trouble), (39.0, None));
    // Nine calls and two probes have failed.
    assert_eq!(stats_with(&[(18, "9000"), (19, "2000")]).trouble, Some(Cause::Outage));
}

#[test]
fn a_waiting_call_writes_a_pause_again_to_a_store_that_lost_it() {
    let mut host = Host::new(Limits::default(), true);
    read(&mut host, Some(FIXTURE), 0.0);
    let mut ticket = host.join(CALLER, 0.0).unwrap();
    assert_eq!(host.poll(&mut ticket, CALLER, 0.0, 0.0), Turn::Wait { until: 2000.0 });
    assert_eq!(host.poll(&mut ticket, CALLER, 2000.0, 0.0), Turn::Sync);
    read(&mut host, None, 2000.0);
    assert_eq!(host.poll(&mut ticket, CALLER, 2000.0, 0.0), Turn::Sync);
    assert!(host.begin_sync(2000.0, 0.0).write.unwrap().value.starts_with("forbear 2 176847842802"));
}

#[test]
fn a_hurried_call_does_not_wait_behind_one_that_hangs_on_the_store() {
    let mut host = Host::new(Limits::default(), true);
    let hurried = Caller { task: 1, wait_limit: WaitLimit::until(300.0), ..CALLER };
    let [mut first, mut second] = [CALLER, hurried].map(|caller| host.join(caller, 0.0).unwrap());
    assert_eq!([host.poll(&mut first, CALLER, 0.0, 0.0), host.poll(&mut second, hurried, 0.0, 0.0)], [Turn::Sync; 2]);
    let exchange = host.begin_sync(0.0, 0.0);
    assert_eq!(host.end_sync(exchange, None, 150.0), Some(StoreFault::Unavailable));
    assert_eq!([host.poll(&mut second, hurried, 150.0, 0.0), host.poll(&mut first, CALLER, 500.0, 0.0)], [Turn::Go; 2]);
}

#[test]
fn a_store_that_refuses_every_write_is_given_up_on() {
    let mut host = rejected_host();
    assert_eq!([(); 3].map(|()| read(&mut host, None, 0.0)), [None, None, Some(StoreFault::Unavailable)]);
    assert!(!host.wants_sync(0.0));
}

#[test]
fn text_that_is_not_a_state_is_corrupt() {
    let (short, long) = (FIXTURE.rsplit_once(' ').unwrap().0, format!("{FIXTURE} 0"));
    let far_turn = FIXTURE.replacen(" - ", " 9000000000000000 ", 1);
    let endless_pause = FIXTURE.replacen(" 1768478430020000 ", " 18000000000000000000 ", 1);
    for text in [
        "",
        "{}",
        "forbear ",
        "forbear 0",
        "forbear 1",
        "forbear 99999999999999999999",
        short,
        &long,
        &far_turn,
        &endless_pause,
    ] {
        assert_eq!(check_stored(text, EPOCH), Err(StoreFault::Corrupt), "{text}");
    }
    assert_eq!(check_stored("forbear 3 anything", EPOCH), Err(StoreFault::NewerVersion));
}

#[test]
fn no_stored_numbers_hold_a_call_back_for_long() {
    let mut rng = fastrand::Rng::with_seed(1);
    let numbers = ["-", "0", "1", "1000", "999999999999999", "1768478399000000", "1768478999000000"];
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut words: Vec<_> = [FIXTURE_V1, FIXTURE][rng.usize(..2)].split(' ').collect();
        for _ in 0..4 {
            let index = rng.usize(2..words.len());
            words[index] = numbers[rng.usize(..numbers.len())];
        }
        let (mut host, text) = (Host::new(Limits::default(), true), words.join(" "));
        if read(&mut host, Some(&text), 0.0).is_some() {
            continue;
        }
        accepted += 1;
        // With the store gone, the process is left alone with what it read.
        let (mut ticket, mut now) = (host.join(CALLER, 0.0).unwrap(), 0.0);
        loop {
            match host.poll(&mut ticket, CALLER, now, 0.0) {
                Turn::Wait { until } if until > now && until < 1.3e6 => now = until,
                Turn::Sync => {
                    let exchange = host.begin_sync(now, 0.0);
                    host.end_sync(exchange, None, now);
                }
                turn => break assert_eq!(turn, Turn::Go, "{text}"),
            }
        }
    }
    assert!(accepted > 500);
}

#[test]
fn a_key_expires_ten_minutes_after_its_pause() {
    let write = rejected_host().begin_sync(10_000.0, 0.0).write.unwrap();
    assert_eq!(write.ttl_ms, 20_020.0 + 600_000.0);
}
