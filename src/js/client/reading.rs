//! Turning a response into a record, through pkg-template/platform/reading.ts.

use super::item::StartedItem;
use super::outgoing::Outgoing;
use crate::call::{Body, BodyPlan, Progress, RecordRules, Refusal, ResponseFacts};
use crate::headers::MAX_PARSED_MS;
use crate::js::attempt::AttemptValues;
use crate::js::errors::chain_of;
use crate::js::options::{Group, Range, options};
use crate::js::records::{Raw, to_js};
use crate::js::response::{Response, range_facts};
use crate::js::values::{JsResult, UNDEFINED, duck_type, finite, text};
use crate::run::NOT_MODIFIED;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::AbortController;

#[wasm_bindgen(raw_module = "#platform/reading.ts")]
extern "C" {
    type BodyReader;
    #[wasm_bindgen(constructor)]
    fn new(response: &JsValue, attempt: Option<&AbortController>, kept_bytes: f64, size: Option<f64>) -> BodyReader;
    #[wasm_bindgen(method)]
    fn begin(
        this: &BodyReader,
        read: &JsValue,
        max_bytes: f64,
        facts: &JsValue,
        former: Option<&BodyReader>,
    ) -> JsValue;
    #[wasm_bindgen(method, js_name = continueWith)]
    fn continue_with(this: &BodyReader, response: &JsValue, attempt: Option<&AbortController>, size: f64) -> JsValue;
    #[wasm_bindgen(method)]
    fn abandon(this: &BodyReader) -> JsValue;

    type ReadResult;
    #[wasm_bindgen(method, getter)]
    fn kind(this: &ReadResult) -> ReadKind;
    #[wasm_bindgen(method, getter)]
    fn value(this: &ReadResult) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn added(this: &ReadResult) -> JsValue;
}

#[wasm_bindgen]
#[derive(PartialEq)]
pub enum ReadKind {
    Value = "value",
    Broken = "broken",
    Interrupted = "interrupted",
    Refused = "refused",
}

options!(ReadOptions {
    read = read,
    accept_statuses = acceptStatuses,
    max_body_bytes = maxBodyBytes,
    error_body_bytes = errorBodyBytes,
});

duck_type!(Refused {
    name = name,
    retry = retry,
    rate_limited = rateLimited,
    wait_ms = waitMs,
});

duck_type!(Transfer {
    bytes = bytes,
    is_working = isWorking,
    is_whole = isWhole,
});

/// Of a `BodyReader`, or of an upload.
pub fn progress_of(transfer: &JsValue) -> Progress {
    let Some(it) = Transfer::of(transfer) else { return Progress::default() };
    Progress {
        bytes: finite(&it.bytes()).unwrap_or_default(),
        is_working: it.is_working() == true,
        is_whole: it.is_whole() == true,
    }
}

#[derive(Serialize)]
struct StoredVersion<'a> {
    validator: &'a str,
    size: Option<f64>,
    resource: &'a str,
}

/// What a `read` function's context is made of.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Facts<'a> {
    attempt: u32,
    /// `undefined` outside a collection.
    item: Raw<'a>,
    url: Raw<'a>,
    kept_bytes: f64,
    version: Option<StoredVersion<'a>>,
}

#[derive(Default)]
pub struct Reader {
    read: JsValue,
    pub rules: RecordRules,
    /// The number of the latest attempt, as `beforeAttempt` heard it.
    pub attempt: u32,
    pub error_body_bytes: f64,
    /// With the response that it began with.
    latest: Option<(BodyReader, JsValue)>,
}

impl Reader {
    /// Gives at least the first `bytes` of a body.
    pub fn of_start(bytes: f64) -> Self {
        let mut reader = Self { read: "start".into(), ..Self::default() };
        reader.rules.size.most_bytes = bytes;
        reader
    }

    pub fn is_function(&self) -> bool {
        self.read.is_function()
    }

    /// Lays options over the present ones.
    pub fn read_options(&mut self, init: Group) -> JsResult<()> {
        let options = ReadOptions(init);
        let read = options.read()?;
        if !read.value.is_undefined() {
            self.read = read.value.clone();
        }
        if !read.value.is_function() {
            read.choice("a function,", &[("text", ()), ("json", ()), ("bytes", ())])?;
        }
        if let Some(accepted) = options.accept_statuses()?.statuses()? {
            self.rules.accepted = accepted;
        }
        let size = &mut self.rules.size;
        size.most_bytes = options.max_body_bytes()?.number(Range::FromZero)?.unwrap_or(size.most_bytes);
        self.error_body_bytes =
            options.error_body_bytes()?.number(Range::CountFromZero)?.unwrap_or(self.error_body_bytes);
        Ok(())
    }

    /// Gives `undefined` for an item that has not changed, which has nothing to read.
    pub fn begin(
        &mut self,
        plan: &BodyPlan,
        attempt: &mut AttemptValues,
        outgoing: &Outgoing,
        mut item: Option<&mut StartedItem>,
    ) -> JsValue {
        let (response, former) = (attempt.response.take().unwrap_or_default(), self.latest.take());
        if let (Some(item), Some(response)) = (&mut item, Response::of(&response)) {
            if item.consultation.is_conditional && response.valid_status() == Some(NOT_MODIFIED) {
                return JsValue::UNDEFINED;
            }
            item.note_response(&response, outgoing);
        }
        let facts = self.read.is_function().then(|| {
            let item = Raw(item.as_ref().map_or(UNDEFINED, |item| &item.value));
            let version = plan.version.as_ref();
            let version =
                version.map(|it| StoredVersion { validator: &it.validator, size: it.size, resource: &it.resource });
            to_js(&Facts {
                attempt: self.attempt,
                item,
                url: Raw(&outgoing.url()),
                kept_bytes: plan.kept_bytes,
                version,
            })
        });
        // The size of a body that is read from its start is for its transport to check.
        let size = plan.version.as_ref().filter(|_| plan.kept_bytes > 0.0).map(|it| it.size.unwrap_or(f64::INFINITY));
        let reading = BodyReader::new(&response, attempt.controller.as_ref(), plan.kept_bytes, size);
        let (reading, _) = self.latest.insert((reading, response));
        reading.begin(&self.read, plan.most_bytes, &facts.unwrap_or_default(), former.as_ref().map(|it| &it.0))
    }

    pub fn read_rest(&self, attempt: &mut AttemptValues, size: f64) -> JsValue {
        let response = attempt.response.take().unwrap_or_default();
        self.latest
            .as_ref()
            .map(|it| it.0.continue_with(&response, attempt.controller.as_ref(), size))
            .unwrap_or_default()
    }

    pub fn abandon(&self) -> JsValue {
        self.latest.as_ref().map(|it| it.0.abandon()).unwrap_or_default()
    }

    /// The headers are copied only if the body `may_be_cut`.
    pub fn facts(&self, may_be_cut: bool) -> (Progress, ResponseFacts) {
        let Some((reading, response)) = &self.latest else { return Default::default() };
        (progress_of(reading), if may_be_cut { range_facts(response) } else { ResponseFacts::default() })
    }

    /// Keeps the record or the error in `attempt`, and says which it was.
    pub fn take_result(&self, result: &JsValue, attempt: &mut AttemptValues, item: Option<&mut StartedItem>) -> Body {
        if result.is_undefined() {
            return Body::Record;
        }
        let result: &ReadResult = result.unchecked_ref();
        let (kind, value) = (result.kind(), result.value());
        if kind == ReadKind::Value {
            (attempt.record, attempt.record_bytes) = (value, self.facts(false).0.bytes);
            if let Some(item) = item {
                item.found.added = result.added();
            }
            return Body::Record;
        }
        attempt.error = value;
        match kind {
            ReadKind::Broken => Body::Broken(chain_of(&attempt.error)),
            ReadKind::Interrupted => Body::Interrupted(chain_of(&attempt.error)),
            _ => Body::Refused(refusal_of(&attempt.error).unwrap_or_default()),
        }
    }
}

fn refusal_of(error: &JsValue) -> Option<Refusal> {
    let error = Refused::of(error).filter(|error| text(&error.name()) == "ContentError")?;
    let wait_ms = finite(&error.wait_ms()).map(|wait| wait.min(MAX_PARSED_MS));
    Some(Refusal { retry: error.retry() == true, is_rate_limit: error.rate_limited() == true, wait_ms })
}
