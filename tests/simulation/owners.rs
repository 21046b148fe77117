//! Whose failure is it? An item keeps its attempts through trouble that is a part's, a host's or a site's.

use crate::model::{Announce, Covers, Fault, Limiter, Load, Record, Scenario, Server, StoreSetup};
use crate::table::Figures;
use forbear::retry::Reason;

const SEEDS: u64 = 5;

fn list(server: Server, jobs: usize) -> Scenario {
    Scenario::with_defaults(server, jobs).load(Load::Collect)
}

/// Time is in seconds.
#[track_caller]
fn check(name: &str, scenario: &Scenario, bounds: Figures) {
    Figures::worst_of(scenario, SEEDS, 1000.0).print(name).assert_within(bounds);
}

/// Each has a limit or an outage that takes 300 s to get through, and the most requests that a record may cost.
fn troubles() -> [(&'static str, Server, f64); 3] {
    let restarts = Fault::Restarts { up_ms: 21_000.0, down_ms: 17_000.0, status: 502 };
    let (mut one_path, mut site) =
        (Server::nginx(1.0, 5.0, 429).distant(50.0), Server::nginx(10.0, 5.0, 429).distant(50.0));
    (one_path.covers, site.hosts) = (Covers::Path(10), 40);
    [
        ("restarts", Server::healthy().distant(440.0).with(restarts), 1.15),
        ("one path", one_path, 1.1),
        ("site", site, 1.1),
    ]
}

#[test]
fn restarts_and_limits_on_a_path_or_a_site_lose_no_record() {
    for (name, server, requests) in troubles() {
        for load in [Load::Collect, Load::Pool(64)] {
            check(name, &list(server.clone(), 3000).load(load), Figures::new(1.0, requests, 1.3 * 300.0));
        }
    }
}

#[test]
fn a_fleet_shares_what_it_finds_at_each_scope() {
    for (name, server, _) in troubles() {
        check(name, &list(server, 3000).fleet(4, StoreSetup::nearby()), Figures::new(0.999, 1.2, 1.6 * 300.0));
    }
}

#[test]
fn a_slow_host_does_not_hold_back_its_faster_siblings() {
    let mut server = Server::nginx(0.5, 5.0, 429).distant(50.0);
    (server.covers, server.hosts) = (Covers::EachHost { step: 4.0 }, 3);
    for run in list(server, 3000).runs(SEEDS) {
        // The fastest host could serve its thousand pages in 125 s, and the slowest in 2,000 s.
        let done_at = run.requests.iter().filter(|it| it.job % 3 == 2).map(|it| it.at).fold(0.0, f64::max);
        assert!(done_at < 1_000_000.0 && run.delivered() >= 0.999, "{done_at}, {}", run.delivered());
    }
}

#[test]
fn a_list_waits_out_a_block_and_its_forbidden_pages_stay_forbidden() {
    let block = Fault::Down { during: 300.0..20_300.0, status: 403 };
    let server = Server::healthy().distant(100.0).with(block).with(Fault::ScatteredPages { every: 20, status: 403 });
    for run in list(server, 60).runs(SEEDS) {
        assert_eq!((run.count(Reason::Ok), run.count(Reason::NotRetryable)), (57, 3));
    }
}

#[test]
fn a_single_call_ends_at_its_403() {
    let server = Server::healthy().distant(100.0).with(Fault::Down { during: 300.0..20_300.0, status: 403 });
    for run in list(server, 60).load(Load::Pool(1)).runs(SEEDS) {
        let first = run.requests.iter().find(|it| it.status == 403).unwrap();
        let (ended_at, outcome) = run.outcomes().nth(first.job).unwrap();
        assert_eq!((outcome.reason, outcome.attempts), (Reason::NotRetryable, 1));
        assert!(ended_at < first.at + 200.0);
    }
}

#[test]
fn calls_one_after_another_wait_out_a_hidden_window_or_an_outage() {
    let window = Server::limited(Limiter::Window { limit: 15.0, ms: 60_000.0 }, 429, Announce::Nothing);
    let outage = Server::healthy().with(Fault::Down { during: 1000.0..30_000.0, status: 502 });
    for (name, server, seconds) in [("window", window, 200.0), ("outage", outage, 75.0)] {
        check(name, &list(server.distant(100.0), 40).load(Load::Pool(1)), Figures::new(1.0, 2.0, seconds));
    }
}

#[test]
fn three_batches_of_a_limit_by_the_minute_take_two_minutes() {
    let server =
        Server::limited(Limiter::Window { limit: 100.0, ms: 60_000.0 }, 429, Announce::Refusing("retry-after:60"));
    check("batches", &list(server.distant(50.0), 300).load(Load::Pool(8)), Figures::new(1.0, 1.1, 135.0));
}

#[test]
fn a_host_that_bans_after_thirty_refusals_never_does() {
    let server = Server::nginx(10.0, 5.0, 429).distant(50.0).with(Fault::Ban { strikes: 30, status: 403 });
    let is_banned = |run: Record| run.requests.iter().any(|it| it.status == 403);
    assert!(!list(server, 3000).runs(20).any(is_banned));
}
