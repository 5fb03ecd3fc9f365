//! Partitions, and the index of their values.

use std::collections::{BTreeSet, HashMap, hash_map};
use std::ops::Bound;
use std::sync::Arc;

use hive_serde::Properties;
use rusqlite::params;
use rusqlite::types::Value;
use serde::{Deserialize, Serialize};

use super::db::{Db, FOREVER, decode, encode, encode_with_types};
use crate::layout::partition_values;
use crate::metastore::Version;
use crate::model::key_number;
use crate::{
    ColumnStatisticsMap, KeyFilter, KeyRanges, Partition, PartitionFilter, Result, StorageDescriptor, TableId,
};

#[derive(Serialize, Deserialize)]
struct Body {
    properties: Properties,
    create_time: i64,
    column_statistics: ColumnStatisticsMap,
}

impl Db<'_> {
    pub fn partition_names(&self, at: Version, table: TableId, filter: &PartitionFilter) -> Result<Vec<String>> {
        let Some(candidates) = self.candidates(table, filter)? else {
            let sql = "SELECT name FROM partitions WHERE table_id = ?2 AND since <= ?1 AND until > ?1 ORDER BY name";
            return self.column(sql, [at, table.0]);
        };
        let sql = "SELECT name FROM partitions WHERE table_id = ?2 AND name = ?3 AND since <= ?1 AND until > ?1";
        let mut names = Vec::new();
        for name in candidates {
            names.extend(self.column::<String>(sql, params![at, table.0, name])?);
        }
        Ok(names)
    }

    /// The names, of any version, that pass the filter; `None` if it has no tests.
    ///
    /// The tests race with a growing limit, so that the cost follows the most selective one.
    fn candidates(&self, table: TableId, filter: &PartitionFilter) -> Result<Option<BTreeSet<String>>> {
        if filter.0.is_empty() {
            return Ok(None);
        }
        let mut limit = if filter.0.len() == 1 { i64::MAX } else { 64 };
        loop {
            for test in &filter.0 {
                if let Some(names) = self.passing(table, test, limit)? {
                    let passes = |name: &String| filter.accepts(&partition_values(name));
                    return Ok(Some(names.into_iter().filter(passes).collect()));
                }
            }
            limit = limit.saturating_mul(4);
        }
    }

    /// At least the names that pass one test, or `None` if there are `limit` or more.
    fn passing(&self, table: TableId, test: &KeyFilter, limit: i64) -> Result<Option<Vec<String>>> {
        const SELECT: &str = "SELECT name FROM partition_values WHERE table_id = ?1 AND position = ?2 AND";
        // In SQLite's order, numbers come before all text and blobs after it.
        let ends = |low: Option<Value>, high: Option<Value>| {
            (low.unwrap_or(Value::Integer(i64::MIN)), high.unwrap_or(Value::Blob(Vec::new())))
        };
        let searches: Vec<_> = match &test.ranges {
            KeyRanges::Text(ranges) => {
                let from_empty = |low| end(low).or(Some(Value::Text(String::new())));
                ranges.iter().map(|(low, high)| ("text BETWEEN ?3 AND ?4", ends(from_empty(low), end(high)))).collect()
            }
            KeyRanges::Number(ranges) => (ranges.iter())
                .map(|(low, high)| ("number BETWEEN ?3 AND ?4", ends(end(low), end(high))))
                .chain([("number IS ?3 AND ?4 IS NULL", (Value::Null, Value::Null))])
                .collect(),
        };
        let mut names = Vec::new();
        for (condition, (low, high)) in searches {
            let room = limit - names.len() as i64;
            let sql = format!("{SELECT} {condition} LIMIT ?5");
            names.extend(self.column::<String>(&sql, params![table.0, test.key, low, high, room])?);
            if names.len() as i64 == limit {
                return Ok(None);
            }
        }
        Ok(Some(names))
    }

    pub fn partitions(&self, at: Version, table: TableId, names: &[String]) -> Result<Vec<Partition>> {
        let sql = "SELECT location, descriptor, body FROM partitions
                   WHERE table_id = ?2 AND name = ?3 AND since <= ?1 AND until > ?1";
        let mut descriptors = HashMap::new();
        let mut partitions = Vec::with_capacity(names.len());
        for name in names {
            partitions.extend(self.rows(sql, params![at, table.0, name], |row| {
                let storage = match descriptors.entry(row.get::<_, i64>(1)?) {
                    hash_map::Entry::Occupied(known) => Arc::clone(known.get()),
                    hash_map::Entry::Vacant(unknown) => {
                        let descriptor = self.descriptor(*unknown.key())?;
                        unknown.insert(descriptor).clone()
                    }
                };
                let Body { properties, create_time, column_statistics } = decode(row, 2)?;
                let (values, location) = (partition_values(name), self.location(row, 0)?);
                Ok(Partition { values, location, storage, properties, create_time, column_statistics })
            })?);
        }
        Ok(partitions)
    }

    fn descriptor(&self, id: i64) -> Result<Arc<StorageDescriptor>> {
        let mut found = self.rows("SELECT body FROM descriptors WHERE id = ?", [id], |row| decode(row, 0))?;
        Ok(found.pop().ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn put_partition(
        &self,
        version: Version,
        table: TableId,
        name: &str,
        partition: &Partition,
        descriptors: &mut HashMap<Arc<StorageDescriptor>, i64>,
    ) -> Result<()> {
        if !self.drop_partition(version, table, name)? {
            for (position, text) in partition.values.iter().enumerate() {
                let row = params![table.0, position, text, name, key_number(text)];
                self.execute("INSERT OR IGNORE INTO partition_values VALUES (?, ?, ?, ?, ?)", row)?;
            }
        }
        let descriptor = match descriptors.entry(partition.storage.clone()) {
            hash_map::Entry::Occupied(known) => *known.get(),
            hash_map::Entry::Vacant(unknown) => {
                let body = encode_with_types(&partition.storage)?;
                self.execute("INSERT OR IGNORE INTO descriptors (body) VALUES (?)", [&body])?;
                *unknown.insert(self.number("SELECT id FROM descriptors WHERE body = ?", [&body])?)
            }
        };
        let Partition { location, properties, create_time, column_statistics, .. } = partition.clone();
        let body = encode(&Body { properties, create_time, column_statistics })?;
        let row = params![table.0, name, FOREVER, version, self.store_optional(&location), descriptor, body];
        self.execute("INSERT INTO partitions VALUES (?, ?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    /// Returns whether the partition existed.
    pub fn drop_partition(&self, version: Version, table: TableId, name: &str) -> Result<bool> {
        let sql = "UPDATE partitions SET until = ?1 WHERE table_id = ?2 AND name = ?3 AND until > ?1";
        Ok(self.execute(sql, params![version, table.0, name])? > 0)
    }

    pub fn has_changed(&self, table: TableId, filter: &PartitionFilter, since: Version) -> Result<bool> {
        const CHANGED: &str = "(since > ?2 OR until > ?2 AND until < ?3)";
        let any = |rows: &str| format!("SELECT EXISTS (SELECT 1 FROM {rows} AND {CHANGED})");
        if self.number(&any("tables WHERE id = ?1"), [table.0, since, FOREVER])? > 0 {
            return Ok(true);
        }
        let Some(names) = self.candidates(table, filter)? else {
            return Ok(self.number(&any("partitions WHERE table_id = ?1"), [table.0, since, FOREVER])? > 0);
        };
        let sql = any("partitions WHERE table_id = ?1 AND name = ?4");
        for name in names {
            if self.number(&sql, params![table.0, since, FOREVER, name])? > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn forget_partitions(&self, before: Version) -> Result<()> {
        let sql = "DELETE FROM partitions WHERE until <= ? RETURNING table_id, name, descriptor";
        let forgotten: Vec<(i64, String, i64)> = self.rows(sql, [before], |row| Ok(row.try_into()?))?;
        for (table, name, _) in &forgotten {
            let sql = "DELETE FROM partition_values WHERE table_id = ?1 AND position = ?2 AND text = ?3 AND name = ?4
                       AND NOT EXISTS (SELECT 1 FROM partitions WHERE table_id = ?1 AND name = ?4)";
            for (position, text) in partition_values(name).iter().enumerate() {
                self.execute(sql, params![table, position, text, name])?;
            }
        }
        let sql =
            "DELETE FROM descriptors WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM partitions WHERE descriptor = ?1)";
        let descriptors: BTreeSet<_> = forgotten.iter().map(|(_, _, descriptor)| *descriptor).collect();
        descriptors.into_iter().try_for_each(|descriptor| self.execute(sql, [descriptor]).map(drop))
    }
}

fn end<T: Clone + Into<Value>>(bound: &Bound<T>) -> Option<Value> {
    match bound {
        Bound::Included(value) | Bound::Excluded(value) => Some(value.clone().into()),
        Bound::Unbounded => None,
    }
}
