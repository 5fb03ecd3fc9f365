//! What a statement has to tell its user besides rows.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

type Describe = Box<dyn Fn(u64) -> String + Send>;

/// A notice on its way to another process, where its count may still grow.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tally {
    key: String,
    count: u64,
    of_one: String,
    /// What stands before a larger count, and what after it if the message has one.
    of_many: (String, Option<String>),
}

/// Collects notices from every thread of a statement. Clones share one list.
#[derive(Clone, Default)]
pub struct Notices(Arc<Mutex<IndexMap<String, (u64, Describe)>>>);

impl Notices {
    /// Adds a message, once however often it is given.
    pub fn add(&self, message: impl Into<String>) {
        let message = message.into();
        self.tally(message.clone(), 1, move |_| message.clone());
    }

    /// Counts occurrences under `key`. The first caller's `describe` words the total.
    pub fn tally(&self, key: String, count: u64, describe: impl Fn(u64) -> String + Send + 'static) {
        self.0.lock().entry(key).or_insert_with(|| (0, Box::new(describe))).0 += count;
    }

    /// Removes and returns the messages, oldest first.
    pub fn take(&self) -> Vec<String> {
        let entries = std::mem::take(&mut *self.0.lock());
        entries.into_values().map(|(count, describe)| describe(count)).collect()
    }

    /// Removes and returns the notices, for [`merge`](Self::merge).
    pub fn take_tallies(&self) -> Vec<Tally> {
        let tally = |(key, (count, describe)): (String, (u64, Describe))| {
            let (two, three) = (describe(2), describe(3));
            let of_many = match two.bytes().zip(three.bytes()).position(|(a, b)| a != b) {
                Some(digit) => (two[..digit].to_owned(), Some(two[digit + 1..].to_owned())),
                None => (two, None),
            };
            Tally { key, count, of_one: describe(1), of_many }
        };
        std::mem::take(&mut *self.0.lock()).into_iter().map(tally).collect()
    }

    pub fn merge(&self, Tally { key, count, of_one, of_many }: Tally) {
        self.tally(key, count, move |count| match &of_many {
            _ if count == 1 => of_one.clone(),
            (before, Some(after)) => format!("{before}{count}{after}"),
            (whole, None) => whole.clone(),
        });
    }
}

impl std::fmt::Debug for Notices {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Notices").finish_non_exhaustive()
    }
}
