//! Stops a statement that others have taken for dead. In an embedded catalog that never happens.

use crate::metastore::Version;
use crate::metastore::sql::connection::values;
use crate::metastore::sql::db::{Db, Place};
use crate::{Error, Result};

fn lost() -> Error {
    Error::invalid("the connection to the metastore's database broke while the statement ran; run it again")
}

impl Db<'_> {
    /// Fails if the writer `name` was struck off the roster, and so has lost its locks.
    pub fn require_listed(&self, name: &str) -> Result<()> {
        match self.place {
            Place::Server if !self.any("#roster WHERE name = ?", &values![name])? => Err(lost()),
            _ => Ok(()),
        }
    }

    /// Fails if the version is no longer whole, because its reader was struck off.
    pub fn require_version(&self, version: Version) -> Result<()> {
        match self.place {
            Place::Server if self.any("#catalog WHERE oldest > ?", &values![version])? => Err(lost()),
            _ => Ok(()),
        }
    }

    pub fn note_forgotten(&self, before: Version) -> Result<()> {
        match self.place {
            Place::Server => self.execute("UPDATE #catalog SET oldest = ?1 WHERE oldest < ?1", &values![before]),
            Place::Warehouse(_) => Ok(()),
        }
    }
}
