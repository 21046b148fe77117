//! One process's side of a host's quotas: which of them a call draws on, and what its unanswered requests have taken.

use super::demand::{self, Cost, Demand, Endpoint, Key, MAIN_SCOPE, Need};
use super::meters::{Mark, Reading, TRAVEL_MS};
use super::queue::{Place, Queue};
use super::scopes::{Scope, Scopes};
use super::state::State;
use super::ticket::Ticket;
use crate::headers::{Announcement, REQUESTS};
use crate::retry::{Assessment, Category};

/// A request may take this share of a window to reach the server.
const TRAVEL_SHARE: f64 = 0.25;
/// An answered request matters to the readings of those that left just before or after it.
const ANSWERED_KEPT: usize = 32;
const SHORTEST_WINDOW_MS: f64 = 1000.0;

#[derive(Debug)]
struct Sent {
    place: Place,
    at: f64,
    /// Infinite until it is answered.
    answered_at: f64,
    endpoint: Endpoint,
    cost: Cost,
    /// Of the meters of the scope that it was thought to be in.
    marks: (Key, Vec<(Key, Mark)>),
}

#[derive(Debug, Default)]
pub struct QuotaView {
    pub scopes: Scopes,
    /// In the order in which they left. Some may have been answered since.
    sent: Vec<Sent>,
    /// The longest time to a reset that the main quota has announced, if it has announced any.
    window_ms: Option<f64>,
}

impl QuotaView {
    pub fn need(&self, demand: &Demand, state: &State) -> Need {
        Need { scope: self.scopes.of(demand.endpoint, state.main_scope), cost: demand.cost }
    }

    pub fn note_sent(&mut self, ticket: &Ticket, scope: Key, state: &State, queue: &Queue) {
        if self.sent.len() > 2 * queue.unanswered() as usize + ANSWERED_KEPT {
            self.sent.retain(|sent| queue.is_unanswered(sent.place));
        }
        let Demand { endpoint, cost, .. } = ticket.demand;
        self.sent.push(Sent {
            place: ticket.place,
            at: ticket.since,
            answered_at: f64::INFINITY,
            endpoint,
            cost,
            marks: (scope, state.meters.marks(scope)),
        });
    }

    /// The unanswered requests that count against the main quota, and when the first of them no longer does. A server
    /// has forgotten a request that is older than its window.
    pub fn unanswered(&self, state: &State, queue: &Queue, now: f64) -> (f64, f64) {
        let forgotten_at = |sent: &Sent| sent.at + self.window_ms.unwrap_or(f64::INFINITY) * (1.0 + TRAVEL_SHARE);
        let unanswered =
            self.sent.iter().filter(|sent| queue.is_unanswered(sent.place) && self.is_in(MAIN_SCOPE, sent, state));
        let counted = unanswered.map(forgotten_at).filter(|at| *at > now);
        counted.fold((0.0, f64::INFINITY), |(count, first), at| (count + 1.0, first.min(at)))
    }

    /// What an answer announced: its scope, and a reading for each quota. That of `Assessment::quota` comes first.
    pub fn read(
        &mut self,
        ticket: &Ticket,
        (assessment, announced): (&Assessment, &[Announcement]),
        state: &State,
        now: f64,
    ) -> (Scope, Vec<Reading>) {
        let scope = self.scopes.note(ticket.demand.endpoint, announced, now);
        let key = if [0, scope.key].contains(&state.main_scope.key) { MAIN_SCOPE } else { scope.key };
        if let Some(reset_ms) = assessment.quota.and_then(|quota| quota.reset_ms).filter(|_| key == MAIN_SCOPE) {
            self.window_ms = Some(reset_ms.max(self.window_ms.unwrap_or(SHORTEST_WINDOW_MS)));
        }
        let count = assessment.quota.map(|it| Announcement {
            name: None,
            unit: REQUESTS.into(),
            limit: it.limit,
            remaining: it.remaining,
            reset_ms: it.reset_ms,
            refills: false,
            is_by_resource: false,
        });
        let own = self.sent.iter().position(|sent| sent.place == ticket.place);
        own.and_then(|index| self.sent.get_mut(index)).into_iter().for_each(|sent| sent.answered_at = now);
        // `count` is whichever window is the tightest now. Another may be the tightest after its reset.
        let is_window = |it: &&Announcement| it.unit == REQUESTS && !it.refills_steadily();
        let has_windows = announced.iter().filter(is_window).count() > 1;
        let others =
            announced.iter().filter(|it| !is_window(it) || (has_windows && it.limit.and(it.reset_ms).is_some()));
        let read = |(announcement, is_one_of_several): (&Announcement, bool)| {
            let mut reading = Reading::new(announcement, &ticket.demand.cost, ticket.since, now);
            if is_one_of_several {
                // Most such windows have no name.
                reading.id = demand::key(reading.id, &reading.limit.to_le_bytes());
            }
            let marks = own.and_then(|index| self.sent.get(index)).map(|sent| &sent.marks).filter(|it| it.0 == key);
            reading.mark = marks.and_then(|it| it.1.iter().find(|(id, _)| *id == reading.id)).map(|(_, mark)| *mark);
            reading.was_refused = assessment.category == Some(Category::RateLimited);
            if is_one_of_several && reading.mark.is_some() {
                // Its last requests are spent exactly, under `count`. Counting some twice here would leave them unused.
                return reading;
            }
            // A mark accounts for those that left later.
            let unmarked = self.sent.iter().take(own.filter(|_| reading.mark.is_some()).unwrap_or(usize::MAX));
            let near = unmarked.filter(|sent| sent.at > ticket.since - TRAVEL_MS && sent.place != ticket.place);
            // One that had been answered by then has surely been counted.
            let near = near.filter(|sent| sent.answered_at > ticket.since);
            near.filter(|sent| self.is_in(key, sent, state)).for_each(|sent| reading.add_unseen(&sent.cost));
            reading
        };
        (scope, count.iter().map(|it| (it, false)).chain(others.map(|it| (it, is_window(&it)))).map(read).collect())
    }

    fn is_in(&self, scope: Key, sent: &Sent, state: &State) -> bool {
        self.scopes.of(sent.endpoint, state.main_scope) == scope
    }
}
