//! Several limits at once: those that a provider announces, and those that the caller knows of.

use crate::model::{Load, Provider, Record, Scenario, Server, StoreSetup, tokens_of};
use crate::shortfalls::Requirements;
use crate::snapshot;
use crate::table::Figures;
use forbear::host::{KnownLimit, key};

const JOBS: usize = 2000;

/// Checks a provider whose tokens run out first, one whose requests do, and one where they are about even.
fn check_providers(name: &str, most_refusals: f64, adapt: fn(Scenario) -> Scenario) {
    let (mut rows, mut requirements) = (Vec::new(), Requirements::of(name));
    for (requests, tokens) in [(500.0, 200_000.0), (50.0, 400_000.0), (100.0, 215_000.0), (60.0, 40_000.0)] {
        for (latency_ms, load) in [(200.0, Load::Pool(64)), (3000.0, Load::Collect), (10_000.0, Load::Pool(64))] {
            let (mut server, provider) = (Server::healthy().distant(latency_ms), Provider::new(requests, tokens));
            let ideal_ms = provider.ideal_ms(JOBS) + latency_ms;
            server.provider = Some(provider);
            let mut scenario = Scenario { seed: snapshot::seeds(1).start, ..Scenario::with_defaults(server, JOBS) };
            scenario.limits.concurrency = 32;
            let run = adapt(scenario.load(load)).run();
            let (refusals, time) = (run.requests_per_job() - 1.0, run.elapsed_ms / ideal_ms);
            let row = format!("{requests} and {tokens} | {latency_ms} | {:.2}% | {time:.3}", 100.0 * refusals);
            let case = format!("{requests} and {tokens}, {latency_ms} ms");
            Figures::of(&run, ideal_ms).require(Figures::new(1.0, 1.0 + most_refusals, 1.1), &case, &mut requirements);
            rows.push(row);
        }
    }
    snapshot::check(name, "requests and tokens a minute | latency in ms | refusals | time", &rows);
    requirements.check();
}

#[test]
fn calls_that_state_their_cost_are_hardly_ever_refused() {
    check_providers("provider with costs", 0.01, |scenario| Scenario { states_cost: true, ..scenario });
}

#[test]
fn a_cost_that_is_not_stated_is_estimated() {
    check_providers("provider without costs", 0.03, |scenario| scenario);
}

#[test]
fn a_fleet_shares_a_providers_quotas() {
    let in_fleet = |mut scenario: Scenario| {
        // As many in flight as for one process, since all of them leave before the first answer names the limits.
        (scenario.limits.concurrency, scenario.states_cost) = (8, true);
        scenario.fleet(4, StoreSetup::nearby())
    };
    check_providers("provider and a fleet", 0.01, in_fleet);
}

fn most_in_a_window(run: &Record, window_ms: f64, amount: fn(usize) -> f64) -> f64 {
    let from =
        |index: usize| run.requests[index..].iter().take_while(move |it| it.at < run.requests[index].at + window_ms);
    (0..run.requests.len()).map(|index| from(index).map(|it| amount(it.job)).sum()).fold(0.0, f64::max)
}

#[test]
fn known_limits_all_hold_over_any_window_and_are_used_up() {
    for (processes, tokens) in [(1, 1e6), (1, 300_000.0), (4, 1e6), (4, 300_000.0)] {
        let mut scenario =
            Scenario { states_cost: true, ..Scenario::with_defaults(Server::healthy().distant(100.0), JOBS) };
        for (limit, window_ms, unit) in
            [(10.0, 1000.0, "requests"), (200.0, 60_000.0, "requests"), (tokens, 60_000.0, "tokens")]
        {
            scenario.limits.known.add(KnownLimit { limit, window_ms, unit: key(0, unit.as_bytes()) });
        }
        let run = if processes > 1 { scenario.fleet(processes, StoreSetup::nearby()) } else { scenario }.run();
        assert_eq!((run.delivered(), most_in_a_window(&run, 1000.0, |_| 1.0)), (1.0, 10.0));
        assert!(
            most_in_a_window(&run, 60_000.0, |_| 1.0) <= 200.0 && most_in_a_window(&run, 60_000.0, tokens_of) <= tokens
        );
        let windows = (JOBS as f64 / 200.0).max((0..JOBS).map(tokens_of).sum::<f64>() / tokens);
        assert!(run.elapsed_ms <= 1.05 * windows * 60_000.0, "{processes}, {tokens}: {}", run.elapsed_ms);
    }
}
