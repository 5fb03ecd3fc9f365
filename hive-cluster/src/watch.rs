//! Mends what Ballista's scheduler gets wrong when it starts a stage over.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use ballista_core::JobId;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpc;
use ballista_core::serde::protobuf::{AvailableVcores, UpdateTaskStatusParams};
use ballista_scheduler::cluster::{BoundTask, ClusterState, DistributionPolicy};
use ballista_scheduler::config::TaskDistributionPolicy;
use ballista_scheduler::state::execution_stage::ExecutionStage;
use ballista_scheduler::state::task_manager::JobInfoCache;
use tokio::time::sleep;

use crate::scheduler::Server;

const ROUND: Duration = Duration::from_secs(1);
const STUCK_ROUNDS: usize = 5;

/// Ballista never gives back the cores of the tasks that it has dropped, so a cluster would shrink with each loss.
pub(crate) async fn recount_cores(server: &Server, cluster: &dyn ClusterState) {
    loop {
        sleep(ROUND).await;
        let executors = cluster.registered_executor_metadata().await;
        let cores: HashMap<_, _> = executors.into_iter().map(|it| (it.id, it.specification.vcores)).collect();
        let Some(executor_id) = cores.keys().next().cloned() else { continue };
        // A policy is not shown the executors that have no free core.
        let one_each = cores.keys().map(|id| (id.clone(), 1)).collect();
        let (policy, jobs) = (Arc::new(Recount(cores)), server.state.task_manager.get_running_job_cache());
        // What fails here is tried again in the next round.
        cluster.unbind_tasks(one_each).await.ok();
        cluster.bind_schedulable_tasks(TaskDistributionPolicy::Custom(policy), jobs, None).await.ok();
        // Any news of tasks makes it deal them out again.
        let no_news = UpdateTaskStatusParams { executor_id, task_status: Vec::new() };
        server.update_task_status(tonic::Request::new(no_news)).await.ok();
    }
}

/// The cores of each executor. It places no task.
#[derive(Debug)]
struct Recount(HashMap<String, u32>);

#[async_trait::async_trait]
impl DistributionPolicy for Recount {
    async fn bind_tasks(
        &self,
        budgets: Vec<&mut AvailableVcores>,
        jobs: Arc<HashMap<JobId, JobInfoCache>>,
    ) -> datafusion::common::Result<Vec<BoundTask>> {
        let mut free = self.0.clone();
        for job in jobs.values() {
            for task in job.execution_graph.read().await.running_tasks() {
                free.entry(task.executor_id).and_modify(|cores| *cores = cores.saturating_sub(1));
            }
        }
        for budget in budgets {
            budget.vcores = free.get(&budget.executor_id).copied().unwrap_or(budget.vcores);
        }
        Ok(Vec::new())
    }

    fn name(&self) -> &str {
        "recount"
    }
}

/// Ends if a job has no task that runs or could. Ballista drops a task's news when it cannot make sense of them.
pub(crate) async fn until_stuck(server: &Server, job: &JobId) {
    let mut idle_rounds = 0;
    while idle_rounds < STUCK_ROUNDS {
        sleep(ROUND).await;
        let jobs = server.state.task_manager.get_running_job_cache();
        let Some(job) = jobs.get(job) else { continue };
        let graph = job.execution_graph.read().await;
        let is_ready = |stage| matches!(stage, &ExecutionStage::Resolved(_));
        let is_busy =
            graph.available_tasks() > 0 || !graph.running_tasks().is_empty() || graph.stages().values().any(is_ready);
        idle_rounds = if is_busy { 0 } else { idle_rounds + 1 };
    }
}
