//! The core's values as JavaScript objects, and back.

use super::keys::Key;
use super::platform::{self, object, text};
use crate::headers::RateLimit;
use crate::retry::{Category, ErrorChain, Outcome, Reason};
use wasm_bindgen::JsValue;

/// What an operation is called in its events and its outcome. Each part is a string or `null`.
pub struct Label {
    pub id: JsValue,
    pub method: JsValue,
    pub url: JsValue,
}

pub fn nullable(number: Option<f64>) -> JsValue {
    number.map_or(JsValue::NULL, JsValue::from_f64)
}

pub fn status(status: Option<u16>) -> JsValue {
    nullable(status.map(f64::from))
}

pub fn category(category: Option<Category>) -> JsValue {
    category.map_or(JsValue::NULL, |category| category.name().into())
}

/// `now` is the caller's clock in epoch milliseconds.
pub fn outcome(outcome: &Outcome, label: &Label, now: f64) -> JsValue {
    object(&[
        (Key::Id, &label.id),
        (Key::Method, &label.method),
        (Key::Url, &label.url),
        (Key::Reason, &outcome.reason.name().into()),
        (Key::Category, &category(outcome.category)),
        (Key::Status, &status(outcome.status)),
        (Key::Attempts, &f64::from(outcome.attempts).into()),
        (Key::ElapsedMs, &(outcome.elapsed_ms + 0.5).floor().into()),
        (Key::WaitedMs, &(outcome.waited_ms + 0.5).floor().into()),
        (Key::NextEligibleAt, &nullable(outcome.eligible_in_ms.map(|wait| (now + wait).ceil()))),
    ])
}

/// An outcome from a journal or from a nested call's error; `None` if `record` is not one.
pub fn read_outcome(record: &JsValue, now: f64) -> Option<Outcome> {
    let number = |key| platform::number(record, key);
    Some(Outcome {
        reason: Reason::from_name(&text(record, Key::Reason))?,
        category: Category::from_name(&text(record, Key::Category)),
        status: number(Key::Status).map(|status| status as u16),
        attempts: number(Key::Attempts).unwrap_or_default() as u32,
        elapsed_ms: number(Key::ElapsedMs).unwrap_or_default(),
        waited_ms: number(Key::WaitedMs).unwrap_or_default(),
        eligible_in_ms: number(Key::NextEligibleAt).map(|instant| instant - now),
    })
}

/// A fresh `{ name, code }` for an error whose other fields may quote secrets.
pub fn safe_cause(error: &JsValue) -> JsValue {
    let description = platform::describe_error(error).unwrap_or_default();
    let chain = ErrorChain(&description);
    let (name, code) = chain.safe_name_and_code();
    cause(name, code)
}

pub fn cause(name: &str, code: Option<&str>) -> JsValue {
    object(&[(Key::Name, &name.into()), (Key::Code, &code.map_or(JsValue::UNDEFINED, JsValue::from_str))])
}

pub fn rate_limit(quota: RateLimit) -> JsValue {
    object(&[
        (Key::Limit, &nullable(quota.limit)),
        (Key::Remaining, &quota.remaining.into()),
        (Key::ResetMs, &nullable(quota.reset_ms)),
    ])
}
