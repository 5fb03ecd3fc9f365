//! Measures a table or partition, for ANALYZE TABLE, and the rows of a write.

mod exec;
mod profile;
mod rows;
mod sketch;

use std::sync::Arc;

use datafusion::catalog::Session;
use datafusion::common::Result;
use datafusion::physical_plan::execute_stream;
use futures::TryStreamExt;

pub use self::exec::ProfileExec;
pub(crate) use self::rows::RowProfile;
use crate::scan::TableScan;
use crate::{
    BasicStatistics, ColumnStatisticsMap, DataFile, FileContext, Partition, Placer, StatisticsUpdate, Table,
    Transaction,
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
    place: Placer<'_>,
    table: &Arc<Table>,
    partition: Option<&Partition>,
    depth: &Depth,
) -> Result<StatisticsUpdate> {
    let files = data_files(context.transaction()?, table, partition)?;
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
        let profile = profile_all(&scan, state, place, wanted).await?;
        basic.rows = Some(profile.rows);
        columns = profile.finish(context.time_zone)?;
    }
    let partition = partition.map(|partition| partition.values.clone()).unwrap_or_default();
    Ok(StatisticsUpdate { partition, basic: Some(basic), columns })
}

async fn profile_all(scan: &TableScan, state: &dyn Session, place: Placer<'_>, wanted: &[usize]) -> Result<RowProfile> {
    let columns: Vec<_> = wanted.iter().map(|&column| scan.columns()[column].clone()).collect();
    let mut merged = RowProfile::new(&columns)?;
    let plan = place(ProfileExec::plan(scan.plan(state, Some(wanted), &[], None)?, columns)?)?;
    let mut states = execute_stream(plan, state.task_ctx())?;
    while let Some(state) = states.try_next().await? {
        merged.merge_states(&state)?;
    }
    Ok(merged)
}
