//! Values that are stored one after another, in a page or a dictionary.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewArray, FixedSizeBinaryArray, Int64Array, PrimitiveArray, StringViewArray, make_view,
};
use arrow::buffer::Buffer;
use arrow::compute::cast;
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type,
};
use bytes::Bytes;
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use super::damaged_page;
use crate::Result;
use crate::parquet::int96;
use crate::picks::Picks;

type Decode = fn(&[u8], &Picks, &DataType) -> Result<ArrayRef>;

/// How the values of a column are stored, and the type that the crate's reader would give them.
#[derive(Clone)]
pub(super) struct Kind {
    pub data_type: DataType,
    /// The size of a value. Strings and booleans have none.
    fixed: Option<(usize, Decode)>,
}

impl Kind {
    /// `None` for the rare types that are left to the crate's reader.
    pub fn of(column: &ColumnDescriptor, data_type: &DataType) -> Option<Self> {
        use {DataType as D, Physical as P};
        macro_rules! numbers {
            ($arrow:ty, $stored:ty) => {
                Some((size_of::<$stored>(), |bytes, picks, ty| {
                    Ok(primitives::<$arrow, _>(bytes, picks, ty, |bytes| <$stored>::from_le_bytes(bytes) as _))
                }))
            };
        }
        macro_rules! decimals {
            ($($length:literal)*) => { [$(wide_decimals::<$length>),*] };
        }
        const DECIMALS: [Decode; 16] = decimals!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);

        let length = column.type_length() as usize;
        let fixed: Option<(usize, Decode)> = match (column.physical_type(), data_type) {
            (P::BOOLEAN, D::Boolean) | (P::BYTE_ARRAY, D::Utf8View | D::Binary) => None,
            (P::INT32, D::Int8) => numbers!(Int8Type, i32),
            (P::INT32, D::Int16) => numbers!(Int16Type, i32),
            (P::INT32, D::Int32) => numbers!(Int32Type, i32),
            (P::INT32, D::Date32) => numbers!(Date32Type, i32),
            (P::INT32, D::Decimal128(..)) => numbers!(Decimal128Type, i32),
            (P::INT64, D::Int64) => numbers!(Int64Type, i64),
            (P::INT64, D::Decimal128(..)) => numbers!(Decimal128Type, i64),
            (P::INT64, D::Timestamp(..)) => Some((8, ticks)),
            (P::FLOAT, D::Float32) => numbers!(Float32Type, f32),
            (P::DOUBLE, D::Float64) => numbers!(Float64Type, f64),
            (P::FIXED_LEN_BYTE_ARRAY, D::Decimal128(..)) => Some((length, *DECIMALS.get(length.checked_sub(1)?)?)),
            (P::FIXED_LEN_BYTE_ARRAY, D::FixedSizeBinary(_)) if length == int96::SIZE => Some((length, int96_bytes)),
            _ => return None,
        };
        Some(Self { data_type: data_type.clone(), fixed })
    }
}

fn primitives<T: ArrowPrimitiveType, const SIZE: usize>(
    bytes: &[u8],
    picks: &Picks,
    ty: &DataType,
    value: impl Fn([u8; SIZE]) -> T::Native,
) -> ArrayRef {
    let values = picks.gather(bytes.as_chunks().0, value);
    Arc::new(PrimitiveArray::<T>::new(values.into(), picks.nulls.clone()).with_data_type(ty.clone()))
}

/// Hive stores every decimal as big-endian bytes of a fixed length.
fn wide_decimals<const LENGTH: usize>(bytes: &[u8], picks: &Picks, ty: &DataType) -> Result<ArrayRef> {
    Ok(primitives::<Decimal128Type, LENGTH>(bytes, picks, ty, |bytes| {
        let mut wide = [0; 16];
        wide[..LENGTH].copy_from_slice(&bytes);
        i128::from_be_bytes(wide) >> (8 * (16 - LENGTH))
    }))
}

fn ticks(bytes: &[u8], picks: &Picks, ty: &DataType) -> Result<ArrayRef> {
    let ticks = Int64Array::new(picks.gather(bytes.as_chunks().0, i64::from_le_bytes).into(), picks.nulls.clone());
    Ok(cast(&ticks, ty)?)
}

fn int96_bytes(bytes: &[u8], picks: &Picks, _: &DataType) -> Result<ArrayRef> {
    let values = picks.gather(bytes.as_chunks::<{ int96::SIZE }>().0, |value| value).into_flattened();
    Ok(Arc::new(FixedSizeBinaryArray::try_new(int96::SIZE as i32, values.into(), picks.nulls.clone())?))
}

pub(super) struct Plain {
    bytes: Bytes,
    /// Where each string starts and ends.
    strings: Vec<(u32, u32)>,
}

impl Plain {
    /// Checks that there are `count` values.
    pub fn new(kind: &Kind, bytes: Bytes, count: usize) -> Result<Self> {
        let strings = match kind.fixed {
            Some((size, _)) => (count * size <= bytes.len()).then(Vec::new),
            None => find_strings(&bytes, count),
        };
        Ok(Self { strings: strings.ok_or_else(damaged_page)?, bytes })
    }

    /// Picks from a stretch of the values.
    pub fn read(&self, kind: &Kind, values: Range<usize>, picks: &Picks) -> Result<ArrayRef> {
        if let Some((size, decode)) = kind.fixed {
            return decode(&self.bytes[values.start * size..values.end * size], picks, &kind.data_type);
        }
        let view = |(start, end): (u32, u32)| make_view(&self.bytes[start as usize..end as usize], 0, start);
        let mut views = picks.gather(&self.strings[values], view);
        picks.nulls.iter().for_each(|nulls| (!nulls.inner()).set_indices().for_each(|row| views[row] = 0));
        let (views, buffers, nulls) = (views.into(), vec![Buffer::from(self.bytes.clone())], picks.nulls.clone());
        Ok(match kind.data_type {
            DataType::Utf8View => Arc::new(StringViewArray::try_new(views, buffers, nulls)?),
            _ => cast(&BinaryViewArray::try_new(views, buffers, nulls)?, &kind.data_type)?,
        })
    }
}

/// Each string comes after its length.
fn find_strings(bytes: &[u8], count: usize) -> Option<Vec<(u32, u32)>> {
    let (mut strings, mut end) = (Vec::with_capacity(count.min(bytes.len() / 4)), 0);
    for _ in 0..count {
        let start = end + 4;
        end = start + u32::from_le_bytes(*bytes.get(end..)?.first_chunk()?) as usize;
        strings.push((start as u32, end as u32));
    }
    (end <= bytes.len()).then_some(strings)
}
