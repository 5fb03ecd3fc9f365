//! The rules and configuration with which HiveQL is planned.

use std::sync::Arc;

use datafusion::execution::memory_pool::{MemoryPool, UnboundedMemoryPool};
use datafusion::execution::{SessionState, SessionStateBuilder};
use hive_serde::Properties;

use crate::Result;

pub(crate) fn install(mut state: SessionState, _settings: &Properties) -> Result<SessionStateBuilder> {
    state.config_mut().options_mut().execution.skip_physical_aggregate_schema_check = true;
    Ok(SessionStateBuilder::new_from_existing(state))
}

pub(crate) fn memory_pool(_settings: &Properties) -> Result<Arc<dyn MemoryPool>> {
    Ok(Arc::new(UnboundedMemoryPool::default()))
}
