//! The host's interface, call by call.

use crate::samples::{FOREVER, counting, hint};
use forbear::fleet::Member as Host;
use forbear::host::{Caller, Demand, Limits, Ticket, Turn, WaitLimit};
use forbear::retry::{Assessment, Category, Verdict};

struct Waiter(Caller, Ticket);

impl Waiter {
    fn join(host: &mut Host, task: u32, wait_limit: WaitLimit, now: f64) -> Option<Self> {
        let caller = Caller { is_new_item: wait_limit.patience_ms.is_finite(), ..Caller::new(task, wait_limit, now) };
        Some(Self(caller, host.join(caller, now)?))
    }

    fn ask(host: &mut Host, task: u32, wait_limit: WaitLimit, now: f64) -> (Self, Turn) {
        let mut waiter = Self::join(host, task, wait_limit, now).unwrap();
        let turn = waiter.poll(host, now);
        (waiter, turn)
    }

    fn poll(&mut self, host: &mut Host, now: f64) -> Turn {
        host.poll(&mut self.1, self.0, now, 0.0)
    }

    /// Follows its own timers and nothing else, and gives the time of its turn.
    fn wait_alone(&mut self, host: &mut Host, mut now: f64) -> f64 {
        while let Turn::Wait { until } = self.poll(host, now) {
            now = until;
        }
        now
    }
}

fn host(concurrency: u32, max_queue: u32) -> Host {
    Host::new(Limits { concurrency, max_queue, ..Limits::default() }, false)
}

fn wakeups(host: &mut Host) -> Vec<u32> {
    std::iter::from_fn(|| host.next_wakeup()).collect()
}

#[test]
fn a_free_permit_wakes_only_the_oldest_waiter_that_is_left() {
    let host = &mut host(1, 10);
    let [holder, cancelled, _, _] = [0, 1, 2, 3].map(|task| Waiter::ask(host, task, FOREVER, 0.0).0);
    host.leave(cancelled.1, 1.0);
    assert_eq!(wakeups(host), [0; 0]);
    host.leave(holder.1, 2.0);
    assert_eq!(wakeups(host), [2]);
}

#[test]
fn a_full_queue_refuses_only_calls_that_would_wait() {
    let host = &mut host(1, 0);
    assert_eq!(Waiter::ask(host, 0, FOREVER, 0.0).1, Turn::Go);
    assert!(Waiter::join(host, 1, FOREVER, 0.0).is_none());
    assert!(Waiter::join(host, 2, WaitLimit::patient(1.0), 0.0).is_some());
}

#[test]
fn a_long_pause_turns_away_those_who_cannot_wait_for_it_at_once() {
    let host = &mut host(1, 10);
    let wait_limits = [FOREVER, FOREVER, WaitLimit::until(5000.0), WaitLimit::patient(5000.0)];
    let [holder, _, mut call, mut item] = [0, 1, 2, 3].map(|it| Waiter::ask(host, it, wait_limits[it as usize], 0.0).0);
    host.report(holder.1, &hint(9000.0), &[], 10.0, 0.0);
    assert_eq!(wakeups(host), [2, 3]);
    assert_eq!([call.poll(host, 10.0), item.poll(host, 10.0)], [Turn::TooLate { eligible_at: 9010.0 }; 2]);
    assert!(host.status().must_remember(9009.0) && !host.status().must_remember(9010.0));
}

#[test]
fn a_pause_is_never_shortened_and_ends_with_a_staggered_release() {
    let host = &mut Host::new(Limits { adaptive: false, ..Limits::default() }, false);
    let (holder, _) = Waiter::ask(host, 0, FOREVER, 0.0);
    host.leave(holder.1, 0.0);
    host.report(holder.1, &hint(1000.0), &[], 0.0, 0.5);
    host.report(holder.1, &hint(10.0), &[], 0.0, 0.0);
    let turns = [1, 2, 3].map(|task| Waiter::ask(host, task, FOREVER, 0.0).0).map(|mut it| it.wait_alone(host, 1010.0));
    assert_eq!(turns, [1010.0, 1020.0, 1030.0]);
}

#[test]
fn a_place_too_far_back_under_a_configured_rate_is_too_late() {
    let host = &mut Host::new(Limits { requests_per_second: 1.0, ..Limits::default() }, false);
    let turns = [0, 1, 2, 3].map(|task| Waiter::ask(host, task, WaitLimit::until(2500.0), 0.0).1);
    assert!(matches!(turns, [Turn::Go, Turn::Wait { .. }, Turn::Wait { .. }, Turn::TooLate { eligible_at: 3000.0 }]));
}

#[test]
fn raising_a_limit_wakes_the_next_waiter() {
    let host = &mut host(1, 10);
    let [_, mut waiter] = [0, 1].map(|task| Waiter::ask(host, task, FOREVER, 0.0).0);
    host.set_limits(Limits::default(), 1.0);
    assert_eq!((wakeups(host), waiter.poll(host, 1.0)), (vec![1], Turn::Go));
}

#[test]
fn the_last_of_a_thousand_waiters_recovers_when_all_the_others_have_died() {
    let host = &mut host(2, 10_000);
    let mut waiters: Vec<_> = (0..1000).map(|task| Waiter::ask(host, task, FOREVER, 0.0).0).collect();
    assert!(waiters[999].wait_alone(host, 0.0) < 3000.0);
    assert_eq!((host.status().stats(3000.0).in_flight, host.status().stats(3000.0).queued), (1, 0));
    // One that was only taken for dead gets its place back, ahead of a newcomer.
    let mut newcomer = Waiter::join(host, 1000, FOREVER, 3000.0).unwrap();
    assert_eq!(waiters[5].poll(host, 3000.0), Turn::Go);
    assert!(matches!(newcomer.poll(host, 3000.0), Turn::Wait { .. }));
}

#[test]
fn a_dead_holder_cannot_fill_a_host_without_a_queue_for_good() {
    let host = &mut host(1, 0);
    Waiter::ask(host, 0, FOREVER, 0.0);
    let joins = [5000.0, 6000.0, 7000.0].map(|now| Waiter::join(host, 1, FOREVER, now).is_some());
    assert_eq!(joins, [false, false, true]);
}

#[test]
fn a_jump_of_the_clock_evicts_nobody() {
    let host = &mut host(1, 10);
    let [holder, mut first, mut second] = [0, 1, 2].map(|task| Waiter::ask(host, task, FOREVER, 0.0).0);
    assert!(matches!(second.poll(host, 1e6), Turn::Wait { .. }));
    // The event loop is still blocked when more calls are made.
    assert!([2e6, 3e6].iter().all(|now| matches!(Waiter::ask(host, 3, FOREVER, *now).1, Turn::Wait { .. })));
    host.renew(holder.1, 3e6);
    assert!([&mut first, &mut second].into_iter().all(|it| matches!(it.poll(host, 3e6), Turn::Wait { .. })));
    host.leave(holder.1, 3e6);
    assert_eq!(wakeups(host), [1]);
}

#[test]
fn a_stale_ticket_touches_nobody_else() {
    let host = &mut host(1, 10);
    let (old, _) = Waiter::ask(host, 0, FOREVER, 0.0);
    host.leave(old.1, 0.0);
    Waiter::ask(host, 0, FOREVER, 0.0);
    host.leave(old.1, 0.0);
    assert_eq!(host.status().stats(0.0).in_flight, 1);
}

#[test]
fn errors_of_our_own_say_nothing_about_the_host() {
    let host = &mut host(1, 10);
    for task in 0..100 {
        let (call, turn) = Waiter::ask(host, task, FOREVER, 0.0);
        assert_eq!(turn, Turn::Go);
        host.report(call.1, &Assessment::failure(Verdict::Permanent, Category::Tls), &[], 0.0, 0.0);
        host.leave(call.1, 0.0);
    }
}

#[test]
fn an_idle_host_is_small() {
    assert!(size_of::<Host>() < 1024, "{}", size_of::<Host>());
}

const DOWN: Assessment = Assessment { status: Some(503), ..Assessment::failure(Verdict::Temporary, Category::Server) };

/// One call that waits for its turn and gets `answer` at once. Gives the time of the turn.
fn call(host: &mut Host, answer: &Assessment, now: f64) -> f64 {
    let mut waiter = Waiter::join(host, 99, FOREVER, now).unwrap();
    let sent_at = waiter.wait_alone(host, now);
    host.report(waiter.1, answer, &[], sent_at, 0.0);
    host.leave(waiter.1, sent_at);
    wakeups(host);
    sent_at
}

/// A host that has been down for over a second, and a probe of it that has just left, with the time.
fn probed_host() -> (Host, Waiter, f64) {
    let (mut host, mut now) = (host(8, 10), 0.0);
    while now < 1000.0 {
        now = call(&mut host, &DOWN, now + 1.0);
    }
    let mut probe = Waiter::join(&mut host, 0, FOREVER, now).unwrap();
    let sent_at = probe.wait_alone(&mut host, now);
    (host, probe, sent_at)
}

#[test]
fn a_probe_that_hangs_holds_back_the_next_for_half_a_minute() {
    let (mut host, probe, sent_at) = probed_host();
    let mut next = Waiter::join(&mut host, 1, FOREVER, sent_at).unwrap();
    let mut now = sent_at;
    while let Turn::Wait { until } = next.poll(&mut host, now) {
        now = until;
        host.renew(probe.1, now);
    }
    assert_eq!(now, sent_at + 30_000.0);
}

#[test]
fn an_item_waits_a_second_for_a_probe_before_it_gives_up_on_a_host_that_has_long_been_down() {
    let (mut host, _, sent_at) = probed_host();
    let mut item = Waiter::join(&mut host, 1, WaitLimit::patient(500.0), sent_at).unwrap();
    assert!(matches!(item.poll(&mut host, sent_at + 999.0), Turn::Wait { .. }));
    // The host had been down for 1,180 ms, so the gap to the next probe is 300 ms and a quarter of that.
    assert_eq!(item.poll(&mut host, sent_at + 1000.0), Turn::TooLate { eligible_at: sent_at + 1000.0 + 595.0 });
}

#[test]
fn without_a_queue_a_call_is_let_in_only_if_the_pace_and_the_quota_let_it_go_at_once() {
    let joined = |host: &mut Host, now| (0..9).filter(|task| Waiter::join(host, *task, FOREVER, now).is_some()).count();
    assert_eq!(joined(&mut host(8, 0), 0.0), 8);
    assert_eq!(
        joined(&mut Host::new(Limits { max_queue: 0, requests_per_second: 1.0, ..Limits::default() }, false), 0.0),
        1
    );
    let host = &mut host(8, 0);
    call(host, &counting(3.0, 9000.0), 0.0);
    assert_eq!(joined(host, 0.0), 3);
}

#[test]
fn those_behind_the_first_waiter_sleep_through_a_spent_quota() {
    let host = &mut host(8, 10);
    call(host, &counting(0.0, 60_000.0), 0.0);
    let turns = [0, 1].map(|task| Waiter::ask(host, task, FOREVER, 0.0).1);
    assert_eq!(turns, [Turn::Wait { until: 60_000.0 }, Turn::Wait { until: 61_000.0 }]);
}

#[test]
fn requests_that_a_hook_held_back_leave_at_the_pace() {
    let host = &mut Host::new(Limits { requests_per_second: 10.0, ..Limits::default() }, false);
    assert_eq!(
        [(); 3].map(|()| host.book_departure(Ticket::unqueued(Demand::PLAIN, 0.0), 500.0)),
        [500.0, 575.0, 675.0]
    );
}

#[test]
fn a_longer_hint_extends_a_pause_and_its_release_is_spread_over_a_fiftieth() {
    let host = &mut host(8, 10);
    let (holder, _) = Waiter::ask(host, 0, FOREVER, 0.0);
    host.report(holder.1, &hint(1000.0), &[], 0.0, 0.0);
    host.report(holder.1, &hint(5000.0), &[], 0.0, 0.5);
    assert_eq!([4999.0, 5000.0, 5001.0].map(|now| host.status().is_paused(now)), [true, false, false]);
    assert_eq!(call(host, &Assessment::SUCCESS, 0.0), 5050.0);
}

#[test]
fn turning_adaptive_off_drops_the_learned_pace_and_keeps_the_pause() {
    let host = &mut host(8, 10);
    let holders = [0, 1].map(|task| Waiter::ask(host, task, FOREVER, 0.0).0);
    host.report(holders[1].1, &hint(1000.0), &[], 0.0, 0.0);
    assert_eq!(host.status().stats(0.0).requests_per_second, 100.0);
    host.set_limits(Limits { adaptive: false, ..Limits::default() }, 0.0);
    let stats = host.status().stats(0.0);
    assert_eq!((stats.requests_per_second, stats.paused_until), (f64::INFINITY, Some(1000.0)));
}

#[test]
fn a_failed_probe_turns_away_the_items_whose_budget_the_outage_has_now_outlasted() {
    let (mut host, probe, sent_at) = probed_host();
    let wait_limit = WaitLimit::patient(sent_at + 4000.0);
    let [_, mut item] = [(1, FOREVER), (2, wait_limit)].map(|(task, it)| Waiter::ask(&mut host, task, it, sent_at).0);
    host.renew(probe.1, sent_at + 5000.0);
    host.report(probe.1, &DOWN, &[], sent_at + 5000.0, 0.0);
    assert!(wakeups(&mut host).contains(&2));
    assert!(matches!(item.poll(&mut host, sent_at + 5000.0), Turn::TooLate { .. }));
}

#[test]
fn an_item_is_not_turned_away_for_the_calls_ahead_of_it() {
    let host = &mut Host::new(Limits { requests_per_second: 1.0, ..Limits::default() }, false);
    let turns = [0, 1, 2].map(|task| Waiter::ask(host, task, WaitLimit::patient(500.0), 0.0).1);
    assert!(matches!(turns, [Turn::Go, Turn::Wait { .. }, Turn::Wait { .. }]));
}
