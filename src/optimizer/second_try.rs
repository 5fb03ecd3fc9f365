//! Runs a plan again when it has run out of memory, with nothing held that an estimate alone says will fit.

use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::common::DataFusionError;
use datafusion::execution::SessionState;

use super::PlanResult;

/// Shared by the state of a statement and its rules.
#[derive(Debug, Default)]
pub(super) struct Distrust(AtomicBool);

impl Distrust {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// `attempt` plans in `state` and runs the plan. What a failed one has done must not show.
pub(crate) async fn with_second_try<T, F>(state: &SessionState, attempt: impl Fn() -> F) -> PlanResult<T>
where
    F: Future<Output = PlanResult<T>>,
{
    let distrust = state.config().get_extension::<Distrust>();
    loop {
        let outcome = attempt().await;
        let is_out_of_memory =
            outcome.as_ref().is_err_and(|error| matches!(error.find_root(), DataFusionError::ResourcesExhausted(_)));
        if !is_out_of_memory || distrust.as_ref().is_none_or(|distrust| distrust.0.swap(true, Ordering::Relaxed)) {
            return outcome;
        }
    }
}
