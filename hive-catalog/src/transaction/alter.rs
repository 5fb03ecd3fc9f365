//! Altering and renaming tables and views, and making tables transactional.

use std::collections::HashSet;

use super::Transaction;
use super::tables::{name_lock, settle_kind};
use crate::commit::Commit;
use crate::layout::{bucket_of, copy_name};
use crate::locks::Lock;
use crate::metastore::{Change, Occupant};
use crate::model::touch;
use crate::{
    AcidKind, BasicStatistics, Error, Location, Partition, PartitionFilter, Result, Table, TableKind, TableName, acid,
};

impl Transaction {
    /// Replaces a table or view, and with it the given partitions. A new name renames it.
    pub fn alter_table(&self, old: &Table, mut new: Table, partitions: Vec<Partition>) -> Result<()> {
        new.name = TableName::new(&new.name.database, &new.name.name);
        (new.id, new.temporary, new.create_time) = (old.id, old.temporary, old.create_time);
        let workspace = self.start([Lock::alter(old)].into_iter().chain(name_lock(&new)).collect())?;
        let current = &self.current(old)?;
        if new.name != old.name {
            self.check_name_is_free(&new)?;
        }
        keep_what_writers_did(old, current, &mut new);
        touch(&mut new.properties);
        settle_kind(&mut new, old.kind);
        acid::properties::settle(&mut new, current.acid())?;

        let destination = self.renamed_location(current, &new)?;
        let converts = new.acid() != current.acid();
        let (mut all, mut directories) = (Vec::new(), Vec::new());
        if destination.is_some() || converts || !new.hashes_like(current) {
            all = self.stored_partitions(current, &PartitionFilter::default())?;
            let locations = all.iter().map(|partition| &partition.location).chain([&current.location, &destination]);
            directories.extend(locations.flatten().cloned());
        }
        let mut commit = self.plan(workspace, &directories)?;
        if converts {
            self.convert(&mut commit, &new, &all)?;
        } else if new.location != current.location && !new.is_partitioned() {
            self.adopt(&mut commit, &new, new.directory()?)?;
        }
        let relocation = current.location.as_ref().zip(destination.as_ref());
        if let Some((from, to)) = relocation {
            self.move_directory(&mut commit, current, from, to)?;
            new.location = Some(to.clone());
        }
        for mut partition in all {
            let moved = relocation.and_then(|(from, to)| partition.location.as_ref()?.rebased(from, to));
            partition.location = moved.or(partition.location);
            let is_untrusted = partition.storage.has_loaded_files || !new.hashes_like(current);
            partition.storage = partition.storage.with_loaded_files(is_untrusted);
            commit.put_partition(&new, partition);
        }
        if !partitions.is_empty() {
            self.require_reads_unchanged(&mut commit, current);
            self.replace_partitions(&mut commit, &new, partitions)?;
        }
        commit.put_table(&new);
        self.finish(commit)
    }

    /// Where a rename takes the files. Only a table that owns them, and has them in the default place, moves them.
    fn renamed_location(&self, old: &Table, new: &Table) -> Result<Option<Location>> {
        let moves = new.name != old.name
            && !old.temporary
            && matches!(old.kind, TableKind::Managed | TableKind::MaterializedView)
            && new.location == old.location
            && old.location == Some(self.default_location(old)?);
        moves.then(|| self.default_location(new)).transpose()
    }

    /// Moves the directory of `table`, or of one of its partitions, to a name that is not in use.
    pub(super) fn move_directory(
        &self,
        commit: &mut Commit,
        table: &Table,
        from: &Location,
        to: &Location,
    ) -> Result<()> {
        if from == to {
            return Ok(());
        }
        let is_whole =
            table.location.as_ref() == Some(from) && to.parent().is_some_and(|parent| !from.contains(&parent));
        commit.guard.check("move", from, &|at: &Occupant| at.is_of(table.id) && (is_whole || at.location == *from))?;
        if self.warehouse().files.exists(to)? {
            return Err(Error::invalid(format!("cannot move {from} to {to}, which already exists")));
        }
        if !self.warehouse().files.exists(from)? {
            return commit.make_directory(to);
        }
        to.parent().map_or(Ok(()), |parent| commit.make_directory(&parent))?;
        commit.rename(from, to)
    }

    /// Makes the existing files of a table those of a transactional one.
    fn convert(&self, commit: &mut Commit, table: &Table, partitions: &[Partition]) -> Result<()> {
        let whole = table.location.iter().filter(|_| !table.is_partitioned());
        let mut directories = partitions.iter().flat_map(|partition| &partition.location).chain(whole);
        directories.clone().try_for_each(|directory| self.raise_write_id(commit, table, directory).map(drop))?;
        if table.acid() != Some(AcidKind::Full) {
            return Ok(());
        }
        if let Some(other) = partitions.iter().find(|partition| !partition.storage.format.is_orc()) {
            let name = other.name(table);
            return Err(Error::invalid(format!("{} cannot be transactional: partition {name} is not ORC", table.name)));
        }
        commit.change(table, Change::RaiseWriteId { table: table.id, id: acid::CONVERTED_WRITE_ID });
        directories.try_for_each(|directory| self.name_originals(commit, directory))
    }

    /// Hive numbers the rows of plain files by the files' names, so those that LOAD DATA kept get one of Hive's.
    fn name_originals(&self, commit: &mut Commit, directory: &Location) -> Result<()> {
        let mut entries = self.warehouse().entries_on_disk(directory)?;
        let mut taken: HashSet<_> = entries.iter().map(|entry| entry.file.location.clone()).collect();
        entries.retain(|entry| !entry.is_directory && bucket_of(entry.file.location.name()).is_none());
        let mut copies = 0u32..;
        for location in entries.into_iter().map(|entry| entry.file.location) {
            let parent = location.parent().unwrap_or_else(|| directory.clone());
            let mut names = copies.by_ref().map(|copy| parent.join(&copy_name("000000_0", copy)));
            names.find(|name| taken.insert(name.clone())).map_or(Ok(()), |name| commit.rename(&location, &name))?;
        }
        Ok(())
    }
}

/// `new` was made from `old`, and rows may have been written since. Drops what the alteration makes untrue.
fn keep_what_writers_did(old: &Table, current: &Table, new: &mut Table) {
    let is_relocated = new.location != old.location;
    if BasicStatistics::read(&new.properties) == BasicStatistics::read(&old.properties) {
        let is_statistic = |key: &String| BasicStatistics::KEYS.contains(&key.as_str());
        let latest = current.properties.clone().into_iter().filter(|(key, _)| is_statistic(key) && !is_relocated);
        new.properties.retain(|key, _| !is_statistic(key));
        new.properties.extend(latest);
    }
    let type_in = |table: &Table, name: &str| table.fields().find(|field| field.name == name).map(|at| at.ty.clone());
    let mut columns = std::mem::take(&mut new.column_statistics);
    columns.retain(|name, _| !is_relocated && type_in(old, name).is_none_or(|ty| Some(ty) == type_in(new, name)));
    new.column_statistics = columns;
    let still_fits = current.storage.fits_layout_of(&new.storage) && new.hashes_like(current) && !is_relocated;
    new.storage.has_loaded_files = !new.is_partitioned() && (current.storage.has_loaded_files || !still_fits);
}
