//! The hosts that a client remembers, in bounded memory.

use super::options::HostSettings;
use crate::headers::ResetUnit;
use crate::host::Host;
use crate::js::keys::Key;
use crate::js::platform::{self, JsResult, NOTHING, method, object, peek};
use crate::js::records;
use crate::js::task::{self, Clock};
use crate::retry::Fingerprint;
use crate::slab::Slab;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use wasm_bindgen::JsValue;

/// Past this, idle hosts are forgotten. A host that is in use or paused never is.
const HOSTS_KEPT: usize = 4096;
/// How many hosts each newcomer looks at for one to forget.
const SWEEP_STEPS: usize = 8;

#[derive(Default)]
pub struct Counts {
    pub operations: Cell<f64>,
    pub attempts: Cell<f64>,
    pub results: Cell<f64>,
}

impl Counts {
    pub fn to_object(&self) -> JsValue {
        object(&[
            (Key::Operations, &self.operations.get().into()),
            (Key::Attempts, &self.attempts.get().into()),
            (Key::Results, &self.results.get().into()),
        ])
    }
}

pub struct HostEntry {
    key: JsValue,
    /// The key as stores and `stats()` may see it.
    pub public_key: JsValue,
    pub counts: Counts,
    pub reset_unit: Cell<ResetUnit>,
    model: RefCell<Host>,
    used_since_sweep: Cell<bool>,
}

impl HostEntry {
    /// Uses the model, then wakes whoever it names.
    pub fn with<T>(&self, use_model: impl FnOnce(&mut Host) -> T) -> T {
        let result = use_model(&mut self.model.borrow_mut());
        self.wake_waiters();
        result
    }

    fn wake_waiters(&self) {
        while let Some(task) = { self.model.borrow_mut().next_wakeup() } {
            task::nudge(task);
        }
    }
}

/// Numbers by key, in a JavaScript `Map`: the keys never have to enter the wasm.
pub struct Index(JsValue);

impl Default for Index {
    fn default() -> Self {
        Self(platform::new_map())
    }
}

impl Index {
    pub fn get(&self, key: &JsValue) -> Option<u32> {
        Some(method(&self.0, Key::Get, key, NOTHING).ok()?.as_f64()? as u32)
    }

    pub fn insert(&self, key: &JsValue, number: u32) -> JsResult<()> {
        method(&self.0, Key::Set, key, &f64::from(number).into()).map(drop)
    }

    pub fn remove(&self, key: &JsValue) {
        method(&self.0, Key::Delete, key, NOTHING).ok();
    }
}

/// What a request's limits are shared under, and whether the caller chose it.
pub fn host_key(client_options: &JsValue, outgoing: &JsValue) -> JsResult<(JsValue, bool)> {
    let choose = peek(client_options, Key::HostKey);
    if choose.is_undefined() {
        return Ok((peek(outgoing, Key::Origin), false));
    }
    let request = platform::new_object();
    for key in [Key::Url, Key::Method, Key::Headers] {
        platform::set(&request, key, &peek(outgoing, key));
    }
    let key = platform::invoke(&choose, &request)?;
    if key.is_string() { Ok((key, true)) } else { Err(platform::option_error("hostKey must return a string", false)) }
}

#[derive(Default)]
pub struct Hosts {
    index: Index,
    entries: RefCell<Slab<Rc<HostEntry>>>,
    sweep_at: Cell<u32>,
}

impl Hosts {
    pub fn find(
        &self,
        client_options: &JsValue,
        (key, is_custom): (JsValue, bool),
        now: f64,
    ) -> JsResult<Rc<HostEntry>> {
        if let Some(entry) = self.known(&key) {
            return Ok(entry);
        }
        let settings = HostSettings::for_key(client_options, &key)?;
        // `perHost` may have called this client.
        if let Some(entry) = self.known(&key) {
            return Ok(entry);
        }
        self.make_room(now);
        let entry = Rc::new(HostEntry {
            public_key: if is_custom { hashed(&key) } else { key.clone() },
            key,
            counts: Counts::default(),
            reset_unit: Cell::new(settings.reset_unit),
            model: RefCell::new(Host::new(settings.limits, has_store(client_options))),
            used_since_sweep: Cell::new(false),
        });
        let number = self.entries.borrow_mut().insert(entry.clone());
        self.index.insert(&entry.key, number)?;
        Ok(entry)
    }

    /// Gives every host its new limits, or none of them if `perHost` fails for one.
    pub fn configure(&self, client_options: &JsValue, clock: &Clock) -> JsResult<()> {
        let mut changes = Vec::new();
        for entry in self.all() {
            changes.push((HostSettings::for_key(client_options, &entry.key)?, entry));
        }
        for (settings, entry) in changes {
            entry.reset_unit.set(settings.reset_unit);
            let now = clock.now();
            entry.with(|host| host.set_limits(settings.limits, now));
        }
        Ok(())
    }

    pub fn stats(&self, now: f64) -> JsValue {
        let (hosts, wall_now) = (platform::new_object(), platform::wall_now());
        for entry in self.all() {
            let (stats, record) = (entry.with(|host| host.stats(now)), entry.counts.to_object());
            let paused_until = records::nullable(stats.paused_until.map(|until| (wall_now + (until - now)).ceil()));
            platform::set(&record, Key::InFlight, &f64::from(stats.in_flight).into());
            platform::set(&record, Key::Queued, &f64::from(stats.queued).into());
            platform::set(&record, Key::RequestsPerSecond, &stats.requests_per_second.into());
            platform::set(&record, Key::PausedUntil, &paused_until);
            platform::set_field(&hosts, &entry.public_key, &record);
        }
        hosts
    }

    fn all(&self) -> impl Iterator<Item = Rc<HostEntry>> {
        let key_limit = self.entries.borrow().key_limit();
        (0..key_limit).filter_map(|number| self.entries.borrow().get(number).cloned())
    }

    fn known(&self, key: &JsValue) -> Option<Rc<HostEntry>> {
        let entry = self.entries.borrow().get(self.index.get(key)?)?.clone();
        entry.used_since_sweep.set(true);
        Some(entry)
    }

    /// The clock algorithm: a host that was used since the sweep last passed gets a second chance.
    fn make_room(&self, now: f64) {
        let mut entries = self.entries.borrow_mut();
        for _ in 0..SWEEP_STEPS {
            if entries.count() < HOSTS_KEPT {
                return;
            }
            let number = self.sweep_at.get().checked_sub(1).unwrap_or(entries.key_limit());
            self.sweep_at.set(number);
            let Some(entry) = entries.get(number) else { continue };
            let in_use = entry.used_since_sweep.take() || Rc::strong_count(entry) > 1;
            if !in_use && !entry.model.borrow().must_remember(now) {
                self.index.remove(&entry.key);
                entries.remove(number);
            }
        }
    }
}

fn has_store(client_options: &JsValue) -> bool {
    !peek(client_options, Key::Store).is_undefined()
}

fn hashed(key: &JsValue) -> JsValue {
    let mut fingerprint = Fingerprint::default();
    fingerprint.update(key.as_string().unwrap_or_default().as_bytes());
    fingerprint.finish().into()
}
