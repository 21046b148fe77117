//! The time limit on a body that `fetch` returns, through pkg-template/platform/metering.ts.

use crate::call::LeastSpeed;
use crate::js::executor::JsTask;
use crate::retry::Operation;
use wasm_bindgen::prelude::*;
use web_sys::AbortController;

#[wasm_bindgen(raw_module = "#platform/metering.ts")]
extern "C" {
    #[wasm_bindgen(js_name = guardLimited)]
    fn guard_limited(task: &JsTask, response: &JsValue, controller: &AbortController, ms: f64, is_own_limit: bool);
    #[wasm_bindgen(js_name = guardMetered)]
    fn guard_metered(
        task: &JsTask,
        response: &JsValue,
        controller: &AbortController,
        ms: f64,
        more_ms: f64,
        bytes: f64,
    );
}

pub fn guard(task: &JsTask, response: &JsValue, controller: &AbortController, operation: &Operation, now: f64) {
    let (ms, policy) = (LeastSpeed::first_limit_ms(operation, now), &operation.policy);
    match LeastSpeed::of_returned_body(policy) {
        Some(check) => guard_metered(task, response, controller, ms, check.ms, check.bytes),
        None => guard_limited(task, response, controller, ms, policy.body_timeout_ms.is_some()),
    }
}
