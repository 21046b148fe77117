//! One worker's hold on a lane of a shared list: how many items it takes, and when it reports what became of them.
//!
//! A lane is the waiting items of one origin. A worker keeps only about a second's work in stock, so that others get
//! their share and a paused host holds little.

use crate::retry::{Category, Outcome, Reason};

/// The stock is what the lane has started in about this long, within these bounds.
const STOCK_MS: f64 = 1000.0;
const LEAST_STOCK: u32 = 8;
const MOST_STOCK: u32 = 512;
/// Results are reported together after at most this long. A worker that dies meanwhile has them fetched again.
const REPORT_MS: f64 = 100.0;
/// While the lane is empty they are reported sooner, since what they added may be all that there is to do.
const EMPTY_LANE_REPORT_MS: f64 = 10.0;
/// When so many items in a row are deferred, the rest of the lane is deferred with them.
const DEFERRALS_TO_CLOSE: u32 = 16;

/// What a shared list does with an item that has its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Done,
    Failed,
    /// It waits in the list for its host, and yields no result.
    Deferred,
}

impl Fate {
    /// A record that `is_provisional` came with a 202.
    pub fn of(outcome: &Outcome, is_provisional: bool) -> Self {
        match outcome.reason {
            Reason::Ok if !is_provisional => Self::Done,
            Reason::Deferred => Self::Deferred,
            _ => Self::Failed,
        }
    }
}

/// Whether another try could help an item that a shared list has as failed. Credentials may have been renewed since.
pub fn is_worth_retrying(failure: &Outcome) -> bool {
    failure.eligible_in_ms.is_some() || failure.reason == Reason::Ok || failure.category == Some(Category::Auth)
}

#[derive(Debug, Default)]
pub struct Lease {
    /// The lane's items may have killed earlier workers, so they are held one at a time.
    is_suspect: bool,
    unstarted: u32,
    running: u32,
    /// The recent starts, of which each counts for less as it ages, and when that was last worked out.
    starts: f64,
    starts_at: f64,
    /// When the oldest result that the list has not heard of came.
    unreported_since: Option<f64>,
    is_lane_empty: bool,
    deferrals_in_a_row: u32,
}

impl Lease {
    pub fn new(is_suspect: bool) -> Self {
        Self { is_suspect, ..Self::default() }
    }

    /// How many more items to ask for. `room` is how many the collection can take.
    pub fn wanted(&self, room: u32, now: f64) -> u32 {
        let stock = (self.recent_starts(now) as u32).clamp(LEAST_STOCK, MOST_STOCK);
        match self.is_suspect {
            _ if self.closes_lane() => 0,
            true => room.min(u32::from(self.held() == 0)),
            false if self.unstarted > stock / 2 => 0,
            false => room.min(stock - self.unstarted),
        }
    }

    /// When it must next talk to the list.
    pub fn due_at(&self, room: u32, now: f64) -> f64 {
        if self.held() == 0 || (!self.is_lane_empty && self.wanted(room, now) > 0) {
            return now;
        }
        let delay_ms = if self.is_lane_empty { EMPTY_LANE_REPORT_MS } else { REPORT_MS };
        self.unreported_since.map_or(f64::INFINITY, |since| since + delay_ms)
    }

    pub fn closes_lane(&self) -> bool {
        self.deferrals_in_a_row >= DEFERRALS_TO_CLOSE
    }

    pub fn note_report(&mut self) {
        self.unreported_since = None;
    }

    /// With no items, it only notes whether the lane has any.
    pub fn note_refill(&mut self, items: u32, is_lane_empty: bool) {
        (self.unstarted, self.is_lane_empty) = (self.unstarted.saturating_add(items), is_lane_empty);
    }

    pub fn note_start(&mut self, now: f64) {
        (self.starts, self.starts_at) = (self.recent_starts(now) + 1.0, now);
        (self.unstarted, self.running) = (self.unstarted.saturating_sub(1), self.running.saturating_add(1));
    }

    pub fn note_result(&mut self, is_deferred: bool, now: f64) {
        self.running = self.running.saturating_sub(1);
        self.unreported_since.get_or_insert(now);
        self.deferrals_in_a_row = if is_deferred { self.deferrals_in_a_row.saturating_add(1) } else { 0 };
    }

    fn held(&self) -> u32 {
        self.unstarted.saturating_add(self.running)
    }

    fn recent_starts(&self, now: f64) -> f64 {
        self.starts / (1.0 + (now - self.starts_at).max(0.0) / STOCK_MS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOM: u32 = u32::MAX;

    #[test]
    fn a_lease_keeps_about_a_second_of_work_in_stock() {
        for (per_second, least, most) in [(1, 8, 8), (100, 90, 110), (5000, 512, 512)] {
            let mut lease = Lease::new(false);
            (0..10 * per_second).for_each(|start| lease.note_start(1000.0 * f64::from(start) / f64::from(per_second)));
            assert!((least..=most).contains(&lease.wanted(ROOM, 10_000.0)), "{per_second} a second");
        }
    }

    #[test]
    fn a_lease_that_only_waits_has_nothing_to_say() {
        let mut lease = Lease::new(false);
        lease.note_refill(8, false);
        assert_eq!(lease.due_at(ROOM, 0.0), f64::INFINITY);
        (0..4).for_each(|_| lease.note_start(0.0));
        assert_eq!([ROOM, 0].map(|room| lease.due_at(room, 5.0)), [5.0, f64::INFINITY]);
        lease.note_result(false, 7.0);
        assert_eq!(lease.due_at(0, 7.0), 107.0);
    }

    #[test]
    fn only_a_run_of_deferrals_closes_the_lane() {
        let mut lease = Lease::new(false);
        (0..100).for_each(|index| lease.note_result(index % 10 > 0, 0.0));
        assert!(!lease.closes_lane());
        (0..7).for_each(|_| lease.note_result(true, 0.0));
        assert_eq!((lease.closes_lane(), lease.wanted(ROOM, 0.0)), (true, 0));
    }

    #[test]
    fn a_suspect_is_held_alone() {
        let mut lease = Lease::new(true);
        assert_eq!(lease.wanted(ROOM, 0.0), 1);
        lease.note_refill(1, false);
        lease.note_start(0.0);
        assert_eq!(lease.wanted(ROOM, 0.0), 0);
    }
}
