//! A field's default, turned from JSON into the bytes that a file would have held.

use serde_json::Value as Json;

use super::container::{put_bytes, put_long};
use super::schema::{Field, Kind, Schema};
use crate::reading::damaged;
use crate::{Error, Result};

pub(super) fn encode_default(field: &Field) -> Result<Vec<u8>> {
    let name = &field.name;
    let default = field.default.as_ref();
    let default = default
        .ok_or_else(|| damaged(format!("it lacks the field {name}, which has no default in the table's schema")))?;
    let mut out = Vec::new();
    encode(default, &field.schema, &mut out)
        .ok_or_else(|| Error::invalid(format!("the Avro field {name} cannot have the default {default}")))?;
    Ok(out)
}

fn encode(value: &Json, schema: &Schema, out: &mut Vec<u8>) -> Option<()> {
    // Bytes are written as the characters with their numbers.
    let bytes = || value.as_str()?.chars().map(|letter| u8::try_from(letter).ok()).collect::<Option<Vec<_>>>();
    match &schema.kind {
        Kind::Null => value.as_null()?,
        Kind::Boolean => out.push(value.as_bool()?.into()),
        Kind::Int | Kind::Long => put_long(out, value.as_i64()?),
        Kind::Float => out.extend((floating(value)? as f32).to_le_bytes()),
        Kind::Double => out.extend(floating(value)?.to_le_bytes()),
        Kind::Bytes => put_bytes(out, &bytes()?),
        Kind::String => put_bytes(out, value.as_str()?.as_bytes()),
        Kind::Fixed(size) => out.extend(bytes().filter(|bytes| bytes.len() == *size)?),
        Kind::Enum(symbols) => put_long(out, symbols.iter().position(|symbol| value == symbol)? as i64),
        Kind::Array(items) => {
            for item in value.as_array()? {
                put_long(out, 1);
                encode(item, items, out)?;
            }
            put_long(out, 0);
        }
        Kind::Map(values) => {
            for (key, item) in value.as_object()? {
                put_long(out, 1);
                put_bytes(out, key.as_bytes());
                encode(item, values, out)?;
            }
            put_long(out, 0);
        }
        Kind::Record(fields) => {
            let given = value.as_object()?;
            fields
                .iter()
                .try_for_each(|field| encode(given.get(&field.name).or(field.default.as_ref())?, &field.schema, out))?;
        }
        // Avro wants the first branch. Schemas in use often have the default of another.
        Kind::Union(branches) => out.extend(branches.iter().zip(0..).find_map(|(branch, index)| {
            let mut attempt = Vec::new();
            put_long(&mut attempt, index);
            encode(value, branch, &mut attempt).map(|()| attempt)
        })?),
    }
    Some(())
}

/// JSON has no `NaN` or `Infinity`, so those come in quotes.
fn floating(value: &Json) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}
