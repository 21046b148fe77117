//! The items that a run has met, so that what `read` adds is fetched once.

use super::spelling::normal_spelling;
use crate::retry::Fingerprint;
use std::collections::HashMap;

/// Until something is added, no more of the list than this is remembered: an endless list must not fill the memory.
const MOST_BEFORE_ADDING: usize = 900_000;

const SHARDS: usize = 16;

/// What tells an item from the others in its run.
#[derive(Clone, Copy, Debug)]
pub enum Name<'a> {
    Id(&'a str),
    /// Of an item with no id, whose method and body are the run's.
    Url(&'a str),
}

impl Name<'_> {
    /// 80 bits: of a million runs with a billion items each, one would have a false match.
    fn key(self) -> [u8; 10] {
        match self {
            Self::Id(id) => Fingerprint::of(&[b"i", id.as_bytes()]).prefix(),
            // A fragment is never sent.
            Self::Url(url) => {
                Fingerprint::of(&[b"u", normal_spelling(url.split('#').next().unwrap_or_default()).as_bytes()]).prefix()
            }
        }
    }

    /// Its name in a shared list: three hex digits that choose one of 4,096 sets, then a 60-bit number, which Redis
    /// keeps in eight bytes. It is stored, so its recipe is fixed.
    pub fn digest(self) -> String {
        let [high, low, number @ ..] = self.key();
        format!("{:03x}{}", u16::from_be_bytes([high, low]) >> 4, (u64::from_be_bytes(number) >> 4) + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    List,
    Added,
}

#[derive(Debug, Default)]
pub struct SeenItems {
    /// The wasm's memory never shrinks. Small tables can grow into the room that others have left; one large table cannot.
    first_sources: [HashMap<[u8; 10], Source>; SHARDS],
    count: usize,
    has_added: bool,
}

impl SeenItems {
    /// Whether the item is to be run. A list may repeat itself, and gets a result for each time.
    pub fn admit(&mut self, name: Name, source: Source) -> bool {
        self.has_added |= source == Source::Added;
        if !self.has_added && self.count >= MOST_BEFORE_ADDING {
            return true;
        }
        let key = name.key();
        let Some(shard) = self.first_sources.get_mut(usize::from(key[0]) % SHARDS) else { return true };
        if let Some(&first) = shard.get(&key) {
            return first == Source::List && source == Source::List;
        }
        shard.insert(key, source);
        self.count += 1;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::Name::{Id, Url};
    use super::Source::{Added, List};
    use super::*;

    #[test]
    fn only_a_list_may_repeat_itself() {
        let mut seen = SeenItems::default();
        for (name, source, expected) in [
            (Url("http://a.test/#top"), List, true),
            (Url("http://a.test/"), List, true),
            (Url("http://a.test/"), Added, false),
            (Id("http://a.test/"), Added, true),
            (Url("http://a.test/?2"), Added, true),
            (Url("http://a.test/?2"), Added, false),
            (Url("http://a.test/?2"), List, false),
            (Url("http://a.test/%7ea"), Added, true),
            (Url("http://a.test/~a"), Added, false),
            (Id("7#a"), Added, true),
            (Id("7#b"), Added, true),
        ] {
            assert_eq!(seen.admit(name, source), expected, "{name:?} from {source:?}");
        }
    }

    #[test]
    fn a_list_that_adds_nothing_is_remembered_only_so_far() {
        let mut seen = SeenItems::default();
        assert!((0..MOST_BEFORE_ADDING + 5).all(|id| seen.admit(Id(&id.to_string()), List)));
        assert_eq!(seen.first_sources.iter().map(HashMap::len).sum::<usize>(), MOST_BEFORE_ADDING);
        assert!(!seen.admit(Id("0"), Added));
        assert!(seen.admit(Id("later"), List) && !seen.admit(Id("later"), Added));
    }
}
