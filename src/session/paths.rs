//! The files that a session's statements name.

use std::path::PathBuf;

use hive_catalog::{Location, Warehouse};

use crate::{Error, HiveSession, Result};

impl HiveSession {
    /// The warehouse, with its storage reached as the session's settings say now.
    pub(crate) fn warehouse(&self) -> Warehouse {
        self.shared.warehouse.with_settings(self.settings().values())
    }

    /// The path as a location of the default file system, unless it names another.
    pub(crate) fn qualified(&self, text: &str) -> Result<Location> {
        Ok(Location::qualified(text, self.settings().values(), &self.shared.user)?)
    }

    /// The path or URI as a location that this session may use.
    pub(crate) fn location(&self, text: &str) -> Result<Location> {
        self.permitted(self.qualified(text)?)
    }

    /// Like `location`, but a plain path is one of this machine.
    pub(crate) fn local_location(&self, text: &str) -> Result<Location> {
        let location = Location::parse(text)?;
        if location.is_local() { self.permitted(location) } else { self.location(text) }
    }

    fn permitted(&self, location: Location) -> Result<Location> {
        self.shared.access.check_path(&location, &self.shared.warehouse)?;
        match &self.shared.scratch {
            Some(scratch) => scratch.stand_in(&location),
            None => Ok(location),
        }
    }

    /// A local file or directory as it is, or a copy of a remote one that lasts as long as the session.
    pub(crate) fn local_copy(&self, name: &str) -> Result<PathBuf> {
        let location = self.local_location(name)?;
        if location.is_local() {
            return Ok(location.local_path()?);
        }
        let folder = tempfile::Builder::new().prefix("hive-resource-").tempdir()?;
        let copy = Location::from_path(folder.path())?.join(location.name());
        let copied = self.warehouse().dfs().copy(&location, &copy);
        copied.map_err(|error| Error::invalid(format!("cannot add {name}: {error}")))?;
        self.shared.downloads.lock().push(folder);
        Ok(copy.local_path()?)
    }
}
