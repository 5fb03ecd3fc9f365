//! The function by which a plan fails on a row that breaks a rule.

use std::sync::{Arc, LazyLock};

use arrow::array::AsArray;
use arrow::datatypes::DataType;
use datafusion::common::utils::take_function_args;
use datafusion::common::{DataFusionError, Result};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility, lit,
};

/// `value`, unless `violated` is true for some row: then the statement fails with `message`.
pub(crate) fn checked(value: Expr, violated: Expr, message: &str) -> Expr {
    checked_function().call(vec![value, violated, lit(message)])
}

/// For whoever rebuilds plans from the names of their functions.
pub fn checked_function() -> Arc<ScalarUDF> {
    // Volatile, so that the optimizer never moves it to where it would see more rows.
    static FUNCTION: LazyLock<Arc<ScalarUDF>> =
        LazyLock::new(|| Arc::new(Checked(Signature::any(3, Volatility::Volatile)).into()));
    FUNCTION.clone()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Checked(Signature);

impl ScalarUDFImpl for Checked {
    fn name(&self) -> &str {
        "hive_checked"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        Ok(types[0].clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let [value, violated, message] = take_function_args(self.name(), call.args)?;
        match message {
            ColumnarValue::Scalar(message) if violated.to_array(call.number_rows)?.as_boolean().true_count() > 0 => {
                Err(DataFusionError::External(Box::new(hive_serde::Error::invalid(message.to_string()))))
            }
            _ => Ok(value),
        }
    }
}
