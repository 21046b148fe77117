//! What `client.stats()` gives.

use super::observation::count_or_infinity;
use crate::call::{Client, Counts};
use crate::host::Cause;
use crate::js::clock::wall_now;
use crate::js::records::{Raw, to_js};
use js_sys::{Object, Reflect};
use serde::Serialize;
use wasm_bindgen::JsValue;

#[derive(Serialize)]
struct ClientStats<'a> {
    operations: f64,
    attempts: f64,
    results: f64,
    skipped: f64,
    unchanged: f64,
    hosts: Raw<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HostStats<'a> {
    operations: f64,
    attempts: f64,
    results: f64,
    in_flight: u32,
    queued: u32,
    requests_per_second: f64,
    paused_until: Option<f64>,
    concurrency: f64,
    latency_ms: Option<f64>,
    limited_by: Option<&'static str>,
    waited_ms: Raw<'a>,
    statuses: Raw<'a>,
    bytes: f64,
}

pub fn stats(client: &Client, unchanged: f64, now: f64) -> JsValue {
    let (hosts, wall_now) = (Object::new(), wall_now());
    for host in client.hosts() {
        let (Counts { operations, attempts, results }, stats) = (host.counts, client.stats(host, now));
        let statuses = Object::new();
        for &(status, count) in &host.statuses {
            Reflect::set(&statuses, &status.into(), &count.into()).ok();
        }
        let waited_ms = Object::new();
        for cause in Cause::ALL {
            Reflect::set(&waited_ms, &cause.name().into(), &host.waits.total_ms(cause, now).round().into()).ok();
        }
        let record = HostStats {
            operations,
            attempts,
            results,
            in_flight: stats.in_flight,
            queued: stats.queued,
            requests_per_second: stats.requests_per_second,
            paused_until: stats.paused_until.map(|until| (wall_now + (until - now)).ceil()),
            concurrency: count_or_infinity(stats.concurrency),
            latency_ms: stats.latency_ms.map(f64::round),
            limited_by: stats.limited_by.map(Cause::name),
            waited_ms: Raw(&waited_ms),
            statuses: Raw(&statuses),
            bytes: host.bytes,
        };
        Reflect::set(&hosts, &host.public_key.as_str().into(), &to_js(&record)).ok();
    }
    let Counts { operations, attempts, results } = client.counts;
    to_js(&ClientStats { operations, attempts, results, skipped: client.skipped, unchanged, hosts: Raw(&hosts) })
}
