//! Creating tables and views.

use hive_serde::Properties;

use super::Transaction;
use super::databases::check_name;
use crate::acid::{self, DirectoryName};
use crate::commit::Commit;
use crate::layout::directory_name;
use crate::locks::Lock;
use crate::metastore::Change;
use crate::model::now;
use crate::{
    BasicStatistics, Error, LAST_DDL_TIME, Location, ObjectKind, Result, Table, TableId, TableKind, TableName,
};

const EXTERNAL: &str = "EXTERNAL";

impl Transaction {
    pub fn create_table(&self, table: Table) -> Result<()> {
        let workspace = self.start(name_lock(&table).into_iter().collect())?;
        let mut table = self.complete_new_table(table)?;
        let mut commit = self.plan(workspace, table.location.as_slice())?;
        if let Some(directory) = table.location.clone() {
            commit.make_directory(&directory)?;
            if !table.is_partitioned() {
                self.adopt(&mut commit, &table, &directory)?;
                self.count_files(&directory, &mut table.properties)?;
            }
        }
        commit.put_table(&table);
        self.finish(commit)
    }

    /// Checks a table that is about to be created, and fills in what its statement left open.
    pub(super) fn complete_new_table(&self, mut table: Table) -> Result<Table> {
        table.name = TableName::new(&table.name.database, &table.name.name);
        self.check_name_is_free(&table)?;
        table.id = TableId(rand::random_range(1..i64::MAX));
        table.create_time = now();
        self.fill_owner(&mut table.owner);
        table.properties.entry(LAST_DDL_TIME.to_owned()).or_insert_with(|| now().to_string());
        settle_kind(&mut table, TableKind::Managed);
        acid::properties::apply_defaults(&mut table, self.settings());
        acid::properties::settle(&mut table, None)?;
        if table.kind == TableKind::View {
            return Ok(Table { location: None, ..table });
        }
        table.properties.entry("bucketing_version".to_owned()).or_insert_with(|| "2".to_owned());
        if table.location.is_none() {
            table.location = Some(self.default_location(&table)?);
        }
        Ok(table)
    }

    pub(super) fn check_name_is_free(&self, table: &Table) -> Result<()> {
        check_name(ObjectKind::Table, &table.name.name)?;
        self.database(&table.name.database)?;
        let (store, first) = self.first_store(table.temporary)?;
        match (store.table(first, &table.name)?, self.stored_table(table.temporary, &table.name)?) {
            (_, None) => Ok(()),
            // The statement may have IF NOT EXISTS, and has looked too early.
            (None, Some(_)) => Err(Error::Conflict(format!("table {}", table.name))),
            (Some(_), Some(_)) => Err(Error::already_exists(ObjectKind::Table, &table.name)),
        }
    }

    /// Where a table goes if it is given no location.
    pub(super) fn default_location(&self, table: &Table) -> Result<Location> {
        if table.temporary {
            return Ok(self.0.session.temporary_or_new()?.folder.join(&format!("table_{}", table.id.0)));
        }
        let database = self.database(&table.name.database)?;
        if let Some(prescribed) = self.hive().map_or(Ok(None), |hive| hive.prescribed_location(table))? {
            return Ok(prescribed);
        }
        let managed = database.managed_location.filter(|_| table.kind != TableKind::External);
        let parent = managed.or(database.location).unwrap_or_else(|| self.warehouse().root().clone());
        Ok(parent.join(&directory_name(&table.name.name)))
    }

    /// Gives a new table or partition the statistics that one look at its directory yields, unless it has some.
    pub(super) fn count_files(&self, directory: &Location, properties: &mut Properties) -> Result<()> {
        let entries = self.warehouse().files.list_visible(directory)?;
        if BasicStatistics::read(properties) != BasicStatistics::default() || entries.iter().any(|at| at.is_directory) {
            return Ok(());
        }
        let (files, bytes) = (Some(entries.len() as u64), Some(entries.iter().map(|entry| entry.size).sum()));
        let counted = BasicStatistics { files, bytes, ..BasicStatistics::default() };
        if entries.is_empty() { BasicStatistics::EMPTY } else { counted }.write(properties);
        Ok(())
    }

    /// Takes over the base and delta directories that a transactional table finds in a directory new to it.
    pub(super) fn adopt(&self, commit: &mut Commit, table: &Table, directory: &Location) -> Result<()> {
        if table.acid().is_some() && self.raise_write_id(commit, table, directory)? {
            self.notices().add(format!(
                "{} adopts the base and delta directories that it found, and takes them all as committed. Without the \
                 metastore that wrote them, an aborted write cannot be told from a committed one.",
                table.name
            ));
        }
        Ok(())
    }

    /// Makes the table's write ids go on from those in `directory`. Returns whether there are any.
    pub(super) fn raise_write_id(&self, commit: &mut Commit, table: &Table, directory: &Location) -> Result<bool> {
        let entries = self.warehouse().files.list_visible(directory)?;
        let names = entries.iter().filter_map(|entry| DirectoryName::parse(entry.location.name()));
        let Some(id) = names.map(|name| name.max_write_id).max() else { return Ok(false) };
        commit.change(table, Change::RaiseWriteId { table: table.id, id });
        Ok(true)
    }
}

pub(super) fn name_lock(table: &Table) -> Option<Lock> {
    (!table.temporary).then(|| Lock::name(&TableName::new(&table.name.database, &table.name.name)))
}

/// Makes the kind and the property `EXTERNAL` agree. Hive ignores the key in lower case, and then drops the data.
pub(super) fn settle_kind(table: &mut Table, was: TableKind) {
    let properties = &mut table.properties;
    match table.kind {
        TableKind::View | TableKind::MaterializedView => return,
        TableKind::External if was != TableKind::External => drop(properties.insert(EXTERNAL.into(), "TRUE".into())),
        TableKind::Managed if was == TableKind::External => drop(properties.insert(EXTERNAL.into(), "FALSE".into())),
        _ => {}
    }
    let value = properties.iter().find(|(key, _)| key.eq_ignore_ascii_case(EXTERNAL)).map(|(_, value)| value);
    let is_external = value.is_some_and(|value| value.eq_ignore_ascii_case("true"));
    table.kind = if is_external { TableKind::External } else { TableKind::Managed };
}
