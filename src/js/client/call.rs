//! A client's call from end to end: preparing its request, running the loop, and shaping the result.

use super::cache::CallCache;
use super::error_body::read_error_body;
use super::frontend::ClientFrontend;
use super::hosts::HostKey;
use super::identity::fingerprint;
use super::item::StartedItem;
use super::observation::Observer;
use super::options::CallSettings;
use super::outgoing::{Malformed, Outgoing};
use super::peek::Peek;
use super::results;
use super::robots_request::RobotsErrand;
use super::shared::Shared;
use super::target::target_of;
use crate::call::{
    Audience, CacheUse, Chore, ClientCall, Delivery, Ending, HeaderScope, Input, KeySource, Peeking, Preparation,
    RequestFacts, Setup, explain,
};
use crate::js::clock::iso_time;
use crate::js::driver::Driver;
use crate::js::errors::chain_of;
use crate::js::executor::{self, JsTask};
use crate::js::options::Functions;
use crate::js::records;
use crate::js::task::Task;
use crate::js::values::{JsResult, UNDEFINED, text};
use crate::retry::{Defect, Outcome, Reason};
use crate::run::{Conclusion, NOT_MODIFIED, Resume};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "#platform/plain-fetch.ts")]
extern "C" {
    #[wasm_bindgen(js_name = takesPlainResponse)]
    fn takes_plain_response(function: &JsValue) -> bool;
}

const SCROLL_WARNING: &str = "forbear drops a page that adds its own URL, since that has been fetched. If the server \
    gives a new page at that URL each time, as a scroll API does, give each its own id: add({ url, id })";

pub struct NewCall {
    pub client: Rc<Shared>,
    pub options: JsValue,
    pub outgoing: Outgoing,
    pub settings: CallSettings,
    pub item: Option<StartedItem>,
    /// Set for the client's own call for a robots.txt.
    pub robots: Option<RobotsErrand>,
}

impl NewCall {
    pub fn spawn(self, task: JsTask) -> u32 {
        let Self { client, options, outgoing, settings, item, robots } = self;
        let CallSettings { mut retry, data, observe, before_attempt, before_send, wait_hint, adapter, reader } =
            settings;
        // The last response must be kept until its body has been read.
        retry.policy.return_last_response |= reader.as_ref().is_some_and(|it| it.error_body_bytes > 0.0);
        let Functions { should_retry, requests_per_attempt, .. } = &retry.functions;
        let is_response_private = reader.is_some()
            && !data.has_cache
            && should_retry.as_ref().is_none_or(|it| takes_plain_response(it))
            && requests_per_attempt.is_none();
        let mut signals = std::mem::take(&mut retry.signals);
        signals.extend(Some(outgoing.signal()).filter(JsValue::is_object));
        task.set_request(&outgoing.request());
        executor::spawn(task, |id, js| {
            let driver = Driver::new(Task::new(id, js, client.clock.clone()), retry);
            let setup = Setup {
                has_before_attempt: before_attempt.is_some(),
                has_before_send: before_send.is_some(),
                is_observed: observe.is_some(),
                has_real_clock: driver.functions.now.is_none(),
                record: reader.as_ref().map(|reader| reader.rules.clone()),
                transfer: data.transfer,
                cost: data.cost,
                priority: data.priority,
                redirects: data.redirects,
                is_item: item.is_some(),
                is_for_robots: robots.is_some(),
                is_adapter: adapter.is_some(),
                peeking: if wait_hint.is_some() { Peeking::Failures } else { Peeking::Refusals },
            };
            let state = ClientCall::new(id, client.clock.now(), setup);
            let observer = observe.map(|listener| Observer { listener, number: 0.0 });
            let (hop, store_cause) = (None, None);
            let frontend = ClientFrontend {
                client,
                options,
                data,
                outgoing,
                hop,
                redirected_url: None,
                state,
                audience: Audience::default(),
                before_attempt,
                before_send,
                adapter,
                peek: Peek::new(wait_hint),
                cache: None,
                headers_to_send: JsValue::UNDEFINED,
                robots_refusal: None,
                observer,
                reader,
                is_response_private,
                item,
                store_cause,
                set_aside: Default::default(),
            };
            let mut call = RunningCall { driver, frontend, robots, is_identified: false };
            async move {
                let result = call.run(signals).await;
                if let Some(StartedItem { item, scheduler, .. }) = call.frontend.item.take() {
                    item.finish(&mut scheduler.borrow_mut());
                }
                result
            }
        })
    }
}

/// Why a call sends nothing.
enum Unsent {
    /// The loop ends on this input, like any other call.
    Failed(Input),
    Resumed(Resume),
    /// The journal or `perHost` failed. That rejects the call, and ends a whole collection.
    Fatal(JsValue),
}

impl From<Input> for Unsent {
    fn from(input: Input) -> Self {
        Self::Failed(input)
    }
}

struct RunningCall {
    driver: Driver,
    frontend: ClientFrontend,
    robots: Option<RobotsErrand>,
    is_identified: bool,
}

impl RunningCall {
    async fn run(&mut self, signals: Vec<JsValue>) -> JsResult {
        // Boxed, so that a call does not carry the state of its preparation while it waits.
        let first = match Box::pin(self.prepare(signals)).await {
            Ok(()) => Input::Done,
            Err(Unsent::Failed(input)) => input,
            Err(Unsent::Fatal(error)) => return Err(error),
            Err(Unsent::Resumed(Resume::Yield(outcome))) => {
                self.frontend.client.core.borrow_mut().counts.operations += 1.0;
                self.announce_start();
                return self.result(&Ending { outcome, delivery: Delivery::RetryError }, None);
            }
            Err(Unsent::Resumed(_)) => {
                self.frontend.client.core.borrow_mut().skipped += 1.0;
                let skip = |item: &StartedItem| item.end(Conclusion::SKIPPED, UNDEFINED, UNDEFINED, 0.0);
                return self.frontend.item.as_ref().map_or(Ok(JsValue::UNDEFINED), skip);
            }
        };
        self.announce_start();
        let mut ending = self.driver.run(first, &mut self.frontend).await;
        if let Some(error) = self.frontend.robots_refusal.take().and_then(|it| it.take()) {
            self.driver.interruption = error;
        }
        if let Some(cache) = self.frontend.cache.take() {
            let keeps =
                CacheUse::keeps(&ending.outcome, self.frontend.reader.as_ref().is_some_and(|it| it.is_function()));
            if !Box::pin(cache.finish(keeps, &mut self.driver, &self.frontend.client.warnings)).await {
                (ending.outcome.reason, ending.delivery) = (Reason::Aborted, Delivery::Interruption);
            }
        }
        if let Some(permit) = self.frontend.take_body_permit().filter(|_| ending.delivery == Delivery::Response) {
            permit.give_to(&mut self.driver.attempt);
        }
        let wanted_bytes = self.frontend.reader.as_ref().map_or(0.0, |reader| reader.error_body_bytes);
        let error_body = match self.driver.attempt.response.take_if(|_| wanted_bytes > 0.0) {
            Some(response) => Box::pin(read_error_body(response, wanted_bytes, &mut self.driver)).await,
            None => None,
        };
        self.driver.release_response(&ending, &self.frontend);
        if let Some(errand) = &self.robots {
            let (result, _) = self.driver.conclude(&ending, &self.explain(&ending.outcome), false);
            errand.settle(&self.frontend.client, &ending, result, self.driver.now);
            return Ok(JsValue::UNDEFINED);
        }
        if self.shows_outcome() || ending.delivery.is_retry_error() {
            // Without an id the outcome is still worth having.
            Box::pin(self.identify(self.driver.call.operation.deadline(self.driver.now))).await.ok();
        }
        self.result(&ending, error_body.as_ref())
    }

    fn announce_start(&mut self) {
        let ClientFrontend { client, observer: Some(observer), .. } = &mut self.frontend else { return };
        client.observed_calls.update(|count| count + 1.0);
        observer.number = client.observed_calls.get();
        self.tell_of_call(None);
    }

    fn tell_of_call(&self, outcome: Option<&JsValue>) {
        if let Some(observer) = &self.frontend.observer {
            observer.tell_of_call(outcome, self.frontend.public_key().as_deref(), &self.driver.label);
        }
    }

    async fn prepare(&mut self, signals: Vec<JsValue>) -> Result<(), Unsent> {
        let Self { driver, frontend, .. } = self;
        driver.begin(&signals)?;
        if let Some(error) = frontend.item.as_mut().and_then(|item| item.bad_option.take()) {
            driver.interruption = error;
            return Err(Input::BadOption.into());
        }
        if let Some(part) = frontend.outgoing.malformed() {
            driver.attempt.error = records::cause("TypeError", Some(describe(part).0));
            return Err(Input::Malformed.into());
        }
        let user_agent = frontend.options().user_agent();
        user_agent.and_then(|it| frontend.outgoing.offer_user_agent(&it.value)).map_err(|error| driver.fail(error))?;
        let method = text(&self.frontend.outgoing.method());
        let preparation = Preparation {
            cache: self.open_cache(&method)?,
            repeat: self.frontend.data.repeat,
            may_have_body: self.frontend.outgoing.may_have_body(),
            shows_outcome: self.shows_outcome(),
            is_item: self.frontend.item.is_some(),
            has_journal: self.frontend.item.as_ref().is_some_and(StartedItem::is_recorded),
        };
        let mut request = facts_of(&self.frontend.outgoing, &method);
        for stage in Preparation::STAGES {
            match preparation.chore(stage, request, &mut self.driver.call.operation, self.driver.now) {
                Some((Chore::HoldBody { most_bytes }, until)) => {
                    self.driver.settle(self.frontend.outgoing.freeze_body(most_bytes), until).await?;
                    request = facts_of(&self.frontend.outgoing, &method);
                }
                Some((Chore::Identify, until)) => self.identify(until).await?,
                Some((Chore::AddKey(source), until)) => self.add_key(source, until).await?,
                Some((Chore::ConsultJournal, until)) => self.consult_journal(&method, until).await?,
                Some((Chore::ConsultCache, until)) => self.consult_cache(until).await?,
                None => {}
            }
        }
        self.aim()
    }

    /// Tells the call where its request goes, and the request which of its headers may go there.
    fn aim(&mut self) -> Result<(), Unsent> {
        let Self { driver, frontend, .. } = self;
        if let Some(named) = frontend.data.send_headers_to.clone() {
            let (origin, is_own) =
                (frontend.outgoing.origin(), frontend.item.as_ref().is_none_or(|it| !it.is_unlisted));
            frontend.audience = Audience { named: Some(named), own: is_own.then(|| origin.clone()) };
            frontend.outgoing.set_withholds_headers(frontend.audience.scope(&origin, None) == HeaderScope::Nothing);
        }
        let options = frontend.options();
        let key = HostKey::of(&frontend.outgoing, &options).map_err(|error| driver.fail(error))?;
        let (agent, transport) = (frontend.data.robots_agent.as_deref(), options.fetch().map_err(Unsent::Fatal)?.value);
        let sees_hops = agent.is_some() || frontend.before_send.is_some();
        let is_followed = frontend.adapter.is_none()
            && frontend.outgoing.follow_redirects(&transport, sees_hops, frontend.audience.named.is_some());
        let target = target_of((&frontend.outgoing, &key), (&frontend.client, &options), agent, is_followed);
        frontend.state.set_target(target.map_err(Unsent::Fatal)?, &mut frontend.client.core.borrow_mut());
        Ok(())
    }

    fn shows_outcome(&self) -> bool {
        self.frontend.reader.is_some() || self.driver.functions.on_event.is_some() || self.frontend.observer.is_some()
    }

    async fn identify(&mut self, until: f64) -> Result<(), Input> {
        if std::mem::replace(&mut self.is_identified, true) {
            return Ok(());
        }
        let outgoing = &self.frontend.outgoing;
        let url = if self.frontend.data.keeps_queries { outgoing.url_with_query() } else { outgoing.safe_url() };
        (self.driver.label.method, self.driver.label.url) = (outgoing.method(), url);
        if self.driver.label.id.is_null() {
            self.driver.label.id = fingerprint(outgoing, &mut self.driver, until).await?.finish().into();
        }
        Ok(())
    }

    async fn add_key(&mut self, source: KeySource, until: f64) -> Result<(), Input> {
        let (driver, outgoing, mut digits) = (&mut self.driver, &self.frontend.outgoing, None);
        if source == KeySource::Hash {
            let mut hash = fingerprint(outgoing, driver, until).await?;
            hash.update(text(&driver.label.id).as_bytes());
            digits = Some(hash.finish());
        }
        outgoing.set_idempotency_key(digits.as_deref()).map_err(|error| driver.fail(error))
    }

    async fn consult_journal(&mut self, method: &str, until: f64) -> Result<(), Unsent> {
        let (driver, Some(started)) = (&mut self.driver, &mut self.frontend.item) else { return Ok(()) };
        let mut record = JsValue::UNDEFINED;
        if let Some(journal) = &started.journal {
            record = driver.settle(journal.get(&driver.label.id), until).await.map_err(|input| match input {
                Input::HookFailed => Unsent::Fatal(driver.interruption.clone()),
                input => input.into(),
            })?;
        }
        driver.call.operation.restart_budget(driver.now);
        let rules = (driver.call.operation.policy.repeat, self.frontend.state.polls(method == "GET"));
        match started
            .resume(&record, &self.frontend.outgoing, rules, driver.wall_now())
            .map_err(|it| driver.fail(it))?
        {
            Resume::Send if started.consultation.is_conditional => {
                self.frontend.state.accept(NOT_MODIFIED);
                Ok(())
            }
            Resume::Send => Ok(()),
            other => Err(Unsent::Resumed(other)),
        }
    }

    fn open_cache(&mut self, method: &str) -> Result<CacheUse, Unsent> {
        let frontend = &mut self.frontend;
        if !frontend.data.has_cache {
            return Ok(CacheUse::default());
        }
        let has_range = frontend.outgoing.header_names().iter().any(|name| name == "range");
        let cache_use = CacheUse::of(method, has_range, frontend.item.as_ref().is_some_and(|item| item.refresh));
        let cache = frontend.options().cache().map_err(Unsent::Fatal)?.value;
        frontend.cache = cache_use.writes.then(|| CallCache::new(&cache, &frontend.outgoing));
        Ok(cache_use)
    }

    async fn consult_cache(&mut self, until: f64) -> Result<(), Input> {
        let ClientFrontend { cache: Some(cache), state, client, .. } = &mut self.frontend else { return Ok(()) };
        state.is_cached = cache.consult(&mut self.driver, until, &client.warnings).await?;
        Ok(())
    }

    fn explain(&self, outcome: &Outcome) -> String {
        if let Some(defect) = self.defect() {
            return format!("{}: {defect}", outcome.message());
        }
        let until = iso_time(self.driver.wall_now() + outcome.eligible_in_ms.unwrap_or_default());
        explain(
            outcome,
            &self.driver.call.operation.policy,
            &self.frontend.state.circumstances,
            &until,
            &self.frontend.data.cost_units,
        )
    }

    /// What is wrong for good with the request or its response, if that is known.
    fn defect(&self) -> Option<&'static str> {
        let malformed = self.frontend.outgoing.malformed().map(|part| describe(part).1);
        malformed.or_else(|| Some(Defect::of(&chain_of(&self.driver.attempt.error))?.words))
    }

    fn result(&mut self, ending: &Ending, error_body: Option<&JsValue>) -> JsResult {
        let wants_record = self.frontend.reader.is_some();
        let message = if ending.delivery.is_retry_error() { self.explain(&ending.outcome) } else { String::new() };
        let bytes = self.driver.attempt.record_bytes;
        let (result, outcome) =
            self.driver.conclude(ending, &message, wants_record || self.frontend.observer.is_some());
        self.tell_of_call(Some(&outcome));
        let record = || {
            let (redirected_url, error_body) = (&self.frontend.redirected_url, error_body.unwrap_or(UNDEFINED));
            let url = redirected_url.clone().unwrap_or_else(|| self.frontend.outgoing.url());
            match &result {
                Ok(value) => results::success(value, &outcome, &url, redirected_url.is_some()),
                Err(error) => results::failure(error, &outcome, &url, redirected_url.is_some(), error_body),
            }
        };
        match &self.frontend.item {
            Some(started) => {
                if started.consultation.is_unchanged(&ending.outcome) {
                    self.frontend.client.unchanged.update(|count| count + 1.0);
                }
                if started.has_added_itself(&self.frontend.outgoing) {
                    self.frontend.client.warnings.once("scroll", || SCROLL_WARNING.into());
                }
                let conclusion = started.consultation.conclude(&ending.outcome, self.frontend.state.is_provisional());
                started.end(conclusion, &record(), &outcome, bytes)
            }
            None if wants_record && (result.is_ok() || !self.driver.task.js.aborted()) => Ok(record()),
            None => result,
        }
    }
}

fn facts_of<'a>(outgoing: &Outgoing, method: &'a str) -> RequestFacts<'a> {
    RequestFacts { method, has_idempotency_key: outgoing.has_idempotency_key(), has_stream_body: outgoing.is_stream() }
}

/// An error's code and its words. The runtime's own error would quote the request.
fn describe(part: Malformed) -> (&'static str, &'static str) {
    match part {
        Malformed::Url => ("ERR_INVALID_URL", "the URL is not valid"),
        _ => ("ERR_INVALID_HEADER", "a header's name or value is not valid"),
    }
}
