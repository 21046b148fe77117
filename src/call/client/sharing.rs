//! Telling the fleet at once what it must know after an answer, such as a pause.

use super::exchange::{RoundTrip, store_deadline};
use super::permit::Permit;
use crate::call::action::Step;
use crate::call::attempt::Context;
use crate::call::input::Input;
use crate::host::STORE_TIMEOUT_MS;

/// A write that loses to another's is tried again, within the time for this many.
const ROUND_TRIPS: f64 = 2.0;

#[derive(Debug)]
pub struct Sharing {
    trip: RoundTrip,
    pub began_at: f64,
    give_up_at: f64,
}

impl Sharing {
    /// `None` if there is no news, or no time to write it.
    pub fn begin(permit: &mut Permit, cx: &Context) -> Option<(Self, Step)> {
        Self::exchange(cx.now, store_deadline(cx, ROUND_TRIPS * STORE_TIMEOUT_MS), permit, cx)
    }

    /// Takes the store's answer, and gives the next exchange if another is needed.
    pub fn advance(mut self, input: Input, permit: &mut Permit, cx: &mut Context) -> Option<(Self, Step)> {
        if let Some(step) = self.trip.extend(&input, cx) {
            return Some((self, step));
        }
        let has_answered = self.trip.end(input, permit, cx);
        has_answered.then(|| Self::exchange(self.began_at, self.give_up_at, permit, cx)).flatten()
    }

    fn exchange(began_at: f64, give_up_at: f64, permit: &mut Permit, cx: &Context) -> Option<(Self, Step)> {
        if cx.now >= give_up_at || !permit.host.wants_sync(cx.now) {
            return None;
        }
        let (trip, step) = RoundTrip::begin(permit, cx);
        Some((Self { trip, began_at, give_up_at }, step))
    }
}
