//! ANALYZE TABLE ... COMPUTE STATISTICS.

use std::sync::Arc;

use futures::future::try_join_all;
use hive_catalog::statistics::{Depth, measure};
use hive_catalog::{Partition, Table};
use hive_dialect::ast::{Analyze, AnalyzeScope, Ident, PartitionSpec};

use super::partitions;
use crate::session::StatementContext;
use crate::{Error, Output, Result};

pub(super) async fn run(cx: &StatementContext, analyze: &Analyze) -> Result<Output> {
    let declared = cx.table(&analyze.target.table)?;
    declared.directory().map_err(|error| Error::from(error).at(analyze.target.table.span))?;
    let context = cx.files();
    let table = Arc::new(context.as_queried(&declared)?);
    let depth = match &analyze.scope {
        AnalyzeScope::NoScan => Depth::Files,
        AnalyzeScope::Table => Depth::Rows(Vec::new()),
        AnalyzeScope::Columns(names) if names.is_empty() => Depth::Rows(
            (0..table.storage.columns.len()).filter(|&index| table.storage.columns[index].ty.is_primitive()).collect(),
        ),
        AnalyzeScope::Columns(names) => {
            Depth::Rows(names.iter().map(|name| column(&table, name)).collect::<Result<_>>()?)
        }
    };
    let engine = cx.engine([]).await?;
    let (state, place) = (&engine.state, |plan| engine.place(plan));
    let mut updates = Vec::new();
    for some in units(cx, &table, analyze.target.partition.as_ref())?.chunks(state.config().target_partitions()) {
        updates.extend(
            try_join_all(
                some.iter().map(|partition| measure(&context, state, &place, &table, partition.as_ref(), &depth)),
            )
            .await?,
        );
    }
    cx.warehouse.set_statistics(&declared, updates)?;
    Ok(Output::none())
}

/// The partitions that `spec` names, or a single `None` for a table that has no keys.
pub(super) fn units(
    cx: &StatementContext,
    table: &Table,
    spec: Option<&PartitionSpec>,
) -> Result<Vec<Option<Partition>>> {
    let found = match spec {
        None if !table.is_partitioned() => return Ok(vec![None]),
        Some(spec) if spec.keys.iter().any(|key| key.value.is_some()) => partitions::existing(cx, table, spec)?,
        _ => partitions::matching(cx, table, spec)?,
    };
    Ok(found.into_iter().map(Some).collect())
}

fn column(table: &Table, name: &Ident) -> Result<usize> {
    let columns = &table.storage.columns;
    let refusal = match columns.iter().position(|field| field.name == name.name) {
        Some(index) if columns[index].ty.is_primitive() => return Ok(index),
        Some(index) => format!("column {} is a {}; only primitive types have statistics", name.name, columns[index].ty),
        None if table.partition_keys.iter().any(|key| key.name == name.name) => {
            format!("Column statistics are not supported for partition columns; leave out {}", name.name)
        }
        None => {
            let near = hive_dialect::nearest(&name.name, columns.iter().map(|field| field.name.clone()));
            format!(
                "Invalid column reference '{}'{}",
                name.name,
                near.map(|near| format!("; did you mean '{near}'?")).unwrap_or_default()
            )
        }
    };
    Err(Error::invalid(refusal).at(name.span))
}
