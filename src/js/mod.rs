//! The only code that knows JavaScript: the exports, and the one attempt loop that drives the pure core.
//!
//! Hooks call back in, so no `RefCell` is borrowed across an await or a call that can reach the user's code.

mod attempt;
mod call;
mod client;
mod keys;
mod memory;
mod options;
mod platform;
mod records;
mod settings;
mod task;

use crate::headers::{self, Headers};
use attempt::Route;
use call::Call;
use keys::Key;
use options::Options;
use platform::{JsResult, JsTask};
use settings::Settings;
use std::rc::Rc;
use task::Task;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = setUp)]
pub fn set_up(isolates_requests: bool) {
    platform::learn_keys(keys::NAMES);
    platform::learn_header_names(headers::NAMES, headers::MAX_VALUE_LEN);
    task::expect_abandonment(isolates_requests);
}

#[wasm_bindgen(js_name = retryGet)]
pub fn retry_get(task: JsTask, fetch_once: JsValue, options: &JsValue) -> JsResult<()> {
    if !fetch_once.is_function() {
        return Err(platform::option_error("fetchOnce must be a function", false));
    }
    let settings = Settings::for_retry_get(options)?;
    Call::new(Task::new(task, Rc::default()), settings).spawn(Route::Adapter(fetch_once));
    Ok(())
}

#[wasm_bindgen(js_name = parseRetryAfter)]
pub fn parse_retry_after(value: &JsValue, options: &JsValue) -> JsResult<JsValue> {
    let options = Options::of(options, "options")?;
    let now = options.instant(Key::Now)?;
    let server_time = short_text(&options.raw(Key::Date)?).and_then(|date| headers::parse_date(&date)).unwrap_or(now);
    Ok(records::nullable(short_text(value).and_then(|value| headers::parse_retry_after(&value, server_time))))
}

#[wasm_bindgen(js_name = parseRateLimit)]
pub fn parse_rate_limit(headers: &JsValue, options: &JsValue) -> JsResult<JsValue> {
    let options = Options::of(options, "options")?;
    let (now, unit) = (options.instant(Key::Now)?, options.reset_unit()?);
    let quota = headers::parse_rate_limit(Headers(&platform::header_lines(headers)?), now, unit);
    Ok(quota.map_or(JsValue::NULL, records::rate_limit))
}

/// A header value, unless it is too long to be worth copying.
fn short_text(value: &JsValue) -> Option<String> {
    let length = platform::number(value, Key::Length)?;
    if length > headers::MAX_VALUE_LEN as f64 { None } else { value.as_string() }
}
