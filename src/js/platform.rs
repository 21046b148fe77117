//! What the core needs from JavaScript; pkg-template/platform implements it.
//!
//! An exception that crossed the wasm would skip its destructors, so whatever can reach a user's value is `catch`.

use super::keys::Key;
use wasm_bindgen::prelude::*;

pub type JsResult<T = JsValue> = Result<T, JsValue>;

#[wasm_bindgen(raw_module = "#platform")]
extern "C" {
    pub type JsTask;
    #[wasm_bindgen(method, catch)]
    pub fn listen(this: &JsTask, signal: &JsValue) -> JsResult<()>;
    #[wasm_bindgen(method)]
    pub fn nudge(this: &JsTask);
    #[wasm_bindgen(method, catch)]
    pub fn watch(this: &JsTask, work: &JsValue, gives_response: bool) -> JsResult<()>;
    #[wasm_bindgen(method, js_name = takeResult)]
    pub fn take_result(this: &JsTask) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn wait(this: &JsTask, id: u32, ms: f64);
    #[wasm_bindgen(method)]
    pub fn finish(this: &JsTask, ok: bool, result: &JsValue);

    #[wasm_bindgen(js_name = learnKeys)]
    pub fn learn_keys(names: &str);
    #[wasm_bindgen(catch, js_name = getKey)]
    fn get_key(target: &JsValue, key: u8) -> JsResult<JsValue>;
    #[wasm_bindgen(js_name = peekKey)]
    fn peek_key(target: &JsValue, key: u8) -> JsValue;
    #[wasm_bindgen(js_name = numberAt)]
    fn number_at(target: &JsValue, key: u8) -> f64;
    #[wasm_bindgen(js_name = flagAt)]
    fn flag_at(target: &JsValue, key: u8) -> bool;
    #[wasm_bindgen(js_name = hasMethodAt)]
    fn has_method_at(target: &JsValue, key: u8) -> bool;
    /// A bit for each key below `count` that `target` may have, and bit `count` if it has any other. -1 for a value
    /// that is no plain or class-made object.
    #[wasm_bindgen(js_name = keyBits)]
    pub fn key_bits(target: &JsValue, count: u8) -> f64;
    #[wasm_bindgen(js_name = setKey)]
    fn set_key(target: &JsValue, key: u8, value: &JsValue);
    #[wasm_bindgen(js_name = setField)]
    pub fn set_field(target: &JsValue, name: &JsValue, value: &JsValue);
    #[wasm_bindgen(catch, js_name = fieldNames)]
    pub fn field_names(target: &JsValue) -> JsResult<String>;
    #[wasm_bindgen(catch, js_name = getIndex)]
    pub fn get_index(list: &JsValue, index: u32) -> JsResult<JsValue>;
    #[wasm_bindgen(js_name = isArray)]
    pub fn is_array(value: &JsValue) -> bool;
    #[wasm_bindgen(js_name = newObject)]
    pub fn new_object() -> JsValue;
    #[wasm_bindgen(js_name = newMap)]
    pub fn new_map() -> JsValue;
    /// Copies a `Uint8Array` into the wasm.
    #[wasm_bindgen(js_name = same)]
    pub fn bytes_of(bytes: &JsValue) -> Vec<u8>;

    #[wasm_bindgen(catch)]
    pub fn invoke(callback: &JsValue, argument: &JsValue) -> JsResult<JsValue>;
    #[wasm_bindgen(catch, js_name = invokeBare)]
    pub fn invoke_bare(callback: &JsValue) -> JsResult<JsValue>;
    #[wasm_bindgen(catch, js_name = invokeMethod)]
    fn invoke_method(target: &JsValue, key: u8, first: &JsValue, second: &JsValue) -> JsResult<JsValue>;
    /// A promise that stays pending.
    pub fn never() -> JsValue;
    pub fn notify(listener: &JsValue, event: &JsValue);

    #[wasm_bindgen(js_name = monotonicNow)]
    pub fn monotonic_now() -> f64;
    #[wasm_bindgen(js_name = wallNow)]
    pub fn wall_now() -> f64;
    pub fn random() -> f64;

    #[wasm_bindgen(js_name = optionError)]
    pub fn option_error(message: &str, out_of_range: bool) -> JsValue;
    #[wasm_bindgen(js_name = retryError)]
    pub fn retry_error(message: &str, outcome: &JsValue, cause: &JsValue) -> JsValue;
    #[wasm_bindgen(js_name = contentError)]
    pub fn content_error(message: &str) -> JsValue;
    #[wasm_bindgen(js_name = timeoutError)]
    pub fn timeout_error() -> JsValue;

    #[wasm_bindgen(js_name = newController)]
    pub fn new_controller() -> JsValue;
    #[wasm_bindgen(js_name = abortAttempt)]
    pub fn abort_attempt(controller: &JsValue, reason: &JsValue);
    #[wasm_bindgen(js_name = guardResponse)]
    pub fn guard_response(task: &JsTask, response: &JsValue, controller: &JsValue, ms: f64);
    #[wasm_bindgen(js_name = discardResponse)]
    pub fn discard_response(task: &JsTask, response: &JsValue, controller: &JsValue, ms: f64);

    #[wasm_bindgen(js_name = learnHeaderNames)]
    pub fn learn_header_names(names: &str, longest: usize);
    #[wasm_bindgen(catch, js_name = headerLines)]
    pub fn header_lines(headers: &JsValue) -> JsResult<String>;
    #[wasm_bindgen(catch, js_name = describeError)]
    pub fn describe_error(error: &JsValue) -> JsResult<String>;
    #[wasm_bindgen(catch, js_name = describePeers)]
    pub fn describe_peers(error: &JsValue) -> JsResult<String>;

    #[wasm_bindgen(catch, js_name = prepareRequest)]
    pub fn prepare_request(input: &JsValue, init: &JsValue) -> JsResult<JsValue>;
    #[wasm_bindgen(js_name = readRecord)]
    pub fn read_record(response: &JsValue, read: &JsValue, max_bytes: f64, controller: &JsValue) -> JsValue;
}

/// `target?.[key]`.
pub fn get(target: &JsValue, key: Key) -> JsResult {
    get_key(target, key as u8)
}

/// Like `get`, where a getter that throws counts as an absent field.
pub fn peek(target: &JsValue, key: Key) -> JsValue {
    peek_key(target, key as u8)
}

/// `None` unless the field is a finite number.
pub fn number(target: &JsValue, key: Key) -> Option<f64> {
    Some(number_at(target, key as u8)).filter(|number| number.is_finite())
}

pub fn flag(target: &JsValue, key: Key) -> bool {
    flag_at(target, key as u8)
}

pub fn has_method(target: &JsValue, key: Key) -> bool {
    has_method_at(target, key as u8)
}

pub fn text(target: &JsValue, key: Key) -> String {
    peek(target, key).as_string().unwrap_or_default()
}

/// Only for objects of our own.
pub fn set(target: &JsValue, key: Key, value: &JsValue) {
    set_key(target, key as u8, value);
}

pub fn object(fields: &[(Key, &JsValue)]) -> JsValue {
    let object = new_object();
    for (key, value) in fields {
        set(&object, *key, value);
    }
    object
}

/// `target[key](first, second)`.
pub fn method(target: &JsValue, key: Key, first: &JsValue, second: &JsValue) -> JsResult {
    invoke_method(target, key as u8, first, second)
}

pub const NOTHING: &JsValue = &JsValue::UNDEFINED;
