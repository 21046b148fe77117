//! A process and its store, exchange by exchange.

use crate::model::{EPOCH, Store, StoreSetup};
use crate::samples::{CALLER, counting, hint};
use forbear::fleet::{Exchange, Member as Host, Reply, StoreFault};
use forbear::host::{Limits, Ticket, Turn};
use forbear::retry::Assessment;

const HOUR_MS: f64 = 3.6e6;

fn process() -> Host {
    Host::new(Limits::default(), true)
}

/// An exchange that the store has served, and whose reply is on its way.
fn ask(host: &mut Host, store: &mut Store, now: f64) -> (Exchange, Option<Reply>) {
    let exchange = host.begin_sync(now, 0.0);
    let reply = store.exchange(&StoreSetup::nearby(), exchange.write.clone(), now).flatten();
    (exchange, reply)
}

fn sync(host: &mut Host, store: &mut Store, now: f64) {
    let (exchange, reply) = ask(host, store, now);
    host.end_sync(exchange, reply, now);
}

/// A call, polled until it needs nothing more from the store.
fn start(host: &mut Host, store: &mut Store, now: f64) -> (Ticket, Turn) {
    let mut ticket = host.join(CALLER, now).unwrap();
    loop {
        match host.poll(&mut ticket, CALLER, now, 0.0) {
            Turn::Sync => sync(host, store, now),
            turn => return (ticket, turn),
        }
    }
}

fn call(host: &mut Host, store: &mut Store, answer: &Assessment, now: f64) {
    let (ticket, turn) = start(host, store, now);
    assert_eq!(turn, Turn::Go);
    host.report(ticket, answer, &[], now, 0.0);
    host.leave(ticket, now);
}

/// How many requests a newcomer can send at once.
fn room(store: &mut Store, now: f64) -> usize {
    let host = &mut Host::new(Limits { concurrency: 99, ..Limits::default() }, true);
    (0..99).take_while(|_| start(host, store, now).1 == Turn::Go).count()
}

#[test]
fn a_turn_is_given_back_once_though_a_later_reply_overtakes_its_write() {
    let (host, other, store) = (&mut process(), &mut process(), &mut Store::default());
    call(host, store, &counting(10.0, HOUR_MS), 0.0);
    call(host, store, &counting(9.0, HOUR_MS), 0.0);
    assert_eq!(start(other, store, 0.0).1, Turn::Go);
    // Another process has written meanwhile, so the first write is lost and the turn must go with the second.
    sync(host, store, 1.0);
    let (write, reply) = ask(host, store, 1.0);
    sync(host, store, 2.0);
    sync(host, store, 2.0);
    host.end_sync(write, reply, 3.0);
    assert_eq!(room(store, 3.0), 8);
}

#[test]
fn an_answer_is_written_at_once_only_if_the_fleet_is_waiting_for_it() {
    for (remaining, is_awaited) in [(1.0, true), (2.0, false)] {
        let (host, store) = (&mut process(), &mut Store::default());
        call(host, store, &counting(remaining, HOUR_MS), 0.0);
        let (ticket, _) = start(host, store, 100.0);
        assert!(!host.wants_sync(100.0));
        host.report(ticket, &counting(50.0, HOUR_MS), &[], 100.0, 0.0);
        assert_eq!(host.wants_sync(100.0), is_awaited);
    }
}

#[test]
fn a_waiter_watches_for_booked_turns_to_come_back_but_not_a_spent_quota() {
    for (remaining, until) in [(1.0, 350.0), (0.0, 3_600_100.0)] {
        let (host, store) = (&mut process(), &mut Store::default());
        call(host, store, &counting(remaining, HOUR_MS), 100.0);
        sync(host, store, 100.0);
        room(store, 100.0);
        assert_eq!(start(&mut process(), store, 100.0).1, Turn::Wait { until });
    }
}

#[test]
fn a_pause_is_longer_by_the_doubt_about_the_clocks_and_outlives_a_store_that_forgot_it() {
    let (host, store) = (&mut process(), &mut Store::default());
    let (exchange, reply) = ask(host, store, 0.0);
    host.end_sync(exchange, reply, 30.0);
    call(host, store, &hint(1000.0), 30.0);
    assert_eq!(host.status().closed_for(&CALLER.demand, 30.0), 1035.0);
    let other = &mut process();
    call(other, store, &hint(500.0), 30.0);
    sync(other, store, 30.0);
    sync(host, store, 40.0);
    assert!(host.wants_sync(40.0));
    assert_eq!(host.status().closed_for(&CALLER.demand, 30.0), 1035.0);
}

#[test]
fn a_reply_is_good_for_fifty_milliseconds_less_its_way_back() {
    for (now, turn) in [(59.0, Turn::Go), (60.0, Turn::Sync)] {
        let (host, store) = (&mut process(), &mut Store::default());
        let (exchange, reply) = ask(host, store, 0.0);
        host.end_sync(exchange, reply, 20.0);
        let mut ticket = host.join(CALLER, now).unwrap();
        assert_eq!(host.poll(&mut ticket, CALLER, now, 0.0), turn);
    }
}

#[test]
fn a_reply_that_was_overtaken_undoes_nothing() {
    let (host, other, store) = (&mut process(), &mut process(), &mut Store::default());
    call(other, store, &counting(9.0, HOUR_MS), 0.0);
    sync(other, store, 0.0);
    let (stale, reply) = ask(host, store, 0.0);
    call(other, store, &counting(0.0, HOUR_MS), 1.0);
    sync(other, store, 1.0);
    sync(host, store, 2.0);
    host.end_sync(stale, reply, 3.0);
    assert!(host.status().closed_for(&CALLER.demand, 3.0) > 3.59e6);
}

#[test]
fn a_failed_store_is_tried_again_after_a_call_and_before_one_only_after_an_idle_time() {
    let host = &mut process();
    assert!(host.is_sharing(0.0) && !Host::new(Limits::default(), false).is_sharing(0.0));
    let exchange = host.begin_sync(0.0, 0.0);
    host.end_sync(exchange, None, 500.0);
    assert_eq!([2499.0, 2500.0].map(|now| host.wants_sync(now)), [false, true]);
    assert_eq!([4500.0, 4501.0].map(|now| host.is_sharing(now)), [false, true]);
    host.begin_sync(2500.0, 0.0);
    assert_eq!([4499.0, 4500.0].map(|now| host.wants_sync(now)), [false, true], "one call at a time tries it");
}

#[test]
fn each_corrupt_value_is_reported_once_and_is_to_be_replaced() {
    let host = &mut process();
    let faults = ["a", "a", "b"].map(|text| {
        let exchange = host.begin_sync(0.0, 0.0);
        host.end_sync(exchange, Some(Reply { written: false, value: Some(text.into()), store_now: EPOCH }), 0.0)
    });
    assert_eq!(faults, [Some(StoreFault::Corrupt), None, Some(StoreFault::Corrupt)]);
    assert!(host.wants_sync(0.0));
}

#[test]
fn turns_that_were_booked_at_an_old_rate_are_dropped_and_a_slow_pace_keeps_its_key() {
    let (host, store) = (&mut process(), &mut Store::default());
    host.set_limits(Limits { requests_per_second: 100.0, ..Limits::default() }, 0.0);
    let [mut first, mut second] = [(); 2].map(|()| host.join(CALLER, 0.0).unwrap());
    (0..2).for_each(|_| sync(host, store, 0.0));
    assert_eq!(host.poll(&mut first, CALLER, 0.0, 0.0), Turn::Go);
    host.set_limits(Limits { requests_per_second: 0.05, ..Limits::default() }, 0.0);
    assert_eq!(host.poll(&mut second, CALLER, 10.0, 0.0), Turn::Sync);
    assert_eq!(host.begin_sync(10.0, 0.0).write.unwrap().ttl_ms, 40_000.0 + 600_000.0);
}

#[test]
fn an_unwritten_report_is_replayed_for_a_minute() {
    for (now, is_remembered) in [(109_000.0, true), (111_000.0, false)] {
        let (host, other, store) = (&mut process(), &mut process(), &mut Store::default());
        call(host, store, &counting(0.0, HOUR_MS), 50_000.0);
        call(other, store, &counting(9.0, HOUR_MS), 50_000.0);
        sync(other, store, 50_000.0);
        sync(host, store, now);
        assert_eq!(host.status().must_remember(now), is_remembered);
    }
}

#[test]
fn the_asker_keeps_its_place_when_another_call_ends_an_exchange() {
    let (host, store) = (&mut process(), &mut Store::default());
    let mut asker = host.join(CALLER, 0.0).unwrap();
    assert_eq!(host.poll(&mut asker, CALLER, 0.0, 0.0), Turn::Sync);
    sync(host, store, 1.0);
    assert_eq!(host.status().stats(1.0).queued, 1);
}

#[test]
fn an_asker_that_dies_is_evicted_and_one_within_the_timeout_is_not() {
    let host = &mut process();
    let [mut asker, mut next] = [(); 2].map(|()| host.join(CALLER, 9000.0).unwrap());
    assert_eq!(host.poll(&mut asker, CALLER, 9000.0, 0.0), Turn::Sync);
    let mut now = 9000.0;
    while let Turn::Wait { until } = host.poll(&mut next, CALLER, now, 0.0) {
        assert!(until < 12_000.0);
        now = until;
    }
    assert!(now > 9500.0);
}
