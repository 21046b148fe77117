//! Which quotas an endpoint draws on, as its answers have shown.

use super::demand::{Demand, Endpoint, Key, MAIN_SCOPE, key};
use super::field::{Field, Fields};
use crate::headers::Announcement;
use crate::retry::PATIENCE_MS;
use std::collections::VecDeque;

const ENDPOINTS_KEPT: usize = 64;
/// Of an endpoint that no known quota is for.
const UNKNOWN_SCOPE: Key = Key::MAX;

/// The quotas that an answer announced, as one name.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scope {
    /// 0 if there were none.
    pub key: Key,
    /// Quotas with a name are taken to hold for just this group of endpoints, until another reports them too. It is 0
    /// for those that hold for every endpoint.
    pub group: Key,
}

impl Scope {
    pub const NONE: Self = Self { key: 0, group: 0 };

    /// Takes in an answer's scope as the host's main one, and says whether it is that.
    pub fn admit(&mut self, other: Self) -> bool {
        if self.key == 0 {
            *self = other;
        } else if self.key == other.key && self.group != other.group {
            self.group = 0;
        }
        [0, self.key].contains(&other.key)
    }
}

impl Fields for Scope {
    fn fields(&mut self, visit: &mut dyn FnMut(Field, &mut f64)) {
        Field::visit_key(&mut self.key, visit);
        Field::visit_key(&mut self.group, visit);
    }
}

#[derive(Debug)]
struct EndpointScope {
    endpoint: Endpoint,
    /// Its scope's.
    key: Key,
    /// Whether each of its resources has a scope of its own instead.
    is_by_resource: bool,
    /// The greatest limit that it has announced for each unit. Several models may answer on one path.
    largest: Vec<(Key, f64)>,
    heard_at: f64,
}

/// The latest endpoints that announced a quota. The newest is first.
#[derive(Debug, Default)]
pub struct Scopes(VecDeque<EndpointScope>);

impl Scopes {
    /// Quotas without a name are told apart by their limits, when another endpoint reports other ones.
    pub fn note(&mut self, endpoint: Endpoint, announced: &[Announcement], now: f64) -> Scope {
        if announced.is_empty() {
            return Scope::NONE;
        }
        let former = self.0.iter().position(|it| it.endpoint.is_like(endpoint)).and_then(|index| self.0.remove(index));
        let names = announced.iter().filter_map(|it| it.name.as_ref()).fold(0, |from, name| key(from, name.as_bytes()));
        let limits = announced.iter().fold(0, |from, it| key(from, &it.limit.unwrap_or_default().to_le_bytes()));
        let is_by_resource = endpoint.resource != 0 && announced.iter().any(|it| it.is_by_resource);
        let scope = match names {
            0 => Scope { key: former.as_ref().map_or(limits, |it| it.key), group: 0 },
            key => Scope {
                key: endpoint.resource_scope().filter(|_| is_by_resource).unwrap_or(key),
                group: endpoint.group,
            },
        };
        let earlier = former.map(|it| it.largest).unwrap_or_default();
        let largest = announced.iter().filter_map(|it| {
            let unit = key(0, it.unit.as_bytes());
            Some((unit, earlier.iter().filter(|it| it.0 == unit).fold(it.limit?, |most, it| most.max(it.1))))
        });
        self.0.truncate(ENDPOINTS_KEPT - 1);
        self.0.push_front(EndpointScope {
            endpoint,
            key: scope.key,
            is_by_resource,
            largest: largest.collect(),
            heard_at: now,
        });
        scope
    }

    /// The key of the quotas that a request is likely to draw on.
    pub fn of(&self, endpoint: Endpoint, main: Scope) -> Key {
        let in_group = || self.0.iter().filter(|it| it.endpoint.group == endpoint.group);
        let route = in_group().find(|it| it.endpoint.is_like(endpoint)).or_else(|| in_group().next());
        match route.map(|it| endpoint.resource_scope().filter(|_| it.is_by_resource).unwrap_or(it.key)) {
            Some(key) if key != main.key => key,
            None if endpoint.group != 0 && ![0, endpoint.group].contains(&main.group) => UNKNOWN_SCOPE,
            _ => MAIN_SCOPE,
        }
    }

    /// A unit and its limit, if the call costs more than its own endpoint has lately said that it allows. Any other
    /// call is sent, since only an answer can show that a guess was wrong.
    pub fn exceeded_by(&self, demand: &Demand, now: f64) -> Option<(Key, f64)> {
        let route = self.0.iter().find(|it| it.endpoint.is_like(demand.endpoint) && now < it.heard_at + PATIENCE_MS)?;
        route.largest.iter().copied().find(|(unit, limit)| demand.cost.of(*unit) > Some(*limit))
    }

    /// Whether an answer's quotas are all that the host is known to have, and hold for every endpoint.
    pub fn is_whole_host(&self, scope: Scope) -> bool {
        scope.group == 0 && self.0.iter().all(|it| it.key == scope.key)
    }
}
