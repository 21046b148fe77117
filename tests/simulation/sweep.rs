//! The same defaults against a grid of servers. Time is a multiple of what a client that knew the limit would need, or,
//! where there is none, of what plain retries take.

use crate::model::{Announce, Fault, Limiter, Load, Scenario, Server};
use crate::shortfalls::Requirements;
use crate::snapshot;
use crate::table::Figures;

const JOBS: usize = 1500;
const RATES: [f64; 6] = [0.5, 3.0, 10.0, 30.0, 100.0, 500.0];
const LATENCIES_MS: [f64; 3] = [5.0, 200.0, 2000.0];
/// Each is a limit and its window.
const WINDOWS: [(f64, f64); 6] =
    [(2.0, 1000.0), (50.0, 1000.0), (500.0, 1000.0), (20.0, 10_000.0), (200.0, 10_000.0), (60.0, 60_000.0)];

/// Behind a limit every record can be had. Finding the limit may cost a tenth more requests, and half the time again.
const BEHIND_A_LIMIT: Figures = Figures::new(0.995, 1.1, 1.5);

fn patient(server: Server) -> Scenario {
    Scenario::with_defaults(server, JOBS)
}

fn measure(scenario: &Scenario, unit_ms: f64) -> Figures {
    Figures::of(&Scenario { seed: snapshot::seeds(1).start, ..scenario.clone() }.run(), unit_ms)
}

/// The time for the jobs at `rate`, or at what 8 permits can carry.
fn ideal_ms(rate: f64, latency_ms: f64) -> f64 {
    JOBS as f64 * (1000.0 / rate).max(latency_ms / 8.0)
}

/// A name, a scenario, its ideal time, and what is required of it.
type Case = (String, Scenario, f64, Figures);

#[track_caller]
fn check(family: &str, cases: Vec<Case>) {
    let figures = Vec::from_iter(cases.iter().map(|(_, scenario, ideal, _)| measure(scenario, *ideal)));
    let rows = Vec::from_iter(cases.iter().zip(&figures).map(|((name, ..), it)| it.row(name)));
    snapshot::check(family, "server | delivered | requests for each | time", &rows);
    let mut requirements = Requirements::of(family);
    for ((name, .., bounds), figures) in cases.iter().zip(figures) {
        figures.require(*bounds, name, &mut requirements);
    }
    requirements.check();
}

fn buckets(bursts: &[f64], status: u16, announce: Announce) -> Vec<Case> {
    let mut cases = Vec::new();
    for (rate, latency) in RATES.into_iter().flat_map(|rate| LATENCIES_MS.map(|latency| (rate, latency))) {
        for &burst in bursts.iter().filter(|burst| **burst > 0.0 || rate < 100.0) {
            let server = Server::limited(Limiter::Bucket { rate, burst }, status, announce).latency(latency);
            let name = format!("bucket {rate}/s burst {burst}, {latency} ms, {status} {announce:?}");
            cases.push((name, patient(server), ideal_ms(rate, latency), BEHIND_A_LIMIT));
        }
    }
    cases
}

fn windows(status: u16, announce: Announce) -> Vec<Case> {
    let mut cases = Vec::new();
    for ((limit, ms), latency) in WINDOWS.into_iter().flat_map(|window| LATENCIES_MS.map(|latency| (window, latency))) {
        for (kind, limiter) in [("fixed", Limiter::Window { limit, ms }), ("sliding", Limiter::Sliding { limit, ms })] {
            let server = Server::limited(limiter, status, announce).latency(latency);
            let name = format!("{kind} {limit} in {ms} ms, {latency} ms, {status} {announce:?}");
            // An epoch reset is rounded up to a second, and must be waited out.
            let closed_ms = if announce == Announce::Epoch { ms + 1000.0 } else { ms };
            cases.push((name, patient(server), ideal_ms(limit * 1000.0 / closed_ms, latency), BEHIND_A_LIMIT));
        }
    }
    cases
}

/// No fewer records than plain retries at the same concurrency, chance aside, and at most half their time again.
fn against_plain(cases: Vec<(String, Scenario)>) -> Vec<Case> {
    let with_baseline = |(name, scenario): (String, Scenario)| {
        let mut plain = scenario.clone();
        plain.limits.adaptive = false;
        let plain = measure(&plain, 1.0);
        let chance = 3.0 * (2.0 * (1.0 - plain.delivered + 1.0 / JOBS as f64) / JOBS as f64).sqrt();
        (name, scenario, plain.time, Figures::new(plain.delivered - chance, 1.1 * plain.requests_per_job, 1.5))
    };
    cases.into_iter().map(with_baseline).collect()
}

#[test]
fn hidden_buckets() {
    check("hidden buckets", [429, 503].map(|status| buckets(&[0.0, 10.0], status, Announce::Nothing)).concat());
}

#[test]
fn hidden_windows() {
    check("hidden windows", [429, 503].map(|status| windows(status, Announce::Nothing)).concat());
}

#[test]
fn limits_with_only_retry_after() {
    check(
        "only retry-after",
        [buckets(&[10.0], 429, Announce::RetryAfter), windows(429, Announce::RetryAfter)].concat(),
    );
}

#[test]
fn announced_limits() {
    let cases = [
        windows(429, Announce::Draft8),
        windows(403, Announce::Epoch),
        buckets(&[40.0], 429, Announce::Exact),
        buckets(&[40.0], 429, Announce::NoReset),
    ];
    check("announced limits", cases.concat());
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
            // Few refusals mean few trials, so a lift may go unnoticed for as long again as the run has lasted.
            cases.push((name, patient(server), third_ms * (2.0 + drop), Figures { time: 2.0, ..BEHIND_A_LIMIT }));
        }
    }
    check("limits that drop and lift", cases);
}

#[test]
fn limits_with_random_errors() {
    let mut cases = Vec::new();
    for (rate, status) in [2.0, 50.0].into_iter().flat_map(|rate| [(rate, 429), (rate, 503)]) {
        for share in [0.02, 0.05, 0.2] {
            let server = Server::nginx(rate, 10.0, status).with(Fault::Random { share, status: 503 });
            let name = format!("{rate}/s, {status}, with {share} random 503");
            let bounds = Figures::new(0.99, BEHIND_A_LIMIT.requests_per_job / (1.0 - share), BEHIND_A_LIMIT.time);
            cases.push((name, patient(server), ideal_ms(rate, 0.0) / (1.0 - share), bounds));
        }
    }
    check("limits with random errors", cases);
}

#[test]
fn random_errors() {
    let mut cases = Vec::new();
    for (share, latency) in
        [0.01, 0.05, 0.1, 0.2, 0.4, 0.6].into_iter().flat_map(|it| LATENCIES_MS.map(|latency| (it, latency)))
    {
        for status in [429, 500, 503] {
            let server = Server::healthy().latency(latency).with(Fault::Random { share, status });
            cases.push((format!("{share} random {status}, {latency} ms"), patient(server)));
        }
    }
    check("random errors", against_plain(cases));
}

#[test]
fn broken_pages() {
    let mut cases = Vec::new();
    for (pages, status) in [5, 15, 50, 200].into_iter().flat_map(|pages| [(pages, 500), (pages, 503)]) {
        for load in [Load::Pool(1), Load::Pool(20), Load::Collect, Load::Arrivals(50.0)] {
            let server = Server::healthy().latency(50.0).with(Fault::BrokenPages { jobs: 100..100 + pages, status });
            cases.push((format!("{pages} pages of {status}, {load:?}"), patient(server).load(load)));
        }
    }
    check("broken pages", against_plain(cases));
}

#[test]
fn pages_that_fail_at_first() {
    let mut cases = Vec::new();
    for (tries, status) in [(1, 503), (2, 503), (1, 429), (1, 500)] {
        let server = Server::healthy().latency(50.0).with(Fault::FirstTries { tries, status });
        cases.push((format!("every page fails {tries} times with {status}"), patient(server)));
    }
    check("pages that fail at first", against_plain(cases));
}

/// A few errors in a hundred look most like a limit. Calls that keep arriving are lost if the pace falls below them.
#[test]
fn light_errors_under_a_steady_load() {
    let mut worst = Figures::BEST;
    for (hanging, failing) in [(0.0, 0.05), (0.0, 0.09), (0.03, 0.06)] {
        let server =
            Server::healthy().with(Fault::RandomHang(hanging)).with(Fault::Random { share: failing, status: 503 });
        let mut scenario = Scenario::new(server, 4800).budget(3000.0).load(Load::Arrivals(40.0));
        (scenario.policy.attempt_timeout_ms, scenario.policy.has_default_timeout) = (Some(500.0), false);
        worst = worst.worse(Figures::worst_of(&scenario, 40, 120_000.0));
    }
    worst.print("WORST: light errors").assert_within(Figures::new(0.94, 1.15, 1.05));
}
