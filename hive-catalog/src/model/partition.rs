//! Partitions, and the filters by which a metastore finds them.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use chrono::NaiveDate;
use hive_serde::Properties;
use serde::{Deserialize, Serialize};

use super::{ColumnStatisticsMap, StorageDescriptor, Table};
use crate::{Location, layout};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Partition {
    /// One for each key, unescaped. NULL is the default partition's name.
    pub values: Vec<String>,
    /// Adding a partition fills this in. The partitions of a view have none.
    pub location: Option<Location>,
    pub storage: Arc<StorageDescriptor>,
    pub properties: Properties,
    pub create_time: i64,
    pub column_statistics: ColumnStatisticsMap,
}

impl Partition {
    /// A partition that is stored like its table, at the default location.
    pub fn new(table: &Table, values: Vec<String>) -> Self {
        Self::with_storage(Arc::new(table.storage.clone()), values)
    }

    pub fn with_storage(storage: Arc<StorageDescriptor>, values: Vec<String>) -> Self {
        let (properties, column_statistics) = Default::default();
        Self { values, location: None, storage, properties, create_time: 0, column_statistics }
    }

    /// Such as `day=2024-01-01/city=S%2FL`.
    pub fn name(&self, table: &Table) -> String {
        layout::partition_name(&table.partition_keys, &self.values)
    }
}

/// Keeps the partitions that pass every one of its tests. The default keeps all.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct PartitionFilter(pub Vec<KeyFilter>);

impl PartitionFilter {
    /// The partitions that have exactly the given values; `None` leaves a key open.
    pub fn matching(spec: &[Option<String>]) -> Self {
        let tests = spec.iter().enumerate().filter_map(|(key, value)| {
            let bound = Bound::Included(value.clone()?);
            Some(KeyFilter { key, ranges: KeyRanges::Text(vec![(bound.clone(), bound)]) })
        });
        Self(tests.collect())
    }

    pub fn accepts(&self, values: &[String]) -> bool {
        self.0.iter().all(|test| values.get(test.key).is_some_and(|value| test.ranges.accepts(value)))
    }

    /// The values of the leading keys that every accepted partition has.
    pub(crate) fn prefix(&self) -> Vec<String> {
        let only_value = |key| {
            self.0.iter().filter(|test| test.key == key).find_map(|test| match &test.ranges {
                KeyRanges::Text(ranges) => match &ranges[..] {
                    [(Bound::Included(low), Bound::Included(high))] if low == high => Some(low.clone()),
                    _ => None,
                },
                KeyRanges::Number(_) => None,
            })
        };
        (0..).map_while(only_value).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct KeyFilter {
    /// An index into [`Table::partition_keys`].
    pub key: usize,
    pub ranges: KeyRanges,
}

/// A value passes if it lies in any of the ranges.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum KeyRanges {
    /// Compares the stored text, byte by byte.
    Text(Vec<(Bound<String>, Bound<String>)>),
    /// Compares integers by value, and `yyyy-mm-dd` as days since 1970. Any other text passes: the caller decides.
    Number(Vec<(Bound<i64>, Bound<i64>)>),
}

impl KeyRanges {
    fn accepts(&self, value: &String) -> bool {
        match self {
            Self::Text(ranges) => ranges.iter().any(|range| range.contains(value)),
            Self::Number(ranges) => key_number(value).is_none_or(|n| ranges.iter().any(|range| range.contains(&n))),
        }
    }
}

/// The number by which [`KeyRanges::Number`] compares a value.
pub(crate) fn key_number(value: &str) -> Option<i64> {
    value.parse().ok().or_else(|| {
        let date = NaiveDate::parse_from_str(value, "%Y-%m-%d").ok().filter(|date| date.to_string() == value)?;
        Some((date - NaiveDate::default()).num_days())
    })
}
