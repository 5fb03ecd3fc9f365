//! The files of a task on a cluster's executor, which has the shared storage but no metastore.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use hive_serde::format::FileBytes;
use hive_serde::{Notices, Properties};

use crate::storage::{FileSystem, Mounts};
use crate::transaction::ReadAhead;
use crate::{DataFile, Error, Location, Result};

/// An executor's clients of storage, which outlive its tasks.
#[derive(Debug, Clone)]
pub struct SharedStorage(Arc<dyn FileSystem>);

impl SharedStorage {
    pub fn new(settings: &Properties) -> Result<Self> {
        Mounts::new(settings).map(Self)
    }

    /// `moved` pairs listed files with what to open in their place.
    pub fn for_task(&self, settings: Arc<Properties>, moved: Vec<(DataFile, DataFile)>) -> Arc<ExecutorFiles> {
        Arc::new(ExecutorFiles {
            storage: self.0.with_settings(&settings).unwrap_or_else(|| Arc::clone(&self.0)),
            settings,
            notices: Notices::default(),
            moved: moved.into_iter().map(|(listed, now)| ((listed.location, listed.id), now)).collect(),
            read_ahead: ReadAhead::default(),
            missed_a_file: Arc::default(),
        })
    }
}

pub struct ExecutorFiles {
    pub(crate) storage: Arc<dyn FileSystem>,
    pub(crate) settings: Arc<Properties>,
    pub notices: Notices,
    moved: HashMap<(Location, u64), DataFile>,
    read_ahead: ReadAhead,
    missed_a_file: Arc<AtomicBool>,
}

impl ExecutorFiles {
    /// Whether a file was not as it was listed. Only the coordinator can ask the journal where it went.
    pub fn missed_a_file(&self) -> bool {
        self.missed_a_file.load(Ordering::Relaxed)
    }

    pub(crate) fn expect<'a>(&'a self, files: impl Iterator<Item = &'a DataFile>) {
        self.read_ahead.expect(files.map(|file| self.current(file)));
    }

    pub(crate) fn open(&self, listed: &DataFile) -> Result<Arc<dyn FileBytes>> {
        let (file, storage) = (self.current(listed), self.storage.as_ref());
        match self.read_ahead.take(storage, file).map_or_else(|| storage.reopen(file), |bytes| Ok(Some(bytes)))? {
            Some(bytes) => Ok(Arc::new(Watched { bytes, went_missing: Arc::clone(&self.missed_a_file) })),
            None => {
                self.missed_a_file.store(true, Ordering::Relaxed);
                Err(Error::io("open", &file.location)(ErrorKind::NotFound.into()))
            }
        }
    }

    fn current<'a>(&'a self, listed: &'a DataFile) -> &'a DataFile {
        self.moved.get(&(listed.location.clone(), listed.id)).unwrap_or(listed)
    }
}

impl std::fmt::Debug for ExecutorFiles {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The settings hold secrets.
        f.write_str("ExecutorFiles")
    }
}

/// An object may move between any two reads.
struct Watched {
    bytes: Arc<dyn FileBytes>,
    went_missing: Arc<AtomicBool>,
}

impl FileBytes for Watched {
    fn path(&self) -> &str {
        self.bytes.path()
    }

    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read(&self, range: Range<u64>) -> hive_serde::Result<Bytes> {
        self.bytes.read(range).inspect_err(|error| {
            if matches!(error, hive_serde::Error::Io(error) if error.kind() == ErrorKind::NotFound) {
                self.went_missing.store(true, Ordering::Relaxed);
            }
        })
    }
}
