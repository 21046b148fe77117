//! Random worlds: faulty and lying servers, aborts, calls that vanish, frozen processes and failing stores.
//!
//! Every run asserts, in the model itself, that each call ends exactly once and within its attempts, that no request
//! starts inside a known pause, beyond the concurrency or against robots.txt, that no part of a body passes for the
//! whole, and that no permit or place is left behind.

use crate::model::{
    Announce, Chaos, Covers, Fault, Limiter, Load, Provider, RobotsFile, Scenario, Server, Site, StoreSetup,
    StoreTrouble,
};
use fastrand::Rng;
use forbear::host::{Cost, KnownLimit, Limits, key};
use std::ops::Range;

const LIES: [&str; 6] = [
    "x-ratelimit-remaining:0",
    "x-ratelimit-remaining:0\nx-ratelimit-reset:4000",
    "x-ratelimit-remaining:1\nx-ratelimit-reset:4000",
    "x-ratelimit-remaining:99999999999999999999999999\nx-ratelimit-limit:1\nx-ratelimit-reset:0",
    "ratelimit:limit=0, remaining=3, reset=60",
    "retry-after:1",
];
/// Worlds that a longer run has found. In this one, a canary for the machine outlasts a permit's ordinary lease.
const FOUND_SEEDS: [u64; 1] = [2519];
/// Timers are late, and the event loop stalls.
const LATENESS_MS: f64 = 100.0;

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn spell(rng: &mut Rng) -> Range<f64> {
    let start = 10_000.0 * rng.f64().powi(2);
    start..start + 100_000.0 * rng.f64().powi(3)
}

fn limiter(rng: &mut Rng) -> Limiter {
    let (limit, ms) = (pick(rng, &[1.0, 5.0, 50.0, 500.0]), pick(rng, &[1000.0, 10_000.0]));
    let bucket = Limiter::Bucket { rate: limit, burst: pick(rng, &[0.0, 10.0]) };
    pick(rng, &[Limiter::None, bucket, Limiter::Window { limit, ms }, Limiter::Sliding { limit, ms }])
}

fn server(rng: &mut Rng) -> Server {
    use Announce::*;
    let lie = Always(pick(rng, &LIES));
    let announce = pick(rng, &[Nothing, Nothing, RetryAfter, Draft8, Epoch, Exact, NoReset, lie]);
    let mut server = Server::limited(limiter(rng), pick(rng, &[429, 503]), announce);
    for _ in 0..rng.u32(..4) {
        let status = pick(rng, &[0, 404, 429, 500, 503]);
        server = server.with(match rng.u32(..12) {
            0 => Fault::Random { share: rng.f64().powi(2), status },
            1 => Fault::Down { during: spell(rng), status },
            2 => Fault::Maintenance(spell(rng)),
            3 => Fault::Hang(spell(rng)),
            4 => Fault::BrokenPages { jobs: 20..rng.usize(21..100), status },
            5 => Fault::FirstTries { tries: rng.u32(1..3), status },
            6 => Fault::Restarts { up_ms: 1000.0 + spell(rng).end, down_ms: spell(rng).start, status },
            7 => Fault::ScatteredPages { every: rng.usize(2..30), status: pick(rng, &[status, 403]) },
            8 => Fault::Down { during: spell(rng), status: 403 },
            9 => Fault::RandomHang(rng.f64().powi(3)),
            10 => Fault::Penalty(spell(rng).end),
            _ => Fault::Change(spell(rng).end, limiter(rng)),
        });
    }
    server.covers = pick(rng, &[Covers::Everything, Covers::Everything, Covers::Path(3), Covers::Query(10)]);
    server.latency(pick(rng, &[1.0, 5.0, 200.0, 3000.0]))
}

fn site(rng: &mut Rng) -> Site {
    let robots = RobotsFile { crawl_delay_ms: pick(rng, &[0.0, 100.0, 2000.0]), failures: pick(rng, &[0.0, 0.5]) };
    Site {
        robots: (rng.f64() < 0.3).then_some(robots),
        redirects: pick(rng, &[0.0, 0.0, 0.2, 0.9]),
        breaks: pick(rng, &[None, Some(0.0), Some(0.5)]),
    }
}

fn scenario(seed: u64) -> Scenario {
    let rng = &mut Rng::with_seed(seed);
    let mut scenario = Scenario::with_defaults(server(rng), 200)
        .load(pick(rng, &[Load::Pool(1), Load::Pool(20), Load::Pool(200), Load::Arrivals(50.0), Load::Collect]))
        .attempts(pick(rng, &[1, 4, 4, 10]));
    if rng.f64() < 0.7 {
        scenario = scenario.budget(pick(rng, &[300.0, 12_000.0, 60_000.0, f64::INFINITY]));
    }
    scenario.server.provider = (rng.f64() < 0.2).then(|| Provider::new(pick(rng, &[50.0, 5000.0]), 40_000.0));
    (scenario.states_cost, scenario.is_observed, scenario.priorities) = (rng.bool(), rng.bool(), rng.usize(1..4));
    scenario.site = site(rng);
    scenario.limits = Limits {
        concurrency: pick(rng, &[1, 2, 8, 8, 100]),
        requests_per_second: pick(rng, &[0.5, 40.0, f64::INFINITY, f64::INFINITY]),
        max_queue: pick(rng, &[0, 10, 10_000, 10_000]),
        adaptive: rng.f64() < 0.9,
        ..Limits::default()
    };
    if rng.f64() < 0.2 {
        scenario.limits = scenario.limits.with_auto_concurrency(u32::MAX);
    }
    if rng.f64() < 0.3 {
        let (limit, window_ms) = (pick(rng, &[1.0, 20.0]), pick(rng, &[1000.0, 60_000.0]));
        scenario.limits.known.add(KnownLimit { limit, window_ms, unit: key(0, b"requests") });
    }
    let mut chance = || pick(rng, &[0.0, 0.0, 0.02, 0.3]);
    scenario.chaos = Chaos { abort: chance(), vanish: chance(), freeze: chance() / 4.0 };
    if rng.f64() < 0.3 {
        let troubles = [StoreTrouble::Killed(spell(rng)), StoreTrouble::Frozen(spell(rng))];
        let store = StoreSetup::at_distance(pick(rng, &[1.0, 30.0, 300.0])).with(pick(rng, &troubles));
        scenario = scenario.fleet(rng.usize(1..5), store.with(StoreTrouble::Overwritten(spell(rng).end, "?")));
    }
    if rng.f64() < 0.25 {
        // A status of 0 on all of these hosts at once looks like a trouble of this machine.
        scenario.server.hosts = pick(rng, &[4, 40]);
    }
    Scenario { seed, ..scenario }
}

/// Shows the world in which an assertion failed.
struct Culprit<'a>(&'a Scenario);

impl Drop for Culprit<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:?}", self.0);
        }
    }
}

/// Set CHAOS_OPERATIONS for a longer run.
#[test]
fn every_operation_ends_once_and_within_its_limits() {
    let operations = std::env::var("CHAOS_OPERATIONS").map_or(60_000, |count| count.parse().unwrap());
    for scenario in FOUND_SEEDS.into_iter().chain(0..operations / 200).map(scenario) {
        let _culprit = Culprit(&scenario);
        let run = scenario.run();
        assert_eq!(run.endings.len(), scenario.jobs);
        assert!(!run.store_faults.contains(&forbear::fleet::StoreFault::NewerVersion));
        if scenario.chaos.freeze == 0.0 && !scenario.policy.has_default_budget {
            // The budget of a collection's item starts with its first attempt.
            let mut started =
                run.outcomes().filter(|(_, it)| it.attempts > 0 || !matches!(scenario.load, Load::Collect));
            assert!(started.all(|(_, outcome)| outcome.elapsed_ms <= scenario.policy.budget_ms + LATENESS_MS));
        }
        // The ceilings are for each host, and the record counts requests to all of them.
        if scenario.store.is_none() && scenario.server.hosts == 1 {
            assert!(run.most_in_a_second() as f64 <= scenario.limits.requests_per_second.ceil() + 1.0);
            for (known, _) in scenario.limits.known.charged_for(Cost::UNSTATED) {
                assert!(run.most_within(known.window_ms) as f64 <= known.limit);
            }
            let crawl_delay_ms = scenario.site.robots.map_or(0.0, |robots| robots.crawl_delay_ms);
            assert!(run.most_within(crawl_delay_ms - 1e-3) <= 1);
        }
    }
}
