//! The actions and events that only a client's call has.

use super::cache::CallCache;
use super::guard::guard;
use super::held_body::HeldPermit;
use super::hooks::{before_attempt, before_send};
use super::hosts::HostKey;
use super::item::StartedItem;
use super::observation::Observer;
use super::options::{CallData, ClientOptions};
use super::outgoing::Outgoing;
use super::peek::Peek;
use super::reading::{Reader, progress_of};
use super::redirect::{mark_redirected, redirected};
use super::robots_request::{RobotsErrand, RobotsRefusal, RobotsRequest};
use super::shared::Shared;
use super::store::{Store, fault_name, read_reply};
use super::target::target_of;
use crate::call::{
    Action, Audience, Body, Call, ClientCall, ClientRoute, Collection, Event, HostId, Input, Redirect, Step,
};
use crate::js::attempt::AttemptValues;
use crate::js::driver::{Driver, Frontend, TIMED_OUT};
use crate::js::errors::timeout_error;
use crate::js::executor::JsTask;
use crate::js::options::Group;
use crate::js::records::{self, EventRecord, Raw};
use crate::js::response::range_facts;
use crate::js::values::{JsResult, UNDEFINED, duck_type, invoke};
use crate::retry::{Operation, Peer, Policy};
use crate::run::Membership;
use js_sys::{Function, Reflect};
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal};

#[wasm_bindgen(raw_module = "#platform/task.ts")]
extern "C" {
    #[wasm_bindgen(js_name = runDetached)]
    fn run_detached(job: RobotsRequest);
}

#[wasm_bindgen(raw_module = "#platform/foreign-response.ts")]
extern "C" {
    #[wasm_bindgen(js_name = headOf)]
    fn head_of(value: &JsValue) -> JsValue;
}

duck_type!(Response {
    url = url,
    redirected = redirected,
});

pub struct ClientFrontend {
    pub client: Rc<Shared>,
    /// The client's options as they were when the call began.
    pub options: JsValue,
    pub data: CallData,
    pub outgoing: Outgoing,
    /// The request that this attempt has been redirected to.
    pub hop: Option<Outgoing>,
    /// The URL of the last request, if a redirect led there.
    pub redirected_url: Option<JsValue>,
    pub state: ClientCall,
    pub audience: Audience,
    pub before_attempt: Option<Function>,
    pub before_send: Option<Function>,
    /// `run`'s function, which makes the requests in place of the transport.
    pub adapter: Option<Function>,
    pub peek: Peek,
    pub cache: Option<CallCache>,
    /// The next request's headers as `beforeSend` has left them, or `undefined`.
    pub headers_to_send: JsValue,
    pub robots_refusal: Option<RobotsRefusal>,
    pub observer: Option<Observer>,
    pub reader: Option<Reader>,
    /// Whether only the reader sees a response, and no function of the caller's.
    pub is_response_private: bool,
    pub item: Option<StartedItem>,
    /// What the store's latest answer was: an error, or `null` for a reply. `None` while it is silent.
    pub store_cause: Option<JsValue>,
    /// What the call's own attempt left, while a canary is out.
    pub set_aside: AttemptValues,
}

impl ClientFrontend {
    pub fn options(&self) -> ClientOptions<'_> {
        ClientOptions(Group::trusted(&self.options))
    }

    pub fn public_key(&self) -> Option<String> {
        self.state.host(&self.client.core.borrow()).map(|host| host.public_key.clone())
    }

    pub fn take_body_permit(&mut self) -> Option<HeldPermit> {
        Some(HeldPermit::new(self.client.clone(), *self.state.body_permit.take()?))
    }

    fn current(&self) -> &Outgoing {
        self.hop.as_ref().filter(|_| self.state.is_redirected()).unwrap_or(&self.outgoing)
    }

    fn canary(&self) -> Option<Outgoing> {
        self.client.canaries.borrow().get(&self.state.canary_host()?).cloned()
    }

    fn run_before_send(&mut self, is_canary: bool) -> JsResult {
        let request = if is_canary { self.canary() } else { Some(self.current().clone()) };
        let (Some(hook), Some(request)) = (&self.before_send, request) else { return Ok(JsValue::UNDEFINED) };
        let (offset, validator) = self.state.range().filter(|_| !is_canary).unzip();
        self.headers_to_send = request.headers_to_send(offset.unwrap_or_default(), validator)?;
        before_send(hook, &request, &self.headers_to_send)
    }

    /// Tells the call of the request that a response leads to, or came from.
    fn note_redirect(&mut self, next: &Outgoing, is_followed: bool) -> JsResult<()> {
        let (options, agent) = (self.options(), self.data.robots_agent.as_deref().filter(|_| is_followed));
        // `hostKey` may look for a credential that a redirect has dropped.
        let key = HostKey::of(next, &options).unwrap_or_else(|_| HostKey::of_origin(next));
        let target = target_of((next, &key), (&self.client, &options), agent, is_followed)?;
        self.state.redirect(target, &mut self.client.core.borrow_mut());
        Ok(())
    }

    fn follow(&mut self, redirect: Redirect, attempt: &mut AttemptValues) -> JsResult<Input> {
        let response = attempt.response.as_ref().unwrap_or(UNDEFINED);
        match redirected(self.current(), response, redirect, (&self.audience, self.state.redirect_rules.sets_referer)) {
            Ok(None) => Ok(Input::Choice(Some(false))),
            Ok(Some(next)) => {
                self.note_redirect(&next, true)?;
                self.hop = Some(next);
                Ok(Input::Choice(Some(true)))
            }
            Err(error) => {
                attempt.error = error;
                Ok(Input::Error(Box::default()))
            }
        }
    }

    fn fetch_robots(&mut self, driver: &Driver) -> Option<()> {
        let (key, outgoing) = (self.state.target()?.robots.as_ref()?.key.clone(), self.current().for_robots().ok()?);
        let (client, options, signals) = (self.client.clone(), self.options.clone(), driver.task.js.signals().to_vec());
        let errand = RobotsErrand { key, refusal: self.robots_refusal.insert(Rc::default()).clone() };
        run_detached(RobotsRequest {
            client,
            options,
            outgoing,
            signals,
            before_send: self.before_send.clone(),
            errand,
        });
        Some(())
    }
}

impl Frontend for ClientFrontend {
    fn step(&mut self, call: &mut Call, input: Input, now: f64) -> Step {
        let is_refused = self.robots_refusal.as_ref().is_some_and(|it| it.borrow().is_some());
        let input = if is_refused { Input::HookFailed } else { input };
        if let (Input::Timer | Input::Body(_), Some(reader)) = (&input, &self.reader) {
            let (progress, first) = reader.facts(matches!(input, Input::Timer | Input::Body(Body::Interrupted(_))));
            self.state.note_body(progress, first);
            let request = self.hop.as_ref().filter(|_| self.state.is_redirected()).unwrap_or(&self.outgoing);
            self.state.note_upload(|| progress_of(&request.upload()));
        }
        let random = js_sys::Math::random();
        let mut item = self.item.as_mut().map(|it| (&mut it.item, it.scheduler.borrow_mut()));
        let mut membership = item.as_mut().map(|(item, scheduler)| Membership { item, scheduler });
        let collection = membership.as_mut().map(|it| it as &mut dyn Collection);
        let client = &mut self.client.core.borrow_mut();
        let step = call.step(input, now, &mut ClientRoute { call: &mut self.state, client, collection, random });
        if let (Action::Send, Some(reader)) = (&step.action, &mut self.reader) {
            reader.attempt = call.operation.attempts();
            self.redirected_url = self.hop.as_ref().filter(|_| self.state.is_redirected()).map(Outgoing::url);
        }
        step
    }

    fn needs_headers(&self, _status: u16, _policy: &Policy) -> bool {
        true
    }

    fn send(&self, signal: &AbortSignal) -> JsResult {
        if let Some(hit) = self.cache.as_ref().and_then(|it| it.hit.clone()).filter(|_| self.state.is_cached) {
            return Ok(hit);
        }
        if let Some(adapter) = &self.adapter {
            return invoke(adapter, signal);
        }
        let headers = match self.state.range().filter(|_| self.before_send.is_none()) {
            Some((offset, validator)) => &self.current().headers_to_send(offset, Some(validator))?,
            None => &self.headers_to_send,
        };
        self.current().send(&self.options().fetch()?.value, signal, self.is_response_private, headers)
    }

    fn receive(&mut self, response: &JsValue) -> JsResult<()> {
        // A value of `run` may be a record with a `url` of its own.
        if self.adapter.is_some() {
            return Ok(());
        }
        if self.state.is_redirected() {
            mark_redirected(response, &self.current().url())?;
        }
        if let Some(response) = Response::of(response).filter(|it| self.reader.is_some() && it.redirected() == true) {
            self.redirected_url = Some(response.url());
        }
        if self.state.wants_response() {
            self.state.note_response(range_facts(response));
        }
        if self.state.is_cached {
            return Ok(());
        }
        self.cache.iter().for_each(|cache| cache.receive(response));
        self.current().answered(response)?.map_or(Ok(()), |last| self.note_redirect(&last, false))
    }

    fn view(&self) -> Option<fn(&JsValue) -> JsValue> {
        self.adapter.as_ref().map(|_| head_of as _)
    }

    fn peer(&self) -> Option<Peer> {
        Some(Peer { host: self.current().hostname(), port: self.current().port() })
    }

    fn begin(&mut self, action: &Action, attempt: &mut AttemptValues) -> JsResult {
        match (action, &self.before_attempt, &mut self.reader) {
            (&Action::BeforeAttempt { attempt, last_status }, Some(hook), _) => {
                before_attempt(hook, &self.outgoing, attempt, last_status)
            }
            (Action::BeforeCanary, Some(hook), _) => {
                let hook = hook.clone();
                self.canary().map_or(Ok(JsValue::UNDEFINED), |canary| before_attempt(&hook, &canary, 1, None))
            }
            (&Action::BeforeSend { is_canary }, ..) => self.run_before_send(is_canary),
            (Action::Peek, ..) => Ok(self.peek.begin(attempt.response.as_ref())),
            (Action::EndPeek, ..) => self.peek.end(),
            (Action::Read, _, Some(reader)) => {
                let plan = self.state.body_plan().ok_or(JsValue::UNDEFINED)?;
                Ok(reader.begin(plan, attempt, &self.outgoing, self.item.as_mut()))
            }
            (&Action::ReadRest { size }, _, Some(reader)) => Ok(reader.read_rest(attempt, size)),
            (Action::EndRead, _, Some(reader)) => Ok(reader.abandon()),
            (Action::SendCanary, ..) => {
                self.set_aside = std::mem::take(attempt);
                let signal = attempt.controller.insert(AbortController::new()?).signal();
                self.canary().ok_or(JsValue::UNDEFINED)?.send(
                    &self.options().fetch()?.value,
                    &signal,
                    true,
                    &self.headers_to_send,
                )
            }
            (Action::Exchange(write), ..) => {
                self.store_cause = None;
                let key = self.state.exchanging(&self.client.core.borrow()).map(|it| it.public_key.clone());
                let own = Some(self.options().store()?.value).filter(|store| !store.is_undefined());
                let store = own.or_else(|| self.client.borrowed_stores.borrow().first().cloned()).unwrap_or_default();
                store.unchecked_ref::<Store>().exchange(&key.unwrap_or_default(), write.as_ref())
            }
            _ => Ok(JsValue::UNDEFINED),
        }
    }

    fn input_of(&mut self, action: &Action, result: JsResult, attempt: &mut AttemptValues) -> JsResult<Input> {
        match (action, &self.reader) {
            (Action::Read | Action::ReadRest { .. } | Action::EndRead, Some(reader)) => {
                Ok(Input::Body(reader.take_result(&result?, attempt, self.item.as_mut())))
            }
            (Action::EndPeek, _) => self.peek.input_of(&result?),
            (&Action::Redirect(redirect), _) => self.follow(redirect, attempt),
            (Action::Exchange(_), _) => {
                self.store_cause = Some(result.as_ref().err().map_or(JsValue::NULL, records::safe_cause));
                Ok(Input::Stored(result.ok().as_ref().and_then(read_reply)))
            }
            _ => result.map(|_| Input::Done),
        }
    }

    fn deliver(&mut self, event: Event, driver: &mut Driver) {
        match event {
            Event::Room => self.item.iter().for_each(StartedItem::announce_room),
            Event::FetchRobots => _ = self.fetch_robots(driver),
            Event::AskAgain => driver.attempt = AttemptValues::default(),
            Event::AbandonRead => _ = self.reader.as_ref().map(Reader::abandon),
            Event::Observed(observation) => {
                let tell = |it: &Observer| {
                    it.tell(observation, self.public_key().as_deref(), &driver.label, self.current(), driver.wall_now())
                };
                self.observer.iter().for_each(tell);
            }
            Event::KeepCanary => {
                if let (Some(host), Ok(canary)) = (self.state.host_id().map(HostId::number), self.current().copy()) {
                    self.client.canaries.borrow_mut().insert(host, canary);
                }
            }
            Event::EndCanary => {
                let mut canary = std::mem::replace(&mut driver.attempt, std::mem::take(&mut self.set_aside));
                canary.discard_response(&driver.task.js, 0.0);
                canary.abort(&JsValue::UNDEFINED);
            }
            Event::StoreFault(fault) => {
                let cause = self.store_cause.take().unwrap_or_else(|| records::cause("TimeoutError", None));
                let host = &self.public_key().unwrap_or_default();
                driver.emit(&EventRecord::StoreError { host, fault: fault_name(fault), cause: Raw(&cause) });
            }
            _ => {}
        }
    }

    fn timeout_error(&self) -> JsValue {
        if self.state.circumstances.was_too_slow {
            let error = js_sys::Error::new("The transfer was too slow");
            Reflect::set(&error, &"code".into(), &"ERR_TOO_SLOW".into()).ok();
            return error.into();
        }
        let option = self.state.circumstances.expired.unwrap_or("budgetMs");
        timeout_error(&format!("{TIMED_OUT}: raise {option} to allow it longer"))
    }

    fn guard(&self, task: &JsTask, response: &JsValue, controller: &AbortController, operation: &Operation, now: f64) {
        guard(task, response, controller, operation, now);
    }
}

impl Drop for ClientFrontend {
    fn drop(&mut self) {
        drop(self.take_body_permit());
        self.state.release_hosts(&mut self.client.core.borrow_mut());
    }
}
