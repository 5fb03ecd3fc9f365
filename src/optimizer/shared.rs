//! Computes once what a statement would compute several times, as it would a CTE that is used twice.
//!
//! Filters have been pushed down by the time this looks, so uses that want different rows are no longer equal, and
//! each keeps its own, smaller computation.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DataFusionError};
use datafusion::datasource::provider_as_source;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, TableType};
use datafusion::optimizer::{OptimizerConfig, OptimizerRule};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, TryFutureExt, TryStreamExt, stream};
use tokio::sync::OnceCell;

use super::lineage::select;
use super::{Plan, PlanResult, write_inner_plan};
use crate::async_method::async_method;
use crate::physical::Spool;

#[derive(Debug)]
pub(super) struct ShareRepeatedWork;

impl OptimizerRule for ShareRepeatedWork {
    fn name(&self) -> &str {
        "share_repeated_work"
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> PlanResult<Transformed<LogicalPlan>> {
        // The groups inside a repeated one are counted once, since they will run once.
        let mut uses: HashMap<LogicalPlan, usize> = HashMap::new();
        plan.apply_with_subqueries(|node| {
            if !is_worth_sharing(node) {
                return Ok(TreeNodeRecursion::Continue);
            }
            let count = uses.entry(node.clone()).or_default();
            *count += 1;
            Ok(if *count > 1 { TreeNodeRecursion::Jump } else { TreeNodeRecursion::Continue })
        })?;
        let mut scans = HashMap::new();
        for (repeated, _) in uses.into_iter().filter(|(_, count)| *count > 1) {
            if !repeated.exists(|node| Ok(node.contains_outer_reference()))? {
                scans.insert(repeated.clone(), shared_scan(repeated, config.alias_generator().next("shared"))?);
            }
        }
        if scans.is_empty() {
            return Ok(Transformed::no(plan));
        }
        plan.transform_down_with_subqueries(|node| match is_worth_sharing(&node).then(|| scans.get(&node)).flatten() {
            Some(scan) => Ok(Transformed::new(LogicalPlan::clone(scan), true, TreeNodeRecursion::Jump)),
            None => Ok(Transformed::no(node)),
        })
    }
}

/// Grouping costs much and leaves few rows to keep. A scan or a join is as quickly done again, with a runtime filter.
fn is_worth_sharing(node: &LogicalPlan) -> bool {
    matches!(node, LogicalPlan::Aggregate(_) | LogicalPlan::Window(_))
}

/// A plan with the columns of `repeated` that reads them from a table which runs it once.
pub(super) fn shared_scan(repeated: LogicalPlan, name: String) -> PlanResult<LogicalPlan> {
    let original = Arc::clone(repeated.schema());
    let numbered = original
        .fields()
        .iter()
        .enumerate()
        .map(|(index, field)| Field::clone(field).with_name(format!("{name}_{index}")));
    let schema = Arc::new(Schema::new(numbered.collect::<Vec<_>>()));
    let restored = original.iter().zip(schema.fields()).map(|((qualifier, field), own)| {
        Expr::Column(Column::new(Some(name.as_str()), own.name())).alias_qualified(qualifier.cloned(), field.name())
    });
    let table = SharedTable { name: name.clone(), plan: repeated, schema: Arc::clone(&schema), exec: OnceCell::new() };
    LogicalPlanBuilder::scan(name.as_str(), provider_as_source(Arc::new(table)), None)?.project(restored)?.build()
}

#[derive(Debug)]
struct SharedTable {
    name: String,
    plan: LogicalPlan,
    schema: SchemaRef,
    exec: OnceCell<Plan>,
}

impl TableProvider for SharedTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async_method! {
        fn scan<'a, 'b, 'c, 'd>(
            &'a self,
            state: &'b dyn Session,
            projection: Option<&'c Vec<usize>>,
            filters: &'d [Expr],
            limit: Option<usize>,
        ) -> PlanResult = plan_scan
    }
}

impl SharedTable {
    fn plan_scan<'a>(
        &'a self,
        state: &'a dyn Session,
        projection: Option<&'a Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> BoxFuture<'a, PlanResult> {
        Box::pin(async move {
            let exec = Arc::clone(self.exec.get_or_try_init(|| self.plan_source(state)).await?);
            projection.map_or(Ok(Arc::clone(&exec)), |fields| select(exec, fields))
        })
    }

    async fn plan_source(&self, state: &dyn Session) -> PlanResult {
        Ok(SharedExec::plan(&self.name, state.create_physical_plan(&self.plan).await?, &self.schema))
    }
}

/// Whichever use is polled carries it on, so one that is dropped harms no other.
type Filling = Shared<BoxFuture<'static, Result<(), Arc<DataFusionError>>>>;

/// Stands in a plan at each use. The first use that is polled runs the source.
#[derive(Debug)]
pub(crate) struct SharedExec {
    pub name: String,
    spool: Arc<Spool>,
    reader: Plan,
    filled: OnceLock<Filling>,
}

impl SharedExec {
    pub fn plan(name: &str, source: Plan, schema: &SchemaRef) -> Plan {
        let spool = Arc::new(Spool::new(source));
        let reader = Arc::clone(&spool).scan(schema);
        Arc::new(Self { name: name.to_owned(), spool, reader, filled: OnceLock::new() })
    }

    pub fn source(&self) -> &Plan {
        &self.spool.source
    }
}

impl DisplayAs for SharedExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "SharedExec: {}, computed once", self.name)?;
        write_inner_plan(f, self.source())
    }
}

impl ExecutionPlan for SharedExec {
    fn name(&self) -> &str {
        "SharedExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.reader.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> PlanResult {
        Ok(self)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let fill = || {
            let (spool, context) = (Arc::clone(&self.spool), Arc::clone(&context));
            async move { spool.fill(&context).await.map_err(Arc::new) }.boxed().shared()
        };
        let (filled, reader) = (self.filled.get_or_init(fill).clone(), Arc::clone(&self.reader));
        let rows = filled
            .map_err(DataFusionError::Shared)
            .and_then(move |()| async move { reader.execute(partition, context) });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), stream::once(rows).try_flatten())))
    }
}
