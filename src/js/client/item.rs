//! A started item of a collection, with the JavaScript values that it needs.

use super::item_request::ItemRequest;
use super::outgoing::Outgoing;
use super::record::{Findings, read_record, write_record};
use super::results;
use crate::js::driver::notify;
use crate::js::response::Response;
use crate::js::values::{JsResult, UNDEFINED, text};
use crate::retry::Repeat;
use crate::run::{
    Conclusion, Consultation, Item, Kept, Question, Resume, Scheduler, VALIDATOR_KINDS, Validator, can_be_refreshed,
};
use js_sys::{Array, Function};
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
    /// Whether it is from a shared list, which records it as a journal would.
    pub is_shared: bool,
    /// Tells the iterator that another item may start. Held by the run, it would keep an abandoned iterator for good.
    pub on_room: Function,
    /// The item's own bad option, which fails that item alone.
    pub bad_option: Option<JsValue>,
    /// Whether it was added, and the list has not named its origin.
    pub is_unlisted: bool,
    pub consultation: Consultation,
    /// Of the last good version, from the journal.
    pub recorded: Findings,
    /// Both are of the latest response that was read.
    pub found: Findings,
    pub headers: JsValue,
}

impl StartedItem {
    pub fn announce_room(&self) {
        notify(&self.on_room, &JsValue::UNDEFINED);
    }

    pub fn is_recorded(&self) -> bool {
        self.journal.is_some() || self.is_shared
    }

    /// Whether `read` has added the item's own URL. That is usual only for an HTML page.
    pub fn has_added_itself(&self, outgoing: &Outgoing) -> bool {
        let Some(added) = self.found.added.dyn_ref::<Array>() else { return false };
        let is_itself = |item: JsValue| {
            let request = ItemRequest::of(&item);
            request.input() == outgoing.url() && request.id().is_ok_and(|id| id.is_undefined())
        };
        !header(&self.headers, "content-type").contains("html") && added.iter().any(is_itself)
    }

    /// Takes in what the journal holds for the item, and says what to do with it. `now` is epoch milliseconds.
    pub fn resume(
        &mut self,
        record: &JsValue,
        outgoing: &Outgoing,
        (repeat, polls): (Repeat, bool),
        now: f64,
    ) -> JsResult<Resume> {
        let (outcome, findings) = read_record(record, now).unzip();
        self.recorded = findings.unwrap_or_default();
        let has_no_condition =
            || VALIDATOR_KINDS.iter().all(|kind| header(&outgoing.headers(), kind.condition).is_empty());
        let validator = self.recorded.validator.as_ref().filter(|_| self.refresh && has_no_condition());
        let (method, refresh) = (&text(&outgoing.method()), self.refresh);
        let question = Question { method, repeat, refresh, can_be_conditional: validator.is_some(), polls };
        let action;
        (self.consultation, action) = Consultation::begin(outcome.as_ref(), question);
        if let Some(Validator { kind, value }) = validator.filter(|_| self.consultation.is_conditional) {
            outgoing.add_header(kind.condition, value)?;
        }
        Ok(action)
    }

    /// Keeps the validator of a response that is about to be read.
    pub fn note_response(&mut self, response: &Response, outgoing: &Outgoing) {
        let is_wanted = self.journal.is_some() && can_be_refreshed(&text(&outgoing.method()));
        self.headers = response.headers();
        let best = || Validator::best(&|kind| header(&self.headers, kind.header));
        self.found.validator = is_wanted.then(best).flatten();
    }

    /// `outcome` is as it stands in `result`, whose value was read from `bytes` of body.
    pub fn end(&self, conclusion: Conclusion, result: &JsValue, outcome: &JsValue, bytes: f64) -> JsResult {
        let findings = match conclusion.kept {
            Kept::Recorded => &self.recorded,
            Kept::Found => &self.found,
            Kept::Nothing => &Findings::default(),
        };
        let is_recorded = conclusion.is_recorded && self.is_recorded();
        let record = if is_recorded { write_record(outcome, findings)? } else { JsValue::UNDEFINED };
        Ok(results::finished(if conclusion.is_yielded { result } else { UNDEFINED }, &record, &findings.added, bytes))
    }
}
