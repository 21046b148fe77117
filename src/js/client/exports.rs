//! The client, as pkg-template/client.ts sees it. Its options stay on that side and travel with each call.

use super::call::NewCall;
use super::configure::configured;
use super::hosts::configure_hosts;
use super::misplaced::Place;
use super::options::{CallSettings, ClientOptions, Defaults};
use super::outgoing::Outgoing;
use super::robots_request::{RobotsErrand, RobotsRequest};
use super::run::Run;
use super::shared::Shared;
use super::stats::stats;
use crate::call::RobotsQuery;
use crate::js::errors::type_error;
use crate::js::executor::JsTask;
use crate::js::values::{JsResult, UNDEFINED};
use js_sys::{Array, Uint8Array};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Default)]
pub struct Client(Rc<Shared>);

#[wasm_bindgen]
impl Client {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the options that result. If it fails, nothing has changed. `current` is `undefined` at first.
    pub fn configure(&self, current: &JsValue, changes: &JsValue) -> JsResult {
        let earlier_changes = self.0.per_host_changes.borrow().clone();
        let (merged, per_host_changes) = configured(current, &earlier_changes, changes)?;
        let (defaults, options) = (Defaults::read(&merged)?, ClientOptions::of(&merged, "options")?);
        let store = options.store()?.value;
        if current.is_object() && store != ClientOptions::of(current, "options")?.store()?.value {
            return Err(type_error("store cannot change; create another client"));
        }
        configure_hosts(&self.0, &options, &per_host_changes, defaults.robots_agent().is_some())?;
        if !store.is_undefined() {
            self.0.has_own_store.set(true);
            self.0.update_store();
        }
        self.0.defaults.replace(defaults);
        self.0.per_host_changes.replace(per_host_changes);
        Ok(merged)
    }

    /// `fetch`, or with `wants_record`, `request`.
    pub fn call(
        &self,
        task: JsTask,
        options: JsValue,
        input: &JsValue,
        init: &JsValue,
        wants_record: bool,
    ) -> JsResult<u32> {
        let defaults = self.0.defaults.borrow().clone();
        let settings = CallSettings::read(defaults, &options, &[init], wants_record)?;
        self.0.warnings.check(init, if wants_record { Place::Request } else { Place::Fetch });
        let outgoing = Outgoing::new(input, init)?;
        Ok(NewCall { client: self.0.clone(), options, outgoing, settings, item: None, robots: None }.spawn(task))
    }

    pub fn run(&self, task: JsTask, options: JsValue, url: &JsValue, adapter: JsValue, own: &JsValue) -> JsResult<u32> {
        let defaults = self.0.defaults.borrow().clone();
        let (settings, outgoing) =
            (CallSettings::for_adapter(defaults, &options, adapter, own)?, Outgoing::new(url, UNDEFINED)?);
        Ok(NewCall { client: self.0.clone(), options, outgoing, settings, item: None, robots: None }.spawn(task))
    }

    pub fn collect(&self, options: &JsValue, is_shared: bool) -> JsResult<Run> {
        Run::new(self.0.clone(), options, is_shared)
    }

    /// For the command: the `Sitemap` lines of the origin's robots.txt, each as its bytes. `None` if the file has yet
    /// to be fetched.
    pub fn sitemaps(&self, origin: &str) -> JsResult<Option<Array>> {
        let core = self.0.core.borrow();
        let lines = core.robots.sitemaps(&self.robots_key(origin), self.0.clock.now());
        Ok(lines.map(|lines| lines.iter().map(|line| Uint8Array::from(line.as_slice())).collect()))
    }

    /// For the command: the fetch of that file.
    #[wasm_bindgen(js_name = robotsRequest)]
    pub fn robots_request(&self, options: JsValue, origin: &str, init: &JsValue) -> JsResult<RobotsRequest> {
        let defaults = self.0.defaults.borrow().clone();
        let CallSettings { retry, before_send, .. } = CallSettings::read(defaults, &options, &[], false)?;
        let (client, outgoing) = (self.0.clone(), Outgoing::new(&origin.into(), init)?.for_robots()?);
        let errand = RobotsErrand { key: self.robots_key(origin), refusal: Rc::default() };
        Ok(RobotsRequest { client, options, outgoing, signals: retry.signals, before_send, errand })
    }

    fn robots_key(&self, origin: &str) -> String {
        RobotsQuery::key_of(self.0.defaults.borrow().robots_agent().unwrap_or_default(), origin)
    }

    pub fn stats(&self) -> JsResult {
        let now = self.0.clock.now();
        Ok(stats(&self.0.core.borrow(), self.0.unchanged.get(), now))
    }
}
