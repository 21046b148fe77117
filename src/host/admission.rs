//! Whose turn it is at one host. Only the next waiter keeps a timer for the turn; the rest sleep until they are woken.
//!
//! Each attempt does `join`, `poll` until `Turn::Go`, `report` and `leave`, and drains `next_wakeup` after each.
//! Only this file changes a host. Whatever merely reads one takes its `Status`.

use super::caller::{Caller, WaitLimit};
use super::control::Finding;
use super::coordinator::{Coordinator, STORE_TIMEOUT_MS, Waiting};
use super::demand::Need;
use super::departures::Departures;
use super::latency::Latency;
use super::limits::Limits;
use super::meters::KnownLimits;
use super::observer::Observer;
use super::queue::{Place, Queue};
use super::quota_view::QuotaView;
use super::report::Report;
use super::selection::{Choice, Head};
use super::signal::Signal;
use super::spacing;
use super::state::State;
use super::status::Status;
use super::ticket::{Ticket, Turn};
use super::time::NEVER;
use crate::headers::{Announcement, REQUESTS};
use crate::retry::Assessment;

/// How often a permit's holder calls `Host::renew`.
pub const RENEW_EVERY_MS: f64 = 1000.0;

/// One late heartbeat is no cause for suspicion.
const PERMIT_LEASE_MS: f64 = 1.5 * RENEW_EVERY_MS;

/// Clients that got the same hint come back spread over this share of it, and at most over this long.
const RELEASE_SPREAD: f64 = 0.02;
const LONGEST_RELEASE_SPREAD_MS: f64 = 1000.0;
/// Those ahead of a waiter may die, so it looks up this often, and later by up to `WATCH_PER_WAITER_MS` for each call
/// in the queue. A queue of any length then makes at most a thousand such polls a second.
const WATCH_MS: f64 = 1000.0;
const WATCH_PER_WAITER_MS: f64 = 2.0;

/// In an outage, one probe in so many is the canary.
const CANARY_EVERY_PROBES: f64 = 4.0;

/// What the next waiter is to do, and when.
#[derive(Clone, Copy)]
struct Step {
    place: Place,
    at: f64,
    /// If not, it makes an exchange with the store.
    may_send: bool,
}

#[derive(Debug)]
pub struct Host<C> {
    limits: Limits,
    state: State,
    queue: Queue,
    /// Room for `choose` to work in.
    heads: Vec<Head>,
    quotas: QuotaView,
    observer: Observer,
    departures: Departures,
    link: Option<Box<C>>,
    turned_away_at: f64,
    /// When the youngest operation began.
    youngest: f64,
    /// The waiter that is asking the store for everyone.
    asker: Place,
}

impl<C: Coordinator> Host<C> {
    pub fn with_coordinator(limits: Limits, coordinator: Option<C>) -> Self {
        Self {
            limits,
            state: State::NEW,
            queue: Queue::EMPTY,
            heads: Vec::new(),
            quotas: QuotaView::default(),
            observer: Observer::new(&limits),
            departures: Departures::NONE,
            link: coordinator.map(Box::new),
            turned_away_at: NEVER,
            youngest: NEVER,
            asker: Place::NOWHERE,
        }
    }

    pub fn status(&self) -> Status<'_, C> {
        let Self { limits, state, queue, quotas, observer, departures, link, .. } = self;
        Status { limits, state, queue, quotas, observer, departures, link: link.as_deref() }
    }

    pub fn set_limits(&mut self, limits: Limits, now: f64) {
        if limits == self.limits {
            return;
        }
        match &mut self.observer.controller {
            Some(_) if limits.adaptive && limits.concurrency == self.limits.concurrency => {}
            Some(controller) if limits.adaptive => controller.start_concurrency_from(limits.first_concurrency()),
            controller => *controller = Observer::new(&limits).controller,
        }
        self.limits = limits;
        if let Some(link) = &mut self.link {
            link.drop_turns();
        }
        self.drop_unwanted_state();
        self.wake_next(now);
    }

    pub fn set_coordinator(&mut self, coordinator: Option<C>, now: f64) {
        self.link = coordinator.map(Box::new);
        self.wake_next(now);
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Gives the departure time of a request whose caller was slow after getting its turn. It counts against the known
    /// limits from then, and not from its turn.
    pub fn book_departure(&mut self, ticket: Ticket, now: f64) -> f64 {
        self.departures.last_booked =
            now.max(self.departures.last_booked + spacing::interval_ms(&self.state, &self.limits));
        let (need, spaced) =
            (self.quotas.need(&ticket.demand, &self.state), self.departures.last_booked - spacing::LATENESS_MS);
        self.state.meters.postpone(&need, &self.limits.known, (ticket.since, spaced), now)
    }

    /// The heartbeat of a permit's holder. False if the ticket is for no permit.
    pub fn renew(&mut self, ticket: Ticket, now: f64) -> bool {
        self.lease(ticket, now + PERMIT_LEASE_MS)
    }

    /// Lets a permit's holder stay silent until a time. False if the ticket is for no permit.
    pub fn lease(&mut self, ticket: Ticket, until: f64) -> bool {
        let is_held = self.queue.has_permit(ticket.place);
        if is_held {
            self.queue.expect(ticket.place, until);
        }
        is_held
    }

    /// Lets no request leave until this one has been reported, or at the latest until a time.
    pub fn wait_for_report(&mut self, ticket: Ticket, until: f64) {
        let Self { departures, queue, .. } = self;
        departures.unread_refusals.retain(|(place, _)| *place != ticket.place && queue.is_unanswered(*place));
        departures.unread_refusals.push((ticket.place, until));
    }

    /// Counts requests that left before these limits were known.
    pub fn charge_earlier(&mut self, requests: f64, limits: &KnownLimits, now: f64) {
        let mut need = Need::PLAIN;
        need.cost.set(REQUESTS, requests);
        self.state.meters.charge_known(&need, limits, now, 0.0);
    }

    pub fn is_unanswered(&self, ticket: Ticket) -> bool {
        self.queue.is_unanswered(ticket.place)
    }

    /// Takes in what an attempt met, at its headers or its error. The permit is still held.
    pub fn report(
        &mut self,
        ticket: Ticket,
        assessment: &Assessment,
        announced: &[Announcement],
        now: f64,
        random: f64,
    ) {
        self.queue.note_answer(ticket.place);
        // The event loop has turned since this request left.
        self.queue.sweep(ticket.since, now);
        let before = self.status().closure(&Need::PLAIN, now);
        let was_main = self.quotas.need(&ticket.demand, &self.state).is_main();
        let (scope, readings) = self.quotas.read(&ticket, (assessment, announced), &self.state, now);
        let clock_doubt_ms = self.link.as_ref().map_or(0.0, |link| link.clock_doubt_ms());
        // A spent quota of one part of an API holds only that part.
        let is_for_all = !assessment.is_hint_implied
            || !self.limits.adaptive
            || self.quotas.scopes.is_whole_host(scope)
            || self.state.meters.is_full(now);
        if let Some(hint) = assessment.hint_ms.filter(|hint| is_for_all && now + hint > self.state.paused_until) {
            self.state.pause(now + hint + clock_doubt_ms, now);
            self.departures.release_delay_ms = random * (hint * RELEASE_SPREAD).min(LONGEST_RELEASE_SPREAD_MS);
        }
        let mut report = Report {
            signal: Signal::of(assessment),
            finding: Finding::Nothing,
            is_in_cut: ticket.is_in_cut,
            sent_at: ticket.since,
            at: now,
            scope,
            was_main,
            quota: assessment.quota,
            readings,
            clock_doubt_ms,
        };
        // At a host that a fleet has to pace, other processes most likely have calls waiting.
        let waiting = self.queue.waiting() + u32::from(self.link.is_some() && self.state.pace.exists());
        self.observer.observe(&mut report, (&ticket, assessment), (&self.state, &self.limits), waiting);
        if self.limits.adaptive {
            let is_news = self.state.note(&report);
            if let Some(link) = &mut self.link {
                link.settle(ticket.claim, now - ticket.since);
                if is_news {
                    link.log(report);
                }
            }
        }
        self.spread_news(before, now);
    }

    /// Gives back a place in the queue, or a permit.
    pub fn leave(&mut self, ticket: Ticket, now: f64) {
        if self.state.pace.exists() && self.queue.in_flight() >= self.concurrency() {
            self.departures.full_at = now;
        }
        self.queue.remove(ticket.place);
        self.wake_next(now);
    }

    /// A task that should poll now.
    pub fn next_wakeup(&mut self) -> Option<u32> {
        self.queue.next_wakeup()
    }

    /// How many requests may be in flight at present.
    pub fn concurrency(&self) -> u32 {
        self.observer.concurrency(&self.limits)
    }

    /// Whether the host has been found to bear more than it was started with.
    pub fn has_grown(&self) -> bool {
        self.concurrency() > self.limits.first_concurrency()
    }

    pub fn latency(&self) -> &Latency {
        &self.observer.latency
    }

    /// Whether a GET that has just succeeded should be kept as the canary.
    pub fn offer_canary(&mut self, now: f64) -> bool {
        self.observer.offer_canary(now)
    }

    pub fn drop_canary(&mut self) {
        self.observer.drop_canary();
    }

    /// Takes a place in the queue; `None` if it is full.
    pub fn join(&mut self, caller: Caller, now: f64) -> Option<Ticket> {
        if self.queue.in_flight() == 0 && self.state.forget_if_idle(now) {
            self.observer = Observer::new(&self.limits);
        }
        if !self.status().has_room(&caller, now) {
            // If every call in a full queue has died, only a call that is turned away can notice that.
            // The time of the previous refusal is used, because after a freeze the live calls' timers may not have run yet.
            if now > self.turned_away_at {
                self.queue.sweep(std::mem::replace(&mut self.turned_away_at, now), now);
            }
            self.wake_next(now);
            if !self.status().has_room(&caller, now) {
                return None;
            }
        }
        let ahead = if caller.since >= self.youngest { self.queue.waiting() } else { 0 };
        self.youngest = self.youngest.max(caller.since);
        let place = self.queue.add(&caller, self.quotas.need(&caller.demand, &self.state).scope, None);
        Some(Ticket { place, earlier_attempts: caller.attempts, ahead, ..Ticket::unqueued(caller.demand, now) })
    }

    /// Asks for the turn: after `join`, when `Turn::Wait` has run out, and when woken. Extra polls do no harm.
    pub fn poll(&mut self, ticket: &mut Ticket, caller: Caller, now: f64, random: f64) -> Turn {
        if self.queue.has_permit(ticket.place) {
            return Turn::Go;
        }
        let need = self.quotas.need(&caller.demand, &self.state);
        let excess = self.limits.known.exceeded_by(need.cost).or(self.quotas.scopes.exceeded_by(&caller.demand, now));
        if let Some((unit, limit)) = excess {
            return Turn::TooCostly { unit, limit };
        }
        if !self.queue.is_waiting(ticket.place) {
            ticket.place = self.queue.add(&caller, need.scope, Some(ticket.place));
        }
        let timer = self.queue.check_in(ticket.place, caller.wait_limit);
        let next_sweep = if timer <= now { self.queue.sweep(timer, now) } else { None };
        let ahead = std::mem::take(&mut ticket.ahead);
        let step = self.next_step(now).filter(|step| step.place == ticket.place);
        let turn = match step {
            Some(Step { at, may_send: true, .. }) if at <= now => self.admit(ticket, &caller, &need, at, now),
            Some(Step { at, .. }) if at <= now => {
                self.asker = ticket.place;
                self.queue.expect(ticket.place, now + STORE_TIMEOUT_MS);
                return Turn::Sync;
            }
            None if self.cannot_wait_for_asker(caller.wait_limit, now) => {
                // It takes up its rank again at its next poll, and holds up nobody meanwhile.
                self.queue.remove(ticket.place);
                return Turn::Sync;
            }
            _ => match self.status().too_late(caller.wait_limit, &need, ahead, now) {
                Some(eligible_at) => return Turn::TooLate { eligible_at },
                None => {
                    let spread = random * WATCH_PER_WAITER_MS * f64::from(self.queue.waiting());
                    let watch = next_sweep.unwrap_or(self.state.paused_until.max(now) + WATCH_MS + spread);
                    let watch = watch.max(self.quiet_until(&need, now) + spread);
                    let until = step.map_or(watch, |step| step.at.min(watch));
                    self.queue.expect(ticket.place, until);
                    Turn::Wait { until }
                }
            },
        };
        self.wake_next(now);
        turn
    }

    /// The coordinator and the state that it shares.
    pub fn shared(&self) -> Option<(&C, &State)> {
        Some((self.link.as_ref()?, &self.state))
    }

    /// Lets the coordinator plan a write.
    pub fn plan_exchange<T>(
        &mut self,
        now: f64,
        plan: impl FnOnce(&mut C, &State, &Limits, Waiting) -> T,
    ) -> Option<T> {
        let limits = Limits { concurrency: self.concurrency(), ..self.limits };
        let waiting = Waiting {
            calls: self.queue.waiting(),
            free_permits: limits.concurrency.saturating_sub(self.queue.in_flight()),
            need: self.choose(now).map_or(Need::PLAIN, |choice| choice.need),
        };
        Some(plan(self.link.as_mut()?, &self.state, &limits, waiting))
    }

    /// Lets the coordinator take in a store's reply, and wakes the waiters to whom that matters.
    pub fn apply_exchange<E>(&mut self, now: f64, apply: impl FnOnce(&mut C, &mut State) -> Option<E>) -> Option<E> {
        let before = self.status().closure(&Need::PLAIN, now);
        let fault = apply(self.link.as_mut()?, &mut self.state);
        let asker = std::mem::replace(&mut self.asker, Place::NOWHERE);
        if fault.is_some() && self.queue.is_waiting(asker) {
            // It may hang on the store for longer, and gets its place back when it polls.
            self.queue.remove(asker);
        }
        self.drop_unwanted_state();
        self.spread_news(before, now);
        fault
    }

    fn next_step(&mut self, now: f64) -> Option<Step> {
        if self.queue.waiting() == 0 || self.queue.in_flight() >= self.concurrency() {
            return None;
        }
        let Choice { place, need, quotas_open } = self.choose(now)?;
        let (turn, may_send) = match self.link.as_mut().filter(|link| link.is_sharing(now)) {
            Some(link) => link.next_step(&self.state, &self.limits, &need, now),
            None => (spacing::next_turn(&self.state, &self.limits), true),
        };
        let is_check = !may_send && turn < self.state.paused_until;
        let own_interval_ms = self.link.as_ref().map(|link| link.own_interval_ms(now)).filter(|ms| *ms > 0.0);
        let own_turn = own_interval_ms.map_or(NEVER, |ms| self.departures.last_sent + ms);
        let at = if is_check { turn } else { self.status().opening(turn.max(own_turn), quotas_open).0 };
        let is_probe = at <= now && !is_check && self.state.breaker.probes > 0.0;
        if !is_probe {
            return Some(Step { place, at, may_send });
        }
        let probe = self.status().choose_probe();
        self.departures.probe = probe.unwrap_or(Place::NOWHERE);
        let probe = probe.filter(|probe| self.status().fits(*probe, &need));
        Some(Step { place: probe.unwrap_or(place), at, may_send })
    }

    fn choose(&mut self, now: f64) -> Option<Choice> {
        self.queue.find_heads(&|demand| self.quotas.need(demand, &self.state).scope, &mut self.heads);
        self.status().choose(&self.heads, now)
    }

    fn wake_next(&mut self, now: f64) {
        if let Some(step) = self.next_step(now) {
            self.queue.wake_by(step.place, step.at.max(now));
        }
    }

    /// Wakes the waiters to whom a change of state matters. `before` is how long the host was closed, and down.
    fn spread_news(&mut self, before: (f64, Option<f64>), now: f64) {
        let (closed_until, outage_ms) = self.status().closure(&Need::PLAIN, now);
        if closed_until > before.0.max(now) || outage_ms > before.1 {
            self.queue.wake_where(&|wait_limit| wait_limit.is_hopeless(closed_until, outage_ms, now));
        }
        self.wake_next(now);
    }

    /// A store that hangs would use up a hurried call's time, so that call finds out for itself, and sooner.
    fn cannot_wait_for_asker(&self, wait_limit: WaitLimit, now: f64) -> bool {
        wait_limit.until < now + 2.0 * STORE_TIMEOUT_MS && self.queue.is_waiting(self.asker)
    }

    /// The time before which nothing can happen, so that nobody needs to keep watch.
    fn quiet_until(&self, need: &Need, now: f64) -> f64 {
        let quota = self.state.quota_for(need);
        if quota.spent_until(now) > now { quota.lapses_at() + WATCH_MS } else { NEVER }
    }

    fn admit(&mut self, ticket: &mut Ticket, caller: &Caller, need: &Need, due: f64, now: f64) -> Turn {
        ticket.is_in_cut = !self.state.breaker.is_open() && self.state.pace.is_cut(self.state.last_turn.min(now));
        match self.link.as_mut().filter(|link| link.is_sharing(now)) {
            Some(link) => ticket.claim = link.take_turn(),
            None => {
                let interval = spacing::interval_ms(&self.state, &self.limits);
                self.state.last_turn =
                    spacing::turn_time(due.max(ticket.since).max(self.departures.full_at), interval, now);
                self.state.meters.charge(need, &self.limits.known, now, 0.0);
            }
        }
        (ticket.since, self.departures.last_sent) = (now, now);
        self.queue.give_permit(ticket.place, now + PERMIT_LEASE_MS);
        self.quotas.note_sent(ticket, need.scope, &self.state, &self.queue);
        // A limit on connections is a host's, so a scope does not look for one.
        ticket.level = if self.limits.is_scope { 1 } else { self.queue.in_flight() };
        let breaker = &self.state.breaker;
        if let Some(controller) = &mut self.observer.controller {
            controller.note_sent(ticket.level);
        }
        // A probe should not cost a record. But a newer call may have what the host was missing, such as a key.
        let is_at_risk = if breaker.is_blocked() { caller.since < breaker.failed_at } else { caller.is_last_attempt };
        // The waiting calls may all be for broken pages, so a host is not taken to stay down on their word alone.
        let is_overdue = !breaker.is_blocked() && breaker.probes % CANARY_EVERY_PROBES == 0.0;
        let is_due = std::mem::take(&mut self.observer.is_canary_due) && breaker.is_open();
        let is_wanted = is_due || caller.wants_canary || (breaker.is_outage() && (is_at_risk || is_overdue));
        ticket.is_canary = is_wanted && self.observer.has_canary();
        if breaker.is_outage() {
            self.departures.probe = ticket.place;
        }
        if ticket.is_canary {
            self.departures.canary = ticket.place;
        }
        if caller.has_timed_out {
            self.departures.slow = ticket.place;
        }
        if ticket.is_canary { Turn::Canary } else { Turn::Go }
    }

    fn drop_unwanted_state(&mut self) {
        if !self.limits.adaptive {
            self.state.forget_what_was_learned();
        }
    }
}
