//! Casts. One that cannot lose anything is DataFusion's own, which pruning and joins see through.

mod arrays;
mod numbers;

use std::sync::Arc;

use hive_serde::time::Zone;
use hive_serde::{Column, Error, HiveType, Result};

use crate::bind::Call;
use crate::common_type::{digits, is_interval, is_time};
use crate::{CallContext, Function, TypedExpr};

pub(crate) use arrays::{Rules, convert_array};
pub(crate) use numbers::decimal_to_double;

pub(crate) const STRICT_TIMESTAMPS: &str = "hive.strict.timestamp.conversion";

/// The second argument of these two has the type that is wanted.
pub(crate) static CAST: Function = Function::syntax("cast", |call| {
    let [value, to] = call.exactly()?;
    cast(value.clone(), &to.ty, call.context)
});
pub(crate) static CONVERSION: Function = Function::syntax("cast", |call| call.converted(0, &call.arg(1)?.ty));

/// `CAST(value AS to)`.
pub fn cast(value: TypedExpr, to: &HiveType, context: &Arc<CallContext>) -> Result<TypedExpr> {
    let from = &value.ty;
    let time_to_number =
        is_time(from) && !matches!(to, HiveType::Decimal(..)) && (to.is_numeric() || *to == HiveType::Boolean);
    if (time_to_number || (from.is_numeric() && *to == HiveType::Timestamp)) && context.flag(STRICT_TIMESTAMPS, true) {
        return Err(Error::invalid(format!("casting {from} to {to} is prohibited unless {STRICT_TIMESTAMPS}=false")));
    }
    let rules = Rules {
        zone: context.time_zone,
        epoch_zone: context.time_zone,
        integers_are_seconds: context.flag("hive.int.timestamp.conversion.in.seconds", false),
    };
    apply(&CAST, value, to, rules, "to", context)
}

/// Converts a value for a column of an INSERT or a UNION.
pub fn assign(value: TypedExpr, to: &HiveType, context: &Arc<CallContext>) -> Result<TypedExpr> {
    if !fields_match(&value.ty, to) {
        return Err(Error::invalid(format!("cannot convert {} to {to}: their fields have other names", value.ty)));
    }
    cast(value, to, context)
}

/// Converts the argument of a function, which no setting restricts.
pub(crate) fn convert(value: TypedExpr, to: &HiveType, context: &Arc<CallContext>) -> Result<TypedExpr> {
    let is_plain = !is_time(&value.ty) && !is_time(to);
    let step = if is_plain { "to" } else { "argument_to" };
    apply(&CONVERSION, value, to, Rules::for_arguments(context.time_zone), step, context)
}

impl Rules {
    pub fn for_arguments(zone: Zone) -> Self {
        Self { zone, epoch_zone: Zone::UTC, integers_are_seconds: false }
    }
}

fn apply(
    function: &'static Function,
    value: TypedExpr,
    to: &HiveType,
    rules: Rules,
    step: &str,
    context: &Arc<CallContext>,
) -> Result<TypedExpr> {
    let from = value.ty.clone();
    if from == *to || holds_same_text(&from, to) {
        return Ok(TypedExpr::new(value.expr, to.clone()));
    }
    if !is_castable(&from, to) {
        return Err(Error::invalid(format!("cannot convert {from} to {to}")));
    }
    if let Some(constant) = value.as_constant_array() {
        let converted = convert_array(&constant, &from, to, &rules)?;
        return TypedExpr::first_of(&converted, to.clone());
    }
    if is_widening(&from, to) {
        return Ok(TypedExpr::new(datafusion::logical_expr::cast(value.expr, to.arrow()), to.clone()));
    }
    let (args, target) = ([value, TypedExpr::new(datafusion::logical_expr::ident("to"), to.clone())], to.clone());
    let source = &args[..1];
    let call = Call::new(function, &args, context).with_args(source).step(format_args!("{step}_{to}"));
    call.kernel(source.to_vec(), to.clone(), move |inputs| convert_array(&inputs.array(0)?, &from, &target, &rules))
}

fn holds_same_text(from: &HiveType, to: &HiveType) -> bool {
    use HiveType::{Char, Varchar};
    match (from, to) {
        (Char(from), Char(to) | Varchar(to)) | (Varchar(from), Varchar(to)) => from <= to,
        _ => from.is_text() && *to == HiveType::String,
    }
}

/// Whether a conversion between numbers keeps every value apart and in order.
pub(crate) fn is_widening(from: &HiveType, to: &HiveType) -> bool {
    use HiveType::*;
    match (from, to) {
        (TinyInt | SmallInt, Float) | (TinyInt | SmallInt | Int | Float, Double) => true,
        _ if from.is_integer() && to.is_integer() => from <= to,
        (_, &Decimal(precision, scale)) => digits(from).is_some_and(|(from_precision, from_scale)| {
            from_scale <= scale && from_precision - from_scale <= precision - scale
        }),
        _ => false,
    }
}

fn is_castable(from: &HiveType, to: &HiveType) -> bool {
    use HiveType::*;
    let is_number = |ty: &HiveType| ty.is_numeric() || matches!(ty, Boolean | Timestamp);
    match (from, to) {
        _ if from == to => true,
        (Void, _) | (Date, Boolean) => true,
        (Array(from), Array(to)) => is_castable(from, to),
        (Map(from_key, from), Map(to_key, to)) => is_castable(from_key, to_key) && is_castable(from, to),
        (Struct(from), Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to.iter()).all(|(from, to)| is_castable(&from.ty, &to.ty))
        }
        (Union(from), Union(to)) => {
            from.len() == to.len() && from.iter().zip(to.iter()).all(|(from, to)| is_castable(from, to))
        }
        _ if from.is_text() => to.is_text() || is_number(to) || is_time(to) || is_interval(to) || *to == Binary,
        _ if to.is_text() => from.is_primitive(),
        _ => (is_number(from) && is_number(to)) || (is_time(from) && is_time(to)),
    }
}

/// Structs convert by position, so names that disagree are likely a mistake. Those that `struct()` makes up pass.
fn fields_match(from: &HiveType, to: &HiveType) -> bool {
    let field_matches = |(index, (from, to)): (usize, (&Column, &Column))| {
        (from.name.eq_ignore_ascii_case(&to.name) || from.name == format!("col{}", index + 1))
            && fields_match(&from.ty, &to.ty)
    };
    match (from, to) {
        (HiveType::Array(from), HiveType::Array(to)) | (HiveType::Map(_, from), HiveType::Map(_, to)) => {
            fields_match(from, to)
        }
        (HiveType::Struct(from), HiveType::Struct(to)) => from.iter().zip(to.iter()).enumerate().all(field_matches),
        _ => true,
    }
}
