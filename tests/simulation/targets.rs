//! The benchmark's scenarios. Times are seconds.

use crate::model::{Announce, Fault, Limiter, Load, Scenario, Server};
use crate::table::Figures;

const SEEDS: u64 = 50;

#[track_caller]
fn check(name: &str, scenario: &Scenario, bounds: Figures) {
    Figures::worst_of(scenario, SEEDS, 1000.0).print(name).assert_within(bounds);
}

#[test]
fn an_announced_limit_is_never_met() {
    let server = Server::limited(Limiter::Window { limit: 50.0, ms: 1000.0 }, 429, Announce::Draft8);
    check("express-rate-limit", &Scenario::new(server, 300), Figures::new(1.0, 1.01, 6.25));
}

#[test]
fn a_hidden_limit_is_learned_from_429s() {
    check("nginx, 429", &Scenario::new(Server::nginx(50.0, 10.0, 429), 400), Figures::new(1.0, 1.08, 9.0));
}

#[test]
fn a_hidden_limit_is_learned_from_bare_503s() {
    check("nginx, 503", &Scenario::new(Server::nginx(50.0, 10.0, 503), 400), Figures::new(1.0, 1.08, 9.0));
}

/// A client that is short of CPU exceeds the limit only a little, and its rejections come scattered among successes.
#[test]
fn a_hidden_limit_is_learned_by_a_slow_client() {
    for rate in [70.0, 100.0, 150.0] {
        let scenario = Scenario::new(Server::nginx(50.0, 10.0, 503), 400).load(Load::Arrivals(rate));
        check(&format!("nginx, 503, offered {rate} a second"), &scenario, Figures::new(1.0, 1.08, 9.0));
    }
}

#[test]
fn a_pause_is_kept_and_caught_up_on() {
    for start in [0.0, 1000.0] {
        let server = Server::healthy().with(Fault::Maintenance(start..start + 3000.0));
        let scenario = Scenario::new(server, 250).load(Load::Arrivals(50.0));
        check(&format!("Retry-After for 3 s, from {start} ms"), &scenario, Figures::new(1.0, 1.02, 6.0));
    }
}

#[test]
fn an_outage_is_probed_and_caught_up_on() {
    for start in [0.0, 1000.0] {
        let server = Server::healthy().with(Fault::Down { during: start..start + 4000.0, status: 503 });
        let scenario = Scenario::new(server, 300).load(Load::Arrivals(50.0));
        check(&format!("bare 503 for 4 s, from {start} ms"), &scenario, Figures::new(1.0, 1.08, 8.4));
    }
}

#[test]
fn a_dead_host_is_spared() {
    let server = Server::healthy().with(Fault::Down { during: 0.0..f64::INFINITY, status: 503 });
    check("always 503", &Scenario::new(server, 300).load(Load::Arrivals(100.0)), Figures::new(0.0, 0.1, 15.05));
}

#[test]
fn random_errors_do_not_throttle() {
    let scenario = Scenario::new(Server::healthy().with(Fault::Random { share: 0.2, status: 503 }), 1000);
    let plain_ms = scenario.clone().plain().runs(SEEDS).map(|run| run.elapsed_ms).fold(0.0, f64::max);
    Figures::worst_of(&scenario.clone().plain(), SEEDS, 1000.0).print("20% random 503, plain retries");
    check("20% random 503", &scenario, Figures::new(0.992, 1.32, 1.5 * plain_ms / 1000.0));
}
