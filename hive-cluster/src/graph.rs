//! A job in the shape of a plan, from which Ballista's planner makes the same stages.
//!
//! ```text
//! StageExec                     one for each stage, with its program and tickets
//!   DataSourceExec              the numbers of its tasks, of which Ballista leaves one for each task
//!   CoalescePartitionsExec      an input that every task reads whole
//!     StageExec
//!   UnionExec                   an input of which some tasks read a share each, between two empty fillers
//!     DataSourceExec
//!     RepartitionExec
//!       StageExec
//!     DataSourceExec
//! ```
//!
//! The real plans stay out of its sight. It would choose other joins, part their filters from their scans, and drop
//! the exchanges of DISTRIBUTE BY.

use std::fmt;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, LazyLock};

use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef, UInt32Type};
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, internal_datafusion_err, internal_err};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{Distribution, EquivalenceProperties, PhysicalExprRef};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements, Partitioning,
    PlanProperties,
};
use datafusion_hive::cluster::{Input, Job, StageOrder, pack, unpack};
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::ledger::Run;
use crate::protocol::VERSION;

type Plan = Arc<dyn ExecutionPlan>;

static SCHEMA: LazyLock<SchemaRef> =
    LazyLock::new(|| Arc::new(Schema::new(vec![Field::new("task", DataType::UInt32, false)])));

/// What an executor is sent.
#[derive(Serialize, Deserialize)]
pub(crate) struct TaskOrder {
    pub version: String,
    /// The stage's index in the job.
    pub stage: usize,
    pub run: Run,
    pub program: ByteBuf,
    pub ticket: ByteBuf,
    pub shares: Option<usize>,
    /// It has been sent before, and may not run twice.
    pub is_forbidden_repeat: bool,
}

#[derive(Clone)]
pub(crate) enum Content {
    /// On the scheduler: the index, the stage, and how often each task has been sent.
    Stage(usize, Arc<StageOrder>, Arc<[AtomicU16]>),
    /// On an executor.
    Task(Arc<TaskOrder>),
}

pub(crate) struct StageExec {
    pub content: Content,
    /// The numbers of the tasks, and then the inputs.
    children: Vec<Plan>,
    /// For each input, whether it is read whole.
    is_whole: Vec<bool>,
    properties: Arc<PlanProperties>,
}

pub(crate) fn plan(Job(stages): Job) -> Result<Plan> {
    let mut planned: Vec<(Plan, Option<usize>)> = Vec::new();
    for (index, stage) in stages.into_iter().enumerate() {
        let tasks = stage.tickets.len();
        let number =
            |task| Ok(vec![RecordBatch::try_new(Arc::clone(&SCHEMA), vec![Arc::new(UInt32Array::from(vec![task]))])?]);
        let mut children = vec![memory(&(0..tasks as u32).map(number).collect::<Result<Vec<_>>>()?)?];
        for &Input { stage: source, first_reader } in &stage.inputs {
            children.push(match (planned.get(source).cloned(), first_reader) {
                (Some((source, None)), None) => Arc::new(CoalescePartitionsExec::new(source)),
                (Some((source, Some(shares))), Some(first)) if first + shares <= tasks => {
                    shared(source, shares, first, tasks)?
                }
                _ => return internal_err!("an input of stage {index} does not fit it"),
            });
        }
        let (is_whole, shares) =
            (stage.inputs.iter().map(|input| input.first_reader.is_none()).collect(), stage.shares);
        let sent = (0..tasks).map(|_| AtomicU16::new(0)).collect();
        planned.push((StageExec::plan(Content::Stage(index, Arc::new(stage), sent), children, is_whole), shares));
    }
    Ok(planned.pop().ok_or_else(|| internal_datafusion_err!("a job has no stage"))?.0)
}

fn memory(partitions: &[Vec<RecordBatch>]) -> Result<Plan> {
    Ok(MemorySourceConfig::try_new_exec(partitions, Arc::clone(&SCHEMA), None)?)
}

/// Has a partition for each of `tasks`, of which those from `first` on are the shares of `source`.
fn shared(source: Plan, shares: usize, first: usize, tasks: usize) -> Result<Plan> {
    let key: PhysicalExprRef = Arc::new(Column::new("task", 0));
    let exchange: Plan = Arc::new(RepartitionExec::try_new(source, Partitioning::Hash(vec![key], shares))?);
    let filler = |count: usize| (count > 0).then(|| memory(&vec![Vec::new(); count])).transpose();
    let parts = [filler(first)?, Some(exchange), filler(tasks - first - shares)?];
    UnionExec::try_new(parts.into_iter().flatten().collect())
}

impl StageExec {
    fn plan(content: Content, children: Vec<Plan>, is_whole: Vec<bool>) -> Plan {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(Arc::clone(&SCHEMA)),
            Partitioning::UnknownPartitioning(
                children.first().map_or(0, |tasks| tasks.output_partitioning().partition_count()),
            ),
            EmissionType::Final,
            Boundedness::Bounded,
        );
        Arc::new(Self { content, children, is_whole, properties: Arc::new(properties) })
    }

    pub fn inputs(&self) -> &[Plan] {
        self.children.get(1..).unwrap_or_default()
    }

    /// The number that is left once Ballista has narrowed the stage to one task.
    fn task(&self) -> Option<usize> {
        let source = self.children.first()?.downcast_ref::<DataSourceExec>()?.data_source();
        let [batches] = source.downcast_ref::<MemorySourceConfig>()?.partitions() else { return None };
        Some(batches.first()?.column(0).as_primitive::<UInt32Type>().value(0) as usize)
    }

    fn order(&self) -> Result<TaskOrder> {
        let (Content::Stage(index, stage, sent), Some(task)) = (&self.content, self.task()) else {
            return internal_err!("only one task of a stage can be sent at a time");
        };
        let earlier_runs = sent[task].fetch_add(1, Ordering::Relaxed);
        Ok(TaskOrder {
            run: Run { task: task as u32, earlier_runs },
            version: VERSION.to_owned(),
            stage: *index,
            program: stage.program.clone(),
            ticket: stage.tickets[task].clone(),
            shares: stage.shares,
            is_forbidden_repeat: earlier_runs > 0 && !stage.may_repeat,
        })
    }
}

impl fmt::Debug for StageExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl DisplayAs for StageExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for StageExec {
    fn name(&self) -> &str {
        "StageExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.children.iter().collect()
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let need =
            |&is_whole| if is_whole { Distribution::SinglePartition } else { Distribution::UnspecifiedDistribution };
        InputDistributionRequirements::new([false].iter().chain(&self.is_whole).map(need).collect())
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; self.children.len()]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        Ok(Self::plan(self.content.clone(), children, self.is_whole.clone()))
    }

    fn execute(&self, _: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        internal_err!("an executor puts the task's own plan in this node's place")
    }
}

/// Ballista's codec, and the one node of ours that it is shown.
#[derive(Debug, Default)]
pub(crate) struct StageCodec(BallistaPhysicalExtensionCodec);

/// No message of Ballista's starts with this, since Protocol Buffers have no field number zero.
const OURS: u8 = 0;

impl PhysicalExtensionCodec for StageCodec {
    fn try_encode(
        &self,
        node: Plan,
        buffer: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let Some(stage) = node.downcast_ref::<StageExec>() else { return self.0.try_encode(node, buffer, converter) };
        buffer.push(OURS);
        buffer.extend_from_slice(&pack(&stage.order()?)?);
        Ok(())
    }

    fn try_decode(
        &self,
        buffer: &[u8],
        inputs: &[Plan],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Plan> {
        let [OURS, order @ ..] = buffer else { return self.0.try_decode(buffer, inputs, context, converter) };
        let is_whole = vec![false; inputs.len().saturating_sub(1)];
        Ok(StageExec::plan(Content::Task(Arc::new(unpack(order)?)), inputs.to_vec(), is_whole))
    }
}
