//! A source that is read once for several plans.
//!
//! The optimizer sees each plan alone, so the columns and rows that none of them wants are removed here.

use std::collections::HashSet;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, ScalarValue};
use datafusion::logical_expr::utils::disjunction;
use datafusion::logical_expr::{Expr, LogicalPlan, lit};
use itertools::Itertools;

use crate::Result;
use crate::nodes::{SharedPlan, SharedScan, plan_of};
use crate::resolver::{Resolver, plan};

/// A statement has only one shared source.
const ID: usize = 0;

pub(super) fn shared_scan(source: &LogicalPlan) -> LogicalPlan {
    plan_of(SharedScan { id: ID, schema: source.schema().clone() })
}

fn is_shared_scan(node: &LogicalPlan) -> bool {
    matches!(node, LogicalPlan::Extension(extension) if extension.node.as_any().is::<SharedScan>())
}

impl Resolver<'_> {
    /// Narrows `source`, and makes the readers' scans match it.
    pub(super) fn share(&self, source: LogicalPlan, readers: Vec<&mut LogicalPlan>) -> Result<SharedPlan> {
        let mut demand = Demand::default();
        for reader in &readers {
            reader.apply(|node| demand.note(node))?;
        }
        let schema = source.schema().clone();
        let wanted = schema.columns().into_iter().filter(|id| demand.columns.contains(id)).map(Expr::Column).collect();
        let filter =
            disjunction(demand.filters.iter().unique().cloned()).filter(|_| demand.filters.len() == demand.scans);
        let plan = plan::project(self.filter(source, filter.into_iter().collect())?, wanted)?;
        self.check_strict(&plan)?;

        let scan = plan::project(shared_scan(&plan), with_placeholders(&schema, &demand.columns)?)?;
        for reader in readers {
            let replace =
                |node| Ok(if is_shared_scan(&node) { Transformed::yes(scan.clone()) } else { Transformed::no(node) });
            *reader = reader.clone().transform_up(replace)?.data;
        }
        Ok(SharedPlan { id: ID, plan })
    }
}

#[derive(Default)]
struct Demand {
    columns: HashSet<Column>,
    scans: usize,
    /// Those that stand directly on a scan.
    filters: Vec<Expr>,
}

impl Demand {
    fn note(&mut self, node: &LogicalPlan) -> datafusion::common::Result<TreeNodeRecursion> {
        self.scans += usize::from(is_shared_scan(node));
        if let LogicalPlan::Filter(filter) = node
            && is_shared_scan(&filter.input)
        {
            self.filters.push(filter.predicate.clone());
        }
        node.apply_expressions(|expr| {
            // A projection lists a bare column only to pass it along: outputs are always aliased.
            if !matches!((node, expr), (LogicalPlan::Projection(_), Expr::Column(_))) {
                self.columns.extend(expr.column_refs().into_iter().cloned());
            }
            Ok(TreeNodeRecursion::Continue)
        })
    }
}

/// Every field of `schema`, with NULL for those that are only passed along.
fn with_placeholders(schema: &DFSchema, wanted: &HashSet<Column>) -> Result<Vec<Expr>> {
    let mut exprs = Vec::new();
    for (id, field) in schema.columns().into_iter().zip(schema.fields()) {
        exprs.push(match wanted.contains(&id) {
            true => Expr::Column(id),
            false => plan::aliased(lit(ScalarValue::try_from(field.data_type())?), &id),
        });
    }
    Ok(exprs)
}
