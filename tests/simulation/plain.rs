//! Whatever the server, default options do no worse than eight workers with plain retries.

use crate::draw::Draw;
use crate::model::{Announce, Fault, Limiter, Load, Record, Scenario, Server};
use crate::shortfalls::Requirements;
use crate::snapshot;
use forbear::retry::Reason;

const JOBS: usize = 2000;
const WORLDS: u64 = 120;

/// Any mix of a limit, a capacity and faults. None asks for a wait of over 90 s, which would be deferred.
fn server(draw: &mut Draw) -> Server {
    let (rate, latency_ms) = (draw.scale(1.0, 200.0), draw.scale(50.0, 8000.0));
    let ms = draw.pick(&[1000.0, 10_000.0, 60_000.0]);
    let limit = (rate * ms / 1000.0).ceil();
    let bucket = Limiter::Bucket { rate, burst: draw.scale(2.0, 40.0).round() };
    let limiter = draw.pick(&[
        Limiter::None,
        Limiter::None,
        bucket,
        Limiter::Window { limit, ms },
        Limiter::Sliding { limit, ms },
    ]);
    let announce = draw.pick(&[Announce::Nothing, Announce::Nothing, Announce::RetryAfter, Announce::Draft8]);
    let mut server = Server::limited(limiter, draw.pick(&[429, 503]), announce).distant(latency_ms);
    server.capacity.connections = draw.pick(&[2, 6, usize::MAX, usize::MAX, usize::MAX, usize::MAX]);
    server.capacity.workers = draw.pick(&[2, 4, usize::MAX, usize::MAX]);
    for _ in 0..draw.pick(&[0, 1, 1, 2]) {
        let (status, from, page) =
            (draw.pick(&[0, 429, 500, 503]), draw.between(0.0, 60_000.0), draw.between(0.0, 1500.0) as usize);
        let faults = [
            Fault::Random { share: draw.between(0.01, 0.6), status },
            Fault::Down { during: from..from + draw.scale(500.0, 60_000.0), status },
            Fault::Maintenance(from..from + draw.scale(500.0, 60_000.0)),
            Fault::BrokenPages {
                jobs: page..page + draw.scale(5.0, 200.0) as usize,
                status: draw.pick(&[0, 500, 503]),
            },
            Fault::FirstTries { tries: draw.pick(&[1, 2]), status },
        ];
        server = server.with(draw.pick(&faults));
    }
    server
}

/// How many more records `one` delivered than chance accounts for.
fn lead(one: &Record, other: &Record) -> f64 {
    let [own, others] = [one, other].map(|run| run.count(Reason::Ok) as f64);
    let variance = |delivered: f64| delivered * (1.0 - delivered / JOBS as f64);
    own - others - 3.0 * (variance(own) + variance(others)).sqrt()
}

#[test]
fn no_fewer_records_than_plain_retries_and_at_most_half_as_long_again() {
    let mut requirements = Requirements::of("plain");
    for seed in snapshot::seeds(WORLDS) {
        let draw = &mut Draw::new(seed);
        let scenario = Scenario { seed, ..Scenario::with_defaults(server(draw), JOBS) };
        let plain = scenario.clone().load(Load::Pool(8)).plain().budget(f64::INFINITY).run();
        let load = draw.pick(&[Load::Pool(8), Load::Pool(64), Load::Collect]);
        let own = scenario.clone().load(load).run();
        println!("world {seed}, {load:?}: {:.2?}", scenario.server);
        requirements.at_most(format!("world {seed}: records behind"), lead(&plain, &own), 0.0);
        if plain.delivered() >= own.delivered() {
            requirements.at_most(format!("world {seed}: time"), own.elapsed_ms / plain.elapsed_ms, 1.5);
        }
    }
    requirements.check();
}
