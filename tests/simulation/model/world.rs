//! The clock, the events and the processes.

use super::call::{Call, Stage};
use super::store::Store;
use super::{Ending, Load, Record, Scenario, Server};
use forbear::host::{Host, Reply, Write};
use forbear::retry::Assessment;
use std::collections::BTreeMap;

/// No scenario lasts so long, unless a call is stuck.
const STUCK_MS: f64 = 100.0 * 864e5;

/// As in the rotation of a real collection.
const APPROACHING: usize = 8;

pub enum Event {
    Start,
    Timer,
    Woken,
    AtServer { attempt: u32, request: usize },
    Response(Assessment),
    AtStore(Option<Write>),
    Reply(Option<Reply>),
    Abort,
    Vanish,
    Freeze,
}

pub struct Process {
    pub host: Host,
    /// Its clock minus the world's.
    pub clock_offset: f64,
    pub frozen_until: f64,
    /// The slots held by calls that are alive.
    pub slots: u32,
    /// The end of the pauses that it met itself.
    pub paused_until: f64,
    pub has_lost_calls: bool,
    pub is_killed: bool,
}

pub struct World<'a> {
    pub scenario: &'a Scenario,
    pub now: f64,
    pub rng: fastrand::Rng,
    pub server: Server,
    pub store: Store,
    pub processes: Vec<Process>,
    pub calls: Vec<Call>,
    pub record: Record,
    pub kill_sender_after: f64,
    /// By time and then by order of scheduling: the job, the step of it that the event belongs to, and the event.
    events: BTreeMap<(u64, u64), (usize, u32, Event)>,
    scheduled: u64,
}

impl<'a> World<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let mut rng = fastrand::Rng::with_seed(scenario.seed);
        let process = |index| Process {
            host: Host::new(scenario.limits, scenario.store.is_some()),
            clock_offset: if index == 0 { 0.0 } else { rng.f64() * 60_000.0 },
            frozen_until: 0.0,
            slots: 0,
            paused_until: 0.0,
            has_lost_calls: false,
            is_killed: false,
        };
        Self {
            scenario,
            now: 0.0,
            processes: (0..scenario.processes).map(process).collect(),
            rng,
            server: scenario.server.clone(),
            store: Store::default(),
            calls: Vec::new(),
            record: Record::default(),
            kill_sender_after: scenario.kill_sender_after,
            events: BTreeMap::new(),
            scheduled: 0,
        }
    }

    pub fn run(mut self) -> Record {
        let Scenario { jobs, processes, load, .. } = *self.scenario;
        match load {
            Load::Pool(workers) => (0..workers * processes).for_each(|worker| self.add_job(worker % processes, 0.0)),
            Load::Collect => (0..APPROACHING * processes).for_each(|item| self.add_job(item % processes, 0.0)),
            Load::Arrivals(rate) => (0..jobs).for_each(|job| self.add_job(job % processes, job as f64 * 1000.0 / rate)),
        }
        while let Some(((micros, _), (job, step, event))) = self.events.pop_first() {
            self.now = self.now.max(micros as f64 / 1000.0);
            assert!(self.now < STUCK_MS, "job {job} is stuck");
            self.dispatch(job, step, event);
        }
        for process in self.processes.iter().filter(|process| !process.has_lost_calls) {
            let stats = process.host.stats(self.now + process.clock_offset);
            assert_eq!((stats.in_flight, stats.queued), (0, 0), "a slot or a place was left behind");
        }
        let ending = |call: &Call| call.ending.expect("every call ends");
        Record { endings: self.calls.iter().map(ending).collect(), ..self.record }
    }

    pub fn schedule(&mut self, job: usize, after_ms: f64, event: Event) {
        self.schedule_step(job, self.calls[job].step, self.now + after_ms, event);
    }

    /// Sets the call's one timer, which fires 1 to 4 ms late, and now and then after a stall of the event loop.
    pub fn set_timer(&mut self, job: usize, after_ms: f64) {
        if after_ms.is_finite() {
            let (lateness, process) = (1.0 + 3.0 * self.rng.f64(), self.calls[job].process);
            if self.rng.f64() < 0.002 {
                let process = &mut self.processes[process];
                process.frozen_until = process.frozen_until.max(self.now + 30.0 * self.rng.f64());
            }
            self.schedule(job, after_ms.max(0.0) + lateness, Event::Timer);
        }
    }

    /// Calls the job's host with the process's time and a random number, and delivers the wakeups.
    pub fn host<T>(&mut self, job: usize, act: impl FnOnce(&mut Host, f64, f64) -> T) -> T {
        let (index, now, random) = (self.calls[job].process, self.clock(job), self.rng.f64());
        let result = act(&mut self.processes[index].host, now, random);
        while let Some(task) = self.processes[index].host.next_wakeup() {
            self.schedule(task as usize, 0.0, Event::Woken);
        }
        result
    }

    pub fn clock(&self, job: usize) -> f64 {
        self.now + self.processes[self.calls[job].process].clock_offset
    }

    pub fn process(&mut self, job: usize) -> &mut Process {
        &mut self.processes[self.calls[job].process]
    }

    pub fn end(&mut self, job: usize, ending: Ending) {
        assert!(self.calls[job].ending.replace(ending).is_none(), "job {job} ended twice");
        self.calls[job].enter(Stage::Ended);
        self.record.elapsed_ms = self.now;
        self.arrive(job);
        if matches!(self.scenario.load, Load::Pool(_)) && !self.process(job).is_killed {
            self.add_job(self.calls[job].process, 0.1);
        }
    }

    /// An item of a collection has had its first turn, or has ended without one, which makes room for the next.
    pub fn arrive(&mut self, job: usize) {
        if !std::mem::replace(&mut self.calls[job].has_started, true) {
            self.add_job(self.calls[job].process, 0.1);
        }
    }

    fn add_job(&mut self, process: usize, after_ms: f64) {
        let job = self.calls.len();
        if job == self.scenario.jobs {
            return;
        }
        self.calls.push(Call::new(self.scenario, process));
        self.schedule(job, after_ms, Event::Start);
        let chaos = self.scenario.chaos;
        for (chance, event) in
            [(chaos.abort, Event::Abort), (chaos.vanish, Event::Vanish), (chaos.freeze, Event::Freeze)]
        {
            if self.rng.f64() < chance {
                let delay = 3000.0 * self.rng.f64().powi(4);
                self.schedule(job, after_ms + 0.01 + delay, event);
            }
        }
    }

    fn schedule_step(&mut self, job: usize, step: u32, at: f64, event: Event) {
        self.scheduled += 1;
        self.events.insert(((at * 1000.0).ceil() as u64, self.scheduled), (job, step, event));
    }

    fn dispatch(&mut self, job: usize, step: u32, event: Event) {
        let frozen_until = self.process(job).frozen_until;
        match event {
            Event::AtServer { attempt, request } => self.serve(job, step, attempt, request),
            Event::AtStore(write) => {
                let setup = self.scenario.store.as_ref().expect("only a fleet syncs");
                if let Some(reply) = self.store.exchange(setup, write, self.now) {
                    let back = self.now + self.store_leg_ms();
                    self.schedule_step(job, step, back, Event::Reply(reply));
                }
            }
            _ if self.calls[job].ending.is_some() => {}
            _ if self.process(job).is_killed => self.vanish(job),
            _ if self.now < frozen_until => self.schedule_step(job, step, frozen_until, event),
            Event::Freeze => self.process(job).frozen_until = self.now + 30_000.0 * self.rng.f64().powi(2),
            Event::Vanish => self.vanish(job),
            Event::Abort => self.abort(job),
            event if step == self.calls[job].step => self.advance(job, event),
            _ => {}
        }
    }

    fn serve(&mut self, job: usize, step: u32, attempt: u32, request: usize) {
        let response = self.server.respond(job, attempt, self.now, &mut self.rng);
        self.record.requests[request].status = response.status;
        if response.after_ms.is_finite() {
            let at = self.now + response.after_ms;
            let assessment = self.calls[job].assess(&response, at);
            self.schedule_step(job, step, at, Event::Response(assessment));
        }
    }

    pub fn store_leg_ms(&mut self) -> f64 {
        self.scenario.store.as_ref().map_or(0.0, |store| store.round_trip_ms) * (0.4 + 0.2 * self.rng.f64())
    }
}
