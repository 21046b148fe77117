//! What is kept of each robots.txt, and for how long.

use crate::script::{T, outcome};
use forbear::call::{Client, RobotsQuery, RobotsVerdict};
use forbear::retry::{Outcome, Reason};

const DAY_MS: f64 = 864e5;
const ALLOWED: RobotsVerdict = RobotsVerdict::Allowed { crawl_delay_ms: 0.0 };

fn query(site: usize) -> RobotsQuery {
    RobotsQuery { key: format!("bot http://{site:05}"), url: format!("http://{site:05}/page") }
}

fn fetching_from(now: f64) -> RobotsVerdict {
    RobotsVerdict::Pending { until: now + 300_000.0, is_first: true }
}

#[test]
fn a_file_is_fetched_once_for_all_who_wait_and_again_if_that_fetch_is_lost() {
    let (cache, page) = (&mut Client::default().robots, query(0));
    assert_eq!(cache.check(&page, 4, T), fetching_from(T));
    assert_eq!(cache.check(&page, 5, T + 1.0), RobotsVerdict::Pending { until: T + 300_000.0, is_first: false });
    assert_eq!(cache.settle(&page.key, &outcome(Reason::Aborted, None), b"", T + 2.0), [4, 5]);
    assert_eq!(cache.check(&page, 5, T + 2.0), fetching_from(T + 2.0));
    assert_eq!(cache.check(&page, 6, T + 300_002.0), fetching_from(T + 300_002.0));
}

#[test]
fn a_missing_file_allows_all_for_a_day_and_one_that_cannot_be_had_nothing_for_a_minute_or_as_it_asks() {
    let unreachable = |ms| (RobotsVerdict::Unreachable { until: T + ms, failures: 1 }, ms);
    let cases = [
        (outcome(Reason::Ok, Some(200)), (RobotsVerdict::Forbidden, DAY_MS)),
        (outcome(Reason::NotRetryable, Some(404)), (ALLOWED, DAY_MS)),
        (outcome(Reason::NotRetryable, Some(429)), unreachable(60_000.0)),
        (outcome(Reason::NotRetryable, Some(501)), unreachable(60_000.0)),
        (outcome(Reason::AttemptLimit, Some(408)), unreachable(60_000.0)),
        (Outcome { eligible_in_ms: Some(90_000.0), ..outcome(Reason::Deferred, Some(503)) }, unreachable(90_000.0)),
    ];
    for (outcome, (verdict, kept_ms)) in cases {
        let (cache, page) = (&mut Client::default().robots, query(0));
        cache.settle(&page.key, &outcome, b"User-agent: bot\nDisallow: /page", T);
        assert_eq!(cache.check(&page, 0, T + kept_ms - 1.0), verdict);
        assert_eq!(cache.check(&page, 0, T + kept_ms), fetching_from(T + kept_ms));
    }
}

#[test]
fn past_32_mebibytes_the_older_half_is_forgotten_but_no_fetch_that_is_under_way() {
    // With its key and the charge for an entry, each file counts for 4 KiB.
    let (cache, body) = (&mut Client::default().robots, [0; 4096 - 1024 - 16]);
    cache.check(&query(9999), 9, T);
    for site in 0..8200 {
        cache.check(&query(site), 0, T);
        cache.settle(&query(site).key, &outcome(Reason::Ok, Some(200)), &body, T);
        if site == 8100 {
            assert_eq!(cache.check(&query(0), 0, T), ALLOWED);
        }
    }
    let kept = [0, 1, 4000, 4200, 8199].map(|site| cache.check(&query(site), 0, T) == ALLOWED);
    assert_eq!(kept, [true, false, false, true, true]);
    assert_eq!(cache.settle(&query(9999).key, &outcome(Reason::Aborted, None), b"", T), [9]);
}
