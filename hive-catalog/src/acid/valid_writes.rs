//! Which writes count, where Hive writes too: its directories appear before they commit, and stay if they abort.

use serde::{Deserialize, Serialize};

use super::{DirectoryKind, DirectoryName};

/// The write ids of a table that had committed at some moment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValidWrites {
    pub highest: i64,
    /// The open and the aborted ones up to `highest`, sorted.
    pub invalid: Vec<i64>,
    pub lowest_open: Option<i64>,
}

impl ValidWrites {
    pub fn contains(&self, id: i64) -> bool {
        id <= self.highest && self.invalid.binary_search(&id).is_err()
    }

    /// The greatest id up to which no write is open.
    pub(crate) fn settled(&self) -> i64 {
        self.lowest_open.map_or(self.highest, |open| self.highest.min(open - 1))
    }

    /// How many of the writes that a delta spans have committed.
    fn committed_in(&self, name: DirectoryName) -> i64 {
        let (low, high) = (name.min_write_id, name.max_write_id.min(self.highest));
        let invalid = self.invalid.iter().filter(|id| (low..=high).contains(id)).count();
        high.saturating_sub(low).saturating_add(1).max(0) - invalid as i64
    }

    /// A compaction leaves aborted writes out, so its base counts even if it bears the id of one.
    pub(crate) fn admits(&self, name: DirectoryName, is_compacted: bool) -> bool {
        match name.kind {
            DirectoryKind::Base if is_compacted => name.max_write_id <= self.settled(),
            DirectoryKind::Base => self.contains(name.max_write_id),
            _ => self.committed_in(name) > 0,
        }
    }

    /// Whether a delta may hold rows that do not count, as one of streaming ingest holds several transactions.
    pub(crate) fn is_mixed(&self, name: DirectoryName) -> bool {
        name.kind != DirectoryKind::Base
            && self.committed_in(name) <= name.max_write_id.saturating_sub(name.min_write_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_committed_writes_and_whole_compactions_count() {
        // 2 is aborted, and 5 is open.
        let valid = ValidWrites { highest: 6, invalid: vec![2, 5], lowest_open: Some(5) };
        let name = |text| DirectoryName::parse(text).unwrap();
        let admitted = |names: &[&'static str], is_compacted| -> Vec<_> {
            names.iter().copied().filter(|text| valid.admits(name(text), is_compacted)).collect()
        };
        let deltas = ["delta_1_1", "delta_2_2", "delete_delta_5_5", "delta_6_6", "delta_7_7", "delta_5_9"];
        assert_eq!(admitted(&deltas, false), ["delta_1_1", "delta_6_6", "delta_5_9"]);
        assert_eq!(admitted(&["base_2", "base_5", "base_6", "base_7"], false), ["base_6"]);
        assert_eq!(admitted(&["base_2", "base_4", "base_6"], true), ["base_2", "base_4"]);
        let mixed = ["delta_3_4", "delta_1_3", "delta_6_7"].map(|text| valid.is_mixed(name(text)));
        assert_eq!(mixed, [false, true, true]);
    }
}
