//! Calling `beforeAttempt`, `beforeSend` and `hostKey`.

use super::outgoing::Outgoing;
use crate::js::records::{Raw, to_js};
use crate::js::values::{JsResult, invoke};
use js_sys::Function;
use serde::Serialize;
use wasm_bindgen::JsValue;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NextAttempt<'a> {
    url: Raw<'a>,
    method: Raw<'a>,
    headers: Raw<'a>,
    body: Raw<'a>,
    attempt: u32,
    last_status: Option<u16>,
}

#[derive(Serialize)]
struct NextRequest<'a> {
    url: Raw<'a>,
    method: Raw<'a>,
    headers: Raw<'a>,
}

#[derive(Serialize)]
struct KeyedRequest<'a> {
    url: Raw<'a>,
    method: Raw<'a>,
    headers: Raw<'a>,
    body: Raw<'a>,
}

pub fn host_key(hook: &Function, request: &Outgoing) -> JsResult {
    let body = Some(request.held_body()).filter(JsValue::is_string).unwrap_or_default();
    let [url, method, headers, body] = &[request.url(), request.method(), request.headers(), body];
    let [url, method, headers, body] = [url, method, headers, body].map(Raw);
    invoke(hook, &to_js(&KeyedRequest { url, method, headers, body }))
}

pub fn before_attempt(hook: &Function, request: &Outgoing, attempt: u32, last_status: Option<u16>) -> JsResult {
    let [url, method, headers, body] = &[request.url(), request.method(), request.headers(), request.held_body()];
    let [url, method, headers, body] = [url, method, headers, body].map(Raw);
    invoke(hook, &to_js(&NextAttempt { url, method, headers, body, attempt, last_status }))
}

pub fn before_send(hook: &Function, request: &Outgoing, headers: &JsValue) -> JsResult {
    let (url, method) = (request.url(), request.method());
    invoke(hook, &to_js(&NextRequest { url: Raw(&url), method: Raw(&method), headers: Raw(headers) }))
}
