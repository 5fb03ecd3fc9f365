//! What DataFusion calls while it encodes one of its own nodes: for inputs, expressions and functions.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use datafusion::common::{ScalarValue, internal_err};
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{AggregateUDF, ColumnarValue, ScalarUDF, WindowUDF};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::lit;
use datafusion::physical_expr::scalar_subquery::ScalarSubqueryExpr;
use datafusion::physical_expr_common::physical_expr::proto_encode::PhysicalExprEncodeCtx;
use datafusion_proto::physical_plan::to_proto::serialize_physical_expr_with_converter;
use datafusion_proto::physical_plan::{
    PhysicalExtensionCodec, PhysicalPlanDecodeContext, PhysicalProtoConverterExtension,
};
use datafusion_proto::protobuf::physical_expr_node::ExprType;
use datafusion_proto::protobuf::physical_plan_node::PhysicalPlanType;
use datafusion_proto::protobuf::{self, PhysicalExprNode, PhysicalPlanNode};
use hive_functions::{Description, Recipe, describe, describe_aggregate};

use super::{Encoder, State};
use crate::cluster::functions::{AGGREGATES, SCALARS, WINDOWS, is_known};
use crate::cluster::program::{Function, constant_to_proto, to_proto};
use crate::cluster::{Plan, PlanResult};

/// An expression is cut after so many levels, each of which is up to three messages deep.
const EXPR_LEVELS: usize = 16;

impl Encoder {
    fn function_stays<T>(&self, name: &str) -> PlanResult<T> {
        self.stays(format!("executors cannot call {}", name.split('[').next().unwrap_or(name)))
    }

    /// Puts the index of a function in `buffer`.
    fn function(
        &self,
        address: usize,
        buffer: &mut Vec<u8>,
        make: impl FnOnce() -> PlanResult<Function>,
    ) -> PlanResult<()> {
        let known = self.state.lock().indexes.get(&address).copied();
        let add = || -> PlanResult<usize> {
            let function = make()?;
            let State { tables, indexes, .. } = &mut *self.state.lock();
            tables.functions.push(function);
            indexes.insert(address, tables.functions.len() - 1);
            Ok(tables.functions.len() - 1)
        };
        buffer.extend(reference(known.map_or_else(add, Ok)?));
        Ok(())
    }
}

fn reference(index: usize) -> Vec<u8> {
    (index as u32).to_le_bytes().to_vec()
}

fn call(recipe: Recipe<&ScalarValue>) -> PlanResult<Function> {
    recipe.map(|value| constant_to_proto(value)).map(Function::Call)
}

impl PhysicalProtoConverterExtension for Encoder {
    fn execution_plan_to_proto(&self, plan: &Plan, _: &dyn PhysicalExtensionCodec) -> PlanResult<PhysicalPlanNode> {
        let extension = protobuf::PhysicalExtensionNode { node: reference(self.node(plan)?), inputs: Vec::new() };
        Ok(PhysicalPlanNode { physical_plan_type: Some(PhysicalPlanType::Extension(extension)) })
    }

    #[recursive::recursive]
    fn physical_expr_to_proto(
        &self,
        expr: &PhysicalExprRef,
        _: &dyn PhysicalExtensionCodec,
    ) -> PlanResult<PhysicalExprNode> {
        if expr.is::<ScalarSubqueryExpr>() {
            return match expr.evaluate(&RecordBatch::new_empty(Arc::new(Schema::empty()))) {
                Ok(ColumnarValue::Scalar(value)) => self.physical_expr_to_proto(&lit(value), self),
                _ if self.trial.is_some() => Ok(PhysicalExprNode::default()),
                _ => internal_err!("a stage is sent before its subquery has run"),
            };
        }
        let depth = self.state.lock().expr_depth + 1;
        self.state.lock().expr_depth = depth;
        let message = serialize_physical_expr_with_converter(expr, self, self)?;
        let State { tables, expr_depth, .. } = &mut *self.state.lock();
        *expr_depth -= 1;
        if !depth.is_multiple_of(EXPR_LEVELS) {
            return Ok(message);
        }
        tables.exprs.push(to_proto(&message));
        let expr = reference(tables.exprs.len() - 1);
        let extension = protobuf::PhysicalExtensionExprNode { expr, inputs: Vec::new() };
        Ok(PhysicalExprNode { expr_id: None, expr_type: Some(ExprType::Extension(extension)) })
    }

    fn proto_to_execution_plan(&self, _: &PhysicalPlanNode, _: &PhysicalPlanDecodeContext<'_>) -> PlanResult<Plan> {
        internal_err!("an encoder does not decode")
    }

    fn proto_to_physical_expr(
        &self,
        _: &PhysicalExprNode,
        _: &Schema,
        _: &PhysicalPlanDecodeContext<'_>,
    ) -> PlanResult<PhysicalExprRef> {
        internal_err!("an encoder does not decode")
    }
}

impl PhysicalExtensionCodec for Encoder {
    fn try_encode_udf(&self, function: &ScalarUDF, buffer: &mut Vec<u8>) -> PlanResult<()> {
        let Some(description) = describe(function, &self.coordinator.call) else {
            let name = function.name();
            return if is_known(&SCALARS, name, function) { Ok(()) } else { self.function_stays(name) };
        };
        self.function(Arc::as_ptr(function.inner()).addr(), buffer, || match description {
            Description::Call(recipe) => call(recipe),
            Description::Fused { expr, inputs, returns, is_volatile } => {
                Ok(Function::Fused { expr: self.expr(expr)?, inputs: inputs.to_vec(), returns, is_volatile })
            }
        })
    }

    fn try_encode_udaf(&self, function: &AggregateUDF, buffer: &mut Vec<u8>) -> PlanResult<()> {
        match describe_aggregate(function, &self.coordinator.call) {
            Some(recipe) => self.function(Arc::as_ptr(function.inner()).addr(), buffer, || call(recipe)),
            None if is_known(&AGGREGATES, function.name(), function) => Ok(()),
            None => self.function_stays(function.name()),
        }
    }

    fn try_encode_udwf(&self, function: &WindowUDF, _: &mut Vec<u8>) -> PlanResult<()> {
        if is_known(&WINDOWS, function.name(), function) { Ok(()) } else { self.function_stays(function.name()) }
    }

    fn try_encode_expr(
        &self,
        expr: &PhysicalExprRef,
        _: &mut Vec<u8>,
        _: &PhysicalExprEncodeCtx<'_>,
    ) -> PlanResult<()> {
        self.stays(format!("executors cannot compute {expr}"))
    }

    fn try_encode(&self, plan: Plan, _: &mut Vec<u8>, _: &dyn PhysicalProtoConverterExtension) -> PlanResult<()> {
        self.stays(format!("executors cannot run {}", plan.name()))
    }

    fn try_decode(
        &self,
        _: &[u8],
        _: &[Plan],
        _: &TaskContext,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> PlanResult<Plan> {
        internal_err!("an encoder does not decode")
    }
}
