//! Partitions, and the descriptors that they share.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, hash_map};
use std::sync::Arc;

use hive_serde::Properties;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::connection::values;
use super::db::{Db, FOREVER, decode, encode, encode_with_types, missing_row};
use crate::layout::partition_values;
use crate::metastore::{Change, Version};
use crate::{ColumnStatisticsMap, Partition, PartitionFilter, Result, StorageDescriptor, TableId};

#[derive(Serialize, Deserialize)]
struct Body {
    properties: Properties,
    create_time: i64,
    column_statistics: ColumnStatisticsMap,
}

impl Db<'_> {
    pub fn partition_names(&self, at: Version, table: TableId, filter: &PartitionFilter) -> Result<Vec<String>> {
        let (sql, params) =
            ("SELECT name FROM #partitions WHERE table_id = ?2 AND since <= ?1 AND until > ?1", values![at, table.0]);
        let mut names = match self.candidates(table, filter)? {
            Some(candidates) => self.rows_in(&format!("{sql} AND name IN"), &params, &candidates, |row| row.get(0))?,
            None => self.column(sql, &params)?,
        };
        names.sort();
        Ok(names)
    }

    pub fn partitions(&self, at: Version, table: TableId, names: &[String]) -> Result<Vec<Partition>> {
        let sql = "SELECT name, location, descriptor, body FROM #partitions
                   WHERE table_id = ?2 AND since <= ?1 AND until > ?1 AND name IN";
        let mut descriptors = HashMap::new();
        let found = self.rows_in(sql, &values![at, table.0], names, |row| {
            let storage = match descriptors.entry(row.get::<i64>(2)?) {
                hash_map::Entry::Occupied(known) => Arc::clone(known.get()),
                hash_map::Entry::Vacant(unknown) => {
                    let descriptor = self.descriptor(*unknown.key())?;
                    unknown.insert(descriptor).clone()
                }
            };
            let (name, Body { properties, create_time, column_statistics }) = (row.get::<String>(0)?, decode(row, 3)?);
            let (values, location) = (partition_values(&name), self.location(row, 1)?);
            Ok((name, Partition { values, location, storage, properties, create_time, column_statistics }))
        })?;
        let found: HashMap<_, _> = found.into_iter().collect();
        Ok(names.iter().filter_map(|name| found.get(name).cloned()).collect())
    }

    fn descriptor(&self, id: i64) -> Result<Arc<StorageDescriptor>> {
        let mut found = self.rows("SELECT body FROM #descriptors WHERE id = ?", &values![id], |row| decode(row, 0))?;
        found.pop().ok_or_else(missing_row)
    }

    fn descriptor_id(&self, descriptor: &Arc<StorageDescriptor>) -> Result<i64> {
        let body = values![encode_with_types(descriptor)?];
        match self.column("SELECT id FROM #descriptors WHERE body = ?", &body)?.pop() {
            Some(id) => Ok(id),
            None => self.insert("INSERT INTO #descriptors (body) VALUES (?)", &body),
        }
    }

    /// Makes changes that each put or drop a partition of `table`.
    pub fn change_partitions(&self, version: Version, table: TableId, changes: &[Change]) -> Result<()> {
        let outcome = changes.iter().filter_map(|change| match change {
            Change::PutPartition { name, partition, .. } => Some((name.as_str(), Some(partition))),
            Change::DropPartition { name, .. } => Some((name.as_str(), None)),
            _ => None,
        });
        let outcome: BTreeMap<_, _> = outcome.collect();
        let known = self.known_names(table, &outcome.keys().copied().collect_vec())?;
        let sql = "UPDATE #partitions SET until = ?1 WHERE table_id = ?2 AND +until > ?1 AND name IN";
        self.rows_in(sql, &values![version, table.0], &known.iter().collect_vec(), |_| Ok(()))?;
        let (mut rows, mut new_names, mut descriptors) = (Vec::new(), Vec::new(), HashMap::new());
        for (name, partition) in outcome.into_iter().filter_map(|(name, partition)| Some((name, partition?))) {
            let Partition { location, storage, properties, create_time, column_statistics, .. } = partition.clone();
            let descriptor = match descriptors.get(&storage) {
                Some(known) => *known,
                None => *descriptors.entry(storage.clone()).or_insert(self.descriptor_id(&storage)?),
            };
            let body = encode(&Body { properties, create_time, column_statistics })?;
            rows.push(values![table.0, name, FOREVER, version, self.store_optional(&location), descriptor, body]);
            new_names.extend((!known.contains(name)).then_some(name));
        }
        self.index_partitions(table, &new_names)?;
        self.insert_all("#partitions", &rows)
    }

    /// Those of `names` that some version has.
    fn known_names(&self, table: TableId, names: &[&str]) -> Result<HashSet<String>> {
        let sql = "SELECT name FROM #partitions WHERE table_id = ?1 AND name IN";
        Ok(self.rows_in(sql, &values![table.0], names, |row| row.get(0))?.into_iter().collect())
    }

    pub fn has_changed(&self, table: TableId, filter: &PartitionFilter, since: Version) -> Result<bool> {
        const CHANGED: &str = "(since > ?2 OR until > ?2 AND until < ?3)";
        let params = values![table.0, since, FOREVER];
        if self.any(&format!("#tables WHERE id = ?1 AND {CHANGED}"), &params)? {
            return Ok(true);
        }
        let changed = format!("#partitions WHERE table_id = ?1 AND {CHANGED}");
        let Some(names) = self.candidates(table, filter)? else { return self.any(&changed, &params) };
        Ok(!self.rows_in(&format!("SELECT name FROM {changed} AND name IN"), &params, &names, |_| Ok(()))?.is_empty())
    }

    pub fn forget_partitions(&self, before: Version) -> Result<()> {
        let sql = "SELECT table_id, name, descriptor FROM #partitions WHERE until <= ?";
        let forgotten: Vec<(i64, String, i64)> =
            self.rows(sql, &values![before], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        if forgotten.is_empty() {
            return Ok(());
        }
        self.execute("DELETE FROM #partitions WHERE until <= ?", &values![before])?;
        for (table, mut names) in forgotten.iter().map(|(table, name, _)| (*table, name.as_str())).into_group_map() {
            let known = self.known_names(TableId(table), &names)?;
            names.retain(|name| !known.contains(*name));
            self.unindex_partitions(TableId(table), &names)?;
        }
        let sql =
            "DELETE FROM #descriptors WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM #partitions WHERE descriptor = ?1)";
        let descriptors: BTreeSet<_> = forgotten.iter().map(|(_, _, descriptor)| *descriptor).collect();
        descriptors.into_iter().try_for_each(|descriptor| self.execute(sql, &values![descriptor]))
    }
}
