//! Repeatable reads from a metastore that has no history.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::{AtomicI64, Ordering};

use parking_lot::Mutex;

use crate::Result;
use crate::metastore::Version;

/// Numbers the moments at which a statement has asked for the present.
#[derive(Debug, Default)]
pub(super) struct Clock(AtomicI64);

impl Clock {
    pub fn tick(&self) -> Version {
        self.0.fetch_add(1, Ordering::SeqCst) + 1
    }

    pub fn now(&self) -> Version {
        self.0.load(Ordering::SeqCst)
    }
}

/// The value at a version is the first that was fetched once that version had begun.
#[derive(Debug)]
pub(super) struct Memory<K, V>(Mutex<HashMap<K, Vec<(Version, V)>>>);

impl<K, V> Default for Memory<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Memory<K, V> {
    pub fn recall(&self, clock: &Clock, at: Version, key: K, fetch: impl FnOnce() -> Result<V>) -> Result<V> {
        let mut known = self.0.lock();
        let history = known.entry(key).or_default();
        if let Some(value) = first_since(history, at) {
            return Ok(value.clone());
        }
        let (now, value) = (clock.now().max(at), fetch()?);
        history.push((now, value.clone()));
        Ok(value)
    }

    /// Like `recall`, for many keys. `fetch` gets those that are not known yet, and gives a value for each.
    pub fn recall_all(
        &self,
        clock: &Clock,
        at: Version,
        keys: &[K],
        fetch: impl FnOnce(&[K]) -> Result<Vec<V>>,
    ) -> Result<Vec<V>> {
        let mut known = self.0.lock();
        let is_new = |key: &&K| known.get(*key).and_then(|history| first_since(history, at)).is_none();
        let (now, new) = (clock.now().max(at), keys.iter().filter(is_new).cloned().collect::<Vec<_>>());
        if !new.is_empty() {
            for (value, key) in fetch(&new)?.into_iter().zip(new) {
                known.entry(key).or_default().push((now, value));
            }
        }
        Ok(keys.iter().filter_map(|key| first_since(known.get(key)?, at).cloned()).collect())
    }

    pub fn latest(&self, key: &K) -> Option<V> {
        Some(self.0.lock().get(key)?.last()?.1.clone())
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub fn forget(&self, key: &K) {
        self.0.lock().remove(key);
    }
}

fn first_since<V>(history: &[(Version, V)], at: Version) -> Option<&V> {
    history.iter().find(|(fetched, _)| *fetched >= at).map(|(_, value)| value)
}
