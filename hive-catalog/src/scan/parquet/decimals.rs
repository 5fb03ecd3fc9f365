//! Hive stores every decimal as big-endian bytes of a fixed length. Arrow's reader widens each through a copy of
//! unknown length, so it is asked for the bytes, and they are widened here by a loop made for their length.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array};
use arrow::datatypes::DataType;
use parquet::basic::Type as Physical;
use parquet::errors::Result;
use parquet::file::metadata::{FileMetaData, ParquetMetaData};
use parquet::schema::types::{SchemaDescriptor, Type};

type Widen = fn(&[u8]) -> Vec<i128>;

/// For each length, from 1.
const WIDEN: [Widen; 16] = [
    widen::<1>,
    widen::<2>,
    widen::<3>,
    widen::<4>,
    widen::<5>,
    widen::<6>,
    widen::<7>,
    widen::<8>,
    widen::<9>,
    widen::<10>,
    widen::<11>,
    widen::<12>,
    widen::<13>,
    widen::<14>,
    widen::<15>,
    widen::<16>,
];

fn widen<const LENGTH: usize>(bytes: &[u8]) -> Vec<i128> {
    let value = |bytes: &[u8; LENGTH]| {
        let mut wide = [0; 16];
        wide[..LENGTH].copy_from_slice(bytes);
        i128::from_be_bytes(wide) >> (8 * (16 - LENGTH))
    };
    bytes.as_chunks().0.iter().map(value).collect()
}

/// The length of the values of a top-level field, if they could be widened here.
pub(super) fn fixed_length(footer: &ParquetMetaData, field: usize) -> Option<i32> {
    match *footer.file_metadata().schema().get_fields()[field] {
        Type::PrimitiveType { physical_type: Physical::FIXED_LEN_BYTE_ARRAY, type_length: length @ 1..=16, .. } => {
            Some(length)
        }
        _ => None,
    }
}

/// The footer, with these top-level fields of the given lengths described as mere bytes.
pub(super) fn as_bytes(footer: &ParquetMetaData, lengths: &[(usize, i32)]) -> Result<ParquetMetaData> {
    let file = footer.file_metadata();
    let mut fields = file.schema().get_fields().to_vec();
    for &(index, length) in lengths {
        let plain =
            Type::primitive_type_builder(fields[index].name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(length);
        fields[index] = Arc::new(plain.with_repetition(fields[index].get_basic_info().repetition()).build()?);
    }
    let root = Type::group_type_builder(file.schema().name()).with_fields(fields).build()?;
    let schema = Arc::new(SchemaDescriptor::new(Arc::new(root)));
    let created_by = file.created_by().map(str::to_owned);
    let file =
        FileMetaData::new(file.version(), file.num_rows(), created_by, None, schema, file.column_orders().cloned());
    Ok(ParquetMetaData::new(file, footer.row_groups().to_vec()))
}

/// The decimals of type `to` in an array of bytes. Any other array is returned as it is.
pub(super) fn from_bytes(array: &ArrayRef, to: &DataType) -> ArrayRef {
    let Some(bytes) = array.as_fixed_size_binary_opt() else { return Arc::clone(array) };
    let length = bytes.value_length() as usize;
    let values = WIDEN[length - 1](&bytes.value_data()[..bytes.len() * length]);
    Arc::new(Decimal128Array::new(values.into(), bytes.nulls().cloned()).with_data_type(to.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_keeps_the_sign_and_the_extremes() {
        for (widen, length) in WIDEN.iter().zip(1..) {
            let greatest = i128::MAX >> (8 * (16 - length));
            let values = [0, 1, -1, greatest, -greatest - 1];
            let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()[16 - length..].to_vec()).collect();
            assert_eq!(widen(&bytes), values);
        }
    }
}
