//! Hive's functions in plain DataFusion SQL.

use std::sync::Arc;

use datafusion::execution::FunctionRegistry;
use datafusion::prelude::SessionContext;
use hive_functions::{CallContext, Udf};

use super::export::export_of;
use crate::{HiveContextExt, Result};

/// Makes each of Hive's scalar and aggregate functions callable in plain SQL as `hive_NAME`, and as `NAME` too unless
/// the context has a function of that name. No warehouse is needed; if one is registered, its settings apply.
///
/// ```
/// # #[tokio::main]
/// # async fn main() -> datafusion::error::Result<()> {
/// let ctx = datafusion::prelude::SessionContext::new();
/// datafusion_hive::register_functions(&ctx)?;
/// let query = "SELECT 1 WHERE get_json_object('{\"a\":1}', '$.a') = '1' AND hive_concat('a', NULL) IS NULL";
/// assert_eq!(ctx.sql(query).await?.count().await?, 1);
/// # Ok(())
/// # }
/// ```
pub fn register_functions(ctx: &SessionContext) -> Result<()> {
    let settings = ctx.hive().map(|session| session.settings()).unwrap_or_default();
    let export = export_of(&settings)?;
    let call = Arc::new(CallContext {
        time_zone: export.time_zone,
        machine_zone: crate::settings::machine_zone(),
        settings: settings.values().clone(),
        ..CallContext::default()
    });
    let is_free = |name: &String| ctx.udf(name).is_err() && ctx.udaf(name).is_err() && ctx.udwf(name).is_err();
    for function in hive_functions::functions() {
        let words = function.names().filter(|name| name.starts_with(char::is_alphabetic));
        for name in words.flat_map(|name| [name.to_owned(), format!("hive_{name}")]).filter(is_free) {
            match function.udf(&name, &call, export) {
                Some(Udf::Scalar(udf)) => ctx.register_udf(udf),
                Some(Udf::Aggregate(udf)) => ctx.register_udaf(udf),
                None => {}
            }
        }
    }
    Ok(())
}
