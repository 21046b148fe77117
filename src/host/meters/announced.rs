//! An announced quota between its readings: charged for each call, and refilled steadily or at its reset.

use super::reading::{Mark, RESERVE_SHARE, Reading, TRAVEL_MS};
use crate::host::demand::{Cost, Key};
use crate::host::field::{Field, Fields};
use crate::host::time::{GUESSED_RESET_MS, NEVER, TRUST_MS};

const HOUR_MS: f64 = 3_600_000.0;
/// A call of unknown cost waits for this many times the usual cost, since it may be a large one.
const RESERVE_CALLS: f64 = 16.0;
/// The usual cost is a mean over about this many answers. Costs vary a hundredfold, so a few say little.
const ANSWERS_AVERAGED: f64 = 128.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Meter {
    pub scope: Key,
    pub id: Key,
    unit: Key,
    /// 0 if that is not known.
    limit: f64,
    /// What is left at `at`, which lies ahead while a refilling quota is overdrawn.
    left: f64,
    at: f64,
    /// 0 for a window.
    refill_per_hour: f64,
    resets_at: f64,
    /// The longest time to a reset that has been announced.
    window_ms: f64,
    /// What a call costs that does not say.
    usual_cost: f64,
    pub charged: Mark,
    /// Of the latest reading: when its request left, how many had been charged by then, and what remained.
    read_at: f64,
    read_calls: f64,
    read_remaining: f64,
}

impl Meter {
    pub fn read(former: Option<Self>, scope: Key, reading: &Reading) -> Self {
        let &Reading { id, unit, limit, remaining, reset_ms, sent_at, at, .. } = reading;
        // Until there is a second reading, all that is gone is put down to this request.
        let usual_cost = (limit - remaining).min(limit / RESERVE_CALLS).max(0.0);
        let mut meter = former.unwrap_or(Self { scope, id, unit, usual_cost, read_at: NEVER, ..Self::default() });
        if sent_at < meter.read_at {
            return meter;
        }
        // The server read its meter at some time during the request, and rounded down, so each such rate is at most the true one.
        let rate = if reading.refills {
            (limit - remaining - 1.0) / (reset_ms + at - sent_at).max(1.0) * HOUR_MS
        } else {
            0.0
        };
        meter.refill_per_hour =
            rate.max(if reading.refills && limit == meter.limit { meter.refill_per_hour } else { 0.0 });
        let mark = reading.mark.unwrap_or(meter.charged);
        meter.estimate_cost(reading, mark);
        let unseen = reading.unseen_cost + reading.unseen_unstated * meter.usual_cost;
        let later = unseen + (meter.charged.amount - mark.amount).max(0.0);
        let if_read_early = remaining + meter.refill_per_hour * (at - sent_at) / HOUR_MS - later;
        if reading.was_refused && reading.cost.is_none() && reading.is_short() {
            meter.usual_cost = meter.usual_cost.max(2.0 * remaining / RESERVE_CALLS);
        }
        let reset_ms = if reset_ms > 0.0 { reset_ms } else { GUESSED_RESET_MS };
        (meter.limit, meter.read_at, meter.window_ms) = (limit, sent_at, meter.window_ms.max(reset_ms));
        meter.resets_at = at + reset_ms.min(TRUST_MS.max(reset_ms * f64::from(reading.was_refused)));
        meter.set_level(if_read_early.min(remaining), at);
        meter
    }

    /// What is gone since the last reading, shared among the calls in between.
    fn estimate_cost(&mut self, reading: &Reading, mark: Mark) {
        let refilled = self.refill_per_hour * (reading.sent_at - self.read_at) / HOUR_MS;
        let gone = (self.read_remaining + refilled).min(reading.limit.max(self.read_remaining)) - reading.remaining;
        let calls = mark.calls - self.read_calls;
        let has_reset = self.refill_per_hour == 0.0 && gone < 0.0;
        if self.read_at > NEVER && calls > 0.0 && !has_reset {
            let count = mark.calls.min(ANSWERS_AVERAGED).max(calls) + 1.0;
            self.usual_cost = (self.usual_cost + (gone - calls * self.usual_cost) / count).max(0.0);
        }
        (self.read_calls, self.read_remaining) = (mark.calls, reading.remaining);
    }

    pub fn opens(&self, cost: &Cost, now: f64) -> f64 {
        // A safety margin costs a window some quota at every reset, but costs a bucket only once.
        let share = if self.refill_per_hour > 0.0 { 2.0 * RESERVE_SHARE } else { RESERVE_SHARE };
        let in_hand = (RESERVE_CALLS * self.usual_cost).min(self.limit * share).max(self.usual_cost).max(1.0);
        let margin = self.refill_per_hour * TRAVEL_MS / HOUR_MS;
        let whole = if self.limit > 0.0 { self.limit } else { f64::MAX };
        let wanted = (cost.of(self.unit).unwrap_or(in_hand) + margin).min(whole);
        if self.refill_per_hour > 0.0 {
            // An early rate may be far too low, and it takes a request to learn better.
            self.at + ((wanted - self.left) * HOUR_MS / self.refill_per_hour).min(self.window_ms)
        } else if self.left < wanted && now < self.resets_at {
            self.resets_at
        } else {
            NEVER
        }
    }

    pub fn charge(&mut self, cost: &Cost, now: f64) {
        let amount = cost.of(self.unit).unwrap_or(self.usual_cost);
        let level = self.level(now) - amount;
        if now >= self.resets_at {
            self.resets_at = now + self.window_ms;
        }
        self.charged = Mark { amount: self.charged.amount + amount, calls: self.charged.calls + 1.0 };
        self.set_level(level, now);
    }

    pub fn lapses_at(&self) -> f64 {
        if self.left < self.limit * RESERVE_SHARE + 1.0 { self.resets_at } else { NEVER }
    }

    /// After its reset, a window of unknown size is good for one call, whose answer tells more.
    fn level(&self, now: f64) -> f64 {
        match self.refill_per_hour > 0.0 {
            true => self.limit.min(self.left + self.refill_per_hour * (now - self.at) / HOUR_MS),
            false if now < self.resets_at => self.left,
            false => self.limit,
        }
    }

    fn set_level(&mut self, level: f64, now: f64) {
        let debt_ms = if self.refill_per_hour > 0.0 { -level * HOUR_MS / self.refill_per_hour } else { 0.0 };
        // Most of what overdraws a bucket is refused, and so costs nothing.
        (self.left, self.at) = (level.max(0.0), now + debt_ms.min(self.window_ms * RESERVE_SHARE).max(0.0));
    }
}

impl Fields for Meter {
    fn fields(&mut self, visit: &mut dyn FnMut(Field, &mut f64)) {
        for key in [&mut self.scope, &mut self.id, &mut self.unit] {
            Field::visit_key(key, visit);
        }
        visit(Field::Count, &mut self.limit);
        visit(Field::Count, &mut self.left);
        visit(Field::Deadline, &mut self.at);
        visit(Field::Count, &mut self.refill_per_hour);
        visit(Field::Deadline, &mut self.resets_at);
        visit(Field::Count, &mut self.window_ms);
        visit(Field::Count, &mut self.usual_cost);
        visit(Field::Count, &mut self.charged.amount);
        visit(Field::Count, &mut self.charged.calls);
        visit(Field::Moment, &mut self.read_at);
        visit(Field::Count, &mut self.read_calls);
        visit(Field::Count, &mut self.read_remaining);
    }
}
