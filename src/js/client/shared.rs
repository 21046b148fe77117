//! What a client's calls have in common. A call may outlive its client.

use super::misplaced::Warnings;
use super::options::Defaults;
use super::outgoing::Outgoing;
use crate::call::Client;
use crate::js::clock::Clock;
use crate::js::executor;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use wasm_bindgen::JsValue;

#[derive(Default)]
pub struct Shared {
    pub clock: Rc<Clock>,
    pub core: RefCell<Client>,
    pub warnings: Warnings,
    pub defaults: RefCell<Defaults>,
    /// The limits that `configure` has laid over those of a `perHost` function; `undefined` if there are none.
    pub per_host_changes: RefCell<JsValue>,
    /// The stores of the shared lists that it is collecting. The first stands in for a missing `store` option.
    pub borrowed_stores: RefCell<Vec<JsValue>>,
    pub has_own_store: Cell<bool>,
    /// By host number.
    pub canaries: RefCell<HashMap<usize, Outgoing>>,
    /// How many calls `observe` has heard of.
    pub observed_calls: Cell<f64>,
    /// The items that `refresh` found unchanged.
    pub unchanged: Cell<f64>,
}

impl Shared {
    /// Must follow a change of the client's own store, or of the borrowed ones.
    pub fn update_store(&self) {
        let (has_store, now) =
            (self.has_own_store.get() || !self.borrowed_stores.borrow().is_empty(), self.clock.now());
        let woken = self.core.borrow_mut().set_has_store(has_store, now);
        woken.into_iter().for_each(executor::wake);
    }
}
