//! An expression as one function.
//!
//! A random operand is then drawn once, however often the expression names it. It also keeps deep expressions from
//! DataFusion, which walks down from every node to find its type, in time that grows with the square of the depth.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::{Column, DFSchema};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::{Expr, ScalarUDF, ident};
use datafusion::physical_expr::{PhysicalExprRef, create_physical_expr};
use foldhash::quality::FixedState;
use hive_serde::types::schema_of;
use hive_serde::{Error, HiveType, Result};

use super::recipe::Origin;
use super::{Call, from_datafusion};
use crate::{CallContext, Function, TypedExpr};

static FUSED: Function = Function::label("fused");

/// What `build` makes of `operands`, as one call. Each operand is evaluated once, for every row.
pub fn fuse<E: From<Error>>(
    operands: Vec<TypedExpr>,
    context: &Arc<CallContext>,
    build: impl FnOnce(Vec<TypedExpr>) -> Result<TypedExpr, E>,
) -> Result<TypedExpr, E> {
    let (mut inputs, mut columns) = (Vec::new(), Vec::new());
    let stand_in = |operand: TypedExpr| {
        if operand.as_constant().is_some() {
            return operand;
        }
        let column = hive_serde::Column::new(inputs.len().to_string(), operand.ty.clone());
        let stand_in = TypedExpr::new(Expr::Column(Column::new_unqualified(&column.name)), column.ty.clone());
        inputs.push(operand);
        columns.push(column);
        stand_in
    };
    let built = build(operands.into_iter().map(stand_in).collect())?;
    if !built.expr.any_column_refs() {
        return Ok(built);
    }
    let physical = DFSchema::try_from(schema_of(&columns))
        .and_then(|schema| create_physical_expr(&built.expr, &schema, &ExecutionProps::new(), &Default::default()))
        .map_err(from_datafusion)?;
    let call = Call::new(&FUSED, &[], context).step(format_args!("{:x}", FixedState::default().hash_one(&built)));
    let call = if built.expr.is_volatile() { call.volatile() } else { call };
    Ok(evaluating(&call, physical, inputs, built.ty)?)
}

/// The function that [`fuse`] made of `expr`, whose columns are numbered and have the types `inputs`.
pub fn fused(
    expr: PhysicalExprRef,
    inputs: &[HiveType],
    returns: HiveType,
    is_volatile: bool,
    context: &Arc<CallContext>,
) -> Result<Arc<ScalarUDF>> {
    let call = Call::new(&FUSED, &[], context).step(format_args!("{:x}", FixedState::default().hash_one(&expr)));
    let stand_ins = inputs.iter().map(|ty| TypedExpr::new(ident("input"), ty.clone())).collect();
    match evaluating(&if is_volatile { call.volatile() } else { call }, expr, stand_ins, returns)?.expr {
        Expr::ScalarFunction(call) => Ok(call.func),
        _ => Err(Error::invalid("a fused expression has no inputs")),
    }
}

fn evaluating(call: &Call, physical: PhysicalExprRef, inputs: Vec<TypedExpr>, ty: HiveType) -> Result<TypedExpr> {
    let column = |(index, input): (usize, &TypedExpr)| hive_serde::Column::new(index.to_string(), input.ty.clone());
    let schema = schema_of(&inputs.iter().enumerate().map(column).collect::<Vec<_>>());
    call.made_by(Origin::Fused(Arc::clone(&physical), ty.clone())).kernel(inputs, ty, move |inputs| {
        let rows = RecordBatch::try_new(Arc::clone(&schema), inputs.arrays()?)?;
        physical.evaluate(&rows).and_then(|values| values.into_array(inputs.rows())).map_err(from_datafusion)
    })
}
