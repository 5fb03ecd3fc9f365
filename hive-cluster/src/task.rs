//! Runs a task that Ballista hands to an executor: our plan, under its shuffle writer.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use ballista_core::JobId;
use ballista_core::config::{BALLISTA_SHUFFLE_COMPRESSION_CODEC, BallistaConfig};
use ballista_core::execution_plans::ShuffleReaderExec;
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_core::utils::collect_plan_metrics;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor};
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{DataFusionError, Result, exec_err};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::metrics::{Count, Metric, MetricValue, MetricsSet};
use datafusion::prelude::SessionConfig;
use datafusion_hive::Error;
use datafusion_hive::cluster::{Block, Failure, Worker};
use parking_lot::Mutex;
use tokio::runtime::Runtime;

use crate::Log;
use crate::blocks::{Connections, Fetcher, block_at, rows_at};
use crate::graph::{Content, StageExec, TaskOrder};
use crate::ledger::{Receipt, last_runs, tally};
use crate::output::{self, FirstError};
use crate::protocol::{check_version, failure_as_text};

/// Deep plans are polled recursively.
const STACK_BYTES: usize = 64 << 20;

pub(crate) struct Tasks(Arc<Shared>);

struct Shared {
    worker: Arc<Worker>,
    cores: usize,
    /// Ballista's own threads have small stacks.
    threads: Option<Runtime>,
    connections: Arc<Connections>,
    log: Option<Log>,
}

impl Tasks {
    pub fn new(worker: Arc<Worker>, cores: usize, log: Option<Log>) -> std::io::Result<Self> {
        let mut threads = tokio::runtime::Builder::new_multi_thread();
        threads.enable_all().worker_threads(cores).thread_name("hive-task").thread_stack_size(STACK_BYTES);
        Ok(Self(Arc::new(Shared { worker, cores, threads: Some(threads.build()?), connections: Arc::default(), log })))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.threads.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl ExecutionEngine for Tasks {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage: usize,
        _: usize,
        partitions: Vec<usize>,
        plan: Arc<dyn ExecutionPlan>,
        directory: &str,
        _: &SessionConfig,
    ) -> Result<Arc<dyn QueryStageExecutor>> {
        let top = plan.children().first().and_then(|top| top.downcast_ref::<StageExec>());
        let Some(top @ StageExec { content: Content::Task(order), .. }) = top else {
            return exec_err!("this executor runs only the stages of datafusion-hive");
        };
        let (inputs, given) = top.inputs().iter().map(blocks_of).collect::<Result<_>>()?;
        let (shared, order, directory) = (Arc::clone(&self.0), Arc::clone(order), directory.to_owned());
        let attempt = Attempt { shared, order, inputs, given, job, stage, partitions, directory };
        Ok(Arc::new(Running { attempt: Arc::new(attempt), plan, receipt: Mutex::default() }))
    }
}

/// Those that have rows, in the order of the tasks that wrote them, and their tally.
fn blocks_of(input: &Arc<dyn ExecutionPlan>) -> Result<(Vec<Block>, u64)> {
    let mut locations = Vec::new();
    input.apply(|node| {
        locations
            .extend(node.downcast_ref::<ShuffleReaderExec>().into_iter().flat_map(|it| it.partition.iter().flatten()));
        Ok(TreeNodeRecursion::Continue)
    })?;
    let locations = last_runs(locations);
    let blocks = locations.iter().copied().filter(|location| rows_at(location) > 0).map(block_at);
    Ok((blocks.collect::<Result<_>>()?, tally(&locations)))
}

struct Attempt {
    shared: Arc<Shared>,
    order: Arc<TaskOrder>,
    inputs: Vec<Vec<Block>>,
    /// The tally of each input.
    given: Vec<u64>,
    // The rest is in Ballista's terms.
    job: JobId,
    stage: usize,
    partitions: Vec<usize>,
    directory: String,
}

impl Attempt {
    async fn run(&self, fetcher: Fetcher) -> Result<(Vec<ShuffleWritePartition>, Receipt), Failure> {
        let (Shared { worker, cores, .. }, order) = (self.shared.as_ref(), &self.order);
        check_version("the scheduler", &order.version)?;
        if order.is_forbidden_repeat {
            return Err(Failure::Repeated);
        }
        let task = worker.task(&order.program, &order.ticket, self.inputs.clone(), Arc::new(fetcher), *cores)?;
        let first_error = FirstError::default();
        let written = async {
            // Ballista's writer runs on tasks of its own, which only the end of its input stops.
            let (writer, _until_dropped) = output::writer(&task, &first_error, order.shares, &self.job, self.stage)?;
            let config = SessionConfig::new().with_option_extension(BallistaConfig::default());
            let config =
                config.set_str(BALLISTA_SHUFFLE_COMPRESSION_CODEC, if task.compresses { "lz4" } else { "none" });
            let (job, partitions) = (self.job.clone(), self.partitions.clone());
            let stage = DefaultExecutionEngine::new().create_query_stage_exec(
                job,
                self.stage,
                order.run.file(),
                partitions,
                writer,
                &self.directory,
                &config,
            )?;
            let (scalars, higher_order, aggregates, windows) = Default::default();
            let context = TaskContext::new(
                None,
                String::new(),
                config,
                scalars,
                higher_order,
                aggregates,
                windows,
                task.context.runtime_env(),
            );
            stage.execute_query_stage(order.run.file(), Arc::new(context)).await
        };
        let written = written.await.map_err(|error| task.failure(first_error.or(error)))?;
        let (rows, bytes) = (written.iter().map(|it| it.num_rows).sum(), written.iter().map(|it| it.num_bytes).sum());
        let (given, report) = (self.given.clone(), task.report(rows, bytes));
        Ok((written, Receipt { stage: order.stage, given, written: order.run.tally(rows), report }))
    }

    fn log(&self, started: Instant, outcome: fmt::Arguments) {
        let (Self { job, stage, .. }, number) = (self, self.order.run.task);
        if let Some(log) = &self.shared.log {
            log(&format!(
                "Task {number} of stage {stage} of job {job} {outcome} after {:.3} s",
                started.elapsed().as_secs_f64()
            ));
        }
    }
}

struct Running {
    attempt: Arc<Attempt>,
    /// As Ballista sent it.
    plan: Arc<dyn ExecutionPlan>,
    receipt: Mutex<Option<Receipt>>,
}

#[async_trait::async_trait]
impl QueryStageExecutor for Running {
    async fn execute_query_stage(&self, _: usize, _: Arc<TaskContext>) -> Result<Vec<ShuffleWritePartition>> {
        let (attempt, started) = (Arc::clone(&self.attempt), Instant::now());
        let fetcher =
            Fetcher::of_task(Arc::clone(&attempt.shared.connections), attempt.job.clone(), attempt.directory.clone());
        let running = {
            let (_threads, fetcher) = (self.attempt.shared.threads.as_ref().map(Runtime::enter), fetcher.clone());
            SpawnedTask::spawn(async move { attempt.run(fetcher).await })
        };
        let outcome =
            running.await.unwrap_or_else(|panic| Err(Error::from(DataFusionError::Internal(panic.to_string())).into()));
        match outcome {
            Ok((written, receipt)) => {
                let rows: u64 = written.iter().map(|it| it.num_rows).sum();
                self.attempt.log(started, format_args!("put out {rows} row(s)"));
                *self.receipt.lock() = Some(receipt);
                Ok(written)
            }
            Err(failure) => {
                self.attempt.log(started, format_args!("failed with {failure:?}"));
                let ours = || DataFusionError::Execution(failure_as_text(&failure));
                Err(fetcher.take_missing().map_or_else(ours, |missing| missing.into_datafusion()))
            }
        }
    }

    /// The scheduler expects a set for each node of the plan that it sent.
    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        let mut sets = collect_plan_metrics(self.plan.as_ref());
        if let (Some(first), Some(receipt)) = (sets.first_mut(), self.receipt.lock().take()) {
            let name = receipt.as_metric().into();
            // With a partition, it replaces that of an earlier run of the task.
            first.push(Arc::new(Metric::new(MetricValue::Count { name, count: Count::new() }, Some(0))));
        }
        sets
    }
}

impl fmt::Display for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stage {} of job {}", self.attempt.stage, self.attempt.job)
    }
}

impl fmt::Debug for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
