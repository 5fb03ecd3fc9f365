//! What a cluster's stages need of the optimizer.

use std::sync::Arc;

use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::MemoryLimit;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::prelude::SessionConfig;
use hive_serde::Properties;

pub(crate) use super::buckets::{PerBucketExec, StoredOrderExec};
pub(crate) use super::estimate::Estimator;
pub(crate) use super::first_row::FirstRowExec;
pub(crate) use super::in_order::InOrderExec;
pub(crate) use super::join_constants::FenceExec;
pub(crate) use super::lineage::{Join, as_column, column, substitute};
use super::memory::{memory_pool, stated_limit};
pub(crate) use super::rollup::RollupExec;
pub(crate) use super::runtime_filters::with_filter;
pub(crate) use super::shared::SharedExec;
pub(crate) use super::top_ranks::TopRanksExec;
use super::{Options, Plan, PlanResult, configure};

/// An executor's runtime with a pool for one statement, if that has set a lower limit.
pub(crate) fn within_limit(executor: &RuntimeEnv, settings: &Properties) -> crate::Result<Option<Arc<RuntimeEnv>>> {
    match (stated_limit(settings)?, executor.memory_pool.memory_limit()) {
        (Some(stated), MemoryLimit::Finite(limit)) if stated < limit => {
            Ok(Some(Arc::new(RuntimeEnv { memory_pool: memory_pool(settings)?, ..executor.clone() })))
        }
        _ => Ok(None),
    }
}

/// What one task runs in, on an executor whose memory `cores` tasks share.
pub(crate) fn task_context(runtime: &Arc<RuntimeEnv>, settings: &Properties, cores: usize) -> PlanResult<TaskContext> {
    let mut config = SessionConfig::new().with_target_partitions(1);
    configure(config.options_mut(), &Options::new(settings, cores, runtime.memory_pool.memory_limit()))?;
    let (scalars, higher_order, aggregates, windows) = Default::default();
    Ok(TaskContext::new(None, String::new(), config, scalars, higher_order, aggregates, windows, Arc::clone(runtime)))
}

/// About how many bytes the rows of `plan` take in memory, and how many combinations of these fields they have.
pub(crate) fn bytes_and_groups(plan: &Plan, fields: &[usize]) -> (f64, f64) {
    let estimator = Estimator::default();
    let keys: Vec<_> = fields.iter().map(|&field| column(plan, field)).collect();
    (estimator.bytes(plan, estimator.rows(plan), 0.0), estimator.groups(plan, &keys))
}
