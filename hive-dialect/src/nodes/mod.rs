//! Logical plan nodes for what HiveQL has and DataFusion lacks. Whoever runs a plan supplies their physical side.

mod checked;
mod generate;
mod shared;
mod shuffle;
mod transform;

use std::sync::Arc;

use datafusion::common::{Result, internal_datafusion_err};
use datafusion::logical_expr::{Extension, LogicalPlan, UserDefinedLogicalNodeCore};
use itertools::Itertools;

pub(crate) use checked::checked;
pub use checked::checked_function;
pub use generate::Generate;
pub use shared::{SharedPlan, SharedScan};
pub use shuffle::Shuffle;
pub use transform::{Script, ScriptFormat, Transform};

pub(crate) fn plan_of(node: impl UserDefinedLogicalNodeCore) -> LogicalPlan {
    LogicalPlan::Extension(Extension { node: Arc::new(node) })
}

fn only_input(inputs: Vec<LogicalPlan>) -> Result<Arc<LogicalPlan>> {
    inputs.into_iter().exactly_one().map(Arc::new).map_err(|_| internal_datafusion_err!("expected one input"))
}
