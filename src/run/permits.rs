//! Who gets a collection's next request permit. It goes to the lane that has fewest, so a slow host keeps its share and
//! no more.
//!
//! A request that only waits on a silent host costs a socket and no work. So under the default concurrency it gives its
//! permit back, and that host's later requests draw on permits of their own.

use std::collections::VecDeque;

const DEFAULT_CONCURRENCY: u32 = 32;
/// The most requests that may wait on silent hosts. Those that wait for a name hold no socket.
const MOST_SILENT: u32 = 1024;
/// Up to so many, more are sent to hosts that are known to be silent. While other hosts have work it is fewer, which
/// leaves them sockets under a limit of 1,024 open files.
const SILENT_WHEN_IDLE: u32 = 640;
const SILENT_WHEN_BUSY: u32 = 128;
/// Choosing among this many lanes at the head of a line keeps a turn cheap with any number of hosts.
const LANES_COMPARED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Ordinary,
    Silent,
}

#[derive(Debug, Default)]
struct Lane {
    holders: Vec<(u32, Kind)>,
    awaiting: VecDeque<u32>,
    is_silent: bool,
    /// Whether it goes to the head of the line.
    is_favoured: bool,
}

/// The permits of one kind.
#[derive(Debug, Default)]
struct Pool {
    held: u32,
    /// Exactly the lanes in which a task wants one.
    line: VecDeque<usize>,
    awaiting: usize,
}

#[derive(Debug, Default)]
pub struct Permits {
    /// `None` for the default.
    concurrency: Option<u32>,
    lanes: Vec<Lane>,
    ordinary: Pool,
    silent: Pool,
}

impl Permits {
    pub fn new(concurrency: Option<u32>) -> Self {
        Self { concurrency, ..Self::default() }
    }

    pub fn has_default_concurrency(&self) -> bool {
        self.concurrency.is_none()
    }

    pub fn has_room_for_silent_host(&self) -> bool {
        self.silent.awaiting == 0 && self.has_room(Kind::Silent)
    }

    /// The tasks that wait for an ordinary permit.
    pub fn awaiting(&self) -> usize {
        self.ordinary.awaiting
    }

    /// Grants a permit or puts the task in line for one. A retry goes first, since its budget is running.
    pub fn ask(&mut self, key: usize, task: u32, is_retry: bool) {
        if self.lanes.len() <= key {
            self.lanes.resize_with(key + 1, Lane::default);
        }
        let has_room = self.lane_and_pool(key).map(|it| it.2).is_some_and(|kind| self.has_room(kind));
        let Some((lane, pool, kind)) = self.lane_and_pool(key) else { return };
        if has_room {
            pool.held += 1;
            return lane.holders.push((task, kind));
        }
        if lane.awaiting.is_empty() {
            if lane.is_favoured { pool.line.push_front(key) } else { pool.line.push_back(key) }
        }
        pool.awaiting += 1;
        if is_retry { lane.awaiting.push_front(task) } else { lane.awaiting.push_back(task) }
    }

    /// Whether a task that has asked for a permit has got it.
    pub fn has(&self, key: usize, task: u32) -> bool {
        self.lanes.get(key).is_none_or(|lane| !lane.awaiting.contains(&task))
    }

    /// Gives back a permit, or a place in line for one. Returns the tasks that get a permit by that.
    pub fn release(&mut self, key: usize, task: u32) -> Vec<u32> {
        let Some((lane, pool, _)) = self.lane_and_pool(key) else { return Vec::new() };
        if let Some(place) = lane.awaiting.iter().position(|waiting| *waiting == task) {
            lane.awaiting.remove(place);
            pool.awaiting -= 1;
            if lane.awaiting.is_empty() {
                leave_line(&mut pool.line, key);
            }
        } else if let Some(place) = lane.holders.iter().position(|holder| holder.0 == task) {
            let (_, kind) = lane.holders.swap_remove(place);
            self.pool(kind).held -= 1;
        }
        self.grant()
    }

    /// Takes back the ordinary permit of a task whose host is silent, if there is room for one more such request.
    pub fn note_silence(&mut self, key: usize, task: u32) -> Option<Vec<u32>> {
        let lane = self.lanes.get_mut(key).filter(|_| self.concurrency.is_none() && self.silent.held < MOST_SILENT)?;
        lane.holders.iter_mut().find(|holder| **holder == (task, Kind::Ordinary))?.1 = Kind::Silent;
        (self.silent.held, self.ordinary.held) = (self.silent.held + 1, self.ordinary.held - 1);
        self.set_silent(key, true);
        Some(self.grant())
    }

    /// The permits that this frees up are granted when the task that got the answer releases its own.
    pub fn set_silent(&mut self, key: usize, is_silent: bool) {
        let Some((lane, pool, _)) = self.lane_and_pool(key).filter(|it| it.0.is_silent != is_silent) else { return };
        let awaiting = lane.awaiting.len();
        (lane.is_silent, pool.awaiting) = (is_silent, pool.awaiting - awaiting);
        if awaiting > 0 {
            leave_line(&mut pool.line, key);
            let pool = self.pool(if is_silent { Kind::Silent } else { Kind::Ordinary });
            pool.line.push_back(key);
            pool.awaiting += awaiting;
        }
    }

    pub fn favour(&mut self, key: usize) {
        self.lanes.get_mut(key).into_iter().for_each(|lane| lane.is_favoured = true);
    }

    /// The lane has no items left, and its key will be another's.
    pub fn close(&mut self, key: usize) {
        self.lanes.get_mut(key).into_iter().for_each(|lane| (lane.is_silent, lane.is_favoured) = (false, false));
    }

    fn grant(&mut self) -> Vec<u32> {
        let mut granted = Vec::new();
        for kind in [Kind::Ordinary, Kind::Silent] {
            while let Some(task) = self.has_room(kind).then(|| self.grant_one(kind)).flatten() {
                granted.push(task);
            }
        }
        granted
    }

    fn grant_one(&mut self, kind: Kind) -> Option<u32> {
        let pool = if kind == Kind::Silent { &mut self.silent } else { &mut self.ordinary };
        let key = take_least(&mut pool.line, &|key| self.lanes.get(key).map(|lane| lane.holders.len()))?;
        let lane = self.lanes.get_mut(key)?;
        let task = lane.awaiting.pop_front()?;
        (pool.held, pool.awaiting) = (pool.held + 1, pool.awaiting - 1);
        pool.line.extend((!lane.awaiting.is_empty()).then_some(key));
        lane.holders.push((task, kind));
        Some(task)
    }

    fn has_room(&self, kind: Kind) -> bool {
        match kind {
            Kind::Ordinary => self.ordinary.held < self.concurrency.unwrap_or(DEFAULT_CONCURRENCY),
            Kind::Silent => self.silent.held < if self.ordinary.held > 0 { SILENT_WHEN_BUSY } else { SILENT_WHEN_IDLE },
        }
    }

    fn pool(&mut self, kind: Kind) -> &mut Pool {
        if kind == Kind::Silent { &mut self.silent } else { &mut self.ordinary }
    }

    /// With the pool that its tasks wait for.
    fn lane_and_pool(&mut self, key: usize) -> Option<(&mut Lane, &mut Pool, Kind)> {
        let lane = self.lanes.get_mut(key)?;
        Some(match lane.is_silent {
            true => (lane, &mut self.silent, Kind::Silent),
            false => (lane, &mut self.ordinary, Kind::Ordinary),
        })
    }
}

/// Removes the lane with the least `load` from the head of a line; the first, among equals.
pub fn take_least(line: &mut VecDeque<usize>, load: &dyn Fn(usize) -> Option<usize>) -> Option<usize> {
    let (place, _) = line.iter().take(LANES_COMPARED).enumerate().min_by_key(|(_, key)| load(**key))?;
    line.remove(place)
}

/// A lane that has just had a turn is near the end.
pub fn leave_line(line: &mut VecDeque<usize>, key: usize) -> Option<usize> {
    line.remove(line.iter().rposition(|other| *other == key)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_free_permit_goes_to_the_lane_with_least_in_flight_and_there_to_a_retry() {
        let mut permits = Permits::new(Some(2));
        for (lane, task, is_retry) in [(0, 1, false), (1, 2, false), (0, 3, false), (1, 4, false), (1, 5, true)] {
            permits.ask(lane, task, is_retry);
        }
        assert!(permits.has(1, 2) && !permits.has(0, 3));
        assert_eq!(permits.release(1, 2), [5]);
        assert_eq!(permits.release(1, 4), [0; 0], "a task that was only in line frees nothing");
        assert_eq!(permits.release(1, 5), [3]);
        assert_eq!(permits.release(0, 3), [0; 0]);
        permits.ask(1, 6, false);
        permits.ask(1, 7, false);
        assert!(permits.has(1, 6) && !permits.has(1, 7));
    }

    #[test]
    fn permits_that_come_free_are_shared_out_evenly_until_every_task_has_one() {
        let mut permits = Permits::new(Some(4));
        for (lane, task) in [(0, 1), (0, 2), (0, 3), (0, 4), (1, 10), (1, 11), (2, 20), (2, 21)] {
            permits.ask(lane, task, false);
        }
        assert_eq!([1, 2, 3, 4].map(|task| permits.release(0, task)), [10, 20, 11, 21].map(|task| vec![task]));
    }

    #[test]
    fn a_permit_that_was_handed_on_counts_for_its_new_lane() {
        let mut permits = Permits::new(Some(2));
        for (lane, task) in [(0, 1), (0, 2), (1, 10), (1, 11)] {
            permits.ask(lane, task, false);
        }
        assert_eq!(permits.release(0, 1), [10]);
        permits.ask(0, 3, false);
        assert_eq!(permits.release(0, 2), [3]);
    }

    #[test]
    fn a_silent_request_frees_a_default_permit_and_its_lane_then_draws_on_others() {
        let mut permits = Permits::new(None);
        (0..34).for_each(|task| permits.ask(task as usize, task, false));
        permits.ask(0, 100, false);
        assert_eq!(permits.note_silence(0, 0), Some(vec![32, 100]));
        assert_eq!(permits.note_silence(0, 100), None);
        assert_eq!([0, 100].map(|task| permits.release(0, task)), [[0; 0]; 2]);
        assert_eq!(permits.release(1, 1), [33]);
    }

    #[test]
    fn a_concurrency_that_was_given_holds_exactly() {
        let mut permits = Permits::new(Some(1));
        (0..2).for_each(|task| permits.ask(task as usize, task, false));
        assert_eq!((permits.note_silence(0, 0), permits.has(1, 1)), (None, false));
    }
}
