//! The attempt loop, which retryGet, the client and the command all run.

use super::call::{Call, Delivery, Ending, Step};
use super::client::Passage;
use super::keys::Key;
use super::platform::{self, JsResult, object, peek};
use super::records;
use super::task::apart;
use crate::headers::Headers;
use crate::retry::{Assessment, Category, Dialect, ErrorChain, Reason, Stop, Verdict};
use std::convert::Infallible;
use wasm_bindgen::JsValue;

/// How a call's requests leave.
pub enum Route {
    /// retryGet's `fetchOnce`.
    Adapter(JsValue),
    Client(Box<Passage>),
}

impl Route {
    fn passage(&mut self) -> Option<&mut Passage> {
        match self {
            Self::Adapter(_) => None,
            Self::Client(passage) => Some(passage),
        }
    }
}

/// What an attempt left besides its response.
pub enum Product {
    Nothing,
    Record(JsValue),
    /// What the adapter, the transport or the body's stream threw.
    Error(JsValue),
    /// What the caller's `read` threw, or our word for why the body is no record.
    Refusal(JsValue),
}

pub struct Attempt {
    pub assessment: Assessment,
    pub product: Product,
    /// When its time runs out, on the task's clock.
    pub until: f64,
    /// Whether that is the end of the budget too.
    pub is_last_chance: bool,
}

/// Makes attempts until something ends the call.
pub async fn run(call: &mut Call, route: &mut Route) -> Step<Infallible> {
    call.begin()?;
    if let Some(passage) = route.passage() {
        apart(passage.prepare(call)).await?;
    }
    loop {
        call.tick()?;
        call.operation.check_limits(call.now)?;
        if let Some(passage) = route.passage() {
            apart(passage.take_turn(call)).await?;
        }
        let mut attempt = send(call, route).await?;
        if let Some(passage) = route.passage() {
            apart(passage.complete(call, &mut attempt)).await?;
        }
        call.operation.record(&attempt.assessment);
        consult_hooks(call, &mut attempt).await?;
        let wait = match plan(call, route, &attempt)? {
            Ok(wait) => wait,
            Err(stop) => return Err(end(call, route, stop, attempt)),
        };
        call.discard_response();
        call.controller = JsValue::UNDEFINED;
        announce_retry(call, &attempt.assessment, wait);
        drop(attempt);
        call.tick()?;
        call.sleep(wait).await?;
    }
}

async fn send(call: &mut Call, route: &mut Route) -> Step<Attempt> {
    let own_limit = call.operation.begin_attempt(call.now);
    let until = own_limit.map_or_else(|| call.deadline(), |limit| call.task_now() + limit);
    let mut attempt = Attempt {
        assessment: Assessment::SUCCESS,
        product: Product::Nothing,
        until,
        is_last_chance: own_limit.is_none(),
    };
    call.controller = platform::new_controller();
    let signal = peek(&call.controller, Key::Signal);
    let (work, dialect) = match route {
        Route::Adapter(fetch_once) => (platform::invoke(fetch_once, &signal), Dialect::Base),
        Route::Client(passage) => (passage.send(&signal), passage.dialect()),
    };
    if let Err(error) = &work {
        call.response = Some(peek(error, Key::Response));
    }
    match call.settle(work, until, true).await? {
        None => attempt.time_out(call)?,
        Some(Ok(response)) => {
            attempt.assessment = assess_response(call, &response, dialect)?.ok_or_else(|| {
                platform::option_error("the request gave a value with no status; it must give the response", false)
            })?;
        }
        Some(Err(error)) => {
            attempt.assessment = assess_error(call, &error, dialect)?;
            attempt.product = Product::Error(error);
        }
    }
    Ok(attempt)
}

impl Attempt {
    /// Aborts an attempt whose time is up. If the budget went with it, the call ends.
    pub fn time_out(&mut self, call: &mut Call) -> Step {
        let error = platform::timeout_error();
        platform::abort_attempt(&call.controller, &error);
        self.assessment = self.assessment.failing(Verdict::Temporary, Category::Timeout);
        if !self.is_last_chance {
            self.product = Product::Error(error);
            return Ok(());
        }
        if let Some(slot) = &mut call.slot {
            slot.report_deadline(&self.assessment, call.operation.policy.budget_ms, call.now);
        }
        call.operation.record(&self.assessment);
        Err(Ending::new(Stop::for_now(Reason::BudgetExhausted, 0.0), Delivery::Thrown(error)))
    }
}

/// `None` if the value has no status.
fn assess_response(call: &Call, response: &JsValue, dialect: Dialect) -> JsResult<Option<Assessment>> {
    let status = platform::number(response, Key::Status).or_else(|| platform::number(response, Key::StatusCode));
    let Some(status) = status.filter(|status| (0.0..1000.0).contains(status)) else { return Ok(None) };
    let (status, policy) = (status as u16, &call.operation.policy);
    let mut lines = String::new();
    if Assessment::needs_headers(status, policy, dialect) {
        lines = platform::header_lines(&platform::get(response, Key::Headers)?)?;
    }
    let now = if lines.is_empty() { 0.0 } else { call.wall_now() };
    Ok(Some(Assessment::of_response(status, Headers(&lines), now, policy, dialect)))
}

fn assess_error(call: &mut Call, error: &JsValue, dialect: Dialect) -> Step<Assessment> {
    if platform::text(error, Key::Name) == "RetryError"
        && let Some(inner) = records::read_outcome(&peek(error, Key::Outcome), call.wall_now())
    {
        let category = inner.category;
        call.operation.record(&Assessment { category, status: inner.status, ..Assessment::SUCCESS });
        return Err(Ending::new(Stop::like(&inner), Delivery::Thrown(error.clone())));
    }
    let carried = assess_response(call, &peek(error, Key::Response), dialect)?;
    if carried.is_none() {
        call.response = None;
    }
    Ok(ErrorChain(&platform::describe_error(error).unwrap_or_default()).assess_with(carried))
}

async fn consult_hooks(call: &mut Call, attempt: &mut Attempt) -> Step {
    call.charge_for_response()?;
    let Some(should_retry) = call.hooks.should_retry.as_ref().filter(|_| attempt.assessment.can_be_overridden()) else {
        return Ok(());
    };
    let error = match &attempt.product {
        Product::Error(error) | Product::Refusal(error) => error,
        _ => platform::NOTHING,
    };
    let failure = object(&[
        (Key::Response, call.response.as_ref().unwrap_or(platform::NOTHING)),
        (Key::Error, error),
        (Key::Attempt, &f64::from(call.operation.attempts()).into()),
        (Key::Category, &records::category(attempt.assessment.category)),
    ]);
    if let Some(retry) = call.await_hook(platform::invoke(should_retry, &failure)).await?.as_bool() {
        attempt.assessment = attempt.assessment.overridden(retry);
    }
    Ok(())
}

/// The wait before the next attempt, or why there is none.
fn plan(call: &mut Call, route: &mut Route, attempt: &Attempt) -> JsResult<Result<f64, Stop>> {
    let assessment = &attempt.assessment;
    // The contract cancels a body first, unless the caller may yet get it.
    let may_be_kept = call.operation.policy.return_last_response || !matches!(attempt.product, Product::Nothing);
    if assessment.verdict == Verdict::Temporary && !may_be_kept {
        call.discard_response();
    }
    if let Err(stop) = call.operation.check_retry(assessment) {
        return Ok(Err(stop));
    }
    let host_wait = route.passage().map_or(0.0, |passage| passage.closed_for(call.now));
    Ok(call.operation.plan_wait(assessment, host_wait, call.now, call.random()?))
}

fn end(call: &mut Call, route: &mut Route, stop: Stop, attempt: Attempt) -> Ending {
    let out_of_time = matches!(stop.reason, Reason::Deferred | Reason::BudgetExhausted);
    let wants_response = route.passage().is_none_or(|passage| !passage.wants_record());
    let delivery = match attempt.product {
        Product::Record(value) => Delivery::Record(value),
        Product::Nothing if wants_response && call.response.is_some() => {
            let is_final = matches!(stop.reason, Reason::Ok | Reason::NotRetryable);
            if !is_final && !call.operation.policy.return_last_response {
                return stop.into();
            }
            Delivery::Response
        }
        Product::Error(error) if route.passage().is_some() && stop.reason != Reason::Aborted => {
            Delivery::RetryError { cause: records::safe_cause(&error), detail: "" }
        }
        Product::Error(error) | Product::Refusal(error) if !out_of_time => {
            // The error's own response goes with it, unread.
            let ending = Ending::new(stop, Delivery::Thrown(error));
            call.guard_response();
            call.response = None;
            return ending;
        }
        _ => return stop.into(),
    };
    Ending::new(stop, delivery)
}

fn announce_retry(call: &Call, assessment: &Assessment, wait: f64) {
    if call.hooks.on_event.is_none() {
        return;
    }
    call.emit(
        "retry",
        &[
            (Key::Id, &call.label.id),
            (Key::Url, &call.label.url),
            (Key::Attempt, &f64::from(call.operation.attempts()).into()),
            (Key::Status, &records::status(assessment.status)),
            (Key::Category, &records::category(assessment.category)),
            (Key::WaitMs, &wait.into()),
        ],
    );
}
