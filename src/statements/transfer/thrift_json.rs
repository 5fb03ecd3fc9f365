//! Thrift's JSON protocol, in which a struct is `{"1": {"str": "a"}, "2": {"lst": ["i32", 2, 7, 8]}}`.
//!
//! Structs know only the binary protocol, so they are translated to it and from it.

use std::io;

use hive_thrift::wire::{LIST, MAP, SET, STOP, STRING, STRUCT, write_length};
use hive_thrift::{Reader, Wire, malformed};
use serde_json::{Map, Value, json};

const TAGS: [(u8, &str); 11] = [
    (bool::KIND, "tf"),
    (i8::KIND, "i8"),
    (i16::KIND, "i16"),
    (i32::KIND, "i32"),
    (i64::KIND, "i64"),
    (f64::KIND, "dbl"),
    (STRING, "str"),
    (STRUCT, "rec"),
    (MAP, "map"),
    (SET, "set"),
    (LIST, "lst"),
];

fn tag(kind: u8) -> &'static str {
    TAGS.iter().find(|(known, _)| *known == kind).map_or("", |(_, tag)| tag)
}

fn kind(tag: &str) -> Option<u8> {
    TAGS.iter().find(|(_, known)| *known == tag).map(|(kind, _)| *kind)
}

pub(super) fn encode(value: &impl Wire) -> io::Result<String> {
    Ok(to_json(&mut Reader::new(&mut &value.to_bytes()[..], usize::MAX), STRUCT)?.to_string())
}

pub(super) fn decode<T: Wire>(text: &str) -> io::Result<T> {
    let mut bytes = Vec::new();
    to_binary(&serde_json::from_str(text)?, STRUCT, &mut bytes).ok_or_else(|| malformed("it is not Thrift's JSON"))?;
    T::from_bytes(&bytes)
}

fn to_json(input: &mut Reader<'_>, kind: u8) -> io::Result<Value> {
    let next_kind = |input: &mut Reader<'_>| i8::read(input).map(i8::cast_unsigned);
    Ok(match kind {
        bool::KIND | i8::KIND => i8::read(input)?.into(),
        i16::KIND => i16::read(input)?.into(),
        i32::KIND => i32::read(input)?.into(),
        i64::KIND => i64::read(input)?.into(),
        f64::KIND => f64::read(input)?.into(),
        STRING => String::read(input)?.into(),
        STRUCT => {
            let mut fields = Map::new();
            input.fields(|input, id, kind| {
                to_json(input, kind).map(|value| drop(fields.insert(id.to_string(), json!({ tag(kind): value }))))
            })?;
            fields.into()
        }
        MAP => {
            let (key, value, count) = (next_kind(input)?, next_kind(input)?, i32::read(input)?);
            let entries = (0..count).map(|_| Ok((String::read(input)?, to_json(input, value)?)));
            json!([tag(key), tag(value), count, entries.collect::<io::Result<Map<_, _>>>()?])
        }
        _ => {
            let (item, count) = (next_kind(input)?, i32::read(input)?);
            let items = (0..count).map(|_| to_json(input, item));
            [Ok(tag(item).into()), Ok(count.into())].into_iter().chain(items).collect::<io::Result<_>>()?
        }
    })
}

/// Leaves out the fields that it cannot translate, which hold nothing that an import uses.
fn to_binary(value: &Value, of: u8, out: &mut Vec<u8>) -> Option<()> {
    match of {
        bool::KIND | i8::KIND => (value.as_i64()? as i8).write(out),
        i16::KIND => (value.as_i64()? as i16).write(out),
        i32::KIND => (value.as_i64()? as i32).write(out),
        i64::KIND => value.as_i64()?.write(out),
        f64::KIND => value.as_f64()?.write(out),
        STRING => value.as_str()?.to_owned().write(out),
        STRUCT => {
            out.extend(value.as_object()?.iter().filter_map(field_to_binary).flatten());
            out.push(STOP);
        }
        MAP if value[0] == "str" => {
            let (entries, item) = (value[3].as_object()?, kind(value[1].as_str()?)?);
            out.extend([STRING, item]);
            write_length(entries.len(), out);
            for (key, value) in entries {
                key.write(out);
                to_binary(value, item, out)?;
            }
        }
        SET | LIST => {
            let (items, item) = (value.as_array()?.get(2..)?, kind(value[0].as_str()?)?);
            out.push(item);
            write_length(items.len(), out);
            items.iter().try_for_each(|value| to_binary(value, item, out))?;
        }
        _ => return None,
    }
    Some(())
}

fn field_to_binary((id, typed): (&String, &Value)) -> Option<Vec<u8>> {
    let (tag, value) = typed.as_object()?.iter().next()?;
    let mut out = vec![kind(tag)?];
    id.parse::<i16>().ok()?.write(&mut out);
    to_binary(value, kind(tag)?, &mut out).map(|()| out)
}
