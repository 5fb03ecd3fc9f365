//! Writes rows into staged files, which a commit then publishes.
//!
//! Each thread of the input sorts its rows out by partition and bucket (`router`). All threads share the one outlet
//! of a partition and bucket (`outlet`), so that the number of files follows from the size of the data and not from
//! the number of threads. The first hundred outlets keep a file open. Rows for any other, and rows that must be
//! sorted, take a detour through a sort that can spill, after which one file is written at a time (`sorter`).

mod compaction;
mod content;
mod exec;
mod file;
mod job;
mod manifests;
mod orders;
mod outlet;
mod router;
mod sorter;
mod statistics;

use std::sync::Arc;

use datafusion::catalog::Session;
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::physical_plan::{ExecutionPlan, collect};
use serde::{Deserialize, Serialize};

pub use compaction::compact;
pub use orders::{FileChoice, WriteNode, WriteOrder};

use self::content::Content;
use self::exec::WriteExec;
use self::job::Job;
use crate::{
    AcidKind, Destination, Error, FileContext, Placer, StagedFile, StagedWrite, StorageDescriptor, Table, WriteMode,
};

/// How many files a partition gets. A bucketed table always gets one for each bucket that has rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileCount {
    /// As few as the `hive.merge.*` sizes allow.
    Sized,
    /// One for each partition of the input, numbered like it and with its rows in order.
    OnePerInput,
}

/// A plan that stages the rows of `input` for a table, for [`stage`] to run.
///
/// The input has the stored columns, then all the partition keys. For [`WriteMode::Delete`] it has ROW__ID, then the
/// keys.
pub fn table_write(
    context: &FileContext,
    write: &StagedWrite,
    input: Arc<dyn ExecutionPlan>,
    files: FileCount,
) -> Result<Arc<dyn ExecutionPlan>> {
    let (table, partition, exists) = match &write.target.destination {
        Destination::Table { table, partition } => (table, partition.clone(), true),
        Destination::NewTable(table) => (table, vec![None; table.partition_keys.len()], false),
        Destination::Directory(location) => return Err(Error::invalid(format!("{location} is not a table")).into()),
    };
    let content = match (write.write_id.filter(|_| table.acid() == Some(AcidKind::Full)), write.target.mode) {
        (Some(id), WriteMode::Delete) => Content::Deletions(id.id),
        (Some(id), _) => Content::Insertions(id),
        (None, _) => Content::Rows,
    };
    let mut job = Job::new(context, table, content, write.staging.clone(), files)?;
    job.partition = partition;
    job.appends = exists && write.target.mode == WriteMode::Append;
    job.gathers_statistics =
        !content.has_row_ids() && context.is_on("hive.stats.autogather") && context.is_on(statistics::GATHERS_COLUMNS);
    WriteExec::plan(job, input)
}

/// Like [`table_write`], for a directory whose files are to be stored as `storage`. The input has its columns.
pub fn directory_write(
    context: &FileContext,
    write: &StagedWrite,
    storage: StorageDescriptor,
    input: Arc<dyn ExecutionPlan>,
    files: FileCount,
) -> Result<Arc<dyn ExecutionPlan>> {
    let table = Table { storage, ..Table::default() };
    let mut job = Job::new(context, &table, Content::Rows, write.staging.clone(), files)?;
    if let Destination::Directory(location) = &write.target.destination {
        job.target = location.to_string();
    }
    WriteExec::plan(job, input)
}

/// Runs the plan of a write, wherever `place` puts it.
pub async fn stage(writers: Arc<dyn ExecutionPlan>, state: &dyn Session, place: Placer<'_>) -> Result<Vec<StagedFile>> {
    let exec = writers.downcast_ref::<WriteExec>().ok_or_else(|| internal_datafusion_err!("the plan is no write"))?;
    let job = Arc::clone(&exec.job);
    manifests::decode(&job, &collect(place(writers)?, state.task_ctx()).await?)
}
