//! The events of `observe`.

use super::outgoing::Outgoing;
use crate::call::{HostChange, Observation};
use crate::js::driver::notify;
use crate::js::records::{Label, Raw, to_js};
use crate::js::values::UNDEFINED;
use crate::retry::Category;
use js_sys::Function;
use serde::Serialize;
use wasm_bindgen::JsValue;

/// Absent fields are left out, since each type of event has only some.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    r#type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    phase: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempt: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Option<u16>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<Option<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elapsed_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<Hop<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Raw<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Raw<'a>>,
    host: Option<&'a str>,
    call: f64,
    id: Option<Raw<'a>>,
    method: Option<Raw<'a>>,
    url: Option<Raw<'a>>,
}

#[derive(Serialize)]
struct Hop<'a> {
    method: Raw<'a>,
    url: Raw<'a>,
}

/// One call's listener.
pub struct Observer {
    pub listener: Function,
    /// Tells the call from the client's others.
    pub number: f64,
}

impl Observer {
    /// `outcome` is `None` at the call's start.
    pub fn tell_of_call(&self, outcome: Option<&JsValue>, host: Option<&str>, label: &Label) {
        let phase = Some(if outcome.is_some() { "end" } else { "start" });
        self.send(Record { r#type: "call", phase, outcome: outcome.map(Raw), host, ..Record::default() }, label);
    }

    /// `request` is the call's present one, and `wall_now` is epoch milliseconds.
    pub fn tell(&self, observation: Observation, host: Option<&str>, label: &Label, request: &Outgoing, wall_now: f64) {
        let hop;
        let (of_host, mut value) = (Record { host, ..Record::default() }, UNDEFINED.clone());
        let record = match observation {
            Observation::AttemptStart { attempt } => {
                Record { r#type: "attempt", phase: Some("start"), attempt: Some(attempt), ..of_host }
            }
            Observation::AttemptEnd { attempt, status, category, ms } => Record {
                r#type: "attempt",
                phase: Some("end"),
                attempt: Some(attempt),
                status: Some(status),
                category: Some(category.map(Category::name)),
                duration_ms: Some(ms),
                ..of_host
            },
            Observation::RedirectStart { status, elapsed_ms } => Record {
                r#type: "redirect",
                phase: Some("start"),
                status: Some(status),
                elapsed_ms: Some(elapsed_ms),
                ..of_host
            },
            Observation::RedirectEnd { elapsed_ms } => {
                hop = (request.method(), request.safe_url());
                let to = Some(Hop { method: Raw(&hop.0), url: Raw(&hop.1) });
                Record { r#type: "redirect", phase: Some("end"), to, elapsed_ms: Some(elapsed_ms), ..of_host }
            }
            Observation::Wait { cause, ms } => {
                Record { r#type: "wait", cause: Some(cause.name()), ms: Some(ms), ..of_host }
            }
            Observation::Host(change) => {
                let (name, why);
                (name, value, why) = match change {
                    HostChange::Pause { ms } => ("pause", (wall_now + ms).ceil().into(), "wait-hint"),
                    HostChange::Rate { requests_per_second, why } => ("rate", requests_per_second.into(), why),
                    HostChange::Concurrency { concurrency, why } => {
                        ("concurrency", count_or_infinity(concurrency).into(), why)
                    }
                    HostChange::Health { health, why } => ("health", health.into(), why),
                };
                Record { r#type: "host", change: Some(name), why: Some(why), ..of_host }
            }
        };
        self.send(Record { value: record.change.map(|_| Raw(&value)), ..record }, label);
    }

    fn send(&self, record: Record, label: &Label) {
        let [id, method, url] = [&label.id, &label.method, &label.url].map(|it| Some(Raw(it)));
        notify(&self.listener, &to_js(&Record { call: self.number, id, method, url, ..record }));
    }
}

/// Undoes the saturation of `Field::count`.
pub fn count_or_infinity(count: u32) -> f64 {
    if count == u32::MAX { f64::INFINITY } else { count.into() }
}
