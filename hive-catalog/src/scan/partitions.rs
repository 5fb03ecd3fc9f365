//! Finds the partitions that a query's predicates on the keys leave.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::catalog::Session;
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, lit};
use hive_serde::types::schema_of;

use super::TableScan;
use super::key_filter::partition_filter;
use crate::partition_values::{self, shows_default_name};
use crate::{BasicStatistics, ColumnStatisticsMap, Field, Location, Partition, StorageDescriptor};

/// A partition, or all of a table that has none.
#[derive(Debug)]
pub(super) struct Part {
    pub keys: Vec<ScalarValue>,
    pub location: Location,
    pub storage: Arc<StorageDescriptor>,
    pub statistics: BasicStatistics,
    pub column_statistics: ColumnStatisticsMap,
}

/// The metastore narrows the search by the simple predicates; all of them are then evaluated on what it returns.
pub(super) fn select(scan: &TableScan, state: &dyn Session, filters: &[Expr]) -> Result<Vec<Part>> {
    let table = &scan.table;
    if !table.is_partitioned() {
        return Ok(vec![Part {
            keys: Vec::new(),
            location: table.directory()?.clone(),
            storage: Arc::new(table.storage.clone()),
            statistics: BasicStatistics::read(&table.properties),
            column_statistics: table.column_statistics.clone(),
        }]);
    }
    let partitions = match &scan.partitions {
        Some(partitions) => partitions.to_vec(),
        None => scan.context.transaction()?.partitions(table, &partition_filter(&table.partition_keys, filters))?,
    };
    let keys = key_values(scan, &partitions)?;
    let predicate = conjunction(filters.iter().map(|filter| with_default_partition(scan, filter)));
    let predicate = state.create_physical_expr(predicate.unwrap_or(lit(true)), &DFSchema::try_from(keys.schema())?)?;
    let verdicts = predicate.evaluate(&keys)?.into_array(keys.num_rows())?;
    let verdicts = arrow::compute::cast(&verdicts, &arrow::datatypes::DataType::Boolean)?;

    let mut parts = Vec::new();
    for ((row, partition), verdict) in partitions.into_iter().enumerate().zip(verdicts.as_boolean()) {
        let (Some(true), Some(location)) = (verdict, partition.location) else { continue };
        parts.push(Part {
            keys: keys.columns().iter().map(|key| ScalarValue::try_from_array(key, row)).collect::<Result<_>>()?,
            location,
            storage: partition.storage,
            statistics: BasicStatistics::read(&partition.properties),
            column_statistics: partition.column_statistics,
        });
    }
    Ok(parts)
}

/// A row for each partition, and a column for each key.
fn key_values(scan: &TableScan, partitions: &[Partition]) -> Result<RecordBatch> {
    let keys = &scan.table.partition_keys;
    let arrays = keys.iter().enumerate().map(|(index, key)| {
        let texts = partitions.iter().map(|partition| partition.values[index].as_str());
        partition_values::parse(&scan.context, &key.ty, texts)
    });
    let arrays: Vec<ArrayRef> = arrays.collect::<crate::Result<_>>()?;
    let columns: Vec<_> = keys.iter().map(Field::column).collect();
    Ok(RecordBatch::try_new(schema_of(&columns), arrays)?)
}

/// In Hive, `key IS NOT NULL` leaves out the default partition even where the key shows that partition's name.
fn with_default_partition(scan: &TableScan, filter: &Expr) -> Expr {
    let shows_name =
        |name: &str| scan.table.partition_keys.iter().any(|key| key.name == name && shows_default_name(&key.ty));
    match filter {
        Expr::IsNotNull(key) if key.try_as_col().is_some_and(|column| shows_name(&column.name)) => {
            let default = scan.context.default_partition_name().to_owned();
            key.as_ref().clone().not_eq(lit(ScalarValue::Utf8View(Some(default))))
        }
        _ => filter.clone(),
    }
}
