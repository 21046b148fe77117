//! When a worker of a shared list looks for more lanes, and for how long it puts back a job that it has no use for.

/// A worker takes on this many lanes whatever its load, so that a slow host gets its turns beside the fast ones.
const LANES_WHEN_BUSY: u32 = 32;
const MOST_JOBS_AT_ONCE: u32 = 32;
/// Each look that finds nothing doubles the time to the next, up to a limit that is lower for a worker with no lane.
const FIRST_GAP_MS: f64 = 10.0;
const LONGEST_IDLE_GAP_MS: f64 = 250.0;
const LONGEST_BUSY_GAP_MS: f64 = 1000.0;
/// A job that is put back waits twice as long each time, up to this much for each lane that the worker has.
const PUT_BACK_MS_PER_LANE: f64 = 50.0;
const LONGEST_PUT_BACK_MS: f64 = 5000.0;

#[derive(Debug, Default)]
pub struct Polling {
    looked_at: f64,
    gap_ms: f64,
    /// How many jobs the last look found, if it got all that it asked for.
    found: u32,
}

impl Polling {
    /// `room` is how many items the collection can take, and `is_hungry` whether it could send more requests.
    pub fn due_at(&self, lanes: u32, room: u32, is_hungry: bool) -> f64 {
        if room == 0 || (lanes >= LANES_WHEN_BUSY && !is_hungry) {
            return f64::INFINITY;
        }
        let longest_ms = if lanes == 0 { LONGEST_IDLE_GAP_MS } else { LONGEST_BUSY_GAP_MS };
        self.looked_at + if self.found > 0 { 0.0 } else { self.gap_ms.min(longest_ms) }
    }

    pub fn jobs_to_ask_for(&self) -> u32 {
        (2 * self.found).clamp(1, MOST_JOBS_AT_ONCE)
    }

    pub fn note_look(&mut self, found: u32, now: f64) {
        self.found = if found >= self.jobs_to_ask_for() { found.min(MOST_JOBS_AT_ONCE) } else { 0 };
        (self.looked_at, self.gap_ms) = (now, (2.0 * self.gap_ms).clamp(FIRST_GAP_MS, LONGEST_BUSY_GAP_MS));
    }

    /// A lane has been taken on or finished, so the list is on the move.
    pub fn note_change(&mut self) {
        self.gap_ms = 0.0;
    }
}

/// For a job that has been put back so many times before.
pub fn put_back_ms(times: u32, lanes: u32) -> f64 {
    let longest_ms = (LONGEST_IDLE_GAP_MS + PUT_BACK_MS_PER_LANE * f64::from(lanes)).min(LONGEST_PUT_BACK_MS);
    (2.0 * FIRST_GAP_MS * f64::from(1u32 << times.min(16))).min(longest_ms)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_looks_less_often_while_it_finds_nothing_and_at_once_while_it_finds_more() {
        let mut polling = Polling::default();
        (0..20).for_each(|_| polling.note_look(0, 0.0));
        assert_eq!([0, 1, 32].map(|lanes| polling.due_at(lanes, 9, false)), [250.0, 1000.0, f64::INFINITY]);
        [1, 2, 4].into_iter().for_each(|found| polling.note_look(found, 0.0));
        assert_eq!((polling.due_at(32, 9, true), polling.jobs_to_ask_for()), (0.0, 8));
    }
}
