//! What a client's call keeps between steps, and what its driver tells it and asks of it.

use super::body_permit::BodyPermit;
use super::completion::Completion;
use super::explanation::Circumstances;
use super::hosts::{Client, HostEntry, HostId};
use super::machine::Sign;
use super::target::Target;
use super::timeline::Timeline;
use super::turn::{Admission, RequestHooks};
use crate::call::body::{
    Asked, BodyPlan, Progress, RecordReading, RecordRules, ResponseFacts, SpeedCheck, TransferLimits,
};
use crate::call::input::Head;
use crate::call::request::RedirectRules;
use crate::headers::{Announcement, Ceiling};
use crate::host::{Cost, Demand, Ticket};

/// The options of a call that only a client has.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub has_before_attempt: bool,
    pub has_before_send: bool,
    pub is_observed: bool,
    /// Whether its time passes evenly. A jump of the caller's own clock does not mean that the process stood still.
    pub has_real_clock: bool,
    /// `None` if the caller wants the response itself.
    pub record: Option<RecordRules>,
    pub transfer: TransferLimits,
    pub cost: Cost,
    pub priority: f64,
    pub redirects: RedirectRules,
    pub is_item: bool,
    /// The client's own call for a robots.txt, which is no operation of the caller's.
    pub is_for_robots: bool,
    /// For `client.run`, whose requests are made by a function of the caller's.
    pub is_adapter: bool,
    pub peeking: Peeking,
}

/// Which failures' bodies a call looks into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Peeking {
    /// Its driver has no bodies to show.
    #[default]
    Never,
    /// Those in which a known server states its wait.
    Refusals,
    /// All, for `waitHint`.
    Failures,
}

/// How a call's latest attempt failed.
#[derive(Clone, Copy, Debug)]
pub struct Setback {
    pub at: f64,
    /// Whether a limiter may have refused it.
    pub is_refusal: bool,
    /// Since when the retry has been held without a break.
    pub held_since: Option<f64>,
    /// For a 403 that is not yet known to be a block, the time by which it is taken for the page's own.
    pub forbidden_by: Option<f64>,
}

/// An attempt that got no answer, until it is known whose failure that was.
#[derive(Clone, Copy, Debug)]
pub struct Silence {
    pub sign: Sign,
    pub sent_at: f64,
    pub failed_at: f64,
    /// Whether the call has begun to wait for that.
    pub is_waiting: bool,
}

/// What a call has to do with the machine that it runs on.
#[derive(Debug, Default)]
pub struct Local {
    /// Of the latest error.
    pub sign: Sign,
    pub silence: Option<Silence>,
    /// The host to which it has sent a canary to test this machine's network, and its permit there.
    pub canary: Option<(usize, Ticket)>,
    /// While `beforeSend` runs for that canary, the time that the canary will have.
    pub canary_ms: Option<f64>,
    /// Whether its next request is the machine's probe, and whether it is among those to be woken after one.
    pub is_probe: bool,
    pub is_listed: bool,
    /// Whether its latest attempt was not counted.
    pub is_uncounted: bool,
    /// Whether any of its attempts has failed because of the machine.
    pub has_met_trouble: bool,
    pub holds_permit: bool,
    pub has_real_clock: bool,
    /// The times of this step and of the one before.
    pub stepped_at: f64,
    pub stepped_before: f64,
}

/// A call's place or turn at a scope.
#[derive(Debug)]
pub struct ScopeTurn {
    /// The scope's number among the client's hosts.
    pub number: usize,
    pub admission: Admission,
    pub ticket: Option<Ticket>,
    /// The scope's epoch when it gave the turn. The turn is void once that has changed.
    pub granted_in: Option<f64>,
}

#[derive(Debug)]
pub struct ClientCall {
    pub(super) task: u32,
    pub(super) is_for_robots: bool,
    pub(super) is_adapter: bool,
    /// Whether the cache has the response, so that the next request takes no turn and is no attempt.
    pub is_cached: bool,
    pub(super) demand: Demand,
    /// The caller's request; `None` until it has been prepared.
    pub(super) first: Option<Target>,
    /// Where this attempt has been redirected to, and how often.
    pub(super) hop: Option<Target>,
    pub(super) redirects: u32,
    /// How long the requests that led there took.
    pub(super) redirected_ms: f64,
    pub redirect_rules: RedirectRules,
    /// Where the latest response leads, or where it came from if the runtime followed a redirect.
    pub(super) next: Option<Target>,
    pub(super) ticket: Option<Ticket>,
    /// When the request in flight left. A permit is held from its turn, which may be earlier.
    pub(super) sent_at: f64,
    /// Whether that request is given up early if it seems to hang.
    pub(super) is_shortened: bool,
    pub(super) transfer: TransferLimits,
    /// Of that request, if the least speed holds for it.
    pub(super) upload: Option<(SpeedCheck, Progress)>,
    /// Whether the transport has refused its address, so that nothing was sent.
    pub(super) is_address_refused: bool,
    /// Whether the latest error was a fault of the caller's own code.
    pub(super) met_bug: bool,
    /// The quotas and the ceiling of the latest response.
    pub(super) announced: Vec<Announcement>,
    pub(super) ceiling: Option<Ceiling>,
    pub(super) peeking: Peeking,
    /// The response whose body is being looked into, and whether that reading is over.
    pub(super) peeked: Option<Box<(Head, bool)>>,
    /// For the driver, which must release it.
    pub body_permit: Option<Box<BodyPermit>>,
    pub(super) admission: Admission,
    pub(super) scope: Option<Box<ScopeTurn>>,
    /// The round in which it has its turn at its site. It keeps that until its request has left.
    pub(super) round: Option<f64>,
    /// `None` until an attempt has failed.
    pub(super) setback: Option<Setback>,
    pub(super) local: Local,
    pub(super) completion: Completion,
    pub(super) timeline: Timeline,
    pub circumstances: Circumstances,
}

impl ClientCall {
    /// `task` is what `Event::Wake` will call it.
    pub fn new(task: u32, now: f64, setup: Setup) -> Self {
        let hooks = RequestHooks { before_attempt: setup.has_before_attempt, before_send: setup.has_before_send };
        let mut completion = Completion::default();
        completion.reading = setup.record.map(|rules| Box::new(RecordReading::new(rules, setup.transfer)));
        completion.asked.is_item = setup.is_item;
        Self {
            task,
            is_for_robots: setup.is_for_robots,
            is_adapter: setup.is_adapter,
            is_cached: false,
            demand: Demand { cost: setup.cost, priority: setup.priority, ..Demand::PLAIN },
            first: None,
            hop: None,
            redirects: 0,
            redirected_ms: 0.0,
            redirect_rules: if setup.is_for_robots { RedirectRules::ROBOTS } else { setup.redirects },
            next: None,
            ticket: None,
            sent_at: now,
            is_shortened: false,
            transfer: setup.transfer,
            upload: None,
            is_address_refused: false,
            met_bug: false,
            announced: Vec::new(),
            ceiling: None,
            peeking: setup.peeking,
            peeked: None,
            body_permit: None,
            admission: Admission::new(task, now, hooks),
            scope: None,
            round: None,
            setback: None,
            local: Local { stepped_at: now, has_real_clock: setup.has_real_clock, ..Local::default() },
            completion,
            timeline: Timeline::new(setup.is_observed),
            circumstances: Circumstances::default(),
        }
    }

    /// Must come before the call's first step.
    pub fn set_target(&mut self, target: Target, client: &mut Client) {
        if !self.is_for_robots {
            client.count(Some(&target.host), |counts| &mut counts.operations);
        }
        self.completion.asked.is_get = target.is_get();
        self.first = Some(target);
    }

    /// Tells the call where the latest response leads, or which other host it came from.
    pub fn redirect(&mut self, target: Target, client: &mut Client) {
        release(self.next.replace(target), client);
    }

    /// Takes a response with this status for a record too.
    pub fn accept(&mut self, status: u16) {
        self.completion.reading.iter_mut().for_each(|it| it.rules.accepted.push(status));
    }

    /// Whether a 202 would not be the item's last word, if the request `is_get`.
    pub fn polls(&self, is_get: bool) -> bool {
        self.reading().is_some_and(|it| it.polls(Asked { is_get, ..self.completion.asked }))
    }

    /// Whether the record came with such a 202.
    pub fn is_provisional(&self) -> bool {
        self.reading().is_some_and(|it| it.is_provisional)
    }

    /// Whether `note_response` must come before each response.
    pub fn wants_response(&self) -> bool {
        self.reading().is_some_and(RecordReading::wants_response)
    }

    pub fn note_response(&mut self, response: ResponseFacts) {
        if let Some(reading) = &mut self.completion.reading {
            reading.latest = response;
        }
    }

    /// Must come before a timer and a `Body`. `first` is of the response that the reading began with, if it may be cut.
    pub fn note_body(&mut self, progress: Progress, first: ResponseFacts) {
        if let Some(reading) = &mut self.completion.reading {
            (reading.progress, reading.first) = (progress, first);
        }
    }

    /// Must come before a timer. `progress` is asked only if the least speed holds for the request.
    pub fn note_upload(&mut self, progress: impl FnOnce() -> Progress) {
        if let Some((_, known)) = &mut self.upload {
            *known = progress();
        }
    }

    pub fn body_plan(&self) -> Option<&BodyPlan> {
        self.reading().map(|it| &it.plan)
    }

    /// The offset and the validator that the next request must carry, to continue a body.
    pub fn range(&self) -> Option<(f64, &str)> {
        self.reading()?.range()
    }

    fn reading(&self) -> Option<&RecordReading> {
        self.completion.reading.as_deref()
    }

    pub fn is_redirected(&self) -> bool {
        self.hop.is_some()
    }

    pub fn target(&self) -> Option<&Target> {
        self.hop.as_ref().or(self.first.as_ref())
    }

    pub fn host_id(&self) -> Option<&HostId> {
        self.target().map(|target| &target.host)
    }

    pub fn host<'a>(&self, client: &'a Client) -> Option<&'a HostEntry> {
        client.host(self.host_id()?)
    }

    /// The host or the scope that an exchange with the store is about.
    pub fn exchanging<'a>(&self, client: &'a Client) -> Option<&'a HostEntry> {
        let turn = self.scope.as_ref().filter(|turn| turn.admission.is_busy());
        turn.map_or(self.host(client), |turn| client.entry(turn.number))
    }

    /// Lets the client forget the hosts. A call that did not finish leaves its permit to expire.
    pub fn release_hosts(&mut self, client: &mut Client) {
        self.set_holds_permit(false, client);
        self.start_over(client);
        release(self.first.take(), client);
    }

    /// The host whose canary is being sent.
    pub fn canary_host(&self) -> Option<usize> {
        self.local.canary.map(|(host, _)| host).or(self.host_id().map(HostId::number))
    }

    pub(super) fn set_holds_permit(&mut self, holds: bool, client: &mut Client) {
        let held = std::mem::replace(&mut self.local.holds_permit, holds);
        client.stoppage.holders = (client.stoppage.holders + u32::from(holds)).saturating_sub(u32::from(held));
    }

    /// The next attempt begins with the caller's request again, since a redirect's target may not last.
    pub(super) fn start_over(&mut self, client: &mut Client) {
        (self.redirects, self.redirected_ms, self.is_cached, self.met_bug) = (0, 0.0, false, false);
        [self.hop.take(), self.next.take()].into_iter().for_each(|target| release(target, client));
    }

    pub(super) fn move_on(&mut self, client: &mut Client) {
        self.redirects += 1;
        release(std::mem::replace(&mut self.hop, self.next.take()), client);
    }

    pub(super) fn demand(&self) -> Demand {
        Demand { endpoint: self.target().map(|target| target.endpoint).unwrap_or_default(), ..self.demand }
    }
}

pub(super) fn release(target: Option<Target>, client: &mut Client) {
    target.into_iter().for_each(|target| client.release(target.host));
}
