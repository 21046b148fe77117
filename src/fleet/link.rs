//! One process's link to the store that its fleet shares.
//!
//! The process's view is the last value that it saw plus the reports that it has not yet written. Writes are a
//! compare-and-set of the whole value; after a lost one the reports are replayed on the winner's value.

use super::booking::{self, Booking, Delays};
use super::codec::{self, StoreFault};
use crate::host::{Claim, Coordinator, FRESH_MS, Limits, NEVER, Need, Pace, Report, STORE_TIMEOUT_MS, State, Waiting};

/// How long a store that failed is left alone, so that few calls pay for its timeout.
const REST_MS: f64 = 2000.0;
/// State of a newer version goes away only when its writers do.
const NEWER_VERSION_REST_MS: f64 = 30_000.0;
/// How often a waiting process looks for good news that only another can have: an answered probe, unused quota.
const WATCH_MS: f64 = 250.0;
/// Covers the error in the clocks' offset and, at the end of a stored pause, the rest of a burst of hints.
const CLOCK_MARGIN_MS: f64 = 20.0;
/// The value outlives whatever it holds back by this long, which is more than anything learned is remembered.
const TTL_MARGIN_MS: f64 = 600_000.0;
/// Bounds the memory and the replay of unwritten reports.
const MOST_PENDING: usize = 512;
/// Older reports would mislead.
const OLDEST_PENDING_MS: f64 = 60_000.0;
/// A store that refuses so many writes in a row, though it holds what they expect, is broken.
const MOST_REFUSALS: u32 = 3;
/// After each collision in a row a process stands back up to twice as long, and at most this many round trips
/// and this long, or an unlucky one would starve.
const WIDEST_YIELD: f64 = 128.0;
const LONGEST_YIELD_MS: f64 = 2000.0;
/// A slow answer counts for half as much after about seven quick ones.
const LATENCY_FADING: f64 = 0.9;

/// Until a cycle has served this many, each answer is written at once. A few that were missing would spoil its measure.
const YOUNG_CYCLE_REQUESTS: f64 = 64.0;

/// One round trip to the store.
#[derive(Debug)]
pub struct Exchange {
    /// `None` only reads.
    pub write: Option<Write>,
    began_at: f64,
    /// What a write expected to find.
    expected: Option<Option<String>>,
    /// Whether that had only just been seen.
    was_fresh: bool,
    /// How many reports had been logged.
    logged: u64,
    booking: Option<Booking>,
    released: Claim,
    random: f64,
}

/// A compare-and-set of the whole value.
#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    /// `None` expects the key to be absent.
    pub expected: Option<String>,
    pub value: String,
    pub ttl_ms: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub written: bool,
    /// What the store holds now.
    pub value: Option<String>,
    /// The store's clock, in epoch milliseconds.
    pub store_now: f64,
}

impl Exchange {
    pub(super) fn read(now: f64) -> Self {
        Self {
            write: None,
            began_at: now,
            expected: None,
            was_fresh: false,
            logged: 0,
            booking: None,
            released: Claim::NONE,
            random: 0.0,
        }
    }
}

#[derive(Debug)]
pub struct Link {
    /// The last value seen, with its pause and epoch.
    seen: Option<String>,
    seen_pause: f64,
    seen_epoch: f64,
    is_corrupt: bool,
    /// Whether all that was left of its quota was booked, so that the others wait for reports.
    is_fully_booked: bool,
    /// When the exchange that brought it began, and when it ended; `NEVER` before the first and after a failure.
    asked_at: f64,
    heard_at: f64,
    /// Whether the process was too busy to take in that reply in time.
    was_late: bool,
    /// The store's clock minus ours.
    offset: f64,
    round_trip_ms: f64,
    /// How long the host's slower answers have lately taken.
    latency_ms: f64,
    /// When to try again a store that failed; `NEVER` while it works.
    rests_until: f64,
    /// When it first failed, with the fleet's pace at the time, and when it last came back.
    absence: Option<(f64, Pace)>,
    returned_at: f64,
    /// The unwritten reports, each with its number.
    pending: Vec<(u64, Report)>,
    logged: u64,
    refusals: u32,
    /// After colliding with another process's write, this one stands back for up to so many round trips.
    yield_trips: f64,
    yields_until: f64,
    booking: Booking,
    /// The booked turns that have been answered or missed, and that no write has given back yet.
    settled: Claim,
}

impl Link {
    pub const NEW: Self = Self {
        seen: None,
        seen_pause: NEVER,
        seen_epoch: 0.0,
        is_corrupt: false,
        is_fully_booked: false,
        asked_at: NEVER,
        heard_at: NEVER,
        was_late: false,
        offset: NEVER,
        round_trip_ms: 0.0,
        latency_ms: 0.0,
        rests_until: NEVER,
        absence: None,
        returned_at: NEVER,
        pending: Vec::new(),
        logged: 0,
        refusals: 0,
        yield_trips: 1.0,
        yields_until: NEVER,
        booking: Booking::NONE,
        settled: Claim::NONE,
    };

    pub fn wants_sync(&self, state: &State, now: f64) -> bool {
        if self.rests_until > NEVER { now >= self.rests_until } else { self.has_news(state, now) }
    }

    pub fn begin(&mut self, state: &State, limits: &Limits, waiting: Waiting, now: f64, random: f64) -> Exchange {
        let mut exchange = Exchange { logged: self.logged, random, ..Exchange::read(now) };
        if self.rests_until > NEVER {
            self.rests_until = now + REST_MS;
        }
        if self.heard_at == NEVER {
            return exchange;
        }
        let has_turn = self.next_turn(state, limits, &waiting.need, now).is_some();
        let mut next = self.settled.released_in(state);
        if waiting.calls.min(waiting.free_permits) > 0
            && !has_turn
            && booking::is_needed(state, limits, &waiting.need)
            && booking::opens(&next, limits, &waiting.need, self.latency_ms, now) <= now
        {
            booking::write_off_overdue(&mut next, self.latency_ms, now);
            let delays = Delays { round_trip_ms: self.round_trip_ms, latency_ms: self.latency_ms };
            exchange.booking = Some(self.booking.follow(&mut next, limits, waiting, delays, now));
        }
        if exchange.booking.is_some() || !self.pending.is_empty() || self.has_news(state, now) {
            exchange.expected = Some(self.seen.clone());
            exchange.released = std::mem::replace(&mut self.settled, Claim::NONE);
            exchange.was_fresh = now - self.heard_at <= self.round_trip_ms;
            let holds_until = next.closed_until(&Need::PLAIN, now).max(next.meters.matter_until());
            let holds_until = holds_until.max(next.last_turn + limits.interval_ms()).max(now);
            exchange.write = Some(Write {
                expected: self.seen.clone(),
                value: codec::encode(next, self.offset, now),
                ttl_ms: (holds_until - now + TTL_MARGIN_MS).min(crate::headers::MAX_PARSED_MS).ceil(),
            });
        }
        exchange
    }

    pub fn end(&mut self, state: &mut State, exchange: Exchange, reply: Option<Reply>, now: f64) -> Option<StoreFault> {
        let Some(reply) = reply.filter(|reply| reply.store_now.is_finite()) else {
            return self.fail(StoreFault::Unavailable, state, now);
        };
        if !reply.written {
            self.settled.add(exchange.released);
        }
        match &exchange.expected {
            Some(_) if reply.written => {
                self.pending.retain(|(number, _)| *number > exchange.logged);
                self.booking = exchange.booking.unwrap_or(self.booking);
                (self.refusals, self.yield_trips) = (0, 1.0);
            }
            Some(expected) if *expected == reply.value => self.refusals += 1,
            Some(_) if exchange.was_fresh && exchange.booking.is_some() => {
                self.yield_trips = (2.0 * self.yield_trips).min(WIDEST_YIELD);
                self.yields_until =
                    now + exchange.random * LONGEST_YIELD_MS.min(self.yield_trips * 2.0 * self.round_trip_ms.max(1.0));
            }
            _ => {}
        }
        if self.refusals >= MOST_REFUSALS {
            return self.fail(StoreFault::Unavailable, state, now);
        }
        if exchange.began_at < self.asked_at && !reply.written {
            return None;
        }
        // The store read its clock at some time during the exchange. Each exchange narrows down the offset.
        self.offset = self.offset.min(reply.store_now + 1.0 - exchange.began_at).max(reply.store_now - now);
        self.round_trip_ms = (now - exchange.began_at).min(STORE_TIMEOUT_MS);
        // A reply that has lain unread is stale. The next counts however late it is, or a busy process would never send.
        self.was_late = now - exchange.began_at > STORE_TIMEOUT_MS && !self.was_late;
        let heard_at = if self.was_late { exchange.began_at } else { now };
        (self.asked_at, self.heard_at, self.rests_until) = (exchange.began_at, heard_at, NEVER);
        let stored = reply.value.as_deref().map(|text| codec::decode(text, self.offset, reply.store_now));
        let was_reported = self.is_corrupt && self.seen == reply.value;
        (self.seen, self.is_corrupt) = (reply.value, stored == Some(Err(StoreFault::Corrupt)));
        let last_news_at = stored.as_ref().and_then(|it| it.as_ref().ok()).map_or(NEVER, |it| it.heard_at);
        match stored {
            Some(Ok(stored)) => self.adopt(state, stored, now),
            Some(Err(StoreFault::NewerVersion)) => return self.fail(StoreFault::NewerVersion, state, now),
            // What this process knows is the best that there is, and its next write restores it.
            _ => (self.seen_pause, self.seen_epoch) = (NEVER, 0.0),
        }
        if let Some((left_at, pace)) = self.absence.take() {
            self.returned_at = now;
            // What one process has measured alone is not the fleet's pace, so the first to return restores that.
            if pace.exists() && last_news_at <= left_at {
                state.pace = pace.resumed(now - left_at);
                state.void_turns(now);
            }
        }
        (self.is_corrupt && !was_reported).then_some(StoreFault::Corrupt)
    }

    fn adopt(&mut self, state: &mut State, stored: State, now: f64) {
        (self.seen_pause, self.seen_epoch) = (stored.paused_until, stored.epoch);
        self.is_fully_booked = stored.quota.is_fully_booked(now);
        let known_pause = std::mem::replace(state, stored).paused_until;
        if known_pause > now.max(state.paused_until + CLOCK_MARGIN_MS / 2.0) {
            state.pause(known_pause, now);
        }
        state.forget_if_idle(now);
        self.pending.retain(|(_, report)| now - report.at < OLDEST_PENDING_MS && state.note(report));
    }

    fn next_turn(&mut self, state: &State, limits: &Limits, need: &Need, now: f64) -> Option<f64> {
        self.booking.keep_for(need, state.meters.apply_to(need, &limits.known), &mut self.settled);
        self.booking.next_turn(state, &mut self.settled, now)
    }

    fn has_news(&self, state: &State, now: f64) -> bool {
        // Only the last process to give turns back writes at once. If all did, their writes would collide.
        let is_awaited = self.is_fully_booked && self.settled.turns >= state.quota.booked.max(1.0);
        // Among random errors no cycle is measured that exactly.
        let is_young = state.pace.exists() && state.pace.served < YOUNG_CYCLE_REQUESTS;
        let is_measuring = is_young && !self.pending.is_empty() && state.noise.least_share() == 0.0;
        self.is_corrupt
            || is_awaited
            || is_measuring
            || state.epoch != self.seen_epoch
            || state.paused_until > self.seen_pause.max(now)
    }

    fn fail(&mut self, fault: StoreFault, state: &State, now: f64) -> Option<StoreFault> {
        let rest = if fault == StoreFault::NewerVersion { NEWER_VERSION_REST_MS } else { REST_MS };
        let (absence, booking) = (self.absence.or(Some((now, state.pace))), self.booking.emptied());
        *self = Self { rests_until: now + rest, logged: self.logged, absence, booking, ..Self::NEW };
        Some(fault)
    }
}

impl Coordinator for Link {
    /// A busy process tries a failed store again after a request, where that holds up nobody else;
    /// one that has been idle since tries it first.
    fn is_sharing(&self, now: f64) -> bool {
        self.rests_until == NEVER || now > self.rests_until + REST_MS
    }

    fn clock_doubt_ms(&self) -> f64 {
        CLOCK_MARGIN_MS + self.round_trip_ms / 2.0
    }

    fn settle(&mut self, claim: Claim, latency_ms: f64) {
        self.settled.add(claim);
        self.latency_ms = latency_ms.max(self.latency_ms * LATENCY_FADING);
    }

    fn log(&mut self, report: Report) {
        if self.rests_until == NEVER && self.pending.len() < MOST_PENDING {
            self.logged += 1;
            self.pending.push((self.logged, report));
        }
    }

    fn next_step(&mut self, state: &State, limits: &Limits, need: &Need, now: f64) -> (f64, bool) {
        // A slow store's reply is old on arrival, and must still be good for long enough to keep requests going.
        let fresh_until = self.heard_at + (FRESH_MS - self.round_trip_ms / 2.0).max(self.round_trip_ms);
        let (opens, may_send) = match self.next_turn(state, limits, need, now) {
            Some(turn) if turn.max(now) < fresh_until => (turn, true),
            Some(turn) => (turn - self.round_trip_ms, false),
            None if booking::is_needed(state, limits, need) => {
                let opens = booking::opens(&self.settled.released_in(state), limits, need, self.latency_ms, now);
                let is_certain = state.quota_for(need).spent_until(now) > now;
                (if is_certain { opens } else { opens.min(self.heard_at + WATCH_MS) }.max(self.yields_until), false)
            }
            None => (state.paused_until, now < fresh_until),
        };
        // A store may restart during a long pause, and then someone who knows of the pause must write it again.
        let opens = opens.max(state.paused_until);
        let check_at = if self.has_news(state, now) { now } else { self.heard_at + REST_MS };
        if check_at < opens && state.paused_until > now { (check_at, false) } else { (opens, may_send) }
    }

    fn has_paid_for(&self, need: &Need) -> bool {
        self.booking.has_paid_for(need)
    }

    fn own_interval_ms(&self, now: f64) -> f64 {
        // The others may go on by themselves until their own rest is over.
        let is_apart = self.absence.is_some() || now < self.returned_at + REST_MS + STORE_TIMEOUT_MS;
        if is_apart { self.booking.share.interval_ms() } else { 0.0 }
    }

    fn take_turn(&mut self) -> Claim {
        self.booking.take_turn()
    }

    fn drop_turns(&mut self) {
        self.booking = Booking::NONE;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Signal;

    #[test]
    fn unwritten_reports_are_bounded_and_none_are_kept_while_the_store_is_away() {
        let (mut link, report) = (Link::NEW, Report::sent(Signal::Answered, 0.0));
        (0..1000).for_each(|_| link.log(report.clone()));
        assert_eq!(link.pending.len(), MOST_PENDING);
        link.fail(StoreFault::Unavailable, &State::NEW, 0.0);
        link.log(report);
        assert_eq!((link.pending.len(), link.logged), (0, 512), "a write still under way must not cover later reports");
    }

    #[test]
    fn a_slow_answer_is_forgotten_as_quick_ones_follow() {
        let mut link = Link::NEW;
        [1000.0, 5.0].into_iter().for_each(|latency_ms| link.settle(Claim::NONE, latency_ms));
        assert_eq!(link.latency_ms, 900.0);
    }
}
