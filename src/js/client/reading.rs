//! Turning a response into a record, inside its attempt.

use crate::js::attempt::{Attempt, Product};
use crate::js::call::{Call, Step};
use crate::js::keys::Key;
use crate::js::options::{Options, Range};
use crate::js::platform::{self, JsResult, flag, peek, text};
use crate::retry::{Category, ErrorChain, Verdict};
use wasm_bindgen::JsValue;

const DEFAULT_MAX_BODY_BYTES: f64 = 64.0 * 1024.0 * 1024.0;

pub struct Reading {
    read: JsValue,
    accepted: Vec<u16>,
    max_bytes: f64,
}

impl Reading {
    pub fn read(init: &Options) -> JsResult<Self> {
        let read = init.raw(Key::Read)?;
        if !read.is_function() {
            init.choice(Key::Read, "a function, text, json, bytes")?;
        }
        let accepted = init.statuses(Key::AcceptStatuses)?.unwrap_or_default();
        Ok(Self {
            read,
            accepted,
            max_bytes: init.number(Key::MaxBodyBytes, Range::FromZero)?.unwrap_or(DEFAULT_MAX_BODY_BYTES),
        })
    }

    pub async fn apply(&self, call: &mut Call, attempt: &mut Attempt) -> Step {
        if !matches!(attempt.product, Product::Nothing) {
            return Ok(());
        }
        attempt.assessment = attempt.assessment.wanting_record(&self.accepted);
        if attempt.assessment.verdict != Verdict::Success {
            return Ok(());
        }
        call.operation.record(&attempt.assessment);
        call.charge_for_response()?;
        let Some(response) = call.response.take() else { return Ok(()) };
        if let Some(ms) = call.operation.policy.body_timeout_ms {
            (attempt.until, attempt.is_last_chance) = (call.now + ms, false);
        }
        let reading = platform::read_record(&response, &self.read, self.max_bytes, &call.controller);
        let Some(reading) = call.settle(Ok(reading), attempt.until, false).await?.transpose()? else {
            return attempt.time_out(call);
        };

        let value = peek(&reading, Key::Value);
        let invalid = |error| (Verdict::InvalidContent, Category::Content, Product::Refusal(error));
        let (verdict, category, product) = match text(&reading, Key::Kind).as_str() {
            "value" => {
                attempt.product = Product::Record(value);
                return Ok(());
            }
            "broken" => {
                let category = ErrorChain(&platform::describe_error(&value).unwrap_or_default()).category_in_body();
                (Verdict::Temporary, category, Product::Error(value))
            }
            "too-large" => invalid(platform::content_error("the body is larger than maxBodyBytes")),
            "not-json" => invalid(platform::content_error("the body is not valid JSON")),
            _ if text(&value, Key::Name) == "ContentError" && flag(&value, Key::Retry) => {
                (Verdict::Temporary, Category::Content, Product::Refusal(value))
            }
            _ => invalid(value),
        };
        (attempt.assessment, attempt.product) = (attempt.assessment.failing(verdict, category), product);
        Ok(())
    }
}
