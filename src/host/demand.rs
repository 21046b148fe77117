//! What a call asks of a host's quotas, and how it ranks among the calls that wait.

use crate::headers::REQUESTS;

/// The hash of a name. It is stored, so its recipe is fixed. It is never 0.
pub type Key = u32;

/// A call may name so many units in its cost.
pub const MOST_UNITS: usize = 4;
pub const REQUEST_UNIT: Key = key(0, REQUESTS.as_bytes());

/// 32-bit FNV-1a of `name`, continued from another key or from 0.
pub const fn key(from: Key, mut name: &[u8]) -> Key {
    let mut hash = from ^ 0x811c_9dc5;
    while let [byte, rest @ ..] = name {
        (hash, name) = ((hash ^ *byte as u32).wrapping_mul(0x0100_0193), rest);
    }
    if hash == 0 { 1 } else { hash }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost([(Key, f64); MOST_UNITS]);

impl Cost {
    pub const UNSTATED: Self = Self([(0, 0.0); MOST_UNITS]);

    /// False if there is no room for another unit.
    pub fn set(&mut self, unit: &str, amount: f64) -> bool {
        let unit = key(0, unit.as_bytes());
        self.0.iter_mut().find(|(other, _)| [0, unit].contains(other)).map(|it| *it = (unit, amount)).is_some()
    }

    /// `None` if the caller has not said.
    pub fn of(&self, unit: Key) -> Option<f64> {
        let stated = self.0.iter().find(|(other, _)| *other == unit).map(|(_, amount)| *amount);
        stated.or((unit == REQUEST_UNIT).then_some(1.0))
    }
}

/// Under these first segments, Discord counts a bucket apart for each id.
const GROUPS_BY_RESOURCE: [&str; 3] = ["channels", "guilds", "webhooks"];

/// The part of an API that a request is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Endpoint {
    /// Of the path's first segment, such as `search`. 0 stands for any request that draws on the main quotas.
    pub group: Key,
    /// Of its first three.
    pub path: Key,
    /// Of the id that follows one of `GROUPS_BY_RESOURCE`, or else 0.
    pub resource: Key,
}

impl Endpoint {
    /// A prefix such as `/api/v2` is left out, and segments with a digit, which are mostly ids, count as alike.
    pub fn of(path: &str) -> Self {
        let has_digit = |segment: &str| segment.bytes().any(|byte| byte.is_ascii_digit());
        let is_prefix =
            |segment: &&str| matches!(*segment, "" | "api" | "rest") || (segment.len() <= 4 && has_digit(segment));
        let segments = path.split('/').skip_while(is_prefix);
        let mut leading = segments.clone();
        let id = leading.next().filter(|first| GROUPS_BY_RESOURCE.contains(first)).and_then(|_| leading.next());
        let resource = id.filter(|id| has_digit(id)).map_or(0, |id| key(0, id.as_bytes()));
        let segments = segments.map(|it| if has_digit(it) { "*" } else { it });
        let mut keys = segments.take(3).scan(0, |from, segment| {
            *from = key(*from, segment.as_bytes());
            Some(*from)
        });
        let group = keys.next().unwrap_or(key(0, b"*"));
        Self { group, path: keys.last().unwrap_or(group), resource }
    }

    /// Whether they are the same, leaving the resource aside.
    pub fn is_like(self, other: Self) -> bool {
        (self.group, self.path) == (other.group, other.path)
    }

    /// The name of the quotas that its resource has to itself, if it has a resource.
    pub fn resource_scope(self) -> Option<Key> {
        (self.resource != 0).then(|| key(self.path, &self.resource.to_le_bytes()))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Demand {
    pub endpoint: Endpoint,
    pub cost: Cost,
    /// Higher goes first.
    pub priority: f64,
}

impl Demand {
    pub const PLAIN: Self =
        Self { endpoint: Endpoint { group: 0, path: 0, resource: 0 }, cost: Cost::UNSTATED, priority: 0.0 };
}

/// A demand, once it is known which of the host's quotas it draws on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Need {
    /// The key of those quotas, or `MAIN_SCOPE`.
    pub scope: Key,
    pub cost: Cost,
}

/// The quotas that the host announced first. Most hosts have no others.
pub const MAIN_SCOPE: Key = 0;

impl Need {
    pub const PLAIN: Self = Self { scope: MAIN_SCOPE, cost: Cost::UNSTATED };

    pub fn is_main(&self) -> bool {
        self.scope == MAIN_SCOPE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_fnv_1a() {
        assert_eq!(key(0, b"foobar"), 0xbf9c_f968);
    }

    #[test]
    fn versions_and_ids_do_not_tell_endpoints_apart() {
        let [one, other, users] =
            ["/api/v10/channels/1/messages", "/channels/22/messages/7", "/2/users"].map(Endpoint::of);
        assert!(one.is_like(other) && one.resource != other.resource && one.group != users.group);
        let [code, issues] = ["/search/code", "/search/issues"].map(Endpoint::of);
        assert!(code.group == issues.group && code.path != issues.path);
        assert_eq!(Endpoint::of("/7"), Endpoint::of("/page-12345"));
    }

    #[test]
    fn a_cost_has_room_for_four_units_and_is_one_request_unless_it_says_otherwise() {
        let mut cost = Cost::UNSTATED;
        assert_eq!(
            ["a", "b", "c", "d", "a", "e"].map(|unit| cost.set(unit, 2.0)),
            [true, true, true, true, true, false]
        );
        assert_eq!([b"d", b"e"].map(|unit| cost.of(key(0, unit))), [Some(2.0), None]);
        assert_eq!(cost.of(REQUEST_UNIT), Some(1.0));
    }
}
