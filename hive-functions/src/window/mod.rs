use hive_serde::{Error, Result};

pub(crate) fn bind(call: crate::bind::Call) -> Result<crate::TypedExpr> {
    Err(Error::Unsupported(call.function.name.to_owned()))
}
