//! Values as Java's `toString` shows Hive's objects, such as `[1, 2]` and `{key=1.5}`.

use arrow::array::{Array, AsArray};
use arrow::datatypes::Int8Type;
use hive_serde::text::Printer;
use hive_serde::time::Zone;
use hive_serde::{HiveType, Result};
use itertools::Itertools;

use super::compare::span;

/// Appends the value at a position.
type Write<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

pub(super) fn java_text<'a>(array: &'a dyn Array, ty: &'a HiveType, zone: Zone) -> Result<Write<'a>> {
    let (write, nulls) = (unless_null(array, ty, zone)?, array.logical_nulls());
    Ok(Box::new(move |at, out| {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(at)) { out.extend(b"null") } else { write(at, out) }
    }))
}

fn unless_null<'a>(array: &'a dyn Array, ty: &'a HiveType, zone: Zone) -> Result<Write<'a>> {
    let fields = |skipped: usize, types: Vec<&'a HiveType>| -> Result<Vec<_>> {
        array.as_struct().columns()[skipped..]
            .iter()
            .zip(types)
            .map(|(column, ty)| java_text(column, ty, zone))
            .try_collect()
    };
    Ok(match ty {
        HiveType::Array(element) => {
            let lists = array.as_list::<i32>();
            let element = java_text(lists.values(), element, zone)?;
            Box::new(move |at, out| write_list(*b"[]", span(lists.value_offsets(), at), &element, out))
        }
        HiveType::Map(key, value) => {
            let maps = array.as_map();
            let (key, value) = (java_text(maps.keys(), key, zone)?, java_text(maps.values(), value, zone)?);
            let entry = move |at, out: &mut Vec<u8>| {
                key(at, out);
                out.push(b'=');
                value(at, out);
            };
            Box::new(move |at, out| write_list(*b"{}", span(maps.value_offsets(), at), &entry, out))
        }
        HiveType::Struct(columns) => {
            let fields = fields(0, columns.iter().map(|column| &column.ty).collect())?;
            Box::new(move |at, out| write_list(*b"[]", &fields, |field, out| field(at, out), out))
        }
        HiveType::Union(alternatives) => {
            let (tags, fields) =
                (array.as_struct().column(0).as_primitive::<Int8Type>(), fields(1, alternatives.iter().collect())?);
            Box::new(move |at, out| {
                out.extend(format!("{}:", tags.value(at)).bytes());
                fields.get(tags.value(at) as usize).into_iter().for_each(|field| field(at, out));
            })
        }
        HiveType::Binary => Box::new(|at, out| out.extend(spaced_hex(array.as_binary::<i32>().value(at)).bytes())),
        _ => {
            let printer = Printer::new(array, ty, zone)?;
            // A decimal has no trailing zeros here, as in Hive's JSON.
            Box::new(move |at, out| if ty.is_numeric() { printer.write_json(at, out) } else { printer.write(at, out) })
        }
    })
}

pub(crate) fn spaced_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).join(" ")
}

fn write_list<T>(
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(T, &mut Vec<u8>),
    out: &mut Vec<u8>,
) {
    out.push(open);
    for (place, item) in items.into_iter().enumerate() {
        if place > 0 {
            out.extend(b", ");
        }
        write(item, out);
    }
    out.push(close);
}
