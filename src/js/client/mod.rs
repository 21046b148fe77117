//! createClient: calls that go through their host's model before and after each attempt.

mod hosts;
mod options;
mod passage;
mod reading;
mod run;
mod store;
mod turn;

pub use passage::Passage;
pub use turn::Slot;

use super::attempt::Route;
use super::call::Call;
use super::keys::Key;
use super::platform::{self, JsResult, JsTask};
use super::task::{Clock, Task};
use hosts::{Counts, Hosts};
use options::CallSettings;
use run::{Run, Seat};
use std::cell::Cell;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

/// What a client's calls have in common. A call may outlive its client.
#[derive(Default)]
struct Shared {
    clock: Rc<Clock>,
    hosts: Hosts,
    counts: Counts,
    skipped: Cell<f64>,
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Client(Rc<Shared>);

#[wasm_bindgen]
impl Client {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Checks a whole set of options, and applies its host limits.
    pub fn configure(&self, options: &JsValue, previous: &JsValue) -> JsResult<()> {
        options::check_client_options(options)?;
        if previous.is_object() && platform::peek(options, Key::Store) != platform::peek(previous, Key::Store) {
            return Err(platform::option_error("store cannot change; create another client", false));
        }
        self.0.hosts.configure(options, &self.0.clock)
    }

    pub fn fetch(&self, task: JsTask, options: JsValue, input: &JsValue, init: &JsValue) -> JsResult<()> {
        let settings = CallSettings::read(&options, init, false)?;
        self.start(task, options, platform::prepare_request(input, init)?, settings, None);
        Ok(())
    }

    pub fn request(&self, task: JsTask, options: JsValue, input: &JsValue, init: &JsValue) -> JsResult<()> {
        let settings = CallSettings::read(&options, init, true)?;
        self.start(task, options, platform::prepare_request(input, init)?, settings, None);
        Ok(())
    }

    /// Starts the item that `run` has just named. An item's own bad option fails that item alone.
    #[wasm_bindgen(js_name = collectItem)]
    pub fn collect_item(
        &self,
        task: JsTask,
        options: JsValue,
        input: &JsValue,
        init: &JsValue,
        run: &Run,
        on_arrival: JsValue,
    ) -> JsResult<()> {
        let mut seat = run.seat(on_arrival);
        let read = CallSettings::read(&options, init, true);
        let (settings, outgoing) =
            match read.and_then(|settings| Ok((settings, platform::prepare_request(input, init)?))) {
                Ok(parts) => parts,
                Err(error) => {
                    seat.fault = Some(error);
                    let mut settings = CallSettings::read(&options, platform::NOTHING, true)?;
                    settings.shared.id =
                        Some(platform::peek(&platform::peek(init, Key::Retry), Key::Id)).filter(JsValue::is_string);
                    (settings, platform::prepare_request(input, platform::NOTHING)?)
                }
            };
        self.start(task, options, outgoing, settings, Some(seat));
        Ok(())
    }

    pub fn stats(&self) -> JsValue {
        let stats = self.0.counts.to_object();
        platform::set(&stats, Key::Skipped, &self.0.skipped.get().into());
        platform::set(&stats, Key::Hosts, &self.0.hosts.stats(self.0.clock.now()));
        stats
    }
}

impl Client {
    fn start(&self, task: JsTask, options: JsValue, outgoing: JsValue, settings: CallSettings, seat: Option<Seat>) {
        let CallSettings { mut shared, own } = settings;
        shared.signals.extend(Some(platform::peek(&outgoing, Key::Signal)).filter(JsValue::is_object));
        platform::set(&task, Key::Request, &platform::peek(&outgoing, Key::Request));
        let passage = Passage::new(self.0.clone(), options, outgoing, own, seat);
        Call::new(Task::new(task, self.0.clock.clone()), shared).spawn(Route::Client(Box::new(passage)));
    }
}
