//! From the plan of a stage to its program. DataFusion encodes its own nodes, and calls back for their parts.

mod callbacks;

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::Schema;
use datafusion::common::DataFusionError;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_expr::{PhysicalExprRef, PhysicalSortExpr};
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::union::{InterleaveExec, UnionExec};
use datafusion::physical_plan::{ExecutionPlanProperties, Partitioning};
use datafusion_proto::physical_plan::{PhysicalPlanNodeExt, PhysicalProtoConverterExtension};
use datafusion_proto::protobuf::{self, PhysicalPlanNode};
use hive_catalog::scan::ScanNode;
use hive_catalog::statistics::ProfileExec;
use hive_catalog::{DataFile, configures_storage};
use parking_lot::Mutex;
use serde_bytes::ByteBuf;

use super::added_files::{self, MOST_ADDED_BYTES};
use super::exchange::partitions;
use super::program::{self, Known, Node, Program, Proto, SortKey, Source, Statement, Tables, pack, to_proto};
use super::stage::{Output, Reading, ReceiveExec, RemarkExec, Route, Stage};
use super::tickets::address;
use super::{Coordinator, Plan, PlanResult};
use crate::optimizer::{
    FenceExec, FirstRowExec, InOrderExec, PerBucketExec, RollupExec, StoredOrderExec, TopRanksExec,
};
use crate::physical::{ShuffleExec, TransformExec};
use crate::settings::shown;

/// DataFusion's nodes that make each partition of their output from that of their inputs, or that `exchange` replaces.
const TRAVELLING_NODES: [&str; 18] = [
    "AggregateExec",
    "BoundedWindowAggExec",
    "BufferExec",
    "CoalescePartitionsExec",
    "CooperativeExec",
    "CrossJoinExec",
    "FilterExec",
    "GlobalLimitExec",
    "HashJoinExec",
    "LocalLimitExec",
    "NestedLoopJoinExec",
    "PlaceholderRowExec",
    "ProjectionExec",
    "SortExec",
    "SortMergeJoinExec",
    "SortPreservingMergeExec",
    "UnnestExec",
    "WindowAggExec",
];
const MOST_MEMORY_TABLE_BYTES: usize = 64 << 20;

/// Why a node cannot run on an executor, whatever its inputs are. Trying is the one way to miss nothing.
pub(super) fn obstacle(node: &Plan, coordinator: &Arc<Coordinator>) -> PlanResult<Option<String>> {
    let encoder = Encoder::new(coordinator, Vec::new(), Some(node.children().into_iter().map(address).collect()));
    let outcome = encoder.node(node);
    encoder.state.into_inner().obstacle.map_or(outcome.map(|_| None), |reason| Ok(Some(reason)))
}

/// The program, and the address of each of its nodes. `inputs` are the nodes that read other stages of the job.
pub(super) fn encode<'a>(
    stage: &Stage,
    inputs: impl Iterator<Item = &'a Plan>,
    moved_files: &[(DataFile, DataFile)],
) -> PlanResult<(ByteBuf, Vec<usize>)> {
    let encoder = Encoder::new(&stage.coordinator, inputs.map(address).collect(), None);
    let (top, output) = (encoder.node(&stage.plan)?, encoder.output(&stage.output)?);
    let (call, State { tables, plans, .. }) = (&stage.coordinator.call, encoder.state.into_inner());
    // The only secrets that an executor needs are those of the storage.
    let sent = |(key, value): (&String, &String)| match configures_storage(key) {
        true => Some((key.clone(), value.clone())),
        false => Some((key.clone(), shown(key, value)?.into_owned())),
    };
    let statement = Statement {
        id: stage.coordinator.id,
        settings: Arc::new(call.settings.iter().filter_map(sent).collect()),
        time_zone: call.time_zone,
        now: call.now,
        database: call.database.clone(),
        user: call.user.clone(),
        login: call.login.clone(),
        write_id: call.write_id.get().copied(),
        moved_files: moved_files.to_vec(),
    };
    let program = Program { statement, tables, top, output, tasks: stage.tasks() as u32 };
    Ok((pack(&program)?, plans.iter().map(address).collect()))
}

struct Encoder {
    coordinator: Arc<Coordinator>,
    inputs: Vec<usize>,
    /// In a trial, the nodes at which it stops.
    trial: Option<Vec<usize>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tables: Tables,
    /// One for each node of the tables. Holding them keeps their addresses apart.
    plans: Vec<Plan>,
    /// The indexes of nodes and functions, by address. The calls of one `rand(seed)` share its sequence.
    indexes: HashMap<usize, usize>,
    expr_depth: usize,
    obstacle: Option<String>,
}

impl Encoder {
    fn new(coordinator: &Arc<Coordinator>, inputs: Vec<usize>, trial: Option<Vec<usize>>) -> Self {
        Self { coordinator: Arc::clone(coordinator), inputs, trial, state: Mutex::default() }
    }

    fn stays<T>(&self, reason: impl Into<String>) -> PlanResult<T> {
        Err(DataFusionError::Internal(self.state.lock().obstacle.insert(reason.into()).clone()))
    }

    #[recursive::recursive]
    fn node(&self, plan: &Plan) -> PlanResult<usize> {
        if self.trial.as_ref().is_some_and(|inputs| inputs.contains(&address(plan))) {
            return Ok(0);
        } else if let Some(remark) = plan.downcast_ref::<RemarkExec>() {
            return self.node(&remark.input);
        } else if let Some(index) = self.state.lock().indexes.get(&address(plan)) {
            return Ok(*index);
        }
        let node = match self.own_node(plan)? {
            Some(node) => node,
            None => self.native_node(plan)?,
        };
        let State { tables, plans, indexes, .. } = &mut *self.state.lock();
        indexes.insert(address(plan), plans.len());
        plans.push(Arc::clone(plan));
        tables.nodes.push(node);
        Ok(plans.len() - 1)
    }

    fn own_node(&self, plan: &Plan) -> PlanResult<Option<Node>> {
        let input = || self.node(plan.children()[0]);
        let inputs = || plan.children().into_iter().map(|input| self.node(input)).collect::<PlanResult<_>>();
        Ok(Some(if let Some(scan) = ScanNode::of(plan.as_ref()) {
            self.scan(scan)?
        } else if let Some(received) = plan.downcast_ref::<ReceiveExec>() {
            let source = match self.inputs.iter().position(|input| *input == address(plan)) {
                Some(input) => Source::Input(input),
                None if received.reading == Reading::All => Source::Blocks(received.stage.result()?.blocks.clone()),
                None => Source::Ticket,
            };
            Node::Received { source, merge: self.order(received.merge.iter().flatten())?, known: self.known(plan)? }
        } else if plan.is::<UnionExec>() {
            Node::Branches { inputs: inputs()?, known: self.known(plan)? }
        } else if plan.is::<InterleaveExec>() {
            Node::Interleaved { inputs: inputs()?, known: self.known(plan)? }
        } else if plan.is::<FenceExec>() {
            Node::Fence(input()?)
        } else if let Some(FirstRowExec { keys, order, .. }) = plan.downcast_ref() {
            Node::FirstRow { input: input()?, keys: self.exprs(keys)?, order: self.order(order)? }
        } else if let Some(TopRanksExec { keys, order, ranks, .. }) = plan.downcast_ref() {
            Node::TopRanks { input: input()?, keys: self.exprs(keys)?, order: self.order(order)?, ranks: *ranks }
        } else if let Some(rollup) = plan.downcast_ref::<RollupExec>() {
            // Its input has all its expressions.
            Node::Rollup(if self.trial.is_some() {
                0
            } else {
                self.node(&(Arc::new(rollup.original.clone()) as Plan))?
            })
        } else if let Some(StoredOrderExec { table, ordering, .. }) = plan.downcast_ref() {
            Node::StoredOrder { input: input()?, table: table.clone(), order: self.order(ordering)? }
        } else if let Some(buckets @ PerBucketExec { count, options, .. }) = plan.downcast_ref() {
            Node::PerBucket { whole: self.node(buckets.whole())?, count: *count, options: *options }
        } else if let Some(transform) = plan.downcast_ref::<TransformExec>() {
            let (script, added) = (Arc::clone(&transform.runner.script), self.added(&transform.runner.host.added)?);
            Node::Transform { input: input()?, script, schema: schema_to_proto(&plan.schema())?, added }
        } else if let Some(profile) = plan.downcast_ref::<ProfileExec>() {
            Node::Profile { input: input()?, columns: profile.columns.clone() }
        } else {
            return Ok(None);
        }))
    }

    fn native_node(&self, plan: &Plan) -> PlanResult<Node> {
        let source = plan.downcast_ref::<DataSourceExec>().map(DataSourceExec::data_source);
        let sent: Plan = if let Some(table) = source.and_then(|source| source.downcast_ref::<MemorySourceConfig>()) {
            let bytes: usize = table.partitions().iter().flatten().map(|batch| batch.get_array_memory_size()).sum();
            if partitions(plan) != 1 || bytes > MOST_MEMORY_TABLE_BYTES {
                return self.stays("a table is in the coordinator's memory");
            }
            Arc::clone(plan)
        } else if plan.is::<EmptyExec>() && partitions(plan) > 0 {
            Arc::new(EmptyExec::new(plan.schema()))
        } else if let Some(shuffle) = plan.downcast_ref::<ShuffleExec>() {
            let keys = shuffle.layout.order.iter().flatten().map(|key| &key.expr).chain(&shuffle.layout.route);
            return self.exprs(keys).map(|_| Node::Fence(0));
        } else if let (Partitioning::Hash(keys, _), "RepartitionExec") = (plan.output_partitioning(), plan.name()) {
            return self.exprs(keys).map(|_| Node::Fence(0));
        } else if plan.is::<InOrderExec>() {
            return Ok(Node::Fence(0));
        } else if TRAVELLING_NODES.contains(&plan.name().trim_end_matches("(TopK)")) {
            Arc::clone(plan)
        } else if plan.children().is_empty() {
            return self.stays("a table is not Hive's");
        } else {
            return self.stays(format!("executors cannot run {}", plan.name()));
        };
        Ok(Node::Native(to_proto(&PhysicalPlanNode::try_from_physical_plan_with_converter(sent, self, self)?)))
    }

    fn scan(&self, scan: ScanNode) -> PlanResult<Node> {
        let (own, context) = (&self.coordinator.files, scan.table_scan().context());
        if (own.settings(), own.time_zone) != (context.settings(), context.time_zone) {
            return self.stays("a table is read with the settings of another statement");
        }
        let [filters, hints] = scan.predicates();
        Ok(Node::Scan { order: scan.order()?, predicates: [self.exprs(filters)?, self.exprs(hints)?] })
    }

    fn added(&self, paths: &[std::path::PathBuf]) -> PlanResult<Vec<added_files::AddedFile>> {
        if self.trial.is_none() {
            let unreadable = |error| crate::Error::execution(format!("cannot read an added file: {error}"));
            return Ok(added_files::read(paths).map_err(unreadable)?);
        }
        match added_files::size(paths) > MOST_ADDED_BYTES {
            true => self.stays(format!("the added files have more than {} MiB", MOST_ADDED_BYTES >> 20)),
            false => Ok(Vec::new()),
        }
    }

    fn output(&self, output: &Output) -> PlanResult<program::Output> {
        Ok(match *output {
            Output::Rows => program::Output::Rows,
            Output::Routed(Route::Hash(ref keys), _) => program::Output::Hash(self.exprs(keys)?),
            Output::Routed(Route::Numbered(ref number), _) => program::Output::Numbered(self.expr(number)?),
            Output::Routed(Route::InTurn, shares) => program::Output::InTurn { shares: shares as u32 },
            Output::Routed(Route::ToWriters { ref order, pieces }, writers) => {
                program::Output::ToWriters { order: Arc::clone(order), writers: writers as u32, pieces: pieces as u32 }
            }
            Output::Files { ref order, shares_partitions, .. } => {
                program::Output::Files { order: Arc::clone(order), shares_partitions }
            }
        })
    }

    fn known(&self, plan: &Plan) -> PlanResult<Known> {
        let known = plan.equivalence_properties();
        Ok(Known {
            schema: schema_to_proto(&plan.schema())?,
            orderings: known.oeq_class().iter().map(|order| self.order(order)).collect::<PlanResult<_>>()?,
            equal: known.eq_group().iter().map(|class| self.exprs(class.iter())).collect::<PlanResult<_>>()?,
            constant: self.exprs(known.constants().iter().map(|constant| &constant.expr))?,
        })
    }

    fn expr(&self, expr: &PhysicalExprRef) -> PlanResult<Proto> {
        Ok(to_proto(&self.physical_expr_to_proto(expr, self)?))
    }

    fn exprs<'a>(&self, exprs: impl IntoIterator<Item = &'a PhysicalExprRef>) -> PlanResult<Vec<Proto>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn order<'a>(&self, keys: impl IntoIterator<Item = &'a PhysicalSortExpr>) -> PlanResult<Vec<SortKey>> {
        let key = |PhysicalSortExpr { expr, options }: &PhysicalSortExpr| {
            Ok(SortKey { expr: self.expr(expr)?, descending: options.descending, nulls_first: options.nulls_first })
        };
        keys.into_iter().map(key).collect()
    }
}

fn schema_to_proto(schema: &Schema) -> PlanResult<Proto> {
    Ok(to_proto(&protobuf::Schema::try_from(schema)?))
}

impl std::fmt::Debug for Encoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Encoder")
    }
}
