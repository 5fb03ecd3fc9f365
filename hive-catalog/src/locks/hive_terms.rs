//! Our locks as those of Hive's metastore.
//!
//! Hive's locks on a table cover its partitions and are granted in order of arrival, so two writers that each shared
//! the table and then asked for a partition would wait for each other. A definition is therefore not locked to keep it.
//! The lock on the data keeps it too, and the commit checks that it has not changed before then.

use super::{Lock, Space};
use crate::{Table, WriteMode};

pub(crate) enum HiveTerms<'a> {
    Object { database: String, table: Option<String>, partition: Option<String>, admits_readers: bool },
    Directory(&'a str),
}

impl Lock {
    /// Hive's readers of a transactional table go on while rows are added or deleted.
    pub fn for_rows(self, table: &Table, mode: WriteMode) -> Self {
        Self { admits_readers: table.acid().is_some() && mode != WriteMode::Overwrite, ..self }
    }

    pub fn in_hive_terms(&self) -> Option<HiveTerms<'_>> {
        if self.space == Space::Directory {
            return Some(HiveTerms::Directory(&self.path));
        }
        let is_temporary = self.path.split('/').nth(1).is_some_and(|table| table.contains('#'));
        let (database, table, partition) = self.object().filter(|_| self.exclusive && !is_temporary)?;
        // Hive cannot lock the partitions that start alike.
        let partition = partition.filter(|name| name.split('/').count() == self.keys);
        Some(HiveTerms::Object { database, table, partition, admits_readers: self.admits_readers })
    }
}
