//! Writes LazyBinary values.

use crate::text::normalize;
use crate::time::NANOS_PER_SECOND;
use crate::view::{Value, padding};
use crate::writable::{big_integer, put_sized, put_timestamp, put_vlong};

/// Writes a value without its length.
pub(crate) fn put_bare(out: &mut Vec<u8>, value: Value) {
    match value {
        Value::Null => {}
        Value::Boolean(value) => out.push(value.into()),
        Value::TinyInt(number) => out.push(number as u8),
        Value::SmallInt(number) => out.extend(number.to_be_bytes()),
        Value::Int(number) | Value::Date(number) | Value::YearMonth(number) => put_vlong(out, number.into()),
        Value::BigInt(number) => put_vlong(out, number),
        Value::Float(number) => out.extend(number.to_be_bytes()),
        Value::Double(number) => out.extend(number.to_be_bytes()),
        Value::Decimal(number, scale) => {
            let (number, scale) = normalize(number, scale);
            put_vlong(out, scale.into());
            put_sized(out, big_integer(number, &mut [0; 16]));
        }
        Value::String(text) | Value::Varchar(text) => out.extend_from_slice(text.as_bytes()),
        Value::Char(text, length) => out.extend(text.bytes().chain(std::iter::repeat_n(b' ', padding(text, length)))),
        Value::Binary(bytes) => out.extend_from_slice(bytes),
        Value::Timestamp(nanos) | Value::TimestampLocalTz(nanos) => put_timestamp(out, nanos),
        Value::DayTime(nanos) => {
            put_vlong(out, (nanos / NANOS_PER_SECOND) as i64);
            put_vlong(out, (nanos % NANOS_PER_SECOND) as i64);
        }
        Value::Array(elements, rows) => {
            put_vlong(out, rows.len() as i64);
            put_flagged(out, rows.len(), rows.map(|row| elements.get(row)));
        }
        Value::Map(keys, values, rows) => {
            put_vlong(out, rows.len() as i64);
            put_flagged(out, 2 * rows.len(), rows.flat_map(|row| [keys.get(row), values.get(row)]));
        }
        Value::Struct(_, fields, row) => {
            fields
                .chunks(8)
                .for_each(|fields| put_flagged(out, fields.len(), fields.iter().map(|field| field.get(row))));
        }
        Value::Union(tag, view, row) => {
            out.push(tag);
            put_delimited(out, view.get(row));
        }
    }
}

fn put_flagged<'a>(out: &mut Vec<u8>, count: usize, values: impl Iterator<Item = Value<'a>>) {
    let flags = out.len();
    out.resize(flags + count.div_ceil(8), 0);
    for (index, value) in values.enumerate() {
        out[flags + index / 8] |= u8::from(!matches!(value, Value::Null)) << (index % 8);
        put_delimited(out, value);
    }
}

/// Writes a value so that its end can be found.
fn put_delimited(out: &mut Vec<u8>, value: Value) {
    match value {
        Value::String(text) | Value::Varchar(text) => put_vlong(out, text.len() as i64),
        Value::Char(text, length) => put_vlong(out, (text.len() + padding(text, length)) as i64),
        Value::Binary(bytes) => put_vlong(out, bytes.len() as i64),
        Value::Array(..) | Value::Map(..) | Value::Struct(..) | Value::Union(..) => {
            out.extend([0; 4]);
            let start = out.len();
            put_bare(out, value);
            let length = (out.len() - start) as u32;
            return out[start - 4..start].copy_from_slice(&length.to_be_bytes());
        }
        _ => {}
    }
    put_bare(out, value);
}
