//! One item of a collection, from its start to its result.

use super::scheduler::Scheduler;
use crate::call::Collection;

#[derive(Debug)]
pub struct Item {
    /// As it was given to `Scheduler::add`.
    pub number: u32,
    lane: usize,
    has_started: bool,
    /// The item's task, while it holds a permit or is in line for one.
    task: Option<u32>,
}

impl Item {
    /// The item whose turn it is to start.
    pub fn next(scheduler: &mut Scheduler) -> Option<Self> {
        let (number, lane) = scheduler.start_next()?;
        Some(Self { number, lane, has_started: false, task: None })
    }

    /// Makes room for another item. Its call must have ended.
    pub fn finish(mut self, scheduler: &mut Scheduler) {
        Membership { item: &mut self, scheduler }.start();
        scheduler.finish(self.lane);
    }
}

/// An item and its scheduler, joined for one step of the item's call.
pub struct Membership<'a> {
    pub item: &'a mut Item,
    pub scheduler: &'a mut Scheduler,
}

impl Collection for Membership<'_> {
    fn has_started(&self) -> bool {
        self.item.has_started
    }

    fn has_queued(&self) -> bool {
        self.scheduler.has_queued(self.item.lane)
    }

    fn start(&mut self) {
        if !std::mem::replace(&mut self.item.has_started, true) {
            self.scheduler.note_first_turn(self.item.lane);
        }
    }

    fn acquire_permit(&mut self, task: u32, is_retry: bool, has_grown: bool) -> bool {
        if has_grown && self.item.task.is_none() && self.scheduler.permits.has_default_concurrency() {
            return true;
        }
        if self.item.task.replace(task).is_none() {
            self.scheduler.permits.ask(self.item.lane, task, is_retry);
        }
        self.scheduler.permits.has(self.item.lane, task)
    }

    fn release_permit(&mut self) -> Vec<u32> {
        self.item.task.take().map(|task| self.scheduler.permits.release(self.item.lane, task)).unwrap_or_default()
    }

    fn note_silence(&mut self) -> Option<Vec<u32>> {
        self.scheduler.note_silence(self.item.lane, self.item.task?)
    }

    fn note_stall(&mut self) -> bool {
        self.scheduler.note_stall(self.item.lane)
    }

    fn note_attempt(&mut self, failed: bool, is_answered: bool) {
        self.scheduler.note_attempt(self.item.lane, failed, is_answered);
    }
}
