//! Hands the keys that a hash join has found on its small side to the scans of its other side.
//!
//! A scan then skips the partitions, stripes and rows that cannot match. The join drops those rows anyway, so the
//! filter may pass through any node that treats each key's rows apart from the others: projections, groups, windows,
//! unions, and further joins, where it also crosses to the keys of their other side.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::{DynamicFilterPhysicalExpr, lit};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::union::{InterleaveExec, UnionExec};
use hive_catalog::scan::ScanNode;

use super::lineage::{Join, as_column, column, grouping_keys, is_row_by_row, source_of, substitute};
use super::{Options, Plan, PlanResult};

/// How many nodes down a filter is carried. It keeps planning linear in the number of joins.
const DEEPEST: usize = 48;

pub(super) fn rewrite(plan: Plan, options: &Options) -> PlanResult {
    if !options.runtime_filters {
        return Ok(plan);
    }
    // From the top, so that each scan gets the filter of its nearest join last.
    plan.transform_down(|node| Ok(with_filter(&node)?.map_or(Transformed::no(node), Transformed::yes))).data()
}

/// DataFusion's filters find no bounds for a map, and drop a struct with a NULL field, which the join would match.
pub(super) fn has_nested_key(node: &Plan) -> bool {
    let Some(join) = node.downcast_ref::<HashJoinExec>() else { return false };
    join.on().iter().any(|(key, _)| key.data_type(&join.left().schema()).is_ok_and(|ty| ty.is_nested()))
}

pub(crate) fn with_filter(node: &Plan) -> PlanResult<Option<Plan>> {
    if has_nested_key(node) {
        return Ok(None);
    }
    let drops_unmatched = |join: &&HashJoinExec| join.join_type().on_lr_is_preserved().1 && !join.null_aware;
    let Some(join) = node.downcast_ref::<HashJoinExec>().filter(drops_unmatched) else { return Ok(None) };
    let keys: Vec<_> = join.on().iter().map(|(_, key)| Arc::clone(key)).collect();
    let filter = Arc::new(DynamicFilterPhysicalExpr::new(keys.clone(), lit(true)));
    let probe = push(join.right(), keys, &(Arc::clone(&filter) as PhysicalExprRef), DEEPEST)?;
    if Arc::ptr_eq(&probe, join.right()) {
        return Ok(None);
    }
    let join = join.builder().with_new_children(vec![Arc::clone(join.left()), probe])?.build()?;
    Ok(Some(Arc::new(join.with_dynamic_filter_expr(filter)?)))
}

/// `keys` are the filter's keys over the output of `plan`. Returns `plan` itself if no scan takes the filter.
fn push(plan: &Plan, keys: Vec<PhysicalExprRef>, filter: &PhysicalExprRef, depth: usize) -> PlanResult {
    if depth == 0 || plan.fetch().is_some() || keys.iter().any(is_volatile) {
        return Ok(Arc::clone(plan));
    }
    if let Some(scan) = ScanNode::of(plan.as_ref()) {
        return scan.with_hint(Arc::clone(filter).with_new_children(keys)?);
    }
    let below = keys_below(plan, &keys)?;
    let inputs = plan.children().into_iter().enumerate().map(|(index, input)| match below.get(index) {
        Some(Some(keys)) => push(input, keys.clone(), filter, depth - 1),
        _ => Ok(Arc::clone(input)),
    });
    replace_children_if_necessary(Arc::clone(plan), inputs.collect::<PlanResult<_>>()?)
}

/// For each input of `plan`, the keys by which it may be filtered.
fn keys_below(plan: &Plan, keys: &[PhysicalExprRef]) -> PlanResult<Vec<Option<Vec<PhysicalExprRef>>>> {
    let through = |source: &dyn Fn(usize) -> Option<PhysicalExprRef>| -> PlanResult<Option<Vec<_>>> {
        keys.iter().map(|key| substitute(key, source)).collect()
    };
    if plan.is::<UnionExec>() || plan.is::<InterleaveExec>() {
        return plan.children().into_iter().map(|input| through(&|field| Some(column(input, field)))).collect();
    }
    if let Some(join) = Join::of(plan).filter(|join| !join.is_null_aware) {
        let source = |side: usize, field: usize| {
            let (own, index) = join.output[field].filter(|&(own, _)| join.never_pads(own))?;
            let key = column(join.sides[own], index);
            if own == side { Some(key) } else { join.partner(own, &key).cloned() }
        };
        return (0..2).map(|side| through(&|field| source(side, field))).collect();
    }
    let is_allowed = |source: &PhysicalExprRef| match grouping_keys(plan) {
        Some(groups) => groups
            .iter()
            .any(|group| group == source || as_column(group).is_some_and(|index| as_column(source) == Some(index))),
        None => is_row_by_row(plan),
    };
    let uses_columns = keys.iter().any(|key| !collect_columns(key).is_empty());
    Ok(vec![through(&|field| source_of(plan, field).filter(is_allowed))?.filter(|_| uses_columns)])
}
