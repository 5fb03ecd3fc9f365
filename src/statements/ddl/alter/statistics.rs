//! UPDATE STATISTICS, by which a user states what ANALYZE would measure.

use std::str::FromStr;

use hive_catalog::{BasicStatistics, ColumnStatistics, ColumnStatisticsMap, StatisticsUpdate, Table};
use hive_dialect::ast::{Ident, PartitionSpec, Property};

use crate::session::StatementContext;
use crate::statements::ddl::columns;
use crate::statements::partitions;
use crate::{Error, Result};

pub(super) fn set(
    cx: &StatementContext,
    table: &Table,
    spec: Option<&PartitionSpec>,
    column: Option<&Ident>,
    values: &[Property],
) -> Result<()> {
    let partition = spec.map(|spec| partitions::single(cx, table, spec)).transpose()?;
    let (properties, known) = match &partition {
        Some(partition) => (&partition.properties, &partition.column_statistics),
        None => (&table.properties, &table.column_statistics),
    };
    let (mut basic, mut columns) = (None, ColumnStatisticsMap::new());
    match column {
        None => basic = Some(counts(BasicStatistics::read(properties), values)?),
        Some(column) => {
            columns::position(&table.storage.columns, column)?;
            columns
                .insert(column.name.clone(), of_column(known.get(&column.name).cloned().unwrap_or_default(), values)?);
        }
    }
    let partition = partition.map(|partition| partition.values).unwrap_or_default();
    Ok(cx.warehouse.set_statistics(table, vec![StatisticsUpdate { partition, basic, columns }])?)
}

fn counts(mut statistics: BasicStatistics, values: &[Property]) -> Result<BasicStatistics> {
    for property in values {
        match property.0.as_str() {
            "numRows" => statistics.rows = number(property)?,
            "rawDataSize" => statistics.raw_bytes = number(property)?,
            other => return Err(unknown(other, "numRows and rawDataSize")),
        }
    }
    Ok(statistics)
}

fn of_column(mut statistics: ColumnStatistics, values: &[Property]) -> Result<ColumnStatistics> {
    for property in values {
        match property.0.as_str() {
            "lowValue" => statistics.min = Some(property.1.clone()),
            "highValue" => statistics.max = Some(property.1.clone()),
            "numNulls" => statistics.nulls = number(property)?,
            "numDVs" => statistics.distinct = number(property)?,
            "avgColLen" => statistics.average_length = number(property)?,
            "maxColLen" => statistics.max_length = number(property)?,
            "numTrues" => statistics.trues = number(property)?,
            "numFalses" => statistics.falses = number(property)?,
            other => {
                return Err(unknown(
                    other,
                    "lowValue, highValue, numNulls, numDVs, avgColLen, maxColLen, numTrues and numFalses",
                ));
            }
        }
    }
    Ok(statistics)
}

fn number<T: FromStr>((key, value): &Property) -> Result<Option<T>> {
    value.parse().map(Some).map_err(|_| Error::invalid(format!("the statistic {key} cannot be '{value}'")))
}

fn unknown(key: &str, known: &str) -> Error {
    Error::invalid(format!("unknown statistic '{key}'; there are {known}"))
}
