//! A connection, with what every query needs: statements, JSON bodies and stored locations.

use std::cell::RefCell;

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::connection::{Connection, FromValue, Row, Value};
use crate::metastore::{Change, Version};
use crate::{Error, Location, Result};

/// The `until` of a row that no version has replaced.
pub(super) const FOREVER: Version = Version::MAX;
const IN_WAREHOUSE: &str = "~/";
/// Rows go to a server many at a time, in few shapes, so that each statement is prepared once.
const BATCH_SIZES: [usize; 3] = [256, 16, 1];

/// Where a catalog is kept.
#[derive(Debug)]
pub(super) enum Place {
    /// With this warehouse, which may move.
    Warehouse(Location),
    /// On a server, whose users may each have a warehouse directory of their own.
    Server,
}

pub(super) struct Db<'a> {
    connection: RefCell<&'a mut dyn Connection>,
    pub place: &'a Place,
}

impl<'a> Db<'a> {
    pub fn new(connection: &'a mut dyn Connection, place: &'a Place) -> Self {
        Self { connection: connection.into(), place }
    }

    pub fn execute(&self, sql: &str, params: &[Value]) -> Result<()> {
        self.connection.borrow_mut().query(sql, params).map(drop)
    }

    /// Returns the new row's `id`.
    pub fn insert(&self, sql: &str, params: &[Value]) -> Result<i64> {
        self.connection.borrow_mut().insert(sql, params)
    }

    pub fn insert_all<const N: usize>(&self, table: &str, rows: &[[Value; N]]) -> Result<()> {
        let row = format!("({})", ["?"; N].join(", "));
        batches(rows).try_for_each(|rows| {
            self.execute(
                &format!("INSERT INTO {table} VALUES {}", vec![&*row; rows.len()].join(", ")),
                rows.as_flattened(),
            )
        })
    }

    pub fn rows<T>(&self, sql: &str, params: &[Value], read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        let rows = self.connection.borrow_mut().query(sql, params)?;
        rows.iter().map(read).collect()
    }

    /// Like `rows`, for a statement that ends with `IN`, to be followed by `names`.
    pub fn rows_in<T>(
        &self,
        sql: &str,
        params: &[Value],
        names: &[impl AsRef<str>],
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for names in batches(names) {
            let list = (1..=names.len()).map(|n| format!("?{}", params.len() + n)).join(", ");
            let params: Vec<_> = params.iter().cloned().chain(names.iter().map(|name| name.as_ref().into())).collect();
            found.extend(self.rows(&format!("{sql} ({list})"), &params, &mut read)?);
        }
        Ok(found)
    }

    /// The first column of every row.
    pub fn column<T: FromValue>(&self, sql: &str, params: &[Value]) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    /// The number that a query of exactly one row gives.
    pub fn number(&self, sql: &str, params: &[Value]) -> Result<i64> {
        self.column(sql, params)?.pop().ok_or_else(missing_row)
    }

    /// Whether there is any of the rows that `from` names.
    pub fn any(&self, from: &str, params: &[Value]) -> Result<bool> {
        Ok(self.number(&format!("SELECT EXISTS (SELECT 1 FROM {from})"), params)? != 0)
    }

    pub fn store(&self, location: &Location) -> String {
        match self.place {
            Place::Warehouse(root) if let Some(path) = location.relative_to(root) => format!("{IN_WAREHOUSE}{path}"),
            _ => location.to_string(),
        }
    }

    pub fn store_optional(&self, location: &Option<Location>) -> Option<String> {
        location.as_ref().map(|location| self.store(location))
    }

    pub fn restore(&self, stored: String) -> Location {
        match (self.place, stored.strip_prefix(IN_WAREHOUSE)) {
            (Place::Warehouse(root), Some(path)) => root.join(path),
            _ => Location::from_stored(stored),
        }
    }

    pub fn location(&self, row: &Row, column: usize) -> Result<Option<Location>> {
        Ok(row.get::<Option<String>>(column)?.map(|stored| self.restore(stored)))
    }

    /// The stored form of `directory`, then the bounds of the stored forms of all below it.
    pub fn span(&self, directory: &Location) -> [String; 3] {
        let stored = self.store(directory);
        let stem = stored.trim_end_matches('/');
        // '0' is the character after '/'.
        let (low, high) = (format!("{stem}/"), format!("{stem}0"));
        [stored, low, high]
    }

    pub fn version(&self) -> Result<Version> {
        self.number("SELECT latest FROM #version", &[])
    }

    pub fn apply(&self, changes: &[Change]) -> Result<()> {
        self.execute("UPDATE #version SET latest = latest + 1", &[])?;
        let version = self.version()?;
        let alike =
            |a: &Change, b: &Change| partition_change(a).is_some() && partition_change(a) == partition_change(b);
        changes.chunk_by(alike).try_for_each(|run| match &run[0] {
            Change::PutDatabase(database) => self.put_database(version, database),
            Change::DropDatabase(name) => self.drop_database(version, name),
            Change::PutTable(table) => self.put_table(version, table),
            Change::DropTable(table) => self.drop_table(version, *table),
            Change::PutPartition { table, .. } | Change::DropPartition { table, .. } => {
                self.change_partitions(version, *table, run)
            }
            Change::PutFunction(function) => self.put_function(version, function),
            Change::DropFunction { database, name } => self.drop_function(version, database, name),
            Change::RequireUnchanged { table, name, filter, since } => {
                match self.has_changed(*table, filter, *since)? {
                    true => Err(Error::Conflict(format!("table {name}"))),
                    false => self.require_version(*since),
                }
            }
            Change::RequireLease(owner) => self.require_listed(owner),
            Change::RaiseWriteId { table, id } => self.raise_write_id(*table, *id),
            Change::CommitTransaction(id) => self.commit_transaction(*id),
            Change::RecordCompaction(record) => self.record_compaction(record),
            Change::EndCommit(commit) => self.end_commit(version, *commit),
            Change::Forget(before) => {
                self.note_forgotten(*before)?;
                self.forget_objects(*before)?;
                self.forget_partitions(*before)?;
                self.forget_commits(*before)
            }
        })
    }
}

/// The table whose partition a change puts or drops.
fn partition_change(change: &Change) -> Option<crate::TableId> {
    match change {
        Change::PutPartition { table, .. } | Change::DropPartition { table, .. } => Some(*table),
        _ => None,
    }
}

fn batches<T>(mut items: &[T]) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let size = BATCH_SIZES.into_iter().find(|size| *size <= items.len())?;
        items.split_off(..size)
    })
}

pub(super) fn missing_row() -> Error {
    Error::Metastore("a row that it needs is missing".to_owned())
}

pub(super) fn encode(body: &impl Serialize) -> Result<String> {
    serde_json::to_string(body).map_err(|error| Error::Metastore(error.to_string()))
}

pub(super) fn decode<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    serde_json::from_str(&row.get::<String>(column)?).map_err(|error| Error::Metastore(error.to_string()))
}

/// Encodes a body that holds column types. The reader limits nesting, and what it cannot read must not be stored.
pub(super) fn encode_with_types<T: Serialize + DeserializeOwned>(body: &T) -> Result<String> {
    let text = encode(body)?;
    serde_json::from_str::<T>(&text)
        .map_err(|_| Error::invalid("a column's type is nested too deeply to be stored"))?;
    Ok(text)
}
