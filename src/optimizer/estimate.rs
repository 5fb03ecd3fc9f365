//! Estimates the rows of a plan and the values of its columns, from what its scans say.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::JoinType;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};
use datafusion::physical_plan::union::{InterleaveExec, UnionExec};
use datafusion::physical_plan::unnest::UnnestExec;
use hive_catalog::scan::{ColumnEstimate, ScanNode};

use super::Plan;
use super::buckets::PerBucketExec;
use super::first_row::FirstRowExec;
use super::lineage::{Join, as_column, column, source_of};
use super::selectivity::{self, Values, joined_rows, matched_share};
use super::shared::SharedExec;

/// The rows of a source that tells nothing of itself.
const UNKNOWN_ROWS: f64 = 1e6;
const GUESSED_VALUE_BYTES: f64 = 40.0;
const LONG_ROW_BYTES: f64 = 4096.0;
const ELEMENTS_PER_ARRAY: f64 = 4.0;
/// With more groups, the first step of an aggregate may see too few repeats at its start, and pass all rows on.
pub(super) const ALWAYS_MERGED_GROUPS: f64 = 180_000.0;

/// Remembers what it has worked out, by the address of the node, which it keeps alive.
#[derive(Default)]
pub(crate) struct Estimator {
    rows: RefCell<HashMap<*const (), (Plan, f64)>>,
    columns: RefCell<HashMap<(*const (), usize), Values>>,
}

impl Estimator {
    /// At least one.
    pub fn rows(&self, plan: &Plan) -> f64 {
        let address = Arc::as_ptr(plan).cast();
        if let Some(&(_, rows)) = self.rows.borrow().get(&address) {
            return rows;
        }
        let rows = self.count(plan).min(plan.fetch().map_or(1e30, |fetch| fetch as f64)).max(1.0);
        self.rows.borrow_mut().insert(address, (Arc::clone(plan), rows));
        rows
    }

    /// The values of an expression over the output of `plan`.
    pub(super) fn values(&self, plan: &Plan, expr: &PhysicalExprRef) -> Values {
        let columns = collect_columns(expr).into_iter().map(|column| self.column(plan, column.index()));
        columns.reduce(Values::combined).unwrap_or(Values::unique(1.0)).within(self.rows(plan))
    }

    /// How many different combinations of `keys` there are in the output of `plan`.
    pub fn groups(&self, plan: &Plan, keys: &[PhysicalExprRef]) -> f64 {
        let rows = self.rows(plan);
        // Stops at the number of rows, since each further key costs a look into a file.
        keys.iter()
            .fold(1.0, |groups, key| if groups < rows { groups * self.values(plan, key).distinct } else { groups })
            .min(rows)
    }

    /// About how many bytes so many rows of `plan` take in memory. Strings and nested values are looked at only if
    /// long ones could bring that to `limit`.
    pub fn bytes(&self, plan: &Plan, rows: f64, limit: f64) -> f64 {
        let measured = |field| (rows * LONG_ROW_BYTES > limit).then(|| self.column(plan, field).bytes)?;
        let schema = plan.schema();
        let widths = schema.fields().iter().map(|field| field.data_type().primitive_width().map(|width| width as f64));
        rows * widths
            .enumerate()
            .map(|(field, width)| width.or_else(|| measured(field)).unwrap_or(GUESSED_VALUE_BYTES))
            .sum::<f64>()
    }

    fn count(&self, plan: &Plan) -> f64 {
        if let Some(scan) = ScanNode::of(plan.as_ref()) {
            return scan.estimate_rows().passing;
        }
        if let Some(join) = Join::of(plan) {
            return self.join_rows(&join);
        }
        let Some(input) = first_input(plan) else {
            let statistics = StatisticsContext::new().compute(plan.as_ref(), &StatisticsArgs::new()).ok();
            return statistics.and_then(|it| it.num_rows.get_value().copied()).map_or(UNKNOWN_ROWS, |rows| rows as f64);
        };
        if let Some(filter) = plan.downcast_ref::<FilterExec>() {
            self.rows(input) * selectivity::of(filter.predicate(), &|expr| self.values(input, expr).distinct)
        } else if let Some(aggregate) = plan.downcast_ref::<AggregateExec>() {
            self.aggregate_rows(aggregate)
        } else if let Some(first_row) = plan.downcast_ref::<FirstRowExec>() {
            self.groups(input, &first_row.keys)
        } else if is_union(plan) {
            plan.children().into_iter().map(|input| self.rows(input)).sum()
        } else {
            self.rows(input) * if plan.is::<UnnestExec>() { ELEMENTS_PER_ARRAY } else { 1.0 }
        }
    }

    fn aggregate_rows(&self, aggregate: &AggregateExec) -> f64 {
        let (input, groups) = (aggregate.input(), aggregate.group_expr());
        let count = self.groups(input, &groups.input_exprs()) * (groups.groups().len().max(1) as f64).sqrt();
        let may_give_up = *aggregate.mode() == AggregateMode::Partial && count > ALWAYS_MERGED_GROUPS;
        if may_give_up && groups.is_single() { self.rows(input) } else { count }
    }

    fn join_rows(&self, join: &Join) -> f64 {
        let [left, right] = join.sides.map(|side| self.rows(side));
        let keys: Vec<_> =
            join.on.iter().map(|(l, r)| [self.values(join.sides[0], l), self.values(join.sides[1], r)]).collect();
        let residual = join.filter.map_or(1.0, |filter| selectivity::of_unknown_columns(filter.expression()));
        let inner = joined_rows([left, right], &keys) * residual;
        let matched = |side: usize| matched_share(side, &keys) * residual;
        match join.kind {
            JoinType::Inner => inner,
            JoinType::Left => inner.max(left),
            JoinType::Right => inner.max(right),
            JoinType::Full => inner.max(left).max(right),
            JoinType::LeftSemi => left * matched(0),
            JoinType::RightSemi => right * matched(1),
            JoinType::LeftAnti => left * selectivity::unmatched(matched(0)),
            JoinType::RightAnti => right * selectivity::unmatched(matched(1)),
            JoinType::LeftMark => left,
            JoinType::RightMark => right,
        }
    }

    fn column(&self, plan: &Plan, field: usize) -> Values {
        let (rows, key) = (self.rows(plan), (Arc::as_ptr(plan).cast(), field));
        if let Some(&values) = self.columns.borrow().get(&key) {
            return values;
        }
        let values = self.trace(plan, field).unwrap_or(Values::unique(rows)).within(rows);
        self.columns.borrow_mut().insert(key, values);
        values
    }

    fn trace(&self, plan: &Plan, field: usize) -> Option<Values> {
        if let Some(scan) = ScanNode::of(plan.as_ref()) {
            let rows = scan.estimate_rows();
            let ColumnEstimate { distinct, bytes } = scan.estimate_column(field);
            let values = Values { domain: distinct, distinct, table_rows: rows.stored, bytes };
            return Some(values.thinned(rows.stored, rows.passing));
        }
        if let Some(join) = Join::of(plan) {
            let (side, index) = join.output[field]?;
            let own = self.column(join.sides[side], index);
            let must_match = matches!(join.kind, JoinType::Inner | JoinType::LeftSemi | JoinType::RightSemi);
            return Some(match join.partner(side, &column(join.sides[side], index)).filter(|_| must_match) {
                Some(partner) => own.matched_with(self.values(join.sides[1 - side], partner)),
                None => own.thinned(self.rows(join.sides[side]), self.rows(plan)),
            });
        }
        let input = first_input(plan)?;
        if is_union(plan) {
            return plan.children().into_iter().map(|input| self.column(input, field)).reduce(Values::united);
        }
        let Some(source) = source_of(plan, field) else {
            return (input.schema() == plan.schema()).then(|| self.column(input, field));
        };
        let values = as_column(&source).map_or_else(|| self.values(input, &source), |index| self.column(input, index));
        Some(if plan.is::<FilterExec>() { values.thinned(self.rows(input), self.rows(plan)) } else { values })
    }
}

fn first_input(plan: &Plan) -> Option<&Plan> {
    let shared = plan.downcast_ref::<SharedExec>().map(SharedExec::source);
    shared
        .or_else(|| plan.downcast_ref::<PerBucketExec>().map(PerBucketExec::whole))
        .or_else(|| plan.children().first().copied())
}

fn is_union(plan: &Plan) -> bool {
    plan.is::<UnionExec>() || plan.is::<InterleaveExec>()
}
