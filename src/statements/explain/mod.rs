//! EXPLAIN shows the plan that would run, or the objects that it would read and write. It never writes.

mod objects;
mod plan;

use datafusion::logical_expr::LogicalPlan;
use hive_dialect::ast::{Explain, ExplainOption as O, Statement};

use super::write::Writes;
use crate::session::StatementContext;
use crate::{Error, Output, Result};
use objects::Objects;
use plan::{Detail, Style};

/// What a statement would run.
enum Work {
    Query(LogicalPlan),
    Writes(Writes),
    Nothing,
}

pub(super) async fn run(cx: &StatementContext, Explain { options, statement }: &Explain) -> Result<Output> {
    let has = |option| options.contains(&option);
    if has(O::Ast) || has(O::Rewrite) {
        return Err(Error::unsupported("EXPLAIN AST or REWRITE, which show the trees of Hive's own parser,"));
    }
    let work = match statement {
        Statement::Query(query) => Work::Query(cx.resolve_query(query)?.plan),
        statement => super::writes_of(cx, statement)?.map_or(Work::Nothing, Work::Writes),
    };
    // EXTENDED, DEBUG and VECTORIZATION add nothing: the physical plan is whole, and all of it is vectorized.
    let detail = if has(O::Analyze) || has(O::Reoptimization) {
        Detail::Measured
    } else if has(O::Logical) || has(O::Cbo) {
        Detail::Logical
    } else {
        Detail::Physical
    };
    let (style, objects) = (Style { detail, json: has(O::Formatted) }, || Objects::of(cx, statement, &work));
    let text = if has(O::Dependency) {
        objects()?.dependencies()
    } else if has(O::Authorization) {
        objects()?.authorization(&cx.call.user, style.json)
    } else if has(O::Locks) {
        objects()?.locks(style.json)
    } else if has(O::Ddl) {
        let definitions = objects()?.definitions();
        definitions + &plan::show(cx, statement, &work, style).await?
    } else {
        plan::show(cx, statement, &work, style).await?
    };
    Ok(Output::lines("Explain", text.lines().map(str::to_owned)))
}
