//! Compaction of transactional tables, on request and after a write. It runs within the statement.
//!
//! A table in Hive's own metastore is left to Hive's compactor.

use hive_catalog::acid::{Compaction, CompactionKind};
use hive_catalog::{Manifest, Partition, Table};
use hive_dialect::ast::{Compact, TablePartition};
use itertools::Itertools;

use super::partitions;
use crate::session::StatementContext;
use crate::{Error, Output, Result};

/// Marks a property of the request as one for the files that are written.
const FOR_WRITER: &str = "tblprops.";

/// A transactional table, and the values of some of its partitions.
pub(crate) type Candidates = Vec<(Table, Vec<Vec<String>>)>;

pub(super) async fn run(cx: &StatementContext, request: &Compact) -> Result<Output> {
    let table = cx.table(&request.target.table)?;
    let kind = match request.kind.value.to_lowercase().as_str() {
        "minor" => CompactionKind::Minor,
        "major" => CompactionKind::Major,
        "rebalance" => return Err(Error::unsupported("rebalancing compaction").at(request.kind.span)),
        _ => return Err(Error::invalid("a compaction is 'minor' or 'major'").at(request.kind.span)),
    };
    if table.acid().is_none() {
        let message =
            format!("cannot compact {}, which is not transactional; CONCATENATE merges its files", table.name);
        return Err(Error::invalid(message).at(request.target.table.span));
    }
    let chosen = partitions_of(cx, &table, &request.target)?.into_iter().map(|partition| partition.values);
    let units = chosen.chain((!table.is_partitioned()).then(Vec::new));
    if cx.warehouse.is_kept_by_hive(&table) {
        return queue(cx, request, &table, kind, units);
    }
    let overrides = request
        .properties
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix(FOR_WRITER)?.to_owned(), value.clone())));
    let overrides = overrides.collect_vec();
    for values in units {
        if let Some(compaction) = cx.warehouse.prepare_compaction(&table, &values, kind)? {
            rewrite(cx, compaction, &overrides).await?;
        }
    }
    Ok(Output::none())
}

fn queue(
    cx: &StatementContext,
    request: &Compact,
    table: &Table,
    kind: CompactionKind,
    units: impl Iterator<Item = Vec<String>>,
) -> Result<Output> {
    let mut ids = Vec::new();
    for values in units {
        let properties = request.properties.iter().cloned().collect();
        ids.push(cx.warehouse.queue_compaction(table, &values, kind, request.pool.clone(), properties)?);
    }
    match request.wait {
        true => ids.into_iter().try_for_each(|id| cx.warehouse.await_compaction(id))?,
        false => ids.iter().for_each(|id| cx.notices.add(format!("Compaction {id} is queued for Hive's compactor."))),
    }
    Ok(Output::none())
}

/// The partitions that a statement names, or all that the table has.
pub(super) fn partitions_of(cx: &StatementContext, table: &Table, named: &TablePartition) -> Result<Vec<Partition>> {
    match &named.partition {
        Some(spec) => partitions::existing(cx, table, spec),
        None => partitions::matching(cx, table, None),
    }
}

async fn rewrite(cx: &StatementContext, compaction: Compaction, overrides: &[(String, String)]) -> Result<()> {
    let mut job = compaction.clone();
    job.table.properties.extend(overrides.iter().cloned());
    let engine = cx.engine([]).await?;
    let files = hive_catalog::write::compact(&cx.files(), &engine.state, &|plan| engine.place(plan), &job).await?;
    Ok(cx.warehouse.commit_compaction(compaction, files)?)
}

/// What the commit of `manifests` may push over a threshold.
pub(crate) fn candidates(cx: &StatementContext, manifests: &[Manifest]) -> Candidates {
    let spell = |value: &Option<String>| cx.warehouse.partition_value(value.as_ref());
    let candidate = |Manifest { write, files }: &Manifest| {
        let table = write.target.destination.table().filter(|table| table.acid().is_some())?;
        Some((table.clone(), files.iter().map(|file| file.partition.iter().map(spell).collect()).unique().collect()))
    };
    manifests.iter().filter_map(candidate).collect()
}

/// Runs the compactions that are due. The write before them has succeeded, so a failure is only a notice.
pub(crate) async fn run_due(cx: &StatementContext, candidates: Candidates) {
    for (table, partitions) in candidates {
        for values in partitions {
            let attempt = async {
                match cx.warehouse.prepare_due_compaction(&table, &values)? {
                    Some(compaction) => rewrite(cx, compaction, &[]).await,
                    None => Ok(()),
                }
            };
            if let Err(error) = attempt.await {
                cx.warehouse.rollback();
                cx.notices.add(format!("The rows were written, but {} could not be compacted: {error}", table.name));
            }
        }
    }
}
