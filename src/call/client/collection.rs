//! What a call needs from the collection that it is an item of. `run` implements it.

pub trait Collection {
    /// Whether the item has had its first turn, with which its budget starts.
    fn has_started(&self) -> bool;

    /// Whether other items of its host are waiting for their first turn.
    fn has_queued(&self) -> bool;

    /// Ends the wait for a first turn.
    fn start(&mut self);

    /// Whether the item has one of the collection's permits. If not, `task` is woken when it has. The default
    /// number of permits does not hold back a host that `has_grown`.
    fn acquire_permit(&mut self, task: u32, is_retry: bool, has_grown: bool) -> bool;

    /// Gives back a permit, or a place in line for one. Returns the tasks that get a permit by that.
    fn release_permit(&mut self) -> Vec<u32>;

    /// Notes that the item's request is waiting on a silent host. If that frees its permit, returns the same.
    fn note_silence(&mut self) -> Option<Vec<u32>>;

    /// Notes that the item's host is closed or silent. True if that is news, and makes room for other hosts' items.
    fn note_stall(&mut self) -> bool;

    /// Notes whether an attempt met a temporary failure, and whether it got an answer of any kind.
    fn note_attempt(&mut self, failed: bool, is_answered: bool);
}
