//! Options that are given where they do nothing. fetch ignores what it does not know, so they get a warning, not an error.

use super::limit_options::HostOptions;
use super::options::{CallOptions, ClientOptions, CollectOptions};
use super::reading::ReadOptions;
use crate::js::options::RetryOptions;
use crate::js::values::{JsResult, own_names, text};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = console)]
    pub fn warn(message: &str) -> JsResult<()>;
}

/// Whose options an object holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Fetch,
    Request,
    Collect,
    Item,
}

/// fetch has options of these names too.
const SHARED_WITH_FETCH: [&str; 3] = ["signal", "priority", "cache"];

/// Those of other HTTP clients, and what to use instead.
const FOREIGN: [(&[&str], &str); 4] = [
    (&["json"], "pass body: JSON.stringify(value) and a content-type header"),
    (&["searchParams", "params"], "put the query in the URL"),
    (&["timeout"], "use retry: { attemptTimeoutMs } or retry: { budgetMs }"),
    (&["retries", "maxRetries"], "use retry: { attempts }"),
];

/// The names that a client has warned of.
#[derive(Default)]
pub struct Warnings(RefCell<Vec<String>>);

impl Warnings {
    pub fn check(&self, init: &JsValue, place: Place) {
        let Some(Ok(names)) = init.is_object().then(|| own_names(init)) else { return };
        for name in names.iter().map(|name| text(&name)) {
            if let Some(advice) = advice(&name, place) {
                self.once(&name, || format!("forbear ignores the option {name} here: {advice}"));
            }
        }
    }

    pub fn once(&self, name: &str, message: impl FnOnce() -> String) {
        if !self.0.borrow().iter().any(|known| known == name) {
            self.0.borrow_mut().push(name.into());
            warn(&message()).ok();
        }
    }
}

/// `None` for an option that is in its place, or that may be meant for the transport.
fn advice(name: &str, place: Place) -> Option<String> {
    let is_in = |names: &[&str]| names.contains(&name);
    let is_at_home = (is_in(ReadOptions::NAMES) && place != Place::Fetch)
        || (is_in(CollectOptions::NAMES) && place == Place::Collect)
        || (name == "id" && place == Place::Item);
    Some(if is_at_home || is_in(&SHARED_WITH_FETCH) {
        return None;
    } else if is_in(RetryOptions::NAMES) || is_in(CallOptions::NAMES) || (name == "id" && place != Place::Collect) {
        format!("pass it as retry: {{ {name} }}")
    } else if is_in(ClientOptions::NAMES) {
        format!("pass it as createClient({{ {name} }})")
    } else if is_in(HostOptions::NAMES) {
        format!("pass it as createClient({{ perHost: {{ {name} }} }})")
    } else if is_in(ReadOptions::NAMES) {
        "it belongs to client.request and client.collect".into()
    } else if is_in(CollectOptions::NAMES) {
        format!("pass it as collect(items, {{ {name} }})")
    } else {
        FOREIGN.iter().find(|(names, _)| is_in(names))?.1.into()
    })
}
