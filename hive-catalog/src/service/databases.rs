//! The calls on databases and their functions.

use hive_thrift::metastore as hms;

use super::{Answer, Arguments, Call, matching, plain_name};
use crate::hive_objects::{read_database, read_function, write_database, write_function};
use crate::locks::Lock;
use crate::metastore::Change;
use crate::{DEFAULT_DATABASE, Database, Error, ObjectKind, Result};

impl Call<'_> {
    pub(super) fn on_databases(&self, method: &str, arguments: Arguments) -> Option<Answer> {
        let catalog = &self.catalog;
        let get = |(name,): (String,)| Ok(write_database(&catalog.database(plain_name(&name))?));
        Some(match method {
            "get_all_databases" => arguments.to(|()| catalog.database_names()),
            "get_databases" => {
                arguments.to(|(pattern,): (String,)| matching(catalog.database_names()?, plain_name(&pattern)))
            }
            "get_database" => arguments.to(get),
            "get_database_req" => arguments.to(|(request,)| get(request)),
            "create_database" => arguments.to(|(database,)| self.create_database(database)),
            "create_database_req" => arguments.to(|(request,)| {
                let hms::CreateDatabase {
                    name,
                    description,
                    location,
                    parameters,
                    owner,
                    owner_kind,
                    managed_location,
                    kind,
                } = request;
                let database = hms::Database { name, description, location, parameters, ..Default::default() };
                self.create_database(hms::Database { owner, owner_kind, managed_location, kind, ..database })
            }),
            "alter_database" => arguments.to(|request| self.alter_database(request)),
            "alter_database_req" => arguments.to(|(request,)| self.alter_database(request)),
            "drop_database" => {
                arguments.to(|(name, deletes_data, cascade)| self.drop_database(name, deletes_data, cascade))
            }
            "drop_database_req" => {
                arguments.to(|((name, (), (), deletes_data, cascade),)| self.drop_database(name, deletes_data, cascade))
            }

            "get_all_functions" => arguments.to(|()| {
                let of_database = |name: String| catalog.functions(&name);
                let functions: Vec<_> =
                    catalog.database_names()?.into_iter().map(of_database).collect::<Result<_>>()?;
                Ok((functions.iter().flatten().map(write_function).collect::<Vec<_>>(),))
            }),
            "get_functions" => arguments.to(|(database, pattern): (String, String)| {
                matching(catalog.functions(plain_name(&database))?.into_iter().map(|at| at.name).collect(), &pattern)
            }),
            "get_function" => arguments.to(|(database, name): (String, String)| {
                let missing = || Error::not_found(ObjectKind::Function, format!("{}.{name}", plain_name(&database)));
                Ok(write_function(&catalog.find_function(plain_name(&database), &name)?.ok_or_else(missing)?))
            }),
            "create_function" => arguments.to(|(function,)| catalog.create_function(read_function(function))),
            "drop_function" => {
                arguments.to(|(database, name): (String, String)| catalog.drop_function(plain_name(&database), &name))
            }
            _ => return None,
        })
    }

    fn checked_database(&self, raw: &hms::Database, old: Option<&Database>) -> Result<Database> {
        let new = read_database(raw)?;
        let managed_location =
            self.permitted(new.managed_location, old.and_then(|old| old.managed_location.as_ref()))?;
        let location = self.permitted(new.location, old.and_then(|old| old.location.as_ref()))?;
        Ok(Database { location, managed_location, ..new })
    }

    fn create_database(&self, raw: hms::Database) -> Result<()> {
        // Spark tries to create the default one, at a place of its own.
        if self.catalog.find_database(&raw.name)?.is_some() {
            return Err(Error::already_exists(ObjectKind::Database, &raw.name));
        }
        if raw.kind.is_some_and(|kind| kind > 1) {
            return Err(Error::Unsupported("a remote database".to_owned()));
        }
        self.catalog.create_database(self.checked_database(&raw, None)?)
    }

    fn alter_database(&self, (name, raw): (String, hms::Database)) -> Result<()> {
        let old = self.catalog.database(plain_name(&name))?;
        let new = Database { create_time: old.create_time, ..self.checked_database(&raw, Some(&old))? };
        self.catalog.alter_database(&old, new)
    }

    fn drop_database(&self, name: String, deletes_data: bool, cascade: bool) -> Result<()> {
        let name = self.catalog.database(plain_name(&name))?.name;
        // Both of those are refused there.
        if deletes_data || name == DEFAULT_DATABASE || !(cascade || self.catalog.table_names(&name)?.is_empty()) {
            return self.catalog.drop_database(&name, cascade);
        }
        self.catalog.change_records(vec![Lock::database(&name)], || {
            let tables = self.catalog.tables(&name)?.into_iter().map(|table| Change::DropTable(table.id));
            Ok(tables.chain([Change::DropDatabase(name.clone())]).collect())
        })
    }
}
