#![no_main]

use forbear::headers::ResetUnit::{Auto, EpochMs, EpochSeconds, Ms, Seconds};
use forbear::headers::{Headers, MAX_PARSED_MS, parse_rate_limit};

/// The present of vectors/, so that the seeds' dates are near it.
const NOW: f64 = 1_768_478_400_000.0;

fn is_whole(value: f64, most: f64) -> bool {
    (0.0..=most).contains(&value) && value.fract() == 0.0
}

libfuzzer_sys::fuzz_target!(|lines: &str| {
    let quotas = [Auto, Seconds, Ms, EpochSeconds, EpochMs].map(|unit| parse_rate_limit(Headers(lines), NOW, unit));
    let remaining = quotas[0].map(|quota| quota.remaining);
    for quota in quotas {
        assert_eq!(quota.map(|quota| quota.remaining), remaining, "the unit of the reset changed the count");
        let Some(quota) = quota else { continue };
        assert!(is_whole(quota.remaining, f64::MAX), "{quota:?}");
        assert!(quota.limit.is_none_or(|limit| is_whole(limit, f64::MAX)), "{quota:?}");
        assert!(quota.reset_ms.is_none_or(|reset| is_whole(reset, MAX_PARSED_MS)), "{quota:?}");
    }

    if remaining.is_some() {
        let with_spent = format!("x-shopify-shop-api-call-limit:40/40\n{lines}");
        let tightest = parse_rate_limit(Headers(&with_spent), NOW, Auto);
        assert!(tightest.is_some_and(|quota| quota.is_spent()), "a spent quota lost to {tightest:?}");
    }
});
