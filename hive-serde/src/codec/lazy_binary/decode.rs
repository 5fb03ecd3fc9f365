//! Reads LazyBinary values. Each function gives `None` if the bytes are not values of the type.

use arrow::array::ArrayRef;
use arrow::datatypes::*;

use crate::nested::{Keep, Shape, struct_array, union_array};
use crate::text::{Cell, CellParser, rescale};
use crate::time::NANOS_PER_SECOND;
use crate::writable::Cursor;
use crate::{Column, Error, HiveType, Zone};

/// Turns cells, which are values without their lengths, into an array.
pub(crate) fn decode(ty: &HiveType, cells: &[Cell]) -> Option<ArrayRef> {
    match ty {
        HiveType::Array(element) => {
            let (shape, [elements]) = parts([element], cells)?;
            shape.array(element, elements).ok()
        }
        HiveType::Map(key, value) => {
            let (shape, parts) = parts([key, value], cells)?;
            shape.map([key, value], parts, Keep::First).ok()
        }
        HiveType::Struct(columns) => {
            let arrays = columns
                .iter()
                .zip(fields(columns, cells.iter().copied())?)
                .map(|(field, cells)| decode(&field.ty, &cells));
            struct_array(columns, arrays.collect::<Option<_>>()?, cells.iter().map(Option::is_some).collect()).ok()
        }
        HiveType::Union(alternatives) => {
            let alternative = |bytes| {
                let mut cursor = Cursor(bytes);
                let [tag] = cursor.array()?;
                let ty = alternatives.get(usize::from(tag))?;
                Some((tag, if cursor.0.is_empty() { None } else { Some(cell(&mut cursor, ty)?) }))
            };
            let rows: Vec<_> = cells
                .iter()
                .map(|cell| cell.map_or(Some(None), |bytes| alternative(bytes).map(Some)))
                .collect::<Option<_>>()?;
            union_array(alternatives, &rows, |ty, cells| decode(ty, cells).ok_or_else(|| Error::invalid("damaged")))
                .ok()
        }
        _ => primitive(ty, cells),
    }
}

/// The cells of each field of some rows or structs. A row that was written with fewer fields ends early.
pub(super) fn fields<'a>(columns: &[Column], rows: impl Iterator<Item = Cell<'a>>) -> Option<Vec<Vec<Cell<'a>>>> {
    let mut cells = vec![Vec::new(); columns.len()];
    for row in rows {
        let (mut cursor, mut flags) = (Cursor(row.unwrap_or_default()), 0);
        for (index, (column, cells)) in columns.iter().zip(&mut cells).enumerate() {
            if index % 8 == 0 {
                [flags] = cursor.array().unwrap_or_default();
            }
            cells.push(if flags >> (index % 8) & 1 == 1 { Some(cell(&mut cursor, &column.ty)?) } else { None });
        }
    }
    Some(cells)
}

/// The elements of arrays, or the keys and the values of maps.
fn parts<const N: usize>(types: [&HiveType; N], cells: &[Cell]) -> Option<(Shape, [ArrayRef; N])> {
    let (mut shape, mut parts) = (Shape::with_capacity(cells.len()), types.map(|_| Vec::new()));
    for row in cells {
        if let Some(bytes) = row {
            let mut cursor = Cursor(bytes);
            let count = cursor.length()?.checked_mul(N)?;
            let flags = cursor.take(count.div_ceil(8))?;
            for index in 0..count {
                let is_present = flags[index / 8] >> (index % 8) & 1 == 1;
                parts[index % N].push(if is_present { Some(cell(&mut cursor, types[index % N])?) } else { None });
            }
        }
        shape.push(row.is_some(), parts[0].len());
    }
    let arrays: Vec<_> = types.iter().zip(parts).map(|(ty, cells)| decode(ty, &cells)).collect::<Option<_>>()?;
    Some((shape, arrays.try_into().ok()?))
}

/// Takes the next value.
fn cell<'a>(cursor: &mut Cursor<'a>, ty: &HiveType) -> Option<&'a [u8]> {
    let mut ahead = *cursor;
    match ty {
        HiveType::Void => {}
        HiveType::Boolean | HiveType::TinyInt => return cursor.take(1),
        HiveType::SmallInt => return cursor.take(2),
        HiveType::Float => return cursor.take(4),
        HiveType::Double => return cursor.take(8),
        HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => return cursor.sized(),
        HiveType::Int | HiveType::BigInt | HiveType::Date | HiveType::IntervalYearMonth => _ = ahead.vlong()?,
        HiveType::Decimal(..) => _ = (ahead.vlong()?, ahead.sized()?),
        HiveType::Timestamp | HiveType::TimestampLocalTz => _ = ahead.timestamp()?,
        HiveType::IntervalDayTime => _ = (ahead.vlong()?, ahead.vlong()?),
        HiveType::Array(_) | HiveType::Map(..) | HiveType::Struct(_) | HiveType::Union(_) => {
            let length = u32::from_be_bytes(cursor.array()?);
            return cursor.take(length as usize);
        }
    }
    cursor.take(cursor.0.len() - ahead.0.len())
}

fn primitive(ty: &HiveType, cells: &[Cell]) -> Option<ArrayRef> {
    fn whole<T>(read: impl Fn(&mut Cursor) -> Option<T>) -> impl Fn(&[u8]) -> Option<T> {
        move |bytes| {
            let mut cursor = Cursor(bytes);
            read(&mut cursor).filter(|_| cursor.0.is_empty())
        }
    }
    let mut damaged = false;
    // A decimal that is whole but too large for a narrowed column is NULL, and no damage.
    let mut misfit = |bytes: &[u8]| {
        damaged |= !(ty.is_text() || matches!(ty, HiveType::Decimal(..)) && whole(decimal)(bytes).is_some())
    };
    let parser = CellParser { cells, misfit: &mut misfit };
    let int = whole(|cursor| i32::try_from(cursor.vlong()?).ok());
    let array = match ty {
        HiveType::Boolean => parser.booleans(whole(|cursor| Some(cursor.array()? != [0]))),
        HiveType::TinyInt => parser.primitives::<Int8Type>(ty, whole(|cursor| cursor.array().map(i8::from_be_bytes))),
        HiveType::SmallInt => {
            parser.primitives::<Int16Type>(ty, whole(|cursor| cursor.array().map(i16::from_be_bytes)))
        }
        HiveType::Int | HiveType::IntervalYearMonth => parser.primitives::<Int32Type>(ty, int),
        HiveType::Date => parser.primitives::<Date32Type>(ty, int),
        HiveType::BigInt => parser.primitives::<Int64Type>(ty, whole(|cursor| cursor.vlong())),
        HiveType::Float => parser.primitives::<Float32Type>(ty, whole(|cursor| cursor.array().map(f32::from_be_bytes))),
        HiveType::Double => {
            parser.primitives::<Float64Type>(ty, whole(|cursor| cursor.array().map(f64::from_be_bytes)))
        }
        &HiveType::Decimal(precision, scale) => parser.wide(ty, |bytes| {
            whole(decimal)(bytes).and_then(|(number, stored)| rescale(number, stored, precision, scale))
        }),
        HiveType::Timestamp | HiveType::TimestampLocalTz => parser.wide(ty, whole(|cursor| cursor.timestamp())),
        HiveType::IntervalDayTime => parser.wide(
            ty,
            whole(|cursor| Some(i128::from(cursor.vlong()?) * NANOS_PER_SECOND + i128::from(cursor.vlong()?))),
        ),
        _ => parser.parse(ty, Zone::UTC).ok()?,
    };
    (!damaged).then_some(array)
}

/// The unscaled value and its scale.
fn decimal(cursor: &mut Cursor) -> Option<(i128, i32)> {
    let (scale, bytes) = (i32::try_from(cursor.vlong()?).ok()?, cursor.sized()?);
    let (first, rest) = bytes.split_first().filter(|_| bytes.len() <= 16)?;
    Some((rest.iter().fold(i128::from(*first as i8), |number, byte| number << 8 | i128::from(*byte)), scale))
}
