//! The clock, the events and the processes.

use super::provider::tokens_of;
use super::record::{EPOCH, Ending, Record};
use super::scenario::{Load, Scenario};
use super::server::Server;
use super::site::{Visit, reset};
use super::store::Store;
use forbear::call::{Call, Client, ClientCall, Failure, Head, Hooks, HostId, HostSettings, Input, Setup};
use forbear::fleet::Write;
use forbear::host::Cost;
use forbear::retry::Operation;
use forbear::run::{Item, Scheduler};
use std::collections::BTreeMap;

/// No scenario lasts so long, unless a call is stuck.
const STUCK_MS: f64 = 100.0 * 864e5;

pub enum Event {
    Start,
    Timer,
    Woken,
    AtServer {
        attempt: u32,
        request: usize,
    },
    AtStore(String, Option<Write>),
    /// The result of a request or an exchange.
    Result(Input),
    RobotsFetched,
    Abort,
    Vanish,
    Freeze,
}

pub struct Process {
    pub client: Client,
    /// Of its collection, if it has one.
    pub scheduler: Scheduler,
    /// Its clock minus the world's.
    pub clock_offset: f64,
    pub frozen_until: f64,
    /// One for each of the server's hosts.
    pub traffic: Vec<Traffic>,
    pub has_robots: bool,
    pub has_lost_calls: bool,
    pub is_killed: bool,
}

/// What one process has going on at one host.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    /// The client's number for the host.
    pub number: Option<usize>,
    /// The requests of calls that are alive.
    pub in_flight: u32,
    /// The end of the pauses that the process met itself.
    pub paused_until: f64,
    /// The job whose GET is the canary, and the attempt that it succeeded in.
    pub canary: (usize, u32),
}

pub struct Job {
    pub process: usize,
    pub call: Call,
    pub route: ClientCall,
    pub item: Option<Item>,
    pub visit: Visit,
    /// These count its timers and its actions. The events of an earlier one are void.
    pub timer: u32,
    pub work: u32,
    pub is_in_flight: bool,
    /// Where its latest request went, if that was a canary.
    pub canary_host: Option<usize>,
    ending: Option<Ending>,
}

pub struct World<'a> {
    pub scenario: &'a Scenario,
    pub now: f64,
    pub rng: fastrand::Rng,
    pub processes: Vec<Process>,
    pub jobs: Vec<Job>,
    pub record: Record,
    pub kill_sender_after: f64,
    server: Server,
    /// By key.
    store: BTreeMap<String, Store>,
    /// The jobs that a pool's workers have taken.
    taken: usize,
    /// By time and then by order of scheduling: the job, the timer or action that the event belongs to, and the event.
    events: BTreeMap<(u64, u64), (usize, u32, Event)>,
    scheduled: u64,
}

impl<'a> World<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let mut rng = fastrand::Rng::with_seed(scenario.seed);
        let process = |index| {
            let mut client = Client::default();
            (client.has_store, client.obeys_robots) = (scenario.store.is_some(), scenario.site.robots.is_some());
            Process {
                client,
                scheduler: Scheduler::new(scenario.callers, None),
                clock_offset: if index == 0 { 0.0 } else { rng.f64() * 60_000.0 },
                frozen_until: 0.0,
                traffic: vec![Traffic::default(); scenario.server.hosts],
                has_robots: false,
                has_lost_calls: false,
                is_killed: false,
            }
        };
        let job = |job| Job {
            process: 0,
            call: Call::new(Operation::new(scenario.policy.clone(), 0.0), Hooks::default()),
            route: ClientCall::new(job, 0.0, Setup::default()),
            item: None,
            visit: Visit::default(),
            timer: 0,
            work: 0,
            is_in_flight: false,
            canary_host: None,
            ending: None,
        };
        Self {
            scenario,
            now: 0.0,
            processes: (0..scenario.processes).map(process).collect(),
            rng,
            jobs: (0..scenario.jobs as u32).map(job).collect(),
            record: Record::default(),
            kill_sender_after: scenario.kill_sender_after,
            server: scenario.server.clone(),
            store: BTreeMap::new(),
            taken: 0,
            events: BTreeMap::new(),
            scheduled: 0,
        }
    }

    pub fn run(mut self) -> Record {
        let Scenario { jobs, processes, load, .. } = *self.scenario;
        match load {
            Load::Pool(workers) => (0..workers * processes).for_each(|worker| self.take_job(worker % processes, 0.0)),
            Load::Arrivals(rate) => {
                (0..jobs).for_each(|job| self.take_job(job % processes, job as f64 * 1000.0 / rate))
            }
            Load::Collect => {
                for job in 0..jobs {
                    self.processes[job % processes].scheduler.add(&self.scenario.server.origin_of(job), job as u32);
                }
                (0..processes).for_each(|process| self.start_items(process));
            }
        }
        while let Some(((micros, _), (job, serial, event))) = self.events.pop_first() {
            if matches!(event, Event::Timer) && (serial != self.jobs[job].timer || self.jobs[job].ending.is_some()) {
                continue;
            }
            self.now = self.now.max(micros as f64 / 1000.0);
            assert!(self.now < STUCK_MS, "job {job} is stuck");
            self.dispatch(job, serial, event);
        }
        for process in self.processes.iter().filter(|process| !process.has_lost_calls) {
            for stats in process.client.hosts().map(|host| host.model.status().stats(self.now + process.clock_offset)) {
                assert_eq!((stats.in_flight, stats.queued), (0, 0), "a permit or a place was left behind");
            }
            assert!(process.scheduler.is_empty(), "an item was left behind");
        }
        Record { endings: self.jobs.iter().map(|job| job.ending.expect("every call ends")).collect(), ..self.record }
    }

    pub fn schedule(&mut self, job: usize, after_ms: f64, event: Event) {
        let serial = if matches!(event, Event::Timer) { self.jobs[job].timer } else { self.jobs[job].work };
        self.schedule_at(job, serial, self.now + after_ms, event);
    }

    /// Sets the call's one timer, which fires 1 to 4 ms late, and now and then after a stall of the event loop.
    pub fn set_timer(&mut self, job: usize, after_ms: f64) {
        if after_ms.is_finite() {
            let lateness = 1.0 + 3.0 * self.rng.f64();
            if self.rng.f64() < 0.002 {
                let until = self.now + 30.0 * self.rng.f64();
                self.process(job).frozen_until = self.process(job).frozen_until.max(until);
            }
            self.schedule(job, after_ms.max(0.0) + lateness, Event::Timer);
        }
    }

    pub fn clock(&self, job: usize) -> f64 {
        self.now + self.processes[self.jobs[job].process].clock_offset
    }

    pub fn host(&mut self, job: usize) -> HostId {
        let (now, settings) = (self.clock(job), HostSettings { limits: self.scenario.limits, ..Default::default() });
        let origin = self.scenario.server.origin_of(job);
        self.process(job).client.find_or_add(&origin, false, settings, now)
    }

    pub fn traffic(&mut self, job: usize) -> &mut Traffic {
        let host = self.jobs[job].canary_host.unwrap_or(job % self.scenario.server.hosts);
        &mut self.process(job).traffic[host]
    }

    pub fn process(&mut self, job: usize) -> &mut Process {
        self.job_and_process(job).1
    }

    pub fn job_and_process(&mut self, job: usize) -> (&mut Job, &mut Process) {
        let job = &mut self.jobs[job];
        let process = &mut self.processes[job.process];
        (job, process)
    }

    pub fn end(&mut self, job: usize, ending: Ending) {
        self.record.elapsed_ms = self.now;
        let (state, process) = self.job_and_process(job);
        assert!(state.ending.replace(ending).is_none(), "job {job} ended twice");
        let (index, is_killed) = (state.process, process.is_killed);
        if let Some(item) = state.item.take() {
            item.finish(&mut process.scheduler);
            process.scheduler.release();
            self.start_items(index);
        } else if matches!(self.scenario.load, Load::Pool(_)) && !is_killed {
            self.take_job(index, 0.1);
        }
    }

    pub fn start_items(&mut self, process: usize) {
        while let Some(item) = Item::next(&mut self.processes[process].scheduler) {
            let job = item.number as usize;
            self.jobs[job].item = Some(item);
            self.add_job(job, process, 0.1);
        }
    }

    pub fn store_leg_ms(&mut self) -> f64 {
        self.scenario.store.as_ref().map_or(0.0, |store| store.round_trip_ms) * (0.4 + 0.2 * self.rng.f64())
    }

    fn take_job(&mut self, process: usize, after_ms: f64) {
        if self.taken < self.jobs.len() {
            self.taken += 1;
            self.add_job(self.taken - 1, process, after_ms);
        }
    }

    fn add_job(&mut self, job: usize, process: usize, after_ms: f64) {
        self.jobs[job].process = process;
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

    fn schedule_at(&mut self, job: usize, serial: u32, at: f64, event: Event) {
        self.scheduled += 1;
        self.events.insert(((at * 1000.0).ceil() as u64, self.scheduled), (job, serial, event));
    }

    fn dispatch(&mut self, job: usize, serial: u32, event: Event) {
        let frozen_until = self.process(job).frozen_until;
        match event {
            Event::AtServer { attempt, request } => self.serve(job, serial, attempt, request),
            Event::AtStore(key, write) => {
                let setup = self.scenario.store.as_ref().expect("only a fleet syncs");
                if let Some(reply) = self.store.entry(key).or_default().exchange(setup, write, self.now) {
                    let back = self.now + self.store_leg_ms();
                    self.schedule_at(job, serial, back, Event::Result(Input::Stored(reply)));
                }
            }
            Event::RobotsFetched => self.settle_robots(job),
            _ if self.jobs[job].ending.is_some() => {}
            _ if self.process(job).is_killed => self.vanish(job),
            // Events are ordered by whole microseconds.
            _ if self.now + 1e-3 < frozen_until => self.schedule_at(job, serial, frozen_until, event),
            Event::Start => self.start(job),
            Event::Freeze => self.process(job).frozen_until = self.now + 30_000.0 * self.rng.f64().powi(2),
            Event::Vanish => self.vanish(job),
            Event::Abort => self.drive(job, Input::Aborted),
            Event::Woken => self.drive(job, Input::Woken),
            Event::Timer => self.drive(job, Input::Timer),
            Event::Result(mut input) if serial == self.jobs[job].work => {
                if let Input::Response(head) = &mut input {
                    self.shape_response(job, head);
                }
                self.drive(job, input)
            }
            Event::Result(_) => {}
        }
    }

    fn start(&mut self, job: usize) {
        let Scenario { states_cost, priorities, is_observed, site, .. } = *self.scenario;
        let (now, mut cost) = (self.clock(job), Cost::UNSTATED);
        if states_cost {
            cost.set("tokens", tokens_of(job));
        }
        let (priority, (record, transfer)) = ((job % priorities) as f64, site.reading());
        let target = self.first_target(job);
        let (state, process) = self.job_and_process(job);
        state.call.operation.restart_budget(now);
        state.route = ClientCall::new(
            job as u32,
            now,
            Setup { cost, priority, is_observed, record, transfer, has_real_clock: true, ..Setup::default() },
        );
        state.route.set_target(target, &mut process.client);
        self.drive(job, Input::Done);
    }

    fn serve(&mut self, job: usize, serial: u32, attempt: u32, request: usize) {
        let response = self.server.respond(self.record.requests[request].job, attempt, self.now, &mut self.rng);
        (self.record.requests[request].status, self.record.requests[request].ms) = (response.status, response.after_ms);
        if response.after_ms.is_finite() {
            let at = self.now + response.after_ms;
            let input = match response.status {
                0 => Input::Error(Box::new(Failure { error: reset(), ..Default::default() })),
                status => {
                    Input::Response(Head { status, headers: response.headers, received_at: (EPOCH + at).floor() })
                }
            };
            self.schedule_at(job, serial, at, Event::Result(input));
        }
    }
}

impl Scenario {
    pub fn run(&self) -> Record {
        World::new(self).run()
    }

    pub fn runs(&self, seeds: u64) -> impl Iterator<Item = Record> {
        (0..seeds).map(|seed| Self { seed, ..self.clone() }.run())
    }
}
