//! Arithmetic on numbers. Integers wrap around, and dividing by zero gives NULL.

use arrow::compute::kernels::numeric::neg_wrapping;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use datafusion::logical_expr::{Operator, binary_expr};
use hive_serde::{Error, HiveType, Result};

use super::{decimal, temporal};
use crate::bind::{BIGINT, Call, DOUBLE, folded, zip_numbers};
use crate::cast::convert;
use crate::common_type::{digits, for_union, is_interval, is_time};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("+", "GenericUDFOPPlus", |call| signed_or_binary(call, "positive", Arithmetic::Add))
        .doc("a + b", "Adds numbers or intervals, an interval to a date or timestamp, or days to a date.")
        .example("DATE '2024-01-31' + INTERVAL 1 MONTH", "2024-02-29"),
    Function::scalar("-", "GenericUDFOPMinus", |call| signed_or_binary(call, "negative", Arithmetic::Subtract))
        .doc("a - b", "Subtracts. The difference of two dates or timestamps is an interval.")
        .example("DATE '2024-03-01' - DATE '2024-02-01'", "29 00:00:00.000000000"),
    Function::scalar("*", "GenericUDFOPMultiply", |call| binary(call, Arithmetic::Multiply))
        .doc("a * b", "Multiplies. Integers wrap around, and a decimal that overflows is NULL.")
        .example("1.5 * 3", "4.5"),
    Function::scalar("/", "GenericUDFOPDivide", |call| binary(call, Arithmetic::Divide))
        .doc("a / b", "Divides, in DOUBLE unless a decimal meets a decimal or an integer. NULL if b is 0.")
        .example("7 / 2", "3.5"),
    Function::scalar("%", "GenericUDFOPMod", |call| binary(call, Arithmetic::Remainder))
        .also(&["mod"])
        .doc("a % b", "The remainder, with the sign of a. NULL if b is 0.")
        .example("-7 % 3", "-1"),
    Function::scalar("pmod", "GenericUDFPosMod", |call| binary(call, Arithmetic::Modulus))
        .doc("pmod(a, b)", "The remainder, with the sign of b. NULL if b is 0.")
        .example("pmod(-7, 3)", "2"),
    Function::scalar("div", "UDFOPLongDivide", integer_divide)
        .doc("a DIV b", "Divides integers and drops the fraction. NULL if b is 0.")
        .example("7 DIV 2", "3"),
    Function::scalar("negative", "GenericUDFOPNegative", negative)
        .doc("negative(a)", "The same as -a.")
        .example("negative(4)", "-4"),
    Function::scalar("positive", "GenericUDFOPPositive", |call| signed_operand(&call).cloned())
        .doc("positive(a)", "The same as +a.")
        .example("positive(4)", "4"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Modulus,
}

/// Whether arithmetic takes this type. Text is read as a DOUBLE.
pub(crate) fn is_number(ty: &HiveType) -> bool {
    ty.is_numeric() || ty.is_text() || *ty == HiveType::Void
}

/// The processor's own NaN has its sign set, which Arrow sorts below all numbers. Java's sorts above them.
#[inline]
pub(crate) fn canonical(value: f64) -> f64 {
    if value.is_nan() { f64::NAN } else { value }
}

fn signed_or_binary(call: Call, sign: &str, operation: Arithmetic) -> Result<TypedExpr> {
    match call.args {
        [_] => call.bind(sign, call.args),
        [a, b] if [a, b].iter().any(|arg| is_time(&arg.ty) || is_interval(&arg.ty)) => {
            temporal::shift(&call, operation == Arithmetic::Subtract).unwrap_or_else(|| Err(mismatch(&call)))
        }
        _ => binary(call, operation),
    }
}

pub(super) fn mismatch(call: &Call) -> Error {
    let types = itertools::join(call.args.iter().map(|arg| &arg.ty), " and ");
    Error::invalid(format!("{} cannot be applied to {types}", call.function.name))
}

fn binary(call: Call, operation: Arithmetic) -> Result<TypedExpr> {
    let [a, b] = call.exactly()?;
    if !is_number(&a.ty) || !is_number(&b.ty) {
        return Err(mismatch(&call));
    }
    let exact = digits(&a.ty).is_some() && digits(&b.ty).is_some();
    match for_union(&a.ty, &b.ty) {
        Some(HiveType::Decimal(..)) if exact => decimal::bind(&call, operation),
        _ if operation == Arithmetic::Divide => floats(&call, operation, HiveType::Double),
        Some(HiveType::Void) => Ok(TypedExpr::null()),
        Some(HiveType::Float) => floats(&call, operation, HiveType::Float),
        Some(ty) if ty.is_integer() => integers(&call, operation, ty),
        _ => floats(&call, operation, HiveType::Double),
    }
}

fn integers(call: &Call, operation: Arithmetic, ty: HiveType) -> Result<TypedExpr> {
    let native = match operation {
        Arithmetic::Add => Operator::Plus,
        Arithmetic::Subtract => Operator::Minus,
        Arithmetic::Multiply => Operator::Multiply,
        _ => {
            let remainder = move |a: i64, b: i64| {
                let rest = (b != 0).then(|| a.wrapping_rem(b))?;
                let wrong_sign = operation == Arithmetic::Modulus && rest != 0 && (rest < 0) != (b < 0);
                Some(if wrong_sign { rest + b } else { rest })
            };
            return in_longs(call, remainder, &ty);
        }
    };
    Ok(folded(binary_expr(call.converted(0, &ty)?.expr, native, call.converted(1, &ty)?.expr), ty))
}

/// Combines two integers as BIGINTs, and narrows the result to `ty`.
pub(super) fn in_longs(
    call: &Call,
    combine: impl Fn(i64, i64) -> Option<i64> + Send + Sync + 'static,
    ty: &HiveType,
) -> Result<TypedExpr> {
    let operands = vec![call.converted(0, &HiveType::BigInt)?, call.converted(1, &HiveType::BigInt)?];
    let body = move |inputs: &_| Ok(zip_numbers::<Int64Type>(inputs, &DataType::Int64, &combine));
    convert(call.with_args(&operands.clone()).kernel(operands, HiveType::BigInt, body)?, ty, call.context)
}

/// FLOATs are combined as DOUBLEs, which have so many more bits that rounding twice changes nothing.
fn floats(call: &Call, operation: Arithmetic, ty: HiveType) -> Result<TypedExpr> {
    let operand = |index| convert(call.converted(index, &ty)?, &HiveType::Double, call.context);
    let operands = vec![operand(0)?, operand(1)?];
    let is_float = ty == HiveType::Float;
    let result = call.kernel(operands, HiveType::Double, move |inputs| {
        let double = &DataType::Float64;
        Ok(match operation {
            Arithmetic::Add => zip_numbers::<Float64Type>(inputs, double, |a, b| Some(canonical(a + b))),
            Arithmetic::Subtract => zip_numbers::<Float64Type>(inputs, double, |a, b| Some(canonical(a - b))),
            Arithmetic::Multiply => zip_numbers::<Float64Type>(inputs, double, |a, b| Some(canonical(a * b))),
            _ => zip_numbers::<Float64Type>(inputs, double, |a, b| {
                (b != 0.0).then(|| match operation {
                    Arithmetic::Divide => canonical(a / b),
                    Arithmetic::Remainder => canonical(a % b),
                    _ if is_float => canonical(f64::from((a % b + b) as f32) % b),
                    _ => canonical((a % b + b) % b),
                })
            }),
        })
    })?;
    convert(result, &ty, call.context)
}

fn integer_divide(call: Call) -> Result<TypedExpr> {
    (0..2).try_for_each(|index| call.expect(index, HiveType::is_integer, "an integer"))?;
    call.map((BIGINT, BIGINT), |(a, b)| (b != 0).then(|| a.wrapping_div(b)))
}

fn signed_operand<'a>(call: &Call<'a>) -> Result<&'a TypedExpr> {
    let [operand] = call.exactly()?;
    call.expect(0, |ty| is_number(ty) || is_interval(ty), "a number or an interval")?;
    Ok(operand)
}

fn negative(call: Call) -> Result<TypedExpr> {
    let operand = signed_operand(&call)?.clone();
    let of_double = || call.map(DOUBLE, |x| canonical(-x));
    match operand.ty.clone() {
        HiveType::Void => Ok(operand),
        HiveType::Float => convert(of_double()?, &HiveType::Float, call.context),
        ty if ty.is_text() || ty == HiveType::Double => of_double(),
        ty => call.kernel(vec![operand], ty, |inputs| Ok(neg_wrapping(&inputs.array(0)?)?)),
    }
}
