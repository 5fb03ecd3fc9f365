//! The functions that every executor knows by name: DataFusion's own, and the one that fails a plan.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use datafusion::execution::SessionStateDefaults;
use datafusion::logical_expr::{AggregateUDF, ScalarUDF, WindowUDF};

type ByName<F> = LazyLock<HashMap<String, Arc<F>>>;

pub(super) static SCALARS: ByName<ScalarUDF> = LazyLock::new(|| {
    let all = SessionStateDefaults::default_scalar_functions().into_iter();
    all.chain([hive_dialect::nodes::checked_function()]).map(|it| (it.name().to_owned(), it)).collect()
});

pub(super) static AGGREGATES: ByName<AggregateUDF> = LazyLock::new(|| {
    SessionStateDefaults::default_aggregate_functions().into_iter().map(|it| (it.name().to_owned(), it)).collect()
});

pub(super) static WINDOWS: ByName<WindowUDF> = LazyLock::new(|| {
    SessionStateDefaults::default_window_functions().into_iter().map(|it| (it.name().to_owned(), it)).collect()
});

/// A program's own function may have the name of one of these.
pub(super) fn is_known<F: PartialEq>(known: &ByName<F>, name: &str, function: &F) -> bool {
    known.get(name).is_some_and(|known| **known == *function)
}
