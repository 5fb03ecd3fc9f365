//! Decimal arithmetic. A result is exact, rounded half up to its type's scale, and NULL if it then does not fit.

use arrow::datatypes::{Decimal128Type, i256};
use hive_serde::text::POWERS_OF_TEN;
use hive_serde::types::MAX_DECIMAL_PRECISION;
use hive_serde::{HiveType, Result};

use super::arithmetic::{Arithmetic, mismatch};
use crate::TypedExpr;
use crate::bind::{Call, zip_numbers};

/// When whole digits crowd out the fraction, this much of it stays.
const LEAST_SCALE: u8 = 6;

pub(super) fn bind(call: &Call, operation: Arithmetic) -> Result<TypedExpr> {
    let digits = |index: usize| call.args[index].digits().ok_or_else(|| mismatch(call));
    let (a, b) = (digits(0)?, digits(1)?);
    let operands =
        vec![call.converted(0, &HiveType::Decimal(a.0, a.1))?, call.converted(1, &HiveType::Decimal(b.0, b.1))?];
    let (whole, exact_scale) = result_digits(operation, a, b);
    let always_fits = whole + exact_scale <= MAX_DECIMAL_PRECISION;
    let scale = match operation {
        _ if always_fits || operation == Arithmetic::Modulus => exact_scale,
        _ => MAX_DECIMAL_PRECISION.saturating_sub(whole).max(exact_scale.min(LEAST_SCALE)),
    };
    let precision = (whole + scale).clamp(1, MAX_DECIMAL_PRECISION);
    let (plan, ty) = (Plan { scales: (a.1, b.1), precision, scale }, HiveType::Decimal(precision, scale));
    let data_type = ty.arrow();
    call.with_args(&operands.clone()).kernel(operands, ty, move |inputs| {
        let units = || (power(scale - a.1), power(scale - b.1));
        Ok(match operation {
            Arithmetic::Add | Arithmetic::Subtract if always_fits => {
                let (unit_a, unit_b) = units();
                let unit_b = if operation == Arithmetic::Add { unit_b } else { -unit_b };
                let add = |a: i128, b: i128| Some(a.wrapping_mul(unit_a).wrapping_add(b.wrapping_mul(unit_b)));
                zip_numbers::<Decimal128Type>(inputs, &data_type, add)
            }
            Arithmetic::Multiply if always_fits => {
                zip_numbers::<Decimal128Type>(inputs, &data_type, |a, b| Some(a.wrapping_mul(b)))
            }
            Arithmetic::Multiply => zip_numbers::<Decimal128Type>(inputs, &data_type, |a, b| plan.multiply(a, b)),
            _ => zip_numbers::<Decimal128Type>(inputs, &data_type, |a, b| plan.apply(operation, a, b)),
        })
    })
}

/// The whole digits and the scale that a result would have without a limit on precision.
fn result_digits(
    operation: Arithmetic,
    (precision_a, scale_a): (u8, u8),
    (precision_b, scale_b): (u8, u8),
) -> (u8, u8) {
    let (whole_a, whole_b, scale) = (precision_a - scale_a, precision_b - scale_b, scale_a.max(scale_b));
    match operation {
        Arithmetic::Add | Arithmetic::Subtract => (whole_a.max(whole_b) + 1, scale),
        Arithmetic::Multiply => (whole_a + whole_b + 1, scale_a + scale_b),
        Arithmetic::Divide => (whole_a + scale_b, LEAST_SCALE.max(scale_a + precision_b + 1)),
        Arithmetic::Remainder => (whole_a.min(whole_b), scale),
        Arithmetic::Modulus => (whole_a.max(whole_b), scale),
    }
}

#[derive(Clone, Copy)]
struct Plan {
    scales: (u8, u8),
    precision: u8,
    scale: u8,
}

impl Plan {
    #[inline]
    fn multiply(&self, a: i128, b: i128) -> Option<i128> {
        let scale = self.scales.0 + self.scales.1;
        match (i64::try_from(a), i64::try_from(b)) {
            // Such a product is below 10^38.
            (Ok(a), Ok(b)) if scale == self.scale => Some(i128::from(a) * i128::from(b)),
            _ => self.fit(i256::from_i128(a).wrapping_mul(i256::from_i128(b)), scale),
        }
    }

    fn apply(&self, operation: Arithmetic, a: i128, b: i128) -> Option<i128> {
        let scale = self.scales.0.max(self.scales.1);
        let aligned = || Some((shifted(a, scale - self.scales.0)?, shifted(b, scale - self.scales.1)?));
        let exact = match operation {
            Arithmetic::Multiply => return self.multiply(a, b),
            Arithmetic::Divide => {
                return divide(
                    shifted(a, self.scale + self.scales.1 - self.scales.0)?,
                    i256::from_i128(b),
                    self.precision,
                );
            }
            Arithmetic::Add => aligned().and_then(|(a, b)| a.checked_add(b)),
            Arithmetic::Subtract => aligned().and_then(|(a, b)| a.checked_sub(b)),
            Arithmetic::Remainder => aligned().and_then(|(a, b)| a.checked_rem(b)),
            Arithmetic::Modulus => aligned().and_then(|(a, b)| a.checked_rem(b)?.checked_add(b)?.checked_rem(b)),
        };
        self.fit(exact?, scale)
    }

    fn fit(&self, value: i256, scale: u8) -> Option<i128> {
        match scale - self.scale {
            0 => within(value.to_i128()?, self.precision),
            excess => divide(value, shifted(1, excess)?, self.precision),
        }
    }
}

pub(crate) fn power(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

pub(crate) fn within(value: i128, precision: u8) -> Option<i128> {
    (value.unsigned_abs() < power(precision).unsigned_abs()).then_some(value)
}

/// `value` times 10^`places`.
pub(crate) fn shifted(value: i128, places: u8) -> Option<i256> {
    let first = places.min(MAX_DECIMAL_PRECISION);
    let product = i256::from_i128(value).wrapping_mul(i256::from_i128(power(first)));
    if places == first { Some(product) } else { product.checked_mul(shifted(1, places - first)?) }
}

/// The quotient, rounded half away from zero, if it has at most `precision` digits.
pub(crate) fn divide(dividend: i256, divisor: i256, precision: u8) -> Option<i128> {
    let (quotient, is_half) = match (dividend.to_i128(), divisor.to_i128()) {
        (Some(dividend), Some(divisor)) => {
            let quotient = dividend.checked_div(divisor)?;
            let rest = (dividend - quotient * divisor).unsigned_abs();
            (quotient, rest >= divisor.unsigned_abs() - rest)
        }
        _ => {
            let quotient = dividend.checked_div(divisor)?;
            let rest = dividend.wrapping_sub(quotient.wrapping_mul(divisor)).wrapping_abs();
            (quotient.to_i128()?, rest >= divisor.wrapping_abs().wrapping_sub(rest))
        }
    };
    let away = if dividend.is_negative() == divisor.is_negative() { 1 } else { -1 };
    within(quotient.checked_add(if is_half { away } else { 0 })?, precision)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::common::ScalarValue;
    use num_bigint::BigInt;
    use num_traits::{Signed, ToPrimitive};
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// The exact result as a fraction, rounded and checked in unbounded integers.
    fn expected(
        operator: &str,
        [(a, scale_a), (b, scale_b)]: [(i128, u8); 2],
        precision: u8,
        scale: u8,
    ) -> Option<i128> {
        let ten = |exponent: u8| BigInt::from(10).pow(exponent.into());
        let (a, b, unit) = (a * ten(scale_b), b * ten(scale_a), ten(scale_a + scale_b));
        let (numerator, denominator) = match operator {
            "+" => (a + b, unit),
            "-" => (a - b, unit),
            "*" => (a * b, &unit * &unit),
            _ if b == BigInt::ZERO => return None,
            "/" => (a, b),
            _ => (a % b, unit),
        };
        let size: BigInt = (2 * numerator.abs() * ten(scale) + denominator.abs()) / (2 * denominator.abs());
        (size < ten(precision)).then(|| (size * numerator.signum() * denominator.signum()).to_i128())?
    }

    #[test]
    fn results_are_exact_for_every_precision_and_scale() {
        let (mut rng, context) = (StdRng::seed_from_u64(1), Arc::default());
        for operator in ["+", "-", "*", "/", "%"].repeat(2000) {
            let operands = [(); 2].map(|()| {
                let precision = rng.random_range(1..=38);
                let limit = power(rng.random_range(0..=precision));
                (rng.random_range(1 - limit..limit), precision, rng.random_range(0..=precision))
            });
            let args = operands.map(|(value, precision, scale)| TypedExpr::decimal(value, precision, scale));
            let result = crate::call(operator, &args, &context).unwrap();
            let Some(&ScalarValue::Decimal128(value, precision, scale)) = result.as_constant() else {
                panic!("{result:?}")
            };
            let operands = operands.map(|(value, _, scale)| (value, scale));
            assert_eq!(value, expected(operator, operands, precision, scale as u8), "{operator} of {args:?}");
        }
    }
}
