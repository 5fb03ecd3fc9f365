//! Turns a tree over a join graph back into a plan. Each join yields only the columns that are needed above it.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::datatypes::Schema;
use datafusion::common::{JoinSide, JoinType, internal_datafusion_err};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExprRef, conjunction_opt};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::utils::{ColumnIndex, JoinFilter};
use datafusion::physical_plan::joins::{HashJoinExecBuilder, NestedLoopJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;

use super::graph::{Graph, Term, covers, equality};
use super::search::{Tree, is_first_met};
use crate::optimizer::lineage::{KeyPair, column, substitute};
use crate::optimizer::{Plan, PlanResult};

/// A plan, and the graph's number for each of its columns.
struct Part {
    plan: Plan,
    columns: Vec<usize>,
}

/// One join, in the graph's numbers.
struct Step {
    kind: JoinType,
    on: Vec<KeyPair>,
    filter: Option<PhysicalExprRef>,
}

pub(super) fn plan(graph: &Graph, tree: &Tree, schema: &Schema) -> PlanResult {
    let whole = part(graph, tree, graph.output.iter().copied().collect())?;
    let named = graph
        .output
        .iter()
        .zip(schema.fields())
        .map(|(&number, field)| Ok((whole.bind(&graph.column(number))?, field.name().clone())));
    Ok(Arc::new(ProjectionExec::try_new(named.collect::<PlanResult<Vec<_>>>()?, Arc::clone(&whole.plan))?))
}

#[recursive::recursive]
fn part(graph: &Graph, tree: &Tree, wanted: BTreeSet<usize>) -> PlanResult<Part> {
    let Some([left, right]) = &tree.sides else { return relation(graph, tree) };
    let step = step(graph, left, right);
    let used = step.on.iter().flat_map(|(left, right)| [left, right]).chain(&step.filter).flat_map(collect_columns);
    let needed: BTreeSet<usize> = used.map(|column| column.index()).chain(wanted.iter().copied()).collect();
    let (left, right) = (part(graph, left, needed.clone())?, part(graph, right, needed)?);

    let all: Vec<usize> =
        left.columns.iter().chain(right.columns.iter().filter(|_| step.kind == JoinType::Inner)).copied().collect();
    let projection: Vec<usize> = (0..all.len()).filter(|&index| wanted.contains(&all[index])).collect();
    let columns = projection.iter().map(|&index| all[index]).collect();
    let filter = step.filter.map(|filter| join_filter(&filter, [&left, &right])).transpose()?;
    if step.on.is_empty() {
        let join = NestedLoopJoinExec::try_new(left.plan, right.plan, filter, &step.kind, Some(projection))?;
        return Ok(Part { plan: Arc::new(join), columns });
    }
    let on = step.on.iter().map(|(l, r)| Ok((left.bind(l)?, right.bind(r)?))).collect::<PlanResult<_>>()?;
    let join = HashJoinExecBuilder::new(left.plan, right.plan, on, step.kind)
        .with_filter(filter)
        .with_projection(Some(projection));
    Ok(Part { plan: join.build_exec()?, columns })
}

fn relation(graph: &Graph, tree: &Tree) -> PlanResult<Part> {
    let relation = &graph.relations[tree.set.trailing_zeros() as usize];
    let columns = (relation.first_column..).take(relation.plan.schema().fields().len()).collect();
    let mut part = Part { plan: Arc::clone(&relation.plan), columns };
    let own = graph.conditions.iter().filter(|condition| condition.uses == tree.set);
    if let Some(predicate) = conjunction_opt(own.map(|condition| Arc::clone(&condition.expr))) {
        part.plan = Arc::new(FilterExec::try_new(part.bind(&predicate)?, part.plan)?);
    }
    Ok(part)
}

fn step(graph: &Graph, left: &Tree, right: &Tree) -> Step {
    if let Some(test) =
        graph.relations[right.set.trailing_zeros() as usize].test.as_ref().filter(|_| right.sides.is_none())
    {
        return Step { kind: test.kind, on: test.on.clone(), filter: test.filter.clone() };
    }
    let (mut on, mut conditions) = (Vec::new(), graph.conditions.clone());
    for class in &graph.classes {
        match (representative(class, left), representative(class, right), &class[..]) {
            (Some(left), Some(right), _) => on.push((Arc::clone(&left.expr), Arc::clone(&right.expr))),
            // A term that uses both sides can be no key.
            (_, _, [first, second]) => conditions.push(equality(first, second)),
            _ => {}
        }
    }
    let met = conditions.into_iter().filter(|condition| is_first_met(condition.uses, [left.set, right.set]));
    Step { kind: JoinType::Inner, on, filter: conjunction_opt(met.map(|condition| condition.expr)) }
}

/// The terms of a class are equal within a tree, so one stands for all: that of the larger side, which streams.
fn representative<'a>(class: &'a [Term], tree: &Tree) -> Option<&'a Term> {
    let own = class.iter().find(|term| covers(tree.set, term.uses))?;
    let Some([left, right]) = &tree.sides else { return Some(own) };
    let (larger, smaller) = if left.rows >= right.rows { (left, right) } else { (right, left) };
    representative(class, larger).or_else(|| representative(class, smaller)).or(Some(own))
}

impl Part {
    fn position(&self, number: usize) -> Option<usize> {
        self.columns.iter().position(|&own| own == number)
    }

    fn bind(&self, expr: &PhysicalExprRef) -> PlanResult<PhysicalExprRef> {
        substitute(expr, |number| Some(column(&self.plan, self.position(number)?)))?.ok_or_else(|| lost(expr))
    }
}

fn join_filter(filter: &PhysicalExprRef, sides: [&Part; 2]) -> PlanResult<JoinFilter> {
    let (mut numbers, mut indexes, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    let used: BTreeSet<usize> = collect_columns(filter).iter().map(Column::index).collect();
    for (part, side) in sides.into_iter().zip([JoinSide::Left, JoinSide::Right]) {
        for (index, &number) in part.columns.iter().enumerate().filter(|(_, number)| used.contains(number)) {
            numbers.push(number);
            indexes.push(ColumnIndex { index, side });
            fields.push(part.plan.schema().field(index).clone());
        }
    }
    let place = |number: usize| {
        let index = numbers.iter().position(|&own| own == number)?;
        Some(Arc::new(Column::new(fields[index].name(), index)) as PhysicalExprRef)
    };
    let expression = substitute(filter, place)?.ok_or_else(|| lost(filter))?;
    Ok(JoinFilter::new(expression, indexes, Arc::new(Schema::new(fields))))
}

fn lost(expr: &PhysicalExprRef) -> datafusion::common::DataFusionError {
    internal_datafusion_err!("reordering joins lost a column of {expr}")
}
