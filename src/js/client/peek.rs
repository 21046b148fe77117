//! The start of a failed response's body, through pkg-template/platform/peek.ts.

use crate::call::{Input, Peeked};
use crate::headers::HINT_BODY_BYTES;
use crate::js::errors::type_error;
use crate::js::values::{JsResult, UNDEFINED, invoke, text};
use js_sys::Function;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "#platform/peek.ts")]
extern "C" {
    type BodyPeek;
    #[wasm_bindgen(constructor)]
    fn new(response: &JsValue, most_bytes: usize) -> BodyPeek;
    #[wasm_bindgen(method, getter)]
    fn read(this: &BodyPeek) -> JsValue;
    #[wasm_bindgen(method, catch)]
    fn end(this: &BodyPeek) -> JsResult<JsValue>;
    #[wasm_bindgen(method, catch)]
    fn describe(this: &BodyPeek, body: &JsValue) -> JsResult<JsValue>;
}

pub struct Peek {
    wait_hint: Option<Function>,
    reading: Option<BodyPeek>,
    body: String,
}

impl Peek {
    pub fn new(wait_hint: Option<Function>) -> Self {
        Self { wait_hint, reading: None, body: String::new() }
    }

    pub fn begin(&mut self, response: Option<&JsValue>) -> JsValue {
        self.reading.insert(BodyPeek::new(response.unwrap_or(UNDEFINED), HINT_BODY_BYTES)).read()
    }

    /// Gives what `waitHint` does.
    pub fn end(&mut self) -> JsResult {
        let Some(reading) = self.reading.take() else { return Ok(JsValue::UNDEFINED) };
        let body = reading.end()?;
        self.body = text(&body);
        self.wait_hint.as_ref().map_or(Ok(JsValue::UNDEFINED), |hook| invoke(hook, &reading.describe(&body)?))
    }

    pub fn input_of(&mut self, hint: &JsValue) -> JsResult<Input> {
        if hint.as_f64().is_none() && hint.is_truthy() {
            return Err(type_error("waitHint must return a number of milliseconds, or undefined"));
        }
        Ok(Input::Peeked(Box::new(Peeked { body: std::mem::take(&mut self.body), hint_ms: hint.as_f64() })))
    }
}

impl Drop for Peek {
    /// An aborted call must not leave its copy of the body open.
    fn drop(&mut self) {
        self.reading.iter().for_each(|reading| _ = reading.end());
    }
}
