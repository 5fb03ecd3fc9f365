//! The calls on partitions.
//!
//! Those that take Hive's own expressions are left out: Hive then asks for the names, and chooses among them itself.

use std::collections::HashSet;
use std::sync::Arc;

use hive_thrift::metastore::{self as hms, Parameters};

use super::filter::Filter;
use super::tables::{purges, without_claims};
use super::{Answer, Arguments, Call, EMPTY};
use crate::hive_objects::{read_partitions, write_fields, write_partition};
use crate::layout::{partition_name, partition_values};
use crate::locks::Lock;
use crate::metastore::Change;
use crate::{Error, ObjectKind, Partition, PartitionFilter, Result, Table};

/// How a call says which partitions it wants.
enum Choice {
    /// A value for some of the leading keys, where an empty one is any.
    Values(Vec<String>),
    Names(Vec<String>),
    Filter(String),
}

const ALL: Choice = Choice::Values(Vec::new());

fn served(table: &Table, partitions: &[Partition]) -> Vec<hms::Partition> {
    let raws = partitions.iter().map(|partition| write_partition(&table.name, partition));
    raws.map(|raw| hms::Partition { parameters: without_claims(raw.parameters), ..raw }).collect()
}

impl Call<'_> {
    pub(super) fn on_partitions(&self, method: &str, arguments: Arguments) -> Option<Answer> {
        use Choice::{Filter, Names, Values};
        let names =
            |database: String, table: String, choice, limit| self.names(&self.table(&database, &table)?, choice, limit);
        let list = |database: String, table: String, choice, limit| {
            let table = self.table(&database, &table)?;
            Ok::<_, Error>(served(&table, &self.catalog.partitions_named(&table, &self.names(&table, choice, limit)?)?))
        };
        let one = |database: String, table: String, values: Vec<String>| {
            let table = self.table(&database, &table)?;
            Ok::<_, Error>(served(&table, &[self.catalog.partition(&table, &values)?]).remove(0))
        };
        Some(match method {
            "get_partition_names" => arguments.to(|(database, table, limit)| names(database, table, ALL, limit)),
            "fetch_partition_names_req" => {
                arguments.to(|(((), database, table, limit),)| names(database, table, ALL, limit))
            }
            "get_partition_names_ps" => {
                arguments.to(|(database, table, values, limit)| names(database, table, Values(values), limit))
            }
            "get_partition_names_ps_req" => arguments.to(|(((), database, table, values, limit),)| {
                names(database, table, Values(values), limit).map(|names| (names,))
            }),
            "get_partitions" | "get_partitions_with_auth" => {
                arguments.to(|(database, table, limit)| list(database, table, ALL, limit))
            }
            "get_partitions_req" => {
                arguments.to(|(((), database, table, limit),)| list(database, table, ALL, limit).map(|all| (all,)))
            }
            "get_partitions_ps" | "get_partitions_ps_with_auth" => {
                arguments.to(|(database, table, values, limit)| list(database, table, Values(values), limit))
            }
            "get_partitions_ps_with_auth_req" => {
                arguments.to(|(hms::GetPartitions { database, table, values, limit, names },)| {
                    list(database, table, names.map_or(Values(values), Names), limit).map(|all| (all,))
                })
            }
            "get_partitions_by_names" => {
                arguments.to(|(database, table, names)| list(database, table, Names(names), None))
            }
            "get_partitions_by_names_req" => {
                arguments.to(|((database, table, names),)| list(database, table, Names(names), None).map(|all| (all,)))
            }
            "get_partitions_by_filter" => {
                arguments.to(|(database, table, text, limit)| list(database, table, Filter(text), limit))
            }
            "get_partitions_by_filter_req" => {
                arguments.to(|(((), database, table, text, limit),)| list(database, table, Filter(text), limit))
            }
            "get_num_partitions_by_filter" => arguments
                .to(|(database, table, text)| names(database, table, Filter(text), None).map(|all| all.len() as i32)),
            "get_partition" | "get_partition_with_auth" => {
                arguments.to(|(database, table, values)| one(database, table, values))
            }
            "get_partition_req" => {
                arguments.to(|(((), database, table, values),)| one(database, table, values).map(|one| (one,)))
            }
            "get_partition_by_name" => {
                arguments.to(|(database, table, name): (_, _, String)| one(database, table, partition_values(&name)))
            }
            "partition_name_to_vals" => arguments.to(|(name,): (String,)| Ok(partition_values(&name))),
            "partition_name_has_valid_characters" => arguments.to(|()| Ok(true)),
            _ => return self.on_partition_changes(method, arguments),
        })
    }

    fn on_partition_changes(&self, method: &str, arguments: Arguments) -> Option<Answer> {
        let add = |partitions: Vec<hms::Partition>| {
            let Some(hms::Partition { database, table, .. }) = partitions.first().cloned() else {
                return Ok(partitions);
            };
            self.add_partitions(hms::AddPartitions { database, table, partitions, ..Default::default() })
        };
        let alter = |database, table, partitions| {
            self.alter_partitions(hms::AlterPartitions { database, table, partitions, columns: None })
        };
        let drop_one = |database: String, table: String, values: Vec<String>, deletes_data, context| {
            let table = self.table(&database, &table)?;
            self.drop_partitions(&table, &[self.catalog.partition(&table, &values)?], deletes_data, &context)
                .map(|()| true)
        };
        Some(match method {
            "add_partition" | "add_partition_with_environment_context" => {
                arguments.to(|(new,)| add(vec![new]).map(|mut all| all.pop()))
            }
            "add_partitions" => arguments.to(|(new,)| add(new).map(|all| all.len() as i32)),
            "add_partitions_req" => arguments.to(|(request,): (hms::AddPartitions,)| {
                let needs_result = request.needs_result != Some(false);
                self.add_partitions(request).map(|all| (needs_result.then_some(all),))
            }),
            "alter_partition" | "alter_partition_with_environment_context" => {
                arguments.to(|(database, table, new)| alter(database, table, vec![new]))
            }
            "alter_partitions" | "alter_partitions_with_environment_context" => {
                arguments.to(|(database, table, new)| alter(database, table, new))
            }
            "alter_partitions_req" => arguments.to(|(request,)| self.alter_partitions(request).map(|()| EMPTY)),
            "rename_partition" => arguments.to(|request| self.rename_partition(request)),
            "rename_partition_req" => arguments.to(|(((), database, table, values, new),)| {
                self.rename_partition((database, table, values, new)).map(|()| EMPTY)
            }),
            "exchange_partitions" => arguments.to(|request| self.exchange_partitions(request)),
            "drop_partition" | "drop_partition_with_environment_context" => {
                arguments.to(|(database, table, values, deletes_data, context)| {
                    drop_one(database, table, values, deletes_data, context)
                })
            }
            "drop_partition_by_name" | "drop_partition_by_name_with_environment_context" => {
                arguments.to(|(database, table, name, deletes_data, context): (_, _, String, _, _)| {
                    drop_one(database, table, partition_values(&name), deletes_data, context)
                })
            }
            "drop_partition_req" => arguments.to(|(((), database, table, name, values, deletes_data, context),)| {
                let values = Option::<String>::map_or(name, values, |name| partition_values(&name));
                drop_one(database, table, values, deletes_data, context)
            }),
            "drop_partitions_req" => arguments.to(|(request,)| self.drop_named_partitions(request).map(|all| (all,))),
            _ => return None,
        })
    }

    fn names(&self, table: &Table, choice: Choice, limit: Option<i16>) -> Result<Vec<String>> {
        let mut names = match choice {
            Choice::Values(values) => {
                let spec: Vec<_> =
                    values.into_iter().map(|value| Some(value).filter(|value| !value.is_empty())).collect();
                self.catalog.partition_names(table, &PartitionFilter::matching(&spec))?
            }
            Choice::Names(names) => {
                names.iter().map(|name| partition_name(&table.partition_keys, &partition_values(name))).collect()
            }
            Choice::Filter(text) => {
                let filter = Filter::parse(&text, &table.partition_keys)?;
                let names = self.catalog.partition_names(table, &filter.narrowing())?;
                names.into_iter().filter(|name| filter.accepts(&partition_values(name))).collect()
            }
        };
        names.truncate(limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX));
        Ok(names)
    }

    /// A client may send the columns once for all, or leave the whole descriptor to the table.
    fn received(
        &self,
        table: &Table,
        mut raws: Vec<hms::Partition>,
        columns: Option<Vec<hms::FieldSchema>>,
    ) -> Result<Vec<Partition>> {
        let columns = columns.unwrap_or_else(|| write_fields(&table.storage.columns));
        for storage in raws.iter_mut().filter_map(|raw| raw.storage.as_mut()).filter(|at| at.columns.is_empty()) {
            storage.columns.clone_from(&columns);
        }
        let like_table = Arc::new(table.storage.clone());
        let complete = |mut new: Partition| {
            let old = self.catalog.find_partition(table, &new.values)?;
            if *new.storage == Default::default() {
                new.storage = like_table.clone();
            }
            let known = old.as_ref().map_or(&table.storage, |old| &old.storage);
            self.check_schema_url(&new.storage.serde_properties, Some(&known.serde_properties))?;
            let default = table.location.as_ref().map(|top| top.join(&new.name(table)));
            let (create_time, column_statistics, location) = old
                .map_or((0, Default::default(), default), |old| (old.create_time, old.column_statistics, old.location));
            Ok(Partition {
                location: self.permitted(new.location.take(), location.as_ref())?,
                create_time,
                column_statistics,
                ..new
            })
        };
        read_partitions(&table.name, raws)?.into_iter().map(complete).collect()
    }

    /// Returns those that are new.
    fn add_partitions(&self, request: hms::AddPartitions) -> Result<Vec<hms::Partition>> {
        let table = self.table(&request.database, &request.table)?;
        let partitions = self.received(&table, request.partitions, request.columns)?;
        let mut names: Vec<_> = partitions.iter().map(|partition| partition.name(&table)).collect();
        let old: HashSet<_> =
            self.catalog.partitions_named(&table, &names)?.iter().map(|old| old.name(&table)).collect();
        names.retain(|name| !old.contains(name));
        self.catalog.add_partitions(&table, partitions, request.if_not_exists)?;
        Ok(served(&table, &self.catalog.partitions_named(&table, &names)?))
    }

    fn alter_partitions(&self, request: hms::AlterPartitions) -> Result<()> {
        let table = self.table(&request.database, &request.table)?;
        self.catalog.alter_partitions(&table, self.received(&table, request.partitions, request.columns)?)
    }

    fn rename_partition(
        &self,
        (database, table, old, new): (String, String, Vec<String>, hms::Partition),
    ) -> Result<()> {
        self.catalog.rename_partition(&self.table(&database, &table)?, &old, new.values)
    }

    fn exchange_partitions(
        &self,
        request: (Parameters, String, String, String, String),
    ) -> Result<Vec<hms::Partition>> {
        let (spec, from, to) = (request.0, self.table(&request.1, &request.2)?, self.table(&request.3, &request.4)?);
        let spec: Vec<_> = from.partition_keys.iter().map(|key| spec.get(&key.name).cloned()).collect();
        let names = self.catalog.partition_names(&from, &PartitionFilter::matching(&spec))?;
        self.catalog.exchange_partitions(&from, &to, &spec)?;
        Ok(served(&to, &self.catalog.partitions_named(&to, &names)?))
    }

    fn drop_named_partitions(&self, request: hms::DropPartitions) -> Result<Vec<hms::Partition>> {
        let table = self.table(&request.database, &request.table)?;
        let refusal = || {
            Error::Unsupported(
                "dropping partitions by an expression of Hive's, through the metastore service,".to_owned(),
            )
        };
        let names = self.names(&table, Choice::Names(request.choice.names.ok_or_else(refusal)?), None)?;
        let partitions = self.catalog.partitions_named(&table, &names)?;
        if partitions.len() < names.len() && !request.if_exists {
            return Err(Error::not_found(ObjectKind::Partition, format!("of {} that was to be dropped", table.name)));
        }
        self.drop_partitions(&table, &partitions, request.deletes_data, &request.context.unwrap_or_default())?;
        Ok(served(&table, &partitions))
    }

    fn drop_partitions(
        &self,
        table: &Table,
        partitions: &[Partition],
        deletes_data: bool,
        context: &hms::Context,
    ) -> Result<()> {
        if deletes_data {
            return self.catalog.drop_partitions(table, partitions, purges(context));
        }
        let locks = partitions.iter().map(|partition| Lock::data(table, &partition.values)).chain([Lock::keep(table)]);
        let drops =
            partitions.iter().map(|partition| Change::DropPartition { table: table.id, name: partition.name(table) });
        self.catalog.change_records(locks.collect(), || Ok(drops.collect()))
    }
}
