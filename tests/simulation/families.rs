//! Families of servers drawn at random, read with default options by `collect` and by a pool of workers. Each figure is
//! 1 for a client that knew the server, but `lost`, the percentage of records that four attempts should have got.

use crate::draw::{Draw, World};
use crate::model::{Load, Record};
use crate::shortfalls::Requirements;
use crate::snapshot;
use forbear::retry::Reason;

const WORLDS: u64 = 20;
const FIGURES: [&str; 4] = ["lost", "requests", "time", "latency"];
const ANY: [f64; 2] = [f64::INFINITY; 2];
const NONE_LOST: [f64; 2] = [0.1; 2];

pub fn figures(world: &World, run: &Record) -> [f64; 4] {
    let World { scenario, ideal_ms, noise, broken } = world;
    [
        (100.0 * (world.due() - run.count(Reason::Ok) as f64) / scenario.jobs as f64).max(0.0),
        run.requests.len() as f64 / (world.due() / (1.0 - noise) + 4.0 * *broken as f64),
        run.elapsed_ms / ideal_ms,
        run.mean_latency_ms() / scenario.server.capacity.latency_ms,
    ]
}

pub fn draw(family: fn(&mut Draw) -> World, seed: u64, load: Load) -> World {
    let mut world = family(&mut Draw::new(seed));
    let scenario = &mut world.scenario;
    let workers = scenario.callers.or(scenario.limits.is_auto.then_some(256));
    scenario.seed = seed;
    scenario.load = match (load, workers) {
        (Load::Pool(_), Some(workers)) => Load::Pool(workers as usize),
        _ => load,
    };
    world
}

/// `most` holds the requirement for the median and for the worst of each figure.
#[track_caller]
fn check(name: &str, family: fn(&mut Draw) -> World, most: [[f64; 2]; 4]) {
    let (mut requirements, mut rows) = (Requirements::of(name), Vec::new());
    // A 403 ends a single call. Only a list can learn that it was a block, and take the item up again.
    let loads: &[Load] = if name == "penalty" { &[Load::Collect] } else { &[Load::Collect, Load::Pool(64)] };
    for &load in loads {
        let runs = Vec::from_iter(snapshot::seeds(WORLDS).map(|seed| {
            let world = draw(family, seed, load);
            figures(&world, &world.scenario.run())
        }));
        let mut row = format!("{load:?}");
        for (index, figure) in FIGURES.into_iter().enumerate() {
            let mut values = Vec::from_iter(runs.iter().map(|run| run[index]));
            values.sort_by(f64::total_cmp);
            let (median, worst) = (values[values.len() / 2], values[values.len() - 1]);
            row += &format!(" | {median:.3} / {worst:.3}");
            for (which, value, bound) in [("median", median, most[index][0]), ("worst", worst, most[index][1])] {
                requirements.at_most(format!("{which} {figure}, {load:?}"), value, bound);
            }
        }
        rows.push(row);
    }
    snapshot::check(&format!("family {name}"), &format!("load | {}", FIGURES.join(" | ")), &rows);
    requirements.check();
}

macro_rules! families {
    ($($name:ident: $most:expr;)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), Draw::$name, $most);
        }
    )*};
}

families! {
    healthy: [NONE_LOST, [1.0, 1.005], [1.05, 1.1], ANY];
    bucket: [NONE_LOST, [1.02, 1.08], [1.05, 1.2], ANY];
    window: [NONE_LOST, [1.02, 1.08], [1.2, 1.4], ANY];
    hint_only: [NONE_LOST, [1.02, 1.05], [1.2, 1.6], ANY];
    announced: [NONE_LOST, [1.002, 1.005], [1.05, 1.1], ANY];
    per_minute: [NONE_LOST, [1.03, 1.1], [1.2, 1.3], ANY];
    banning: [NONE_LOST, [1.01, 1.02], [1.1, 1.3], ANY];
    connections: [NONE_LOST, [1.02, 1.05], [1.2, 1.5], ANY];
    queueing: [NONE_LOST, ANY, [1.05, 1.15], [1.5, 2.5]];
    roomy: [NONE_LOST, ANY, [1.15, 1.5], [1.5, 2.0]];
    slow_answers: [NONE_LOST, [1.02, 1.06], [1.1, 1.3], ANY];
    noise: [[0.3, 1.5], ANY, [1.25, 2.0], ANY];
    noisy_limit: [[0.2, 1.0], [1.05, 1.15], [1.2, 1.8], ANY];
    broken_pages: [NONE_LOST, ANY, [1.15, 1.6], ANY];
    restarts: [NONE_LOST, [1.05, 1.15], [1.25, 2.0], ANY];
    one_path: [NONE_LOST, [1.1, 1.4], [1.2, 1.6], ANY];
    one_query: [NONE_LOST, [1.4, 1.4], [1.2, 1.6], ANY];
    subdomains: [NONE_LOST, [1.1, 1.3], [1.2, 1.6], ANY];
    neighbours: [NONE_LOST, [1.05, 1.1], [1.15, 1.4], ANY];
    penalty: [NONE_LOST, [1.05, 1.15], [2.0, 5.0], ANY];
    serial: [NONE_LOST, [1.4, 2.0], [1.3, 1.8], ANY];
    mixed: [[0.1, 1.0], [1.1, 1.5], [1.3, 3.0], ANY];
}
