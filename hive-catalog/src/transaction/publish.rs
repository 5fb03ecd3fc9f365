//! Giving staged files Hive's names and places within one directory.

use std::collections::{HashMap, HashSet};

use hive_serde::Properties;
use itertools::Itertools;

use super::Transaction;
use crate::acid::{self, AcidState, DirectoryKind, DirectoryName};
use crate::commit::Commit;
use crate::layout::{bucket_of, copy_name, is_hidden};
use crate::metastore::{Change, Occupant};
use crate::model::is_true;
use crate::{
    AcidKind, BasicStatistics, ColumnStatisticsMap, Destination, Error, Field, FileName, Location, Result, StagedFile,
    StagedWrite, Table, WriteId, WriteMode,
};

/// What one or more targets bring to a directory. It has at least one part.
#[derive(Default)]
pub(super) struct Delivery<'a>(Vec<(&'a StagedWrite, Vec<&'a StagedFile>)>);

impl<'a> Delivery<'a> {
    pub fn add(&mut self, write: &'a StagedWrite, files: impl IntoIterator<Item = &'a StagedFile>) {
        self.0.push((write, files.into_iter().sorted_by_key(|file| &file.name).collect()));
    }

    pub fn destination(&self) -> &'a Destination {
        &self.0[0].0.target.destination
    }

    pub fn has_mode(&self, mode: WriteMode) -> bool {
        self.0.iter().any(|(write, _)| write.target.mode == mode)
    }

    pub fn replaces(&self) -> bool {
        self.has_mode(WriteMode::Overwrite)
    }

    fn creates(&self) -> bool {
        matches!(self.destination(), Destination::NewTable(_))
    }

    /// The column statistics from now on, given the `recorded` ones and their number of rows.
    pub fn update_columns(&self, recorded: &mut ColumnStatisticsMap, rows: Option<u64>, published: &Published) {
        let gathered = self.files(false).map(|file| &file.column_statistics).filter(|columns| !columns.is_empty());
        let gathered = gathered.exactly_one().ok().filter(|_| self.0.len() == 1);
        if !published.joins_old_files {
            *recorded = gathered.cloned().unwrap_or_default();
        } else if let (Some(gathered), Some(table), Some(rows), Some(added)) =
            (gathered, self.destination().table(), rows, published.added.rows)
        {
            for Field { name, ty, .. } in &table.storage.columns {
                if let (Some(old), Some(new)) = (recorded.get_mut(name), gathered.get(name)) {
                    *old = std::mem::take(old).appended(new.clone(), [rows, added], ty);
                }
            }
        }
    }

    fn files(&self, deletes: bool) -> impl Iterator<Item = &'a StagedFile> {
        let parts = self.0.iter().filter(move |(write, _)| (write.target.mode == WriteMode::Delete) == deletes);
        parts.flat_map(|(_, files)| files.iter().copied())
    }
}

/// What a delivery did to its directory.
pub(super) struct Published {
    pub joins_old_files: bool,
    /// Some files came as they were.
    pub is_loaded: bool,
    /// The files and bytes that stayed.
    old: (u64, u64),
    added: BasicStatistics,
    deleted_rows: Option<u64>,
}

impl Published {
    /// The statistics from now on. Rows stay counted only if the `recorded` ones described the files that were found.
    pub fn statistics(&self, recorded: &Properties) -> BasicStatistics {
        let (files, bytes) = (Some(self.old.0), Some(self.old.1));
        let is_accurate = BasicStatistics::are_accurate(recorded);
        let old = match BasicStatistics::read(recorded) {
            _ if !self.joins_old_files => BasicStatistics::EMPTY,
            recorded if is_accurate && (recorded.files, recorded.bytes) == (files, bytes) => recorded,
            _ => BasicStatistics { files, bytes, rows: None, raw_bytes: None },
        };
        let sum = |count: fn(&BasicStatistics) -> Option<u64>| count(&old)?.checked_add(count(&self.added)?);
        let rows = sum(|of| of.rows).zip(self.deleted_rows).map(|(rows, deleted)| rows.saturating_sub(deleted));
        BasicStatistics {
            files: sum(|of| of.files),
            bytes: sum(|of| of.bytes),
            rows,
            raw_bytes: sum(|of| of.raw_bytes),
        }
    }
}

/// Hands out names that nothing in a directory has.
#[derive(Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    copies: HashMap<String, u32>,
}

impl Names {
    pub fn claim(&mut self, wanted: &str) -> String {
        let copy = self.copies.entry(wanted.to_owned()).or_default();
        while !self.taken.insert(copy_name(wanted, *copy)) {
            *copy += 1;
        }
        copy_name(wanted, *copy)
    }
}

pub(super) fn numbered_name(number: u32, extension: &str) -> String {
    FileName::Numbered { number, extension: extension.to_owned() }.to_string()
}

impl Transaction {
    pub(super) fn publish(&self, commit: &mut Commit, directory: &Location, delivery: &Delivery) -> Result<Published> {
        let files = &self.warehouse().files;
        let table = delivery.destination().table();
        let old = match delivery.replaces() {
            // The new base hides what Hive's readers may still need, and its cleaner removes that.
            true if table.is_some_and(|table| table.acid().is_some() && self.is_kept_by_hive(table))
                && !delivery.creates() =>
            {
                Vec::new()
            }
            true => self.make_room(commit, directory, table).map(|()| Vec::new())?,
            false => self.data_on_disk(directory, table)?,
        };
        if let Some(table) = table.filter(|table| is_true(&table.properties, "immutable") && !old.is_empty()) {
            return Err(Error::invalid(format!("cannot add to {}, which is immutable and has data", table.name)));
        }
        commit.make_directory(directory)?;
        let staged = || delivery.files(false).chain(delivery.files(true));
        let size = |file: &StagedFile| {
            let missing = || Error::io("publish", &file.location)(std::io::ErrorKind::NotFound.into());
            Ok(files.status(&file.location)?.ok_or_else(missing)?.size)
        };
        let added = BasicStatistics {
            files: Some(staged().count() as u64),
            bytes: Some(staged().map(size).sum::<Result<_>>()?),
            rows: delivery.files(false).map(|file| file.rows).sum(),
            raw_bytes: delivery.files(false).map(|file| file.raw_bytes).sum(),
        };
        match table.filter(|table| table.acid().is_some()) {
            Some(table) => self.place_transactional(commit, directory, table, delivery)?,
            None => self.place_plain(commit, directory, delivery)?,
        }
        Ok(Published {
            joins_old_files: !old.is_empty(),
            is_loaded: staged().any(|file| matches!(file.name, FileName::Kept(_))),
            old: (old.len() as u64, old.iter().sum()),
            added,
            deleted_rows: delivery.files(true).map(|file| file.rows).sum(),
        })
    }

    fn make_room(&self, commit: &mut Commit, directory: &Location, table: Option<&Table>) -> Result<()> {
        let is_own = |at: &Occupant| table.is_some_and(|table| at.is_of(table.id)) && at.location == *directory;
        match self.warehouse().files.exists(directory)? {
            true => commit.guard.check("overwrite", directory, &is_own)?,
            false => return Ok(()),
        }
        commit.clear(directory, table.is_some_and(Table::purges))
    }

    /// The size of each file that holds rows now.
    pub(super) fn data_on_disk(&self, directory: &Location, table: Option<&Table>) -> Result<Vec<u64>> {
        let entries = self.warehouse().entries_on_disk(directory)?;
        Ok(match table.and_then(Table::acid) {
            Some(_) => AcidState::choose(directory, entries).files().map(|file| file.size).collect(),
            None => entries.iter().filter(|entry| !entry.is_directory).map(|entry| entry.file.size).collect(),
        })
    }

    fn place_plain(&self, commit: &mut Commit, directory: &Location, delivery: &Delivery) -> Result<()> {
        let mut names = Names::default();
        if !delivery.replaces() {
            let existing = self.warehouse().files.list(directory)?.unwrap_or_default();
            names.taken.extend(existing.iter().map(|entry| entry.location.name().to_owned()));
        }
        for file in delivery.files(false) {
            let to = directory.join(&names.claim(&file.name.to_string()));
            // An overwrite spares hidden files, but not one that it brings itself.
            if is_hidden(to.name()) {
                commit.retire(&to, false)?;
            }
            commit.place_file(&file.location, &to)?;
        }
        // Other programs wait for the one file that Hive leaves even when there are no rows.
        if delivery.destination().table().is_none() && delivery.files(false).next().is_none() {
            let empty = commit.workspace.new_directory(directory)?.join("empty");
            self.warehouse().files.write(&empty, &[])?;
            commit.place_file(&empty, &directory.join(&names.claim(&numbered_name(0, ""))))?;
        }
        Ok(())
    }

    fn place_transactional(
        &self,
        commit: &mut Commit,
        top: &Location,
        table: &Table,
        delivery: &Delivery,
    ) -> Result<()> {
        let overwrites = |write: &StagedWrite| write.target.mode == WriteMode::Overwrite;
        if delivery.0.len() > 1 && delivery.replaces() {
            let name = &table.name;
            return Err(Error::invalid(format!(
                "a statement that overwrites {top} of {name} cannot write to it twice"
            )));
        }
        for (write, files) in delivery.0.iter().filter(|(write, files)| overwrites(write) || !files.is_empty()) {
            let WriteId { id, statement } = write.write_id.ok_or(Error::Conflict(format!("table {}", table.name)))?;
            let delta = |kind| DirectoryName { kind, min_write_id: id, max_write_id: id, statement: Some(statement) };
            let name = match (write.target.mode, &write.target.destination) {
                (WriteMode::Delete, _) => delta(DirectoryKind::DeleteDelta),
                (WriteMode::Overwrite, Destination::Table { .. }) => DirectoryName::base(id),
                _ => delta(DirectoryKind::Delta),
            };
            if !delivery.replaces() || self.is_kept_by_hive(table) && !delivery.creates() {
                self.check_write_id_is_free(top, table, id)?;
            }
            let is_loaded = files.iter().any(|file| matches!(file.name, FileName::Kept(_)));
            let has_events = table.acid() == Some(AcidKind::Full) && !is_loaded;
            let markers = has_events.then_some(acid::VERSION_FILE);
            commit.place_directory(&top.join(&name.to_string()), name_files(table, files)?, markers.as_slice())?;
        }
        Ok(())
    }

    /// A base that came later, or a directory that another program put there, would hide the new delta.
    fn check_write_id_is_free(&self, directory: &Location, table: &Table, write_id: i64) -> Result<()> {
        let entries = self.warehouse().files.list_visible(directory)?;
        let names: Vec<_> = entries.iter().filter_map(|entry| DirectoryName::parse(entry.location.name())).collect();
        if !names.iter().any(|name| name.covers(write_id)) {
            return Ok(());
        }
        let id = names.iter().map(|name| name.max_write_id).fold(write_id, i64::max);
        self.store(table.temporary)?.0.apply(&[Change::RaiseWriteId { table: table.id, id }])?;
        Err(Error::Conflict(format!("table {}", table.name)))
    }
}

/// The names of the files in one base or delta.
fn name_files<'a>(table: &Table, files: &[&'a StagedFile]) -> Result<Vec<(&'a Location, String)>> {
    let mut names = Names::default();
    let name = |(position, file): (u32, &&'a StagedFile)| {
        let name = match (&file.name, table.acid()) {
            (_, None | Some(AcidKind::InsertOnly)) => names.claim(&file.name.to_string()),
            (FileName::Kept(name), _) => {
                let bucket = table.storage.bucketing.as_ref().and(bucket_of(name));
                names.claim(&numbered_name(bucket.unwrap_or(position), ""))
            }
            (FileName::Numbered { number, .. }, _) => match format!("bucket_{number:05}_0") {
                name if names.taken.insert(name.clone()) => name,
                _ => return Err(Error::invalid(format!("bucket {number} of {} was written twice", table.name))),
            },
        };
        Ok((&file.location, name))
    };
    (0..).zip(files).map(name).collect()
}

impl Commit<'_> {
    /// Puts a staged file at `to`, by way of a copy if that is on another mount.
    fn place_file(&mut self, staged: &Location, to: &Location) -> Result<()> {
        let directory = to.parent().unwrap_or_else(|| to.clone());
        if self.workspace.area_for(&directory)?.contains(staged) {
            return self.rename(staged, to);
        }
        let copy = self.workspace.new_directory(&directory)?.join(to.name());
        self.warehouse.files.copy(staged, &copy)?;
        self.rename(&copy, to)
    }

    /// Builds a directory out of sight, from staged files and small `markers`, so that it appears whole.
    pub(super) fn place_directory(
        &mut self,
        to: &Location,
        contents: Vec<(&Location, String)>,
        markers: &[(&str, &[u8])],
    ) -> Result<()> {
        let files = &self.warehouse.files;
        let parent = to.parent().unwrap_or_else(|| to.clone());
        let (area, built) = (self.workspace.area_for(&parent)?, self.workspace.new_directory(&parent)?);
        if to.is_on_object_store() {
            // A directory cannot appear at once there, and building it first would only copy everything twice.
            self.plan_directory(built.clone(), to);
            for (name, bytes) in markers {
                files.write(&built.join(name), bytes)?;
                self.rename(&built.join(name), &to.join(name))?;
            }
            return contents.into_iter().try_for_each(|(staged, name)| self.place_file(staged, &to.join(&name)));
        }
        for (staged, name) in contents {
            let place = built.join(&name);
            if area.contains(staged) { files.rename(staged, &place) } else { files.copy(staged, &place) }?;
        }
        markers.iter().try_for_each(|(name, bytes)| files.write(&built.join(name), bytes))?;
        self.rename(&built, to)
    }
}
