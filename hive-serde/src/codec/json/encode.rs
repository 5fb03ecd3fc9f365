//! Writes JSON, spelled as Hive's JsonSerDe spells it.

use arrow::array::RecordBatch;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Options;
use crate::format::{Encoder, Records};
use crate::text::{normalize, write_decimal, write_int, write_json_string, write_list, write_primitive};
use crate::view::{Value, View};
use crate::{Column, Result, Zone};

pub(super) struct RowEncoder {
    pub options: Options,
    pub columns: Vec<Column>,
    pub zone: Zone,
}

impl Encoder for RowEncoder {
    fn encode(&mut self, batch: &RecordBatch, records: &mut Records) -> Result<()> {
        let views = View::all(batch.columns(), &self.columns)?;
        (0..batch.num_rows())
            .for_each(|row| records.push(|out| self.write(out, Value::Struct(&self.columns, &views, row))));
        Ok(())
    }
}

impl RowEncoder {
    fn write(&self, out: &mut Vec<u8>, value: Value) {
        match value {
            Value::Array(elements, rows) => write_list(out, b"[]", rows, |out, row| self.write(out, elements.get(row))),
            Value::Map(keys, values, rows) => write_list(out, b"{}", rows, |out, row| {
                self.write_quoted(out, keys.get(row));
                out.push(b':');
                self.write(out, values.get(row));
            }),
            Value::Struct(fields, views, row) => {
                let entries = fields.iter().zip(views).map(|(field, view)| (&field.name, view.get(row)));
                let entries = entries.filter(|(_, value)| !(self.options.omits_nulls && matches!(value, Value::Null)));
                write_list(out, b"{}", entries, |out, (name, value)| {
                    match self.options.keys.is_empty() && !name.contains(char::is_uppercase) {
                        true => write_json_string(out, name),
                        false => write_json_string(out, &self.options.key_of(name)),
                    }
                    out.push(b':');
                    self.write(out, value);
                });
            }
            Value::Union(tag, view, row) => {
                out.extend(format!("{{\"{tag}\":").bytes());
                self.write(out, view.get(row));
                out.push(b'}');
            }
            Value::Decimal(number, scale) => write_big_decimal(out, number, scale),
            Value::Float(number) if number.is_finite() => write_primitive(out, value, self.zone),
            Value::Double(number) if number.is_finite() => write_primitive(out, value, self.zone),
            Value::Null
            | Value::Boolean(_)
            | Value::TinyInt(_)
            | Value::SmallInt(_)
            | Value::Int(_)
            | Value::BigInt(_) => {
                write_primitive(out, value, self.zone);
            }
            _ => self.write_quoted(out, value),
        }
    }

    fn write_quoted(&self, out: &mut Vec<u8>, value: Value) {
        let mut text = Vec::new();
        match value {
            Value::String(text) => return write_json_string(out, text),
            Value::Binary(bytes) if !self.options.raw_binary => text = STANDARD.encode(bytes).into(),
            Value::Decimal(number, scale) => write_big_decimal(&mut text, number, scale),
            _ => write_primitive(&mut text, value, self.zone),
        }
        write_json_string(out, &String::from_utf8_lossy(&text));
    }
}

/// Java's `BigDecimal`, without zeros at the end of the fraction. Below 0.000001 it has an exponent.
fn write_big_decimal(out: &mut Vec<u8>, number: i128, scale: u8) {
    let (digits, scale) = normalize(number, scale);
    let length = digits.unsigned_abs().checked_ilog10().unwrap_or(0) as u8;
    let exponent = i32::from(length) - i32::from(scale);
    if exponent >= -6 {
        return write_decimal(out, digits, scale);
    }
    write_decimal(out, digits, length);
    out.push(b'E');
    write_int(out, exponent);
}
