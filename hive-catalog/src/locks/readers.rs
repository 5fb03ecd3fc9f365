//! The versions that readers still need.

use std::fmt::Debug;

use super::{Hold, Roster};
use crate::Result;
use crate::metastore::{Metastore, Version};

pub(crate) trait Readers: Debug + Send + Sync {
    /// Pins the latest version.
    fn pin(&self, metastore: &dyn Metastore) -> Result<Pin>;
    /// The oldest version that anyone may read, now or later.
    fn horizon(&self, metastore: &dyn Metastore) -> Result<Version>;
}

/// Keeps the metadata and the files of a version, and of all later ones, from being cleaned away.
#[derive(Debug)]
pub(crate) struct Pin {
    pub version: Version,
    pub _hold: Hold,
}

/// Each reader has an entry, whose name starts with its version.
#[derive(Debug)]
pub(crate) struct ListedReaders<R>(pub R);

impl<R: Roster> Readers for ListedReaders<R> {
    fn pin(&self, metastore: &dyn Metastore) -> Result<Pin> {
        let presence = self.0.announce(&format!("{}.", metastore.version()?))?;
        // A cleaner that missed the entry began before this second look, and so keeps the version that it gives.
        Ok(Pin { version: metastore.version()?, _hold: Box::new(presence) })
    }

    fn horizon(&self, metastore: &dyn Metastore) -> Result<Version> {
        let latest = metastore.version()?;
        let readers = self.0.living()?;
        Ok(readers.iter().filter_map(|(name, _)| name.split_once('.')?.0.parse().ok()).fold(latest, Version::min))
    }
}
