//! Sets DataFusion up for HiveQL.

use std::sync::Arc;

use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::SessionContext;

use crate::physical::HivePlanner;
use crate::{Result, Settings, optimizer};

/// A host with none of DataFusion's own functions or tables, so that HiveQL sees only Hive's.
pub(super) fn bare_context(settings: &Settings) -> Result<SessionContext> {
    Ok(SessionStateBuilder::new().with_runtime_env(runtime(settings)?).build().into())
}

pub(crate) fn runtime(settings: &Settings) -> Result<Arc<RuntimeEnv>> {
    let pool = optimizer::memory_pool(settings.values())?;
    // DataFusion would stop spilling at 100 GB, however large the disk is.
    Ok(RuntimeEnvBuilder::new().with_memory_pool(pool).with_max_temp_directory_size(u64::MAX).build_arc()?)
}

/// A copy of the host's state with our rules in it. The host's own SQL is left as it was.
pub(super) fn statement_state(
    host: &SessionContext,
    settings: &Settings,
    planner: HivePlanner,
    shuffles: bool,
    java: &Arc<hive_java::Statement>,
    cluster: Option<optimizer::ClusterShape>,
) -> Result<SessionState> {
    let mut state = host.state();
    java.configure(state.config_mut());
    if shuffles {
        // Dealing batches out again would part the rows that DISTRIBUTE BY has brought together.
        state.config_mut().options_mut().optimizer.enable_round_robin_repartition = false;
    }
    Ok(optimizer::install(state, settings.values(), cluster)?.with_query_planner(Arc::new(planner)).build())
}
