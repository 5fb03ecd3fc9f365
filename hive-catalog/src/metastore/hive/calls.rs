//! Fetching Hive's objects, by the calls that its release has.

use std::collections::BTreeMap;
use std::ops::Bound;

use hive_thrift::metastore::{self as hms, CATALOG};
use itertools::Itertools;

use super::client::{Client, Release};
use super::connection::{Reply, found};
use crate::layout::partition_values;
use crate::{KeyRanges, PartitionFilter, TableName};

/// Without this, Hive 3 and 4 refuse to show an insert-only table.
const KNOWS_INSERT_ONLY_TABLES: i32 = 2;
/// With more values than this for a key, one list of all names costs less than a call for each.
const MAX_PROBES: usize = 16;
const NO_LIMIT: i16 = -1;
pub(super) const ENGINE: &str = "hive";

/// What Hive 4 wants to hear from one who creates transactional tables.
pub(super) fn capabilities() -> Vec<String> {
    ["EXTREAD", "EXTWRITE", "HIVEBUCKET2", "HIVEFULLACIDREAD", "HIVEFULLACIDWRITE"]
        .into_iter()
        .chain(["HIVEMANAGEDINSERTREAD", "HIVEMANAGEDINSERTWRITE", "HIVEMANAGESTATS", "HIVESQL"])
        .map(str::to_owned)
        .collect()
}

pub(super) fn name_of(table: &hms::Table) -> TableName {
    TableName::new(&table.database, &table.name)
}

impl Client {
    fn client_capabilities(&self) -> Option<(Vec<i32>,)> {
        (self.release > Release::Two).then(|| (vec![KNOWS_INSERT_ONLY_TABLES],))
    }

    pub fn database(&self, name: &str) -> Reply<Option<hms::Database>> {
        found(self.ask("get_database", &(name.to_owned(),)))
    }

    pub fn table(&self, TableName { database, name }: &TableName) -> Reply<Option<hms::Table>> {
        let request = (database.clone(), name.clone(), self.client_capabilities());
        Ok(found(self.ask("get_table_req", &(request,)))?.map(|(table,)| table))
    }

    pub fn table_names(&self, database: &str) -> Reply<Vec<String>> {
        let names: Vec<String> = self.ask("get_all_tables", &(database.to_owned(),))?;
        Ok(names.into_iter().sorted().collect())
    }

    pub fn tables(&self, database: &str, names: &[String]) -> Reply<Vec<hms::Table>> {
        let page = |names: &[String]| {
            let request = (database.to_owned(), names.to_vec(), self.client_capabilities());
            self.ask("get_table_objects_by_name_req", &(request,)).map(|(tables,): (Vec<hms::Table>,)| tables)
        };
        names.chunks(self.page).map(page).flatten_ok().collect()
    }

    pub fn constraints(&self, TableName { database, name }: &TableName) -> Reply<hms::Constraints> {
        let (catalog, database, name) = (CATALOG.to_owned(), database.clone(), name.clone());
        if self.release == Release::Four {
            let reply = found(self.ask("get_all_table_constraints", &((database, name, catalog),)))?;
            return Ok(reply.map(|(all,)| all).unwrap_or_default());
        }
        let mut all = hms::Constraints::default();
        (all.primary_keys,) = self.ask("get_primary_keys", &((database.clone(), name.clone()),))?;
        (all.foreign_keys,) = self.ask("get_foreign_keys", &(((), (), database.clone(), name.clone()),))?;
        if self.release == Release::Three {
            let request = ((catalog, database, name),);
            (all.unique,) = self.ask("get_unique_constraints", &request)?;
            (all.not_null,) = self.ask("get_not_null_constraints", &request)?;
            (all.defaults,) = self.ask("get_default_constraints", &request)?;
            (all.checks,) = self.ask("get_check_constraints", &request)?;
        }
        Ok(all)
    }

    /// Sorted. The metastore narrows the list by the values that keys must have, and we test what it returns.
    ///
    /// Its own filters are not used for ranges: they compare by its database's collation, and miss `07` for 7.
    pub fn partition_names(&self, table: &TableName, keys: usize, filter: &PartitionFilter) -> Reply<Vec<String>> {
        let (database, table) = (&table.database, &table.name);
        let mut names = Vec::new();
        for values in probes(keys, filter) {
            let listed: Reply<Vec<String>> = match values.iter().all(String::is_empty) {
                true => self.ask("get_partition_names", &(database.clone(), table.clone(), NO_LIMIT)),
                false => self.ask("get_partition_names_ps", &(database.clone(), table.clone(), values, NO_LIMIT)),
            };
            names.extend(found(listed)?.into_iter().flatten().filter(|name| filter.accepts(&partition_values(name))));
        }
        Ok(names.into_iter().sorted().dedup().collect())
    }

    /// Those of one page that exist, in any order.
    pub fn partitions(&self, table: &TableName, names: &[String]) -> Reply<Vec<hms::Partition>> {
        let arguments = (table.database.clone(), table.name.clone(), names.to_vec());
        Ok(found(self.ask("get_partitions_by_names", &arguments))?.unwrap_or_default())
    }

    pub fn functions(&self, database: &str) -> Reply<Vec<hms::Function>> {
        let names: Vec<String> = self.ask("get_functions", &(database.to_owned(), "*".to_owned()))?;
        names.into_iter().sorted().map(|name| self.function(database, &name)).flatten_ok().collect()
    }

    pub fn function(&self, database: &str, name: &str) -> Reply<Option<hms::Function>> {
        found(self.ask("get_function", &(database.to_owned(), name.to_owned())))
    }

    pub fn table_statistics(&self, table: &TableName, columns: Vec<String>) -> Reply<Vec<hms::ColumnStatistics>> {
        let request = (table.database.clone(), table.name.clone(), columns, (), (), ENGINE.to_owned());
        Ok(found(self.ask("get_table_statistics_req", &(request,)))?.map(|(columns,)| columns).unwrap_or_default())
    }

    /// For one page of partitions, by their names.
    pub fn partition_statistics(
        &self,
        table: &TableName,
        columns: Vec<String>,
        names: Vec<String>,
    ) -> Reply<BTreeMap<String, Vec<hms::ColumnStatistics>>> {
        let request = (table.database.clone(), table.name.clone(), columns, names, (), (), ENGINE.to_owned());
        self.ask("get_partitions_statistics_req", &(request,)).map(|(by_name,)| by_name)
    }
}

/// Lists of a value for each key, where an empty one is any, that between them match all that `filter` accepts.
fn probes(keys: usize, filter: &PartitionFilter) -> Vec<Vec<String>> {
    // The metastore makes a pattern of the values, in which other characters may not stand for themselves.
    let is_plain =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let point = |range: &(Bound<String>, Bound<String>)| match range {
        (Bound::Included(low), Bound::Included(high)) if low == high && is_plain(low) => Some(low.clone()),
        _ => None,
    };
    let mut probes = vec![vec![String::new(); keys]];
    for test in filter.0.iter().filter(|test| test.key < keys).unique_by(|test| test.key) {
        let KeyRanges::Text(ranges) = &test.ranges else { continue };
        let points: Option<Vec<_>> = ranges.iter().map(point).collect();
        let Some(points) = points.filter(|points| points.len() * probes.len() <= MAX_PROBES) else { continue };
        let narrowed = probes.into_iter().cartesian_product(points).map(|(mut probe, value)| {
            probe[test.key] = value;
            probe
        });
        probes = narrowed.collect();
    }
    probes
}
