//! The staged files of a write, as rows of its plan and joined from all its tasks.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::{DataFusionError, Result};
use itertools::Itertools;

use super::FileCount;
use super::content::Content;
use super::job::{Job, MAX_FILES, MAX_PARTITIONS};
use crate::{ColumnStatisticsMap, FileName, StagedFile};

/// A file, and the task that wrote it.
type Written = (u32, StagedFile);

pub(super) fn schema() -> SchemaRef {
    Arc::new(Schema::new(vec![Field::new("staged_file", DataType::Utf8, false)]))
}

pub(super) fn encode(job: &Job, files: &[StagedFile]) -> Result<RecordBatch> {
    let rows: Vec<String> =
        files.iter().map(|file| serde_json::to_string(&(job.share.task, file))).try_collect().map_err(external)?;
    Ok(RecordBatch::try_new(schema(), vec![Arc::new(StringArray::from(rows))])?)
}

/// Gives what one writer of all the rows would have: the same limits, numbers without gaps, one set of statistics.
pub(super) fn decode(job: &Job, batches: &[RecordBatch]) -> Result<Vec<StagedFile>> {
    let rows = batches.iter().flat_map(|batch| batch.column(0).as_string::<i32>().iter().flatten());
    let mut files: Vec<Written> = rows.map(serde_json::from_str).try_collect().map_err(external)?;
    if files.len() > job.limits.files {
        return Err(job.too_many(job.limits.files, "files", MAX_FILES).into());
    }
    files.sort_by(|(a_task, a), (b_task, b)| (&a.partition, a_task).cmp(&(&b.partition, b_task)));
    for (earlier, of_partition) in files.chunk_by_mut(|(_, a), (_, b)| a.partition == b.partition).enumerate() {
        if job.makes_partitions() && earlier >= job.limits.partitions {
            return Err(job.too_many(job.limits.partitions, "dynamic partitions", MAX_PARTITIONS).into());
        }
        of_partition[0].1.column_statistics = take_statistics(job, of_partition);
        // The number of any other file is in its rows, or follows from them.
        if job.content == Content::Rows && job.buckets.is_none() && job.files == FileCount::Sized {
            for (position, (_, file)) in (0..).zip(of_partition) {
                if let FileName::Numbered { number, .. } = &mut file.name {
                    *number = position;
                }
            }
        }
    }
    Ok(files.into_iter().map(|(_, file)| file).collect())
}

/// Of each task's files in a partition, the first has the statistics of all.
fn take_statistics(job: &Job, files: &mut [Written]) -> ColumnStatisticsMap {
    let of_task = |files: &mut [Written]| {
        (std::mem::take(&mut files[0].1.column_statistics), files.iter().filter_map(|(_, file)| file.rows).sum::<u64>())
    };
    let join = |(mut all, rows): (ColumnStatisticsMap, u64), (mut more, added): (ColumnStatisticsMap, u64)| {
        let joined = job.stored.iter().filter_map(|column| {
            let (all, more) = (all.remove(&column.name)?, more.remove(&column.name)?);
            Some((column.name.clone(), all.appended(more, [rows, added], &column.ty)))
        });
        (joined.collect(), rows + added)
    };
    files.chunk_by_mut(|(a, _), (b, _)| a == b).map(of_task).reduce(join).unwrap_or_default().0
}

fn external(error: serde_json::Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}
