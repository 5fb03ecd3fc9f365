//! Converts arrays between Hive's types. A value that does not fit becomes NULL.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::OffsetBuffer;
use arrow::compute::filter;
use arrow::datatypes::{Date32Type, Decimal128Type, Int32Type, Int64Type};
use hive_serde::text::{self, Printer};
use hive_serde::time::{NANOS_PER_DAY, NANOS_PER_SECOND, Zone, split_day};
use hive_serde::types::{list_item, map_entries, struct_fields, union_fields};
use hive_serde::{HiveType, Result};

use super::numbers;

/// The times that a count of milliseconds in 64 bits can hold, as Hive's can.
const NANOS_RANGE: std::ops::RangeInclusive<i128> = i64::MIN as i128 * 1_000_000..=i64::MAX as i128 * 1_000_000;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Rules {
    /// The zone of TIMESTAMP WITH LOCAL TIME ZONE.
    pub zone: Zone,
    /// The zone in which a timestamp is read when it becomes seconds from the epoch.
    pub epoch_zone: Zone,
    /// Otherwise an integer that becomes a timestamp counts milliseconds.
    pub integers_are_seconds: bool,
}

pub(crate) fn convert_array(array: &ArrayRef, from: &HiveType, to: &HiveType, rules: &Rules) -> Result<ArrayRef> {
    use HiveType::*;
    Ok(match (from, to) {
        _ if from == to => Arc::clone(array),
        (Void, _) | (Date, Boolean) => new_null_array(&to.arrow(), array.len()),
        (Array(from), Array(to)) => {
            let (_, offsets, elements, nulls) = array.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::try_new(list_item(to), offsets, convert_array(&elements, from, to, rules)?, nulls)?)
        }
        (Map(from_key, from), Map(to_key, to)) => {
            let map = array.as_map();
            let keys = convert_array(map.keys(), from_key, to_key, rules)?;
            map_of(map, keys, convert_array(map.values(), from, to, rules)?, to_key, to)?
        }
        (Struct(from), Struct(to)) => {
            let types = from.iter().zip(to.iter()).map(|(from, to)| (&from.ty, &to.ty));
            convert_fields(array.as_struct(), types, struct_fields(to), rules)?
        }
        (Union(from), Union(to)) => {
            let types = [(&TinyInt, &TinyInt)].into_iter().chain(from.iter().zip(to.iter()));
            convert_fields(array.as_struct(), types, union_fields(to), rules)?
        }
        (_, String | Varchar(_) | Char(_)) => to_text(array, from, to, rules.zone)?,
        (_, Binary) => {
            let printer = Printer::new(array, from, rules.zone)?;
            Arc::new(BinaryArray::from_iter((0..array.len()).map(|row| array.is_valid(row).then(|| printer.text(row)))))
        }
        (_, IntervalYearMonth) => Arc::new(parse::<Int32Type>(array, |text| text::parse_year_month(text.trim_ascii()))),
        (_, IntervalDayTime) => nanos(parse(array, |text| text::parse_day_time(text.trim_ascii()))),
        (_, Date) if from.is_text() => Arc::new(parse::<Date32Type>(array, text::cast_date)),
        (_, Date) => {
            let times = to_timestamps(array, from, rules)?;
            Arc::new(times.unary_opt::<_, Date32Type>(|time| split_day(time).0.try_into().ok()))
        }
        (_, Timestamp) => nanos(to_timestamps(array, from, rules)?),
        (_, TimestampLocalTz) if from.is_text() => {
            nanos(parse(array, |text| text::parse_timestamp_tz(text.trim_ascii(), rules.zone)))
        }
        (_, TimestampLocalTz) => nanos(each(&to_timestamps(array, from, rules)?, |time| rules.zone.to_instant(time))),
        _ => numbers::convert(array, from, to, rules)?,
    })
}

pub(super) fn parse<T: ArrowPrimitiveType>(
    texts: &ArrayRef,
    parse: impl Fn(&[u8]) -> Option<T::Native>,
) -> PrimitiveArray<T> {
    texts.as_string_view().iter().map(|text| parse(text?.as_bytes())).collect()
}

/// Skips what lies under NULLs.
pub(super) fn each(values: &Decimal128Array, change: impl Fn(i128) -> i128) -> Decimal128Array {
    values.unary_opt(|value| Some(change(value)))
}

fn nanos(values: Decimal128Array) -> ArrayRef {
    Arc::new(values.with_data_type(hive_serde::types::NANOS_TYPE))
}

fn to_timestamps(array: &ArrayRef, from: &HiveType, rules: &Rules) -> Result<Decimal128Array> {
    let in_range = |nanos: i128| Some(nanos).filter(|nanos| NANOS_RANGE.contains(nanos));
    Ok(match from {
        HiveType::Timestamp => array.as_primitive().clone(),
        HiveType::TimestampLocalTz => each(array.as_primitive(), |instant| rules.zone.to_local(instant)),
        HiveType::Date => array.as_primitive::<Date32Type>().unary(|days| i128::from(days) * NANOS_PER_DAY),
        _ if from.is_text() => parse(array, text::cast_timestamp),
        _ if from.is_integer() || *from == HiveType::Boolean => {
            let unit = if rules.integers_are_seconds { NANOS_PER_SECOND } else { NANOS_PER_SECOND / 1000 };
            let counts = convert_array(array, from, &HiveType::BigInt, rules)?;
            counts.as_primitive::<Int64Type>().unary_opt(|count| in_range(i128::from(count) * unit))
        }
        HiveType::Float => {
            to_timestamps(&convert_array(array, from, &HiveType::Double, rules)?, &HiveType::Double, rules)?
        }
        _ => {
            // Digits past the ninth are cut, not rounded.
            let seconds = convert_array(array, from, &HiveType::Decimal(38, 18), rules)?;
            seconds.as_primitive::<Decimal128Type>().unary_opt(|seconds| in_range(seconds / NANOS_PER_SECOND))
        }
    })
}

fn to_text(array: &ArrayRef, from: &HiveType, to: &HiveType, zone: Zone) -> Result<ArrayRef> {
    if from.is_text() {
        let texts = array.as_string_view().iter().map(|value| value.map(|value| text::fit_text(value, to)));
        return Ok(Arc::new(StringViewArray::from_iter(texts)));
    }
    let printer = Printer::new(array, from, zone)?;
    let (mut builder, mut buffer) = (StringViewBuilder::with_capacity(array.len()), Vec::new());
    for row in 0..array.len() {
        if array.is_null(row) {
            builder.append_null();
            continue;
        }
        buffer.clear();
        printer.write(row, &mut buffer);
        if *from == HiveType::Boolean {
            buffer.make_ascii_uppercase();
        }
        builder.try_append_value(text::fit_text(&String::from_utf8_lossy(&buffer), to))?;
    }
    Ok(Arc::new(builder.finish()))
}

fn convert_fields<'a>(
    array: &StructArray,
    types: impl Iterator<Item = (&'a HiveType, &'a HiveType)>,
    fields: arrow::datatypes::Fields,
    rules: &Rules,
) -> Result<ArrayRef> {
    let columns = array.columns().iter().zip(types).map(|(column, (from, to))| convert_array(column, from, to, rules));
    let columns = columns.collect::<Result<_>>()?;
    Ok(Arc::new(StructArray::try_new_with_length(fields, columns, array.nulls().cloned(), array.len())?))
}

/// The maps of `shape` with other keys and values. An entry whose key became NULL is dropped.
fn map_of(shape: &MapArray, keys: ArrayRef, values: ArrayRef, key: &HiveType, value: &HiveType) -> Result<ArrayRef> {
    let kept = arrow::compute::is_not_null(&keys)?;
    let sizes =
        shape.offsets().windows(2).map(|ends| kept.slice(ends[0] as usize, (ends[1] - ends[0]) as usize).true_count());
    let used = shape.offsets()[0] as usize..shape.offsets()[shape.len()] as usize;
    let column = |all: &ArrayRef| filter(&all.slice(used.start, used.len()), &kept.slice(used.start, used.len()));
    let field = map_entries(key, value);
    let arrow::datatypes::DataType::Struct(pair) = field.data_type().clone() else {
        unreachable!("entries are structs")
    };
    let entries = StructArray::try_new(pair, vec![column(&keys)?, column(&values)?], None)?;
    Ok(Arc::new(MapArray::try_new(field, OffsetBuffer::from_lengths(sizes), entries, shape.nulls().cloned(), false)?))
}
