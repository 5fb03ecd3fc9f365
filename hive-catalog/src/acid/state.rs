//! Which directories of a transactional table or partition hold its rows.

use std::cmp::Reverse;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{DirectoryKind, DirectoryName, ValidWrites};
use crate::metastore::Entry;
use crate::{DataFile, Location};

/// One that LOAD DATA made holds plain files, whose rows take their ids from `name.max_write_id` and the statement.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AcidDirectory {
    pub location: Location,
    pub name: DirectoryName,
    pub files: Vec<DataFile>,
}

/// What to read. Directories that a base or a compacted delta has replaced are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AcidState {
    /// The files from before the table was transactional, sorted by path. A base replaces them.
    pub originals: Vec<DataFile>,
    pub base: Option<AcidDirectory>,
    /// Oldest first.
    pub deltas: Vec<AcidDirectory>,
    pub delete_deltas: Vec<AcidDirectory>,
    /// Set if a delta may also hold the rows of other writes.
    pub valid_writes: Option<ValidWrites>,
}

impl AcidState {
    /// Chooses among the visible `entries` below `top`, which are sorted by path.
    pub(crate) fn choose(top: &Location, entries: Vec<Entry>) -> Self {
        let (originals, mut directories) = group(top, entries);
        // Of two that differ only in their `_v` suffix, the later compaction wins.
        directories.reverse();
        directories.sort_by_key(|AcidDirectory { name, .. }| {
            (name.kind != DirectoryKind::Base, name.min_write_id, Reverse(name.max_write_id), name.statement, name.kind)
        });
        directories.dedup_by_key(|directory| directory.name);
        let (bases, deltas): (Vec<_>, _) = directories.into_iter().partition(|at| at.name.kind == DirectoryKind::Base);
        let base = bases.into_iter().next();
        let mut state = Self { originals: if base.is_some() { Vec::new() } else { originals }, ..Self::default() };
        let mut last = base.as_ref().map_or(DirectoryName::base(0), |base| base.name);
        state.base = base;
        for delta in deltas {
            let name = delta.name;
            let is_sibling = last.kind != DirectoryKind::Base
                && (name.min_write_id, name.max_write_id) == (last.min_write_id, last.max_write_id)
                && name.statement.is_some() == last.statement.is_some();
            if name.max_write_id > last.max_write_id || is_sibling {
                last = name;
                if name.kind == DirectoryKind::Delta { &mut state.deltas } else { &mut state.delete_deltas }
                    .push(delta);
            }
        }
        state
    }

    pub fn directories(&self) -> impl Iterator<Item = &AcidDirectory> {
        self.base.iter().chain(&self.deltas).chain(&self.delete_deltas)
    }

    pub fn files(&self) -> impl Iterator<Item = &DataFile> {
        self.originals.iter().chain(self.directories().flat_map(|directory| &directory.files))
    }
}

/// Sorts files into the originals and those of each base or delta.
fn group(top: &Location, entries: Vec<Entry>) -> (Vec<DataFile>, Vec<AcidDirectory>) {
    let mut originals = Vec::new();
    let mut directories = IndexMap::new();
    for Entry { file, is_directory } in entries {
        let path = file.location.relative_to(top).unwrap_or_default();
        let first = path.split('/').next().unwrap_or_default();
        match DirectoryName::parse(first).filter(|_| is_directory || first != path) {
            Some(name) => {
                let (_, files) = directories.entry(top.join(first)).or_insert((name, Vec::new()));
                // Streaming ingest keeps the length of an open file beside it.
                if !is_directory && !path.ends_with("_flush_length") {
                    files.push(file);
                }
            }
            None => originals.extend((!is_directory).then_some(file)),
        }
    }
    let directories = directories.into_iter().map(|(location, (name, files))| AcidDirectory { location, name, files });
    (originals, directories.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names that are read, given a listing in which directories end with a slash.
    fn chosen(listing: &[&str]) -> Vec<String> {
        let top = Location::parse("/t").unwrap();
        let entry = |path: &&str| {
            let file = DataFile { location: top.join(path), size: 1, modified: 0, id: 0 };
            Entry { file, is_directory: path.ends_with('/') }
        };
        let state = AcidState::choose(&top, listing.iter().map(entry).collect());
        let originals = state.originals.iter().map(|file| &file.location);
        originals.chain(state.directories().map(|at| &at.location)).map(|at| at.name().to_owned()).collect()
    }

    #[test]
    fn the_newest_base_hides_all_before_it_even_when_empty() {
        let listing = ["000000_0", "base_1/b", "base_3/", "delta_2_2_0/b", "delta_3_3_1/b", "delta_4_4_0/b"];
        assert_eq!(chosen(&listing), ["base_3", "delta_4_4_0"]);
    }

    #[test]
    fn a_compacted_delta_hides_those_that_it_covers() {
        let listing = [
            "000000_0",
            "delete_delta_1_2_v7/b",
            "delete_delta_2_2_0/b",
            "delete_delta_3_3_0/b",
            "delta_1_1_0/b",
            "delta_1_2_v7/b",
            "delta_1_2_v9/b",
            "delta_2_2_1/b",
            "delta_3_3_1/b",
            "delta_3_3_2/b",
        ];
        let read =
            ["000000_0", "delta_1_2_v9", "delta_3_3_1", "delta_3_3_2", "delete_delta_1_2_v7", "delete_delta_3_3_0"];
        assert_eq!(chosen(&listing), read);
    }
}
