//! Conversions between primitive types.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryArray, BooleanArray, PrimitiveArray, StringArray, StringViewArray,
    StringViewBuilder,
};
use arrow::compute::cast;
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use itertools::Itertools;

use super::{Dialect, Rules, is_widening, mismatch};
use crate::text::{self, POWERS_OF_TEN, fit_text, rescale, write_primitive};
use crate::time::{NANOS_PER_DAY, split_day, split_second};
use crate::view::{Value, View};
use crate::{HiveType, Result};

pub(super) fn convert(array: &ArrayRef, from: &HiveType, to: &HiveType, rules: &Rules) -> Result<ArrayRef> {
    use HiveType as T;
    if !is_convertible(from, to) {
        return Err(mismatch(from, to));
    }
    if is_widening(from, to) {
        return Ok(cast(array, &to.arrow())?);
    }
    if from.is_text() && to.is_text() {
        return Ok(Arc::new(fit_texts(array.as_string_view().clone(), to)));
    }
    if *from == T::Binary && rules.dialect != Dialect::Orc {
        return Ok(Arc::new(fit_texts(texts_of_bytes(array.as_binary().clone()), to)));
    }
    let view = View::new(array, from)?;
    let values = (0..array.len()).map(|row| view.get(row));
    Ok(match to {
        T::Boolean => Arc::new(BooleanArray::from_iter(values.map(|value| rules.boolean(&value)))),
        T::TinyInt => collect::<Int8Type>(to, values.map(|value| rules.integer(&value, 8).map(|n| n as i8))),
        T::SmallInt => collect::<Int16Type>(to, values.map(|value| rules.integer(&value, 16).map(|n| n as i16))),
        T::Int => collect::<Int32Type>(to, values.map(|value| rules.integer(&value, 32).map(|n| n as i32))),
        T::BigInt => collect::<Int64Type>(to, values.map(|value| rules.integer(&value, 64))),
        T::Float => collect::<Float32Type>(to, values.map(|value| rules.float(&value))),
        T::Double => collect::<Float64Type>(to, values.map(|value| double(&value))),
        &T::Decimal(precision, scale) => {
            collect::<Decimal128Type>(to, values.map(|value| rules.decimal(&value, precision, scale)))
        }
        T::Date => collect::<Date32Type>(to, values.map(|value| rules.date(&value))),
        T::Timestamp => collect::<Decimal128Type>(to, values.map(|value| rules.timestamp(&value))),
        T::TimestampLocalTz => collect::<Decimal128Type>(to, values.map(|value| rules.instant(&value))),
        T::Binary => cast(array, &to.arrow())?,
        _ => {
            let texts = StringViewArray::from_iter(values.map(|value| rules.text(value, *to == T::String)));
            Arc::new(fit_texts(texts, to))
        }
    })
}

fn is_convertible(from: &HiveType, to: &HiveType) -> bool {
    use HiveType as T;
    let is_number = |ty: &T| ty.is_numeric() || matches!(ty, T::Boolean | T::Timestamp | T::TimestampLocalTz);
    let is_time = |ty: &T| matches!(ty, T::Date | T::Timestamp | T::TimestampLocalTz);
    to.is_text()
        || (from.is_text() && (is_number(to) || matches!(to, T::Date | T::Binary)))
        || (is_number(from) && is_number(to))
        || (is_time(from) && is_time(to))
}

fn collect<T: ArrowPrimitiveType>(ty: &HiveType, values: impl Iterator<Item = Option<T::Native>>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::from_iter(values).with_data_type(ty.arrow()))
}

/// Cuts texts to the length of a VARCHAR or CHAR, and takes a CHAR's padding off.
pub(crate) fn fit_texts(texts: StringViewArray, ty: &HiveType) -> StringViewArray {
    if *ty == HiveType::String || texts.iter().flatten().all(|text| fit_text(text, ty).len() == text.len()) {
        return texts;
    }
    texts.iter().map(|text| text.map(|text| fit_text(text, ty))).collect()
}

/// Shares the bytes if they are all UTF-8. Those that are not become U+FFFD.
pub(crate) fn texts_of_bytes(bytes: BinaryArray) -> StringViewArray {
    if let Ok(texts) = StringArray::try_from_binary(bytes.clone()) {
        return StringViewArray::from(&texts);
    }
    let mut texts = StringViewBuilder::with_capacity(bytes.len());
    bytes.iter().for_each(|bytes| texts.append_option(bytes.map(String::from_utf8_lossy)));
    texts.finish()
}

/// A value as the converters tell them apart. A timestamp is a decimal number of seconds.
enum Source<'a> {
    Whole(i64),
    Floating(f64),
    Decimal(i128, u8),
    Text(&'a [u8]),
}

fn source<'a>(value: &Value<'a>) -> Option<Source<'a>> {
    Some(match *value {
        Value::Boolean(flag) => Source::Whole(flag.into()),
        Value::TinyInt(number) => Source::Whole(number.into()),
        Value::SmallInt(number) => Source::Whole(number.into()),
        Value::Int(number) => Source::Whole(number.into()),
        Value::BigInt(number) => Source::Whole(number),
        Value::Float(number) => Source::Floating(number.into()),
        Value::Double(number) => Source::Floating(number),
        Value::Decimal(number, scale) => Source::Decimal(number, scale),
        Value::Timestamp(nanos) | Value::TimestampLocalTz(nanos) => Source::Decimal(nanos, 9),
        Value::String(text) | Value::Varchar(text) | Value::Char(text, _) => Source::Text(text.as_bytes()),
        _ => return None,
    })
}

fn double(value: &Value) -> Option<f64> {
    match source(value)? {
        Source::Whole(number) => Some(number as f64),
        Source::Floating(number) => Some(number),
        // Dividing by a power of ten would round twice.
        Source::Decimal(number, scale) => format!("{number}e-{scale}").parse().ok(),
        Source::Text(text) => text::parse_double(text),
    }
}

impl Rules {
    fn boolean(&self, value: &Value) -> Option<bool> {
        match (source(value)?, value) {
            (Source::Text(text), _) if self.dialect != Dialect::Orc => Some(text::cast_boolean(text)),
            (_, Value::Decimal(number, _)) => Some(*number != 0),
            _ => self.integer(value, 64).map(|number| number != 0),
        }
    }

    /// A number whose lowest `bits` bits are the result.
    fn integer(&self, value: &Value, bits: u32) -> Option<i64> {
        let wraps = self.dialect == Dialect::Serde;
        let refuses_fractions = self.dialect == Dialect::Parquet;
        let number = match (source(value)?, value) {
            (_, Value::Timestamp(nanos) | Value::TimestampLocalTz(nanos)) if wraps => {
                return Some(split_second(*nanos).0);
            }
            (_, Value::Timestamp(nanos) | Value::TimestampLocalTz(nanos)) => split_second(*nanos).0.into(),
            (Source::Whole(number), _) if wraps => return Some(number),
            (Source::Whole(number), _) => number.into(),
            (Source::Floating(number), _) if wraps && bits == 64 => return Some(number as i64),
            (Source::Floating(number), _) if wraps => return Some((number as i32).into()),
            (Source::Floating(number), _) if number.is_nan() || (refuses_fractions && number.fract() != 0.0) => {
                return None;
            }
            (Source::Floating(number), _) => number as i128,
            (Source::Decimal(number, scale), _) => {
                let unit = POWERS_OF_TEN[usize::from(scale)];
                (!refuses_fractions || number % unit == 0).then_some(number / unit)?
            }
            (Source::Text(text), _) if !wraps && text.contains(&b'.') => return None,
            (Source::Text(text), _) => text::parse_int::<i64>(text)?.into(),
        };
        (-(1 << (bits - 1))..1 << (bits - 1)).contains(&number).then_some(number as i64)
    }

    fn float(&self, value: &Value) -> Option<f32> {
        let wide = double(value)?;
        let overflows = wide.is_finite() && (wide as f32).is_infinite();
        (self.dialect != Dialect::Parquet || !overflows).then_some(wide as f32)
    }

    fn decimal(&self, value: &Value, precision: u8, scale: u8) -> Option<i128> {
        // Rust's shortest digits are Java's, and come without an exponent.
        let digits = match (source(value)?, value) {
            (Source::Whole(number), _) => return rescale(number.into(), 0, precision, scale),
            (Source::Decimal(number, from), _) => return rescale(number, from.into(), precision, scale),
            (Source::Text(text), _) => return text::parse_decimal(text, precision, scale),
            (_, Value::Float(number)) if self.dialect == Dialect::Serde => number.to_string(),
            (Source::Floating(number), _) => number.to_string(),
        };
        text::parse_decimal(digits.as_bytes(), precision, scale)
    }

    fn date(&self, value: &Value) -> Option<i32> {
        match source(value)? {
            Source::Text(text) => text::cast_date(text),
            _ => split_day(self.timestamp(value)?).0.try_into().ok(),
        }
    }

    fn timestamp(&self, value: &Value) -> Option<i128> {
        match *value {
            Value::Date(days) => return Some(i128::from(days) * NANOS_PER_DAY),
            Value::TimestampLocalTz(instant) => return Some(self.time_zone.to_local(instant)),
            _ => {}
        }
        let nanos = match (source(value)?, self.dialect) {
            (Source::Text(text), _) => text::cast_timestamp(text)?,
            (Source::Whole(millis), Dialect::Serde) => i128::from(millis) * 1_000_000,
            (Source::Floating(_), Dialect::Orc) => self.decimal(value, 30, 3)? * 1_000_000,
            _ => self.decimal(value, 38, 9)?,
        };
        // Java holds a timestamp's milliseconds in a long.
        i64::try_from(nanos / 1_000_000).is_ok().then_some(nanos)
    }

    fn instant(&self, value: &Value) -> Option<i128> {
        match (source(value), value) {
            (Some(Source::Text(text)), _) => text::parse_timestamp_tz(text, self.time_zone),
            (_, Value::Date(_) | Value::Timestamp(_)) => Some(self.time_zone.to_instant(self.timestamp(value)?)),
            _ => self.timestamp(value),
        }
    }

    fn text(&self, value: Value, is_unlimited: bool) -> Option<String> {
        let is_orc = self.dialect == Dialect::Orc;
        let mut out = Vec::new();
        match value {
            Value::Null => return None,
            Value::Boolean(flag) if self.dialect == Dialect::Parquet => return Some(flag.to_string()),
            Value::Boolean(flag) => return Some(if flag { "TRUE" } else { "FALSE" }.to_owned()),
            Value::Binary(bytes) => return Some(bytes.iter().map(|byte| format!("{byte:02x}")).join(" ")),
            Value::Float(_) | Value::Double(_) if is_orc => {
                text::write_double(&mut out, double(&value).filter(|number| !number.is_nan())?);
            }
            Value::Decimal(number, scale) if self.dialect != Dialect::Serde || !is_unlimited => {
                text::write_decimal_trimmed(&mut out, number, scale);
            }
            value => write_primitive(&mut out, value, self.time_zone),
        }
        String::from_utf8(out).ok()
    }
}
