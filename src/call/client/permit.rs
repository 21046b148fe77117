//! A call's place in its host's queue, and then its permits: the host's, and for an item also the collection's.

use super::collection::Collection;
use crate::call::action::Event;
use crate::call::attempt::Context;
use crate::call::input::Head;
use crate::fleet::Member;
use crate::headers::{Announcement, Headers, ResetUnit};
use crate::host::{Blame, Caller, Demand, Ticket, Turn};
use crate::retry::{Assessment, Policy, Reason, Stop};

pub struct Permit<'a, 'c> {
    pub host: &'a mut Member,
    pub ticket: &'a mut Option<Ticket>,
    pub demand: Demand,
    /// The quotas of the latest response.
    pub announced: &'a mut Vec<Announcement>,
    pub collection: Option<&'a mut (dyn Collection + 'c)>,
    pub reset_unit: ResetUnit,
    pub random: f64,
}

impl Permit<'_, '_> {
    /// An item gives the collection's permit back while the host makes it wait.
    pub fn ask(&mut self, caller: Caller, cx: &mut Context) -> Result<Turn, Stop> {
        let has_grown = self.host.has_grown();
        if self.collection.as_mut().is_some_and(|it| !it.acquire_permit(caller.task, caller.attempts > 0, has_grown)) {
            return Ok(Turn::Wait { until: f64::INFINITY });
        }
        let ticket = match self.ticket {
            Some(ticket) => ticket,
            None => self.ticket.insert(self.host.join(caller, cx.now).ok_or(Stop::for_now(Reason::QueueFull, 0.0))?),
        };
        let turn = self.host.poll(ticket, caller, cx.now, self.random);
        if matches!(turn, Turn::Wait { .. }) {
            self.release_collection(cx);
        }
        Ok(turn)
    }

    pub fn release(&mut self, cx: &mut Context) {
        self.leave_host(cx);
        self.release_collection(cx);
    }

    pub fn leave_host(&mut self, cx: &Context) {
        if let Some(ticket) = self.ticket.take() {
            self.host.leave(ticket, cx.now);
        }
    }

    /// From `silent_at` on, an unanswered item stops counting against its collection's default concurrency. Gives
    /// the time at which to look again.
    pub fn note_silence(&mut self, silent_at: f64, cx: &mut Context) -> f64 {
        let is_unanswered = self.ticket.is_some_and(|ticket| self.host.is_unanswered(ticket));
        let Some(collection) = self.collection.as_mut().filter(|_| is_unanswered) else { return f64::INFINITY };
        if cx.now < silent_at {
            return silent_at;
        }
        if let Some(woken) = collection.note_silence() {
            cx.events.extend(woken.into_iter().map(|task| Event::Wake { task }).chain([Event::Room]));
        }
        f64::INFINITY
    }

    pub fn assess(&mut self, head: &Head, policy: &Policy) -> Assessment {
        let assessment;
        (assessment, *self.announced) =
            Assessment::for_client(head.status, Headers(&head.headers), head.received_at, policy, self.reset_unit);
        assessment
    }

    /// Tells the host what the request met, with the quotas that came with it, if they have not been told yet.
    pub fn report(&mut self, assessment: &Assessment, blame: Blame, cx: &Context) {
        if let Some(ticket) = *self.ticket {
            self.host.report(ticket.blaming(blame), assessment, &std::mem::take(self.announced), cx.now, self.random);
        }
    }

    pub fn is_unstarted_item(&self) -> bool {
        self.collection.as_ref().is_some_and(|collection| !collection.has_started())
    }

    /// Passes on the host's wake-ups. Whatever changes the host must be followed by this.
    pub fn wake_waiters(&mut self, cx: &mut Context) {
        cx.events.extend(std::iter::from_fn(|| self.host.next_wakeup()).map(|task| Event::Wake { task }));
    }

    fn release_collection(&mut self, cx: &mut Context) {
        self.wake_waiters(cx);
        let woken = self.collection.as_mut().map(|it| it.release_permit()).unwrap_or_default();
        cx.events.extend(woken.into_iter().map(|task| Event::Wake { task }));
    }
}
