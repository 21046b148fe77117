//! Carries out the actions of the real attempt loop, as src/js does. It asserts what must hold in every run.

use super::record::{Ending, Request};
use super::site::reset;
use super::world::{Event, World};
use forbear::call::{self, Action, Body, ClientRoute, Collection, Input, Step};
use forbear::headers::{Headers, wait_hint};
use forbear::retry::Reason;
use forbear::run::Membership;

impl World<'_> {
    /// Steps a job's call until it has to wait.
    pub fn drive(&mut self, job: usize, mut input: Input) {
        loop {
            self.observe(job, &input);
            let Step { action, until } = self.step(job, input);
            self.jobs[job].timer += 1;
            if action != Action::Continue {
                self.abandon_work(job);
            }
            self.deliver_events(job);
            match action {
                Action::DrawJitter => {
                    input = Input::Number(self.rng.f64());
                    continue;
                }
                Action::Finish(ending) => {
                    // An attempt that got further in a body is not counted against the limit.
                    assert!(
                        ending.outcome.attempts <= self.scenario.policy.attempts || self.scenario.site.breaks.is_some()
                    );
                    if ending.outcome.reason == Reason::Ok {
                        self.assert_whole(job);
                    }
                    return self.end(job, Ending::Settled { at: self.now, outcome: ending.outcome });
                }
                Action::Redirect(redirect) => {
                    input = self.follow(job, redirect);
                    continue;
                }
                Action::EndRead => {
                    input = Input::Body(Body::Broken(reset()));
                    continue;
                }
                Action::Read => self.read(job, false),
                Action::ReadRest { .. } => self.read(job, true),
                Action::Send => {
                    self.assert_allowed(job);
                    self.jobs[job].canary_host = None;
                    self.traffic(job).number = self.jobs[job].route.host_id().map(|host| host.number());
                    self.send(job, (job, self.jobs[job].call.operation.attempts()))
                }
                Action::SendCanary => {
                    // A canary for the machine goes to another host than the job's.
                    let number = self.jobs[job].route.canary_host();
                    self.jobs[job].canary_host = self.process(job).traffic.iter().position(|it| it.number == number);
                    let canary = self.traffic(job).canary;
                    self.send(job, canary)
                }
                Action::Exchange(write) => {
                    self.record.round_trips += 1;
                    let leg_ms = self.store_leg_ms();
                    let (state, process) = self.job_and_process(job);
                    let key = state.route.exchanging(&process.client).unwrap().public_key.clone();
                    self.schedule(job, leg_ms, Event::AtStore(key, write));
                }
                Action::Wait => assert!(until > self.clock(job), "a wait until {until} at {}", self.clock(job)),
                Action::Continue | Action::Sleep => {}
                hook => panic!("{hook:?} was not asked for"),
            }
            return self.set_timer(job, until - self.clock(job));
        }
    }

    /// The call stops without a word. Its host has to find that out, but a collection never outlives its items.
    pub fn vanish(&mut self, job: usize) {
        self.abandon_work(job);
        let (state, process) = self.job_and_process(job);
        process.has_lost_calls = true;
        let next =
            state.item.as_mut().map(|item| Membership { item, scheduler: &mut process.scheduler }.release_permit());
        for task in next.unwrap_or_default() {
            self.schedule(task as usize, 0.0, Event::Woken);
        }
        self.end(job, Ending::Vanished);
    }

    fn step(&mut self, job: usize, input: Input) -> Step {
        let (now, random) = (self.clock(job), self.rng.f64());
        let (state, process) = self.job_and_process(job);
        let mut membership = state.item.as_mut().map(|item| Membership { item, scheduler: &mut process.scheduler });
        let collection = membership.as_mut().map(|it| it as &mut dyn Collection);
        state.call.step(
            input,
            now,
            &mut ClientRoute { call: &mut state.route, client: &mut process.client, collection, random },
        )
    }

    /// Keeps the records that do not rest on the code under test.
    fn observe(&mut self, job: usize, input: &Input) {
        match input {
            Input::Timer | Input::Woken => self.record.polls += 1,
            Input::Response(head) if head.status >= 400 => {
                if let Some(hint) = wait_hint(Headers(&head.headers), head.received_at).filter(|hint| *hint > 0.0) {
                    let end = self.now + hint;
                    self.record.pauses.push((self.now, end));
                    self.traffic(job).paused_until = self.traffic(job).paused_until.max(end - 1e-3);
                }
            }
            _ => {}
        }
    }

    fn deliver_events(&mut self, job: usize) {
        for event in self.jobs[job].call.take_events() {
            match event {
                call::Event::Wake { task } => self.schedule(task as usize, 0.0, Event::Woken),
                call::Event::FetchRobots => {
                    let after_ms = 5000.0 * self.rng.f64().powi(4);
                    self.schedule(job, after_ms, Event::RobotsFetched)
                }
                call::Event::Room => self.start_items(self.jobs[job].process),
                call::Event::StoreFault(fault) => self.record.store_faults.push(fault),
                call::Event::KeepCanary => self.traffic(job).canary = (job, self.jobs[job].call.operation.attempts()),
                _ => {}
            }
        }
    }

    fn abandon_work(&mut self, job: usize) {
        self.jobs[job].work += 1;
        self.traffic(job).in_flight -= u32::from(std::mem::take(&mut self.jobs[job].is_in_flight));
    }

    fn send(&mut self, job: usize, (page, attempt): (usize, u32)) {
        let (now, concurrency) = (self.now, self.scenario.limits.concurrency);
        self.jobs[job].is_in_flight = true;
        let traffic = self.traffic(job);
        traffic.in_flight += 1;
        assert!(traffic.in_flight <= concurrency, "{} requests in flight", traffic.in_flight);
        assert!(now >= traffic.paused_until, "a request inside a known pause");
        let request = self.record.requests.len();
        self.record.requests.push(Request { at: now, job: page, status: 0, ms: 0.0 });
        // Requests on different connections overtake each other.
        let travel_ms = 0.2 + self.rng.f64();
        self.schedule(job, travel_ms, Event::AtServer { attempt, request });
        if now >= self.kill_sender_after {
            (self.process(job).is_killed, self.kill_sender_after) = (true, f64::INFINITY);
        }
    }
}
