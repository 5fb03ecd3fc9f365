//! A GenericUDTF.
//!
//! Like Hive's own table functions, it is bound to an expression that gives each row a list of rows. But it may make
//! more than fit in memory, and more when its input ends, so the projection of that expression is replaced by a node.

mod exec;
mod rows;

use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Result, internal_err};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use datafusion::physical_expr::ScalarFunctionExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::projection::{ProjectionExec, ProjectionExpr};
use hive_functions::TypedExpr;
use hive_serde::HiveType;

use crate::call::Call;
use exec::TableFunctionExec;

pub(crate) fn bind(mut call: Call, inputs: Vec<Expr>) -> TypedExpr {
    // So that the optimizer leaves it where it is.
    call.signature.volatility = Volatility::Volatile;
    let ty = HiveType::array(call.returns.clone());
    TypedExpr::new(ScalarUDF::from(Placeholder(Arc::new(call))).call(inputs), ty)
}

/// Must be applied to the input of each node that turns lists into rows, before the physical optimizer runs.
pub fn plan_table_functions(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    plan.transform_up(|node| {
        let replacement = node.downcast_ref::<ProjectionExec>().and_then(replacement).transpose()?;
        Ok(replacement.map_or(Transformed::no(node), Transformed::yes))
    })
    .data()
}

fn replacement(projection: &ProjectionExec) -> Option<Result<Arc<dyn ExecutionPlan>>> {
    let (position, function, Placeholder(call)) = projection.expr().iter().enumerate().find_map(|(at, output)| {
        let function = output.expr.downcast_ref::<ScalarFunctionExpr>()?;
        Some((at, function, function.fun().inner().downcast_ref::<Placeholder>()?))
    })?;
    let mut columns = projection.expr().to_vec();
    let list = columns.remove(position).alias;
    let args = function.args().iter().enumerate();
    columns.extend(args.map(|(index, arg)| ProjectionExpr::new(arg.clone(), format!("{list}#{index}"))));
    let input = ProjectionExec::try_new(columns, projection.input().clone());
    Some(input.map(|input| TableFunctionExec::plan(Arc::new(input), call.clone(), position, projection.schema())))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Placeholder(Arc<Call>);

impl ScalarUDFImpl for Placeholder {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn signature(&self) -> &Signature {
        &self.0.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(HiveType::array(self.0.returns.clone()).arrow())
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        internal_err!("the table function {} has no node to run it", self.name())
    }
}
