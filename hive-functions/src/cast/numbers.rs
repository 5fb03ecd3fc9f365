//! Conversions to numbers and booleans. Integers wrap around as Java's do, unless they come from text or decimals.

use std::sync::Arc;

use arrow::array::*;
use arrow::compute::cast;
use arrow::datatypes::*;
use hive_serde::text::{self, POWERS_OF_TEN, rescale};
use hive_serde::time::split_second;
use hive_serde::{HiveType, Result};

use super::arrays::{Rules, each, parse};

pub(super) fn convert(array: &ArrayRef, from: &HiveType, to: &HiveType, rules: &Rules) -> Result<ArrayRef> {
    use HiveType::*;
    Ok(match (from, to) {
        (Timestamp, Decimal(..)) => convert(array, &Decimal(38, 9), to, rules)?,
        (Timestamp, _) => {
            let instants = each(array.as_primitive(), |time| rules.epoch_zone.to_instant(time));
            match to.is_integer() {
                true => cast(&instants.unary::<_, Int64Type>(|instant| split_second(instant).0), &to.arrow())?,
                false => convert(&(Arc::new(instants) as ArrayRef), &Decimal(38, 9), to, rules)?,
            }
        }
        (_, Boolean) => Arc::new(to_booleans(array, from)?),
        (_, Float | Double) => to_floats(array, from, to)?,
        (_, &Decimal(precision, scale)) => {
            Arc::new(to_decimals(array, from, precision, scale)?.with_data_type(to.arrow()))
        }
        _ => to_integers(array, from, to)?,
    })
}

fn to_booleans(array: &ArrayRef, from: &HiveType) -> Result<BooleanArray> {
    Ok(match from {
        _ if from.is_text() => {
            BooleanArray::from_unary(array.as_string_view(), |text| text::cast_boolean(text.as_bytes()))
        }
        HiveType::Decimal(..) => BooleanArray::from_unary(array.as_primitive::<Decimal128Type>(), |value| value != 0),
        _ => BooleanArray::from_unary(&doubles(array)?, |value| value != 0.0),
    })
}

fn to_integers(array: &ArrayRef, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
    let checked = |longs: Int64Array| Ok(cast(&longs, &to.arrow())?);
    let longs = match from {
        _ if from.is_text() => return checked(parse(array, text::cast_int)),
        HiveType::Decimal(_, scale) => {
            let unit = POWERS_OF_TEN[usize::from(*scale)];
            return checked(array.as_primitive::<Decimal128Type>().unary_opt(|value| (value / unit).try_into().ok()));
        }
        HiveType::Float | HiveType::Double if *to == HiveType::BigInt => doubles(array)?.unary(|value| value as i64),
        HiveType::Float | HiveType::Double => doubles(array)?.unary(|value| i64::from(value as i32)),
        _ => longs(array)?,
    };
    Ok(match to {
        HiveType::TinyInt => Arc::new(longs.unary::<_, Int8Type>(|value| value as i8)),
        HiveType::SmallInt => Arc::new(longs.unary::<_, Int16Type>(|value| value as i16)),
        HiveType::Int => Arc::new(longs.unary::<_, Int32Type>(|value| value as i32)),
        _ => Arc::new(longs),
    })
}

fn to_floats(array: &ArrayRef, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
    let decimals = || array.as_primitive::<Decimal128Type>();
    Ok(match (from, to) {
        (_, HiveType::Float) if from.is_text() => Arc::new(parse::<Float32Type>(array, text::parse_float)),
        _ if from.is_text() => Arc::new(parse::<Float64Type>(array, text::parse_double)),
        (&HiveType::Decimal(_, scale), HiveType::Float) => {
            Arc::new(decimals().unary_opt::<_, Float32Type>(|value| format!("{value}e-{scale}").parse().ok()))
        }
        (&HiveType::Decimal(_, scale), _) => {
            Arc::new(decimals().unary::<_, Float64Type>(|value| decimal_to_double(value, scale.into())))
        }
        (HiveType::Double, _) => Arc::new(doubles(array)?.unary::<_, Float32Type>(|value| value as f32)),
        _ => cast(array, &to.arrow())?,
    })
}

/// The double nearest to `value` / 10^`scale`.
pub(crate) fn decimal_to_double(value: i128, scale: i32) -> f64 {
    // One division of two exact doubles is correctly rounded.
    if value.unsigned_abs() < 1 << 53 && (0..=18).contains(&scale) {
        return value as i64 as f64 / POWERS_OF_TEN[scale as usize] as i64 as f64;
    }
    format!("{value}e{}", -i64::from(scale)).parse().unwrap_or(f64::NAN)
}

fn to_decimals(array: &ArrayRef, from: &HiveType, precision: u8, scale: u8) -> Result<Decimal128Array> {
    // A double becomes the decimal that it prints as.
    let printed = |write: &dyn Fn(usize, &mut Vec<u8>)| {
        let mut buffer = Vec::new();
        let decimal = |row| {
            buffer.clear();
            array.is_valid(row).then(|| write(row, &mut buffer))?;
            text::parse_decimal(&buffer, precision, scale)
        };
        (0..array.len()).map(decimal).collect()
    };
    Ok(match from {
        _ if from.is_text() => parse(array, |text| text::parse_decimal(text, precision, scale)),
        HiveType::Float => printed(&|row, out| text::write_float(out, array.as_primitive::<Float32Type>().value(row))),
        HiveType::Double => {
            printed(&|row, out| text::write_double(out, array.as_primitive::<Float64Type>().value(row)))
        }
        &HiveType::Decimal(_, from_scale) => array
            .as_primitive::<Decimal128Type>()
            .unary_opt(|value| rescale(value, from_scale.into(), precision, scale)),
        _ => longs(array)?.unary_opt(|value| rescale(value.into(), 0, precision, scale)),
    })
}

fn longs(array: &ArrayRef) -> Result<Int64Array> {
    Ok(cast(array, &DataType::Int64)?.as_primitive().clone())
}

fn doubles(array: &ArrayRef) -> Result<Float64Array> {
    Ok(cast(array, &DataType::Float64)?.as_primitive().clone())
}
