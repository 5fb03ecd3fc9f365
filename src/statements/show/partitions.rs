//! SHOW PARTITIONS.

use arrow::compute::{SortColumn, SortOptions, lexsort_to_indices};
use hive_catalog::{PartitionFilter, Table, layout};
use hive_dialect::ast::{OrderItem, ShowPartitions};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::session::StatementContext;
use crate::statements::{json, partitions};
use crate::{Output, Result};

pub(super) fn run(cx: &StatementContext, show: &ShowPartitions) -> Result<Output> {
    let table = cx.table(&show.target.table)?;
    partitions::require_partitioned(&table).map_err(|error| error.at(show.target.table.span))?;
    let names = if show.target.partition.is_none() && show.filter.is_none() && show.order_by.is_empty() {
        cx.warehouse.partition_names(&table, &PartitionFilter::default())?
    } else {
        chosen(cx, &table, show)?.iter().map(|values| layout::partition_name(&table.partition_keys, values)).collect()
    };
    let size = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
    let (offset, count) = show.limit.map_or((0, usize::MAX), |limit| (size(limit.offset), size(limit.count)));
    let names = names.into_iter().skip(offset).take(count);
    if json::is_wanted(cx) {
        return Ok(json::output("partition", json!({ "partitions": names.map(|name| as_json(&name)).collect_vec() })));
    }
    let decodes = cx.flag("hive.decode.partition.name");
    Ok(Output::lines("partition", names.map(|name| if decodes { layout::unescape(&name) } else { name })))
}

fn as_json(name: &str) -> Value {
    let pairs = layout::parse_partition_name(name).unwrap_or_default();
    json!({
        "name": pairs.iter().map(|(key, value)| format!("{key}='{value}'")).join(","),
        "values": pairs.iter().map(|(key, value)| json!({ "columnName": key, "columnValue": value })).collect_vec(),
    })
}

/// The values of the partitions that pass the statement's tests, in its order.
fn chosen(cx: &StatementContext, table: &Table, show: &ShowPartitions) -> Result<Vec<Vec<String>>> {
    let found = partitions::matching(cx, table, show.target.partition.as_ref())?;
    let mut values: Vec<_> = found.into_iter().map(|partition| partition.values).collect();
    if let Some(filter) = &show.filter {
        let mut passes = partitions::passing(cx, table, &values, filter)?.into_iter();
        values.retain(|_| passes.next().unwrap_or(false));
    }
    if show.order_by.is_empty() {
        return Ok(values);
    }
    let key = |item: &OrderItem| {
        let options =
            SortOptions { descending: item.descending, nulls_first: item.nulls_first.unwrap_or(item.descending) };
        Ok(SortColumn { values: partitions::compute(cx, table, &values, &item.expr)?, options: Some(options) })
    };
    let mut keys = show.order_by.iter().map(key).collect::<Result<Vec<_>>>()?;
    // Ties stay in the order of their names.
    keys.push(SortColumn {
        values: std::sync::Arc::new(arrow::array::UInt64Array::from_iter_values(0..values.len() as u64)),
        options: None,
    });
    Ok(lexsort_to_indices(&keys, None)?
        .values()
        .iter()
        .map(|index| std::mem::take(&mut values[*index as usize]))
        .collect())
}
