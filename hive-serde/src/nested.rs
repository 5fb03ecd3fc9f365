//! Nested arrays, put together from parts that were decoded a column at a time.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::filter;
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, SortField};

use crate::types::{list_item, map_entries, struct_fields, union_fields};
use crate::{Column, Error, HiveType, Result};

/// Which rows of a column of arrays or maps are NULL, and where the elements of each one end.
pub(crate) struct Shape {
    ends: Vec<usize>,
    nulls: NullBufferBuilder,
}

/// Which of a map's entries stays when two have the same key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    First,
    Last,
}

impl Shape {
    pub fn with_capacity(rows: usize) -> Self {
        Self { ends: Vec::with_capacity(rows), nulls: NullBufferBuilder::new(rows) }
    }

    /// Ends a row, given the number of elements in all rows so far.
    pub fn push(&mut self, present: bool, elements: usize) {
        self.ends.push(elements);
        self.nulls.append(present);
    }

    fn finish(mut self) -> Result<(OffsetBuffer<i32>, Option<NullBuffer>)> {
        let offsets = std::iter::once(0).chain(self.ends).map(i32::try_from).collect::<Result<Vec<_>, _>>();
        let offsets = offsets.map_err(|_| Error::invalid("a batch of rows holds more than 2^31 nested values"))?;
        Ok((OffsetBuffer::new(offsets.into()), self.nulls.finish()))
    }

    pub fn array(self, element: &HiveType, elements: ArrayRef) -> Result<ArrayRef> {
        let (offsets, nulls) = self.finish()?;
        Ok(Arc::new(ListArray::try_new(list_item(element), offsets, elements, nulls)?))
    }

    /// Drops entries whose key is NULL or repeated.
    pub fn map(mut self, [key, value]: [&HiveType; 2], [keys, values]: [ArrayRef; 2], keep: Keep) -> Result<ArrayRef> {
        let kept = self.keep_distinct(&keys, keep)?;
        let field = map_entries(key, value);
        let DataType::Struct(pair) = field.data_type() else { unreachable!("a map's entries are structs") };
        let entries = StructArray::try_new(pair.clone(), vec![filter(&keys, &kept)?, filter(&values, &kept)?], None)?;
        let (offsets, nulls) = self.finish()?;
        Ok(Arc::new(MapArray::try_new(field, offsets, entries, nulls, false)?))
    }

    fn keep_distinct(&mut self, keys: &ArrayRef, keep: Keep) -> Result<BooleanArray> {
        let converter = RowConverter::new(vec![SortField::new(keys.data_type().clone())])?;
        let (comparable, nulls) = (converter.convert_columns(std::slice::from_ref(keys))?, keys.logical_nulls());
        let (mut kept, mut seen) = (vec![false; keys.len()], hashbrown::HashSet::new());
        let (mut start, mut total) = (0, 0);
        for end in &mut self.ends {
            for index in start..*end {
                let entry = if keep == Keep::First { index } else { *end - 1 - (index - start) };
                kept[entry] =
                    nulls.as_ref().is_none_or(|nulls| nulls.is_valid(entry)) && seen.insert(comparable.row(entry));
            }
            total += seen.len();
            (start, *end) = (*end, total);
            seen.clear();
        }
        Ok(kept.into())
    }
}

pub(crate) fn struct_array(fields: &[Column], arrays: Vec<ArrayRef>, present: Vec<bool>) -> Result<ArrayRef> {
    let rows = present.len();
    Ok(Arc::new(StructArray::try_new_with_length(struct_fields(fields), arrays, Some(present.into()), rows)?))
}

/// Each row has a tag and the input of that alternative. `decode` turns inputs into an array of a type.
pub(crate) fn union_array<T: Copy>(
    alternatives: &[HiveType],
    rows: &[Option<(u8, Option<T>)>],
    mut decode: impl FnMut(&HiveType, &[Option<T>]) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let tags: Int8Array = rows.iter().map(|row| row.map(|(tag, _)| tag as i8)).collect();
    let nulls = tags.nulls().cloned();
    let mut arrays: Vec<ArrayRef> = vec![Arc::new(tags)];
    for (index, ty) in alternatives.iter().enumerate() {
        let inputs: Vec<_> = rows.iter().map(|row| row.filter(|(tag, _)| usize::from(*tag) == index)?.1).collect();
        arrays.push(decode(ty, &inputs)?);
    }
    Ok(Arc::new(StructArray::try_new(union_fields(alternatives), arrays, nulls)?))
}
