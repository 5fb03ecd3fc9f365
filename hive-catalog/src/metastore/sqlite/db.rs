//! A connection, with what every query needs: statements, JSON bodies and stored locations.

use rusqlite::{Connection, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::metastore::{Change, Version};
use crate::{Error, Location, Result};

/// The `until` of a row that no version has replaced.
pub(super) const FOREVER: Version = Version::MAX;
const IN_WAREHOUSE: &str = "~/";

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Metastore(error.to_string())
    }
}

pub(super) struct Db<'a> {
    connection: &'a Connection,
    root: &'a Location,
}

impl<'a> Db<'a> {
    pub fn new(connection: &'a Connection, root: &'a Location) -> Self {
        Self { connection, root }
    }

    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    pub fn rows<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    /// The first column of every row.
    pub fn column<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| Ok(row.get(0)?))
    }

    /// The number that a query of exactly one row gives.
    pub fn number(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }

    pub fn store(&self, location: &Location) -> String {
        location.relative_to(self.root).map_or_else(|| location.to_string(), |path| format!("{IN_WAREHOUSE}{path}"))
    }

    pub fn store_optional(&self, location: &Option<Location>) -> Option<String> {
        location.as_ref().map(|location| self.store(location))
    }

    pub fn restore(&self, stored: String) -> Location {
        match stored.strip_prefix(IN_WAREHOUSE) {
            Some(path) => self.root.join(path),
            None => Location::from_stored(stored),
        }
    }

    pub fn location(&self, row: &Row, column: usize) -> Result<Option<Location>> {
        Ok(row.get::<_, Option<String>>(column)?.map(|stored| self.restore(stored)))
    }

    /// The stored form of `directory`, then the bounds of the stored forms of all below it.
    pub fn span(&self, directory: &Location) -> [String; 3] {
        let stored = self.store(directory);
        let stem = stored.trim_end_matches('/');
        // '0' is the character after '/'.
        let (low, high) = (format!("{stem}/"), format!("{stem}0"));
        [stored, low, high]
    }

    pub fn apply(&self, changes: &[Change]) -> Result<()> {
        let version = self.number("UPDATE version SET latest = latest + 1 RETURNING latest", [])?;
        let mut descriptors = Default::default();
        changes.iter().try_for_each(|change| match change {
            Change::PutDatabase(database) => self.put_database(version, database),
            Change::DropDatabase(name) => self.drop_database(version, name),
            Change::PutTable(table) => self.put_table(version, table),
            Change::DropTable(table) => self.drop_table(version, *table),
            Change::PutPartition { table, name, partition } => {
                self.put_partition(version, *table, name, partition, &mut descriptors)
            }
            Change::DropPartition { table, name } => self.drop_partition(version, *table, name).map(drop),
            Change::PutFunction(function) => self.put_function(version, function),
            Change::DropFunction { database, name } => self.drop_function(version, database, name),
            Change::RequireUnchanged { table, name, filter, since } => {
                match self.has_changed(*table, filter, *since)? {
                    true => Err(Error::Conflict(format!("table {name}"))),
                    false => Ok(()),
                }
            }
            Change::RequireLease(_) => Ok(()),
            Change::RaiseWriteId { table, id } => self.raise_write_id(*table, *id),
            Change::CommitTransaction(id) => self.commit_transaction(*id),
            Change::RecordCompaction(record) => self.record_compaction(record),
            Change::EndCommit(commit) => self.end_commit(version, *commit),
            Change::Forget(before) => {
                descriptors.clear();
                self.forget_objects(*before)?;
                self.forget_partitions(*before)?;
                self.forget_commits(*before)
            }
        })
    }
}

pub(super) fn encode(body: &impl Serialize) -> Result<String> {
    serde_json::to_string(body).map_err(|error| Error::Metastore(error.to_string()))
}

pub(super) fn decode<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(|error| Error::Metastore(error.to_string()))
}

/// Encodes a body that holds column types. The reader limits nesting, and what it cannot read must not be stored.
pub(super) fn encode_with_types<T: Serialize + DeserializeOwned>(body: &T) -> Result<String> {
    let text = encode(body)?;
    serde_json::from_str::<T>(&text)
        .map_err(|_| Error::invalid("a column's type is nested too deeply to be stored"))?;
    Ok(text)
}
