//! The rules of a shared list, as pkg-template/bullmq/ sees them. No entry of the package exports them.

use crate::js::clock::wall_now;
use crate::js::records::read_outcome;
use crate::run::{self, Name};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = itemDigest)]
pub fn item_digest(id: Option<String>, url: &str) -> String {
    id.as_deref().map_or(Name::Url(url), Name::Id).digest()
}

#[wasm_bindgen]
pub enum Fate {
    Done = "done",
    Failed = "failed",
    Deferred = "deferred",
}

#[wasm_bindgen(js_name = fateOf)]
pub fn fate_of(outcome: &JsValue, is_provisional: bool) -> Fate {
    match read_outcome(outcome, wall_now()).map(|outcome| run::Fate::of(&outcome, is_provisional)) {
        Some(run::Fate::Done) => Fate::Done,
        Some(run::Fate::Deferred) => Fate::Deferred,
        Some(run::Fate::Failed) | None => Fate::Failed,
    }
}

#[wasm_bindgen(js_name = isWorthRetrying)]
pub fn is_worth_retrying(outcome: &JsValue) -> bool {
    read_outcome(outcome, wall_now()).is_some_and(|outcome| run::is_worth_retrying(&outcome))
}

#[wasm_bindgen(js_name = putBackMs)]
pub fn put_back_ms(times: u32, lanes: u32) -> f64 {
    run::put_back_ms(times, lanes)
}

#[wasm_bindgen]
pub struct Stock(run::Lease);

#[wasm_bindgen]
impl Stock {
    #[wasm_bindgen(constructor)]
    pub fn new(is_suspect: bool) -> Self {
        Self(run::Lease::new(is_suspect))
    }

    pub fn wanted(&self, room: u32, now: f64) -> u32 {
        self.0.wanted(room, now)
    }

    #[wasm_bindgen(js_name = dueAt)]
    pub fn due_at(&self, room: u32, now: f64) -> f64 {
        self.0.due_at(room, now)
    }

    #[wasm_bindgen(js_name = closesLane)]
    pub fn closes_lane(&self) -> bool {
        self.0.closes_lane()
    }

    #[wasm_bindgen(js_name = noteReport)]
    pub fn note_report(&mut self) {
        self.0.note_report();
    }

    #[wasm_bindgen(js_name = noteRefill)]
    pub fn note_refill(&mut self, items: u32, is_lane_empty: bool) {
        self.0.note_refill(items, is_lane_empty);
    }

    #[wasm_bindgen(js_name = noteStart)]
    pub fn note_start(&mut self, now: f64) {
        self.0.note_start(now);
    }

    #[wasm_bindgen(js_name = noteResult)]
    pub fn note_result(&mut self, is_deferred: bool, now: f64) {
        self.0.note_result(is_deferred, now);
    }
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Polling(run::Polling);

#[wasm_bindgen]
impl Polling {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[wasm_bindgen(js_name = dueAt)]
    pub fn due_at(&self, lanes: u32, room: u32, is_hungry: bool) -> f64 {
        self.0.due_at(lanes, room, is_hungry)
    }

    #[wasm_bindgen(js_name = jobsToAskFor)]
    pub fn jobs_to_ask_for(&self) -> u32 {
        self.0.jobs_to_ask_for()
    }

    #[wasm_bindgen(js_name = noteLook)]
    pub fn note_look(&mut self, found: u32, now: f64) {
        self.0.note_look(found, now);
    }

    #[wasm_bindgen(js_name = noteChange)]
    pub fn note_change(&mut self) {
        self.0.note_change();
    }
}
