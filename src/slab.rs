//! Values under small numbers that are reused: a map that costs the wasm next to nothing.

#[derive(Debug)]
pub struct Slab<T> {
    entries: Vec<Option<T>>,
    free: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Slab<T> {
    pub const fn new() -> Self {
        Self { entries: Vec::new(), free: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.entries.len() - self.free.len()
    }

    /// Every key in use is below this.
    pub fn key_limit(&self) -> u32 {
        self.entries.len() as u32
    }

    pub fn insert(&mut self, value: T) -> u32 {
        let key = self.free.pop().unwrap_or(self.key_limit());
        match self.entries.get_mut(key as usize) {
            Some(entry) => *entry = Some(value),
            None => self.entries.push(Some(value)),
        }
        key
    }

    pub fn get(&self, key: u32) -> Option<&T> {
        self.entries.get(key as usize)?.as_ref()
    }

    pub fn get_mut(&mut self, key: u32) -> Option<&mut T> {
        self.entries.get_mut(key as usize)?.as_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(&self.entries).filter_map(|(key, entry)| Some((key, entry.as_ref()?)))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().filter_map(Option::as_mut)
    }

    pub fn remove(&mut self, key: u32) -> Option<T> {
        let value = self.entries.get_mut(key as usize)?.take()?;
        self.free.push(key);
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_reused_once_it_is_free() {
        let mut slab = Slab::new();
        assert_eq!(["a", "b", "c"].map(|value| slab.insert(value)), [0, 1, 2]);
        assert_eq!([slab.remove(1), slab.remove(1)], [Some("b"), None]);
        assert_eq!((slab.count(), Vec::from_iter(slab.iter())), (2, vec![(0, &"a"), (2, &"c")]));
        assert_eq!(slab.insert("d"), 1);
    }
}
