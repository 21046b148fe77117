//! The attempt loop of src/js, as a state machine. It asserts what must hold in every run.

use super::record::Request;
use super::server::Response;
use super::world::{Event, World};
use super::{EPOCH, Ending, Load, Scenario};
use forbear::headers::{Headers, ResetUnit};
use forbear::host::{Caller, Exchange, Patience, RENEW_EVERY_MS, Reply, STORE_TIMEOUT_MS, Ticket, Turn};
use forbear::retry::{Assessment, Category, Dialect, Operation, Reason, Stop, Verdict};

const TIMEOUT: Assessment = Assessment::failure(Verdict::Temporary, Category::Timeout);

pub enum Stage {
    Asleep,
    Queued,
    /// With the assessment of the attempt that has news for the store, or else waiting for a turn.
    Syncing(Box<Exchange>, Option<Assessment>),
    Sent {
        at: f64,
        timeout_at: f64,
    },
    Ended,
}

pub struct Call {
    pub process: usize,
    /// Counts the changes of stage. Events that belong to an earlier one are void.
    pub step: u32,
    pub ending: Option<Ending>,
    stage: Stage,
    operation: Operation,
    since: f64,
    pub has_started: bool,
    patience: Patience,
    ticket: Option<Ticket>,
}

impl Call {
    pub fn new(scenario: &Scenario, process: usize) -> Self {
        Self {
            process,
            step: 0,
            ending: None,
            stage: Stage::Asleep,
            operation: Operation::new(scenario.policy.clone(), 0.0),
            since: 0.0,
            has_started: !matches!(scenario.load, Load::Collect),
            patience: Patience::Until(0.0),
            ticket: None,
        }
    }

    pub fn enter(&mut self, stage: Stage) -> Stage {
        self.step += 1;
        std::mem::replace(&mut self.stage, stage)
    }

    pub fn assess(&self, response: &Response, now: f64) -> Assessment {
        if response.status == 0 {
            return Assessment::failure(Verdict::Temporary, Category::Network);
        }
        let (headers, dialect) = (Headers(&response.headers), Dialect::Client(ResetUnit::Auto));
        Assessment::of_response(response.status, headers, (EPOCH + now).floor(), &self.operation.policy, dialect)
    }
}

impl World<'_> {
    pub fn advance(&mut self, job: usize, event: Event) {
        let now = self.clock(job);
        let call = &mut self.calls[job];
        match (&call.stage, event) {
            (_, Event::Start) => {
                call.since = now;
                call.operation.restart_budget(now);
                self.join(job);
            }
            (Stage::Asleep, Event::Timer) => self.join(job),
            (Stage::Queued, Event::Timer | Event::Woken) => self.poll(job),
            (Stage::Syncing(..), Event::Timer) => self.end_sync(job, None),
            (Stage::Syncing(..), Event::Reply(reply)) => self.end_sync(job, reply),
            (Stage::Sent { .. }, Event::Response(assessment)) => self.finish_attempt(job, assessment, true),
            (&Stage::Sent { at, timeout_at }, Event::Timer) if now >= timeout_at => {
                let had_a_chance =
                    call.operation.remaining_ms(now) > 0.0 || now - at >= call.operation.policy.budget_ms / 2.0;
                self.finish_attempt(job, TIMEOUT, had_a_chance);
            }
            (&Stage::Sent { timeout_at, .. }, Event::Timer) => {
                let (ticket, renew_at) = (call.ticket.unwrap(), now + RENEW_EVERY_MS);
                self.host(job, |host, now, _| host.renew(ticket, now));
                self.set_timer(job, renew_at.min(timeout_at) - now);
            }
            _ => {}
        }
    }

    pub fn abort(&mut self, job: usize) {
        self.stop(job, Stop::for_good(Reason::Aborted));
    }

    pub fn vanish(&mut self, job: usize) {
        self.release_slot(job);
        self.process(job).has_lost_calls = true;
        self.end(job, Ending::Vanished);
    }

    fn join(&mut self, job: usize) {
        let now = self.clock(job);
        let call = &mut self.calls[job];
        let budget_ms = call.operation.patience_ms(now);
        call.patience =
            if call.has_started { Patience::Until(now + budget_ms) } else { Patience::NotStarted { budget_ms } };
        let caller = self.caller(job);
        self.calls[job].ticket = self.host(job, |host, now, _| host.join(caller, now));
        match self.calls[job].ticket {
            Some(_) => self.poll(job),
            None => self.stop(job, Stop::for_now(Reason::QueueFull, 0.0)),
        }
    }

    fn caller(&self, job: usize) -> Caller {
        let Call { patience, since, ref operation, .. } = self.calls[job];
        Caller { task: job as u32, patience, attempts: operation.attempts(), since }
    }

    fn poll(&mut self, job: usize) {
        let (now, caller) = (self.clock(job), self.caller(job));
        let call = &mut self.calls[job];
        call.enter(Stage::Queued);
        if !call.has_started {
            call.operation.restart_budget(now);
        }
        if let Err(stop) = call.operation.check_limits(now) {
            return self.stop(job, stop);
        }
        let mut ticket = call.ticket.unwrap();
        let turn = self.host(job, |host, now, random| host.poll(&mut ticket, caller, now, random));
        self.calls[job].ticket = Some(ticket);
        self.record.polls += 1;
        let give_up_at = if let Patience::Until(at) = caller.patience { at } else { f64::INFINITY };
        match turn {
            Turn::Go => self.send(job),
            Turn::Sync => self.begin_sync(job, None),
            Turn::TooLate { eligible_at } => self.stop(job, Stop::for_now(Reason::Deferred, eligible_at - now)),
            Turn::Wait { .. } if now >= give_up_at => self.stop(job, Stop::for_now(Reason::Deferred, 0.0)),
            Turn::Wait { until } => {
                assert!(until.is_finite() && until > now, "a wait until {until} at {now}");
                self.set_timer(job, until.min(give_up_at) - now);
            }
        }
    }

    fn send(&mut self, job: usize) {
        let (now, world_now, concurrency) = (self.clock(job), self.now, self.scenario.limits.concurrency);
        let process = self.process(job);
        process.slots += 1;
        assert!(process.slots <= concurrency, "{} requests in flight", process.slots);
        assert!(world_now >= process.paused_until, "a request inside a known pause");
        self.arrive(job);
        let call = &mut self.calls[job];
        let timeout_at = now + call.operation.begin_attempt(now).unwrap_or(call.operation.remaining_ms(now));
        let renew_at = now + RENEW_EVERY_MS;
        call.enter(Stage::Sent { at: now, timeout_at });
        let (attempt, request) = (call.operation.attempts(), self.record.requests.len());
        self.record.requests.push(Request { at: self.now, job, status: 0 });
        // Requests on different connections overtake each other.
        let travel_ms = 0.2 + self.rng.f64();
        self.schedule(job, travel_ms, Event::AtServer { attempt, request });
        self.set_timer(job, renew_at.min(timeout_at) - now);
        if self.now >= self.kill_sender_after {
            (self.process(job).is_killed, self.kill_sender_after) = (true, f64::INFINITY);
        }
    }

    fn finish_attempt(&mut self, job: usize, assessment: Assessment, is_reported: bool) {
        if let Some(hint) = assessment.hint_ms {
            let end = self.now + hint;
            self.record.pauses.push((self.now, end));
            self.process(job).paused_until = self.process(job).paused_until.max(end - 1e-3);
        }
        let ticket = self.calls[job].ticket.unwrap();
        if is_reported {
            self.host(job, |host, now, random| host.report(ticket, &assessment, now, random));
        }
        self.leave(job);
        self.calls[job].operation.record(&assessment);
        self.share_news(job, assessment);
    }

    fn share_news(&mut self, job: usize, assessment: Assessment) {
        let has_time = self.calls[job].operation.remaining_ms(self.clock(job)) > 0.0;
        if has_time && self.host(job, |host, now, _| host.wants_sync(now)) {
            self.begin_sync(job, Some(assessment));
        } else {
            self.decide(job, assessment);
        }
    }

    fn decide(&mut self, job: usize, assessment: Assessment) {
        let (closed_for, now, random) = self.host(job, |host, now, random| (host.closed_for(now), now, random));
        let operation = &self.calls[job].operation;
        match operation
            .check_retry(&assessment)
            .and_then(|()| operation.plan_wait(&assessment, closed_for, now, random))
        {
            Ok(wait) => {
                self.calls[job].enter(Stage::Asleep);
                self.set_timer(job, wait);
            }
            Err(stop) => self.stop(job, stop),
        }
    }

    fn begin_sync(&mut self, job: usize, news: Option<Assessment>) {
        let exchange = self.host(job, |host, now, random| host.begin_sync(now, random));
        let (write, leg_ms) = (exchange.write.clone(), self.store_leg_ms());
        self.calls[job].enter(Stage::Syncing(Box::new(exchange), news));
        self.record.round_trips += 1;
        self.schedule(job, leg_ms, Event::AtStore(write));
        let remaining = self.calls[job].operation.remaining_ms(self.clock(job));
        self.set_timer(job, STORE_TIMEOUT_MS.min(remaining / 2.0));
    }

    fn end_sync(&mut self, job: usize, reply: Option<Reply>) {
        let Stage::Syncing(exchange, news) = self.calls[job].enter(Stage::Queued) else { unreachable!() };
        let fault = self.host(job, |host, now, _| host.end_sync(*exchange, reply, now));
        self.record.store_faults.extend(fault);
        match news {
            Some(assessment) => self.share_news(job, assessment),
            None => self.poll(job),
        }
    }

    fn release_slot(&mut self, job: usize) {
        if matches!(self.calls[job].enter(Stage::Asleep), Stage::Sent { .. }) {
            self.process(job).slots -= 1;
        }
    }

    fn leave(&mut self, job: usize) {
        self.release_slot(job);
        if let Some(ticket) = self.calls[job].ticket.take() {
            self.host(job, |host, now, _| host.leave(ticket, now));
        }
    }

    fn stop(&mut self, job: usize, stop: Stop) {
        self.leave(job);
        let outcome = self.calls[job].operation.outcome(stop, self.clock(job));
        assert!(outcome.attempts <= self.scenario.policy.attempts);
        self.end(job, Ending::Settled { at: self.now, outcome });
    }
}
