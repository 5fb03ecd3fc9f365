//! The versions that readers still need.

use std::path::PathBuf;

use super::presence::{self, Presence};
use crate::Result;
use crate::metastore::{Metastore, Version};

#[derive(Debug)]
pub(crate) struct Readers {
    pub folder: PathBuf,
}

/// Keeps the metadata and the files of a version, and of all later ones, from being cleaned away.
#[derive(Debug)]
pub(crate) struct Pin {
    pub version: Version,
    _presence: Presence,
}

impl Readers {
    /// Pins the latest version.
    pub fn pin(&self, metastore: &dyn Metastore) -> Result<Pin> {
        let presence = Presence::announce(&self.folder, &format!("{}.", metastore.version()?))?;
        // A cleaner that missed the file began before this second look, and so keeps the version that it gives.
        Ok(Pin { version: metastore.version()?, _presence: presence })
    }

    /// The oldest version that anyone may read, now or later.
    pub fn horizon(&self, metastore: &dyn Metastore) -> Result<Version> {
        let latest = metastore.version()?;
        let readers = presence::living(&self.folder)?;
        Ok(readers.iter().filter_map(|(name, _)| name.split_once('.')?.0.parse().ok()).fold(latest, Version::min))
    }
}
