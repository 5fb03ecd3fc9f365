//! Turns the arrays of Arrow's reader into Hive's.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type};
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescPtr;

use super::clock::Clock;
use super::int96;
use crate::calendar::Calendar;
use crate::evolve::{list_array, map_array, struct_array};
use crate::interop::to_hive;
use crate::{Column, Error, HiveType, Result};

impl Clock {
    /// Returns the values with the type that they are stored as. `leaves` are the file's columns within the array.
    pub fn decode(
        &self,
        array: &ArrayRef,
        leaves: &[ColumnDescPtr],
        wanted: &HiveType,
    ) -> Result<(ArrayRef, HiveType)> {
        // Read as numbers, timestamps give what is stored.
        match (array.data_type(), leaves) {
            (DataType::Timestamp(..), _) if wanted.is_numeric() => {
                Ok((cast(array, &DataType::Int64)?, HiveType::BigInt))
            }
            (DataType::FixedSizeBinary(_), [leaf])
                if leaf.physical_type() == Physical::INT96 && *wanted == HiveType::BigInt =>
            {
                Ok((int96::times_of_day(array.as_fixed_size_binary()), HiveType::BigInt))
            }
            _ => self.nested(array, &mut leaves.iter()),
        }
    }

    fn nested(&self, array: &ArrayRef, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> Result<(ArrayRef, HiveType)> {
        let nulls = array.nulls().cloned();
        Ok(match array.data_type() {
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                let (items, element) = self.nested(list.values(), leaves)?;
                (list_array(list.offsets().clone(), items, nulls)?, HiveType::array(element))
            }
            DataType::Map(..) => {
                let map = array.as_map();
                let ((keys, key), (values, value)) =
                    (self.nested(map.keys(), leaves)?, self.nested(map.values(), leaves)?);
                (map_array(map.offsets().clone(), keys, values, nulls)?, HiveType::map(key, value))
            }
            DataType::Struct(fields) => {
                let parts = array.as_struct().columns().iter().map(|column| self.nested(column, leaves));
                let (columns, types): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
                let ty = HiveType::Struct(
                    fields.iter().zip(types).map(|(field, ty)| Column::new(field.name(), ty)).collect(),
                );
                (struct_array(&ty, columns, nulls, array.len())?, ty)
            }
            _ => self.leaf(array, leaves.next().is_some_and(|leaf| leaf.physical_type() == Physical::INT96))?,
        })
    }

    fn leaf(&self, array: &ArrayRef, is_int96: bool) -> Result<(ArrayRef, HiveType)> {
        Ok(match array.data_type() {
            DataType::FixedSizeBinary(_) if is_int96 => {
                (int96::decode(array.as_fixed_size_binary(), self), HiveType::Timestamp)
            }
            DataType::Date32 if self.dates == Calendar::Hybrid => {
                let days = array
                    .as_primitive::<Date32Type>()
                    .unary::<_, Date32Type>(|day| self.dates.read_day(day.into()) as i32);
                (Arc::new(days), HiveType::Date)
            }
            DataType::Time32(_) => (cast(array, &DataType::Int32)?, HiveType::Int),
            DataType::Time64(_) => (cast(array, &DataType::Int64)?, HiveType::BigInt),
            other => {
                let ty = HiveType::for_arrow(other)
                    .ok_or_else(|| Error::invalid(format!("Hive has no type for its {other}")))?;
                (to_hive(array, &ty)?, ty)
            }
        })
    }
}
