//! The calls on tables, their constraints and their statistics.

use std::sync::Arc;

use hive_serde::Properties;
use hive_thrift::metastore as hms;

use super::{Answer, Arguments, Call, EMPTY, matching, plain_name};
use crate::hive_objects::*;
use crate::layout::partition_values;
use crate::locks::Lock;
use crate::metastore::Change;
use crate::model::is_true;
use crate::{
    BasicStatistics, Constraint, Error, Partition, PartitionFilter, Result, StatisticsUpdate, StorageDescriptor, Table,
    TableKind, TableName,
};

/// Hive answers some queries from statistics that claim to be accurate, and clients change files without a word.
pub(super) fn without_claims(mut parameters: Properties) -> Properties {
    parameters.remove(BasicStatistics::ACCURATE);
    parameters
}

pub(super) fn purges(context: &hms::Context) -> bool {
    is_true(&context.properties, "ifPurge")
}

fn served(table: &Table) -> hms::Table {
    let raw = write_table(table);
    hms::Table { id: Some(table.id.0), parameters: without_claims(raw.parameters), ..raw }
}

impl Call<'_> {
    pub(super) fn on_tables(&self, method: &str, arguments: Arguments) -> Option<Answer> {
        let get = |(database, name): (String, String)| Ok(served(&self.table(&database, &name)?));
        let fields = |database: String, name: String| {
            let table = self.table(&database, &name)?;
            let keys = if method.contains("schema") { table.partition_keys } else { Vec::new() };
            Ok(write_fields(&[table.storage.columns, keys].concat()))
        };
        Some(match method {
            "get_all_tables" | "get_tables" | "get_tables_by_type" => {
                arguments.to(|(database, pattern, kind): (String, String, Option<String>)| {
                    let names = matching(self.catalog.table_names(plain_name(&database))?, &pattern)?;
                    let Some(kind) = kind else { return Ok(names) };
                    Ok(self
                        .tables(&database, names)?
                        .into_iter()
                        .filter(|at| at.kind == kind)
                        .map(|at| at.name)
                        .collect())
                })
            }
            "get_table_meta" => arguments.to(|request| self.summaries(request)),
            "get_table" => arguments.to(get),
            "get_table_req" => arguments.to(|(request,)| get(request).map(|table| (table,))),
            "get_table_objects_by_name" => arguments.to(|(database, names): (String, _)| self.tables(&database, names)),
            "get_table_objects_by_name_req" => arguments.to(|(hms::GetTables { database, names, pattern },)| {
                let names = names.map_or_else(|| self.catalog.table_names(&database), Ok)?;
                Ok((self.tables(&database, matching(names, &pattern.unwrap_or_default())?)?,))
            }),
            "get_fields"
            | "get_schema"
            | "get_fields_with_environment_context"
            | "get_schema_with_environment_context" => arguments.to(|(database, name)| fields(database, name)),
            "get_fields_req" | "get_schema_req" => {
                arguments.to(|(((), database, name),)| fields(database, name).map(|all| (all,)))
            }

            "translate_table_dryrun" => arguments.to(|(request,): (hms::CreateTable,)| Ok(request.table)),
            "create_table" | "create_table_with_environment_context" => {
                arguments.to(|(table,)| self.create_table((table, hms::Constraints::default())))
            }
            "create_table_with_constraints" => {
                arguments.to(|(table, primary_keys, foreign_keys, unique, not_null, defaults, checks)| {
                    self.create_table((
                        table,
                        hms::Constraints { primary_keys, foreign_keys, unique, not_null, defaults, checks },
                    ))
                })
            }
            "create_table_req" => {
                arguments.to(|(request,): (hms::CreateTable,)| self.create_table(request.into_parts()))
            }
            "alter_table" | "alter_table_with_environment_context" => {
                arguments.to(|(database, name, table, context)| {
                    self.alter_table(hms::AlterTable { database, name, table, context, ..Default::default() })
                })
            }
            "alter_table_req" => arguments.to(|(request,)| self.alter_table(request).map(|()| EMPTY)),
            "drop_table" | "drop_table_with_environment_context" => arguments.to(|request| self.drop_table(request)),
            "drop_table_req" => arguments.to(|(((), database, name, deletes_data, context),)| {
                self.drop_table((database, name, deletes_data, context))
            }),
            "truncate_table_req" => arguments.to(|(request,)| self.truncate(request).map(|()| EMPTY)),

            "get_table_statistics_req" => arguments.to(|()| Ok((Vec::<()>::new(),))),
            "get_partitions_statistics_req" => arguments.to(|()| Ok((Properties::new(),))),
            "get_aggr_stats_for" => arguments.to(|()| Ok((Vec::<()>::new(), 0i64))),
            "update_table_column_statistics" | "update_partition_column_statistics" => {
                arguments.to(|(statistics,)| self.set_statistics((vec![statistics], false)))
            }
            "set_aggr_stats_for" => arguments.to(|(request,)| self.set_statistics(request)),
            "update_table_column_statistics_req" | "update_partition_column_statistics_req" => {
                arguments.to(|(request,)| self.set_statistics(request).map(|done| (done,)))
            }
            _ => return self.on_constraints(method, arguments),
        })
    }

    fn tables(&self, database: &str, names: Vec<String>) -> Result<Vec<hms::Table>> {
        let find = |name: &String| self.catalog.find_table(&TableName::new(plain_name(database), name)).transpose();
        names.iter().filter_map(find).map(|table| Ok(served(&table?))).collect()
    }

    /// The database, name, type and comment of each.
    #[allow(clippy::type_complexity)]
    fn summaries(
        &self,
        (databases, tables, kinds): (String, String, Vec<String>),
    ) -> Result<Vec<(String, String, String, Option<String>)>> {
        let mut found = Vec::new();
        for database in matching(self.catalog.database_names()?, plain_name(&databases))? {
            found.extend(self.tables(&database, matching(self.catalog.table_names(&database)?, &tables)?)?);
        }
        found.retain(|table| kinds.is_empty() || kinds.contains(&table.kind));
        Ok(found.into_iter().map(|mut at| (at.database, at.name, at.kind, at.parameters.remove("comment"))).collect())
    }

    fn checked_table(&self, raw: &hms::Table, old: Option<&Table>) -> Result<Table> {
        let mut new = read_table(raw)?;
        if new.kind == TableKind::MaterializedView && old.is_none() {
            return Err(Error::Unsupported("creating a materialized view through the metastore service".to_owned()));
        }
        self.check_schema_url(&new.properties, old.map(|old| &old.properties))?;
        self.check_schema_url(&new.storage.serde_properties, old.map(|old| &old.storage.serde_properties))?;
        new.location = self.permitted(new.location, old.and_then(|old| old.location.as_ref()))?;
        Ok(new)
    }

    fn create_table(&self, (raw, constraints): (hms::Table, hms::Constraints)) -> Result<()> {
        let mut table = Table { constraints: named(constraints), ..self.checked_table(&raw, None)? };
        if table.storage.bucketing.is_some() {
            // A client that says nothing hashes as Hive 2 did.
            table.properties.entry("bucketing_version".to_owned()).or_insert_with(|| "1".to_owned());
        }
        self.catalog.create_table(table)
    }

    fn alter_table(&self, request: hms::AlterTable) -> Result<()> {
        let hms::AlterTable { database, name, table, context, expected_key, expected_value } = request;
        let old = self.table(&database, &name)?;
        let option = |key| context.properties.get(key).cloned();
        let expected = expected_key
            .or(option("expected_parameter_key"))
            .zip(expected_value.or(option("expected_parameter_value")));
        if let Some((key, _)) = expected.filter(|(key, value)| old.properties.get(key) != Some(value)) {
            return Err(Error::Metastore(format!(
                "The table has been modified. The parameter value for key '{key}' is different"
            )));
        }
        let (constraints, column_statistics) = (old.constraints.clone(), old.column_statistics.clone());
        let new = Table { constraints, column_statistics, ..self.checked_table(&table, Some(&old))? };
        let names = |table: &Table| table.partition_keys.iter().map(|key| key.name.clone()).collect::<Vec<_>>();
        if names(&old) != names(&new) && old.kind != TableKind::View {
            return Err(Error::invalid("partition keys cannot be changed"));
        }
        let mut partitions = Vec::new();
        if is_true(&context.properties, "CASCADE") && new.storage.columns != old.storage.columns {
            let recolumn = |partition: Partition| {
                let storage =
                    StorageDescriptor { columns: new.storage.columns.clone(), ..(*partition.storage).clone() };
                Partition { storage: Arc::new(storage), ..partition }
            };
            partitions.extend(self.catalog.partitions(&old, &PartitionFilter::default())?.into_iter().map(recolumn));
        }
        self.catalog.alter_table(&old, new, partitions)
    }

    fn drop_table(&self, (database, name, deletes_data, context): (String, String, bool, hms::Context)) -> Result<()> {
        let table = self.table(&database, &name)?;
        match deletes_data {
            true => self.catalog.drop_table(&table, purges(&context)),
            false => self.catalog.change_records(vec![Lock::alter(&table)], || Ok(vec![Change::DropTable(table.id)])),
        }
    }

    fn truncate(&self, (database, name, partitions): (String, String, Option<Vec<String>>)) -> Result<()> {
        let table = self.table(&database, &name)?;
        let exactly = |name: String| {
            PartitionFilter::matching(&partition_values(&name).into_iter().map(Some).collect::<Vec<_>>())
        };
        let filters =
            partitions.map_or(vec![PartitionFilter::default()], |names| names.into_iter().map(exactly).collect());
        filters.iter().try_for_each(|filter| self.catalog.truncate(&table, filter, true))
    }

    /// The statistics of some added rows are passed over, as they are for our own inserts.
    fn set_statistics(&self, (all, are_of_added_rows): (Vec<hms::Statistics>, bool)) -> Result<bool> {
        let Some(first) = all.first().filter(|_| !are_of_added_rows) else { return Ok(true) };
        let table = self.table(&first.subject.database, &first.subject.table)?;
        let update = |hms::Statistics { subject, columns, .. }| StatisticsUpdate {
            partition: subject.partition.as_deref().map(partition_values).unwrap_or_default(),
            basic: None,
            columns: read_statistics(columns),
        };
        self.catalog.set_statistics(&table, all.into_iter().map(update).collect()).map(|()| true)
    }

    fn on_constraints(&self, method: &str, arguments: Arguments) -> Option<Answer> {
        let of = |database: String, name: String| {
            let table = self.catalog.find_table(&TableName::new(&database, &name))?;
            Ok::<_, Error>(table.map(|table| write_constraints(&table.name, &table.constraints)).unwrap_or_default())
        };
        macro_rules! add {
            ($kind:ident) => {
                arguments.to(|(($kind,),)| {
                    let rows = hms::Constraints { $kind, ..Default::default() };
                    let Some(first) = rows.$kind.first() else { return Ok(()) };
                    let old = self.table(&first.database, &first.table)?;
                    let constraints = [old.constraints.clone(), named(rows)].concat();
                    self.catalog.alter_table(&old, Table { constraints, ..old.clone() }, Vec::new())
                })
            };
        }
        Some(match method {
            "get_all_table_constraints" => arguments.to(|((database, name),)| of(database, name).map(|all| (all,))),
            "get_primary_keys" => arguments.to(|((database, name),)| of(database, name).map(|all| (all.primary_keys,))),
            "get_foreign_keys" => {
                arguments.to(|(((), (), database, name),)| of(database, name).map(|all| (all.foreign_keys,)))
            }
            "get_unique_constraints" => {
                arguments.to(|(((), database, name),)| of(database, name).map(|all| (all.unique,)))
            }
            "get_not_null_constraints" => {
                arguments.to(|(((), database, name),)| of(database, name).map(|all| (all.not_null,)))
            }
            "get_default_constraints" => {
                arguments.to(|(((), database, name),)| of(database, name).map(|all| (all.defaults,)))
            }
            "get_check_constraints" => {
                arguments.to(|(((), database, name),)| of(database, name).map(|all| (all.checks,)))
            }
            "add_primary_key" => add!(primary_keys),
            "add_foreign_key" => add!(foreign_keys),
            "add_unique_constraint" => add!(unique),
            "add_not_null_constraint" => add!(not_null),
            "add_default_constraint" => add!(defaults),
            "add_check_constraint" => add!(checks),
            "drop_constraint" => arguments.to(|((database, table, name),): ((String, String, String),)| {
                let old = self.table(&database, &table)?;
                let mut new = old.clone();
                new.constraints.retain(|constraint| !constraint.name.eq_ignore_ascii_case(&name));
                if new == old {
                    return Err(Error::invalid(format!("{} has no constraint {name}", old.name)));
                }
                self.catalog.alter_table(&old, new, Vec::new())
            }),
            _ => return None,
        })
    }
}

fn named(constraints: hms::Constraints) -> Vec<Constraint> {
    let mut constraints = read_constraints(constraints);
    for constraint in constraints.iter_mut().filter(|constraint| constraint.name.is_empty()) {
        constraint.name = format!("c_{}", uuid::Uuid::new_v4().simple());
    }
    constraints
}
