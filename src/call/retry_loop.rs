//! The loop itself: take a turn, send, assess, ask the caller's hooks, then stop or sleep.

use super::action::{Action, Delivery, Ending, Event, Step};
use super::attempt::{Attempt, Context, Exit, Product};
use super::input::Input;
use super::route::Route;
use crate::retry::{Assessment, Category, Operation, Reason, Stop, Verdict};

/// Which of the caller's functions exist.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hooks {
    pub should_retry: bool,
    pub requests_per_attempt: bool,
    pub sleep: bool,
}

#[derive(Debug)]
pub struct Call {
    pub operation: Operation,
    events: Vec<Event>,
    progress: Loop,
    /// What the last action waits for. The driver's timer may be set earlier, to renew a permit.
    until: f64,
    is_timer_early: bool,
    is_wakeable: bool,
}

impl Call {
    pub fn new(operation: Operation, hooks: Hooks) -> Self {
        let progress = Loop { hooks, stage: Stage::New, attempt: Attempt::NONE };
        Self { operation, events: Vec::new(), progress, until: 0.0, is_timer_early: false, is_wakeable: false }
    }

    /// The first input is `Input::Done`, or what stopped the request from being prepared. After `Action::Finish` the call is over.
    pub fn step(&mut self, input: Input, now: f64, route: &mut dyn Route) -> Step {
        // Only a client has limits that follow the host, and retryGet's wasm is kept small.
        if cfg!(feature = "client") {
            self.postpone(route.stopped_ms(now));
        }
        let cx = &mut Context { operation: &mut self.operation, events: &mut self.events, now };
        let next = match input {
            Input::Timer if self.is_timer_early => Ok(Action::Continue.until(self.until)),
            Input::Woken if !self.is_wakeable => Ok(Action::Continue.until(self.until)),
            input => self.progress.advance(input, cx, route),
        };
        match next.or_else(|exit| self.progress.end(exit, cx, route)) {
            Ok(Step { action, until }) => {
                self.is_wakeable = matches!((&action, self.is_wakeable), (Action::Wait, _) | (Action::Continue, true));
                let renew_at = route.renew(cx);
                (self.until, self.is_timer_early) = (until, renew_at < until);
                action.until(until.min(renew_at))
            }
            Err(Exit(stop, delivery)) => Action::Finish(self.finish(stop, delivery, now, route)).until(now),
        }
    }

    /// The events of the last step, in order.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// Moves the call's limits by a time in which the process stood still. A budget of the caller's is a deadline.
    fn postpone(&mut self, ms: f64) {
        if ms > 0.0 && self.operation.policy.has_default_budget {
            self.operation.excuse(ms);
            let attempt = &mut self.progress.attempt;
            (attempt.began_at, attempt.until) = (attempt.began_at + ms, attempt.until + ms);
            if !self.is_wakeable && !matches!(self.progress.stage, Stage::New | Stage::Sleeping { .. }) {
                (self.until, self.is_timer_early) = (self.until + ms, true);
            }
        }
    }

    fn finish(&mut self, stop: Stop, delivery: Delivery, now: f64, route: &mut dyn Route) -> Ending {
        if let Stage::Sleeping { from, ms } = self.progress.stage {
            self.operation.add_wait(ms.min(now - from));
        }
        let stop = route.finish(stop, &mut Context { operation: &mut self.operation, events: &mut self.events, now });
        let mut outcome = self.operation.outcome(stop, now);
        if outcome.reason == Reason::NotRetryable {
            outcome.category.get_or_insert(Category::Unknown);
        }
        Ending { outcome, delivery }
    }
}

/// What the loop is waiting for.
#[derive(Clone, Copy, Debug)]
enum Stage {
    New,
    Admitting,
    Sending,
    Peeking,
    Redirecting,
    CountingRequests,
    Completing,
    AskingShouldRetry,
    DrawingJitter,
    Sleeping { from: f64, ms: f64 },
    ReadingFailure(Exit),
}

#[derive(Debug)]
struct Loop {
    hooks: Hooks,
    stage: Stage,
    attempt: Attempt,
}

type Next = Result<Step, Exit>;

const OUT_OF_TIME: Stop = Stop::for_now(Reason::BudgetExhausted, 0.0);

impl Loop {
    fn advance(&mut self, input: Input, cx: &mut Context, route: &mut dyn Route) -> Next {
        let is_peeking = cfg!(feature = "client") && matches!(self.stage, Stage::Peeking);
        if is_peeking && matches!(input, Input::Aborted | Input::HookFailed) {
            // The call is over, but its host must still hear of the response.
            route.report(&mut self.attempt, cx);
            cx.operation.record(&self.attempt.assessment);
        }
        match (self.stage, input) {
            (_, Input::Aborted) => Err(Exit(Stop::for_good(Reason::Aborted), Delivery::Interruption)),
            (_, Input::HookFailed) => Err(Exit(Stop::for_good(Reason::NotRetryable), Delivery::Interruption)),
            (Stage::New, Input::Done) => self.begin_attempt(cx, route),
            (Stage::New, Input::Malformed) => Err(refuse(Delivery::WrappedError, cx)),
            (Stage::New, Input::BadOption) => Err(refuse(Delivery::Interruption, cx)),
            (Stage::Admitting, input) => self.admit(input, cx, route),
            (Stage::Sending, input) => self.receive(input, cx, route),
            (Stage::Peeking, input) if cfg!(feature = "client") => self.peek(Some(input), cx, route),
            (Stage::Redirecting, input) if cfg!(feature = "client") => self.redirect(input, cx, route),
            (Stage::CountingRequests, input) => {
                if let Input::Number(requests) = input {
                    cx.operation.charge(requests);
                }
                self.complete(Input::Done, cx, route)
            }
            (Stage::Completing, input) => self.complete(input, cx, route),
            (Stage::AskingShouldRetry, Input::Choice(None)) => self.appeal(true, cx, route),
            (Stage::AskingShouldRetry, Input::Choice(Some(retry))) => {
                self.attempt.assessment = self.attempt.assessment.overridden(retry);
                self.appeal(false, cx, route)
            }
            (Stage::DrawingJitter, Input::Number(jitter)) => self.back_off(jitter, cx, route),
            (Stage::Sleeping { ms, .. }, input) if !self.hooks.sleep || matches!(input, Input::Done) => {
                // An injected sleep need not advance the injected clock, so a finished wait counts for its planned length.
                cx.operation.add_wait(ms);
                self.begin_attempt(cx, route)
            }
            (Stage::ReadingFailure(exit), input) => route.read_failure(Some(input), &mut self.attempt, cx).ok_or(exit),
            // The preparation, or one of the caller's functions, has outlasted the budget.
            _ => Err(OUT_OF_TIME.into()),
        }
    }

    /// Also the next request of an attempt that was redirected.
    fn begin_attempt(&mut self, cx: &mut Context, route: &mut dyn Route) -> Next {
        self.stage = Stage::Admitting;
        cx.operation.check_limits(cx.now)?;
        self.admit(Input::Done, cx, route)
    }

    fn admit(&mut self, input: Input, cx: &mut Context, route: &mut dyn Route) -> Next {
        if let Some(step) = route.admit(input, cx)? {
            return Ok(step);
        }
        (self.stage, self.attempt) = (Stage::Sending, route.depart(cx));
        Ok(Action::Send.until(self.attempt.until))
    }

    fn receive(&mut self, input: Input, cx: &mut Context, route: &mut dyn Route) -> Next {
        match input {
            Input::Response(head) => self.attempt.take_response(route.assess(&head, &cx.operation.policy)),
            Input::Error(failure) => {
                let carried = failure.response.as_ref().map(|head| route.assess(head, &cx.operation.policy));
                self.attempt.take_error(&failure, carried, cx.operation)?;
                route.reassess(&failure, &mut self.attempt.assessment);
            }
            // `client.run` was given a value that is no response.
            Input::Done if cfg!(feature = "client") => self.attempt.take_response(Assessment::SUCCESS),
            _ if route.extend(&mut self.attempt, cx) => return Ok(Action::Continue.until(self.attempt.until)),
            _ => self.attempt.time_out(cx),
        }
        self.peek(None, cx, route)
    }

    fn peek(&mut self, input: Option<Input>, cx: &mut Context, route: &mut dyn Route) -> Next {
        if let Some(step) = cfg!(feature = "client").then(|| route.peek(input, &mut self.attempt, cx)).flatten() {
            self.stage = Stage::Peeking;
            return Ok(step);
        }
        route.report(&mut self.attempt, cx);
        self.attempt.record(cx)?;
        if let Some(redirect) = route.redirect(&self.attempt) {
            self.stage = Stage::Redirecting;
            return Ok(Action::Redirect(redirect).until(cx.deadline()));
        }
        self.count_requests(cx, route)
    }

    fn redirect(&mut self, input: Input, cx: &mut Context, route: &mut dyn Route) -> Next {
        match input {
            Input::Choice(Some(true)) => {
                self.attempt.discard_response(cx);
                route.follow(cx);
                self.begin_attempt(cx, route)
            }
            Input::Error(_) => {
                self.attempt.discard_response(cx);
                self.attempt.assessment = self.attempt.assessment.failing(Verdict::Permanent, Category::BadRequest);
                self.attempt.product = Product::Error;
                self.attempt.record(cx)?;
                self.complete(Input::Done, cx, route)
            }
            _ => self.count_requests(cx, route),
        }
    }

    fn count_requests(&mut self, cx: &mut Context, route: &mut dyn Route) -> Next {
        if self.hooks.requests_per_attempt && self.attempt.has_response {
            self.stage = Stage::CountingRequests;
            return Ok(Action::CountRequests.until(cx.deadline()));
        }
        self.complete(Input::Done, cx, route)
    }

    fn complete(&mut self, input: Input, cx: &mut Context, route: &mut dyn Route) -> Next {
        self.stage = Stage::Completing;
        if let Some(step) = route.complete(input, &mut self.attempt, cx)? {
            return Ok(step);
        }
        let is_final = cfg!(feature = "client") && route.is_final();
        if self.hooks.should_retry && self.attempt.assessment.can_be_overridden() && !is_final {
            self.stage = Stage::AskingShouldRetry;
            let (attempt, category) = (cx.operation.attempts().max(1), self.attempt.assessment.category);
            return Ok(Action::ShouldRetry { attempt, category }.until(cx.deadline()));
        }
        self.appeal(true, cx, route)
    }

    fn appeal(&mut self, may_retry: bool, cx: &mut Context, route: &mut dyn Route) -> Next {
        if route.appeal(&self.attempt, may_retry, cx)? { self.begin_attempt(cx, route) } else { self.decide(cx, route) }
    }

    fn decide(&mut self, cx: &mut Context, route: &mut dyn Route) -> Next {
        // The contract cancels a body first, unless the caller may yet get it.
        let may_be_kept = cx.operation.policy.return_last_response || self.attempt.product != Product::Nothing;
        if self.attempt.assessment.verdict == Verdict::Temporary && !may_be_kept {
            self.attempt.discard_response(cx);
        }
        cx.operation.check_retry(&self.attempt.assessment).map_err(|stop| self.exit(stop, cx, route))?;
        self.stage = Stage::DrawingJitter;
        Ok(Action::DrawJitter.until(cx.deadline()))
    }

    fn back_off(&mut self, jitter: f64, cx: &mut Context, route: &mut dyn Route) -> Next {
        let assessment = self.attempt.assessment;
        let wait = cx.operation.plan_wait(&assessment, route.closed_for(cx.now), cx.now, jitter);
        let ms = wait.map_err(|stop| self.exit(stop, cx, route))?;
        self.attempt.discard_response(cx);
        route.back_off(&self.attempt, cx);
        let (attempt, status, category) = (cx.operation.attempts().max(1), assessment.status, assessment.category);
        cx.events.push(Event::Retry { attempt, status, category, wait_ms: ms });
        self.stage = Stage::Sleeping { from: cx.now, ms };
        Ok(if self.hooks.sleep {
            Action::CallSleep { ms }.until(cx.deadline())
        } else {
            Action::Sleep.until(cx.now + ms)
        })
    }

    /// Leaves the loop, unless the route wants the body of a response that the caller will not get.
    fn end(&mut self, exit: Exit, cx: &mut Context, route: &mut dyn Route) -> Next {
        let is_unread = cfg!(feature = "client") && exit.1 == Delivery::RetryError && self.attempt.has_response;
        let step = is_unread.then(|| route.read_failure(None, &mut self.attempt, cx)).flatten().ok_or(exit)?;
        self.stage = Stage::ReadingFailure(exit);
        Ok(step)
    }

    /// What the caller gets of the last attempt.
    fn exit(&self, stop: Stop, cx: &Context, route: &dyn Route) -> Exit {
        let is_final = matches!(stop.reason, Reason::Ok | Reason::NotRetryable);
        let is_response_wanted = !route.wants_record() && (is_final || cx.operation.policy.return_last_response);
        let is_out_of_time = matches!(stop.reason, Reason::Deferred | Reason::BudgetExhausted);
        let delivery = match self.attempt.product {
            Product::Record => Delivery::Record,
            Product::Nothing if is_response_wanted && self.attempt.has_response => Delivery::Response,
            Product::Error if route.wraps_errors() && stop.reason != Reason::Aborted => Delivery::WrappedError,
            Product::Error | Product::Refusal if !is_out_of_time => Delivery::AttemptError,
            _ => Delivery::RetryError,
        };
        Exit(stop, delivery)
    }
}

/// Ends the call before any request, because the request itself is at fault.
fn refuse(delivery: Delivery, cx: &mut Context) -> Exit {
    cx.operation.record(&Assessment::failure(Verdict::Permanent, Category::BadRequest));
    Exit(Stop::for_good(Reason::NotRetryable), delivery)
}
