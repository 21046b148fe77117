//! A started item of a collection, with the JavaScript values that it needs.

use super::outgoing::Outgoing;
use super::record::{Findings, read_record, write_record};
use super::results;
use crate::js::driver::notify;
use crate::js::response::Response;
use crate::js::values::{JsResult, UNDEFINED, text};
use crate::retry::{Outcome, Reason, Repeat};
use crate::run::{
    Item, NOT_MODIFIED, Resume, Scheduler, VALIDATOR_KINDS, Validator, can_be_refreshed, keeps_last_version,
};
use js_sys::Function;
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Journal;
    #[wasm_bindgen(method, catch)]
    pub fn get(this: &Journal, id: &JsValue) -> JsResult<JsValue>;

    type Headers;
    #[wasm_bindgen(method, catch, js_name = get)]
    fn value_of(this: &Headers, name: &str) -> JsResult<JsValue>;
    #[wasm_bindgen(method, catch)]
    fn set(this: &Headers, name: &str, value: &str) -> JsResult<()>;
}

fn header(headers: &JsValue, name: &str) -> String {
    text(&headers.unchecked_ref::<Headers>().value_of(name).unwrap_or_default())
}

pub struct StartedItem {
    pub item: Item,
    /// As the list or `add` gave it.
    pub value: JsValue,
    pub scheduler: Rc<RefCell<Scheduler>>,
    pub journal: Option<Journal>,
    pub refresh: bool,
    /// Tells the iterator that another item may start. Held by the run, it would keep an abandoned iterator for good.
    pub on_room: Function,
    /// The item's own bad option, which fails that item alone.
    pub bad_option: Option<JsValue>,
    /// Whether the journal has the item as ok.
    pub was_ok: bool,
    /// Of the last good version, from the journal.
    pub recorded: Findings,
    /// Of the latest response that was read.
    pub found: Findings,
    /// Whether the request carries the journal's validator, so that a 304 means that nothing has changed.
    pub is_conditional: bool,
}

impl StartedItem {
    pub fn announce_room(&self) {
        notify(&self.on_room, &JsValue::UNDEFINED);
    }

    /// Takes in what the journal holds for the item, and says what to do with it. `now` is epoch milliseconds.
    pub fn resume(&mut self, record: &JsValue, outgoing: &Outgoing, repeat: Repeat, now: f64) -> Resume {
        let (outcome, findings) = read_record(record, now).unzip();
        self.was_ok = outcome.is_some_and(|outcome| outcome.reason == Reason::Ok);
        self.recorded = findings.unwrap_or_default();
        let is_refreshed = self.refresh && can_be_refreshed(&text(&outgoing.method()));
        self.is_conditional = is_refreshed && self.set_condition(&outgoing.headers());
        self.item.resume(outcome.as_ref().filter(|_| !(is_refreshed && self.was_ok)), repeat)
    }

    /// A condition of the caller's own is left alone, and so is the answer to it.
    fn set_condition(&self, headers: &JsValue) -> bool {
        let Some(Validator { kind, value }) = &self.recorded.validator else { return false };
        VALIDATOR_KINDS.iter().all(|kind| header(headers, kind.condition).is_empty())
            && headers.unchecked_ref::<Headers>().set(kind.condition, value).is_ok()
    }

    /// Keeps the validator of a response that is about to be read.
    pub fn note_response(&mut self, response: &Response, outgoing: &Outgoing) {
        let is_wanted = self.journal.is_some() && can_be_refreshed(&text(&outgoing.method()));
        let best = || Validator::best(&|kind| header(&response.headers(), kind.header));
        self.found.validator = is_wanted.then(best).flatten();
    }

    /// The end of an item that the journal has as done. It yields nothing, and leads to what it added before.
    pub fn skip(&self) -> JsValue {
        results::finished(UNDEFINED, UNDEFINED, &self.recorded.added, 0.0)
    }

    pub fn is_unchanged(&self, outcome: &Outcome) -> bool {
        self.is_conditional && outcome.reason == Reason::Ok && outcome.status == Some(NOT_MODIFIED)
    }

    /// `public_outcome` is `outcome` as it stands in `result`, whose value was read from `bytes` of body.
    pub fn end(&self, result: &JsValue, outcome: &Outcome, public_outcome: &JsValue, bytes: f64) -> JsResult {
        let (result, findings) = match outcome.reason {
            _ if self.is_unchanged(outcome) && self.was_ok => return Ok(self.skip()),
            _ if self.is_unchanged(outcome) => (UNDEFINED, &self.recorded),
            Reason::Ok => (result, &self.found),
            _ if keeps_last_version(outcome) => (result, &self.recorded),
            _ => (result, &Findings::default()),
        };
        let is_recorded = self.item.is_to_be_recorded() && self.journal.is_some();
        let record = if is_recorded { write_record(public_outcome, findings)? } else { JsValue::UNDEFINED };
        Ok(results::finished(result, &record, &findings.added, bytes))
    }
}
