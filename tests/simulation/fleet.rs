//! Processes that share a store. Their clocks are up to a minute apart.

use crate::model::{Announce, Fault, Limiter, Load, Record, Scenario, Server, StoreSetup, StoreTrouble};
use crate::shortfalls::Requirements;
use crate::table::Figures;
use forbear::fleet::StoreFault;
use forbear::retry::Reason;

const SEEDS: u64 = 5;

fn fleet(server: Server, jobs: usize, processes: usize) -> Scenario {
    Scenario::new(server, jobs).budget(60_000.0).fleet(processes, StoreSetup::nearby())
}

fn most(scenario: &Scenario, figure: impl Fn(&Record) -> f64) -> f64 {
    scenario.runs(SEEDS).map(|run| figure(&run)).fold(f64::MIN, f64::max)
}

/// Time is in seconds.
#[track_caller]
fn check(name: &str, scenario: &Scenario, bounds: Figures, trips_per_request: f64) {
    let trips = most(scenario, Record::trips_per_request);
    Figures::worst_of(scenario, SEEDS, 1000.0).print(&format!("{name} | {trips:.2}")).assert_within(bounds);
    assert!(trips <= trips_per_request, "{trips} round trips for each request");
}

#[test]
fn a_configured_rate_is_shared() {
    for (processes, workers) in [(4, 20), (8, 20), (8, 1)] {
        let scenario = fleet(Server::healthy(), 800, processes).rate(40.0).load(Load::Pool(workers));
        check(&format!("40 a second, {processes} x {workers} workers"), &scenario, Figures::new(1.0, 1.0, 21.0), 2.0);
        assert!(most(&scenario, |run| run.most_in_a_second() as f64) <= 43.0);
    }
    for workers in [1, 4] {
        let scenario = fleet(Server::healthy(), 200, 8).rate(2.0).load(Load::Pool(workers));
        check(&format!("2 a second, 8 x {workers} workers"), &scenario, Figures::new(1.0, 1.0, 110.0), 2.0);
    }
}

#[test]
fn a_slow_store_costs_speed_and_never_the_ceiling() {
    for round_trip_ms in [30.0, 100.0, 250.0] {
        let scenario = fleet(Server::healthy(), 800, 1).rate(40.0).fleet(4, StoreSetup::at_distance(round_trip_ms));
        check(&format!("40 a second, store {round_trip_ms} ms away"), &scenario, Figures::new(1.0, 1.0, 40.0), 2.0);
        assert!(most(&scenario, |run| run.most_in_a_second() as f64) <= 44.0);
    }
}

#[test]
fn a_hundred_processes_with_one_call_each_keep_the_ceiling() {
    let store = StoreSetup::at_distance(30.0);
    let scenario = fleet(Server::healthy(), 100, 1).rate(10.0).load(Load::Pool(1)).fleet(100, store);
    check("10 a second, 100 processes", &scenario, Figures::new(1.0, 1.0, 20.0), 16.0);
    assert!(scenario.runs(SEEDS).all(|run| run.most_in_a_second() <= 11 && run.store_faults.is_empty()));
}

#[test]
fn healthy_traffic_only_reads_now_and_then() {
    check("healthy, unpaced", &fleet(Server::healthy(), 5000, 8), Figures::new(1.0, 1.0, 0.7), 0.1);
}

#[test]
fn a_hidden_limit_is_learned_together() {
    for status in [429, 503] {
        let scenario = fleet(Server::nginx(50.0, 10.0, status), 1200, 8);
        check(&format!("nginx, {status}"), &scenario, Figures::new(1.0, 1.15, 28.0), 2.0);
    }
}

#[test]
fn an_announced_limit_is_spent_together() {
    let server = Server::limited(Limiter::Window { limit: 50.0, ms: 1000.0 }, 429, Announce::Draft8);
    check("express-rate-limit", &fleet(server, 1200, 8), Figures::new(1.0, 1.1, 31.0), 2.0);
    let server = Server::limited(Limiter::Window { limit: 5000.0, ms: 3.6e6 }, 403, Announce::Epoch).latency(50.0);
    check("5,000 an hour", &fleet(server, 2000, 8), Figures::new(1.0, 1.0, 2.5), 2.0);
}

fn hourly(limit: f64, latency_ms: f64) -> Server {
    Server::limited(Limiter::Window { limit, ms: 3.6e6 }, 429, Announce::Draft8).latency(latency_ms)
}

#[test]
fn a_shared_quota_is_spent_to_the_last_request_and_no_further() {
    for (latency_ms, round_trip_ms) in [(1.0, 1.0), (5.0, 10.0), (50.0, 1.0), (300.0, 30.0), (2000.0, 1.0)] {
        for (processes, load) in [(4, Load::Pool(1)), (8, Load::Pool(4)), (4, Load::Arrivals(100.0))] {
            // With few jobs to spare, some processes finish early and never report on their last turns.
            for jobs in [310, 600] {
                let scenario = fleet(hourly(300.0, latency_ms), jobs, 1).load(load);
                for run in scenario.fleet(processes, StoreSetup::at_distance(round_trip_ms)).runs(SEEDS) {
                    let case = format!("{latency_ms} ms, {processes} x {load:?}, {jobs} jobs");
                    assert_eq!((run.count(Reason::Ok), run.requests.len()), (300, 300), "{case}");
                }
            }
        }
    }
}

#[test]
fn a_load_that_fits_a_short_window_loses_nothing_to_a_slow_host() {
    let (sliding, fixed) = (Limiter::Sliding { limit: 20.0, ms: 1000.0 }, Limiter::Window { limit: 20.0, ms: 1000.0 });
    for (limiter, announce, latency_ms) in [
        (sliding, Announce::Exact, 800.0),
        (sliding, Announce::Exact, 2000.0),
        (sliding, Announce::Draft8, 800.0),
        (fixed, Announce::Draft8, 1500.0),
    ] {
        let server = Server::limited(limiter, 429, announce).latency(latency_ms);
        let scenario = Scenario::with_defaults(server, 1000).fleet(16, StoreSetup::nearby()).load(Load::Arrivals(10.0));
        check(&format!("{limiter:?}, {latency_ms} ms"), &scenario, Figures::new(1.0, 1.05, 140.0), 8.0);
    }
}

#[test]
fn processes_that_make_one_call_each_keep_up_with_a_quota() {
    let server = Server::limited(Limiter::Window { limit: 50.0, ms: 1000.0 }, 429, Announce::Draft8);
    let scenario = fleet(server, 600, 600).load(Load::Arrivals(60.0));
    check("express-rate-limit, 600 processes", &scenario, Figures::new(1.0, 1.02, 16.0), 16.0);
}

#[test]
fn a_fleet_learns_of_random_errors_as_well_as_one_process() {
    let (jobs, latency_ms) = (24_000, 200.0);
    let server = Server::healthy().distant(latency_ms).with(Fault::Random { share: 0.2, status: 503 });
    let ideal_s = jobs as f64 / 0.8 * latency_ms / 64.0 / 1000.0;
    check("20% random 503", &fleet(server, jobs, 8), Figures::new(0.99, 1.3, 1.5 * ideal_s), 2.0);
}

#[test]
fn random_errors_cost_a_short_run_of_a_fleet_little() {
    let server = Server::healthy().latency(50.0).with(Fault::Random { share: 0.2, status: 503 });
    let scenario = fleet(server, 4000, 8);
    let mut plain = scenario.clone();
    plain.limits.adaptive = false;
    let plain_s = most(&plain, |run| run.elapsed_ms / 1000.0);
    let mut requirements = Requirements::of("fleet");
    let figures = Figures::worst_of(&scenario, SEEDS, 1000.0 * plain_s);
    figures.require(Figures::new(0.99, 1.3, 1.5), "random errors", &mut requirements);
    requirements.at_most("round trips".into(), most(&scenario, Record::trips_per_request), 2.0);
    requirements.check();
}

#[test]
fn a_pause_holds_every_process_and_ends_on_time() {
    for rate in [40.0, f64::INFINITY] {
        let server = Server::healthy().latency(50.0).with(Fault::Maintenance(1000.0..1030.0));
        for run in fleet(server, 2000, 4).rate(rate).runs(SEEDS) {
            let end = run.pauses.iter().map(|pause| pause.1).fold(0.0, f64::max);
            assert_eq!((run.sent_in_pauses(100.0), run.delivered()), (0, 1.0));
            assert!(run.sent_between(end, end + 100.0) > 0);
        }
    }
}

#[test]
fn a_fleet_probes_as_one_client() {
    let server = Server::healthy().with(Fault::Down { during: 1000.0..31_000.0, status: 503 });
    let scenario = fleet(server, 2000, 8).load(Load::Arrivals(50.0));
    let alone = Scenario { processes: 1, store: None, ..scenario.clone() };
    let probes = |run: &Record| run.sent_between(2000.0, 31_000.0) as f64;
    assert!(most(&scenario, probes) <= most(&alone, probes) + 1.0);
    check("bare 503 for 30 s", &scenario, Figures::new(1.0, 1.03, 45.0), 2.0);
}

#[test]
fn a_prober_that_dies_wedges_nothing() {
    let server = Server::healthy().with(Fault::Down { during: 0.0..3000.0, status: 503 });
    for run in (Scenario { kill_sender_after: 2000.0, ..fleet(server, 400, 4) }).runs(SEEDS) {
        assert_eq!(run.count(Reason::Ok), run.outcomes().count());
        assert!(run.count(Reason::Ok) >= 380 && run.elapsed_ms < 10_000.0, "{}", run.elapsed_ms);
    }
}

#[test]
fn calls_go_on_while_the_store_is_away_and_sharing_resumes() {
    for trouble in [StoreTrouble::Killed(2000.0..8000.0), StoreTrouble::Frozen(2000.0..8000.0)] {
        let scenario = fleet(Server::healthy(), 1600, 1).rate(40.0).fleet(4, StoreSetup::nearby().with(trouble));
        for run in scenario.runs(SEEDS) {
            assert_eq!(run.delivered(), 1.0);
            assert!((4..=16).contains(&run.store_faults.len()), "{:?}", run.store_faults);
            let meanwhile = run.sent_between(3000.0, 8000.0);
            assert!((160..=220).contains(&meanwhile), "each process keeps to its share, not {meanwhile} in all");
            assert!((72..=84).contains(&run.sent_between(14_000.0, 16_000.0)));
        }
    }
}

#[test]
fn a_fleet_under_a_hidden_limit_stays_polite_while_its_store_is_away() {
    for trouble in [StoreTrouble::Killed(15_000.0..20_000.0), StoreTrouble::Frozen(15_000.0..20_000.0)] {
        let scenario = Scenario::with_defaults(Server::nginx(20.0, 10.0, 429).latency(20.0), 960).load(Load::Pool(4));
        for run in scenario.fleet(24, StoreSetup::nearby().with(trouble)).runs(SEEDS) {
            let refused =
                run.requests.iter().filter(|it| it.status == 429 && (15_000.0..25_000.0).contains(&it.at)).count();
            assert!(run.delivered() == 1.0 && refused <= 20, "{} delivered, {refused} refusals", run.delivered());
        }
    }
}

#[test]
fn a_fleet_under_a_hidden_limit_is_never_far_from_the_ideal_time() {
    for (rate, burst, jobs, processes) in [(50.0, 10.0, 400, 8), (20.0, 5.0, 960, 24), (100.0, 20.0, 3000, 8)] {
        let scenario = Scenario::with_defaults(Server::nginx(rate, burst, 429).latency(20.0), jobs).load(Load::Pool(8));
        for run in scenario.fleet(processes, StoreSetup::nearby()).runs(20) {
            let ratio = run.elapsed_ms / 1000.0 / ((jobs as f64 - burst) / rate);
            assert!(ratio <= 1.3 && run.delivered() == 1.0, "{rate} a second: {ratio}, {}", run.delivered());
        }
    }
}

#[test]
fn a_hundred_workers_keep_a_hidden_limit_busy() {
    let scenario = Scenario::with_defaults(Server::nginx(200.0, 50.0, 429).latency(20.0), 20_000).load(Load::Collect);
    let run = scenario.fleet(100, StoreSetup::nearby()).run();
    let (seconds, trips) = (run.elapsed_ms / 1000.0, run.trips_per_request());
    assert!(run.delivered() == 1.0 && seconds <= 130.0 && trips <= 1.0, "{seconds} s, {trips} round trips");
}

#[test]
fn corrupt_state_is_reported_and_replaced() {
    let store = StoreSetup::nearby().with(StoreTrouble::Overwritten(2000.0, "forbear 1 oops"));
    for run in fleet(Server::healthy(), 400, 1).rate(40.0).fleet(4, store).runs(SEEDS) {
        assert!((1..=4).contains(&run.store_faults.len()));
        assert!(run.store_faults.iter().all(|fault| *fault == StoreFault::Corrupt));
        assert!(run.delivered() == 1.0 && run.sent_between(3000.0, 5000.0) <= 84);
    }
}

#[test]
fn newer_state_is_reported_and_left_alone() {
    let store = StoreSetup::nearby().with(StoreTrouble::Overwritten(2000.0, "forbear 3 anything"));
    for run in fleet(Server::healthy(), 1800, 1).rate(40.0).fleet(2, store).runs(SEEDS) {
        // Had either process replaced it, the second look after half a minute would report nothing.
        assert_eq!(run.store_faults, [StoreFault::NewerVersion; 4]);
        assert_eq!(run.delivered(), 1.0);
    }
}
