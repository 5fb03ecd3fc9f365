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

use hive_serde::Properties;

use crate::backend::Backend;
use crate::locks::{Readers, Writers};
use crate::metastore::Metastore;
use crate::storage::{FileSystem, Mounts};
use crate::{Dfs, Location, Result, WarehouseSession};

pub(crate) const STATE_FOLDER: &str = ".hive";
pub(crate) const METASTORE_FILE: &str = ".hive/metastore.db";

/// An open warehouse. Any number of them, in any number of processes, may share a directory.
#[derive(Debug, Clone)]
pub struct Warehouse {
    root: Location,
    scratch: Location,
    pub(crate) files: Arc<dyn FileSystem>,
    pub(crate) metastore: Arc<dyn Metastore>,
    pub(crate) readers: Arc<dyn Readers>,
    pub(crate) writers: Arc<dyn Writers>,
}

impl Warehouse {
    /// Makes the warehouse on first use, and undoes whatever a killed process left half done.
    ///
    /// The settings say where its catalog is, and how to reach its storage.
    pub fn open(root: &Location, settings: &Properties) -> Result<Self> {
        let files = Mounts::new(settings)?;
        let backend = Backend::open(root, settings, &files)?;
        Ok(Self::open_with(root, files, backend))
    }

    /// False if opening the warehouse would certainly make a new one.
    pub fn may_exist(root: &Location, settings: &Properties) -> bool {
        !Backend::is_embedded(settings) || root.local_path().map_or(true, |path| path.is_dir())
    }

    pub(crate) fn open_with(root: &Location, files: Arc<dyn FileSystem>, backend: Backend) -> Self {
        let Backend { metastore, readers, writers, id } = backend;
        let scratch = root.join(STATE_FOLDER).join(&id.map_or("scratch".to_owned(), |id| format!("scratch-{id}")));
        let warehouse = Self { root: root.clone(), scratch, files, metastore, readers, writers };
        // Reading needs none of it. A writer tries again, and reports what fails.
        let _ = warehouse.keep_house();
        warehouse
    }

    /// The same warehouse, with its storage reached as these settings say.
    pub fn with_settings(&self, settings: &Arc<Properties>) -> Self {
        Self { files: self.files.with_settings(settings).unwrap_or_else(|| self.files.clone()), ..self.clone() }
    }

    pub fn root(&self) -> &Location {
        &self.root
    }

    /// The same warehouse, for the use of one statement.
    pub(crate) fn for_statement(self) -> Self {
        Self { metastore: self.metastore.for_statement(&self.files).unwrap_or(self.metastore), ..self }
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
        self.scratch.clone()
    }

    pub(crate) fn trash_folder(&self) -> Location {
        self.root.join(".trash")
    }
}
