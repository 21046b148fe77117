//! The rules that the command asks for directly. No entry of the package exports them.

use crate::call::{RepeatSettings, RequestFacts};
use crate::js::clock::wall_now;
use crate::js::records::read_outcome;
use crate::retry::Policy;
use crate::run::{self, Line, Resume, Seen};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub enum ResumeAction {
    Skip = "skip",
    Withhold = "withhold",
    Send = "send",
}

/// What a run with a journal does with a request that has this outcome on record.
#[wasm_bindgen(js_name = resumeAction)]
pub fn resume_action(outcome: &JsValue, method: &str, has_idempotency_key: bool, adds_key: bool) -> ResumeAction {
    let request = RequestFacts { method: &method.to_ascii_uppercase(), has_idempotency_key, has_stream_body: false };
    let mut policy = Policy::for_client();
    RepeatSettings { idempotency_key: adds_key, repeatable: None }.apply(request, true, &mut policy);
    match read_outcome(outcome, wall_now()).map(|recorded| run::resume(&recorded, policy.repeat)) {
        Some(Resume::Skip) => ResumeAction::Skip,
        Some(Resume::Yield(_)) => ResumeAction::Withhold,
        Some(Resume::Send) | None => ResumeAction::Send,
    }
}

#[wasm_bindgen(js_name = normalSpelling)]
pub fn normal_spelling(url: &str) -> String {
    run::normal_spelling(url)
}

/// `below` has one folder on each line.
#[wasm_bindgen(js_name = trapAbove)]
pub fn trap_above(folder: &str, below: &str) -> Option<String> {
    run::trap_above(folder, &Vec::from_iter(below.split('\n'))).map(String::from)
}

#[wasm_bindgen]
pub enum Occurrence {
    New = "new",
    Repeat = "repeat",
    Conflict = "conflict",
}

#[wasm_bindgen]
pub struct Duplicates(run::Duplicates);

#[wasm_bindgen]
impl Duplicates {
    #[wasm_bindgen(constructor)]
    pub fn new(shared_body: Option<Vec<u8>>) -> Self {
        Self(run::Duplicates::new(shared_body.unwrap_or_default()))
    }

    pub fn check(
        &mut self,
        id: Option<String>,
        method: &str,
        url: &str,
        body: Option<String>,
        headers: &str,
    ) -> Occurrence {
        match self.0.check(Line { id: id.as_deref(), method, url, body: body.as_ref().map(String::as_bytes), headers })
        {
            Seen::New => Occurrence::New,
            Seen::Repeat => Occurrence::Repeat,
            Seen::Conflict => Occurrence::Conflict,
        }
    }
}
