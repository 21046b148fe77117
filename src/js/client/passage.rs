//! A client's part in one call: preparing the request, telling the host what happened, and shaping the result.

use super::Shared;
use super::hosts::{Counts, HostEntry, host_key};
use super::options::ClientOnly;
use super::run::Seat;
use crate::js::attempt::{Attempt, Product};
use crate::js::call::{Call, Delivery, Step};
use crate::js::keys::Key;
use crate::js::platform::{self, JsResult, NOTHING, flag, method, object, peek, text};
use crate::js::records;
use crate::retry::{
    Dialect, Fingerprint, Outcome, Reason, Repeat, Resume, Stop, Verdict, names_another_peer, needs_idempotency_key,
    resume,
};
use std::cell::Cell;
use std::rc::Rc;
use wasm_bindgen::JsValue;

/// After hashing for so long, timers, aborts and the deadline get their turn.
const HASHING_SPELL_MS: f64 = 10.0;
/// A body up to this size always gets its id, even after the deadline.
const SMALL_BODY_BYTES: usize = 1 << 20;

/// A call that ends without a request of its own.
enum Shortcut {
    Skip,
    FromJournal(Outcome),
    /// The journal or `perHost` failed. That rejects the call, and ends a whole run.
    Fatal,
}

pub struct Passage {
    client: Rc<Shared>,
    /// The client's options as they were when the call began.
    pub(super) options: JsValue,
    pub(super) outgoing: JsValue,
    pub(super) settings: ClientOnly,
    pub(super) seat: Option<Seat>,
    pub(super) host: Option<Rc<HostEntry>>,
    /// When the call began, which is its rank at the host.
    pub(super) since: f64,
    shortcut: Option<Shortcut>,
    counted: bool,
    /// An item that ends before its journal has been asked must not replace what that holds.
    may_be_recorded: bool,
}

impl Passage {
    pub(super) fn new(
        client: Rc<Shared>,
        options: JsValue,
        outgoing: JsValue,
        settings: ClientOnly,
        seat: Option<Seat>,
    ) -> Self {
        Self {
            client,
            options,
            outgoing,
            settings,
            seat,
            host: None,
            since: 0.0,
            shortcut: None,
            counted: false,
            may_be_recorded: false,
        }
    }

    pub fn wants_record(&self) -> bool {
        self.settings.reading.is_some()
    }

    pub fn dialect(&self) -> Dialect {
        Dialect::Client(self.host.as_ref().map(|host| host.reset_unit.get()).unwrap_or_default())
    }

    pub fn closed_for(&self, now: f64) -> f64 {
        self.host.as_ref().map_or(0.0, |host| host.with(|host| host.closed_for(now)))
    }

    /// Everything before the first attempt.
    pub async fn prepare(&mut self, call: &mut Call) -> Step {
        self.since = call.now;
        if let Some(error) = self.seat.as_mut().and_then(|seat| seat.fault.take()) {
            return Err(call.refuse(Delivery::Thrown(error)));
        }
        if let Some(part) = peek(&self.outgoing, Key::Malformed).as_string() {
            let (code, detail) = match part.as_str() {
                "url" => ("ERR_INVALID_URL", "the URL is not valid"),
                _ => ("ERR_INVALID_HEADER", "a header's name or value is not valid"),
            };
            return Err(call.refuse(Delivery::RetryError { cause: records::cause("TypeError", Some(code)), detail }));
        }
        if flag(&self.outgoing, Key::MayHaveBody) {
            call.await_hook(method(&self.outgoing, Key::FreezeBody, NOTHING, NOTHING)).await?;
        }
        // Hashing a large body takes time, so a plain fetch puts it off until there is an error to name.
        if self.shows_outcome(call) {
            self.identify(call).await?;
        }
        self.complete_headers(call).await?;
        self.consult_journal(call).await?;
        let host = self.client.hosts.find(&self.options, host_key(&self.options, &self.outgoing)?, call.now);
        self.host = Some(host.inspect_err(|_| self.shortcut = Some(Shortcut::Fatal))?);
        self.count_operation();
        Ok(())
    }

    fn shows_outcome(&self, call: &Call) -> bool {
        self.wants_record() || call.hooks.on_event.is_some()
    }

    async fn identify(&self, call: &mut Call) -> Step {
        call.label.method = peek(&self.outgoing, Key::Method);
        call.label.url = peek(&self.outgoing, Key::SafeUrl);
        if call.label.id.is_null() {
            call.label.id = self.fingerprint(call, "").await?;
        }
        Ok(())
    }

    /// The hash of the request, followed by `suffix`.
    async fn fingerprint(&self, call: &mut Call, suffix: &str) -> Step<JsValue> {
        let mut fingerprint =
            Fingerprint::of_request(&text(&self.outgoing, Key::Method), &text(&self.outgoing, Key::Url));
        let chunks = method(&self.outgoing, Key::Chunks, NOTHING, NOTHING)?;
        let (mut hashed_bytes, mut since) = (0, call.now);
        while chunks.is_object() {
            let next = method(&chunks, Key::Next, NOTHING, NOTHING);
            let chunk = call.settle(next, f64::INFINITY, false).await?.transpose()?.map(|next| peek(&next, Key::Value));
            let Some(bytes) = chunk.filter(JsValue::is_object).map(|chunk| platform::bytes_of(&chunk)) else { break };
            fingerprint.update(&bytes);
            hashed_bytes = bytes.len().saturating_add(hashed_bytes);
            if hashed_bytes > SMALL_BODY_BYTES && call.now > since + HASHING_SPELL_MS {
                call.settle(Ok(platform::never()), call.now, false).await?;
                since = call.now;
                // An item's budget has yet to start.
                if self.seat.is_none() && call.operation.remaining_ms(call.now) <= 0.0 {
                    return Err(Stop::for_now(Reason::BudgetExhausted, 0.0).into());
                }
            }
        }
        fingerprint.update(suffix.as_bytes());
        Ok(fingerprint.finish().into())
    }

    async fn consult_journal(&mut self, call: &mut Call) -> Step {
        let Some(seat) = &self.seat else { return Ok(()) };
        if let Some(journal) = seat.journal() {
            let lookup = method(&journal, Key::Get, &call.label.id, NOTHING);
            let record = call.settle(lookup, f64::INFINITY, false).await?.transpose();
            let record = record.inspect_err(|_| self.shortcut = Some(Shortcut::Fatal))?;
            let recorded = record.and_then(|record| records::read_outcome(&record, call.wall_now()));
            self.shortcut = recorded.and_then(|recorded| match resume(&recorded, call.operation.policy.repeat) {
                Resume::Send => None,
                Resume::Skip => Some(Shortcut::Skip),
                Resume::Yield(outcome) => Some(Shortcut::FromJournal(outcome)),
            });
        }
        call.operation.restart_budget(call.now);
        self.may_be_recorded = self.shortcut.is_none();
        if self.shortcut.is_some() { Err(Stop::for_good(Reason::Ok).into()) } else { Ok(()) }
    }

    async fn complete_headers(&self, call: &mut Call) -> Step {
        let user_agent = peek(&self.options, Key::UserAgent);
        if !user_agent.is_undefined() {
            method(&self.outgoing, Key::OfferUserAgent, &user_agent, NOTHING)?;
        }
        let verb = text(&self.outgoing, Key::Method);
        if self.settings.idempotency_key
            && needs_idempotency_key(&verb)
            && !flag(&self.outgoing, Key::HasIdempotencyKey)
        {
            // A journal promises a later run, which must send the same key.
            let mut digits = JsValue::UNDEFINED;
            if self.seat.as_ref().is_some_and(|seat| seat.journal().is_some()) {
                digits = self.fingerprint(call, &call.label.id.as_string().unwrap_or_default()).await?;
            }
            call.operation.policy.has_throwaway_key = digits.is_undefined() && self.settings.repeatable.is_none();
            method(&self.outgoing, Key::SetIdempotencyKey, &digits, NOTHING)?;
        }
        let has_key = flag(&self.outgoing, Key::HasIdempotencyKey);
        let repeat = Repeat::of(&verb, has_key, flag(&self.outgoing, Key::IsStream), self.settings.repeatable);
        call.operation.policy.set_repeat(repeat);
        Ok(())
    }

    pub fn send(&self, signal: &JsValue) -> JsResult {
        self.count(|counts| &counts.attempts);
        method(&self.outgoing, Key::Send, &peek(&self.options, Key::Fetch), signal)
    }

    /// Everything between an attempt's headers and the decision on it.
    pub async fn complete(&mut self, call: &mut Call, attempt: &mut Attempt) -> Step {
        if let Some(slot) = &mut call.slot {
            slot.report(&attempt.assessment, call.now);
        }
        if let Some(seat) = &self.seat {
            seat.note_attempt(attempt.assessment.verdict == Verdict::Temporary);
        }
        if let Product::Error(error) = &attempt.product
            && !attempt.assessment.maybe_sent
        {
            let (peer, named) = (text(&self.outgoing, Key::Peer), platform::describe_peers(error)?);
            attempt.assessment.maybe_sent = names_another_peer(&named, &peer);
        }
        if let Some(reading) = &self.settings.reading {
            self.share_before_reading(call, attempt).await?;
            reading.apply(call, attempt).await?;
        }
        self.give_back(call);
        // The loop does this too, but an abort may end the call while it waits for the store.
        call.operation.record(&attempt.assessment);
        self.share_news(call).await
    }

    pub async fn conclude(&mut self, call: &mut Call, stop: Stop, delivery: Delivery) {
        self.give_back(call);
        let (result, outcome) = match self.shortcut.take() {
            Some(Shortcut::Skip) => {
                self.client.skipped.set(self.client.skipped.get() + 1.0);
                return call.deliver(Ok(JsValue::UNDEFINED));
            }
            Some(Shortcut::Fatal) => return call.deliver(Err(delivery.into_thrown())),
            Some(Shortcut::FromJournal(outcome)) => {
                self.count_operation();
                let (result, outcome) = call.announce(&outcome, delivery, true);
                return call.deliver(Ok(collected(&result, &outcome, false)));
            }
            None => {
                self.count_operation();
                if stop.reason == Reason::Ok {
                    self.count(|counts| &counts.results);
                }
                let stop = stop.not_before(self.closed_for(call.now));
                if self.shows_outcome(call) || matches!(delivery, Delivery::RetryError { .. }) {
                    // Without an id the outcome is still worth having.
                    self.identify(call).await.ok();
                }
                call.conclude(stop, delivery, self.wants_record())
            }
        };
        call.deliver(if self.seat.is_some() {
            Ok(collected(&result, &outcome, self.may_be_recorded))
        } else if self.wants_record() && (result.is_ok() || !flag(&call.task.js, Key::Aborted)) {
            Ok(as_result(&result, &outcome))
        } else {
            result
        });
    }

    fn count_operation(&mut self) {
        if !std::mem::replace(&mut self.counted, true) {
            self.count(|counts| &counts.operations);
        }
    }

    fn count(&self, counter: fn(&Counts) -> &Cell<f64>) {
        for counts in self.host.iter().map(|host| &host.counts).chain([&self.client.counts]) {
            counter(counts).set(counter(counts).get() + 1.0);
        }
    }
}

fn as_result(result: &JsResult, outcome: &JsValue) -> JsValue {
    let field = match result {
        Ok(value) => (Key::Value, value),
        Err(error) => (Key::Error, error),
    };
    object(&[(Key::Ok, &result.is_ok().into()), field, (Key::Outcome, outcome)])
}

fn collected(result: &JsResult, outcome: &JsValue, is_new: bool) -> JsValue {
    object(&[(Key::Result, &as_result(result, outcome)), (Key::IsNew, &is_new.into())])
}
