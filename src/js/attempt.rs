//! The JavaScript values of the latest attempt. The call decides what becomes of them.

use super::errors::{Thrown, chain_of, type_error};
use super::executor::JsTask;
use super::records::read_outcome;
use super::response::{Response, header_lines};
use super::values::{JsResult, text};
use crate::call::{Failure, Head, Input};
use crate::retry::Peer;
use wasm_bindgen::prelude::*;
use web_sys::AbortController;

#[wasm_bindgen(raw_module = "#platform/bodies.ts")]
extern "C" {
    #[wasm_bindgen(js_name = guardResponse)]
    pub fn guard_response(task: &JsTask, response: &JsValue, controller: &AbortController, ms: f64);
    #[wasm_bindgen(js_name = discardResponse)]
    fn discard_response(task: &JsTask, response: &JsValue, controller: &AbortController, ms: f64);
}

#[derive(Default)]
pub struct AttemptValues {
    pub controller: Option<AbortController>,
    /// A response that has been neither handed over nor released.
    pub response: Option<JsValue>,
    pub error: JsValue,
    pub record: JsValue,
    /// The size of the body that `record` was read from.
    pub record_bytes: f64,
}

/// What it takes to describe a response to the call.
pub struct HeadReader<'a> {
    pub needs_headers: &'a dyn Fn(u16) -> bool,
    pub wall_now: &'a dyn Fn() -> f64,
    /// For `client.run`: gives a value's status and headers as fields. A value that has none is then a success.
    pub view: Option<fn(&JsValue) -> JsValue>,
}

impl HeadReader<'_> {
    /// Only a client has one, and retryGet's wasm is kept small.
    fn view(&self) -> Option<fn(&JsValue) -> JsValue> {
        self.view.filter(|_| cfg!(feature = "client"))
    }
}

impl AttemptValues {
    /// Holds what the transport gave before anything can fail, so that a response is always released.
    pub fn hold(&mut self, result: JsResult) -> bool {
        let is_response = result.is_ok();
        match result {
            Ok(response) => self.response = Some(response),
            Err(error) => (self.response, self.error) = (Thrown::of(&error).map(|it| it.response()), error),
        }
        is_response
    }

    pub fn describe_response(&self, reader: &HeadReader) -> JsResult<Input> {
        let head = self.head(reader)?;
        head.map(Input::Response)
            .or(reader.view().map(|_| Input::Done))
            .ok_or_else(|| type_error("the request gave a value with no status; it must give the response"))
    }

    pub fn describe_error(&mut self, reader: &HeadReader, peer: Option<Peer>) -> JsResult<Input> {
        let response = self.head(reader)?;
        self.response.take_if(|_| response.is_none());
        let own = Thrown::of(&self.error).filter(|error| text(&error.name()) == "RetryError");
        let nested = own.and_then(|error| read_outcome(&error.outcome(), (reader.wall_now)()));
        Ok(Input::Error(Box::new(Failure { error: chain_of(&self.error), response, nested, peer })))
    }

    pub fn abort(&self, reason: &JsValue) {
        if let Some(controller) = &self.controller {
            controller.abort_with_reason(reason);
        }
    }

    /// A body that will not go is aborted after `ms`.
    pub fn discard_response(&mut self, task: &JsTask, ms: f64) {
        if let (Some(response), Some(controller)) = (self.response.take(), &self.controller) {
            discard_response(task, &response, controller, ms);
        }
    }

    fn head(&self, reader: &HeadReader) -> JsResult<Option<Head>> {
        let viewed = reader.view().zip(self.response.as_ref()).map(|(view, response)| view(response));
        let Some(response) = viewed.as_ref().or(self.response.as_ref()).and_then(Response::of) else { return Ok(None) };
        let Some(status) = response.valid_status() else { return Ok(None) };
        let headers = if (reader.needs_headers)(status) { header_lines(&response.headers())? } else { String::new() };
        let received_at = if headers.is_empty() { 0.0 } else { (reader.wall_now)() };
        Ok(Some(Head { status, headers, received_at }))
    }
}
