//! The client's own call for a robots.txt. It belongs to no caller, so none is held up by another's deadline.

use super::call::NewCall;
use super::options::{CallData, CallSettings};
use super::reading::Reader;
use super::robots_request::RobotsRequest;
use crate::js::executor::JsTask;
use crate::robots::MAX_BYTES;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl RobotsRequest {
    pub fn start(self, task: JsTask) -> u32 {
        let Self { client, options, outgoing, signals, before_send, errand } = self;
        let mut settings = CallSettings::new(client.defaults.borrow().clone());
        settings.data = CallData { transfer: settings.data.transfer, ..CallData::default() };
        (settings.retry.signals, settings.before_send) = (signals, before_send);
        settings.reader = Some(Reader::of_start((MAX_BYTES + 1) as f64));
        NewCall { client, options, outgoing, settings, item: None, robots: Some(errand) }.spawn(task)
    }
}
