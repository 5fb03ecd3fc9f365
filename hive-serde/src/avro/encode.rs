//! Encodes values whose Hive type is that of their schema.

use std::ops::Range;
use std::sync::Arc;

use super::container::{put_bytes, put_long};
use super::schema::{Kind, Schema, alternatives, optional};
use crate::calendar::Calendar;
use crate::view::Value;

/// Why a value does not fit its schema.
pub(super) type Misfit = String;

pub(super) struct Encoder<'a> {
    pub out: &'a mut Vec<u8>,
    pub calendar: Calendar,
}

impl Encoder<'_> {
    pub fn value(&mut self, value: Value, schema: &Schema) -> Result<(), Misfit> {
        match (value, &schema.kind) {
            (value, Kind::Union(branches)) => return self.union(value, branches),
            (_, Kind::Null) => {}
            (Value::Null, _) => return Err("NULL".to_owned()),
            (Value::Boolean(flag), _) => self.out.push(flag.into()),
            (Value::Int(number), _) => put_long(self.out, number.into()),
            (Value::BigInt(number), _) => put_long(self.out, number),
            (Value::Float(number), _) => self.out.extend(number.to_le_bytes()),
            (Value::Double(number), _) => self.out.extend(number.to_le_bytes()),
            (Value::Decimal(number, _), _) => {
                let sign_bits = (number ^ (number >> 127)).leading_zeros() as usize - 1;
                put_bytes(self.out, &number.to_be_bytes()[sign_bits / 8..]);
            }
            (Value::String(text), Kind::Enum(symbols)) => {
                put_long(
                    self.out,
                    symbols.iter().position(|symbol| symbol == text).ok_or_else(|| format!("'{text}'"))? as i64,
                );
            }
            (Value::String(text) | Value::Varchar(text) | Value::Char(text, _), _) => {
                put_bytes(self.out, text.as_bytes())
            }
            (Value::Binary(bytes), Kind::Fixed(size)) if bytes.len() == *size => self.out.extend_from_slice(bytes),
            (Value::Binary(bytes), Kind::Fixed(_)) => return Err(format!("a value of {} bytes", bytes.len())),
            (Value::Binary(bytes), _) => put_bytes(self.out, bytes),
            (Value::Date(day), _) => put_long(self.out, self.calendar.store_day(day.into())),
            (Value::Timestamp(nanos), _) => {
                put_long(self.out, self.calendar.store_time(nanos).div_euclid(1_000_000) as i64)
            }
            (Value::Array(items, rows), Kind::Array(schema)) => {
                self.items(rows, |this, row| this.value(items.get(row), schema))?
            }
            (Value::Map(keys, values, rows), Kind::Map(schema)) => self.items(rows, |this, row| {
                let Value::String(key) = keys.get(row) else { return Err("a key that is no string".to_owned()) };
                put_bytes(this.out, key.as_bytes());
                this.value(values.get(row), schema)
            })?,
            (Value::Struct(_, views, row), Kind::Record(fields)) => {
                views.iter().zip(fields).try_for_each(|(view, field)| self.value(view.get(row), &field.schema))?;
            }
            _ => return Err(format!("a value that is no {}", schema.ty)),
        }
        Ok(())
    }

    fn union(&mut self, value: Value, branches: &[Arc<Schema>]) -> Result<(), Misfit> {
        let (value, branch) = match value {
            Value::Union(tag, view, row) => (view.get(row), alternatives(branches).nth(tag.into())),
            value => (value, optional(branches)),
        };
        let branch = match value {
            Value::Null => branches.iter().enumerate().find(|(_, branch)| branch.is_null()),
            _ => branch,
        };
        let (index, branch) = branch.ok_or("NULL")?;
        put_long(self.out, index as i64);
        self.value(value, branch)
    }

    fn items(
        &mut self,
        mut rows: Range<usize>,
        item: impl Fn(&mut Self, usize) -> Result<(), Misfit>,
    ) -> Result<(), Misfit> {
        if !rows.is_empty() {
            put_long(self.out, rows.len() as i64);
            rows.try_for_each(|row| item(self, row))?;
        }
        put_long(self.out, 0);
        Ok(())
    }
}
