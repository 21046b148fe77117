//! A request as pkg-template/platform/outgoing.ts holds it.

use crate::js::values::JsResult;
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;

#[wasm_bindgen(raw_module = "#platform/outgoing.ts")]
extern "C" {
    #[derive(Clone)]
    pub type Outgoing;
    #[wasm_bindgen(constructor, catch)]
    pub fn new(input: &JsValue, init: &JsValue) -> JsResult<Outgoing>;

    /// A JavaScript string, as is each `JsValue` here whose name says nothing else.
    #[wasm_bindgen(method, getter)]
    pub fn url(this: &Outgoing) -> JsValue;
    #[wasm_bindgen(method, getter)]
    pub fn method(this: &Outgoing) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = safeUrl)]
    pub fn safe_url(this: &Outgoing) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = urlWithQuery)]
    pub fn url_with_query(this: &Outgoing) -> JsValue;
    #[wasm_bindgen(method, getter)]
    pub fn origin(this: &Outgoing) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn path(this: &Outgoing) -> String;
    #[wasm_bindgen(method, getter, js_name = heldBody)]
    pub fn held_body(this: &Outgoing) -> JsValue;
    #[wasm_bindgen(method, getter)]
    pub fn hostname(this: &Outgoing) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn port(this: &Outgoing) -> u16;
    #[wasm_bindgen(method, getter)]
    pub fn headers(this: &Outgoing) -> JsValue;
    #[wasm_bindgen(method, getter)]
    pub fn signal(this: &Outgoing) -> JsValue;
    #[wasm_bindgen(method, getter)]
    pub fn request(this: &Outgoing) -> JsValue;
    #[wasm_bindgen(method, getter)]
    pub fn malformed(this: &Outgoing) -> Option<Malformed>;
    #[wasm_bindgen(method, getter, js_name = isStream)]
    pub fn is_stream(this: &Outgoing) -> bool;
    #[wasm_bindgen(method, getter, js_name = mayHaveBody)]
    pub fn may_have_body(this: &Outgoing) -> bool;
    #[wasm_bindgen(method, getter, js_name = hasIdempotencyKey)]
    pub fn has_idempotency_key(this: &Outgoing) -> bool;

    #[wasm_bindgen(method, getter, js_name = headerNames)]
    pub fn header_names(this: &Outgoing) -> Vec<String>;
    /// Of its latest sending, as a `Progress`.
    #[wasm_bindgen(method, getter)]
    pub fn upload(this: &Outgoing) -> JsValue;
    #[wasm_bindgen(method, setter, js_name = withholdsHeaders)]
    pub fn set_withholds_headers(this: &Outgoing, withholds: bool);

    #[wasm_bindgen(method, catch, js_name = addHeader)]
    pub fn add_header(this: &Outgoing, name: &str, value: &str) -> JsResult<()>;
    #[wasm_bindgen(method, catch, js_name = offerUserAgent)]
    pub fn offer_user_agent(this: &Outgoing, user_agent: &JsValue) -> JsResult<()>;
    /// Random digits by default.
    #[wasm_bindgen(method, catch, js_name = setIdempotencyKey)]
    pub fn set_idempotency_key(this: &Outgoing, digits: Option<&str>) -> JsResult<()>;
    #[wasm_bindgen(method, catch, js_name = freezeBody)]
    pub fn freeze_body(this: &Outgoing, most_bytes: f64) -> JsResult<JsValue>;
    #[wasm_bindgen(method)]
    pub fn chunks(this: &Outgoing) -> Option<js_sys::AsyncIterator>;
    #[wasm_bindgen(method, catch)]
    pub fn copy(this: &Outgoing) -> JsResult<Outgoing>;
    #[wasm_bindgen(method, catch)]
    pub fn send(
        this: &Outgoing,
        transport: &JsValue,
        signal: &AbortSignal,
        is_private: bool,
        headers: &JsValue,
    ) -> JsResult<JsValue>;
    #[wasm_bindgen(method, catch, js_name = headersToSend)]
    pub fn headers_to_send(this: &Outgoing, offset: f64, validator: Option<&str>) -> JsResult<JsValue>;
    #[wasm_bindgen(method, js_name = followRedirects)]
    pub fn follow_redirects(this: &Outgoing, transport: &JsValue, sees_hops: bool, guards_headers: bool) -> bool;
    #[wasm_bindgen(method, catch)]
    pub fn redirected(this: &Outgoing, response: &JsValue, location: &JsValue, changes: &JsValue)
    -> JsResult<Outgoing>;
    #[wasm_bindgen(method, catch)]
    pub fn answered(this: &Outgoing, response: &JsValue) -> JsResult<Option<Outgoing>>;
    #[wasm_bindgen(method, catch, js_name = forRobots)]
    pub fn for_robots(this: &Outgoing) -> JsResult<Outgoing>;
}

#[wasm_bindgen(raw_module = "#platform/arguments.ts")]
extern "C" {
    #[wasm_bindgen(catch, js_name = originsOf)]
    pub fn origins_of(value: &JsValue) -> JsResult<Option<Vec<String>>>;
    #[wasm_bindgen(catch, js_name = isRequest)]
    pub fn is_request(value: &JsValue) -> JsResult<bool>;
    #[wasm_bindgen(js_name = joinHeaders)]
    pub fn join_headers(below: &JsValue, above: &JsValue) -> JsValue;
}

/// The part of a request that could not be understood.
#[wasm_bindgen]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Malformed {
    Url = "url",
    Headers = "headers",
}
