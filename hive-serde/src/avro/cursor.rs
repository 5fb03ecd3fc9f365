//! Avro's binary encoding, read from a block.

use super::schema::{Kind, Schema};
use crate::varint::{self, unzigzag};

/// Values of no bytes leave nothing by which to check their count.
pub(super) const MAX_EMPTY_VALUES: u64 = 1 << 20;

/// The bytes that are still to be read. Its methods return `None` where they are damaged.
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn long(&mut self) -> Option<i64> {
        varint::read(&mut self.0).map(unzigzag)
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    #[inline]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.long()?;
        self.take(length as usize)
    }

    /// Calls `item` for each item of an array or a map, and returns their number.
    pub fn items(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<usize> {
        let (most, mut total) = (MAX_EMPTY_VALUES.max(self.0.len() as u64), 0_u64);
        while let count @ (..=-1 | 1..) = self.long()? {
            // A negative count is followed by the items' size.
            if count < 0 {
                self.long()?;
            }
            total = total.checked_add(count.unsigned_abs()).filter(|total| *total <= most)?;
            (0..count.unsigned_abs()).try_for_each(|_| item(self))?;
        }
        Some(total as usize)
    }

    pub fn skip(&mut self, schema: &Schema) -> Option<()> {
        match &schema.kind {
            Kind::Null => {}
            Kind::Boolean => _ = self.take(1)?,
            Kind::Int | Kind::Long | Kind::Enum(_) => _ = self.long()?,
            Kind::Float => _ = self.take(4)?,
            Kind::Double => _ = self.take(8)?,
            Kind::Bytes | Kind::String => _ = self.bytes()?,
            Kind::Fixed(size) => _ = self.take(*size)?,
            Kind::Array(items) => _ = self.items(|cursor| cursor.skip(items))?,
            Kind::Map(values) => _ = self.items(|cursor| cursor.bytes().and_then(|_| cursor.skip(values)))?,
            Kind::Record(fields) => fields.iter().try_for_each(|field| self.skip(&field.schema))?,
            Kind::Union(branches) => {
                let branch = branches.get(self.long()? as usize)?;
                self.skip(branch)?;
            }
        }
        Some(())
    }
}
