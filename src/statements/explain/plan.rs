//! A statement's plans, as text or JSON.

use std::sync::Arc;

use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use futures::TryStreamExt;
use hive_catalog::{Destination, StagedWrite, WriteId, WriteMode, WriteTarget};
use hive_dialect::ast::Statement;
use itertools::Itertools;
use serde_json::Value;

use super::Work;
use crate::Result;
use crate::engine::Engine;
use crate::session::StatementContext;
use crate::statements::write::{Write, Writes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Logical,
    Physical,
    /// Runs the queries, and shows what each node did.
    Measured,
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub detail: Detail,
    pub json: bool,
}

/// A heading and a plan.
type Section = (String, String);

pub(super) async fn show(cx: &StatementContext, statement: &Statement, work: &Work, style: Style) -> Result<String> {
    let sections = match work {
        Work::Query(plan) => vec![("Query".to_owned(), style.describe(&cx.engine([plan]).await?, plan).await?)],
        Work::Writes(writes) => style.describe_writes(cx, writes).await?,
        Work::Nothing => Vec::new(),
    };
    Ok(match (work, &sections[..]) {
        _ if style.json => format!("{{\"stages\":[{}]}}", sections.iter().map(as_json).join(",")),
        (Work::Nothing, _) if cx.uses_cluster() => format!("This statement runs no query. {}", whereabouts(statement)),
        (_, []) => "This statement runs no query.".to_owned(),
        (Work::Query(_), [(_, plan)]) => plan.clone(),
        _ => sections.iter().map(as_text).collect(),
    })
}

/// Where a statement that is no query runs, when there is a cluster.
fn whereabouts(statement: &Statement) -> &'static str {
    match statement {
        Statement::Load(load) if load.local => "It runs locally, on the coordinator, because the files are LOCAL.",
        _ => "It runs locally, on the coordinator. Only rows that it has to decode go through the cluster.",
    }
}

impl Style {
    async fn describe_writes(self, cx: &StatementContext, writes: &Writes) -> Result<Vec<Section>> {
        let (engine, spool) = writes.plan_source(cx).await?;
        let mut sections = Vec::new();
        if let (Some(source), Some(spool)) = (&writes.source, spool) {
            if self.detail == Detail::Measured {
                engine.fill(&spool).await?;
            }
            let plan = match self.detail {
                Detail::Logical => self.logical(&engine.state, source)?,
                _ => self.physical(&spool.source),
            };
            sections.push(("Shared source".to_owned(), plan));
        }
        for write in &writes.targets {
            let plan = match self.detail == Detail::Physical && !engine.is_local() {
                true => self.physical(&placed_write(cx, &engine, write).await?),
                false => self.describe(&engine, &write.rows).await?,
            };
            sections.push((heading(&write.target), plan));
        }
        Ok(sections)
    }

    async fn describe(self, engine: &Engine, plan: &LogicalPlan) -> Result<String> {
        if self.detail == Detail::Logical {
            return self.logical(&engine.state, plan);
        }
        let plan = engine.plan(plan).await?;
        if self.detail == Detail::Measured {
            execute_stream(plan.clone(), engine.state.task_ctx())?.try_for_each(|_| async { Ok(()) }).await?;
        }
        Ok(self.physical(&plan))
    }

    fn logical(self, state: &SessionState, plan: &LogicalPlan) -> Result<String> {
        let plan = state.optimize(plan)?;
        Ok(if self.json { plan.display_pg_json().to_string() } else { plan.display_indent().to_string() })
    }

    fn physical(self, plan: &Arc<dyn ExecutionPlan>) -> String {
        let display = match self.detail {
            Detail::Measured => DisplayableExecutionPlan::with_metrics(plan.as_ref()),
            _ => DisplayableExecutionPlan::new(plan.as_ref()),
        };
        if self.json { display.pgjson(false).to_string() } else { display.indent(false).to_string() }
    }
}

/// Shows where the files would be written. It never runs, so its staging and its write id are made up.
async fn placed_write(cx: &StatementContext, engine: &Engine, write: &Write) -> Result<Arc<dyn ExecutionPlan>> {
    let (staging, write_id) = (cx.warehouse.warehouse().root().clone(), Some(WriteId { id: 0, statement: 0 }));
    let staged = StagedWrite { target: write.target.clone(), staging, write_id };
    Ok(write.place(engine, write.plan(cx, engine, &staged).await?)?)
}

fn heading(target: &WriteTarget) -> String {
    match (&target.destination, target.mode) {
        (Destination::NewTable(table), _) => format!("Create {}", table.name),
        (Destination::Directory(location), _) => format!("Overwrite {location}"),
        (Destination::Table { table, .. }, WriteMode::Append) => format!("Insert into {}", table.name),
        (Destination::Table { table, .. }, WriteMode::Overwrite) => format!("Overwrite {}", table.name),
        (Destination::Table { table, .. }, WriteMode::Delete) => format!("Delete from {}", table.name),
    }
}

fn as_text((heading, plan): &Section) -> String {
    plan.lines().fold(format!("{heading}\n"), |text, line| text + "  " + line + "\n")
}

/// On one line, since clients read only the first row.
fn as_json((heading, plan): &Section) -> String {
    format!("{{\"name\":{},\"plan\":{}}}", Value::from(heading.as_str()), plan.lines().map(str::trim_start).join(""))
}
