//! Seeded properties of the parsers and of one operation.

use fastrand::Rng;
use forbear::headers::{Headers, MAX_PARSED_MS, ResetUnit, all_names, parse_rate_limit, wait_hint};
use forbear::retry::{Assessment, Backoff, Category, ErrorChain, Operation, Policy, Verdict, assess_error};

const PIECES: [&str; 24] = [
    "0",
    "7",
    "60",
    "99999999999",
    ".",
    ",",
    ";",
    "\"",
    "\\",
    "=",
    "-",
    "+",
    ":",
    " ",
    "/",
    "r=",
    "t=",
    "ms",
    "é",
    "\t",
    "Thu, 15 Jan 2026 ",
    "2026-01-15T",
    "12:00",
    "GMT",
];

fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..8)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

#[test]
fn any_header_text_gives_a_sane_value_or_none() {
    let all = all_names();
    let (mut rng, names) = (Rng::with_seed(1), all.split(' ').collect::<Vec<_>>());
    for _ in 0..20_000 {
        let lines: String =
            (0..6).map(|_| format!("{}:{}\n", names[rng.usize(..names.len())], text(&mut rng))).collect();
        let quota = parse_rate_limit(Headers(&lines), 1.7e12, ResetUnit::Auto);
        for wait in [wait_hint(Headers(&lines), 1.7e12), quota.and_then(|quota| quota.reset_ms)].into_iter().flatten() {
            assert!((0.0..=MAX_PARSED_MS).contains(&wait) && wait.fract() == 0.0, "{lines}");
        }
        assert!(quota.is_none_or(|quota| quota.remaining >= 0.0 && quota.remaining.is_finite()), "{lines}");
        assert_eq!(
            assess_error(&ErrorChain::of(&[[&lines; 3].map(String::as_str)]), None).verdict,
            Verdict::Temporary,
            "{lines}"
        );
    }
}

#[test]
fn no_request_exceeds_the_attempts_precedes_the_hint_or_follows_the_deadline() {
    let mut rng = Rng::with_seed(2);
    let duration = |rng: &mut Rng| [0.0, 0.5, 1e300, f64::INFINITY, rng.f64() * 3e3, rng.f64() * 3e4][rng.usize(..6)];
    for _ in 0..100_000 {
        let policy = Policy {
            attempts: rng.u32(..12),
            budget_ms: duration(&mut rng),
            max_wait_ms: duration(&mut rng),
            backoff: Backoff { base_ms: duration(&mut rng), cap_ms: duration(&mut rng), jitter: rng.bool() },
            requests_per_attempt: rng.u32(1..3),
            ..Policy::default()
        };
        let (mut operation, mut now) = (Operation::new(policy.clone(), 0.0), 0.0);
        let stop = loop {
            if let Err(stop) = operation.check_limits(now) {
                break stop;
            }
            operation.begin_attempt(now);
            assert!(now < policy.budget_ms, "{policy:?}");
            assert!(operation.attempts() == 1 || operation.attempts() * policy.requests_per_attempt <= policy.attempts);
            now += rng.f64() * 500.0;
            let hint_ms = rng.bool().then(|| rng.f64() * 5e3);
            let failure = Assessment { hint_ms, ..Assessment::failure(Verdict::Temporary, Category::Server) };
            match operation.check_retry(&failure).and_then(|()| operation.plan_wait(&failure, 0.0, now, rng.f64())) {
                Ok(wait) => {
                    assert!(wait >= hint_ms.unwrap_or(0.0) && wait <= policy.max_wait_ms, "{policy:?}");
                    now += wait;
                }
                Err(stop) => {
                    assert!(stop.wait_ms >= hint_ms, "{policy:?}");
                    break stop;
                }
            }
        };
        assert!(operation.outcome(stop, now).eligible_in_ms.is_some_and(f64::is_finite), "{policy:?}");
    }
}
