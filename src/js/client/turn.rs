//! Waiting for a turn at the host, and holding it.

use super::hosts::HostEntry;
use super::passage::Passage;
use crate::host::{Caller, Patience, STORE_TIMEOUT_MS, Ticket, Turn};
use crate::js::call::{Call, Step};
use crate::js::keys::Key;
use crate::js::platform::{self, object, peek};
use crate::js::records;
use crate::js::task::Clock;
use crate::retry::{Assessment, Reason, Stop};
use std::rc::Rc;

/// A place in a host's queue, and then a slot. Dropping it gives either back.
pub struct Slot {
    host: Rc<HostEntry>,
    clock: Rc<Clock>,
    ticket: Ticket,
    /// When the request left, until the host has been told how it went.
    unreported_since: Option<f64>,
}

impl Slot {
    pub fn renew(&self, now: f64) {
        self.host.with(|host| host.renew(self.ticket, now));
    }

    pub fn report(&mut self, assessment: &Assessment, now: f64) {
        if self.unreported_since.take().is_some() {
            let random = platform::random();
            self.host.with(|host| host.report(self.ticket, assessment, now, random));
        }
    }

    /// A request that left with little of its budget says nothing about the host by running out of it.
    pub fn report_deadline(&mut self, assessment: &Assessment, budget_ms: f64, now: f64) {
        if self.unreported_since.is_some_and(|sent_at| now - sent_at >= budget_ms / 2.0) {
            self.report(assessment, now);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let now = self.clock.now();
        self.host.with(|host| host.leave(self.ticket, now));
    }
}

impl Passage {
    /// Returns when the next request may leave at once.
    pub async fn take_turn(&mut self, call: &mut Call) -> Step {
        let Some(host) = self.host.clone() else { return Ok(()) };
        loop {
            let from = call.now;
            let queued = self.queue(call, &host).await;
            call.operation.add_wait(call.now - from);
            if self.seat.as_mut().is_some_and(|seat| seat.arrive()) {
                call.operation.restart_budget(call.now);
            }
            queued?;
            let turn_at = call.now;
            self.run_before_attempt(call, &host).await?;
            self.refresh_after(call, turn_at).await?;
            call.operation.check_limits(call.now)?;
            // A pause may have begun while the hook ran.
            if !host.with(|host| host.is_paused(call.now)) {
                break;
            }
            self.give_back(call);
        }
        if let Some(slot) = &mut call.slot {
            slot.unreported_since = Some(call.now);
        }
        Ok(())
    }

    pub(super) fn give_back(&mut self, call: &mut Call) {
        call.slot = None;
        if let Some(seat) = &mut self.seat {
            seat.give_back_slot();
        }
    }

    async fn queue(&mut self, call: &mut Call, host: &Rc<HostEntry>) -> Step {
        let patience_ms = call.operation.patience_ms(call.now);
        let (patience, mut give_up_at) = match &self.seat {
            Some(seat) if !seat.has_arrived() => (Patience::NotStarted { budget_ms: patience_ms }, f64::INFINITY),
            _ => (Patience::Until(call.now + patience_ms), call.now + patience_ms),
        };
        let mut caller =
            Caller { task: call.task.id, patience, attempts: call.operation.attempts(), since: self.since };
        let at_the_latest = call.deadline().min(give_up_at + 2.0 * STORE_TIMEOUT_MS);
        loop {
            if give_up_at.is_infinite() {
                call.operation.restart_budget(call.now);
            }
            call.operation.check_limits(call.now)?;
            let wake_at = match self.ask(call, host, caller)? {
                Turn::Go => return Ok(()),
                Turn::TooLate { eligible_at } => {
                    return Err(Stop::for_now(Reason::Deferred, eligible_at - call.now).into());
                }
                Turn::Sync => {
                    let asked_at = call.now;
                    self.exchange(call).await?;
                    // `maxWaitMs` is for the host. A round trip is not such a wait, nor is the margin booked for one.
                    if let Patience::Until(until) = &mut caller.patience {
                        give_up_at = at_the_latest.min(give_up_at + 2.0 * (call.now - asked_at)).max(give_up_at);
                        *until = give_up_at;
                    }
                    continue;
                }
                Turn::Wait { .. } if call.now >= give_up_at => return Err(Stop::for_now(Reason::Deferred, 0.0).into()),
                Turn::Wait { until } => until,
            };
            call.task.wait(wake_at.min(give_up_at)).await;
            call.tick()?;
        }
    }

    /// An item of a collection needs one of the run's slots too, which it gives back while the host makes it wait.
    fn ask(&mut self, call: &mut Call, host: &Rc<HostEntry>, caller: Caller) -> Result<Turn, Stop> {
        let (now, random) = (call.now, platform::random());
        if self.seat.as_mut().is_some_and(|seat| !seat.claim_slot(caller.task, caller.attempts > 0)) {
            return Ok(Turn::Wait { until: f64::INFINITY });
        }
        let slot = match &mut call.slot {
            Some(slot) => slot,
            vacant => {
                let ticket = host.with(|host| host.join(caller, now)).ok_or(Stop::for_now(Reason::QueueFull, 0.0))?;
                vacant.insert(Slot {
                    host: host.clone(),
                    clock: call.task.clock.clone(),
                    ticket,
                    unreported_since: None,
                })
            }
        };
        let turn = host.with(|host| host.poll(&mut slot.ticket, caller, now, random));
        if let (Turn::Wait { .. }, Some(seat)) = (&turn, &mut self.seat) {
            seat.give_back_slot();
        }
        Ok(turn)
    }

    async fn run_before_attempt(&self, call: &mut Call, host: &HostEntry) -> Step {
        let Some(hook) = &self.settings.before_attempt else { return Ok(()) };
        let next = object(&[
            (Key::Headers, &peek(&self.outgoing, Key::Headers)),
            (Key::Attempt, &(f64::from(call.operation.attempts()) + 1.0).into()),
            (Key::LastStatus, &records::status(call.operation.last_status())),
        ]);
        call.await_hook(platform::invoke(hook, &next)).await?;
        // Hooks that waited for the same thing end together, though their turns were apart.
        let leaves_at = host.with(|host| host.space_departure(call.now));
        if leaves_at > call.now {
            call.settle(Ok(platform::never()), leaves_at.min(call.deadline()), false).await?;
        }
        Ok(())
    }
}
