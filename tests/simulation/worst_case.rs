//! A search for the worst case: every trouble that the model has, combined at random, under default options.

use crate::draw::{Draw, World};
use crate::model::{Announce, Covers, Fault, Limiter, Load, Record, Scenario, Server};
use crate::shortfalls::Requirements;
use crate::snapshot;
use forbear::retry::{PATIENCE_MS, Reason};
use std::collections::BTreeSet;

const SAMPLE: u64 = 300;
const MOST_LOST: f64 = 0.01;
const MOST_TIME: f64 = 4.0;
const PERMITS: f64 = 8.0;
const ATTEMPTS: f64 = 4.0;
/// The longest that the default backoff sleeps between four attempts.
const BACKOFF_MS: f64 = 1750.0;

/// A limit, the requests that it covers, and the time for which it stays shut once it is met.
fn limited(draw: &mut Draw, jobs: f64) -> (Server, f64, f64) {
    let (rate, ms) = (draw.scale(0.2, 100.0), draw.pick(&[1000.0, 10_000.0, 60_000.0]));
    let (limit, burst) = ((rate * ms / 1000.0).ceil(), draw.scale(1.0, 40.0).round());
    let (limiter, allowance, mut shut_ms) = draw.pick(&[
        (Limiter::None, f64::INFINITY, 0.0),
        (Limiter::Bucket { rate, burst }, burst, 1000.0 / rate),
        (Limiter::Window { limit, ms }, limit, ms),
        (Limiter::Sliding { limit, ms }, limit, ms),
    ]);
    let announce = draw.pick(&[Announce::Nothing, Announce::Nothing, Announce::RetryAfter, Announce::Draft8]);
    let mut server = Server::limited(limiter, draw.pick(&[429, 503]), announce);
    let (every, hosts) = (draw.pick(&[3, 10, 30]), draw.pick(&[4, 12, 40]));
    let share;
    (server.covers, server.hosts, share) = draw.pick(&[
        (Covers::Everything, 1, 1.0),
        (Covers::Everything, 1, 1.0),
        (Covers::Everything, 1, 1.0),
        (Covers::Path(every), 1, 1.0 / every as f64),
        (Covers::Query(every), 1, 1.0 / every as f64),
        (Covers::Everything, hosts, 1.0),
        (Covers::EachHost { step: 1.5 }, 4, 0.25),
    ]);
    if shut_ms > 0.0 && draw.chance(0.1) {
        let penalty_ms = draw.pick(&[10_000.0, 30_000.0, 60_000.0]);
        (server, shut_ms) = (server.with(Fault::Penalty(penalty_ms)), shut_ms + 3.0 * penalty_ms);
    }
    // Seconds are rounded up, and must be waited out.
    let rounding = if announce == Announce::Nothing { 0.0 } else { 1000.0 };
    // Retries count against the limit too.
    let may_be_met = 2.0 * jobs * share > allowance;
    let limited_ms = 1000.0 * (jobs * share - allowance).max(0.0) / limiter.rate();
    (server, limited_ms, if may_be_met { shut_ms + rounding } else { 0.0 })
}

/// Its ideal time is that of a client that knew the server, but must meet each trouble once and sit it out.
pub fn world(seed: u64) -> World {
    let draw = &mut Draw::new(seed);
    let (jobs, latency_ms) = (draw.scale(20.0, 3000.0).round(), draw.scale(20.0, 3000.0));
    let (server, limited_ms, shut_ms) = limited(draw, jobs);
    let mut server = server.distant(latency_ms);
    if server.hosts == 1 {
        server.capacity.connections = if draw.chance(0.15) { draw.pick(&[1, 2, 4, 6]) } else { usize::MAX };
        server.capacity.workers = if draw.chance(0.15) { draw.pick(&[1, 2, 4]) } else { usize::MAX };
    }
    let (load, callers) = draw.pick(&[
        (Load::Collect, 32),
        (Load::Collect, 32),
        (Load::Pool(64), 64),
        (Load::Pool(8), 8),
        (Load::Pool(1), 1),
    ]);
    let in_flight = [callers, server.capacity.connections, server.capacity.workers, PERMITS as usize * server.hosts];
    let request_ms = latency_ms / in_flight.into_iter().min().unwrap() as f64;
    // Each retry of a pool's call keeps one of its workers asleep.
    let sleep_ms = if matches!(load, Load::Collect) { 0.0 } else { BACKOFF_MS / callers as f64 };
    let mut world = World::new(server, jobs, limited_ms.max(jobs * request_ms));
    if draw.chance(0.25) {
        let (from, pages) = (draw.between(0.0, jobs) as usize, draw.scale(1.0, jobs / 5.0) as usize);
        let (to, every, status) = ((from + pages).min(jobs as usize), jobs as usize / pages, draw.pick(&[0, 500, 503]));
        let (fault, broken) = draw.pick(&[
            (Fault::BrokenPages { jobs: from..to, status }, to - from),
            (Fault::ScatteredPages { every, status }, jobs as usize / every),
        ]);
        world.ideal_ms += broken as f64 * ((ATTEMPTS - 1.0) * world.ideal_ms / jobs + sleep_ms);
        world = World { broken, ..world.with(fault) };
    }
    if draw.chance(0.35) {
        let share = draw.scale(0.01, 0.4);
        world = world.with_noise(share, draw.pick(&[0, 429, 500, 503]));
        world.ideal_ms += jobs * share * sleep_ms / ATTEMPTS;
    }
    if draw.chance(0.3) {
        world = draw.with_restarts(world);
    }
    if draw.chance(0.25) {
        let (from, ms) = (draw.between(0.0, world.ideal_ms), draw.scale(500.0, 60_000.0));
        let down = Fault::Down { during: from..from + ms, status: draw.pick(&[0, 500, 502, 503]) };
        world = world.with(draw.pick(&[down.clone(), down, Fault::Maintenance(from..from + ms)]));
        world.ideal_ms += ms;
    }
    world.ideal_ms += shut_ms + ATTEMPTS * latency_ms + BACKOFF_MS;
    World { scenario: Scenario { seed, load, ..world.scenario }, ..world }
}

/// The share of the records that was lost beyond what random errors explain, and the time over the ideal.
pub fn harm(world: &World, run: &Record) -> (f64, f64) {
    let jobs = world.scenario.jobs as f64;
    let by_chance = jobs - world.broken as f64 - world.due();
    let explained = if world.noise > 0.0 { 1.0 + 3.0 * by_chance.sqrt() } else { 0.0 };
    let is_put_off = |wait_ms: Option<f64>| wait_ms > Some(PATIENCE_MS);
    let put_off = run.outcomes().filter(|(_, it)| is_put_off(it.eligible_in_ms)).count();
    let lost = world.due() - explained - (run.count(Reason::Ok) + put_off) as f64;
    (lost.max(0.0) / jobs, run.elapsed_ms / world.ideal_ms)
}

fn harm_in(seed: u64) -> (f64, f64) {
    let world = world(seed);
    harm(&world, &world.scenario.run())
}

#[test]
fn no_world_loses_a_hundredth_or_takes_four_times_its_ideal() {
    let harms = Vec::from_iter(snapshot::seeds(SAMPLE).map(harm_in));
    let share = |is_miss: fn(&&(f64, f64)) -> bool| harms.iter().filter(is_miss).count() as f64 / SAMPLE as f64;
    let mut requirements = Requirements::of("worst case");
    requirements.at_most("share that loses records".into(), share(|it| it.0 > MOST_LOST), 0.0);
    requirements.at_most("share that is slow".into(), share(|it| it.1 > MOST_TIME), 0.0);
    requirements.check();
}

#[test]
fn subdomains_lose_nothing_to_a_run_of_broken_pages_or_to_an_outage_that_answers_500() {
    for seed in [1607, 4265, 3039, 4361] {
        assert!(harm_in(seed).0 <= MOST_LOST, "world {seed}");
    }
}

/// The snapshot holds each world that a search has found, with its figures. WORST_CASE_WORLDS searches for more.
#[test]
fn the_worlds_that_were_found_keep_their_figures() {
    let searched = std::env::var("WORST_CASE_WORLDS").map_or(0, |count| count.parse().unwrap());
    let known = BTreeSet::from_iter(snapshot::keys("worst case").iter().map(|seed| seed.parse::<u64>().unwrap()));
    let seeds = BTreeSet::from_iter((0..searched).chain(known.iter().copied()));
    let rows = Vec::from_iter(seeds.into_iter().filter_map(|seed| {
        let (lost, time) = harm_in(seed);
        let row = format!("{seed} | {:.1}% | {time:.1}", 100.0 * lost);
        (known.contains(&seed) || lost > MOST_LOST || time > MOST_TIME).then_some(row)
    }));
    assert!(!rows.is_empty());
    snapshot::check("worst case", "world | lost | time", &rows);
}
