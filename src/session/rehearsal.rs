//! Sessions that try statements without touching any data.
//!
//! A rehearsal has a scratch warehouse with the real one's definitions and no rows. Every path that a statement names is
//! moved under the scratch directory, so DDL simply runs. Queries are planned, and never executed.

use std::sync::Arc;

use hive_catalog::{Database, Location, Manifest, Table, Transaction, Warehouse};
use hive_dialect::ast::{CreateTable, Ddl, ObjectName, Statement};
use tempfile::TempDir;

use super::unknowns::{UnknownTables, Unknowns};
use super::{Shared, StatementContext, state};
use crate::statements::write::Writes;
use crate::{ErrorKind, HiveOptions, HiveSession, Output, Result, statements};

#[derive(Debug)]
pub(crate) struct Scratch(TempDir, UnknownTables);

impl Scratch {
    pub(super) fn unknowns(&self) -> Unknowns {
        Unknowns::new(self.1.clone())
    }

    /// The stand-in for a place outside.
    pub fn stand_in(&self, location: &Location) -> Result<Location> {
        let outside = Location::from_path(self.0.path())?.join("outside");
        Ok(if outside.contains(location) {
            location.clone()
        } else {
            outside.join(location.authority()).join(location.path())
        })
    }
}

impl HiveSession {
    /// A session that says whether each statement would run, and follows DDL, but reads and changes no data.
    pub fn rehearsal(options: HiveOptions) -> Result<Self> {
        let (variables, user, real) = Shared::prepare(&options)?;
        let scratch = Scratch(tempfile::Builder::new().prefix("hive-check-").tempdir()?, UnknownTables::default());
        let warehouse =
            Warehouse::open(&Location::from_path(&scratch.0.path().join("warehouse"))?, &Default::default())?;
        let settings = variables.settings.values().clone();
        let host = state::bare_context(&variables.settings)?;
        let session = Self::new(Shared::new(warehouse, variables, user, options, Some(Arc::new(scratch))), host);
        if Warehouse::may_exist(&real, &settings) {
            copy_definitions(
                &Warehouse::open(&real, &settings)?.session().begin(Default::default())?,
                &session.snapshot()?,
            )?;
        }
        Ok(session)
    }
}

fn copy_definitions(real: &Transaction, scratch: &Transaction) -> Result<()> {
    for name in real.database_names()? {
        if scratch.find_database(&name)?.is_none() {
            scratch.create_database(Database { name: name.clone(), ..Database::default() })?;
        }
        real.functions(&name)?.into_iter().try_for_each(|function| scratch.create_function(function))?;
        real.tables(&name)?
            .into_iter()
            .try_for_each(|table| scratch.create_table(Table { location: None, ..table }))?;
    }
    Ok(())
}

pub(super) async fn run(cx: &StatementContext, statement: &Statement) -> Result<Output> {
    let created = created_by(statement).map(|(name, is_new)| (cx.table_name(name), is_new));
    // Whether a name is taken, or a partition is there, depends on what has run before.
    if let Some((name, true)) = &created
        && let Some(taken) = cx.warehouse.find_table(name)?
    {
        cx.warehouse.drop_table(&taken, true)?;
    }
    match cx.unknowns.judge(cx, created.map(|(name, _)| name), rehearse(cx, statement).await) {
        Err(error) if error.kind != ErrorKind::PartitionNotFound => Err(error),
        _ => Ok(Output::none()),
    }
}

/// The table or view that the statement creates, and whether its name must be free.
fn created_by(statement: &Statement) -> Option<(&ObjectName, bool)> {
    fn named(table: &CreateTable) -> Option<(&ObjectName, bool)> {
        Some((&table.name, !table.if_not_exists && !table.temporary))
    }
    match statement {
        Statement::CreateTableAs { table, .. } => named(table),
        Statement::CreateMaterializedView(view) => named(&view.table),
        Statement::Ddl(ddl) => match ddl.as_ref() {
            Ddl::CreateTable(table) => named(table),
            Ddl::CreateView(view) => Some((&view.name, !view.if_not_exists)),
            _ => None,
        },
        _ => None,
    }
}

async fn rehearse(cx: &StatementContext, statement: &Statement) -> Result<()> {
    match statement {
        Statement::Query(query) => {
            let plan = cx.resolve_query(query)?.plan;
            cx.state_for([&plan])?.create_physical_plan(&plan).await?;
        }
        Statement::Explain(explain) if let Statement::Query(query) = &explain.statement => {
            _ = cx.resolve_query(query)?
        }
        Statement::Explain(explain) => _ = statements::writes_of(cx, &explain.statement)?,
        Statement::Load(load) => _ = (cx.table(&load.target.table)?, cx.location_if(load.local, &load.path)?),
        Statement::Import(import) => _ = cx.location(&import.path)?,
        Statement::Ddl(ddl)
            if let Ddl::CreateDatabase(create) = ddl.as_ref()
                && cx.warehouse.find_database(&create.name.name)?.is_some() => {}
        _ => match statements::writes_of(cx, statement)? {
            Some(writes) => write_nothing(cx, writes).await?,
            None => _ = statements::run(cx, statement).await?,
        },
    }
    Ok(())
}

/// Plans the writes, and commits them without rows, which makes the tables and partitions that they name.
async fn write_nothing(cx: &StatementContext, writes: Writes) -> Result<()> {
    let (engine, _) = writes.plan_source(cx).await?;
    for write in &writes.targets {
        engine.plan(&write.rows).await?;
    }
    let staged = cx.warehouse.prepare_writes(writes.targets.into_iter().map(|write| write.target).collect())?;
    Ok(cx.warehouse.commit(staged.into_iter().map(|write| Manifest { write, files: Vec::new() }).collect())?)
}
