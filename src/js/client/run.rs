//! One run of `collect`: its rotation, and each started item's seat in it.

use super::hosts::{Index, host_key};
use super::options::CallSettings;
use crate::host::Rotation;
use crate::js::keys::Key;
use crate::js::options::{Options, Range};
use crate::js::platform::{self, JsResult, NOTHING, peek};
use crate::js::task;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

struct Shared {
    rotation: RefCell<Rotation<JsValue>>,
    lanes: Index,
    journal: Option<JsValue>,
}

#[wasm_bindgen]
pub struct Run {
    shared: Rc<Shared>,
    lane_of_next: Cell<u32>,
}

#[wasm_bindgen]
impl Run {
    #[wasm_bindgen(constructor)]
    pub fn new(object: &JsValue) -> JsResult<Run> {
        let options = Options::of(object, "options")?;
        if CallSettings::read(NOTHING, object, true)?.shared.id.is_some() {
            return Err(platform::option_error(
                "retry.id would name every item alike; give each item its own id",
                false,
            ));
        }
        let rotation = Rotation::new(
            options.count(Key::Concurrency, Range::CountFromOne, crate::host::DEFAULT_RUN_CONCURRENCY)?,
            options.count(Key::MaxPending, Range::CountFromOne, crate::host::DEFAULT_MAX_PENDING)?,
        );
        let is_journal = |journal: &JsValue| [Key::Get, Key::Set].iter().all(|key| platform::has_method(journal, *key));
        let journal = options.checked(Key::Journal, "an object with get and set methods", is_journal)?;
        let shared = Rc::new(Shared { rotation: RefCell::new(rotation), lanes: Index::default(), journal });
        Ok(Self { shared, lane_of_next: Cell::new(0) })
    }

    #[wasm_bindgen(js_name = wantsItem)]
    pub fn wants_item(&self) -> bool {
        self.shared.rotation.borrow().wants_item()
    }

    #[wasm_bindgen(js_name = isEmpty)]
    pub fn is_empty(&self) -> bool {
        self.shared.rotation.borrow().is_empty()
    }

    /// Items that have no host share a lane, and fail when their turn comes.
    pub fn add(&self, item: u32, client_options: &JsValue, input: &JsValue, init: &JsValue) -> JsResult<()> {
        let outgoing =
            platform::prepare_request(input, init).ok().filter(|outgoing| !peek(outgoing, Key::Malformed).is_string());
        let key = outgoing
            .and_then(|outgoing| host_key(client_options, &outgoing).ok())
            .map_or(JsValue::NULL, |(key, _)| key);
        let mut rotation = self.shared.rotation.borrow_mut();
        let lane = match self.shared.lanes.get(&key) {
            Some(lane) => lane,
            None => {
                let lane = rotation.open_lane(key.clone());
                self.shared.lanes.insert(&key, lane)?;
                lane
            }
        };
        rotation.add(lane, item);
        Ok(())
    }

    /// The item whose turn it is, which must be passed to `collectItem` at once; -1 if there is none.
    #[wasm_bindgen(js_name = nextItem)]
    pub fn next_item(&self) -> f64 {
        let Some((item, lane)) = self.shared.rotation.borrow_mut().start_next() else { return -1.0 };
        self.lane_of_next.set(lane);
        item.into()
    }

    pub fn release(&self) {
        self.shared.rotation.borrow_mut().release();
    }
}

impl Run {
    pub(super) fn seat(&self, on_arrival: JsValue) -> Seat {
        Seat {
            run: self.shared.clone(),
            lane: self.lane_of_next.get(),
            on_arrival: Some(on_arrival),
            asked_by: None,
            fault: None,
        }
    }
}

pub struct Seat {
    run: Rc<Shared>,
    lane: u32,
    /// Tells the iterator that another item may start. Held by the run, it would keep an abandoned iterator for good.
    on_arrival: Option<JsValue>,
    /// The item's task, while it holds a slot or is in line for one.
    asked_by: Option<u32>,
    /// Why the item cannot be sent at all.
    pub fault: Option<JsValue>,
}

impl Seat {
    pub fn journal(&self) -> Option<JsValue> {
        self.run.journal.clone()
    }

    pub fn has_arrived(&self) -> bool {
        self.on_arrival.is_none()
    }

    /// Ends the wait for a first turn. False if it had ended before.
    pub fn arrive(&mut self) -> bool {
        let Some(on_arrival) = self.on_arrival.take() else { return false };
        self.run.rotation.borrow_mut().arrive(self.lane);
        platform::notify(&on_arrival, NOTHING);
        true
    }

    pub fn note_attempt(&self, failed: bool) {
        self.run.rotation.borrow_mut().note_attempt(self.lane, failed);
    }

    /// Whether the item has one of the run's slots. If not, its task is nudged when it has.
    pub fn claim_slot(&mut self, task: u32, is_retry: bool) -> bool {
        let mut rotation = self.run.rotation.borrow_mut();
        if self.asked_by.replace(task).is_none() {
            rotation.ask_for_slot(self.lane, task, is_retry);
        }
        rotation.has_slot(self.lane, task)
    }

    pub fn give_back_slot(&mut self) {
        let next = self.asked_by.take().and_then(|task| self.run.rotation.borrow_mut().give_back_slot(self.lane, task));
        if let Some(next) = next {
            task::nudge(next);
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.give_back_slot();
        self.arrive();
        if let Some(key) = self.run.rotation.borrow_mut().finish(self.lane) {
            self.run.lanes.remove(&key);
        }
    }
}
