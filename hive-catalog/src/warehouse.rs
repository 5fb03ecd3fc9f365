//! A warehouse: a directory of tables, with everything that keeps it consistent in two hidden folders.
//!
//! ```text
//! .hive/metastore.db   the catalog and the journal
//! .hive/readers/       a file for each snapshot in use
//! .hive/writers/       a file for each statement that holds or wants locks
//! .hive/scratch/       staged files and temporary tables, by owner
//! .trash/              dropped and overwritten data, by commit
//! ```

use std::sync::Arc;

use crate::locks::{Readers, Writers};
use crate::metastore::{Change, Durability, Metastore, SqliteMetastore};
use crate::model::now;
use crate::storage::{FileSystem, LocalFileSystem};
use crate::{DEFAULT_DATABASE, Database, Dfs, Location, Owner, Result, WarehouseSession};

const STATE_FOLDER: &str = ".hive";
pub(crate) const METASTORE_FILE: &str = ".hive/metastore.db";

/// An open warehouse. Any number of them, in any number of processes, may share a directory.
#[derive(Debug, Clone)]
pub struct Warehouse {
    root: Location,
    pub(crate) files: Arc<dyn FileSystem>,
    pub(crate) metastore: Arc<dyn Metastore>,
    pub(crate) readers: Arc<Readers>,
    pub(crate) writers: Arc<Writers>,
}

impl Warehouse {
    /// Makes the warehouse on first use, and undoes whatever a killed process left half done.
    pub fn open(root: &Location) -> Result<Self> {
        Self::open_with(root, Arc::new(LocalFileSystem), Durability::Synced)
    }

    pub(crate) fn open_with(root: &Location, files: Arc<dyn FileSystem>, durability: Durability) -> Result<Self> {
        let state = root.join(STATE_FOLDER);
        let folder = |name| files.make_directory(&state.join(name)).and_then(|()| state.join(name).local_path());
        let (readers, writers) = (Readers { folder: folder("readers")? }, Writers { folder: folder("writers")? });
        let default_database = Change::PutDatabase(Database {
            name: DEFAULT_DATABASE.to_owned(),
            comment: Some("Default Hive database".to_owned()),
            location: Some(root.clone()),
            owner: Owner { name: "public".to_owned(), is_role: true },
            create_time: now(),
            ..Database::default()
        });
        let path = root.join(METASTORE_FILE).local_path()?;
        if !path.exists() {
            state.ancestors().skip(1).take(2).try_for_each(|folder| files.sync(&folder))?;
        }
        let metastore = Arc::new(SqliteMetastore::open(path, root, durability, &[default_database])?);
        let warehouse = Self { root: root.clone(), files, metastore, readers: readers.into(), writers: writers.into() };
        // Reading needs none of it. A writer tries again, and reports what fails.
        let _ = warehouse.keep_house();
        Ok(warehouse)
    }

    pub fn root(&self) -> &Location {
        &self.root
    }

    pub fn session(&self) -> WarehouseSession {
        WarehouseSession::new(self.clone())
    }

    /// Plain file operations, outside any transaction.
    pub fn dfs(&self) -> Dfs<'_> {
        Dfs::new(self)
    }

    pub(crate) fn state_folder(&self) -> Location {
        self.root.join(STATE_FOLDER)
    }

    pub(crate) fn scratch_folder(&self) -> Location {
        self.state_folder().join("scratch")
    }

    pub(crate) fn trash_folder(&self) -> Location {
        self.root.join(".trash")
    }
}
