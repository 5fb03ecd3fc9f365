//! A stage, and the plan nodes that join stages to each other and to the coordinator.

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, internal_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{LexOrdering, PhysicalExprRef};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, PlanProperties, collect,
};
use futures::{TryStreamExt, stream};
use hive_catalog::write::WriteOrder;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::program::Measures;
use super::{Coordinator, Finished, Plan, PlanResult, display, job, received};

pub(super) struct Stage {
    /// Counts from one in each statement.
    pub number: usize,
    /// A task runs one of its partitions.
    pub plan: Plan,
    pub output: Output,
    pub coordinator: Arc<Coordinator>,
    /// What its tasks did, and each node by its address.
    pub measures: Mutex<Option<Measures>>,
    /// Only the last stage of a job has one.
    result: OnceCell<Result<Arc<Finished>, Arc<DataFusionError>>>,
}

/// What a task does with its rows.
pub(super) enum Output {
    Rows,
    /// Routes them into so many shares.
    Routed(Route, usize),
    /// Writes them, and yields the manifest.
    Files {
        order: Arc<WriteOrder>,
        writers: Plan,
        shares_partitions: bool,
    },
}

pub(super) enum Route {
    Hash(Vec<PhysicalExprRef>),
    /// The expression gives the number of the share.
    Numbered(PhysicalExprRef),
    /// Each batch goes to the next share.
    InTurn,
    /// To the task that writes their file. A partition without buckets is written in so many pieces.
    ToWriters {
        order: Arc<WriteOrder>,
        pieces: usize,
    },
}

impl Stage {
    pub fn new(coordinator: &Arc<Coordinator>, plan: Plan, output: Output) -> Arc<Self> {
        let (number, coordinator) = (coordinator.next_stage_number(), Arc::clone(coordinator));
        Arc::new(Self { number, plan, output, coordinator, measures: Mutex::default(), result: OnceCell::new() })
    }

    pub fn tasks(&self) -> usize {
        self.plan.output_partitioning().partition_count()
    }

    /// Runs the job that ends in this stage, unless it has run.
    pub async fn finished(self: &Arc<Self>, context: &Arc<TaskContext>) -> PlanResult<Arc<Finished>> {
        let run = || async { job::run(self, context).await.map(Arc::new).map_err(Arc::new) };
        self.result.get_or_init(run).await.clone().map_err(DataFusionError::Shared)
    }

    pub fn result(&self) -> PlanResult<&Finished> {
        match self.result.get() {
            Some(Ok(finished)) => Ok(finished),
            _ => internal_err!("stage {} is read before it has run", self.number),
        }
    }
}

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stage {}", self.number)
    }
}

/// What one partition of a [`ReceiveExec`] yields of its stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// One share from every task.
    Share,
    /// The rows of every task.
    All,
    /// The rows of the task with the same number.
    Own,
}

/// The rows of a stage. In another stage it is an input. On the coordinator it runs the job, and fetches them.
#[derive(Debug, Clone)]
pub(super) struct ReceiveExec {
    pub stage: Arc<Stage>,
    pub reading: Reading,
    /// The order in which each task gives its rows, if it is to be kept.
    pub merge: Option<LexOrdering>,
    /// Whether the stage ends a job of its own, so that any number of plans can read it.
    pub is_kept: bool,
    /// Whether the rows are so few that the coordinator may work on them.
    pub is_few: bool,
    pub properties: Arc<PlanProperties>,
}

impl ReceiveExec {
    pub fn new(stage: Arc<Stage>, reading: Reading, properties: Arc<PlanProperties>) -> Self {
        Self { stage, reading, merge: None, is_kept: false, is_few: false, properties }
    }
}

impl DisplayAs for ReceiveExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        display::job(self, f)
    }
}

impl ExecutionPlan for ReceiveExec {
    fn name(&self) -> &str {
        "ClusterExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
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

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> PlanResult<Plan> {
        Ok(self)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let Self { stage, reading, merge, .. } = self.clone();
        let schema = self.schema();
        let rows = async move {
            let finished = stage.finished(&context).await?;
            let blocks = match reading {
                Reading::Own => vec![finished.blocks[partition].clone()],
                Reading::All => finished.blocks.clone(),
                Reading::Share => return internal_err!("the coordinator reads no shares"),
            };
            let rows = received::rows(stage.coordinator.cluster.blocks(), blocks, schema, merge, context)?;
            Ok(rows.inspect_ok(move |_| _ = &finished))
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), stream::once(rows).try_flatten())))
    }
}

/// Passes its input on, with something to say about it.
#[derive(Debug)]
pub(super) struct RemarkExec {
    pub input: Plan,
    pub remark: Remark,
}

#[derive(Debug, Clone)]
pub(super) enum Remark {
    /// The input runs on the coordinator, for these reasons.
    Local(Vec<String>),
    /// The input needs the values of scalar subqueries, which the coordinator gets by running this before the job.
    After(Arc<Subqueries>),
}

#[derive(Debug)]
pub(super) struct Subqueries {
    /// DataFusion's node for them, over no rows.
    pub plan: Plan,
    outcome: OnceCell<Result<(), Arc<DataFusionError>>>,
}

impl Subqueries {
    pub fn new(plan: Plan) -> Arc<Self> {
        Arc::new(Self { plan, outcome: OnceCell::new() })
    }

    pub async fn run(&self, context: &Arc<TaskContext>) -> PlanResult<()> {
        let run = || async { collect(Arc::clone(&self.plan), Arc::clone(context)).await.map(drop).map_err(Arc::new) };
        self.outcome.get_or_init(run).await.clone().map_err(DataFusionError::Shared)
    }
}

impl DisplayAs for RemarkExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        display::remark(&self.remark, f)
    }
}

impl ExecutionPlan for RemarkExec {
    fn name(&self) -> &str {
        match self.remark {
            Remark::Local(_) => "CoordinatorExec",
            Remark::After(_) => "AfterSubqueriesExec",
        }
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Plan>) -> PlanResult<Plan> {
        Ok(Arc::new(Self { input: inputs.swap_remove(0), remark: self.remark.clone() }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let Remark::After(subqueries) = self.remark.clone() else { return self.input.execute(partition, context) };
        let input = Arc::clone(&self.input);
        let rows = async move { subqueries.run(&context).await.and_then(|()| input.execute(partition, context)) };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), stream::once(rows).try_flatten())))
    }
}
