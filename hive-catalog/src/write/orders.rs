//! A write that the tasks of a cluster share.
//!
//! A bucket of a partition is one file, so all its rows must meet in one task: [`WriteOrder::router`] says in which.
//! Each task yields the manifest of its own files, and the coordinator joins them (`manifests`).

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use arrow::array::{RecordBatch, UInt32Array};
use arrow::row::{RowConverter, SortField};
use datafusion::common::Result;
use datafusion::physical_plan::ExecutionPlan;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::FileCount;
use super::content::Content;
use super::exec::WriteExec;
use super::job::{Job, Share};
use super::router::{buckets, partition_of};
use crate::{FileContext, Location, PartitionFilter, StorageDescriptor, Table, layout};

/// The node at the top of a write's plan.
#[derive(Clone, Copy)]
pub struct WriteNode<'a>(&'a Job);

/// What decides the file of a row, besides its partition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileChoice {
    /// One of so many buckets, if their number is known.
    Bucket(Option<u32>),
    /// The partition of the input that it comes in.
    Input,
    /// Nothing, as long as files have at least this size on average.
    Free { average_bytes: u64 },
}

/// A write as plain data.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WriteOrder {
    table: Table,
    target: String,
    staging: Location,
    content: Content,
    partition: Vec<Option<String>>,
    files: FileCount,
    gathers_statistics: bool,
    /// The partitions that are stored otherwise than their table, by name.
    unlike_table: Vec<(Arc<StorageDescriptor>, Vec<String>)>,
}

impl<'a> WriteNode<'a> {
    pub fn of(plan: &'a dyn ExecutionPlan) -> Option<Self> {
        plan.downcast_ref::<WriteExec>().map(|exec| Self(&exec.job))
    }

    /// The input's columns whose values decide the partition, in an input of this width.
    pub fn dynamic_keys(&self, width: usize) -> Vec<usize> {
        self.0.dynamic_keys(width)
    }

    pub fn file_choice(&self) -> FileChoice {
        match (&self.0.buckets, self.0.files) {
            (Some(layout), _) => FileChoice::Bucket(Some(layout.count)),
            _ if self.0.content.has_row_ids() => FileChoice::Bucket(None),
            (_, FileCount::OnePerInput) => FileChoice::Input,
            (_, FileCount::Sized) => FileChoice::Free { average_bytes: self.0.limits.average_bytes },
        }
    }

    /// Looks up the partitions that rows may be added to, since an executor cannot.
    pub fn order(&self) -> Result<WriteOrder> {
        let job = self.0;
        let transaction = job.context.transaction()?;
        let spelled = |value: &Option<String>| value.as_ref().map(|value| transaction.partition_value(Some(value)));
        let written = PartitionFilter::matching(&job.partition.iter().map(spelled).collect_vec());
        let existing = match job.appends && job.table.is_partitioned() {
            true => transaction.stored_partitions(&job.table, &written)?,
            false => Vec::new(),
        };
        let unlike = existing.into_iter().filter(|partition| job.is_unlike_table(&partition.storage));
        let unlike = unlike.map(|it| (it.storage, layout::partition_name(&job.table.partition_keys, &it.values)));
        let unlike_table = unlike.into_group_map().into_iter().collect_vec();
        Ok(WriteOrder {
            table: job.context.for_executors(&job.table, unlike_table.iter().map(|(storage, _)| storage.as_ref()))?,
            target: job.target.clone(),
            staging: job.staging.clone(),
            content: job.content,
            partition: job.partition.clone(),
            files: job.files,
            gathers_statistics: job.gathers_statistics,
            unlike_table,
        })
    }
}

impl WriteOrder {
    /// The write of one of `tasks`. `shares_partitions` says that others may choose file numbers in its partitions.
    pub fn plan(
        &self,
        context: &FileContext,
        input: Arc<dyn ExecutionPlan>,
        (task, tasks): (u32, u32),
        shares_partitions: bool,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let mut job = self.job(context)?;
        job.share = Share { task, tasks, shares_partitions };
        WriteExec::plan(job, input)
    }

    /// Gives each row of the input the number of its writer. A partition without buckets goes to one writer for each
    /// value of `piece`.
    pub fn router(
        &self,
        context: &FileContext,
        writers: u32,
        piece: u32,
    ) -> Result<impl Fn(&RecordBatch) -> Result<UInt32Array> + Send + Sync + use<>> {
        let job = self.job(context)?;
        Ok(move |batch: &RecordBatch| {
            let columns = &batch.columns()[..batch.num_columns() - job.partition.len()];
            let (buckets, firsts) = (buckets(&job, &job.content.payload(columns))?, first_writers(&job, batch)?);
            let offset = |row| buckets.as_ref().map_or(piece, |buckets| buckets.value(row));
            let writer = |(row, first): (usize, u32)| (first % writers + offset(row) % writers) % writers;
            Ok(UInt32Array::from_iter_values(firsts.into_iter().enumerate().map(writer)))
        })
    }

    fn job(&self, context: &FileContext) -> Result<Job> {
        let mut job = Job::new(context, &self.table, self.content, self.staging.clone(), self.files)?;
        let by_name = self
            .unlike_table
            .iter()
            .flat_map(|(storage, names)| names.iter().map(|name| (name.clone(), Arc::clone(storage))));
        job.unlike_table = Some(by_name.collect());
        job.appends = !self.unlike_table.is_empty();
        job.target.clone_from(&self.target);
        job.partition.clone_from(&self.partition);
        job.gathers_statistics = self.gathers_statistics;
        Ok(job)
    }
}

/// A hash of each row's partition as it is spelled, since NULL and the empty string are the same one.
fn first_writers(job: &Job, batch: &RecordBatch) -> Result<Vec<u32>> {
    let dynamic =
        job.dynamic_keys(batch.num_columns()).into_iter().map(|key| Arc::clone(batch.column(key))).collect_vec();
    if dynamic.is_empty() {
        return Ok(vec![0; batch.num_rows()]);
    }
    let converter = RowConverter::new(dynamic.iter().map(|key| SortField::new(key.data_type().clone())).collect())?;
    let (encoded, keys) =
        (converter.convert_columns(&dynamic)?, &batch.columns()[batch.num_columns() - job.partition.len()..]);
    let mut known = HashMap::new();
    let hash = |(row, key)| {
        if let Some(&hash) = known.get(&key) {
            return Ok(hash);
        }
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(partition_of(job, keys, row)?) as u32;
        known.insert(key, hash);
        Ok(hash)
    };
    encoded.iter().enumerate().map(hash).collect()
}
