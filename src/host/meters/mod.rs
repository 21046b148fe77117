//! Quotas that are charged a call's cost as it leaves: the caller's known limits, and every announced quota but the
//! host's main count of requests.

mod announced;
mod known;
mod reading;

use super::demand::{Key, Need};
use super::field::{Field, Fields};
use super::time::NEVER;
use announced::Meter;
use known::Log;
pub use known::{KnownLimit, KnownLimits, MOST_KNOWN_LIMITS};
pub use reading::{Mark, Reading, TRAVEL_MS};

const MOST_METERS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct Meters {
    /// The one that was read longest ago is first.
    announced: Vec<Meter>,
    known: Vec<Log>,
}

impl Meters {
    pub const NONE: Self = Self { announced: Vec::new(), known: Vec::new() };

    /// Whether any is charged for such a call.
    pub fn apply_to(&self, need: &Need, limits: &KnownLimits) -> bool {
        self.of_scope(need.scope).next().is_some() || limits.charged_for(need.cost).next().is_some()
    }

    /// When all have room for the call.
    pub fn opens(&self, need: &Need, limits: &KnownLimits, now: f64) -> f64 {
        let log = |limit: &KnownLimit| self.known.iter().find(|log| log.is_of(limit));
        let known = limits.charged_for(need.cost).filter_map(|(limit, amount)| Some(log(limit)?.opens(limit, amount)));
        let announced = self.of_scope(need.scope).map(|meter| meter.opens(&need.cost, now));
        known.chain(announced).fold(NEVER, f64::max)
    }

    /// Charges a call that leaves `now`, or at the latest `delay_ms` after.
    pub fn charge(&mut self, need: &Need, limits: &KnownLimits, now: f64, delay_ms: f64) {
        for meter in self.announced.iter_mut().filter(|meter| meter.scope == need.scope) {
            meter.charge(&need.cost, now);
        }
        self.charge_known(need, limits, now, delay_ms);
    }

    pub fn charge_known(&mut self, need: &Need, limits: &KnownLimits, now: f64, delay_ms: f64) {
        self.known.retain(|log| log.is_in_use(now));
        for (limit, amount) in limits.charged_for(need.cost) {
            if !self.known.iter().any(|log| log.is_of(limit)) && self.known.len() < MOST_METERS {
                self.known.push(Log::new(limit));
            }
            self.known.iter_mut().filter(|log| log.is_of(limit)).for_each(|log| log.add(amount, now, delay_ms));
        }
    }

    /// Moves the charge of a call that was charged `then` to the first time from `earliest` at which the known limits
    /// have room for it, and gives that time.
    pub fn postpone(&mut self, need: &Need, limits: &KnownLimits, (then, earliest): (f64, f64), now: f64) -> f64 {
        let mut leaves_at = earliest.max(now);
        for (limit, amount) in limits.charged_for(need.cost) {
            for log in self.known.iter_mut().filter(|log| log.is_of(limit)) {
                log.refund(amount, then, now);
                leaves_at = leaves_at.max(log.opens(limit, amount));
            }
        }
        self.charge_known(need, limits, now, leaves_at - now);
        leaves_at
    }

    /// What each of a scope's announced quotas has been charged so far, by its id.
    pub fn marks(&self, scope: Key) -> Vec<(Key, Mark)> {
        self.of_scope(scope).map(|meter| (meter.id, meter.charged)).collect()
    }

    pub fn note(&mut self, scope: Key, reading: &Reading) {
        let index = self.announced.iter().position(|meter| (meter.scope, meter.id) == (scope, reading.id));
        if index.is_none() && self.announced.len() >= MOST_METERS {
            // To forget a spent quota would let a request out inside its wait.
            let Some(oldest) = self.announced.iter().position(|meter| meter.lapses_at() <= reading.at) else { return };
            self.announced.remove(oldest);
        }
        let former = index.map(|index| self.announced.remove(index));
        self.announced.push(Meter::read(former, scope, reading));
    }

    /// Whether so many quotas are spent that no other can be kept.
    pub fn is_full(&self, now: f64) -> bool {
        self.announced.len() >= MOST_METERS && self.announced.iter().all(|meter| meter.lapses_at() > now)
    }

    /// Until when forgetting them could let a request out too early.
    pub fn matter_until(&self) -> f64 {
        self.known.iter().map(Log::ends_at).chain(self.announced.iter().map(Meter::lapses_at)).fold(NEVER, f64::max)
    }

    pub fn forget_announced(&mut self) {
        self.announced.clear();
    }

    fn of_scope(&self, scope: Key) -> impl Iterator<Item = &Meter> {
        self.announced.iter().filter(move |meter| meter.scope == scope)
    }
}

impl Fields for Meters {
    fn fields(&mut self, visit: &mut dyn FnMut(Field, &mut f64)) {
        Field::visit_list(&mut self.announced, MOST_METERS, visit);
        Field::visit_list(&mut self.known, MOST_METERS, visit);
    }
}
