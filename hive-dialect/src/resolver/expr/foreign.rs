//! Functions from elsewhere. Those that were written for DataFusion know Arrow's types only.

use std::sync::Arc;

use arrow::datatypes::Field;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::expr::{AggregateFunction, NullTreatment, WindowFunction};
use datafusion::logical_expr::type_coercion::functions::fields_with_udf;
use datafusion::logical_expr::{Expr, ExprSchemable, SortExpr, WindowFunctionDefinition, cast, lit};
use hive_functions::{CallContext, Modifiers, Over, TypedExpr, export, import};
use hive_serde::HiveType;
use hive_serde::interop::{Export, TimestampUnit};

use crate::resolver::UserFunction;
use crate::{Error, Result};

pub(super) fn call(
    function: &UserFunction,
    args: Vec<TypedExpr>,
    modifiers: &Modifiers,
    over: Option<Over>,
    context: &Arc<CallContext>,
) -> Result<TypedExpr> {
    let how = Export { timestamps: TimestampUnit::Micros, time_zone: context.time_zone };
    let given: Vec<_> = args.iter().map(|arg| Arc::new(Field::new("argument", how.data_type(&arg.ty), true))).collect();
    let wanted = match function {
        UserFunction::Scalar(udf) => fields_with_udf(&given, udf.as_ref())?,
        UserFunction::Aggregate(udf) => fields_with_udf(&given, udf.as_ref())?,
        UserFunction::Window(udf) => fields_with_udf(&given, udf.as_ref())?,
        UserFunction::External(function) => return Ok(function.bind(&args, modifiers, over)?),
        UserFunction::Opaque => return Ok(TypedExpr::null()),
        UserFunction::Macro(_) | UserFunction::Alias(_) => given,
    };
    // The result's type is found with stand-ins, since the schema that the arguments read is not at hand.
    let (mut coerced, mut stand_ins) = (Vec::new(), Vec::new());
    for (arg, field) in args.into_iter().zip(wanted) {
        let ty = field.data_type();
        let (arg, stand_in) = match export(arg, how, context) {
            Expr::Literal(value, _) => (lit(value.cast_to(ty)?), lit(value.cast_to(ty)?)),
            other => (cast(other, ty.clone()), lit(ScalarValue::try_from(ty)?)),
        };
        coerced.push(arg);
        stand_ins.push(stand_in);
    }
    let returned = applied(function, stand_ins, modifiers, over.clone())?.get_type(&DFSchema::empty())?;
    let ty = HiveType::for_arrow(&returned)
        .ok_or_else(|| Error::unplaced(format!("this function returns {returned}, for which Hive has no type")))?;
    Ok(import(applied(function, coerced, modifiers, over)?, &returned, &ty, context)?)
}

fn applied(function: &UserFunction, args: Vec<Expr>, modifiers: &Modifiers, over: Option<Over>) -> Result<Expr> {
    let nulls = modifiers.ignore_nulls.then_some(NullTreatment::IgnoreNulls);
    let order =
        modifiers.within_group.iter().map(|key| SortExpr::new(key.key.expr.clone(), key.ascending, key.nulls_first));
    let (definition, over) = match (function, over) {
        (UserFunction::Scalar(udf), None) => return Ok(udf.call(args)),
        (UserFunction::Aggregate(udf), None) => {
            let call = AggregateFunction::new_udf(udf.clone(), args, modifiers.distinct, None, order.collect(), nulls);
            return Ok(Expr::AggregateFunction(call));
        }
        (UserFunction::Aggregate(udf), Some(over)) if modifiers.within_group.is_empty() => {
            (WindowFunctionDefinition::AggregateUDF(udf.clone()), over)
        }
        (UserFunction::Window(udf), Some(over)) => (WindowFunctionDefinition::WindowUDF(udf.clone()), over),
        _ => return Err(Error::unplaced("this function cannot be called in this way")),
    };
    let mut call = WindowFunction::new(definition, args);
    let params = &mut call.params;
    (params.partition_by, params.order_by, params.window_frame) = (over.partition_by, over.order_by, over.frame);
    (params.distinct, params.null_treatment) = (modifiers.distinct, nulls);
    Ok(call.into())
}
