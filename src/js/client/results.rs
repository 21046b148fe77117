//! What `request` and an item end with, as pkg-template/platform/results.ts shapes it.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "#platform/results.ts")]
extern "C" {
    pub fn success(value: &JsValue, outcome: &JsValue, url: &JsValue, redirected: bool) -> JsValue;
    pub fn failure(
        error: &JsValue,
        outcome: &JsValue,
        url: &JsValue,
        redirected: bool,
        error_body: &JsValue,
    ) -> JsValue;
    pub fn finished(result: &JsValue, record: &JsValue, added: &JsValue, bytes: f64) -> JsValue;
}
