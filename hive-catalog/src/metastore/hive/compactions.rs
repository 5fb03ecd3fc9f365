//! Hive's queue of compactions. Only its own compactor knows when its readers are done with what was replaced.

use hive_serde::Properties;
use hive_thrift::metastore as hms;
use itertools::Itertools;

use super::HiveMetastore;
use crate::acid::CompactionKind;
use crate::metastore::HiveCompaction;
use crate::{CompactionRecord, Error, Result, TableName};

impl HiveMetastore {
    /// Returns the id of the request, or of an earlier one that is still queued.
    pub fn queue_compaction(
        &self,
        TableName { database, name }: TableName,
        partition: Option<String>,
        kind: CompactionKind,
        pool: Option<String>,
        properties: Properties,
    ) -> Result<i64> {
        let kind = if kind == CompactionKind::Minor { hms::MINOR } else { hms::MAJOR };
        let request = hms::CompactionRequest { database, table: name, partition, kind, properties, pool };
        let hms::CompactionResponse { id, error, .. } = self.client.tell("compact2", &(request,))?;
        let refusal = || Error::invalid(format!("Hive's metastore refuses to compact: {}", error.unwrap_or_default()));
        (id > 0).then_some(id).ok_or_else(refusal)
    }

    pub(super) fn list_compactions(&self) -> Result<Vec<CompactionRecord>> {
        let (all,): (Vec<hms::CompactionInfo>,) = self.client.ask("show_compact", &((None::<i64>,),))?;
        let record = |info: hms::CompactionInfo| CompactionRecord {
            id: info.id,
            table: TableName::new(&info.database, &info.table),
            partition: info.partition,
            kind: if info.kind == hms::MINOR { CompactionKind::Minor } else { CompactionKind::Major },
            automatic: info.initiator.is_some_and(|initiator| !initiator.ends_with("manual")),
            refusal: info.error,
            started: info.started.unwrap_or_default(),
            duration_millis: info.ended.zip(info.started).map_or(0, |(ended, started)| ended - started),
            highest_write_id: info.highest_write_id.unwrap_or_default(),
            in_hive: Some(HiveCompaction { state: info.state, worker: info.worker, pool: info.pool }),
        };
        Ok(all.into_iter().map(record).sorted_by_key(|record| record.id).collect())
    }
}
