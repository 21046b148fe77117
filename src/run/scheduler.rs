//! Fair turns for the hosts of one collection: which item starts next.
//!
//! Each host has a lane. Whatever comes free goes to the lane that has least of it, so a host that hangs keeps its
//! share and no more. Whether a host may be asked at all is for its `Host` to say.

use super::permits::{Permits, leave_line, take_least};
use slab::Slab;
use std::collections::{HashMap, VecDeque};

/// How many items of a lane wait at their host for a first turn. Enough to keep it busy, and few enough that other
/// calls to that host are not stuck behind a whole list.
const QUEUED_PER_LANE: u32 = 8;

/// More started items would only wait in line for a permit, each with the memory of a whole call.
const MOST_AWAITING_PERMIT: usize = 128;

/// However high `max_pending` is, nothing starts while this many results wait, since each may hold a body. So a high
/// limit buys only a longer view down the list.
const MOST_UNTAKEN: u32 = DEFAULT_MAX_PENDING;

/// Nor does anything start while the waiting results were read from this many bytes.
const MOST_UNTAKEN_BYTES: f64 = 32.0 * 1024.0 * 1024.0;

/// No more items are taken from a shared list while this many results wait.
const MOST_UNTAKEN_WHEN_SHARING: u32 = 64;

/// After so many failures in a row, the rest of a lane's items come from all over its backlog. Neighbours in a list tend to be
/// broken together, and a host that is asked for nothing else looks like one that is down.
const FAILURES_BEFORE_SCATTERING: u32 = 4;

/// With more lanes than this, a host's connection would be closed before its next turn came. So a lane with only a
/// few items left is finished first.
const MANY_LANES: usize = 256;
const FEW_ITEMS: usize = 16;

const DEFAULT_MAX_PENDING: u32 = 1000;

/// By default the backlog of a stalled host is set aside, so that the list can be read on for the other hosts. This
/// many items may be, and one more for each that another host finishes meanwhile.
const MOST_SET_ASIDE: u32 = 100_000;
/// Nor do so many running items of silent hosts count. Each of those holds far more memory.
const MOST_RUNNING_SILENT: u32 = 20_000;

#[derive(Debug, Default)]
struct Lane {
    host: String,
    backlog: VecDeque<u32>,
    /// Started, and yet to have a first turn.
    queued: u32,
    running: u32,
    failures_in_a_row: u32,
    /// Its host is closed or silent.
    is_stalled: bool,
    is_silent: bool,
    /// Where in the backlog the last scattered item was, in 2³²ths of its length.
    scatter: u32,
}

impl Lane {
    fn can_start(&self) -> bool {
        !self.backlog.is_empty() && self.queued < QUEUED_PER_LANE
    }

    /// If it can start an item, whether it waits among the lanes of silent hosts.
    fn line(&self) -> Option<bool> {
        self.can_start().then_some(self.is_silent)
    }

    fn set_aside(&self) -> u32 {
        if self.is_stalled { self.backlog.len() as u32 } else { 0 }
    }

    fn running_silent(&self) -> u32 {
        if self.is_silent { self.running } else { 0 }
    }

    fn take_item(&mut self) -> Option<u32> {
        if self.failures_in_a_row < FAILURES_BEFORE_SCATTERING {
            return self.backlog.pop_front();
        }
        // Steps of the golden ratio keep successive picks far apart.
        self.scatter = self.scatter.wrapping_add(0x9e37_79b9);
        self.backlog.swap_remove_back(((u64::from(self.scatter) * self.backlog.len() as u64) >> 32) as usize)
    }
}

#[derive(Debug, Default)]
pub struct Scheduler {
    pub(super) permits: Permits,
    /// `None` for the default.
    max_pending: Option<u32>,
    lanes: Slab<Lane>,
    lane_of_host: HashMap<String, usize>,
    /// Exactly the lanes that can start an item, with those of silent hosts apart.
    startable: VecDeque<usize>,
    startable_silent: VecDeque<usize>,
    backlog: u32,
    /// The part of that which is in stalled lanes, and the items finished since there was none.
    set_aside: u32,
    finished_meanwhile: u32,
    /// Running, or finished and not yet taken.
    started: u32,
    untaken: u32,
    untaken_bytes: f64,
    running_silent: u32,
}

impl Scheduler {
    pub fn new(concurrency: Option<u32>, max_pending: Option<u32>) -> Self {
        Self { permits: Permits::new(concurrency), max_pending, ..Self::default() }
    }

    pub fn wants_item(&self) -> bool {
        let room = if self.max_pending.is_some() { 0 } else { MOST_SET_ASIDE.saturating_add(self.finished_meanwhile) };
        self.backlog - self.set_aside.min(room) + self.counted() < self.max_pending()
    }

    /// How many items it should take from a shared list. A worker whose consumer is behind leaves them to the others.
    pub fn room(&self) -> u32 {
        let room = self.max_pending.map_or(u32::MAX, |most| most.saturating_sub(self.backlog + self.started));
        if self.untaken < MOST_UNTAKEN_WHEN_SHARING { room } else { 0 }
    }

    /// Whether it could send to another host at once.
    pub fn is_hungry(&self) -> bool {
        self.wants_item() && self.permits.awaiting() < QUEUED_PER_LANE as usize
    }

    pub fn is_empty(&self) -> bool {
        self.backlog + self.started == 0
    }

    /// Items that have no host share the empty key, and fail when their turn comes.
    pub fn add(&mut self, host: &str, item: u32) {
        let lane = self.lane_of_host.get(host).copied().unwrap_or_else(|| {
            let lane = self.lanes.insert(Lane { host: host.into(), ..Lane::default() });
            self.lane_of_host.insert(host.into(), lane);
            lane
        });
        self.backlog += 1;
        self.change(lane, &|lane| lane.backlog.push_back(item));
    }

    /// The next item to start, and its lane.
    pub fn start_next(&mut self) -> Option<(u32, usize)> {
        if self.counted() >= self.max_pending()
            || self.permits.awaiting() >= MOST_AWAITING_PERMIT
            || self.untaken >= MOST_UNTAKEN
            || self.untaken_bytes >= MOST_UNTAKEN_BYTES
        {
            return None;
        }
        let load = |key| self.lanes.get(key).map(|lane: &Lane| lane.running as usize);
        let silent = self.permits.has_room_for_silent_host().then(|| take_least(&mut self.startable_silent, &load));
        let key = silent.flatten().or_else(|| take_least(&mut self.startable, &load))?;
        let lane = self.lanes.get_mut(key)?;
        let item = lane.take_item()?;
        self.set_aside -= u32::from(lane.is_stalled);
        self.running_silent += u32::from(lane.is_silent);
        lane.queued += 1;
        lane.running += 1;
        self.backlog -= 1;
        self.started += 1;
        if let Some(is_silent) = lane.line() {
            self.line(is_silent).push_back(key);
        }
        Some((item, key))
    }

    /// A started item has had its first turn, or has ended without one.
    pub fn note_first_turn(&mut self, lane: usize) {
        self.change(lane, &|lane| lane.queued = lane.queued.saturating_sub(1));
    }

    pub fn has_queued(&self, lane: usize) -> bool {
        self.lanes.get(lane).is_some_and(|lane| lane.queued > 0)
    }

    /// Notes whether an attempt met a temporary failure, and whether it got an answer of any kind.
    pub fn note_attempt(&mut self, lane: usize, failed: bool, is_answered: bool) {
        if is_answered {
            self.permits.set_silent(lane, false);
        }
        self.change(lane, &|lane| {
            lane.is_silent &= !is_answered;
            lane.is_stalled &= failed;
            if lane.failures_in_a_row < FAILURES_BEFORE_SCATTERING {
                lane.failures_in_a_row = if failed { lane.failures_in_a_row + 1 } else { 0 };
            }
        });
    }

    /// Notes that a lane's host is closed or silent, and says whether that is news.
    pub fn note_stall(&mut self, lane: usize) -> bool {
        let is_news = self.lanes.get(lane).is_some_and(|lane| !lane.is_stalled);
        self.change(lane, &|lane| lane.is_stalled = true);
        is_news
    }

    /// Notes that a task's request waits on a silent host. If that frees its permit, returns the tasks that get one.
    pub fn note_silence(&mut self, lane: usize, task: u32) -> Option<Vec<u32>> {
        let granted = self.permits.note_silence(lane, task)?;
        self.change(lane, &|lane| (lane.is_silent, lane.is_stalled) = (true, true));
        Some(granted)
    }

    /// A started item has its result.
    pub fn finish(&mut self, key: usize) {
        let Some(lane) = self.lanes.get_mut(key) else { return };
        lane.running = lane.running.saturating_sub(1);
        self.running_silent = self.running_silent.saturating_sub(u32::from(lane.is_silent));
        self.untaken += 1;
        self.finished_meanwhile =
            if self.set_aside > 0 { self.finished_meanwhile.saturating_add(u32::from(!lane.is_stalled)) } else { 0 };
        if lane.running == 0 && lane.backlog.is_empty() {
            self.lane_of_host.remove(&lane.host);
            self.lanes.try_remove(key);
            self.permits.close(key);
        } else if self.startable.len() > MANY_LANES
            && lane.line() == Some(false)
            && lane.backlog.len() <= FEW_ITEMS
            && !lane.is_stalled
        {
            leave_line(&mut self.startable, key);
            self.startable.push_front(key);
            self.permits.favour(key);
        }
    }

    /// Counts the body of a result that begins to wait, or with a negative number, of one that was taken.
    pub fn add_untaken_bytes(&mut self, bytes: f64) {
        self.untaken_bytes += bytes;
    }

    /// The consumer has taken a result.
    pub fn release(&mut self) {
        self.started = self.started.saturating_sub(1);
        self.untaken = self.untaken.saturating_sub(1);
    }

    /// The started items that count against `max_pending`.
    fn counted(&self) -> u32 {
        let exempt = if self.max_pending.is_some() { 0 } else { self.running_silent.min(MOST_RUNNING_SILENT) };
        self.started.saturating_sub(exempt)
    }

    fn max_pending(&self) -> u32 {
        self.max_pending.unwrap_or(DEFAULT_MAX_PENDING)
    }

    fn change(&mut self, key: usize, change: &dyn Fn(&mut Lane)) {
        let Some(lane) = self.lanes.get_mut(key) else { return };
        let before = lane.line();
        self.set_aside -= lane.set_aside();
        self.running_silent -= lane.running_silent();
        change(lane);
        self.running_silent += lane.running_silent();
        self.set_aside += lane.set_aside();
        let after = lane.line();
        if after != before {
            before.into_iter().for_each(|is_silent| _ = leave_line(self.line(is_silent), key));
            after.into_iter().for_each(|is_silent| self.line(is_silent).push_back(key));
        }
    }

    fn line(&mut self, is_silent: bool) -> &mut VecDeque<usize> {
        if is_silent { &mut self.startable_silent } else { &mut self.startable }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_lanes(concurrency: u32, max_pending: u32, lengths: &[u32]) -> Scheduler {
        let mut scheduler = Scheduler::new(Some(concurrency), Some(max_pending));
        for (lane, length) in (0..).zip(lengths) {
            (0..*length).for_each(|item| scheduler.add(&lane.to_string(), lane * 100 + item));
        }
        scheduler
    }

    fn start_all(scheduler: &mut Scheduler) -> Vec<u32> {
        std::iter::from_fn(|| scheduler.start_next()).map(|(item, _)| item).collect()
    }

    #[test]
    fn hosts_take_turns_up_to_max_pending() {
        let mut scheduler = with_lanes(32, 6, &[5, 1, 5]);
        assert_eq!(start_all(&mut scheduler), [0, 100, 200, 1, 201, 2]);
        assert!(!scheduler.wants_item());
    }

    #[test]
    fn room_goes_to_the_lane_with_least_running_once_the_result_is_taken() {
        let mut scheduler = with_lanes(32, 2, &[5, 5]);
        assert_eq!(start_all(&mut scheduler), [0, 100]);
        scheduler.note_first_turn(1);
        scheduler.finish(1);
        assert_eq!(start_all(&mut scheduler), [0; 0]);
        scheduler.release();
        assert_eq!(start_all(&mut scheduler), [101]);
    }

    #[test]
    fn a_closed_host_keeps_only_a_few_items_waiting() {
        let mut scheduler = with_lanes(32, 1000, &[50]);
        assert_eq!(start_all(&mut scheduler).len(), QUEUED_PER_LANE as usize);
        scheduler.note_first_turn(0);
        assert_eq!(start_all(&mut scheduler), [QUEUED_PER_LANE]);
    }

    #[test]
    fn untaken_results_stop_the_starting_under_any_max_pending() {
        let mut scheduler = with_lanes(32, u32::MAX, &[MOST_UNTAKEN + 5]);
        let mut finished = 0;
        while scheduler.start_next().is_some() {
            scheduler.note_first_turn(0);
            scheduler.finish(0);
            finished += 1;
        }
        assert_eq!(finished, MOST_UNTAKEN);
        scheduler.release();
        assert!(scheduler.start_next().is_some());
    }

    #[test]
    fn after_a_run_of_failures_a_lane_draws_from_all_over_its_backlog() {
        let mut scheduler = with_lanes(32, 1000, &[100]);
        [true, true, true, false, true, true, true]
            .into_iter()
            .for_each(|failed| scheduler.note_attempt(0, failed, true));
        assert_eq!(scheduler.start_next(), Some((0, 0)));
        [true, false].into_iter().for_each(|failed| scheduler.note_attempt(0, failed, true));
        assert_eq!([(); 3].map(|()| scheduler.start_next().unwrap().0), [62, 24, 83]);
    }

    #[test]
    fn a_lane_closes_with_its_last_item() {
        let mut scheduler = with_lanes(1, 1, &[1]);
        start_all(&mut scheduler);
        scheduler.note_first_turn(0);
        scheduler.finish(0);
        assert!(scheduler.lanes.is_empty() && scheduler.lane_of_host.is_empty() && !scheduler.is_empty());
        scheduler.release();
        assert!(scheduler.is_empty() && scheduler.wants_item());
    }

    #[test]
    fn no_item_is_pulled_beyond_max_pending() {
        let mut scheduler = with_lanes(32, 3, &[3]);
        assert!(!scheduler.wants_item());
        scheduler.start_next();
        assert!(!scheduler.wants_item());
    }
}
