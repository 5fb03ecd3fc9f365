//! Statements that change metadata. Each builds the new objects, and hands them to the warehouse in one atomic call.

mod alter;
mod columns;
mod constraints;
pub(super) mod create_as;
mod database;
mod drop;
mod function;
pub(crate) mod storage;
mod table;
mod view;

use hive_catalog::{Table, TableKind};
use hive_dialect::ast::{Ddl, ObjectKind, Span};

pub(super) use database::find as find_database;
pub(super) use function::is_hidden as is_hidden_function;

use crate::commands::resources;
use crate::session::StatementContext;
use crate::{Output, Result};

pub(super) fn run(cx: &StatementContext, statement: &Ddl) -> Result<Output> {
    match statement {
        Ddl::CreateDatabase(create) => database::create(cx, create),
        Ddl::AlterDatabase { name, change } => database::alter(cx, name, change),
        Ddl::DropDatabase { name, if_exists, cascade } => database::drop(cx, name, *if_exists, *cascade),
        Ddl::CreateTable(create) => table::create(cx, create),
        Ddl::CreateView(create) => view::create(cx, create),
        Ddl::AlterTable(statement) => alter::run(cx, statement),
        Ddl::DropTable { kind, name, if_exists, purge } => drop::table(cx, *kind, name, *if_exists, *purge),
        Ddl::Truncate { target, force } => drop::truncate(cx, target, *force),
        Ddl::CreateMacro(create) => function::create_macro(cx, create),
        Ddl::DropMacro { name, if_exists } => function::drop_temporary(cx, &name.name, *if_exists, name.span),
        Ddl::CreateFunction(create) => function::create(cx, create),
        Ddl::DropFunction { name, temporary: true, if_exists } => {
            function::drop_temporary(cx, &name.to_string(), *if_exists, name.span)
        }
        Ddl::DropFunction { name, temporary: false, if_exists } => function::drop(cx, name, *if_exists),
        // Every statement reads the metastore's functions afresh, but not the jars that were fetched for them.
        Ddl::ReloadFunctions => {
            resources::forget_copies(&cx.session);
            Ok(())
        }
    }?;
    Ok(Output::none())
}

/// Passes over the error that IF NOT EXISTS is there for, so that two statements can race to create one object.
fn unless_exists(if_not_exists: bool, created: hive_catalog::Result<()>) -> Result<()> {
    match created {
        Err(hive_catalog::Error::AlreadyExists { .. }) if if_not_exists => Ok(()),
        other => Ok(other?),
    }
}

/// Whether DROP may find nothing. By default Hive allows that even without IF EXISTS.
fn may_be_absent(cx: &StatementContext, if_exists: bool) -> bool {
    if_exists || cx.flag("hive.exec.drop.ignorenonexistent")
}

fn kind_of(table: &Table) -> ObjectKind {
    match table.kind {
        TableKind::Managed | TableKind::External => ObjectKind::Table,
        TableKind::View => ObjectKind::View,
        TableKind::MaterializedView => ObjectKind::MaterializedView,
    }
}

/// For example "d.v is a view; use DROP VIEW".
fn wrong_kind(table: &Table, verb: &str) -> String {
    let noun = match kind_of(table) {
        ObjectKind::Table => "table",
        ObjectKind::View => "view",
        ObjectKind::MaterializedView => "materialized view",
    };
    format!("{} is a {noun}; use {verb} {}", table.name, noun.to_uppercase())
}

/// `text`, which starts at byte `offset` of its statement, with each span replaced. The spans are in order.
fn splice(text: &str, offset: usize, replacements: impl IntoIterator<Item = (Span, String)>) -> String {
    let (mut spliced, mut copied) = (String::new(), 0);
    for (span, replacement) in replacements {
        if let Some(between) = span.start.checked_sub(offset).and_then(|start| text.get(copied..start)) {
            spliced.extend([between, &replacement]);
            copied = span.end - offset;
        }
    }
    spliced + text.get(copied..).unwrap_or_default()
}
