//! What it takes to fetch a robots.txt, and what becomes of the result. `robots_fetch` starts the call.

use super::outgoing::Outgoing;
use super::shared::Shared;
use crate::call::{Delivery, Ending};
use crate::js::executor;
use crate::js::values::JsResult;
use crate::retry::{Outcome, Reason};
use crate::robots::MAX_BYTES;
use js_sys::{Function, Uint8Array};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct RobotsRequest {
    pub(super) client: Rc<Shared>,
    pub(super) options: JsValue,
    pub(super) outgoing: Outgoing,
    /// The signals of the call that first needed the file. If that call is aborted, the next one takes over.
    pub(super) signals: Vec<JsValue>,
    pub(super) before_send: Option<Function>,
    pub(super) errand: RobotsErrand,
}

/// The error with which `beforeSend` or `publicOnly` refused the fetch. It ends the call that needed the file.
pub type RobotsRefusal = Rc<RefCell<Option<JsValue>>>;

pub struct RobotsErrand {
    pub key: String,
    pub refusal: RobotsRefusal,
}

impl RobotsErrand {
    pub fn settle(&self, client: &Shared, ending: &Ending, result: JsResult, now: f64) {
        let is_unsent = ending.delivery == Delivery::Interruption || ending.outcome.attempts == 0;
        let (mut outcome, mut body) = (ending.outcome, Vec::new());
        match result {
            Ok(record) => {
                body = record.dyn_ref::<Uint8Array>().map_or(body, |it| it.subarray(0, MAX_BYTES as u32 + 1).to_vec());
            }
            Err(error) if is_unsent && outcome.reason == Reason::NotRetryable => {
                self.refusal.replace(Some(error));
                // Another call may have another `beforeSend`, so it asks for itself.
                outcome = Outcome { reason: Reason::Aborted, ..outcome };
            }
            Err(_) => {}
        }
        let woken = client.core.borrow_mut().robots.settle(&self.key, &outcome, &body, now);
        woken.into_iter().for_each(executor::wake);
    }
}
