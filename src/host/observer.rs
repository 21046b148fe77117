//! What one process sees of a host for itself, and turns into reports.

use super::control::{Answer, Controller, Finding, NextProbe};
use super::latency::Latency;
use super::limits::Limits;
use super::meters::Reading;
use super::report::Report;
use super::signal::Signal;
use super::state::State;
use super::ticket::{Blame, Ticket};
use super::time::NEVER;
use crate::retry::{Assessment, Category};

/// A newer GET becomes the canary this often, since a signed URL soon expires.
const CANARY_AGE_MS: f64 = 1000.0;

#[derive(Debug)]
pub struct Observer {
    pub latency: Latency,
    /// `None` if the host is not adaptive.
    pub controller: Option<Box<Controller>>,
    /// The first and the latest wait hint since the last answer.
    hinted: Option<(f64, f64)>,
    /// Whether its latest failure said that we are too fast.
    pub is_refusing: bool,
    /// When the canary was chosen; `NEVER` if there is none.
    canary_at: f64,
    /// Whether the next request should be the canary.
    pub is_canary_due: bool,
    pub canary_failed_at: f64,
    /// When the latest request that was answered was sent.
    served_at: f64,
}

impl Observer {
    pub fn new(limits: &Limits) -> Self {
        let controller =
            limits.adaptive.then(|| Box::new(Controller::new(limits.first_concurrency(), limits.is_scope)));
        Self {
            latency: Latency::UNKNOWN,
            controller,
            hinted: None,
            is_refusing: false,
            canary_at: NEVER,
            is_canary_due: false,
            canary_failed_at: NEVER,
            served_at: NEVER,
        }
    }

    /// Adds what it makes of the answer to `report`. `waiting` is the number of calls in the queue.
    pub fn observe(
        &mut self,
        report: &mut Report,
        (ticket, assessment): (&Ticket, &Assessment),
        (state, limits): (&State, &Limits),
        waiting: u32,
    ) {
        let (mut signal, sent_at, now, has_hint) =
            (report.signal, report.sent_at, report.at, assessment.hint_ms.is_some());
        if signal != Signal::Answered {
            self.is_refusing = assessment.category == Some(Category::RateLimited);
        }
        if signal == Signal::Answered {
            self.served_at = self.served_at.max(sent_at);
        } else if ticket.is_canary {
            self.canary_failed_at = now;
        }
        if ticket.blame == Blame::Site
            && !state.breaker.is_blocked()
            && (state.breaker.is_open() || state.pace.goodput > 0.0)
        {
            report.finding = Finding::Cleared;
        }
        if ticket.blame == Blame::Bystander {
            report.finding = Finding::Contested;
        }
        if has_hint {
            self.hinted = Some((self.hinted.map_or(now, |(first, _)| first), now));
        } else if signal == Signal::Answered {
            self.hinted = None;
            self.latency.note_answer(sent_at, now);
        } else if assessment.status.is_none() && assessment.category == Some(Category::Timeout) {
            self.latency.note_timeout(sent_at, now);
            if self.latency.has_passed_over(sent_at, now) {
                signal = Signal::Broken;
            }
        }
        // A refusal that the headers account for is no sign of a hidden limit.
        let is_explained = signal == Signal::Refused && {
            let mut quota = state.quota;
            quota.note(report);
            let mut others = report.readings.iter().skip(usize::from(report.quota.is_some()));
            (has_hint && quota.spent_until(now) > NEVER) || others.any(Reading::is_short)
        };
        if let Some(controller) = self
            .controller
            .as_mut()
            .filter(|_| !is_explained && ticket.blame == Blame::Host && signal != Signal::Nothing)
        {
            let Ticket { level, earlier_attempts, is_canary, is_in_cut, .. } = *ticket;
            let answer = Answer {
                signal,
                sent_at,
                at: now,
                level,
                earlier_attempts,
                is_canary,
                has_canary: self.canary_at > NEVER,
                is_in_cut,
                has_hint,
                status: assessment.status,
                waiting,
                latency_ms: self.latency.mean_ms().unwrap_or_default(),
            };
            report.finding = controller.judge(&answer, state.conclusions(), limits.concurrency);
            self.is_canary_due |= matches!(report.finding, Finding::Trouble(it) if it.next_probe == NextProbe::AtOnce);
        }
    }

    /// How many requests may be in flight at present.
    pub fn concurrency(&self, limits: &Limits) -> u32 {
        self.controller.as_ref().map_or(limits.first_concurrency(), |it| it.concurrency())
    }

    pub fn served_at(&self) -> f64 {
        self.served_at
    }

    /// For how long the host has done nothing but ask for waits.
    pub fn paused_for_ms(&self) -> Option<f64> {
        self.hinted.map(|(first, latest)| latest - first)
    }

    /// Whether a GET that has just succeeded should be kept as the canary.
    pub fn offer_canary(&mut self, now: f64) -> bool {
        let is_wanted = self.controller.is_some() && now >= self.canary_at + CANARY_AGE_MS;
        if is_wanted {
            self.canary_at = now;
        }
        is_wanted
    }

    pub fn has_canary(&self) -> bool {
        self.canary_at > NEVER && self.controller.is_some()
    }

    pub fn drop_canary(&mut self) {
        self.canary_at = NEVER;
    }
}
