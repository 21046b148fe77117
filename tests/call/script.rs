//! A driver that does nothing by itself: the test gives each input, and its time.

use forbear::call::{
    Action, Call, Client, ClientCall, ClientRoute, Collection, Ending, Event, Failure, Head, Hooks, HostSettings,
    Input, RecordRules, Setup, Target,
};
use forbear::fleet::Member;
use forbear::host::Limits;
use forbear::retry::{ErrorChain, Operation, Outcome, Policy, Reason, Repeat};
use std::cell::{RefCell, RefMut};

/// When the tests begin. At 0, a sum and a difference of times would look alike.
pub const T: f64 = 100_000.0;

/// A client. Its calls go to the host "a" unless they are told otherwise.
#[derive(Default)]
pub struct Stage {
    pub client: RefCell<Client>,
    limits: Limits,
}

impl Stage {
    pub fn with(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub fn target(&self, key: &str) -> Target {
        let settings = HostSettings { limits: self.limits, ..HostSettings::default() };
        Target { is_followed: true, ..Target::get(self.client.borrow_mut().find_or_add(key, false, settings, T)) }
    }

    pub fn host(&self, key: &str) -> RefMut<'_, Member> {
        let id = self.target(key).host;
        RefMut::map(self.client.borrow_mut(), |client| &mut client.host_mut(&id).unwrap().model)
    }

    pub fn call_to(&self, target: Target, policy: Policy, setup: Setup, now: f64) -> Script<'_> {
        let mut state = ClientCall::new(TASK, now, setup);
        state.set_target(target, &mut self.client.borrow_mut());
        let call = Call::new(Operation::new(policy, now), Hooks::default());
        Script { stage: self, call, state, item: None, now, until: now, events: Vec::new() }
    }

    pub fn call(&self, policy: Policy, setup: Setup, now: f64) -> Script<'_> {
        self.call_to(self.target("a"), policy, setup, now)
    }

    /// A call whose request has left.
    #[track_caller]
    pub fn sent(&self, policy: Policy, setup: Setup, now: f64) -> Script<'_> {
        let mut call = self.call(policy, setup, now);
        assert_eq!(call.start(), Action::Send);
        call
    }

    /// A whole call of one attempt, whose answer takes no time.
    #[track_caller]
    pub fn meet(&self, now: f64, status: u16, headers: &str) {
        ending(self.sent(once(), Setup::default(), now).answer(now, status, headers));
    }
}

/// What `Event::Wake` calls every call.
pub const TASK: u32 = 7;

pub struct Script<'a> {
    stage: &'a Stage,
    pub call: Call,
    pub state: ClientCall,
    pub item: Option<Item>,
    pub now: f64,
    pub until: f64,
    /// All so far.
    pub events: Vec<Event>,
}

impl Script<'_> {
    /// Every backoff is the longest that it may be.
    pub fn step(&mut self, now: f64, input: Input) -> Action {
        let client = &mut *self.stage.client.borrow_mut();
        let collection = self.item.as_mut().map(|it| it as &mut dyn Collection);
        let route = &mut ClientRoute { call: &mut self.state, client, collection, random: 0.0 };
        let mut step = self.call.step(input, now, route);
        if step.action == Action::DrawJitter {
            step = self.call.step(Input::Number(1.0), now, route);
        }
        self.events.extend(self.call.take_events());
        (self.now, self.until) = (now, step.until);
        step.action
    }

    pub fn start(&mut self) -> Action {
        self.step(self.now, Input::Done)
    }

    pub fn answer(&mut self, now: f64, status: u16, headers: &str) -> Action {
        self.step(now, Input::Response(head(status, headers)))
    }

    pub fn tick(&mut self) -> Action {
        self.step(self.until, Input::Timer)
    }

    /// Lets the timers fire until the call does something new, and gives that with its time since `T`.
    #[track_caller]
    pub fn wait(&mut self) -> (Action, f64) {
        let action = (0..1000).map(|_| self.tick()).find(|it| !matches!(it, Action::Continue | Action::Wait));
        (action.unwrap(), self.now - T)
    }

    /// Says where the next response leads, or where it came from.
    pub fn land_at(&mut self, target: Target) {
        self.state.redirect(target, &mut self.stage.client.borrow_mut());
    }

    /// Follows the redirect that the call has asked about.
    pub fn follow(&mut self, target: Target) -> Action {
        self.land_at(target);
        self.step(self.now, Input::Choice(Some(true)))
    }

    pub fn count(&self, event: Event) -> usize {
        self.events.iter().filter(|it| **it == event).count()
    }
}

/// An item of a collection that has permits to spare. It keeps what it is told.
#[derive(Default)]
pub struct Item {
    pub has_started: bool,
    pub is_stalled: bool,
    pub asked_as_retry: Vec<bool>,
    pub failed: Vec<bool>,
}

impl Collection for Item {
    fn has_queued(&self) -> bool {
        false
    }

    fn has_started(&self) -> bool {
        self.has_started
    }

    fn start(&mut self) {
        self.has_started = true;
    }

    fn acquire_permit(&mut self, _task: u32, is_retry: bool, _has_grown: bool) -> bool {
        self.asked_as_retry.push(is_retry);
        true
    }

    fn release_permit(&mut self) -> Vec<u32> {
        Vec::new()
    }

    fn note_silence(&mut self) -> Option<Vec<u32>> {
        None
    }

    fn note_stall(&mut self) -> bool {
        !std::mem::replace(&mut self.is_stalled, true)
    }

    fn note_attempt(&mut self, failed: bool, _is_answered: bool) {
        self.failed.push(failed);
    }
}

pub fn get() -> Policy {
    let mut policy = Policy::for_client();
    policy.set_repeat(Repeat::Safe);
    policy
}

pub fn once() -> Policy {
    Policy { attempts: 1, ..get() }
}

pub fn post() -> Policy {
    Policy { repeat: Repeat::IfUnsent, ..Policy::for_client() }
}

pub fn within(budget_ms: f64) -> Policy {
    Policy { budget_ms, has_default_budget: false, ..get() }
}

pub fn timing_out(ms: f64) -> Policy {
    Policy { attempt_timeout_ms: Some(ms), has_default_timeout: false, ..get() }
}

pub fn reading() -> Setup {
    Setup { record: Some(RecordRules::default()), ..Setup::default() }
}

pub fn hooked() -> Setup {
    Setup { has_before_attempt: true, ..Setup::default() }
}

pub fn head(status: u16, headers: &str) -> Head {
    Head { status, headers: headers.into(), received_at: 1.7e12 }
}

pub fn chain(code: &str) -> ErrorChain {
    ErrorChain::of(&[["Error", code, ""]])
}

pub fn error(code: &str) -> Input {
    Input::Error(Box::new(Failure { error: chain(code), ..Failure::default() }))
}

pub fn outcome(reason: Reason, status: Option<u16>) -> Outcome {
    Outcome { reason, category: None, status, attempts: 1, elapsed_ms: 0.0, waited_ms: 0.0, eligible_in_ms: None }
}

#[track_caller]
pub fn ending(action: Action) -> Ending {
    let Action::Finish(ending) = action else { panic!("the call goes on with {action:?}") };
    ending
}

/// Why the call has ended, and in how long it may be made again.
#[track_caller]
pub fn stop(action: Action) -> (Reason, Option<f64>) {
    let outcome = ending(action).outcome;
    (outcome.reason, outcome.eligible_in_ms)
}
