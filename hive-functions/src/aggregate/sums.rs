//! Sums and averages.

use arrow::datatypes::{Decimal128Type, Float64Type, Int64Type, i256};
use datafusion::functions_aggregate::sum::sum_udaf;
use hive_serde::types::MAX_DECIMAL_PRECISION;
use hive_serde::{HiveType, Result};

use super::basic::count_of;
use super::engine::native;
use super::fold::{Fold, fold};
use crate::bind::{BIGINT, Call, Primitive};
use crate::cast::convert;
use crate::operator::decimal::{divide, shifted, within};
use crate::operator::{canonical, is_number};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::aggregate("sum", "GenericUDAFSum", sum)
        .doc("sum(x)", "The total: a BIGINT for integers, a decimal with ten more digits for decimals, else a DOUBLE.")
        .example("sum(x)", "12"),
    Function::aggregate("avg", "GenericUDAFAverage", |call| call.arity(1..=1).and_then(|()| average(&call)))
        .doc("avg(x)", "The mean: a decimal with four more places for decimals, else a DOUBLE.")
        .example("avg(x)", "3.0"),
];

/// Timestamps count as seconds from the epoch.
pub(super) fn is_measure(ty: &HiveType) -> bool {
    is_number(ty) || *ty == HiveType::Timestamp
}

/// Whether two ways to compute a double differ by no more than their rounding explains.
pub(super) fn agree(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * b.abs()
}

fn sum(call: Call) -> Result<TypedExpr> {
    let [value] = call.exactly()?;
    call.expect(0, is_measure, "a number")?;
    if !value.ty.is_text() {
        return total(&call, value.clone());
    }
    // Text that is no number counts as zero.
    let number = call.bind("coalesce", &[call.converted(0, &HiveType::Double)?, TypedExpr::double(0.0)])?;
    total(&call, call.bind("when", &[call.bind("isnotnull", call.args)?, number])?)
}

fn total(call: &Call, value: TypedExpr) -> Result<TypedExpr> {
    // Named as sums, so that `sum(x)` and `avg(x)` share one.
    let function = &FUNCTIONS[0];
    let ty = match value.ty {
        HiveType::Decimal(precision, scale) => HiveType::Decimal((precision + 10).min(MAX_DECIMAL_PRECISION), scale),
        _ if value.ty.is_integer() => HiveType::BigInt,
        _ => HiveType::Double,
    };
    let inputs = vec![if let HiveType::Decimal(..) = ty { value } else { convert(value, &ty, call.context)? }];
    let args = inputs.clone();
    let mut call = call.with_args(&args);
    call.function = function;
    match ty {
        HiveType::Decimal(precision, _) => fold(&call, inputs, ty, DecimalSum(precision)),
        HiveType::Double => fold(&call, inputs, ty, DoubleSum),
        _ if call.modifiers.distinct => fold(&call, inputs, ty, LongSum),
        _ => Ok(TypedExpr::new(native(&call, sum_udaf(), vec![args[0].expr.clone()], false), ty)),
    }
}

pub(super) fn average(call: &Call) -> Result<TypedExpr> {
    call.expect(0, is_measure, "a number")?;
    let value = match &call.args[0].ty {
        // A mean must not wrap around.
        HiveType::BigInt => call.converted(0, &HiveType::Decimal(19, 0))?,
        ty if ty.is_numeric() => call.args[0].clone(),
        _ => call.converted(0, &HiveType::Double)?,
    };
    let parts = [total(call, value.clone())?, count_of(call, value, call.modifiers.distinct)];
    let HiveType::Decimal(precision, scale) = call.args[0].ty else {
        return call.bind("/", &[convert(parts[0].clone(), &HiveType::Double, call.context)?, parts[1].clone()]);
    };
    let places = 4.min(MAX_DECIMAL_PRECISION - precision);
    let ty = HiveType::Decimal(precision + places, scale + places);
    if call.over.is_none() {
        // Hive's planner makes this a division, whose own scale may be less than the mean's.
        return convert(call.bind("/", &parts)?, &ty, call.context);
    }
    let total = Primitive::<Decimal128Type>::of(parts[0].ty.clone());
    call.with_args(&parts).step(precision).returning(ty).map((total, BIGINT), move |(total, count)| {
        divide(shifted(total, places)?, i256::from(count), precision + places)
    })
}

/// The state is the sum, or one of two values that no decimal has.
#[derive(Debug, Clone)]
struct DecimalSum(u8);

impl DecimalSum {
    const NO_ROWS: i128 = i128::MIN;
    const OVERFLOW: i128 = i128::MAX;
}

impl Fold for DecimalSum {
    type Type = Decimal128Type;
    type State = [i128; 1];
    const EMPTY: [i128; 1] = [Self::NO_ROWS];

    #[inline]
    fn add([sum]: &mut [i128; 1], x: i128, _: i128) {
        // Nearly always, which spares the comparisons of all 128 bits.
        let is_modest = |number: i128| (-1 << 60..1 << 60).contains(&((number >> 64) as i64));
        *sum = match *sum {
            sum if is_modest(sum) && is_modest(x) => sum + x,
            Self::NO_ROWS => x,
            Self::OVERFLOW => Self::OVERFLOW,
            sum => sum.checked_add(x).filter(|sum| *sum != Self::NO_ROWS).unwrap_or(Self::OVERFLOW),
        };
    }

    fn merge(state: &mut [i128; 1], &[later]: &[i128; 1]) {
        match later {
            Self::NO_ROWS => {}
            Self::OVERFLOW => *state = [later],
            _ => Self::add(state, later, later),
        }
    }

    fn finish(&self, &[sum]: &[i128; 1]) -> Option<i128> {
        within(sum, self.0)
    }
}

/// The state is the sum and the number of rows.
#[derive(Debug, Clone)]
struct DoubleSum;

impl Fold for DoubleSum {
    type Type = Float64Type;
    type State = [f64; 2];
    const EMPTY: [f64; 2] = [0.0; 2];

    #[inline]
    fn add(state: &mut [f64; 2], x: f64, _: f64) {
        Self::merge(state, &[x, 1.0]);
    }

    #[inline]
    fn merge([sum, rows]: &mut [f64; 2], later: &[f64; 2]) {
        *sum += later[0];
        *rows += later[1];
    }

    fn finish(&self, &[sum, rows]: &[f64; 2]) -> Option<f64> {
        (rows > 0.0).then(|| canonical(sum))
    }

    /// Hive subtracts two running totals. We print the same last digits unless that has lost real ones.
    fn finish_frame(&self, frame: &[f64; 2], entered: &[f64; 2], left: &[f64; 2]) -> Option<f64> {
        let difference = entered[0] - left[0];
        self.finish(frame).map(|sum| if sum.is_finite() && agree(difference, sum) { difference } else { sum })
    }
}

/// The state is the sum and the number of rows.
#[derive(Debug, Clone)]
struct LongSum;

impl Fold for LongSum {
    type Type = Int64Type;
    type State = [i64; 2];
    const EMPTY: [i64; 2] = [0; 2];

    fn add(state: &mut [i64; 2], x: i64, _: i64) {
        Self::merge(state, &[x, 1]);
    }

    fn merge([sum, rows]: &mut [i64; 2], later: &[i64; 2]) {
        (*sum, *rows) = (sum.wrapping_add(later[0]), *rows + later[1]);
    }

    fn finish(&self, &[sum, rows]: &[i64; 2]) -> Option<i64> {
        (rows > 0).then_some(sum)
    }
}
