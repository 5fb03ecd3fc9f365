//! Which bucket a row belongs in, and the order of the rows within one.

use arrow::array::{Array, ArrayRef, AsArray, make_comparator};
use arrow::compute::SortOptions;
use arrow::datatypes::{Int32Type, Int64Type};
use arrow::error::ArrowError;
use hive_serde::HiveType;
use hive_serde::hash::{HashVersion, bucket_numbers};

use crate::{Bucketing, Error, Result, Table};

/// CLUSTERED BY and SORTED BY, bound to the columns of a table.
#[derive(Debug, Clone, PartialEq)]
pub struct BucketLayout {
    /// Indexes into the stored columns.
    pub columns: Vec<usize>,
    pub types: Vec<HiveType>,
    pub count: u32,
    pub version: HashVersion,
    pub sorted_by: Vec<(usize, SortOptions)>,
}

impl BucketLayout {
    /// `bucketing` is that of `table` or of one of its partitions.
    pub(crate) fn new(table: &Table, bucketing: &Bucketing) -> Result<Self> {
        let stored = &table.storage.columns;
        let index = |name: &String| {
            let found = stored.iter().position(|field| field.name.eq_ignore_ascii_case(name));
            found.ok_or_else(|| Error::invalid(format!("{} has lost its bucket or sort column {name}", table.name)))
        };
        let columns: Vec<usize> = bucketing.columns.iter().map(index).collect::<Result<_>>()?;
        // Within a bucket, Hive sorts NULL as the least value, whatever it does for ORDER BY.
        let order = |ascending: bool| SortOptions { descending: !ascending, nulls_first: ascending };
        let sorted_by = bucketing.sorted_by.iter().map(|column| Ok((index(&column.name)?, order(column.ascending))));
        let is_second = table.properties.get("bucketing_version").is_some_and(|version| version.trim() == "2");
        Ok(Self {
            types: columns.iter().map(|&column| stored[column].ty.clone()).collect(),
            columns,
            count: bucketing.count.max(1),
            version: if is_second { HashVersion::V2 } else { HashVersion::V1 },
            sorted_by: sorted_by.collect::<Result<_>>()?,
        })
    }

    /// The bucket of each row. `keys` has an array for each bucket column.
    pub(crate) fn buckets(&self, keys: &[ArrayRef]) -> Result<Vec<u32>> {
        let typed: Vec<_> = keys.iter().cloned().zip(self.types.iter().cloned()).collect();
        Ok(bucket_numbers(self.version, &typed, self.count)?)
    }
}

/// Whether rows are in order by `keys`, each in its own direction.
pub fn is_sorted(keys: &[ArrayRef], order: &[SortOptions]) -> Result<bool, ArrowError> {
    if let ([key], [SortOptions { descending: false, .. }]) = (keys, order)
        && key.null_count() == 0
    {
        let long = key.as_primitive_opt::<Int64Type>().map(|numbers| numbers.values().is_sorted());
        if let Some(is_sorted) = long.or_else(|| Some(key.as_primitive_opt::<Int32Type>()?.values().is_sorted())) {
            return Ok(is_sorted);
        }
    }
    let comparators = keys.iter().zip(order).map(|(key, &options)| make_comparator(key, key, options));
    let comparators: Vec<_> = comparators.collect::<Result<_, _>>()?;
    let follows = |row: usize| {
        comparators
            .iter()
            .map(|compare| compare(row - 1, row))
            .find(|order| order.is_ne())
            .is_none_or(|order| order.is_lt())
    };
    Ok((1..keys.first().map_or(0, |key| key.len())).all(follows))
}
