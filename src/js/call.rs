//! One call in progress: its time, its waits, the response that it holds, and how it ends.

use super::attempt::{self, Route};
use super::client::Slot;
use super::keys::Key;
use super::options::joined;
use super::platform::{self, JsResult, NOTHING, object};
use super::records::{self, Label};
use super::settings::{Hooks, Settings};
use super::task::{self, FULFILLED, REJECTED, TIMER, Task};
use crate::host::RENEW_EVERY_MS;
use crate::retry::{Assessment, Category, Operation, Outcome, Reason, Stop, Verdict};
use wasm_bindgen::JsValue;

/// What the caller gets.
pub enum Delivery {
    /// The response that the call holds.
    Response,
    Record(JsValue),
    /// An error that is not ours, unchanged.
    Thrown(JsValue),
    /// A `RetryError` with this cause, and this detail in its message.
    RetryError {
        cause: JsValue,
        detail: &'static str,
    },
}

impl Delivery {
    pub fn into_thrown(self) -> JsValue {
        if let Self::Thrown(error) = self { error } else { JsValue::UNDEFINED }
    }
}

/// Boxed, because nearly every step can give one, and copying it at each would swell the wasm.
pub struct Ending(pub Box<(Stop, Delivery)>);

impl Ending {
    pub fn new(stop: Stop, delivery: Delivery) -> Self {
        Self(Box::new((stop, delivery)))
    }
}

impl From<Stop> for Ending {
    fn from(stop: Stop) -> Self {
        Self::new(stop, Delivery::RetryError { cause: JsValue::UNDEFINED, detail: "" })
    }
}

/// One of the caller's own functions failed.
impl From<JsValue> for Ending {
    fn from(error: JsValue) -> Self {
        Self::new(Stop::for_good(Reason::NotRetryable), Delivery::Thrown(error))
    }
}

pub type Step<T = ()> = Result<T, Ending>;

pub struct Call {
    pub task: Task,
    pub operation: Operation,
    pub hooks: Hooks,
    pub label: Label,
    /// The operation's time at the last `tick`: the injected clock's, or else the task's.
    pub now: f64,
    /// A client's place at its host.
    pub slot: Option<Slot>,
    /// The controller of the latest attempt.
    pub controller: JsValue,
    /// A response that has been neither handed over nor released.
    pub response: Option<JsValue>,
    signals: Vec<JsValue>,
}

impl Call {
    pub fn new(task: Task, settings: Settings) -> Self {
        let Settings { policy, hooks, id, signals } = settings;
        let label = Label { id: id.unwrap_or(JsValue::NULL), method: JsValue::NULL, url: JsValue::NULL };
        let (operation, controller) = (Operation::new(policy, 0.0), JsValue::UNDEFINED);
        Self { task, operation, hooks, label, now: 0.0, slot: None, controller, response: None, signals }
    }

    pub fn spawn(mut self, mut route: Route) {
        task::spawn(
            self.task.id,
            Box::pin(async move {
                let Err(Ending(ending)) = attempt::run(&mut self, &mut route).await;
                let (stop, delivery) = *ending;
                self.slot = None;
                if matches!(delivery, Delivery::Response) {
                    self.guard_response();
                } else {
                    self.discard_response();
                }
                match &mut route {
                    Route::Adapter(_) => {
                        let (result, _) = self.conclude(stop, delivery, false);
                        self.deliver(result);
                    }
                    Route::Client(passage) => task::apart(passage.conclude(&mut self, stop, delivery)).await,
                }
            }),
        );
    }

    /// Starts the budget, and listens to the caller's signals.
    pub fn begin(&mut self) -> Step {
        self.read_clock()?;
        self.operation.restart_budget(self.now);
        for signal in std::mem::take(&mut self.signals) {
            self.task.js.listen(&signal)?;
        }
        Ok(())
    }

    /// Brings `now` up to date, and ends the call if it has been aborted.
    pub fn tick(&mut self) -> Step {
        self.read_clock()?;
        if !platform::flag(&self.task.js, Key::Aborted) {
            return Ok(());
        }
        let reason = platform::peek(&self.task.js, Key::AbortReason);
        if !self.controller.is_undefined() {
            platform::abort_attempt(&self.controller, &reason);
        }
        Err(Ending::new(Stop::for_good(Reason::Aborted), Delivery::Thrown(reason)))
    }

    fn read_clock(&mut self) -> JsResult<()> {
        self.now = match &self.hooks.now {
            None => self.task.clock.now(),
            Some(now) => (platform::invoke_bare(now)?.as_f64().filter(|now| now.is_finite()))
                .ok_or_else(|| platform::option_error("now must return a finite number", false))?,
        };
        Ok(())
    }

    /// Epoch milliseconds on the caller's clock.
    pub fn wall_now(&self) -> f64 {
        if self.hooks.now.is_some() { self.now } else { platform::wall_now() }
    }

    /// The task's time that matches `now`. Timers are real even under an injected clock.
    pub fn task_now(&self) -> f64 {
        if self.hooks.now.is_some() { self.task.clock.now() } else { self.now }
    }

    /// The end of the budget, on the task's clock.
    pub fn deadline(&self) -> f64 {
        self.task_now() + self.operation.remaining_ms(self.now)
    }

    pub fn random(&self) -> JsResult<f64> {
        let Some(random) = &self.hooks.random else { return Ok(platform::random()) };
        platform::invoke_bare(random)?
            .as_f64()
            .ok_or_else(|| platform::option_error("random must return a number", false))
    }

    /// Awaits `work` until the task's clock reaches `until`, which gives `None`.
    pub async fn settle(&mut self, work: JsResult, until: f64, gives_response: bool) -> Step<Option<JsResult>> {
        let work = match work {
            Ok(work) if gives_response || platform::has_method(&work, Key::Then) => work,
            settled => return self.tick().map(|()| Some(settled)),
        };
        self.task.js.watch(&work, gives_response)?;
        loop {
            let renew_at = if self.slot.is_some() { self.now + RENEW_EVERY_MS } else { until };
            let events = self.task.wait(until.min(renew_at)).await;
            let ticked = self.tick();
            let done = events & (FULFILLED | REJECTED) != 0;
            if done || ticked.is_err() || (events == TIMER && until <= renew_at) {
                let result = self.task.js.take_result();
                if gives_response && done {
                    // Held before anything can fail, so that it is always released.
                    let carried = events & REJECTED != 0;
                    self.response = Some(if carried { platform::peek(&result, Key::Response) } else { result.clone() });
                }
                return ticked.map(|()| done.then_some(if events & FULFILLED != 0 { Ok(result) } else { Err(result) }));
            }
            if let Some(slot) = &self.slot {
                slot.renew(self.now);
            }
        }
    }

    /// Awaits one of the caller's functions, within the budget.
    pub async fn await_hook(&mut self, returned: JsResult) -> Step<JsValue> {
        let settled = self.settle(returned, self.deadline(), false).await?;
        Ok(settled.ok_or(Stop::for_now(Reason::BudgetExhausted, 0.0))??)
    }

    pub async fn sleep(&mut self, ms: f64) -> Step {
        let from = self.now;
        let slept = async {
            if let Some(sleep) = &self.hooks.sleep {
                return self.await_hook(platform::invoke(sleep, &ms.into())).await.map(drop);
            }
            let until = self.task_now() + ms;
            while self.task.wait(until).await != TIMER {
                self.tick()?;
            }
            self.tick()
        }
        .await;
        // An injected sleep and an injected clock need not agree, so a whole wait counts as planned.
        self.operation.add_wait(if slept.is_ok() { ms } else { ms.min(self.now - from) });
        slept
    }

    /// Charges what `requestsPerAttempt` says that the held response has cost.
    pub fn charge_for_response(&mut self) -> JsResult<()> {
        if let (Some(cost_of), Some(response)) = (&self.hooks.cost_of, &self.response) {
            self.operation.charge(platform::invoke(cost_of, response)?.as_f64().unwrap_or_default());
        }
        Ok(())
    }

    pub fn guard_response(&self) {
        if let Some(response) = &self.response {
            platform::guard_response(&self.task.js, response, &self.controller, self.operation.body_time_ms(self.now));
        }
    }

    pub fn discard_response(&mut self) {
        if let Some(response) = self.response.take() {
            platform::discard_response(
                &self.task.js,
                &response,
                &self.controller,
                self.operation.remaining_ms(self.now),
            );
        }
    }

    pub fn emit(&self, kind: &str, fields: &[(Key, &JsValue)]) {
        let Some(listener) = &self.hooks.on_event else { return };
        let event = object(&[(Key::Type, &kind.into())]);
        for (key, value) in fields {
            platform::set(&event, *key, value);
        }
        platform::notify(listener, &event);
    }

    /// Announces the end, and gives the call's result and its outcome. That is built only if somebody will see it.
    pub fn conclude(&mut self, stop: Stop, delivery: Delivery, wants_outcome: bool) -> (JsResult, JsValue) {
        let mut outcome = self.operation.outcome(stop, self.now);
        if outcome.reason == Reason::NotRetryable {
            outcome.category.get_or_insert(Category::Unknown);
        }
        self.announce(&outcome, delivery, wants_outcome)
    }

    pub fn announce(&mut self, outcome: &Outcome, delivery: Delivery, wants_outcome: bool) -> (JsResult, JsValue) {
        let seen = wants_outcome || self.hooks.on_event.is_some() || matches!(delivery, Delivery::RetryError { .. });
        let record = if seen { records::outcome(outcome, &self.label, self.wall_now()) } else { JsValue::UNDEFINED };
        self.emit("done", &[(Key::Outcome, &record)]);
        let result = match delivery {
            Delivery::Response => Ok(self.response.take().unwrap_or_else(|| NOTHING.clone())),
            Delivery::Record(value) => Ok(value),
            Delivery::Thrown(error) => Err(error),
            Delivery::RetryError { cause, detail } => {
                let detail = if detail.is_empty() { outcome.detail() } else { detail };
                let message = joined(&[outcome.message(), if detail.is_empty() { "" } else { ": " }, detail]);
                Err(platform::retry_error(&message, &record, &cause))
            }
        };
        (result, record)
    }

    pub fn deliver(&self, result: JsResult) {
        let (Ok(value) | Err(value)) = &result;
        self.task.js.finish(result.is_ok(), value);
    }

    /// Ends the call before any request, because the request itself is at fault.
    pub fn refuse(&mut self, delivery: Delivery) -> Ending {
        self.operation.record(&Assessment::failure(Verdict::Permanent, Category::BadRequest));
        Ending::new(Stop::for_good(Reason::NotRetryable), delivery)
    }
}
