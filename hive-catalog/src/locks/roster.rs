//! A list of who is alive, shared by all processes. An entry dies with its process.

use std::fmt::Debug;

use super::Hold;
use crate::Result;

/// The name of each entry, and what it last published.
pub(crate) type Listing = Vec<(String, String)>;

pub(crate) trait Roster: Debug + Send + Sync {
    /// Adds an entry with a unique name that starts with `prefix`.
    fn announce(&self, prefix: &str) -> Result<Box<dyn Presence>>;
    fn is_alive(&self, name: &str) -> Result<bool>;
    fn living(&self) -> Result<Listing>;
    fn take_recovery_turn(&self) -> Result<Hold>;
}

/// An entry of a roster, until it is dropped.
pub(crate) trait Presence: Debug + Send + Sync {
    fn name(&self) -> &str;
    /// Looks at all who live and publishes what `decide` gives, if anything, as one step.
    fn revise(&self, decide: &mut dyn FnMut(Listing) -> Option<String>) -> Result<()>;
    /// Fails if the entry has been struck off.
    fn confirm(&self) -> Result<()>;
}

pub(crate) fn unique_name(prefix: &str) -> String {
    format!("{prefix}{}", uuid::Uuid::new_v4().simple())
}
