//! A scalar call is bound once for its type, and again when the optimizer replaces it.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{exec_err, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDFImpl, Signature};

use super::{Plain, export};
use crate::CallContext;
use crate::bind::to_datafusion;

impl ScalarUDFImpl for Plain {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("the type of {} depends on its constant arguments", self.name)
    }

    fn return_field_from_args(&self, call: ReturnFieldArgs) -> Result<FieldRef> {
        let given = call.arg_fields.iter().zip(call.scalar_arguments).enumerate();
        let args = given.map(|(index, (field, value))| self.stand_in(index, field.data_type(), *value));
        let bound =
            args.collect::<hive_serde::Result<Vec<_>>>().and_then(|args| self.function.bind(&args, &self.context));
        Ok(Arc::new(Field::new(&self.name, self.export.data_type(&bound.map_err(to_datafusion)?.ty), true)))
    }

    fn simplify(&self, args: Vec<Expr>, info: &SimplifyContext) -> Result<ExprSimplifyResult> {
        let argument = |arg: Expr| {
            let data_type = info.get_data_type(&arg)?;
            self.argument(arg, &data_type).map_err(to_datafusion)
        };
        let args = args.into_iter().map(argument).collect::<Result<Vec<_>>>()?;
        let start = info.query_execution_start_time().map(|start| i128::from(start.timestamp_millis()) * 1_000_000);
        let context =
            Arc::new(CallContext { now: start.unwrap_or(self.context.now), ..CallContext::clone(&self.context) });
        let bound = self.function.bind(&args, &context).map_err(to_datafusion)?;
        Ok(ExprSimplifyResult::Simplified(export(bound, self.export, &context)))
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        exec_err!("{} needs the optimizer's simplify_expressions rule", self.name)
    }
}
