//! The status and headers of a response from fetch, undici, got, axios, node-fetch or node:http.

use super::values::{JsResult, duck_type, finite, text};
use crate::call::ResponseFacts;
use crate::headers::{BASE_NAMES, MAX_VALUE_LEN, RANGE_NAMES, all_names};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "#platform/headers.ts")]
extern "C" {
    pub type HeaderReader;
    #[wasm_bindgen(constructor)]
    fn new(names: &str, longest_value: usize) -> HeaderReader;
    #[wasm_bindgen(method, catch)]
    fn lines(this: &HeaderReader, headers: &JsValue) -> JsResult<String>;
}

duck_type!(Response {
    status = status,
    status_code = statusCode,
    headers = headers,
});

thread_local! {
    static READER: HeaderReader = match cfg!(feature = "client") {
        true => HeaderReader::new(&all_names(), MAX_VALUE_LEN),
        false => HeaderReader::new(BASE_NAMES, MAX_VALUE_LEN),
    };
    static RANGE_READER: HeaderReader = HeaderReader::new(RANGE_NAMES, MAX_VALUE_LEN);
}

impl Response<'_> {
    pub fn valid_status(&self) -> Option<u16> {
        let status = finite(&self.status()).or_else(|| finite(&self.status_code()))?;
        (0.0..1000.0).contains(&status).then_some(status as u16)
    }
}

/// The headers that the core reads, in the form of `headers::Headers`.
pub fn header_lines(headers: &JsValue) -> JsResult<String> {
    READER.with(|reader| reader.lines(headers))
}

/// What says whether a body can be continued. Another origin's response in a browser may hide its encoding.
pub fn range_facts(response: &JsValue) -> ResponseFacts {
    duck_type!(Fetched { kind = type, headers = headers, url = url, redirected = redirected, });
    let Some(fetched) = Fetched::of(response).filter(|it| it.kind() != "cors") else { return ResponseFacts::default() };
    let headers = RANGE_READER.with(|reader| reader.lines(&fetched.headers())).unwrap_or_default();
    ResponseFacts { headers, url: text(&fetched.url()), is_redirected: fetched.redirected() == true }
}
