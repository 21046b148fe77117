//! Drives one call: carries out its actions, delivers its events, and turns its ending into a result.

use super::attempt::{AttemptValues, HeadReader, guard_response};
use super::clock::wall_now;
use super::errors::{RetryError, timeout_error, type_error};
use super::executor::{self, JsTask};
use super::options::{Functions, Settings};
use super::records::{self, EventRecord, Label, Raw, to_js};
use super::task::{Task, Wakeup};
use super::values::{JsResult, UNDEFINED, duck_type, finite, invoke};
use crate::call::{Action, Call, Delivery, Ending, Event, Hooks, Input, Step};
use crate::retry::{Category, Operation, Peer, Policy};
use js_sys::Function;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal};

#[wasm_bindgen(raw_module = "#platform/listeners.ts")]
extern "C" {
    pub fn notify(listener: &Function, event: &JsValue);
}

duck_type!(Thenable {
    then = then,
});

pub const TIMED_OUT: &str = "The operation was aborted due to timeout";

/// What differs between retryGet and a client. Only a client has the actions and events of its `Route`.
pub trait Frontend {
    fn step(&mut self, call: &mut Call, input: Input, now: f64) -> Step;

    /// Whether the headers of a response with this status are worth copying.
    fn needs_headers(&self, status: u16, policy: &Policy) -> bool;

    fn send(&self, signal: &AbortSignal) -> JsResult;

    /// Sees the response to a request before the call does.
    fn receive(&mut self, _response: &JsValue) -> JsResult<()> {
        Ok(())
    }

    /// See `HeadReader::view`.
    fn view(&self) -> Option<fn(&JsValue) -> JsValue> {
        None
    }

    /// The server that a request is for.
    fn peer(&self) -> Option<Peer> {
        None
    }

    /// Begins an action of the route, and gives its result or a promise of it.
    fn begin(&mut self, _action: &Action, _attempt: &mut AttemptValues) -> JsResult {
        Ok(JsValue::UNDEFINED)
    }

    /// The input that such an action's result stands for.
    fn input_of(&mut self, _action: &Action, result: JsResult, _attempt: &mut AttemptValues) -> JsResult<Input> {
        result.map(|_| Input::Done)
    }

    fn deliver(&mut self, _event: Event, _driver: &mut Driver) {}

    fn timeout_error(&self) -> JsValue {
        timeout_error(TIMED_OUT)
    }

    /// Keeps the task's signals, and a time limit, on a body that the caller is about to get.
    fn guard(&self, task: &JsTask, response: &JsValue, controller: &AbortController, operation: &Operation, now: f64) {
        guard_response(task, response, controller, operation.body_time_ms(now));
    }
}

pub struct Driver {
    pub task: Task,
    pub call: Call,
    pub functions: Functions,
    pub label: Label,
    /// The call's time when the clock was last read: the injected clock's, or else the task's.
    pub now: f64,
    pub attempt: AttemptValues,
    /// The abort's reason, or what one of the caller's functions threw.
    pub interruption: JsValue,
}

impl Driver {
    pub fn new(task: Task, Settings { policy, functions, id, .. }: Settings) -> Self {
        let hooks = Hooks {
            should_retry: functions.should_retry.is_some(),
            requests_per_attempt: functions.requests_per_attempt.is_some(),
            sleep: functions.sleep.is_some(),
        };
        Self {
            task,
            call: Call::new(Operation::new(policy, 0.0), hooks),
            functions,
            label: Label { id: id.unwrap_or(JsValue::NULL), method: JsValue::NULL, url: JsValue::NULL },
            now: 0.0,
            attempt: AttemptValues::default(),
            interruption: JsValue::UNDEFINED,
        }
    }

    /// Starts the budget, and listens to the caller's signals. An error is the call's first input.
    pub fn begin(&mut self, signals: &[JsValue]) -> Result<(), Input> {
        self.read_clock().map_err(|error| self.fail(error))?;
        self.call.operation.restart_budget(self.now);
        signals.iter().try_for_each(|signal| self.task.js.listen(signal)).map_err(|error| self.fail(error))
    }

    /// Steps the call until it ends.
    pub async fn run(&mut self, first: Input, frontend: &mut dyn Frontend) -> Ending {
        let (mut input, mut pending) = (first, Action::Continue);
        loop {
            let Step { action, until } = {
                let input = self.tick().err().unwrap_or(input);
                frontend.step(&mut self.call, input, self.now)
            };
            let is_new = !matches!(action, Action::Continue);
            if is_new {
                self.task.unwatch();
                pending = action;
            }
            let had_events = self.deliver_events(frontend);
            input = match &pending {
                Action::Finish(ending) => return *ending,
                // A listener has aborted the call.
                _ if had_events && self.task.js.aborted() => Input::Aborted,
                action => {
                    let result = if is_new { self.start(action, frontend) } else { None };
                    let wakeup = match result {
                        Some(result) => Wakeup::Settled(result),
                        None => self.task.wait(self.task_time(until)).await,
                    };
                    match wakeup {
                        Wakeup::Settled(result) => {
                            self.input_of(action, result, frontend).unwrap_or_else(|it| self.fail(it))
                        }
                        Wakeup::Timer => Input::Timer,
                        Wakeup::Woken => Input::Woken,
                    }
                }
            };
        }
    }

    /// Awaits work that comes before or after the loop. `Input::Timer` is the error if `until` comes first.
    pub async fn settle(&mut self, work: JsResult, until: f64) -> Result<JsValue, Input> {
        let mut wakeup = self.watch(work, false).map_or(Wakeup::Woken, Wakeup::Settled);
        let result = loop {
            match (self.tick(), wakeup) {
                (Err(input), _) => break Err(input),
                (_, Wakeup::Settled(result)) => break result.map_err(|error| self.fail(error)),
                (_, Wakeup::Timer) => break Err(Input::Timer),
                (_, Wakeup::Woken) => wakeup = self.task.wait(until).await,
            }
        };
        self.task.unwatch();
        result
    }

    /// Keeps what one of the caller's functions threw, for the caller.
    pub fn fail(&mut self, error: JsValue) -> Input {
        self.interruption = error;
        Input::HookFailed
    }

    /// Epoch milliseconds on the caller's clock.
    pub fn wall_now(&self) -> f64 {
        if self.functions.now.is_some() { self.now } else { wall_now() }
    }

    pub fn emit(&self, event: &EventRecord) {
        if let Some(listener) = &self.functions.on_event {
            notify(listener, &to_js(event));
        }
    }

    /// Announces the end, and gives the call's result and its outcome. That is built only if somebody will see it.
    /// `message` is for a `RetryError`.
    pub fn conclude(&mut self, ending: &Ending, message: &str, wants_outcome: bool) -> (JsResult, JsValue) {
        let is_seen = wants_outcome || self.functions.on_event.is_some() || ending.delivery.is_retry_error();
        let outcome =
            if is_seen { records::outcome(&ending.outcome, &self.label, self.wall_now()) } else { JsValue::UNDEFINED };
        self.emit(&EventRecord::Done { outcome: Raw(&outcome) });
        let AttemptValues { response, error, record, .. } = std::mem::take(&mut self.attempt);
        let retry_error = |cause: JsValue| RetryError::new(message, &outcome, &cause).into();
        let result = match ending.delivery {
            Delivery::Response => Ok(response.unwrap_or_default()),
            Delivery::Record => Ok(record),
            Delivery::AttemptError => Err(error),
            Delivery::Interruption => Err(std::mem::take(&mut self.interruption)),
            Delivery::RetryError => Err(retry_error(JsValue::UNDEFINED)),
            Delivery::WrappedError => Err(retry_error(records::safe_cause(&error))),
        };
        (result, outcome)
    }

    /// Brings `now` up to date. An error is an input that overrides any other.
    fn tick(&mut self) -> Result<(), Input> {
        self.read_clock().map_err(|error| self.fail(error))?;
        if !self.task.js.aborted() {
            return Ok(());
        }
        self.interruption = self.task.js.abort_reason();
        self.attempt.abort(&self.interruption);
        Err(Input::Aborted)
    }

    fn read_clock(&mut self) -> JsResult<()> {
        self.now = self.injected_now()?.unwrap_or_else(|| self.task.clock.now());
        Ok(())
    }

    fn injected_now(&self) -> JsResult<Option<f64>> {
        let Some(now) = &self.functions.now else { return Ok(None) };
        finite(&now.call0(UNDEFINED)?).map(Some).ok_or_else(|| type_error("now must return a finite number"))
    }

    /// Timers are real even under an injected clock.
    fn task_time(&self, time: f64) -> f64 {
        if self.functions.now.is_some() { self.task.clock.now() + (time - self.now) } else { time }
    }

    /// Gives the action's result, if it has one at once.
    fn start(&mut self, action: &Action, frontend: &mut dyn Frontend) -> Option<JsResult> {
        let Self { functions, attempt, .. } = self;
        let response = attempt.response.as_ref().unwrap_or(UNDEFINED);
        let work = match *action {
            Action::Continue | Action::Wait | Action::Sleep | Action::Finish(_) => return None,
            Action::Send => {
                AbortController::new().and_then(|it| frontend.send(&attempt.controller.insert(it).signal()))
            }
            Action::CallSleep { ms } => invoke(functions.sleep.as_ref()?, &ms.into()),
            Action::CountRequests => return Some(invoke(functions.requests_per_attempt.as_ref()?, response)),
            Action::DrawJitter => {
                let draw = |random: &Function| random.call0(UNDEFINED);
                return Some(functions.random.as_ref().map_or_else(|| Ok(js_sys::Math::random().into()), draw));
            }
            Action::ShouldRetry { attempt: number, category } => {
                let (error, category) = (Raw(&attempt.error), category.map(Category::name));
                let failure = FailedAttempt { response: Raw(response), error, attempt: number, category };
                invoke(functions.should_retry.as_ref()?, &to_js(&failure))
            }
            _ => frontend.begin(action, attempt),
        };
        self.watch(work, matches!(action, Action::Send | Action::SendCanary))
    }

    /// Gives the work back if there is nothing to wait for.
    fn watch(&mut self, work: JsResult, gives_response: bool) -> Option<JsResult> {
        match work {
            Ok(work) if gives_response || Thenable::of(&work).is_some_and(|it| it.then().is_function()) => {
                self.task.watch(&work, gives_response).err().map(Err)
            }
            result => Some(result),
        }
    }

    fn input_of(&mut self, action: &Action, result: JsResult, frontend: &mut dyn Frontend) -> JsResult<Input> {
        match action {
            Action::Send | Action::SendCanary => {
                let is_response = self.attempt.hold(result);
                let is_seen = cfg!(feature = "client") && is_response && *action == Action::Send;
                if let Some(response) = self.attempt.response.as_ref().filter(|it| is_seen && it.is_object()) {
                    frontend.receive(response)?;
                }
                let injected_now = self.injected_now()?;
                let reader = HeadReader {
                    needs_headers: &|it| frontend.needs_headers(it, &self.call.operation.policy),
                    wall_now: &|| injected_now.unwrap_or_else(wall_now),
                    view: cfg!(feature = "client").then(|| frontend.view()).flatten(),
                };
                match is_response {
                    true => self.attempt.describe_response(&reader),
                    false => self.attempt.describe_error(&reader, frontend.peer()),
                }
            }
            Action::CountRequests => Ok(Input::Number(result?.as_f64().unwrap_or_default())),
            Action::DrawJitter => {
                result?.as_f64().map(Input::Number).ok_or_else(|| type_error("random must return a number"))
            }
            Action::ShouldRetry { .. } => Ok(Input::Choice(result?.as_bool())),
            action => frontend.input_of(action, result, &mut self.attempt),
        }
    }

    /// False if there were none.
    fn deliver_events(&mut self, frontend: &mut dyn Frontend) -> bool {
        let events = self.call.take_events();
        for &event in &events {
            match event {
                Event::Wake { task } => executor::wake(task),
                Event::TimedOut => {
                    self.attempt.error = frontend.timeout_error();
                    self.attempt.abort(&self.attempt.error);
                }
                Event::Discard => {
                    self.attempt.discard_response(&self.task.js, self.call.operation.remaining_ms(self.now))
                }
                Event::Retry { attempt, status, category, wait_ms } => {
                    self.attempt = AttemptValues::default();
                    let (id, url, category) = (Raw(&self.label.id), Raw(&self.label.url), category.map(Category::name));
                    self.emit(&EventRecord::Retry { id, url, attempt, status, category, wait_ms });
                }
                _ => frontend.deliver(event, self),
            }
        }
        !events.is_empty()
    }

    /// Must follow `run`.
    pub fn release_response(&mut self, ending: &Ending, frontend: &dyn Frontend) {
        let operation = &self.call.operation;
        match ending.delivery {
            Delivery::Response | Delivery::AttemptError => {
                if let (Some(response), Some(controller)) = (&self.attempt.response, &self.attempt.controller) {
                    frontend.guard(&self.task.js, response, controller, operation, self.now);
                }
            }
            _ => self.attempt.discard_response(&self.task.js, operation.remaining_ms(self.now)),
        }
    }
}

#[derive(Serialize)]
struct FailedAttempt<'a> {
    response: Raw<'a>,
    error: Raw<'a>,
    attempt: u32,
    category: Option<&'a str>,
}
