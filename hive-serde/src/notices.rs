//! What a statement has to tell its user besides rows.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;

type Describe = Box<dyn FnOnce(u64) -> String + Send>;

/// Collects notices from every thread of a statement. Clones share one list.
#[derive(Clone, Default)]
pub struct Notices(Arc<Mutex<IndexMap<String, (u64, Describe)>>>);

impl Notices {
    /// Adds a message, once however often it is given.
    pub fn add(&self, message: impl Into<String>) {
        let message = message.into();
        self.tally(message.clone(), 1, |_| message);
    }

    /// Counts occurrences under `key`. The first caller's `describe` words the total.
    pub fn tally(&self, key: String, count: u64, describe: impl FnOnce(u64) -> String + Send + 'static) {
        self.0.lock().entry(key).or_insert_with(|| (0, Box::new(describe))).0 += count;
    }

    /// Removes and returns the messages, oldest first.
    pub fn take(&self) -> Vec<String> {
        let entries = std::mem::take(&mut *self.0.lock());
        entries.into_values().map(|(count, describe)| describe(count)).collect()
    }
}

impl std::fmt::Debug for Notices {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Notices").finish_non_exhaustive()
    }
}
