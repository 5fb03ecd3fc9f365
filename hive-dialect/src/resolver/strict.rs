//! The queries that `hive.mapred.mode=strict` and the `hive.strict.checks.*` settings forbid.

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::logical_expr::{LogicalPlan, TableScan};
use datafusion::optimizer::{Optimizer, OptimizerContext};

use super::Resolver;
use crate::{Error, Result, ast};

const CARTESIAN: &str = "hive.strict.checks.cartesian.product";
const NO_LIMIT: &str = "hive.strict.checks.orderby.no.limit";
const NO_ORDER: &str = "hive.strict.checks.offset.no.orderby";
const NO_PARTITION_FILTER: &str = "hive.strict.checks.no.partition.filter";

impl Resolver<'_> {
    fn checks(&self, check: &str) -> bool {
        match self.context.setting("hive.mapred.mode").filter(|mode| !mode.is_empty()) {
            Some(mode) => mode == "strict",
            None => self.context.flag(check, false),
        }
    }

    fn forbid(&self, check: &str, what: &str) -> Result<()> {
        match self.checks(check) {
            true => Err(Error::unplaced(format!(
                "strict mode forbids {what}; to allow it, set hive.mapred.mode=nonstrict, or leave that unset and \
                 set {check}=false"
            ))),
            false => Ok(()),
        }
    }

    pub(super) fn check_strict_order(&self, query: &ast::Query) -> Result<()> {
        match (query.order_by.first(), query.limit) {
            (Some(key), None) => self.forbid(NO_LIMIT, "ORDER BY without LIMIT").map_err(|e| e.or_at(key.expr.span)),
            (None, Some(limit)) if limit.offset > 0 => self.forbid(NO_ORDER, "OFFSET without ORDER BY"),
            _ => Ok(()),
        }
    }

    /// Which conditions reach a join or a scan is only known once they have been pushed down.
    pub(super) fn check_strict(&self, plan: &LogicalPlan) -> Result<()> {
        if !self.checks(CARTESIAN) && !self.checks(NO_PARTITION_FILTER) {
            return Ok(());
        }
        let mut outcome = Ok(());
        Optimizer::new().optimize(plan.clone(), &OptimizerContext::new(), |_, _| ())?.apply_with_subqueries(
            |node| {
                outcome = self.check_strict_node(node);
                Ok(if outcome.is_ok() { TreeNodeRecursion::Continue } else { TreeNodeRecursion::Stop })
            },
        )?;
        outcome
    }

    fn check_strict_node(&self, node: &LogicalPlan) -> Result<()> {
        let has_many_rows = |side: &LogicalPlan| side.max_rows().is_none_or(|rows| rows > 1);
        match node {
            LogicalPlan::Join(join) if join.on.is_empty() && node.inputs().into_iter().all(has_many_rows) => {
                self.forbid(CARTESIAN, "a Cartesian product, which is a join without an equality")
            }
            LogicalPlan::TableScan(scan) => self.check_partition_filter(scan),
            _ => Ok(()),
        }
    }

    fn check_partition_filter(&self, scan: &TableScan) -> Result<()> {
        let scanned = self.scanned.borrow();
        let Some(table) = scanned.get(&scan.table_name) else { return Ok(()) };
        let mut filtered = scan.filters.iter().flat_map(|filter| filter.column_refs());
        let keys = &table.partition_keys;
        if keys.is_empty() || filtered.any(|column| keys.iter().any(|key| key.name == column.name)) {
            return Ok(());
        }
        self.forbid(NO_PARTITION_FILTER, &format!("reading {} with no filter on a partition key", table.full_name()))
    }
}
