//! Stands in for the `cluster` module in a build without that feature.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;

use crate::Error;
use crate::optimizer::ClusterShape;
use crate::physical::Spool;
use crate::session::StatementContext;

type Plan = Arc<dyn ExecutionPlan>;

pub(crate) trait Cluster: Send + Sync {}

#[derive(Debug)]
pub(crate) enum Coordinator {}

impl Coordinator {
    pub async fn connect(_: &StatementContext) -> crate::Result<Arc<Self>> {
        Err(Error::invalid("hive.execution.engine=ballista needs a build with the cargo feature 'cluster'"))
    }

    pub fn shape(&self) -> ClusterShape {
        match *self {}
    }

    pub fn place(&self, _: &Plan) -> Result<Plan> {
        match *self {}
    }

    pub fn place_local_write(&self, _: &Plan) -> Result<Plan> {
        match *self {}
    }

    pub fn place_shared(&self, _: &Plan) -> Result<Plan> {
        match *self {}
    }

    pub async fn fill(&self, _: &Spool, _: Arc<TaskContext>) -> Result<()> {
        match *self {}
    }
}
