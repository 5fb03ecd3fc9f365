//! A list of who is alive, shared by all processes. An entry dies with its process.

use std::fmt::Debug;

use super::Hold;
use crate::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Turn {
    /// Makes looking at the entries and publishing one's own a single step.
    Granting,
    Recovery,
}

pub(crate) trait Roster: Debug + Send + Sync {
    /// Adds an entry with a unique name that starts with `prefix`.
    fn announce(&self, prefix: &str) -> Result<Box<dyn Presence>>;
    fn is_alive(&self, name: &str) -> Result<bool>;
    /// The name of each entry, and what it last published.
    fn living(&self) -> Result<Vec<(String, String)>>;
    /// Waits until nobody else has this turn.
    fn take_turn(&self, turn: Turn) -> Result<Hold>;
}

/// An entry of a roster, until it is dropped.
pub(crate) trait Presence: Debug + Send + Sync {
    fn name(&self) -> &str;
    fn publish(&self, text: &str) -> Result<()>;
    /// Fails if the entry has been struck off.
    fn confirm(&self) -> Result<()>;
}

pub(crate) fn unique_name(prefix: &str) -> String {
    format!("{prefix}{}", uuid::Uuid::new_v4().simple())
}
