//! Rewrites the directories of a transactional table as fewer ones. Every row keeps its ROW__ID.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::catalog::Session;
use datafusion::common::Result;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::physical_plan::ExecutionPlan;
use hive_serde::types::schema_of;

use super::FileCount;
use super::content::Content;
use super::exec::WriteExec;
use super::job::Job;
use crate::acid::{AcidDirectory, CompactedFile, Compaction, CompactionKind};
use crate::row_id::RowIds;
use crate::scan::{TableScan, delete_events};
use crate::{AcidKind, Error, FileContext, FileName, Placer, StorageDescriptor, Table};

/// Stages the files that replace the input of `compaction`.
///
/// A major one applies the deletions. A minor one keeps them as events, since they may name rows of the base.
pub async fn compact(
    context: &FileContext,
    state: &dyn Session,
    place: Placer<'_>,
    compaction: &Compaction,
) -> Result<Vec<CompactedFile>> {
    let table = &compaction.table;
    let is_full = table.acid() == Some(AcidKind::Full);
    let mut input = compaction.input.clone();
    let kept_deletes = match compaction.kind {
        CompactionKind::Minor => std::mem::take(&mut input.delete_deltas),
        CompactionKind::Major => Vec::new(),
    };
    let mut scan = TableScan::new(context.clone(), Arc::new(context.as_queried(table)?))
        .with_virtual_columns()
        .with_acid_state(input);
    if let Some(partition) = &compaction.partition {
        scan = scan.with_partitions(vec![partition.clone()]);
    }
    let row_id = is_full.then(|| scan.columns().len() - 1);
    let projection: Vec<usize> = row_id.into_iter().chain(0..table.storage.columns.len()).collect();
    let rows = scan.plan(state, Some(&projection), &[], None)?;
    let mut files =
        stage(context, state, place, compaction, if is_full { Content::KeptRows } else { Content::Rows }, rows).await?;
    if is_full && !kept_deletes.is_empty() {
        let events = read_deletions(context, table, &kept_deletes)?;
        files.extend(stage(context, state, place, compaction, Content::KeptDeletions, events).await?);
    }
    Ok(files)
}

fn read_deletions(context: &FileContext, table: &Table, deltas: &[AcidDirectory]) -> Result<Arc<dyn ExecutionPlan>> {
    let format = context.format(table, context.spec(table, &table.storage)?)?;
    let schema = schema_of(&Content::KeptDeletions.input_columns(&[]));
    let mut batches = Vec::new();
    for file in deltas.iter().flat_map(|delta| &delta.files) {
        for events in delete_events(context, format.as_ref(), table.storage.columns.len(), file)? {
            let events = events.map_err(Error::from)?;
            let columns = vec![RowIds::from_arrays(events.columns()).into_struct(), Arc::clone(events.column(3))];
            batches.push(RecordBatch::try_new(Arc::clone(&schema), columns)?);
        }
    }
    Ok(MemorySourceConfig::try_new_exec(&[batches], schema, None)?)
}

async fn stage(
    context: &FileContext,
    state: &dyn Session,
    place: Placer<'_>,
    compaction: &Compaction,
    content: Content,
    input: Arc<dyn ExecutionPlan>,
) -> Result<Vec<CompactedFile>> {
    let job = Job::new(context, &as_stored(compaction), content, compaction.staging.clone(), FileCount::Sized)?;
    let staged = super::stage(WriteExec::plan(job, input)?, state, place).await?;
    let deletes = content == Content::KeptDeletions;
    let compacted = staged.into_iter().filter_map(|file| match file.name {
        FileName::Numbered { number, extension } => {
            Some(CompactedFile { location: file.location, number, extension, deletes })
        }
        FileName::Kept(_) => None,
    });
    Ok(compacted.collect())
}

/// The table, with the format and buckets of the partition that is compacted.
fn as_stored(compaction: &Compaction) -> Table {
    let mut table = compaction.table.clone();
    if let Some(partition) = &compaction.partition {
        table.storage = StorageDescriptor { columns: table.storage.columns, ..partition.storage.as_ref().clone() };
    }
    table
}
