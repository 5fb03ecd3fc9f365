//! Merges buckets that are sorted by the join's keys, so that neither side is held in memory.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::SortOptions;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{exec_err, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{LexOrdering, PhysicalExprRef, PhysicalSortExpr};
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, PlanProperties, apply_expression_roots,
};
use futures::StreamExt;
use hive_catalog::is_sorted;
use hive_catalog::scan::ScanNode;

use crate::optimizer::estimate::Estimator;
use crate::optimizer::joins::merge_join;
use crate::optimizer::lineage::{as_column, is_row_by_row, source_of};
use crate::optimizer::{Plan, PlanResult};

/// A side with so many times fewer rows is better hashed, so that its keys filter the other's scan.
const LOPSIDED: f64 = 20.0;

/// `plan` is to be run for each of `count` buckets.
pub(super) fn merge_joins(plan: Plan, count: u32, estimator: &Estimator) -> PlanResult {
    let replace = |node: Plan| {
        let Some(join) = node.downcast_ref::<HashJoinExec>() else { return Ok(Transformed::no(node)) };
        let rows = [join.left(), join.right()].map(|side| estimator.rows(side));
        if rows[0].max(rows[1]) > rows[0].min(rows[1]) * LOPSIDED {
            return Ok(Transformed::no(node));
        }
        let (left_keys, right_keys): (Vec<_>, Vec<_>) = join.on().iter().cloned().unzip();
        let (Some(left), Some(right)) =
            (order_of(join.left(), &left_keys, count), order_of(join.right(), &right_keys, count))
        else {
            return Ok(Transformed::no(node));
        };
        if left.1 != right.1 {
            return Ok(Transformed::no(node));
        }
        let order = left.1.clone();
        let sides = vec![
            StoredOrderExec::plan(join.left(), left_keys, left)?,
            StoredOrderExec::plan(join.right(), right_keys, right)?,
        ];
        merge_join(&join.builder().with_new_children(sides)?.build()?, order).map(Transformed::yes)
    };
    plan.transform_up(replace).data()
}

/// The table that `plan` reads, and the direction of each key, if each of its buckets comes sorted by `keys`.
fn order_of(plan: &Plan, keys: &[PhysicalExprRef], count: u32) -> Option<(String, Vec<SortOptions>)> {
    let fields: Vec<usize> = keys.iter().map(as_column).collect::<Option<_>>()?;
    let Some(scan) = ScanNode::of(plan.as_ref()) else {
        let below: Vec<_> = fields.into_iter().map(|field| source_of(plan, field)).collect::<Option<_>>()?;
        return is_row_by_row(plan).then(|| order_of(plan.children()[0], &below, count))?;
    };
    let (layout, columns) = (scan.declared_layout()?, scan.columns());
    let (sorted, order): (Vec<usize>, Vec<SortOptions>) = layout.sorted_by.get(..fields.len())?.iter().copied().unzip();
    let is_by_keys = fields.iter().map(|&field| columns[field]).eq(sorted);
    (is_by_keys && layout.count == count && scan.has_sorted_buckets(&layout))
        .then(|| (scan.table_scan().table().name.to_string(), order))
}

/// Tells DataFusion the order that a table declares, and fails if its rows are not in it: a merge would lose some.
#[derive(Debug)]
pub(crate) struct StoredOrderExec {
    input: Plan,
    pub table: String,
    pub ordering: LexOrdering,
    properties: Arc<PlanProperties>,
}

impl StoredOrderExec {
    fn plan(input: &Plan, keys: Vec<PhysicalExprRef>, (table, order): (String, Vec<SortOptions>)) -> PlanResult {
        let ordering =
            LexOrdering::new(keys.into_iter().zip(order).map(|(key, options)| PhysicalSortExpr::new(key, options)));
        Ok(Self::over(
            Arc::clone(input),
            table,
            ordering.ok_or_else(|| internal_datafusion_err!("a join has no keys"))?,
        ))
    }

    pub fn over(input: Plan, table: String, ordering: LexOrdering) -> Plan {
        let mut equivalences = input.equivalence_properties().clone();
        equivalences.add_ordering(ordering.clone());
        let properties = Arc::new(input.properties().as_ref().clone().with_eq_properties(equivalences));
        Arc::new(Self { input, table, ordering, properties })
    }
}

impl DisplayAs for StoredOrderExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "StoredOrderExec: [{}]", self.ordering)
    }
}

impl ExecutionPlan for StoredOrderExec {
    fn name(&self) -> &str {
        "StoredOrderExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        f: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        apply_expression_roots(self.ordering.iter().map(|sort| &sort.expr), f)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> PlanResult {
        Ok(Self::over(Arc::clone(&children[0]), self.table.clone(), self.ordering.clone()))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let (table, ordering) = (self.table.clone(), self.ordering.clone());
        let order: Vec<SortOptions> = ordering.iter().map(|sort| sort.options).collect();
        let mut last: Vec<ArrayRef> = Vec::new();
        let mut check = move |batch: RecordBatch| {
            let Some(end) = batch.num_rows().checked_sub(1) else { return Ok(batch) };
            let keys = ordering
                .iter()
                .map(|sort| sort.expr.evaluate(&batch)?.into_array(end + 1))
                .collect::<PlanResult<Vec<_>>>()?;
            let seam =
                last.iter().zip(&keys).map(|(last, keys)| arrow::compute::concat(&[last.as_ref(), &keys.slice(0, 1)]));
            if !is_sorted(&keys, &order)? || !is_sorted(&seam.collect::<Result<Vec<_>, _>>()?, &order)? {
                return exec_err!(
                    "the files of {table} are not in the order of its SORTED BY; overwrite the table with itself, or set \
                     hive.auto.convert.sortmerge.join=false"
                );
            }
            last = keys.iter().map(|key| key.slice(end, 1)).collect();
            Ok(batch)
        };
        let rows = self.input.execute(partition, context)?.map(move |batch| check(batch?));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows)))
    }
}
