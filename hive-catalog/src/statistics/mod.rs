//! Measures a table or partition, for ANALYZE TABLE, and the rows of a write.

mod profile;
mod rows;
mod sketch;

use std::sync::Arc;

use datafusion::catalog::Session;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::execute_stream_partitioned;
use futures::TryStreamExt;
use futures::future::try_join_all;

pub(crate) use self::rows::RowProfile;
use crate::scan::TableScan;
use crate::{
    BasicStatistics, ColumnStatisticsMap, DataFile, FileContext, Partition, StatisticsUpdate, Table, Transaction,
};

/// What ANALYZE looks at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Depth {
    /// The number and size of the files.
    Files,
    /// Also the rows, and these stored columns, which must be of primitive types.
    Rows(Vec<usize>),
}

/// The files that a scan of a partition, or of a table that has none, would read.
pub fn data_files(
    transaction: &Transaction,
    table: &Table,
    partition: Option<&Partition>,
) -> crate::Result<Vec<DataFile>> {
    let directory =
        partition.and_then(|partition| partition.location.as_ref()).map_or_else(|| table.directory(), Ok)?;
    let files = match table.acid() {
        Some(_) => transaction.acid_state(table, directory)?.map(|state| state.files().cloned().collect()),
        None => transaction.files(directory)?,
    };
    Ok(files.unwrap_or_default())
}

pub async fn measure(
    context: &FileContext,
    state: &dyn Session,
    table: &Arc<Table>,
    partition: Option<&Partition>,
    depth: &Depth,
) -> Result<StatisticsUpdate> {
    let files = data_files(&context.transaction, table, partition)?;
    let known = BasicStatistics::read(partition.map_or(&table.properties, |partition| &partition.properties));
    let mut basic = BasicStatistics {
        files: Some(files.len() as u64),
        bytes: Some(files.iter().map(|file| file.size).sum()),
        ..known
    };
    if (basic.files, basic.bytes) != (known.files, known.bytes) {
        (basic.rows, basic.raw_bytes) = (None, None);
    }
    let mut columns = ColumnStatisticsMap::new();
    if let Depth::Rows(wanted) = depth {
        let scan = TableScan::new(context.clone(), Arc::clone(table))
            .with_partitions(partition.cloned().into_iter().collect());
        let profile = profile_all(&scan, state, wanted).await?;
        basic.rows = Some(profile.rows);
        columns = profile.finish(context.time_zone)?;
    }
    let partition = partition.map(|partition| partition.values.clone()).unwrap_or_default();
    Ok(StatisticsUpdate { partition, basic: Some(basic), columns })
}

async fn profile_all(scan: &TableScan, state: &dyn Session, columns: &[usize]) -> Result<RowProfile> {
    let fresh = || RowProfile::new(columns.iter().map(|&column| &scan.columns()[column]));
    let streams = execute_stream_partitioned(scan.plan(state, Some(columns), &[], None)?, state.task_ctx())?;
    let tasks = streams.into_iter().map(|stream| async {
        let task = SpawnedTask::spawn(profile_stream(stream, fresh()?));
        task.join_unwind().await.map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)))?
    });
    let mut merged = fresh()?;
    try_join_all(tasks).await?.into_iter().try_for_each(|part| merged.merge(part))?;
    Ok(merged)
}

async fn profile_stream(mut stream: SendableRecordBatchStream, mut profile: RowProfile) -> Result<RowProfile> {
    while let Some(batch) = stream.try_next().await? {
        profile.add(batch.columns(), batch.num_rows())?;
    }
    Ok(profile)
}
