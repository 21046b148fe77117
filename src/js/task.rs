//! Each call is a task of its own, polled only from its own promise callbacks.
//!
//! A shared executor would run one call on another's stack, and so in another's async context.

use super::platform::{self, JsTask};
use crate::slab::Slab;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use wasm_bindgen::prelude::*;

// The same bits as in pkg-template/platform/task.ts. Any other is a nudge or an abort.
pub const FULFILLED: u8 = 1;
pub const REJECTED: u8 = 2;
pub const TIMER: u8 = 4;

/// A longer `setTimeout` fires at once.
const LONGEST_TIMER_MS: f64 = 2_147_483_647.0;
/// Timers count whole milliseconds on a clock of their own, so a real one can fire this much early.
const TIMER_SLACK_MS: f64 = 2.0;
/// Rounding in sums of milliseconds.
const ROUNDING_MS: f64 = 1e-3;
/// A task whose timer is this late belonged to a Worker's request that has ended.
const ABANDONED_AFTER_MS: f64 = 60_000.0;

type Work = Pin<Box<dyn Future<Output = ()>>>;

struct Entry {
    js: Rc<JsTask>,
    /// Taken out while it is polled, since its hooks may start other tasks.
    work: Option<Work>,
    timer_due: f64,
}

thread_local! {
    static TASKS: RefCell<Slab<Entry>> = const { RefCell::new(Slab::new()) };
    static EVENTS: Cell<u8> = const { Cell::new(0) };
    static NEXT_SWEEP: Cell<f64> = const { Cell::new(f64::INFINITY) };
}

fn with_entry<T>(id: u32, use_entry: impl FnOnce(&mut Entry) -> T) -> Option<T> {
    TASKS.with_borrow_mut(|tasks| tasks.get_mut(id).map(use_entry))
}

#[wasm_bindgen(js_name = resumeTask)]
pub fn resume(id: u32, events: u8) {
    let Some(Some(mut work)) = with_entry(id, |entry| entry.work.take()) else { return };
    EVENTS.set(events);
    if work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
        with_entry(id, |entry| entry.work = Some(work));
    } else {
        drop(work);
        remove(id);
    }
}

pub fn spawn(id: u32, work: Work) {
    with_entry(id, |entry| entry.work = Some(work));
    resume(id, 0);
}

/// Keeps a future's code and state out of its caller's. Engines compile a wasm function when it is first called, so
/// this spares retryGet the client's half of the loop.
#[inline(never)]
pub fn apart<'a, T>(future: impl Future<Output = T> + 'a) -> Pin<Box<dyn Future<Output = T> + 'a>> {
    std::hint::black_box(Box::pin(future))
}

/// Makes a waiting task look again, on its own stack.
pub fn nudge(id: u32) {
    if let Some(js) = with_entry(id, |entry| entry.js.clone()) {
        js.nudge();
    }
}

fn remove(id: u32) {
    // Dropped outside the borrow: a call that gives back its slot nudges the next.
    drop(TASKS.with_borrow_mut(|tasks| tasks.remove(id)));
}

/// In a Worker, a call is never resumed once its request has ended, and would be held for good.
pub fn expect_abandonment(expected: bool) {
    if expected {
        NEXT_SWEEP.set(0.0);
    }
}

fn sweep_abandoned() {
    let now = platform::monotonic_now();
    if now < NEXT_SWEEP.get() {
        return;
    }
    NEXT_SWEEP.set(now + ABANDONED_AFTER_MS);
    for id in 0..TASKS.with_borrow(Slab::key_limit) {
        if with_entry(id, |entry| entry.work.is_some() && now > entry.timer_due + ABANDONED_AFTER_MS) == Some(true) {
            remove(id);
        }
    }
}

/// Monotonic time, which also moves when a timer fires: some fake timers leave `performance.now` alone.
#[derive(Default)]
pub struct Clock {
    lead: Cell<f64>,
    last: Cell<f64>,
}

impl Clock {
    pub fn now(&self) -> f64 {
        self.at_least(self.last.get(), platform::monotonic_now())
    }

    fn at_least(&self, floor: f64, platform_now: f64) -> f64 {
        let now = (platform_now + self.lead.get()).max(floor);
        if now == floor {
            self.lead.set(now - platform_now);
        }
        self.last.set(now);
        now
    }
}

pub struct Task {
    pub id: u32,
    pub js: Rc<JsTask>,
    pub clock: Rc<Clock>,
}

impl Task {
    /// A task must be spawned, which is what ends it.
    pub fn new(js: JsTask, clock: Rc<Clock>) -> Self {
        if NEXT_SWEEP.get().is_finite() {
            sweep_abandoned();
        }
        super::memory::grow_ahead();
        let js = Rc::new(js);
        let id = TASKS.with_borrow_mut(|tasks| tasks.insert(Entry { js: js.clone(), work: None, timer_due: 0.0 }));
        Self { id, js, clock }
    }

    /// Waits for any event, and gives their bits. `TIMER` means that the clock has reached `until`.
    ///
    /// A timer is always pending: it keeps a process alive, and a Worker from taking the request for hung.
    pub async fn wait(&self, until: f64) -> u8 {
        let mut topped_up = false;
        loop {
            let armed_at = platform::monotonic_now();
            let now = self.clock.at_least(self.clock.last.get(), armed_at);
            let ms = (until - now - ROUNDING_MS).ceil().max(0.0);
            let ms = ms.min(LONGEST_TIMER_MS);
            with_entry(self.id, |entry| entry.timer_due = armed_at + ms);
            self.js.wait(self.id, ms);
            let mut armed = false;
            poll_fn(|_| if std::mem::replace(&mut armed, true) { Poll::Ready(()) } else { Poll::Pending }).await;
            let events = EVENTS.get();
            if events != TIMER {
                return events & !TIMER;
            }

            let due = if ms < LONGEST_TIMER_MS { until } else { now + ms };
            let fired_at = platform::monotonic_now();
            let early_ms = due - self.clock.at_least(self.clock.last.get(), fired_at);
            if early_ms > ROUNDING_MS && fired_at - armed_at > ms - TIMER_SLACK_MS && !topped_up {
                topped_up = true;
            } else if self.clock.at_least(due.max(self.clock.last.get()), fired_at) >= until {
                return TIMER;
            }
        }
    }
}
