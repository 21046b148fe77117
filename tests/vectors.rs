//! The shared vectors, against the pure core. js-tests/core runs them through the wasm too.

use forbear::call::{Action, Call, Delivery, Direct, Ending, Event, Failure, Head, Hooks, Input};
use forbear::headers::{
    Announcement, Headers, MAX_PARSED_MS, RateLimit, ResetUnit, all_names, body_hint, parse_rate_limit,
    parse_rate_limits, wait_hint,
};
use forbear::retry::{Category, ErrorChain, Operation, Policy, Reason, Verdict, assess_error};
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
    let wanted =
        headers.as_object().unwrap().iter().filter(|(name, _)| all_names().split(' ').any(|known| known == *name));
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
fn body_hints() {
    for case in list(&vectors("body-hints")["cases"]) {
        assert_eq!(body_hint(case["body"].as_str().unwrap()), case["waitMs"].as_f64(), "{case}");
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

#[test]
fn announced_policies() {
    let vectors = vectors("rate-limits");
    for case in list(&vectors["cases"]).iter().filter(|case| case["policies"].is_array()) {
        let expected = list(&case["policies"]).iter().map(|policy| Announcement {
            name: policy["name"].as_str().map(String::from),
            unit: policy["unit"].as_str().unwrap().into(),
            limit: policy["limit"].as_f64(),
            remaining: policy["remaining"].as_f64().unwrap(),
            reset_ms: policy["resetMs"].as_f64(),
            refills: policy["refills"] == true,
            is_by_resource: case["byResource"] == true,
        });
        let parsed =
            parse_rate_limits(Headers(&lines(&case["headers"])), vectors["now"].as_f64().unwrap(), ResetUnit::Auto);
        assert_eq!(parsed, Vec::from_iter(expected), "{case}");
    }
}

/// Plays one case of the contract on the attempt loop, and gives its calls, cancels and sleeps and how it ended.
fn play(case: &Value, policy: Policy, mut now: f64) -> (Vec<String>, Ending) {
    let mut call = Call::new(Operation::new(policy, now), Hooks { sleep: true, ..Hooks::default() });
    let (mut steps, mut randoms) = (list(&case["steps"]).iter(), list(&case["randoms"]).iter());
    let (mut input, mut trace) = (Input::Done, Vec::new());
    loop {
        let action = call.step(input, now, &mut Direct).action;
        trace.extend(call.take_events().iter().filter(|event| **event == Event::Discard).map(|_| "cancel".into()));
        input = match action {
            Action::Send => {
                let step = steps.next().unwrap();
                trace.push("call".into());
                now += step["takesMs"].as_f64().unwrap();
                answer(step, now)
            }
            Action::DrawJitter => Input::Number(randoms.next().unwrap().as_f64().unwrap()),
            Action::CallSleep { ms } => {
                trace.push(format!("sleep {ms}"));
                now += ms;
                Input::Done
            }
            Action::Finish(ending) => return (trace, ending),
            other => panic!("{other:?}"),
        };
    }
}

fn answer(step: &Value, received_at: f64) -> Input {
    let Some(status) = step["status"].as_u64() else {
        let error = ErrorChain::of(&[[step["throws"].as_str().unwrap(), "", ""]]);
        return Input::Error(Box::new(Failure { error, ..Failure::default() }));
    };
    let headers = step["retryAfter"].as_str().map(|value| format!("retry-after:{value}")).unwrap_or_default();
    Input::Response(Head { status: status as u16, headers, received_at })
}

#[test]
fn contract() {
    let vectors = vectors("contract");
    for case in list(&vectors["cases"]) {
        let mut policy = Policy::default();
        policy.attempts = case["options"]["attempts"].as_u64().map_or(policy.attempts, |attempts| attempts as u32);
        policy.budget_ms = case["options"]["budgetMs"].as_f64().unwrap_or(policy.budget_ms);
        let (trace, Ending { outcome, delivery }) = play(case, policy, vectors["startsAt"].as_f64().unwrap());

        assert_eq!(Value::from(trace), case["expect"]["trace"], "{case}");
        if let Some(message) = case["expect"]["throwsMessage"].as_str() {
            assert_eq!((&*outcome.full_message(), delivery), (message, Delivery::RetryError), "{case}");
        } else if case["expect"]["returnsStep"].is_number() {
            assert!(matches!(outcome.reason, Reason::Ok | Reason::NotRetryable), "{case}");
            assert_eq!(delivery, Delivery::Response, "{case}");
        } else {
            assert_eq!(delivery, Delivery::AttemptError, "{case}");
        }
    }
}

#[test]
fn node_errors() {
    fn chain(error: &Value) -> ErrorChain {
        let links = std::iter::successors(Some(error), |error| error.get("cause").filter(|cause| cause.is_object()));
        let words = links.map(|link| ["name", "code", "message"].map(|field| link[field].as_str().unwrap_or_default()));
        ErrorChain::of(&Vec::from_iter(words))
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
        let assessment = assess_error(&chain(&case.unwrap()["error"]), None);
        assert_eq!(
            (assessment.verdict, assessment.category, assessment.maybe_sent),
            (verdict, category, maybe_sent),
            "{fault}"
        );
    }
}
