//! Carrying a host's shared state to and from its store. A call does the carrying: Workers allow no background I/O.

use super::passage::Passage;
use crate::host::{Reply, STORE_TIMEOUT_MS, StoreFault, Write};
use crate::js::attempt::Attempt;
use crate::js::call::{Call, Step};
use crate::js::keys::Key;
use crate::js::platform::{self, flag, method, object, peek};
use crate::js::records;
use crate::retry::Verdict;
use wasm_bindgen::JsValue;

/// A turn that is older than this was granted on stale news of the fleet's pauses.
const STALE_TURN_MS: f64 = 40.0;

impl Passage {
    /// Writes what the fleet must know, such as a pause, before the call goes on.
    pub(super) async fn share_news(&self, call: &mut Call) -> Step {
        let Some(host) = &self.host else { return Ok(()) };
        let give_up_at = store_deadline(call, 2.0 * STORE_TIMEOUT_MS);
        while call.now < give_up_at && host.with(|host| host.wants_sync(call.now)) && self.exchange(call).await? {}
        Ok(())
    }

    /// A pause that came with a success cannot wait for the body, which may be slow or outlast the call.
    pub(super) async fn share_before_reading(&self, call: &mut Call, attempt: &mut Attempt) -> Step {
        let from = call.now;
        let is_closed = self.host.as_ref().is_some_and(|host| host.with(|host| host.must_remember(from)));
        if is_closed && attempt.assessment.verdict == Verdict::Success {
            self.share_news(call).await?;
            if !attempt.is_last_chance {
                // The store's time is not the attempt's.
                attempt.until = (attempt.until + call.now - from).min(call.deadline());
            }
        }
        Ok(())
    }

    pub(super) async fn refresh_after(&self, call: &mut Call, turn_at: f64) -> Step {
        let Some(host) = &self.host else { return Ok(()) };
        if call.now - turn_at > STALE_TURN_MS && host.with(|host| host.is_sharing(call.now)) {
            self.exchange(call).await?;
        }
        Ok(())
    }

    /// One round trip. False if the store did not answer.
    pub(super) async fn exchange(&self, call: &mut Call) -> Step<bool> {
        let Some(host) = &self.host else { return Ok(false) };
        let random = platform::random();
        let exchange = host.with(|host| host.begin_sync(call.now, random));
        let write = exchange.write.as_ref().map_or(JsValue::UNDEFINED, write_object);
        let asked = method(&peek(&self.options, Key::Store), Key::Exchange, &host.public_key, &write);
        let answer = call.settle(asked, store_deadline(call, STORE_TIMEOUT_MS), false).await?;
        let reply = answer.as_ref().and_then(|answer| read_reply(answer.as_ref().ok()?));
        let answered = reply.is_some();
        if let Some(fault) = host.with(|host| host.end_sync(exchange, reply, call.now)) {
            let fault = match fault {
                StoreFault::Unavailable => "unavailable",
                StoreFault::Corrupt => "corrupt",
                StoreFault::NewerVersion => "newer-version",
            };
            let cause = match &answer {
                None => records::cause("TimeoutError", None),
                Some(Err(error)) => records::safe_cause(error),
                Some(Ok(_)) => JsValue::NULL,
            };
            call.emit(
                "store-error",
                &[(Key::Host, &host.public_key), (Key::Fault, &fault.into()), (Key::Cause, &cause)],
            );
        }
        Ok(answered)
    }
}

/// A store that hangs may take half of what is left of the budget, so that it never costs the call its answer.
fn store_deadline(call: &Call, most_ms: f64) -> f64 {
    call.now + most_ms.min(call.operation.remaining_ms(call.now) / 2.0)
}

fn write_object(write: &Write) -> JsValue {
    object(&[
        (Key::Expected, &write.expected.as_deref().map_or(JsValue::NULL, JsValue::from_str)),
        (Key::Value, &write.value.as_str().into()),
        (Key::TtlMs, &write.ttl_ms.ceil().into()),
    ])
}

fn read_reply(reply: &JsValue) -> Option<Reply> {
    let store_now = platform::number(reply, Key::Now)?;
    Some(Reply { written: flag(reply, Key::Written), value: peek(reply, Key::Value).as_string(), store_now })
}
