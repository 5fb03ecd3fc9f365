//! Columns on the wire.
//!
//! A column is a byte for each row, which is 0 for NULL, and then something for every row, NULL or not: a value of a
//! fixed width, or a length and so many bytes, or the size of an array or map. The columns of its parts follow.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::compute::filter;
use arrow::datatypes::{DataType, FieldRef};
use hive_serde::Result;
use itertools::Itertools;

use crate::wire::{Reply, Request, garbled};

impl Request {
    pub fn column(&mut self, array: &dyn Array) -> Result<()> {
        let nulls = array.logical_nulls();
        (0..array.len()).for_each(|row| _ = self.flag(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))));
        match array.data_type() {
            DataType::Null => {}
            DataType::Boolean => array.as_boolean().values().iter().for_each(|value| _ = self.flag(value)),
            DataType::Utf8View => array.as_string_view().iter().for_each(|text| _ = self.blob(text.unwrap_or(""))),
            DataType::Binary => array.as_binary::<i32>().iter().for_each(|bytes| _ = self.blob(bytes.unwrap_or(&[]))),
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                self.collections(list.offsets(), &[list.values()])?;
            }
            DataType::Map(..) => {
                let map = array.as_map();
                self.collections(map.offsets(), &[map.keys(), map.values()])?;
            }
            DataType::Struct(_) => array.as_struct().columns().iter().try_for_each(|field| self.column(field))?,
            other => {
                let (data, width) = (array.to_data(), other.primitive_width().ok_or_else(garbled)?);
                self.raw(&data.buffers()[0][data.offset() * width..][..data.len() * width]);
            }
        }
        Ok(())
    }

    fn collections(&mut self, offsets: &OffsetBuffer<i32>, parts: &[&ArrayRef]) -> Result<()> {
        offsets.lengths().for_each(|length| _ = self.number(length));
        parts.iter().try_for_each(|part| self.column(&part.slice(offsets[0] as usize, offsets.lengths().sum())))
    }
}

impl Reply {
    pub fn column(&mut self, data_type: &DataType, rows: usize) -> Result<ArrayRef> {
        let present = NullBuffer::from_iter(self.raw(rows)?.iter().map(|present| *present != 0));
        let nulls = Some(present.clone()).filter(|nulls| nulls.null_count() > 0);
        Ok(match data_type {
            DataType::Null => Arc::new(NullArray::new(rows)),
            DataType::Boolean => Arc::new(BooleanArray::new(self.raw(rows)?.iter().map(|b| *b != 0).collect(), nulls)),
            DataType::Utf8View => {
                let mut texts = StringViewBuilder::with_capacity(rows);
                for is_present in &present {
                    let bytes = self.blob()?;
                    texts.append_option(is_present.then(|| String::from_utf8_lossy(bytes)));
                }
                Arc::new(texts.finish())
            }
            DataType::Binary => {
                let mut blobs = BinaryBuilder::new();
                for is_present in &present {
                    blobs.append_option(is_present.then_some(self.blob()?));
                }
                Arc::new(blobs.finish())
            }
            DataType::List(item) => self.lists(item, rows, nulls)?,
            DataType::Map(entry, _) => self.maps(entry, rows, nulls)?,
            DataType::Struct(fields) => {
                let columns = fields.iter().map(|field| self.column(field.data_type(), rows)).try_collect()?;
                Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls, rows)?)
            }
            other => {
                let values = Buffer::from(self.raw(rows * other.primitive_width().ok_or_else(garbled)?)?);
                make_array(ArrayData::builder(other.clone()).len(rows).nulls(nulls).add_buffer(values).build()?)
            }
        })
    }

    /// The sizes of so many lists, and the column of their elements.
    pub fn lists(&mut self, item: &FieldRef, rows: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let sizes = self.sizes(rows)?;
        let elements = self.column(item.data_type(), sizes.iter().sum())?;
        Ok(Arc::new(ListArray::try_new(item.clone(), OffsetBuffer::from_lengths(sizes), elements, nulls)?))
    }

    /// Drops entries whose key is NULL, which Arrow cannot hold.
    fn maps(&mut self, entry: &FieldRef, rows: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let DataType::Struct(pair) = entry.data_type() else { return Err(garbled()) };
        let sizes = self.sizes(rows)?;
        let parts: Vec<_> = pair.iter().map(|part| self.column(part.data_type(), sizes.iter().sum())).try_collect()?;
        let kept = arrow::compute::is_not_null(&parts[0])?;
        let mut marks = kept.values().iter();
        let sizes = sizes.into_iter().map(|size| marks.by_ref().take(size).filter(|is_kept| *is_kept).count());
        let offsets = OffsetBuffer::from_lengths(sizes);
        let entries = StructArray::try_new(pair.clone(), parts.iter().map(|p| filter(p, &kept)).try_collect()?, None)?;
        Ok(Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, false)?))
    }

    fn sizes(&mut self, rows: usize) -> Result<Vec<usize>> {
        (0..rows).map(|_| self.number()).collect()
    }
}

#[cfg(test)]
mod tests {
    use arrow::datatypes::{Field, Int32Type};
    use hive_serde::HiveType;

    use super::*;

    #[test]
    fn slices_of_every_layout_come_back_as_they_were() {
        let mut maps = MapBuilder::new(None, StringViewBuilder::new(), Int32Builder::new());
        for (key, value) in [("a", Some(1)), ("b", None), ("c", Some(3))] {
            maps.keys().append_value(key);
            maps.values().append_option(value);
            maps.append(true).unwrap();
        }
        let texts: ArrayRef = Arc::new(StringViewArray::from(vec![Some("a"), None, Some("longer than a view holds")]));
        let lists = [Some(vec![Some(1)]), None, Some(vec![None, Some(2)])];
        let arrays: [ArrayRef; 8] = [
            Arc::new(NullArray::new(3)),
            Arc::new(BooleanArray::from(vec![Some(false), None, Some(true)])),
            Arc::new(Decimal128Array::from(vec![Some(1), None, Some(i128::MIN)])),
            Arc::new(BinaryArray::from_opt_vec(vec![Some(b"a"), None, Some(b"\xff")])),
            Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists)),
            Arc::new(maps.finish()),
            Arc::new(StructArray::from(vec![(Arc::new(Field::new("s", DataType::Utf8View, true)), texts.clone())])),
            texts,
        ];
        for array in arrays.map(|array| array.slice(1, 2)) {
            let mut request = Request::default();
            request.column(&array).unwrap();
            let bytes = request.bytes();
            assert_eq!(&Reply::new(bytes.to_vec()).column(array.data_type(), 2).unwrap(), &array);
            assert!(Reply::new(bytes[..bytes.len() - 1].to_vec()).column(array.data_type(), 2).is_err());
        }
    }

    #[test]
    fn types_come_back_as_they_were() {
        let ty: HiveType = "struct<a:map<char(2),array<decimal(9,2)>>,b:uniontype<int,timestamp>>".parse().unwrap();
        assert_eq!(Reply::new(Request::default().hive_type(&ty).bytes().to_vec()).hive_type().unwrap(), ty);
    }
}
