//! One statement's link to a cluster.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use datafusion::execution::TaskContext;
use hive_catalog::FileContext;
use hive_functions::CallContext;
use uuid::Uuid;

use super::cut::Cutter;
use super::stage::ReceiveExec;
use super::{Cluster, Plan, PlanResult};
use crate::optimizer::ClusterShape;
use crate::physical::Spool;
use crate::session::StatementContext;
use crate::settings::SCHEDULER;
use crate::{Error, Result};

/// A transactional table has no more file numbers, and a shuffle's blocks grow with the square of this.
const MOST_TASKS: usize = 4096;
const PARALLELISM: &str = "hive.ballista.parallelism";

pub(crate) struct Coordinator {
    /// Tells an executor which of its tasks are of one statement.
    pub(super) id: u128,
    pub(super) cluster: Arc<dyn Cluster>,
    pub(super) call: Arc<CallContext>,
    pub(super) files: FileContext,
    shape: ClusterShape,
    stages: AtomicUsize,
}

impl Coordinator {
    pub async fn connect(cx: &StatementContext) -> Result<Arc<Self>> {
        let absent = || Error::invalid("hive.execution.engine=ballista needs HiveOptions::cluster in this program");
        let cluster = cx.session.shared.cluster.clone().ok_or_else(absent)?;
        let cores = cluster.cores(cx.settings.get(SCHEDULER)).await?;
        let stated = cx.settings.integer(PARALLELISM).filter(|tasks| *tasks > 0);
        let tasks = stated.map_or(cores.iter().sum(), |tasks| tasks as usize).clamp(1, MOST_TASKS);
        let shape = ClusterShape { tasks, neighbours: cores.into_iter().max().unwrap_or(1).min(tasks) };
        let (id, call, files) = (Uuid::new_v4().as_u128(), cx.call.clone(), cx.files());
        Ok(Arc::new(Self { id, cluster, call, files, shape, stages: AtomicUsize::new(0) }))
    }

    pub fn shape(&self) -> ClusterShape {
        self.shape
    }

    pub fn place(self: &Arc<Self>, plan: &Plan) -> PlanResult<Plan> {
        Cutter::new(self).whole(plan, None)
    }

    pub fn place_local_write(self: &Arc<Self>, writers: &Plan) -> PlanResult<Plan> {
        Cutter::new(self).whole(writers, Some("the directory is LOCAL"))
    }

    /// For the source of a spool. If it runs on the cluster, its rows stay there.
    pub fn place_shared(self: &Arc<Self>, source: &Plan) -> PlanResult<Plan> {
        Cutter::new(self).shared(source)
    }

    pub async fn fill(&self, spool: &Spool, context: Arc<TaskContext>) -> PlanResult<()> {
        match spool.source.downcast_ref::<ReceiveExec>() {
            Some(kept) => kept.stage.finished(&context).await.map(drop),
            None => spool.fill(&context).await,
        }
    }

    pub(super) fn scheduler(&self) -> Option<&str> {
        self.call.setting(SCHEDULER)
    }

    pub(super) fn next_stage_number(&self) -> usize {
        self.stages.fetch_add(1, Ordering::Relaxed) + 1
    }
}

impl fmt::Debug for Coordinator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Coordinator").field("shape", &self.shape).finish_non_exhaustive()
    }
}
