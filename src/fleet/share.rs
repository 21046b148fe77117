//! The part of a host's pace that one process has had. It keeps to that while the store is away.

use crate::host::NEVER;

/// What a booking shows counts for this much less with each later one.
const FADING: f64 = 0.75;
/// Processes that no longer agree on turns collide, so each leaves the others this many times their share.
const CAUTION: f64 = 1.25;
/// Times that have been through the store differ by this much.
const ROUNDING_MS: f64 = 5.0;

#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// This process's recent turns, and the time that the fleet's schedule has spent on them and on those of the others.
    turns: f64,
    spent_ms: f64,
    last_turn: f64,
}

impl Share {
    pub const NONE: Self = Self { turns: 0.0, spent_ms: 0.0, last_turn: NEVER };

    /// After booking `turns` that begin at `first`. `fleets_last` is the turn that was given out before them.
    pub fn after_booking(self, turns: f64, first: f64, interval_ms: f64, fleets_last: f64) -> Self {
        if interval_ms == 0.0 {
            return Self::NONE;
        }
        let last_turn = first + (turns - 1.0) * interval_ms;
        // A schedule with a gap in it has room to spare, and then the others count for only one turn.
        let is_full = first <= fleets_last + interval_ms + ROUNDING_MS;
        let others_ms = match fleets_last - self.last_turn {
            ms if ms.abs() <= ROUNDING_MS => 0.0,
            // It is the first booking, or the last one was made void.
            ms if !(0.0..f64::INFINITY).contains(&ms) => return Self { last_turn, ..self },
            ms if is_full => ms,
            _ => interval_ms,
        };
        Self {
            turns: FADING * self.turns + turns,
            spent_ms: FADING * self.spent_ms + turns * interval_ms + CAUTION * others_ms,
            last_turn,
        }
    }

    /// The time between this process's requests; 0 if the host was not paced.
    pub fn interval_ms(&self) -> f64 {
        self.spent_ms / self.turns.max(1.0)
    }
}
