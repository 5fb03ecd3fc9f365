//! The rules by which a metastore's knowledge makes plans faster. None of them changes an answer.
//!
//! Most work on the physical plan, before DataFusion adds exchanges and sorts to it: by then partitions are pruned
//! and files listed, so a scan can be asked about its rows (`estimate`).

mod buckets;
#[cfg(feature = "cluster")]
mod distributed;
mod early_groups;
mod estimate;
mod exchange_files;
mod first_row;
mod hints;
mod in_order;
mod join_constants;
mod joins;
mod lineage;
mod memory;
mod rollup;
mod run_once;
mod runtime_filters;
mod second_try;
mod selectivity;
mod shared;
mod top_ranks;
mod totals;

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::common::config::ConfigNonZeroUsize;
use datafusion::common::tree_node::TreeNode;
use datafusion::config::ConfigOptions;
use datafusion::execution::memory_pool::MemoryLimit;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::{ExecutionPlan, displayable};
use hive_serde::Properties;
use itertools::Itertools;

#[cfg(feature = "cluster")]
pub(crate) use distributed::*;
pub(crate) use memory::memory_pool;
pub(crate) use second_try::with_second_try;

use self::second_try::Distrust;

const MEMORY_PER_BATCH_ROW: f64 = 8192.0;
const FEWEST_BATCH_ROWS: usize = 512;

type Plan = Arc<dyn ExecutionPlan>;
type PlanResult<T = Plan> = datafusion::common::Result<T>;
type Rule = Arc<dyn PhysicalOptimizerRule + Send + Sync>;

/// Which rules are on, and what they may assume. Each switch is the setting with which Hive has the like.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct Options {
    join_order: bool,
    broadcast_joins: bool,
    bucket_joins: bool,
    merge_joins: bool,
    bucket_groups: bool,
    runtime_filters: bool,
    first_rows: bool,
    rollups: bool,
    early_groups: bool,
    shared_work: bool,
    /// False once the statement has run out of memory.
    trusts_estimates: bool,
    /// On a cluster each thread is a task, which shares nothing with the others.
    cluster: Option<ClusterShape>,
    threads: usize,
    /// The bytes that one operator which cannot spill is planned to hold.
    operator_memory: f64,
}

#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct ClusterShape {
    /// Into how many a large stage is divided.
    pub tasks: usize,
    /// The most of them that share the memory of one executor.
    pub neighbours: usize,
}

impl Options {
    fn new(settings: &Properties, threads: usize, memory: MemoryLimit) -> Self {
        let is_on = |key: &str| is_on(settings, key);
        Self {
            join_order: is_on("hive.cbo.enable"),
            broadcast_joins: is_on("hive.auto.convert.join"),
            bucket_joins: is_on("hive.convert.join.bucket.mapjoin.tez"),
            merge_joins: is_on("hive.auto.convert.sortmerge.join"),
            bucket_groups: is_on("hive.optimize.groupby"),
            runtime_filters: is_on("hive.tez.dynamic.partition.pruning"),
            first_rows: is_on("hive.optimize.topnkey"),
            rollups: is_on("hive.map.aggr"),
            early_groups: is_on("hive.transpose.aggr.join"),
            shared_work: is_on("hive.optimize.shared.work"),
            trusts_estimates: true,
            cluster: None,
            threads,
            operator_memory: match memory {
                MemoryLimit::Finite(bytes) => bytes as f64 / 3.0,
                _ => f64::INFINITY,
            },
        }
    }
}

fn is_on(settings: &Properties, key: &str) -> bool {
    settings.get(key).is_none_or(|value| !value.trim().eq_ignore_ascii_case("false"))
}

/// Adds our rules to the state that plans one statement.
pub(crate) fn install(
    mut state: SessionState,
    settings: &Properties,
    cluster: Option<ClusterShape>,
) -> crate::Result<SessionStateBuilder> {
    if let Some(ClusterShape { tasks, .. }) = cluster {
        let config = state.config_mut().options_mut();
        config.execution.target_partitions = tasks;
        // It would cost a stage, and its rows could not be routed alike a second time.
        config.optimizer.enable_round_robin_repartition = false;
    }
    let host = Arc::clone(state.runtime_env());
    let pool = memory::statement_pool(&host.memory_pool, settings)?;
    let disks = exchange_files::install(state.config_mut().options_mut(), &host.disk_manager)?;
    let runtime = RuntimeEnvBuilder::from_runtime_env(&host).with_memory_pool(pool);
    let runtime = RuntimeEnvBuilder { disk_manager: None, ..runtime }.with_disk_manager_builder(disks).build_arc()?;
    let options = Options::new(settings, state.config().target_partitions(), runtime.memory_pool.memory_limit());
    let options = Options { cluster, ..options };
    configure(state.config_mut().options_mut(), &options)?;
    let distrust = Arc::new(Distrust::default());
    if is_on(settings, "hive.query.reexecution.enabled") {
        state.config_mut().set_extension(Arc::clone(&distrust));
    }
    let rules = physical_rules(state.physical_optimizers(), options, &distrust);
    let logical_rules = totals::guard(state.optimizers());
    let builder =
        SessionStateBuilder::new_from_existing(state).with_runtime_env(runtime).with_physical_optimizer_rules(rules);
    let builder = builder.with_optimizer_rules(logical_rules).with_analyzer_rule(Arc::new(hints::MarkBroadcasts));
    let builder = builder.with_analyzer_rule(Arc::new(run_once::RunOnce));
    Ok(if options.shared_work { builder.with_optimizer_rule(Arc::new(shared::ShareRepeatedWork)) } else { builder })
}

fn configure(config: &mut ConfigOptions, options: &Options) -> PlanResult<()> {
    // Hive's functions declare every result nullable, which DataFusion's physical nodes may know better.
    config.execution.skip_physical_aggregate_schema_check = true;
    // The rows of a small table stay on one thread, and so in order.
    config.execution.use_row_number_estimates_to_optimize_partitioning = true;
    // An array indexed by the key beats a hash table even where most of it is empty.
    config.execution.perfect_hash_join_small_build_threshold = joins::ALWAYS_DENSE_KEYS;
    config.execution.perfect_hash_join_min_key_density = joins::LEAST_KEY_DENSITY;
    // A longer list prunes no stripe, and is slower to search than the join's own table.
    config.optimizer.hash_join_inlist_pushdown_max_distinct_values = config.execution.parquet.max_in_list_size;
    // A sort sets this much aside on each thread, which must not use up a small limit.
    let aside = &mut config.execution.sort_spill_reservation_bytes;
    *aside = (*aside).min((options.operator_memory / 8.0) as usize / options.threads);
    // A merge of spilled runs holds whole batches of each, which must fit a small limit even if the rows are wide.
    let fitting_rows = (options.operator_memory / MEMORY_PER_BATCH_ROW) as usize / options.threads;
    let batch_rows = config.execution.batch_size.get().min(fitting_rows.max(FEWEST_BATCH_ROWS));
    config.execution.batch_size = ConfigNonZeroUsize::try_new(batch_rows)?;
    // Our rules choose the sides of a join.
    config.optimizer.join_reordering = false;
    config.optimizer.enable_join_dynamic_filter_pushdown &= options.runtime_filters;
    Ok(())
}

fn physical_rules(theirs: &[Rule], options: Options, distrust: &Arc<Distrust>) -> Vec<Rule> {
    let ours = |name, rewrite| Arc::new(OurRule { name, rewrite, options, distrust: Arc::clone(distrust) }) as Rule;
    let mut rules = Vec::new();
    for rule in theirs {
        match rule.name() {
            "join_selection" => rules.extend([
                ours("first_rows", first_row::rewrite),
                ours("join_order", joins::reorder),
                ours("per_bucket", buckets::rewrite),
                ours("early_groups", early_groups::rewrite),
                ours("join_methods", joins::choose_methods),
            ]),
            "EnsureRequirements" => rules.push(ours("join_constants", join_constants::rewrite)),
            "FilterPushdown(Post)" => rules.push(ours("runtime_filters", runtime_filters::rewrite)),
            _ => {}
        }
        let pushes_filters = rule.name().starts_with("FilterPushdown");
        rules.push(if pushes_filters { Arc::new(WhereNamesAreUnique(Arc::clone(rule))) } else { Arc::clone(rule) });
    }
    rules.push(ours("top_ranks", top_ranks::rewrite));
    rules.push(ours("rollups", rollup::rewrite));
    rules.push(ours("unions_in_order", in_order::rewrite));
    rules.push(ours("yielding_joins", joins::make_yield));
    rules
}

#[derive(Debug)]
struct OurRule {
    name: &'static str,
    rewrite: fn(Plan, &Options) -> PlanResult,
    options: Options,
    distrust: Arc<Distrust>,
}

impl PhysicalOptimizerRule for OurRule {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> PlanResult {
        (self.rewrite)(plan, &Options { trusts_estimates: !self.distrust.is_set(), ..self.options })
    }

    fn name(&self) -> &str {
        self.name
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// DataFusion finds a filter's columns in a node's input by name. After a join of two tables that both have an `id`,
/// it would filter the wrong one. Nor can it filter by nested keys.
#[derive(Debug)]
struct WhereNamesAreUnique(Rule);

impl PhysicalOptimizerRule for WhereNamesAreUnique {
    fn optimize(&self, plan: Plan, config: &ConfigOptions) -> PlanResult {
        let repeats_a_name = |node: &Plan| !node.schema().fields().iter().map(|field| field.name()).all_unique();
        let is_unsafe = |node: &Plan| Ok(repeats_a_name(node) || runtime_filters::has_nested_key(node));
        if plan.exists(is_unsafe)? { Ok(plan) } else { self.0.optimize(plan, config) }
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn schema_check(&self) -> bool {
        self.0.schema_check()
    }
}

/// The same rows, with their strings copied out of the larger buffers that they came in.
fn compacted(batch: &RecordBatch) -> PlanResult<RecordBatch> {
    let compact = |array: &ArrayRef| {
        array.as_string_view_opt().map_or_else(|| Arc::clone(array), |strings| Arc::new(strings.gc()))
    };
    Ok(RecordBatch::try_new(batch.schema(), batch.columns().iter().map(compact).collect())?)
}

/// Shows, below a node's own line, a plan that the node runs but keeps from the optimizer.
fn write_inner_plan(f: &mut fmt::Formatter, inner: &Plan) -> fmt::Result {
    displayable(inner.as_ref()).indent(false).to_string().lines().try_for_each(|line| write!(f, "\n    | {line}"))
}
