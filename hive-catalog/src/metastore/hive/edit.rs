//! The calls that change Hive's metastore. Each is atomic there, and most can be taken back.

use base64::prelude::{BASE64_STANDARD, Engine};
use hive_thrift::Wire;
use hive_thrift::metastore::{self as hms, Fault, Parameters};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::calls::{capabilities, name_of};
use super::client::{Client, Release};
use super::connection::{Failure, Reply, found};
use crate::TableName;

/// The parameter of a table or partition that names the last of our commits to change it.
pub(super) const STAMP: &str = "datafusion.hive.commit";

/// One of Hive's objects in JSON, with the fields that we do not know.
#[derive(Debug, Clone)]
pub(super) struct Raw<T>(pub T);

impl<T: Wire> Serialize for Raw<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(self.0.to_bytes()))
    }
}

impl<'de, T: Wire> Deserialize<'de> for Raw<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)?;
        T::from_bytes(&bytes).map(Self).map_err(serde::de::Error::custom)
    }
}

/// Some partitions of a table, and their names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Page {
    pub table: TableName,
    pub names: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Edit {
    CreateDatabase(Raw<hms::Database>),
    AlterDatabase(Raw<hms::Database>),
    /// With all that is in it.
    DropDatabase(String),
    CreateFunction(Raw<hms::Function>),
    DropFunction {
        database: String,
        name: String,
    },
    CreateTable(Box<Raw<hms::CreateTable>>),
    AlterTable {
        old: Box<Raw<hms::Table>>,
        new: Box<Raw<hms::Table>>,
    },
    DropTable {
        name: TableName,
        create_time: i32,
    },
    Constraint {
        is_added: bool,
        table: TableName,
        name: String,
        rows: Raw<hms::Constraints>,
    },
    AddPartitions(Page, Raw<Vec<hms::Partition>>),
    AlterPartitions {
        page: Page,
        old: Raw<Vec<hms::Partition>>,
        new: Raw<Vec<hms::Partition>>,
    },
    DropPartitions(Page),
    SetStatistics(Raw<hms::Statistics>),
    RaiseWriteId(TableName, i64),
    CommitTransaction(i64),
}

/// We have counted the files already.
fn context() -> hms::Context {
    hms::Context { properties: [("DO_NOT_UPDATE_STATS".to_owned(), "true".to_owned())].into() }
}

fn bears(parameters: &Parameters, stamp: &str) -> bool {
    parameters.get(STAMP).is_some_and(|own| own == stamp)
}

impl Edit {
    /// The metastore is never asked to remove files: they are in our trash.
    pub fn make(&self, client: &Client) -> Reply<()> {
        match self {
            Self::CreateDatabase(Raw(database)) => client.tell("create_database", &(database.clone(),)),
            Self::AlterDatabase(Raw(new)) => client.tell("alter_database", &(new.name.clone(), new.clone())),
            Self::DropDatabase(name) => client.tell("drop_database", &(name.clone(), false, true)),
            Self::CreateFunction(Raw(function)) => client.tell("create_function", &(function.clone(),)),
            Self::DropFunction { database, name } => client.tell("drop_function", &(database.clone(), name.clone())),
            Self::CreateTable(request) => client.create_table(request.0.clone()),
            Self::AlterTable { old, new } => client.alter_table(name_of(&old.0), new.0.clone()),
            Self::DropTable { name, .. } => client.drop_table(name.clone()),
            Self::Constraint { is_added, table, name, rows } => client.set_constraint(*is_added, table, name, &rows.0),
            Self::AddPartitions(Page { table, .. }, Raw(partitions)) => {
                let (database, table, partitions) = (table.database.clone(), table.name.clone(), partitions.clone());
                let request = hms::AddPartitions { database, table, partitions, ..Default::default() };
                client.tell("add_partitions_req", &(hms::AddPartitions { needs_result: Some(false), ..request },))
            }
            Self::AlterPartitions { page, new, .. } => client.alter_partitions(page.table.clone(), new.0.clone()),
            Self::DropPartitions(page) => client.drop_partitions(page.clone()),
            Self::SetStatistics(Raw(statistics)) => match statistics.subject.is_table {
                true => client.tell("update_table_column_statistics", &(statistics.clone(),)),
                false => client.tell("update_partition_column_statistics", &(statistics.clone(),)),
            },
            Self::RaiseWriteId(table, id) => client.raise_write_id(table, *id),
            Self::CommitTransaction(id) => client.tell("commit_txn", &((*id,),)),
        }
    }

    /// Whether [`was_made`](Self::was_made) can tell.
    pub fn leaves_a_trace(&self) -> bool {
        !matches!(
            self,
            Self::AlterDatabase(_) | Self::Constraint { .. } | Self::SetStatistics(_) | Self::RaiseWriteId(..)
        )
    }

    pub fn was_made(&self, client: &Client, stamp: &str) -> Reply<bool> {
        let has_stamped = |table| Ok(client.table(&name_of(table))?.is_some_and(|now| bears(&now.parameters, stamp)));
        let first = |page: &Page| client.partitions(&page.table, page.names.get(..1).unwrap_or_default());
        match self {
            Self::CreateDatabase(Raw(database)) => Ok(client.database(&database.name)?.is_some()),
            Self::DropDatabase(name) => Ok(client.database(name)?.is_none()),
            Self::CreateFunction(Raw(new)) => Ok(client.function(&new.database, &new.name)?.is_some()),
            Self::DropFunction { database, name } => Ok(client.function(database, name)?.is_none()),
            Self::CreateTable(request) => has_stamped(&request.0.table),
            Self::AlterTable { new, .. } => has_stamped(&new.0),
            Self::DropTable { name, create_time } => {
                Ok(client.table(name)?.is_none_or(|now| now.create_time != *create_time))
            }
            Self::AddPartitions(page, _) | Self::AlterPartitions { page, .. } => {
                Ok(first(page)?.iter().any(|now| bears(&now.parameters, stamp)))
            }
            Self::DropPartitions(page) => Ok(first(page)?.is_empty()),
            Self::CommitTransaction(id) => Ok(client.transaction_list()?.has_committed(*id)),
            _ => Ok(false),
        }
    }

    /// Makes a call that may have been made before, unless somebody has since changed what it would replace.
    pub fn make_again(&self, client: &Client, stamp: &str) -> Reply<()> {
        if self.was_made(client, stamp)? {
            return Ok(());
        }
        let is_unchanged = match self {
            Self::AlterTable { old, .. } => client.table(&name_of(&old.0))?.as_ref() == Some(&old.0),
            Self::AlterPartitions { page, old: Raw(old), .. } => {
                let now = client.partitions(&page.table, &page.names)?;
                now.len() == old.len() && now.iter().all(|partition| old.contains(partition))
            }
            _ => true,
        };
        let changed = || Failure::Refused(Fault::NoSuchObject, "another program has changed the table".to_owned());
        match if is_unchanged { self.make(client) } else { Err(changed()) } {
            // The first call may have been on its way all the time.
            Err(Failure::Refused(..)) if self.was_made(client, stamp)? => Ok(()),
            outcome => outcome,
        }
    }

    /// Does nothing unless it was made. What cannot be taken back comes last in a plan.
    pub fn take_back(&self, client: &Client, stamp: &str) -> Reply<()> {
        match self {
            Self::CreateTable(request) if self.was_made(client, stamp)? => client.drop_table(name_of(&request.0.table)),
            Self::AlterTable { old, new } if self.was_made(client, stamp)? => {
                client.alter_table(name_of(&new.0), old.0.clone())
            }
            Self::AddPartitions(page, _) if self.was_made(client, stamp)? => client.drop_partitions(page.clone()),
            Self::AlterPartitions { page, old, .. } if self.was_made(client, stamp)? => {
                client.alter_partitions(page.table.clone(), old.0.clone())
            }
            Self::Constraint { is_added, table, name, rows } => {
                match client.set_constraint(!is_added, table, name, &rows.0) {
                    Err(Failure::Refused(..) | Failure::UnknownMethod(_)) => Ok(()),
                    outcome => outcome,
                }
            }
            _ => Ok(()),
        }
    }
}

impl Client {
    fn create_table(&self, request: hms::CreateTable) -> Reply<()> {
        if self.release == Release::Four {
            let request = hms::CreateTable { context: Some(context()), capabilities: capabilities(), ..request };
            return self.tell("create_table_req", &(request,));
        }
        let (table, all) = request.into_parts();
        let arguments = (table, all.primary_keys, all.foreign_keys, all.unique, all.not_null, all.defaults, all.checks);
        self.tell("create_table_with_constraints", &arguments)
    }

    fn alter_table(&self, TableName { database, name }: TableName, table: hms::Table) -> Reply<()> {
        self.tell("alter_table_with_environment_context", &(database, name, table, context()))
    }

    fn drop_table(&self, TableName { database, name }: TableName) -> Reply<()> {
        found(self.tell::<()>("drop_table", &(database, name, false))).map(drop)
    }

    fn alter_partitions(&self, TableName { database, name }: TableName, partitions: Vec<hms::Partition>) -> Reply<()> {
        self.tell("alter_partitions_with_environment_context", &(database, name, partitions, context()))
    }

    fn drop_partitions(&self, Page { table: TableName { database, name }, names }: Page) -> Reply<()> {
        let choice = hms::PartitionChoice { names: Some(names), expressions: None };
        let request = hms::DropPartitions { database, table: name, choice, if_exists: true, ..Default::default() };
        self.tell("drop_partitions_req", &(hms::DropPartitions { needs_result: Some(false), ..request },))
    }

    fn set_constraint(&self, is_added: bool, table: &TableName, name: &str, rows: &hms::Constraints) -> Reply<()> {
        let rows = rows.clone();
        match () {
            () if !is_added => {
                self.tell("drop_constraint", &((table.database.clone(), table.name.clone(), name.to_owned()),))
            }
            () if !rows.primary_keys.is_empty() => self.tell("add_primary_key", &((rows.primary_keys,),)),
            () if !rows.foreign_keys.is_empty() => self.tell("add_foreign_key", &((rows.foreign_keys,),)),
            () if !rows.unique.is_empty() => self.tell("add_unique_constraint", &((rows.unique,),)),
            () if !rows.not_null.is_empty() => self.tell("add_not_null_constraint", &((rows.not_null,),)),
            () if !rows.defaults.is_empty() => self.tell("add_default_constraint", &((rows.defaults,),)),
            () => self.tell("add_check_constraint", &((rows.checks,),)),
        }
    }
}
