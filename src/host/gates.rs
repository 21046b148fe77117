//! The gates that a request must pass. Each is independent, and says when it opens; its cause says why it is shut.

use super::queue::Queue;
use super::spacing;
use super::state::State;
use super::time::NEVER;

/// A probe that hangs with no time limit holds back the next for this long.
const LONGEST_PROBE_MS: f64 = 30_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Pause,
    Quota,
    Rate,
    Concurrency,
    Outage,
    Blocked,
    /// This machine has no network, no resolver or no free sockets.
    Local,
    /// A call waits for robots.txt, or for its Crawl-delay.
    Robots,
    /// A call waits before its next attempt, whatever the host could take.
    Backoff,
}

impl Cause {
    pub const ALL: [Self; 9] = {
        use Cause::*;
        [Pause, Quota, Rate, Concurrency, Outage, Blocked, Local, Robots, Backoff]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Quota => "quota",
            Self::Rate => "rate",
            Self::Concurrency => "concurrency",
            Self::Outage => "outage",
            Self::Blocked => "blocked",
            Self::Local => "local",
            Self::Robots => "robots",
            Self::Backoff => "backoff",
        }
    }
}

/// What the gates look at.
pub struct View<'a> {
    pub state: &'a State,
    pub concurrency: u32,
    pub queue: &'a Queue,
    /// When the rate allows the next request. In a fleet the store decides that.
    pub paced_turn: f64,
    /// When the quotas that the call draws on have room for it.
    pub quotas_open: f64,
    pub crawl_delay_ends: f64,
    pub last_sent: f64,
    pub release_delay_ms: f64,
    pub is_probing: bool,
    /// Until when the body of a refusal may yet turn out to ask for a pause.
    pub refusal_read_by: f64,
}

/// Gives the time at which it opens: `NEVER` if it is open, and infinity if it takes an answer to open it.
type Gate = fn(&View) -> f64;

/// Of gates that open together, the last is named as the cause.
const GATES: [(Cause, Gate); 8] = [
    (Cause::Concurrency, |view| view.refusal_read_by),
    (Cause::Rate, |view| view.paced_turn),
    (Cause::Robots, |view| view.crawl_delay_ends),
    (Cause::Concurrency, concurrency),
    (Cause::Outage, outage),
    (Cause::Blocked, blocked),
    (Cause::Quota, |view| view.quotas_open),
    (Cause::Pause, pause),
];

/// When all the gates are open, and which opens last.
pub fn opening(view: &View) -> (f64, Cause) {
    let times = GATES.iter().map(|(cause, gate)| (gate(view), *cause));
    times.fold((NEVER, Cause::Rate), |latest, next| if next.0 >= latest.0 { next } else { latest })
}

fn concurrency(view: &View) -> f64 {
    if view.queue.in_flight() < view.concurrency { NEVER } else { f64::INFINITY }
}

fn outage(view: &View) -> f64 {
    match view.is_probing {
        true => view.last_sent + LONGEST_PROBE_MS,
        false if view.state.breaker.is_outage() => view.state.breaker.next_probe_at().max(view.paced_turn),
        false => NEVER,
    }
}

fn blocked(view: &View) -> f64 {
    if view.state.breaker.is_blocked() { outage(view) } else { NEVER }
}

fn pause(view: &View) -> f64 {
    spacing::release(view.state.paused_until, view.release_delay_ms, view.last_sent)
}
