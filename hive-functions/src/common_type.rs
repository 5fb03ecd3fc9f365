//! The type in which Hive brings two values together.

use hive_serde::types::MAX_DECIMAL_PRECISION;
use hive_serde::{Column, HiveType};

use crate::TypedExpr;

/// For the columns of a UNION, which must be of one family: numbers, text or times.
pub fn for_union(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    within_family(a, b).or_else(|| nested(a, b, for_union))
}

/// For the results of CASE, IF and COALESCE, and the elements of an array. Numbers and times give way to text.
pub fn for_branches(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    within_family(a, b).or_else(|| match (a, b) {
        (text, other) | (other, text) if text.is_text() && (other.is_numeric() || is_time(other)) => {
            Some(HiveType::String)
        }
        _ => nested(a, b, for_branches),
    })
}

/// For comparisons. Text gives way to numbers and times.
pub fn for_comparison(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    within_family(a, b).or_else(|| match (a, b) {
        (text, time) | (time, text) if text.is_text() && is_time(time) => Some(time.clone()),
        (number, other) | (other, number)
            if number.is_numeric() && (other.is_text() || *other == HiveType::Timestamp) =>
        {
            Some(HiveType::Double)
        }
        _ => nested(a, b, for_comparison),
    })
}

/// Folds `rule` over expressions. Beside a decimal, an integer literal counts only the digits that it has.
/// Fails with the index of the first expression that does not fit those before it.
pub fn of_all<'a>(
    values: impl Iterator<Item = &'a TypedExpr> + Clone,
    rule: fn(&HiveType, &HiveType) -> Option<HiveType>,
) -> Result<HiveType, usize> {
    let mut types = values.clone().map(|value| &value.ty).enumerate();
    let common = types.try_fold(HiveType::Void, |common, (index, ty)| rule(&common, ty).ok_or(index))?;
    Ok(match common {
        HiveType::Decimal(..) => {
            let widest = values.filter_map(TypedExpr::digits).reduce(widest_digits);
            widest.map_or(common, |(precision, scale)| HiveType::Decimal(precision, scale))
        }
        _ => common,
    })
}

pub(crate) fn is_time(ty: &HiveType) -> bool {
    matches!(ty, HiveType::Date | HiveType::Timestamp | HiveType::TimestampLocalTz)
}

pub(crate) fn is_interval(ty: &HiveType) -> bool {
    matches!(ty, HiveType::IntervalYearMonth | HiveType::IntervalDayTime)
}

/// The precision and scale that hold every value of an integer or decimal type.
pub(crate) fn digits(ty: &HiveType) -> Option<(u8, u8)> {
    match ty {
        HiveType::TinyInt => Some((3, 0)),
        HiveType::SmallInt => Some((5, 0)),
        HiveType::Int => Some((10, 0)),
        HiveType::BigInt => Some((19, 0)),
        HiveType::Decimal(precision, scale) => Some((*precision, *scale)),
        _ => None,
    }
}

/// Keeps all whole digits, and as much of the fraction as then fits.
fn widest_digits((precision_a, scale_a): (u8, u8), (precision_b, scale_b): (u8, u8)) -> (u8, u8) {
    let whole = (precision_a - scale_a).max(precision_b - scale_b);
    let scale = scale_a.max(scale_b).min(MAX_DECIMAL_PRECISION - whole);
    (whole + scale, scale)
}

fn within_family(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    use HiveType::*;
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Void, other) | (other, Void) => other.clone(),
        (Char(a), Char(b)) => Char(*a.max(b)),
        (Varchar(a), Varchar(b)) => Varchar(*a.max(b)),
        _ if a.is_text() && b.is_text() => String,
        (Double, other) | (other, Double) if other.is_numeric() => Double,
        (Float, other) | (other, Float) if other.is_numeric() => Float,
        // The variants are declared from the narrowest to the widest.
        _ if (a.is_integer() && b.is_integer()) || (is_time(a) && is_time(b)) => a.max(b).clone(),
        _ => {
            let (precision, scale) = widest_digits(digits(a)?, digits(b)?);
            Decimal(precision, scale)
        }
    })
}

fn nested(a: &HiveType, b: &HiveType, rule: fn(&HiveType, &HiveType) -> Option<HiveType>) -> Option<HiveType> {
    match (a, b) {
        (HiveType::Array(a), HiveType::Array(b)) => for_union(a, b).map(HiveType::array),
        (HiveType::Map(key_a, a), HiveType::Map(key_b, b)) => {
            Some(HiveType::map(for_union(key_a, key_b)?, for_union(a, b)?))
        }
        (HiveType::Struct(a), HiveType::Struct(b)) if a.len() == b.len() => {
            let field = |(a, b): (&Column, &Column)| {
                rule(&a.ty, &b.ty).filter(|_| a.name.eq_ignore_ascii_case(&b.name)).map(|ty| Column::new(&a.name, ty))
            };
            a.iter().zip(b.iter()).map(field).collect::<Option<_>>().map(HiveType::Struct)
        }
        _ => None,
    }
}
