//! The shared vectors, against the pure core. js-tests/core runs them through the wasm too.

use forbear::headers::{Headers, MAX_PARSED_MS, NAMES, RateLimit, ResetUnit, parse_rate_limit, wait_hint};
use forbear::retry::{Assessment, Category, Dialect, ErrorChain, Operation, Policy, Reason, Stop, Verdict};
use serde_json::Value;

fn vectors(name: &str) -> Value {
    let path = format!("{}/vectors/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The headers that would cross into the wasm.
fn lines(headers: &Value) -> String {
    let wanted = headers.as_object().unwrap().iter().filter(|(name, _)| NAMES.split(' ').any(|known| known == *name));
    wanted.map(|(name, value)| format!("{name}:{}\n", value.as_str().unwrap())).collect()
}

#[test]
fn wait_hints() {
    let vectors = vectors("wait-hints");
    for case in list(&vectors["cases"]) {
        let expected = if case["waitMs"] == "huge" { Some(MAX_PARSED_MS) } else { case["waitMs"].as_f64() };
        assert_eq!(wait_hint(Headers(&lines(&case["headers"])), vectors["now"].as_f64().unwrap()), expected, "{case}");
    }
}

#[test]
fn rate_limits() {
    let vectors = vectors("rate-limits");
    for case in list(&vectors["cases"]) {
        let number = |name: &str| case["expect"][name].as_f64();
        let expected = number("remaining").map(|remaining| RateLimit {
            limit: number("limit"),
            remaining,
            reset_ms: number("resetMs"),
        });
        let parsed =
            parse_rate_limit(Headers(&lines(&case["headers"])), vectors["now"].as_f64().unwrap(), ResetUnit::Auto);
        assert_eq!(parsed, expected, "{case}");
    }
}

/// Plays one case of the contract, and gives its calls and sleeps and how it stopped.
fn play(case: &Value, mut now: f64, operation: &mut Operation, trace: &mut Vec<String>) -> Result<(), Stop> {
    for (index, step) in list(&case["steps"]).iter().enumerate() {
        operation.check_limits(now)?;
        operation.begin_attempt(now);
        trace.push("call".into());
        now += step["takesMs"].as_f64().unwrap();
        let hint = step["retryAfter"].as_str().map(|value| format!("retry-after:{value}")).unwrap_or_default();
        let assessment = match step["status"].as_u64() {
            Some(status) => {
                Assessment::of_response(status as u16, Headers(&hint), now, &operation.policy, Dialect::Base)
            }
            None => ErrorChain(step["throws"].as_str().unwrap()).assess_with(None),
        };
        operation.record(&assessment);
        operation.check_retry(&assessment)?;
        let wait = operation.plan_wait(&assessment, 0.0, now, case["randoms"][index].as_f64().unwrap())?;
        trace.push(format!("sleep {wait}"));
        now += wait;
    }
    operation.check_limits(now)
}

#[test]
fn contract() {
    let vectors = vectors("contract");
    let start = vectors["startsAt"].as_f64().unwrap();
    for case in list(&vectors["cases"]) {
        let mut policy = Policy::default();
        policy.attempts = case["options"]["attempts"].as_u64().map_or(policy.attempts, |attempts| attempts as u32);
        policy.budget_ms = case["options"]["budgetMs"].as_f64().unwrap_or(policy.budget_ms);
        let (mut operation, mut trace) = (Operation::new(policy, start), Vec::new());
        let stop = play(case, start, &mut operation, &mut trace).unwrap_err();

        let expected: Vec<_> =
            list(&case["expect"]["trace"]).iter().filter_map(Value::as_str).filter(|step| *step != "cancel").collect();
        assert_eq!(trace, expected, "{case}");
        if let Some(message) = case["expect"]["throwsMessage"].as_str() {
            let outcome = operation.outcome(stop, start);
            assert_eq!((outcome.message(), outcome.detail()), (message, ""), "{case}");
        } else if case["expect"]["returnsStep"].is_number() {
            assert!(matches!(stop.reason, Reason::Ok | Reason::NotRetryable), "{case}");
        }
    }
}

#[test]
fn node_errors() {
    fn describe(error: &Value) -> String {
        let link = ["name", "code", "message"]
            .map(|field| error[field].as_str().unwrap_or_default().replace('\n', " "))
            .join("\t");
        if error["cause"].is_object() { format!("{link}\n{}", describe(&error["cause"])) } else { link }
    }
    let vectors = vectors("fetch-errors");
    for (fault, verdict, category, maybe_sent) in [
        ("refused", Verdict::Temporary, Some(Category::Network), false),
        ("reset_before_headers", Verdict::Temporary, Some(Category::Network), true),
        ("self_signed", Verdict::Permanent, Some(Category::Tls), true),
        ("redirect_loop", Verdict::Permanent, Some(Category::BadRequest), true),
        ("timeout_before_headers", Verdict::Permanent, Some(Category::Timeout), true),
        ("abort_default", Verdict::Aborted, None, true),
        ("bad_gzip", Verdict::Temporary, Some(Category::Content), true),
        ("direct_407", Verdict::Permanent, Some(Category::ProxyAuth), true),
        ("proxy_407_https_global_fetch", Verdict::Permanent, Some(Category::ProxyAuth), true),
        ("proxy_503_https_global_fetch", Verdict::Temporary, Some(Category::Network), false),
    ] {
        let case = list(&vectors["cases"]).iter().find(|case| case["fault"] == fault && case["runtime"] == "node24");
        let assessment = ErrorChain(&describe(&case.unwrap()["error"])).assess_with(None);
        assert_eq!(
            (assessment.verdict, assessment.category, assessment.maybe_sent),
            (verdict, category, maybe_sent),
            "{fault}"
        );
    }
}
