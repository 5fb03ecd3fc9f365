//! Where a statement's plans run: in this process, or on a cluster.

use std::sync::Arc;

use datafusion::catalog::Session;
use datafusion::common::Result;
use datafusion::execution::context::QueryPlanner;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use futures::future::BoxFuture;
use hive_catalog::StagedFile;

use crate::async_method::async_method;
use crate::cluster::Coordinator;
use crate::physical::Spool;

type Plan = Arc<dyn ExecutionPlan>;

#[derive(Debug, Clone)]
pub(crate) struct Engine {
    /// Its plans are for one process, until they are placed.
    pub state: SessionState,
    coordinator: Option<Arc<Coordinator>>,
}

impl Engine {
    pub fn new(state: SessionState, coordinator: Option<Arc<Coordinator>>) -> Self {
        Self { state, coordinator }
    }

    pub fn is_local(&self) -> bool {
        self.coordinator.is_none()
    }

    /// A plan with the same rows, of which as much as can runs on the cluster.
    pub fn place(&self, plan: Plan) -> Result<Plan> {
        match &self.coordinator {
            Some(coordinator) => coordinator.place(&plan),
            None => Ok(plan),
        }
    }

    /// As [`place`](Self::place), for a write to a directory of this machine.
    pub fn place_local_write(&self, writers: Plan) -> Result<Plan> {
        match &self.coordinator {
            Some(coordinator) => coordinator.place_local_write(&writers),
            None => Ok(writers),
        }
    }

    pub async fn plan(&self, query: &LogicalPlan) -> Result<Plan> {
        self.place(self.state.create_physical_plan(query).await?)
    }

    /// Runs the plan of a write.
    pub async fn stage(&self, writers: Plan) -> Result<Vec<StagedFile>> {
        hive_catalog::write::stage(writers, &self.state, &|plan| self.place(plan)).await
    }

    /// What later plans can read `source` from, once it is filled.
    pub async fn spool(&self, source: &LogicalPlan) -> Result<Arc<Spool>> {
        let source = self.state.create_physical_plan(source).await?;
        Ok(Arc::new(Spool::new(match &self.coordinator {
            Some(coordinator) => coordinator.place_shared(&source)?,
            None => source,
        })))
    }

    pub async fn fill(&self, spool: &Spool) -> Result<()> {
        match &self.coordinator {
            Some(coordinator) => coordinator.fill(spool, self.state.task_ctx()).await,
            None => spool.fill(&self.state.task_ctx()).await,
        }
    }

    /// A state whose own plans are placed, for a `DataFrame`.
    pub fn into_state(self) -> SessionState {
        match self.is_local() {
            true => self.state,
            false => {
                SessionStateBuilder::new_from_existing(self.state.clone()).with_query_planner(Arc::new(self)).build()
            }
        }
    }

    fn plan_optimized<'a>(&'a self, plan: &'a LogicalPlan, _: &'a dyn Session) -> BoxFuture<'a, Result<Plan>> {
        Box::pin(async move { self.place(self.state.query_planner().create_physical_plan(plan, &self.state).await?) })
    }
}

impl QueryPlanner for Engine {
    async_method! {
        fn create_physical_plan<'a, 'b, 'c>(&'a self, plan: &'b LogicalPlan, session: &'c dyn Session)
            -> Result<Plan> = plan_optimized
    }
}
