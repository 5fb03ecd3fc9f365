//! What is different when the catalog is in Hive's own metastore, where Hive and others work beside us.

use std::time::Duration;

use hive_serde::Properties;

use super::Transaction;
use crate::acid::CompactionKind;
use crate::layout::partition_name;
use crate::metastore::HiveMetastore;
use crate::{Error, Partition, Result, Table, TableKind};

const COMPACTION_POLL: Duration = Duration::from_secs(1);

impl Transaction {
    pub(super) fn hive(&self) -> Option<&HiveMetastore> {
        self.warehouse().metastore.hive()
    }

    pub(super) fn hive_of(&self, table: &Table) -> Option<&HiveMetastore> {
        self.hive().filter(|_| !table.temporary)
    }

    /// Whether Hive's metastore keeps the table, so that only Hive's compactor may rewrite its directories.
    pub fn is_kept_by_hive(&self, table: &Table) -> bool {
        self.hive_of(table).is_some()
    }

    /// Comes before any look at files, or at the partitions whose files will be read.
    pub(super) fn fix_snapshot(&self) -> Result<()> {
        self.hive().map_or(Ok(()), |hive| hive.fix_snapshot(self.version()))
    }

    /// Fetches partitions in pages, before they are looked up one by one.
    pub(super) fn prefetch<'a>(&self, table: &Table, values: impl IntoIterator<Item = &'a Vec<String>>) -> Result<()> {
        if self.is_kept_by_hive(table) && table.is_partitioned() {
            let names: Vec<_> =
                values.into_iter().map(|values| partition_name(&table.partition_keys, values)).collect();
            self.partitions_named(table, &names)?;
        }
        Ok(())
    }

    pub(super) fn check_can_fill(&self, table: &Table) -> Result<()> {
        // Hive goes by its own notes of what such a view was built from.
        if self.is_kept_by_hive(table) && table.kind == TableKind::MaterializedView {
            return Err(Error::Unsupported("building a materialized view in Hive's metastore".to_owned()));
        }
        table.check_writable()
    }

    /// The partitions with their column statistics, which Hive's metastore gives only on request.
    pub fn with_column_statistics(&self, table: &Table, mut partitions: Vec<Partition>) -> Result<Vec<Partition>> {
        self.hive_of(table).map_or(Ok(()), |hive| hive.add_column_statistics(table, &mut partitions))?;
        Ok(partitions)
    }

    /// Asks Hive's compactor to compact a table or partition. Returns the request's id.
    pub fn queue_compaction(
        &self,
        table: &Table,
        partition: &[String],
        kind: CompactionKind,
        pool: Option<String>,
        properties: Properties,
    ) -> Result<i64> {
        let hive = self.hive_of(table).ok_or_else(|| Error::invalid("only Hive's metastore queues compactions"))?;
        let partition = table.is_partitioned().then(|| partition_name(&table.partition_keys, partition));
        hive.queue_compaction(table.name.clone(), partition, kind, pool, properties)
    }

    /// Waits until Hive's compactor is done with a request, and fails if it has failed.
    pub fn await_compaction(&self, id: i64) -> Result<()> {
        loop {
            let Some(record) = self.compactions()?.into_iter().find(|record| record.id == id) else { return Ok(()) };
            match record.in_hive.as_ref().map_or("", |hive| &hive.state) {
                "initiated" | "working" => self.check_cancelled().map(|()| std::thread::sleep(COMPACTION_POLL))?,
                "failed" => {
                    return Err(Error::invalid(format!(
                        "compaction {id} failed: {}",
                        record.refusal.unwrap_or_default()
                    )));
                }
                _ => return Ok(()),
            }
        }
    }
}
