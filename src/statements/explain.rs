//! EXPLAIN shows the plan that would run. EXPLAIN ANALYZE runs its queries, but never writes.

use std::sync::Arc;

use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use futures::TryStreamExt;
use hive_catalog::{Destination, WriteMode, WriteTarget};
use hive_dialect::ast::{Explain, ExplainOption, Statement};

use super::write::Writes;
use crate::session::StatementContext;
use crate::{Error, Output, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Logical,
    Physical,
    Measured,
}

pub(super) async fn run(cx: &StatementContext, explain: &Explain) -> Result<Output> {
    let detail = detail(&explain.options)?;
    let text = match &explain.statement {
        Statement::Query(query) => {
            let plan = cx.resolve_query(query)?.plan;
            describe(&cx.state_for([&plan])?, &plan, detail).await?
        }
        statement => match super::writes_of(cx, statement)? {
            Some(writes) => describe_writes(cx, &writes, detail).await?,
            None => "This statement runs no query.".to_owned(),
        },
    };
    Ok(Output::lines("Explain", text.lines().map(str::to_owned)))
}

fn detail(options: &[ExplainOption]) -> Result<Detail> {
    use ExplainOption as O;
    options.iter().try_fold(Detail::Physical, |detail, option| match option {
        O::Analyze => Ok(Detail::Measured),
        O::Logical | O::Cbo => Ok(Detail::Logical),
        // The physical plan is already whole, and all of it is vectorized.
        O::Extended | O::Vectorization => Ok(detail),
        other => Err(Error::unsupported(format!("EXPLAIN {}", format!("{other:?}").to_uppercase()))),
    })
}

async fn describe_writes(cx: &StatementContext, writes: &Writes, detail: Detail) -> Result<String> {
    let (state, spool) = writes.plan_source(cx).await?;
    let mut text = String::new();
    if let (Some(source), Some(spool)) = (&writes.source, spool) {
        if detail == Detail::Measured {
            spool.fill(&state.task_ctx()).await?;
        }
        let plan = if detail == Detail::Logical { logical(&state, source)? } else { physical(&spool.source, detail) };
        text += &section("Shared source", &plan);
    }
    for write in &writes.targets {
        text += &section(&heading(&write.target), &describe(&state, &write.rows, detail).await?);
    }
    Ok(text)
}

async fn describe(state: &SessionState, plan: &LogicalPlan, detail: Detail) -> Result<String> {
    if detail == Detail::Logical {
        return logical(state, plan);
    }
    let plan = state.create_physical_plan(plan).await?;
    if detail == Detail::Measured {
        execute_stream(plan.clone(), state.task_ctx())?.try_for_each(|_| async { Ok(()) }).await?;
    }
    Ok(physical(&plan, detail))
}

fn logical(state: &SessionState, plan: &LogicalPlan) -> Result<String> {
    Ok(state.optimize(plan)?.display_indent().to_string())
}

fn physical(plan: &Arc<dyn ExecutionPlan>, detail: Detail) -> String {
    let display =
        if detail == Detail::Measured { DisplayableExecutionPlan::with_metrics } else { DisplayableExecutionPlan::new };
    display(plan.as_ref()).indent(false).to_string()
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

fn section(heading: &str, plan: &str) -> String {
    plan.lines().fold(format!("{heading}\n"), |text, line| text + "  " + line + "\n")
}
