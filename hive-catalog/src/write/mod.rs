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
mod outlet;
mod router;
mod sorter;
mod statistics;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::physical_plan::ExecutionPlan;

pub use compaction::compact;
pub use exec::decode_manifest;

use self::content::Content;
use self::exec::WriteExec;
use self::job::Job;
use crate::{AcidKind, Destination, Error, FileContext, StagedWrite, StorageDescriptor, Table, WriteMode};

/// How many files a partition gets. A bucketed table always gets one for each bucket that has rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileCount {
    /// As few as the `hive.merge.*` sizes allow.
    Sized,
    /// One for each partition of the input, numbered like it and with its rows in order.
    OnePerInput,
}

/// A plan that stages the rows of `input` for a table, and yields what [`decode_manifest`] reads.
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
