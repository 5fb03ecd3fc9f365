//! What a compaction rewrites, and when one is due.

use std::fmt;
use std::time::Duration;

use hive_serde::Properties;
use serde::{Deserialize, Serialize};

use super::{AcidDirectory, AcidState};
use crate::model::{is_true, now};
use crate::options::{duration_setting, number_setting};
use crate::{DataFile, Location, Partition, Result, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CompactionKind {
    /// Merges the deltas into one, and the delete deltas into one.
    Minor,
    /// Rewrites everything as a new base, without the deleted rows.
    Major,
}

impl fmt::Display for CompactionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Minor { "MINOR" } else { "MAJOR" })
    }
}

/// A compaction that is ready for its rows to be rewritten. They keep their ids.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    pub table: Table,
    pub partition: Option<Partition>,
    pub kind: CompactionKind,
    /// A minor compaction has no base and no originals.
    pub input: AcidState,
    pub staging: Location,
    pub(crate) automatic: bool,
    pub(crate) min_write_id: i64,
    pub(crate) max_write_id: i64,
    pub(crate) started: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompactedFile {
    pub location: Location,
    /// The bucket.
    pub number: u32,
    pub extension: String,
    /// Whether it holds the delete events of a minor compaction.
    pub deletes: bool,
}

impl AcidState {
    /// The part that a compaction takes, or `None` if it would change nothing. Writes after `settled` may still come.
    pub(crate) fn to_compact(&self, kind: CompactionKind, settled: i64) -> Option<Self> {
        let done = |deltas: &[AcidDirectory]| -> Vec<_> {
            deltas.iter().filter(|delta| delta.name.max_write_id <= settled).cloned().collect()
        };
        let deltas = Self { deltas: done(&self.deltas), delete_deltas: done(&self.delete_deltas), ..Self::default() };
        match kind {
            CompactionKind::Minor => (deltas.deltas.len() > 1 || deltas.delete_deltas.len() > 1).then_some(deltas),
            CompactionKind::Major => (deltas.directories().next().is_some() || !self.originals.is_empty())
                .then(|| Self { originals: self.originals.clone(), base: self.base.clone(), ..deltas }),
        }
    }
}

/// The compaction that Hive's thresholds call for.
pub(crate) fn due_compaction(
    table: &Table,
    state: &AcidState,
    settings: &Properties,
) -> Result<Option<CompactionKind>> {
    if ["no_auto_compaction", "NO_AUTO_COMPACTION"].iter().any(|key| is_true(&table.properties, key)) {
        return Ok(None);
    }
    let threshold = |key: &str, default: f64| {
        let general = number_setting(settings, key, default)?;
        number_setting(&table.properties, &format!("compactorthreshold.{key}"), general)
    };
    let bytes = |files: &mut dyn Iterator<Item = &DataFile>| files.map(|file| file.size as f64).sum::<f64>();
    let deltas = || state.deltas.iter().chain(&state.delete_deltas);
    let base_bytes = bytes(&mut state.originals.iter().chain(state.base.iter().flat_map(|base| &base.files)));
    let delta_bytes = bytes(&mut deltas().flat_map(|delta| &delta.files));
    let are_large =
        base_bytes > 0.0 && delta_bytes > base_bytes * threshold("hive.compactor.delta.pct.threshold", 0.1)?;
    let are_many = deltas().count() as f64 > threshold("hive.compactor.delta.num.threshold", 10.0)?;
    // Hive looks only so often. Without that, a small table would be rewritten after every statement.
    let interval = duration_setting(settings, "hive.compactor.check.interval", Duration::from_secs(300))?;
    let age = |file: &DataFile| now().saturating_sub(file.modified / 1_000_000_000).max(0).unsigned_abs();
    let are_old = deltas().flat_map(|delta| &delta.files).any(|file| age(file) >= interval.as_secs());
    Ok(match (are_many, are_large) {
        (true, false) if base_bytes > 0.0 => Some(CompactionKind::Minor),
        (true, _) => Some(CompactionKind::Major),
        (false, _) => (are_large && are_old).then_some(CompactionKind::Major),
    })
}
