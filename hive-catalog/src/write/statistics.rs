//! Gathers the column statistics of each partition from the files that a write finishes.

use std::collections::HashMap;

use datafusion::common::DataFusionError;

use super::job::Job;
use crate::statistics::RowProfile;
use crate::{ColumnStatisticsMap, Error, Result, StagedFile};

pub(super) const GATHERS_COLUMNS: &str = "hive.stats.column.autogather";

/// A column's profile takes up to about 100 KB. Partitions that would take more of them at once get no statistics.
const MOST_OPEN_COLUMNS: usize = 2000;

type Partition = Vec<Option<String>>;

#[derive(Default)]
pub(super) struct Gathered {
    /// The partitions that may get more files.
    open: HashMap<Partition, RowProfile>,
    closed: HashMap<Partition, ColumnStatisticsMap>,
}

impl Gathered {
    pub fn add(&mut self, job: &Job, partition: &Partition, profile: RowProfile) -> Result<()> {
        if let Some(known) = self.open.get_mut(partition) {
            return known.merge(profile).map_err(uncounted);
        }
        if self.open.len() * job.stored.len() > MOST_OPEN_COLUMNS {
            self.closed.entry(partition.clone()).or_default();
        } else if !self.closed.contains_key(partition) {
            self.open.insert(partition.clone(), profile);
        }
        Ok(())
    }

    /// For a partition that will get no more files.
    pub fn close(&mut self, job: &Job, partition: &Partition) -> Result<()> {
        if let Some(profile) = self.open.remove(partition) {
            self.closed.insert(partition.clone(), profile.finish(job.context.time_zone).map_err(uncounted)?);
        }
        Ok(())
    }

    /// Hands the statistics of its partition to the first file that asks.
    pub fn give_to(&mut self, job: &Job, file: &mut StagedFile) -> Result<()> {
        self.close(job, &file.partition)?;
        file.column_statistics = self.closed.remove(&file.partition).unwrap_or_default();
        Ok(())
    }
}

pub(super) fn uncounted(error: DataFusionError) -> Error {
    Error::invalid(format!("cannot gather column statistics ({error}); set {GATHERS_COLUMNS}=false"))
}
