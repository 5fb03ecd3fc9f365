//! Runs each kind of statement.

mod analyze;
mod change;
pub(crate) mod compact;
mod concatenate;
pub(crate) mod ddl;
mod describe;
mod explain;
mod files;
mod insert;
mod json;
mod load;
mod msck;
mod partitions;
mod quoting;
mod report;
mod show;
mod transactions;
mod transfer;
pub(crate) mod write;

use hive_dialect::ast::{Ident, Query, Statement};

pub(crate) use show::function_names;

use crate::session::StatementContext;
use crate::{Error, Output, Result};

pub(crate) async fn run(cx: &StatementContext, statement: &Statement) -> Result<Output> {
    match statement {
        Statement::Query(query) => select(cx, query).await,
        Statement::Use(database) => use_database(cx, database),
        Statement::Explain(explain) => explain::run(cx, explain).await,
        Statement::Analyze(statement) => analyze::run(cx, statement).await,
        Statement::Concatenate(target) => concatenate::run(cx, target).await,
        Statement::Ddl(statement) => ddl::run(cx, statement),
        Statement::Show(statement) => show::run(cx, statement),
        Statement::Describe(statement) => describe::run(cx, statement),
        Statement::Load(statement) => load::run(cx, statement).await,
        Statement::Msck(statement) => msck::run(cx, statement),
        Statement::Export(statement) => transfer::export(cx, statement).await,
        Statement::Import(statement) => transfer::import(cx, statement),
        Statement::Transaction(statement) => transactions::run(cx, statement).await,
        _ => match writes_of(cx, statement)? {
            Some(writes) => writes.run(cx).await,
            None => Err(Error::internal("nothing runs this kind of statement")),
        },
    }
}

/// What a statement writes, if it is one that writes a query's rows.
pub(crate) fn writes_of(cx: &StatementContext, statement: &Statement) -> Result<Option<write::Writes>> {
    let writes = match statement {
        Statement::Insert(insert) => insert::single(cx, insert),
        Statement::MultiInsert(inserts) => insert::multiple(cx, inserts),
        Statement::Update(update) => {
            change::plan(cx, "UPDATE", &update.table, |resolver| resolver.resolve_update(update))
        }
        Statement::Delete(delete) => {
            change::plan(cx, "DELETE", &delete.table, |resolver| resolver.resolve_delete(delete))
        }
        Statement::Merge(merge) => change::plan(cx, "MERGE", &merge.table, |resolver| resolver.resolve_merge(merge)),
        Statement::CreateTableAs { table, query } => ddl::create_as::table(cx, table, query),
        Statement::CreateMaterializedView(view) => ddl::create_as::materialized_view(cx, view),
        Statement::RebuildMaterializedView(name) => ddl::create_as::rebuild(cx, name),
        _ => return Ok(None),
    };
    writes.map(Some)
}

async fn select(cx: &StatementContext, query: &Query) -> Result<Output> {
    let query = cx.resolve_query(query)?;
    Ok(Output::query(cx.engine([&query.plan]).await?, query))
}

fn use_database(cx: &StatementContext, name: &Ident) -> Result<Output> {
    let database = ddl::find_database(cx, name)?;
    cx.session.choices().database = database.name;
    Ok(Output::none())
}
