//! Values as the `hive` command prints them.

use arrow::array::Array;

use super::*;
use crate::time::Zone;
use crate::view::{Value, View, padding};
use crate::{HiveType, Result};

/// Prints the values of one array. Nested values come out as Hive's near-JSON.
pub struct Printer<'a> {
    view: View<'a>,
    zone: Zone,
}

impl<'a> Printer<'a> {
    pub fn new(array: &'a dyn Array, ty: &'a HiveType, zone: impl Into<Zone>) -> Result<Self> {
        Ok(Self { view: View::new(array, ty)?, zone: zone.into() })
    }

    /// Appends the value as UTF-8, or `NULL`.
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        match self.view.get(row) {
            Value::Null => out.extend_from_slice(b"NULL"),
            value => write_primitive(out, value, self.zone),
        }
    }

    /// Appends the value as it looks inside a nested one: text in quotes, and `null`.
    pub fn write_json(&self, row: usize, out: &mut Vec<u8>) {
        write_json(out, self.view.get(row), self.zone);
    }

    pub fn text(&self, row: usize) -> String {
        let mut out = Vec::new();
        self.write(row, &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }
}

/// Writes a primitive value bare, and any other as JSON.
#[inline]
pub(crate) fn write_primitive(out: &mut Vec<u8>, value: Value, zone: Zone) {
    match value {
        Value::Boolean(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
        Value::TinyInt(number) => write_int(out, number),
        Value::SmallInt(number) => write_int(out, number),
        Value::Int(number) => write_int(out, number),
        Value::BigInt(number) => write_int(out, number),
        Value::Float(number) => write_float(out, number),
        Value::Double(number) => write_double(out, number),
        Value::Decimal(number, scale) => write_decimal(out, number, scale),
        Value::String(text) | Value::Varchar(text) => out.extend_from_slice(text.as_bytes()),
        Value::Char(text, length) => {
            out.extend_from_slice(text.as_bytes());
            out.resize(out.len() + padding(text, length), b' ');
        }
        Value::Binary(bytes) => out.extend_from_slice(String::from_utf8_lossy(bytes).as_bytes()),
        Value::Date(days) => write_date(out, days),
        Value::Timestamp(nanos) => write_timestamp(out, nanos),
        Value::TimestampLocalTz(instant) => write_timestamp_tz(out, instant, zone),
        Value::YearMonth(months) => write_year_month(out, months),
        Value::DayTime(nanos) => write_day_time(out, nanos),
        Value::Null | Value::Array(..) | Value::Map(..) | Value::Struct(..) | Value::Union(..) => {
            write_json(out, value, zone);
        }
    }
}

fn write_json(out: &mut Vec<u8>, value: Value, zone: Zone) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Decimal(number, scale) => write_decimal_trimmed(out, number, scale),
        Value::String(text) | Value::Varchar(text) => write_json_string(out, text),
        Value::Char(text, length) => write_json_string(out, &format!("{text:0$}", length as usize)),
        Value::Date(_) | Value::Timestamp(_) | Value::TimestampLocalTz(_) => {
            out.push(b'"');
            write_primitive(out, value, zone);
            out.push(b'"');
        }
        Value::Array(elements, rows) => {
            write_list(out, b"[]", rows, |out, row| write_json(out, elements.get(row), zone))
        }
        Value::Map(keys, values, rows) => write_list(out, b"{}", rows, |out, row| {
            write_json(out, keys.get(row), zone);
            out.push(b':');
            write_json(out, values.get(row), zone);
        }),
        Value::Struct(fields, views, row) => write_list(out, b"{}", fields.iter().zip(views), |out, (field, view)| {
            write_json_string(out, &field.name.to_lowercase());
            out.push(b':');
            write_json(out, view.get(row), zone);
        }),
        Value::Union(tag, view, row) => write_list(out, b"{}", [tag], |out, tag| {
            write_int(out, tag);
            out.push(b':');
            write_json(out, view.get(row), zone);
        }),
        _ => write_primitive(out, value, zone),
    }
}

pub(crate) fn write_list<T>(
    out: &mut Vec<u8>,
    &[open, close]: &[u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Vec<u8>, T),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(out, item);
    }
    out.push(close);
}

/// Writes text in quotes, with JSON's escapes.
pub fn write_json_string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("a Vec takes any bytes");
}
