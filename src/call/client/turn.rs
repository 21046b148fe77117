//! From joining a host's queue to the moment when the request may leave.

use super::exchange::RoundTrip;
use super::permit::Permit;
use super::time_limits;
use crate::call::action::{Action, Event};
use crate::call::attempt::Context;
use crate::call::input::Input;
use crate::call::route::Progress;
use crate::host::{Caller, Key, STORE_TIMEOUT_MS, Turn, WaitLimit};
use crate::retry::{Assessment, CLIENT_ATTEMPT_TIMEOUT_MS, Category, LONGEST_WAIT_MS, Reason, Stop, Verdict};

/// A turn that is older than this was granted on stale news of the fleet's pauses.
const STALE_TURN_MS: f64 = 40.0;
/// A call is sent while it has this share of its budget, even if the host usually needs more.
const FRESH_BUDGET: f64 = 0.9;

/// Which of the caller's functions run between a turn and its request.
#[derive(Clone, Copy, Debug, Default)]
pub struct RequestHooks {
    pub before_attempt: bool,
    pub before_send: bool,
}

#[derive(Debug)]
pub struct Admission {
    task: u32,
    /// When the call began, which is its rank at the host.
    since: f64,
    pub hooks: RequestHooks,
    /// Set while it is in the queue.
    queued: Option<Queued>,
    turn_at: f64,
    /// When an attempt last timed out.
    pub timed_out_at: Option<f64>,
    /// Whether the request follows a redirect, in an attempt that has begun.
    pub is_redirected: bool,
    /// The unit of which the call costs more than its limit, and that limit.
    pub excess: Option<(Key, f64)>,
    /// Up to when a wait before the queue has been counted, and when it must end.
    outside: Option<(f64, f64)>,
    /// Whether the next turn is wanted for a canary. At a scope, it says that the turn was given for one.
    pub wants_canary: bool,
    /// The attempts that the call made before it could join this queue, which a scope does not count.
    unseen_attempts: u32,
    stage: Stage,
}

#[derive(Clone, Copy, Debug)]
struct Queued {
    from: f64,
    /// Up to when the wait has been excused.
    polled_at: f64,
    limit: WaitLimit,
    /// How far the store's round trips may move the limit.
    latest: f64,
}

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Polling,
    AskingStore {
        trip: RoundTrip,
        asked_at: f64,
    },
    BeforeAttempt {
        is_canary: bool,
    },
    BeforeSend {
        is_canary: bool,
    },
    SendingCanary,
    Spacing,
    Refreshing(RoundTrip),
}

impl Admission {
    pub fn new(task: u32, since: f64, hooks: RequestHooks) -> Self {
        Self {
            task,
            since,
            hooks,
            queued: None,
            turn_at: since,
            timed_out_at: None,
            is_redirected: false,
            excess: None,
            outside: None,
            wants_canary: false,
            unseen_attempts: 0,
            stage: Stage::Polling,
        }
    }

    /// The same call's admission at a scope.
    pub fn for_scope(&self, unseen_attempts: u32, round: Option<f64>) -> Self {
        Self {
            is_redirected: self.is_redirected,
            unseen_attempts,
            ..Self::new(self.task, round.unwrap_or(self.since), RequestHooks::default())
        }
    }

    pub fn advance(&mut self, input: Input, permit: &mut Permit, cx: &mut Context) -> Progress {
        if let Stage::AskingStore { trip, .. } | Stage::Refreshing(trip) = &mut self.stage
            && let Some(step) = trip.extend(&input, cx)
        {
            return Ok(Some(step));
        }
        match std::mem::take(&mut self.stage) {
            Stage::Polling | Stage::SendingCanary => self.poll(permit, cx),
            Stage::AskingStore { trip, asked_at } => {
                trip.end(input, permit, cx);
                // `maxWaitMs` is for the host. A round trip is not such a wait, nor is the margin booked for one.
                if let Some(Queued { limit: WaitLimit { until, .. }, latest, .. }) = &mut self.queued {
                    *until = latest.min(*until + 2.0 * (cx.now - asked_at)).max(*until);
                }
                self.poll(permit, cx)
            }
            Stage::BeforeAttempt { .. } | Stage::BeforeSend { .. } if matches!(input, Input::Timer) => {
                Err(Stop::for_now(Reason::BudgetExhausted, 0.0).into())
            }
            Stage::BeforeAttempt { is_canary } if self.hooks.before_send => self.before_send(is_canary, cx),
            Stage::BeforeAttempt { is_canary: false } | Stage::BeforeSend { is_canary: false } => {
                self.space_out(permit, cx)
            }
            Stage::BeforeAttempt { .. } | Stage::BeforeSend { .. } if permit.host.status().is_paused(cx.now) => {
                permit.release(cx);
                self.poll(permit, cx)
            }
            Stage::BeforeAttempt { .. } | Stage::BeforeSend { .. } => self.send_canary(cx),
            Stage::Spacing => self.refresh(permit, cx),
            Stage::Refreshing(trip) => {
                trip.end(input, permit, cx);
                self.depart(permit, cx)
            }
        }
    }

    /// Whether the call has joined the queue, or is on its way from there.
    pub fn is_queued(&self) -> bool {
        self.queued.is_some() || self.is_busy()
    }

    /// Whether the next input is the result of a step that it asked for.
    pub fn is_busy(&self) -> bool {
        !matches!(self.stage, Stage::Polling)
    }

    /// Says whether the next input is the canary's answer, after which it polls again.
    pub fn end_canary(&mut self) -> bool {
        let was_sending = matches!(self.stage, Stage::SendingCanary);
        if was_sending {
            self.stage = Stage::Polling;
        }
        was_sending
    }

    /// Leaves the queue for a wait elsewhere. An item has not had its first turn by that.
    pub fn step_out(&mut self, permit: &mut Permit, cx: &mut Context) {
        if let Some(queued) = self.queued.take() {
            cx.operation.excuse(cx.now - queued.polled_at);
            cx.operation.add_wait(cx.now - queued.from);
        }
        if permit.is_unstarted_item() {
            cx.operation.restart_budget(cx.now);
        }
        permit.release(cx);
    }

    /// Counts the time that the call has waited before it may join the queue, and gives the time at which it gives up.
    pub fn wait_outside(&mut self, goes_on: bool, is_new_item: bool, cx: &mut Context) -> f64 {
        let policy = &cx.operation.policy;
        let longest_ms =
            if policy.has_default_budget { policy.max_wait_ms } else { cx.operation.longest_wait_ms(cx.now) };
        let (counted_to, until) = self.outside.take().unwrap_or((cx.now, cx.now + longest_ms));
        cx.operation.add_wait(cx.now - counted_to);
        cx.operation.excuse(cx.now - counted_to);
        self.outside = goes_on.then_some((cx.now, until));
        if is_new_item { f64::INFINITY } else { until }
    }

    /// Ends the wait in the queue, however it went.
    pub fn stop_waiting(&mut self, permit: &mut Permit, cx: &mut Context) {
        let Some(queued) = self.queued.take() else { return };
        cx.operation.add_wait(cx.now - queued.from);
        // An item's first turn is the one at its host.
        let is_at_host = !permit.host.limits().is_scope;
        if let Some(collection) = permit.collection.as_mut().filter(|it| is_at_host && !it.has_started()) {
            collection.start();
            cx.events.push(Event::Room);
            cx.operation.restart_budget(cx.now);
        }
    }

    fn poll(&mut self, permit: &mut Permit, cx: &mut Context) -> Progress {
        let (queued, is_new_item) =
            (self.queued.get_or_insert_with(|| Queued::new(permit, cx)), permit.is_unstarted_item());
        cx.operation.excuse(cx.now - std::mem::replace(&mut queued.polled_at, cx.now));
        if is_new_item {
            cx.operation.restart_budget(cx.now);
        }
        let (wait_limit, give_up_at) = (queued.limit, queued.limit.until);
        time_limits::fit(&mut cx.operation.policy, permit.host.latency(), self.timed_out_at);
        cx.operation.check_limits(cx.now)?;
        // A request that is cut off costs the host as much as one that is answered.
        let needed_ms = permit.host.latency().usual_ms().min(FRESH_BUDGET * cx.operation.policy.budget_ms);
        if cx.operation.remaining_ms(cx.now) < needed_ms {
            return Err(Stop::for_now(Reason::Deferred, 0.0).into());
        }
        let attempts = cx.operation.attempts().saturating_sub(u32::from(self.is_redirected) + self.unseen_attempts);
        let caller = Caller {
            attempts,
            demand: permit.demand,
            is_new_item,
            wants_canary: self.wants_canary,
            is_last_attempt: attempts > 0 && cx.operation.is_last_attempt(),
            has_timed_out: self.timed_out_at.is_some(),
            ..Caller::new(self.task, wait_limit, self.since)
        };
        match permit.ask(caller, cx)? {
            // A scope has no canary of its own. The call asks its host for one.
            Turn::Canary if permit.host.limits().is_scope => {
                self.wants_canary = true;
                self.stop_waiting(permit, cx);
                Ok(None)
            }
            Turn::Go => {
                self.stop_waiting(permit, cx);
                self.turn_at = cx.now;
                self.run_hooks(false, permit, cx)
            }
            Turn::Canary => self.run_hooks(true, permit, cx),
            Turn::TooLate { eligible_at } => Err(Stop::for_now(Reason::Deferred, eligible_at - cx.now).into()),
            Turn::TooCostly { unit, limit } => {
                self.excess = Some((unit, limit));
                cx.operation.record(&Assessment::failure(Verdict::Permanent, Category::BadRequest));
                Err(Stop::for_good(Reason::NotRetryable).into())
            }
            Turn::Sync => {
                let (trip, step) = RoundTrip::begin(permit, cx);
                self.stage = Stage::AskingStore { trip, asked_at: cx.now };
                Ok(Some(step))
            }
            Turn::Wait { .. } if cx.now >= give_up_at => Err(Stop::for_now(Reason::Deferred, 0.0).into()),
            Turn::Wait { until } => Ok(Some(Action::Wait.until(until.min(give_up_at)))),
        }
    }

    fn send_canary(&mut self, cx: &Context) -> Progress {
        self.stage = Stage::SendingCanary;
        let timeout_ms = cx.operation.policy.attempt_timeout_ms.unwrap_or(CLIENT_ATTEMPT_TIMEOUT_MS);
        Ok(Some(Action::SendCanary.until(cx.deadline().min(cx.now + timeout_ms))))
    }

    fn run_hooks(&mut self, is_canary: bool, permit: &mut Permit, cx: &mut Context) -> Progress {
        // `beforeAttempt` may add credentials, which are not for wherever a redirect leads.
        if self.hooks.before_attempt && !self.is_redirected {
            self.stage = Stage::BeforeAttempt { is_canary };
            let (attempt, last_status) = (cx.operation.attempts().saturating_add(1), cx.operation.last_status());
            let action = if is_canary { Action::BeforeCanary } else { Action::BeforeAttempt { attempt, last_status } };
            Ok(Some(action.until(cx.deadline())))
        } else if self.hooks.before_send {
            self.before_send(is_canary, cx)
        } else if is_canary {
            self.send_canary(cx)
        } else {
            self.depart(permit, cx)
        }
    }

    fn before_send(&mut self, is_canary: bool, cx: &Context) -> Progress {
        self.stage = Stage::BeforeSend { is_canary };
        Ok(Some(Action::BeforeSend { is_canary }.until(cx.deadline())))
    }

    /// Hooks that waited for the same thing end together, though their turns were apart.
    fn space_out(&mut self, permit: &mut Permit, cx: &mut Context) -> Progress {
        let leaves_at = permit.ticket.map_or(cx.now, |ticket| permit.host.book_departure(ticket, cx.now));
        if leaves_at <= cx.now {
            return self.refresh(permit, cx);
        }
        cx.operation.excuse(leaves_at - cx.now);
        self.stage = Stage::Spacing;
        Ok(Some(Action::Sleep.until(leaves_at.min(cx.deadline()))))
    }

    fn refresh(&mut self, permit: &mut Permit, cx: &mut Context) -> Progress {
        if cx.now - self.turn_at <= STALE_TURN_MS || !permit.host.is_sharing(cx.now) {
            return self.depart(permit, cx);
        }
        let (trip, step) = RoundTrip::begin(permit, cx);
        self.stage = Stage::Refreshing(trip);
        Ok(Some(step))
    }

    fn depart(&mut self, permit: &mut Permit, cx: &mut Context) -> Progress {
        cx.operation.check_limits(cx.now)?;
        if !permit.host.status().is_paused(cx.now) {
            return Ok(None);
        }
        // A pause began while the hook ran.
        permit.release(cx);
        self.poll(permit, cx)
    }
}

impl Queued {
    fn new(permit: &Permit, cx: &Context) -> Self {
        let longest_ms = cx.operation.longest_wait_ms(cx.now);
        let policy = &cx.operation.policy;
        let limit = match permit.is_unstarted_item() {
            true => WaitLimit::patient(longest_ms),
            false if policy.has_default_budget => {
                WaitLimit { until: cx.now + policy.max_wait_ms, patience_ms: longest_ms }
            }
            false => WaitLimit::until(cx.now + longest_ms),
        };
        let deadline = if policy.has_default_budget { cx.now + LONGEST_WAIT_MS } else { cx.deadline() };
        Self { from: cx.now, polled_at: cx.now, limit, latest: deadline.min(limit.until + 2.0 * STORE_TIMEOUT_MS) }
    }
}
