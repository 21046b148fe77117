//! One round trip to a fleet's store. Calls make them, because Workers allow no I/O in the background.

use super::permit::Permit;
use crate::call::action::{Action, Event, Step};
use crate::call::attempt::Context;
use crate::call::input::Input;
use crate::fleet::Exchange;
use crate::host::STORE_TIMEOUT_MS;

/// A timer that fires this late shows a busy event loop, which may have left the store's reply unread.
const LATE_MS: f64 = 5.0;
/// The store then gets this much more time, at most so often.
const EXTENSION_MS: f64 = 50.0;
const MOST_EXTENSIONS: u32 = 10;

#[derive(Debug)]
pub struct RoundTrip {
    exchange: Box<Exchange>,
    until: f64,
    extensions: u32,
}

impl RoundTrip {
    pub fn begin(permit: &mut Permit, cx: &Context) -> (Self, Step) {
        let mut exchange = Box::new(permit.host.begin_sync(cx.now, permit.random));
        let step = Action::Exchange(exchange.write.take()).until(store_deadline(cx, STORE_TIMEOUT_MS));
        (Self { exchange, until: step.until, extensions: 0 }, step)
    }

    /// Gives a step that goes on waiting, if the delay was this process's and not the store's.
    pub fn extend(&mut self, input: &Input, cx: &Context) -> Option<Step> {
        let is_late =
            matches!(input, Input::Timer) && cx.now > self.until + LATE_MS && self.extensions < MOST_EXTENSIONS;
        is_late.then(|| {
            (self.until, self.extensions) = (store_deadline(cx, EXTENSION_MS), self.extensions + 1);
            Action::Continue.until(self.until)
        })
    }

    /// False if the store did not answer.
    pub fn end(self, input: Input, permit: &mut Permit, cx: &mut Context) -> bool {
        let reply = if let Input::Stored(reply) = input { reply } else { None };
        let answered = reply.is_some();
        cx.events.extend(permit.host.end_sync(*self.exchange, reply, cx.now).map(Event::StoreFault));
        answered
    }
}

/// A store that hangs may take half of what is left of the budget, so that it never costs the call its answer.
pub fn store_deadline(cx: &Context, most_ms: f64) -> f64 {
    cx.now + most_ms.min(cx.operation.remaining_ms(cx.now) / 2.0)
}
