//! Tables and functions that were written for DataFusion, and know Arrow's types only.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field};
use datafusion::common::{DFSchema, DataFusionError, ScalarValue};
use datafusion::logical_expr::expr::{AggregateFunction, NullTreatment, WindowFunction};
use datafusion::logical_expr::type_coercion::functions::fields_with_udf;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprSchemable, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, SortExpr, Volatility,
    WindowFunctionDefinition, cast, lit,
};
use hive_functions::{Modifiers, Over, TypedExpr};
use hive_serde::HiveType;
use hive_serde::interop::{Export, TimestampUnit, to_hive};
use hive_serde::time::Zone;

use crate::resolver::UserFunction;
use crate::{Error, Result};

const EXPORT: Export = Export { timestamps: TimestampUnit::Micros, time_zone: Zone::UTC };

/// Converts `expr`, whose type is `from`, to the Arrow type that carries `to`.
pub(in crate::resolver) fn import(expr: Expr, from: &DataType, to: &HiveType) -> TypedExpr {
    let converted = match from {
        _ if *from == to.arrow() => expr,
        // The optimizer sees through a cast, so a filter on such a column still reaches its table.
        _ if from.is_string() || from.is_numeric() => cast(expr, to.arrow()),
        _ => Conversion::apply(expr, to, false),
    };
    TypedExpr::new(converted, to.clone())
}

fn export(value: TypedExpr) -> (Expr, DataType) {
    let ty = EXPORT.data_type(&value.ty);
    (if ty == value.ty.arrow() { value.expr } else { Conversion::apply(value.expr, &value.ty, true) }, ty)
}

pub(super) fn call(
    function: &UserFunction,
    args: Vec<TypedExpr>,
    modifiers: &Modifiers,
    over: Option<Over>,
) -> Result<TypedExpr> {
    let (args, types): (Vec<_>, Vec<_>) = args.into_iter().map(export).unzip();
    let given: Vec<_> = types.into_iter().map(|ty| Arc::new(Field::new("argument", ty, true))).collect();
    let wanted = match function {
        UserFunction::Scalar(udf) => fields_with_udf(&given, udf.as_ref())?,
        UserFunction::Aggregate(udf) => fields_with_udf(&given, udf.as_ref())?,
        UserFunction::Window(udf) => fields_with_udf(&given, udf.as_ref())?,
        UserFunction::Macro(_) | UserFunction::Alias(_) => given,
    };
    // The result's type is found with stand-ins, since the schema that the arguments read is not at hand.
    let (mut coerced, mut stand_ins) = (Vec::new(), Vec::new());
    for (arg, field) in args.into_iter().zip(wanted) {
        let ty = field.data_type();
        let (arg, stand_in) = match arg {
            Expr::Literal(value, _) => (lit(value.cast_to(ty)?), lit(value.cast_to(ty)?)),
            other => (cast(other, ty.clone()), lit(ScalarValue::try_from(ty)?)),
        };
        coerced.push(arg);
        stand_ins.push(stand_in);
    }
    let returned = applied(function, stand_ins, modifiers, over.clone())?.get_type(&DFSchema::empty())?;
    let ty = HiveType::for_arrow(&returned)
        .ok_or_else(|| Error::unplaced(format!("this function returns {returned}, for which Hive has no type")))?;
    Ok(import(applied(function, coerced, modifiers, over)?, &returned, &ty))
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

/// Between the Arrow type that carries `ty` and one that other programs use for it.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Conversion {
    ty: HiveType,
    outwards: bool,
    signature: Signature,
}

impl Conversion {
    fn apply(expr: Expr, ty: &HiveType, outwards: bool) -> Expr {
        let signature = Signature::any(1, Volatility::Immutable);
        ScalarUDF::from(Self { ty: ty.clone(), outwards, signature }).call(vec![expr])
    }
}

impl ScalarUDFImpl for Conversion {
    fn name(&self) -> &str {
        if self.outwards { "from_hive" } else { "to_hive" }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::common::Result<DataType> {
        Ok(if self.outwards { EXPORT.data_type(&self.ty) } else { self.ty.arrow() })
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> datafusion::common::Result<ColumnarValue> {
        let array = call.args[0].to_array(call.number_rows)?;
        let converted = if self.outwards { EXPORT.array(&array, &self.ty) } else { to_hive(&array, &self.ty) };
        converted.map(ColumnarValue::Array).map_err(|error| DataFusionError::External(Box::new(error)))
    }
}
