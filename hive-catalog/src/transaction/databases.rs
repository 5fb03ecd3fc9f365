//! Creating and altering databases and their functions.

use super::Transaction;
use crate::layout::directory_name;
use crate::locks::Lock;
use crate::metastore::Change;
use crate::model::now;
use crate::{Database, Error, Function, ObjectKind, Owner, Result};

const MAX_NAME_CHARS: usize = 255;

pub(super) fn check_name(kind: ObjectKind, name: &str) -> Result<()> {
    let is_valid = (1..=MAX_NAME_CHARS).contains(&name.chars().count())
        && !name.contains(|c: char| c.is_control() || c == '.' || c == '\\');
    let refusal = || Error::invalid(format!("'{}' is not a valid {kind} name", name.escape_debug()));
    is_valid.then_some(()).ok_or_else(refusal)
}

impl Transaction {
    pub(super) fn fill_owner(&self, owner: &mut Owner) {
        if owner.name.is_empty() {
            owner.name.clone_from(&self.0.options.user);
        }
    }

    pub fn create_database(&self, mut database: Database) -> Result<()> {
        database.name = database.name.to_lowercase();
        check_name(ObjectKind::Database, &database.name)?;
        let workspace = self.start(vec![Lock::database(&database.name)])?;
        if self.find_database(&database.name)?.is_some() {
            return Err(Error::already_exists(ObjectKind::Database, &database.name));
        }
        let default = self.warehouse().root().join(&format!("{}.db", directory_name(&database.name)));
        // Hive's metastore has a warehouse directory of its own, and makes the database's there.
        database.location = database.location.or(self.hive().is_none().then_some(default));
        database.create_time = now();
        self.fill_owner(&mut database.owner);
        let directories: Vec<_> = database.location.iter().chain(&database.managed_location).cloned().collect();
        let mut commit = self.plan(workspace, &[])?;
        directories.iter().try_for_each(|directory| commit.make_directory(directory))?;
        commit.changes.push(Change::PutDatabase(database));
        self.finish(commit)
    }

    /// A new location applies to the tables that are created later.
    pub fn alter_database(&self, old: &Database, new: Database) -> Result<()> {
        let workspace = self.start(vec![Lock::database(&old.name)])?;
        if self.find_database(&old.name)?.as_ref() != Some(old) {
            return Err(Error::Conflict(format!("database {}", old.name)));
        }
        let location = new.location.or_else(|| old.location.clone());
        self.finish_with(workspace, Change::PutDatabase(Database { name: old.name.clone(), location, ..new }))
    }

    pub fn create_function(&self, mut function: Function) -> Result<()> {
        function.name = function.name.to_lowercase();
        check_name(ObjectKind::Function, &function.name)?;
        let workspace = self.start(vec![Lock::function(&function.database, &function.name)])?;
        function.database = self.database(&function.database)?.name;
        if self.find_function(&function.database, &function.name)?.is_some() {
            let name = format!("{}.{}", function.database, function.name);
            return Err(Error::already_exists(ObjectKind::Function, name));
        }
        function.create_time = now();
        self.fill_owner(&mut function.owner);
        self.finish_with(workspace, Change::PutFunction(function))
    }

    pub fn drop_function(&self, database: &str, name: &str) -> Result<()> {
        let workspace = self.start(vec![Lock::function(database, name)])?;
        let missing = || Error::not_found(ObjectKind::Function, format!("{database}.{name}"));
        let Function { database, name, .. } = self.find_function(database, name)?.ok_or_else(missing)?;
        self.finish_with(workspace, Change::DropFunction { database, name })
    }
}
