//! A UDF or a GenericUDF.

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature};
use hive_functions::TypedExpr;
use hive_serde::Result;
use itertools::Itertools;

use crate::call::{Call, joined, portions};
use crate::to_datafusion;
use crate::wire::Request;

/// The call, or its value if that is a constant. A call that fails is left for the rows that reach it.
pub(crate) fn bind(call: Call, inputs: Vec<Expr>) -> TypedExpr {
    let (ty, function) = (call.returns.clone(), Scalar(call));
    if inputs.is_empty()
        && function.0.is_deterministic
        && let Ok(constant) = function.evaluate(&[], 1).and_then(|value| TypedExpr::first_of(&value, ty.clone()))
    {
        return constant;
    }
    TypedExpr::new(ScalarUDF::from(function).call(inputs), ty)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Scalar(Call);

impl Scalar {
    fn evaluate(&self, arrays: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        let Self(call) = self;
        let results = portions(arrays, rows).map(|rows| {
            let mut request = Request::default();
            call.write_batch(&mut request, arrays, rows.clone())?;
            call.ask(&request)?.column(&call.returns.arrow(), rows.len())
        });
        joined(&results.collect::<Result<Vec<_>>>()?, &call.returns)
    }
}

impl ScalarUDFImpl for Scalar {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn signature(&self) -> &Signature {
        &self.0.signature
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.0.returns.arrow())
    }

    fn invoke_with_args(&self, batch: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        let arrays: Vec<_> = batch.args.iter().map(|arg| arg.to_array(batch.number_rows)).try_collect()?;
        self.evaluate(&arrays, batch.number_rows).map(ColumnarValue::Array).map_err(to_datafusion)
    }
}
