//! The same defaults against many servers. Time is a multiple of what a client that knew the limit would need, or,
//! where there is none, of what plain retries take.

use crate::model::{Announce, Fault, Limiter, Load, Scenario, Server};
use crate::table::Figures;

const JOBS: usize = 1500;
const RATES: [f64; 6] = [0.5, 3.0, 10.0, 30.0, 100.0, 500.0];
const LATENCIES_MS: [f64; 3] = [5.0, 200.0, 2000.0];
/// Each is a limit and its window.
const WINDOWS: [(f64, f64); 6] =
    [(2.0, 1000.0), (50.0, 1000.0), (500.0, 1000.0), (20.0, 10_000.0), (200.0, 10_000.0), (60.0, 60_000.0)];

/// Set SWEEP_SEEDS for more. The bounds below hold for 10.
fn seeds() -> u64 {
    std::env::var("SWEEP_SEEDS").map_or(1, |count| count.parse().unwrap())
}

/// Twenty workers at half a request a second wait 40 s for a turn, so the budget must be longer than that.
fn patient(server: Server) -> Scenario {
    Scenario::new(server, JOBS).budget(180_000.0)
}

/// The time for the jobs at `rate`, or at what 8 slots can carry.
fn ideal_ms(rate: f64, latency_ms: f64) -> f64 {
    JOBS as f64 * (1000.0 / rate).max(latency_ms / 8.0)
}

/// Each case is a name, a scenario and its ideal time.
#[track_caller]
fn check(family: &str, cases: Vec<(String, Scenario, f64)>, bounds: Figures) {
    let figures = cases.iter().map(|(name, scenario, ideal)| Figures::worst_of(scenario, seeds(), *ideal).print(name));
    figures.fold(Figures::BEST, Figures::worse).print(&format!("WORST: {family}")).assert_within(bounds);
}

fn buckets(bursts: &[f64], status: u16, announce: Announce) -> Vec<(String, Scenario, f64)> {
    let mut cases = Vec::new();
    for (rate, latency) in RATES.into_iter().flat_map(|rate| LATENCIES_MS.map(|latency| (rate, latency))) {
        for &burst in bursts.iter().filter(|burst| **burst > 0.0 || rate < 100.0) {
            let server = Server::limited(Limiter::Bucket { rate, burst }, status, announce).latency(latency);
            let name = format!("bucket {rate}/s burst {burst}, {latency} ms, {status} {announce:?}");
            cases.push((name, patient(server), ideal_ms(rate, latency)));
        }
    }
    cases
}

fn windows(status: u16, announce: Announce) -> Vec<(String, Scenario, f64)> {
    let mut cases = Vec::new();
    for ((limit, ms), latency) in WINDOWS.into_iter().flat_map(|window| LATENCIES_MS.map(|latency| (window, latency))) {
        for (kind, limiter) in [("fixed", Limiter::Window { limit, ms }), ("sliding", Limiter::Sliding { limit, ms })] {
            let server = Server::limited(limiter, status, announce).latency(latency);
            let name = format!("{kind} {limit} in {ms} ms, {latency} ms, {status} {announce:?}");
            cases.push((name, patient(server), ideal_ms(limit * 1000.0 / ms, latency)));
        }
    }
    cases
}

/// Measures each case against plain retries at the same concurrency.
fn against_plain(cases: Vec<(String, Scenario)>) -> Vec<(String, Scenario, f64)> {
    let with_baseline = |(name, scenario): (String, Scenario)| {
        let mut plain = scenario.clone();
        plain.limits.adaptive = false;
        let plain_ms = plain.runs(seeds()).map(|run| run.elapsed_ms).fold(0.0, f64::max);
        (name, scenario, plain_ms)
    };
    cases.into_iter().map(with_baseline).collect()
}

#[test]
fn hidden_buckets() {
    let cases = [429, 503].map(|status| buckets(&[0.0, 10.0], status, Announce::Nothing)).concat();
    check("hidden bucket", cases, Figures::new(0.995, 1.08, 1.6));
}

#[test]
fn hidden_windows() {
    check(
        "hidden window",
        [429, 503].map(|status| windows(status, Announce::Nothing)).concat(),
        Figures::new(0.98, 1.35, 1.7),
    );
}

#[test]
fn limits_with_only_retry_after() {
    let cases = [buckets(&[10.0], 429, Announce::RetryAfter), windows(429, Announce::RetryAfter)].concat();
    check("only Retry-After", cases, Figures::new(0.995, 1.2, 8.5));
}

#[test]
fn announced_limits() {
    let cases = [
        windows(429, Announce::Draft8),
        windows(403, Announce::Epoch),
        buckets(&[40.0], 429, Announce::Exact),
        buckets(&[40.0], 429, Announce::NoReset),
    ];
    check("announced", cases.concat(), Figures::new(1.0, 1.08, 4.1));
}

#[test]
fn limits_that_drop_and_lift() {
    let mut cases = Vec::new();
    for (rate, status) in [2.0, 50.0, 200.0].into_iter().flat_map(|rate| [(rate, 429), (rate, 503)]) {
        for drop in [2.0, 5.0, 20.0] {
            // A third of the jobs fit before the drop, a third during it, and a third after.
            let third_ms = ideal_ms(rate, 0.0) / 3.0;
            let server = Server::nginx(rate, 10.0, status)
                .with(Fault::Change(third_ms, Limiter::Bucket { rate: rate / drop, burst: 10.0 }))
                .with(Fault::Change(third_ms * (1.0 + drop), Limiter::Bucket { rate, burst: 10.0 }));
            let name = format!("{rate}/s drops to 1/{drop} and lifts, {status}");
            cases.push((name, patient(server).budget(600_000.0), third_ms * (2.0 + drop)));
        }
    }
    check("drops and lifts", cases, Figures::new(0.995, 1.12, 1.2));
}

#[test]
fn limits_with_random_errors() {
    let mut cases = Vec::new();
    for (rate, status) in [2.0, 50.0].into_iter().flat_map(|rate| [(rate, 429), (rate, 503)]) {
        for share in [0.02, 0.05, 0.2] {
            let server = Server::nginx(rate, 10.0, status).with(Fault::Random { share, status: 503 });
            let name = format!("{rate}/s, {status}, with {share} random 503");
            cases.push((name, patient(server), ideal_ms(rate, 0.0) / (1.0 - share)));
        }
    }
    check("limit and errors", cases, Figures::new(0.99, 1.45, 1.5));
}

fn flaky(shares: &[f64], statuses: &[u16]) -> Vec<(String, Scenario, f64)> {
    let mut cases = Vec::new();
    for (&share, latency) in shares.iter().flat_map(|share| LATENCIES_MS.map(|latency| (share, latency))) {
        for &status in statuses {
            let server = Server::healthy().latency(latency).with(Fault::Random { share, status });
            cases.push((format!("{share} random {status}, {latency} ms"), patient(server)));
        }
    }
    against_plain(cases)
}

#[test]
fn random_errors() {
    check("random errors", flaky(&[0.01, 0.05, 0.1, 0.2, 0.4], &[500, 503]), Figures::new(0.96, 1.7, 3.5));
}

#[test]
fn random_429s() {
    check("random 429s", flaky(&[0.01, 0.05, 0.1, 0.2, 0.4], &[429]), Figures::new(0.8, 1.7, 11.0));
}

#[test]
fn broken_pages() {
    let mut cases = Vec::new();
    for (pages, status) in [(5, 500), (15, 500), (50, 500), (5, 503), (15, 503)] {
        for load in [Load::Pool(1), Load::Pool(20), Load::Collect, Load::Arrivals(50.0)] {
            let server = Server::healthy().latency(50.0).with(Fault::BrokenPages { jobs: 100..100 + pages, status });
            cases.push((format!("{pages} pages of {status}, {load:?}"), Scenario::new(server, JOBS).load(load)));
        }
    }
    check("broken pages", against_plain(cases), Figures::new(0.966, 1.101, 1.6));
}

/// Once every call at hand is for a broken page, the host looks just like one that is down.
#[test]
fn fifty_pages_of_503() {
    let server = Server::healthy().latency(50.0).with(Fault::BrokenPages { jobs: 100..150, status: 503 });
    let case =
        |load| (format!("50 pages of 503, {load:?}"), Scenario::new(server.clone(), JOBS).budget(60_000.0).load(load));
    let cases = [Load::Pool(1), Load::Pool(20), Load::Arrivals(50.0)].map(case).into();
    check("50 pages of 503", against_plain(cases), Figures::new(0.9, 1.101, 36.0));
}

#[test]
fn pages_that_fail_at_first() {
    let mut cases = Vec::new();
    for (tries, status) in [(1, 503), (2, 503), (1, 429), (1, 500)] {
        let server = Server::healthy().latency(50.0).with(Fault::FirstTries { tries, status });
        cases.push((format!("every page fails {tries} times with {status}"), Scenario::new(server, 200)));
    }
    check("pages that fail at first", against_plain(cases), Figures::new(0.85, 3.0, 7.0));
}

/// A few errors in a hundred look most like a limit. Calls that keep arriving are lost if the pace falls below them.
#[test]
fn light_errors_under_a_steady_load() {
    let mut worst = Figures::BEST;
    for (hanging, failing) in [(0.0, 0.05), (0.0, 0.09), (0.03, 0.06)] {
        let server =
            Server::healthy().with(Fault::RandomHang(hanging)).with(Fault::Random { share: failing, status: 503 });
        let mut scenario = Scenario::new(server, 4800).budget(3000.0).load(Load::Arrivals(40.0));
        scenario.policy.attempt_timeout_ms = Some(500.0);
        worst = worst.worse(Figures::worst_of(&scenario, 40, 120_000.0));
    }
    worst.print("WORST: light errors").assert_within(Figures::new(0.94, 1.15, 1.05));
}
