//! The names of base and delta directories.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum DirectoryKind {
    Base,
    Delta,
    DeleteDelta,
}

/// Such as `base_0000005`, `delta_0000006_0000006_0000` or `delete_delta_0000006_0000009`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DirectoryName {
    pub kind: DirectoryKind,
    /// Zero for a base, which stands for all writes up to its own.
    pub min_write_id: i64,
    pub max_write_id: i64,
    /// A base and a compacted delta have none.
    pub statement: Option<u32>,
}

impl DirectoryName {
    pub fn base(write_id: i64) -> Self {
        Self { kind: DirectoryKind::Base, min_write_id: 0, max_write_id: write_id, statement: None }
    }

    /// The transaction that Hive's compactor names at the end of what it writes: `base_0000005_v0000123`.
    pub(crate) fn compaction_of(name: &str) -> Option<i64> {
        name.rsplit_once("_v")?.1.parse().ok().filter(|id| *id >= 0)
    }

    /// Reads a name, without the transaction of its compaction.
    pub fn parse(name: &str) -> Option<Self> {
        let name = Self::compaction_of(name).and(name.rsplit_once("_v")).map_or(name, |(name, _)| name);
        if let Some(write_id) = name.strip_prefix("base_") {
            return write_id.parse().ok().map(Self::base);
        }
        let (kind, numbers) = match name.strip_prefix("delete_delta_") {
            Some(numbers) => (DirectoryKind::DeleteDelta, numbers),
            None => (DirectoryKind::Delta, name.strip_prefix("delta_")?),
        };
        let mut numbers = numbers.splitn(3, '_');
        let (min_write_id, max_write_id) = (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?);
        let statement = numbers.next().map(str::parse).transpose().ok()?;
        Some(Self { kind, min_write_id, max_write_id, statement })
    }

    pub(crate) fn covers(&self, write_id: i64) -> bool {
        (self.min_write_id..=self.max_write_id).contains(&write_id)
    }
}

impl fmt::Display for DirectoryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { min_write_id: min, max_write_id: max, .. } = self;
        match self.kind {
            DirectoryKind::Base => write!(f, "base_{max:07}"),
            DirectoryKind::Delta => write!(f, "delta_{min:07}_{max:07}"),
            DirectoryKind::DeleteDelta => write!(f, "delete_delta_{min:07}_{max:07}"),
        }?;
        self.statement.map_or(Ok(()), |statement| write!(f, "_{statement:04}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip() {
        for name in ["base_0000005", "delta_10000001_10000001_0001", "delete_delta_0000001_0000009"] {
            assert_eq!(DirectoryName::parse(name).unwrap().to_string(), name);
        }
        assert_eq!(DirectoryName::parse("base_0000005_v0000123"), Some(DirectoryName::base(5)));
        for name in ["base_", "base_data", "delta_1", "delta_1_2_x", "delta_1_2_3_4", "000000_0"] {
            assert_eq!(DirectoryName::parse(name), None);
        }
    }
}
