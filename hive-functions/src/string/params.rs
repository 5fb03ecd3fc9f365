//! Parameters that only functions of text need.

use std::slice::Iter;

use arrow::array::{AsArray, BinaryArray, StringViewArray};
use arrow::datatypes::DataType;
use hive_serde::{HiveType, Result};

use crate::bind::{Arguments, BYTES, Input, Param, TEXT, Typed};

/// The bytes of a BINARY value, or those of any other value's text.
pub(crate) struct Octets;

pub(crate) enum OctetsReader {
    Binary(Typed<BinaryArray>),
    Text(Typed<StringViewArray>),
}

impl Param for Octets {
    type Reader = OctetsReader;
    type Value<'a> = &'a [u8];

    fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
        let is_binary = arguments.peek().is_some_and(|arg| arg.ty == HiveType::Binary);
        arguments.take(if is_binary { &HiveType::Binary } else { &HiveType::String }).map(drop)
    }

    fn reader(&self, inputs: &mut Iter<'_, Input>) -> OctetsReader {
        match inputs.as_slice().first().map(|input| input.array.data_type()) {
            Some(DataType::Binary) => OctetsReader::Binary(BYTES.reader(inputs)),
            _ => OctetsReader::Text(TEXT.reader(inputs)),
        }
    }

    fn read<'a>(&'a self, reader: &'a mut OctetsReader, row: usize) -> Result<Option<&'a [u8]>> {
        Ok(match reader {
            OctetsReader::Binary(values) => values.index(row).map(|index| values.array.value(index)),
            OctetsReader::Text(values) => values.index(row).map(|index| values.array.value(index).as_bytes()),
        })
    }
}

/// All the remaining arguments, as text.
pub(crate) struct Texts;

/// One row of [`Texts`]. A NULL is `None`.
pub(crate) struct TextRow<'a> {
    columns: Iter<'a, Typed<StringViewArray>>,
    row: usize,
}

impl<'a> Iterator for TextRow<'a> {
    type Item = Option<&'a str>;

    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let column = self.columns.nth(skipped)?;
        Some(column.index(self.row).map(|index| column.array.value(index)))
    }
}

impl Param for Texts {
    type Reader = Vec<Typed<StringViewArray>>;
    type Value<'a> = TextRow<'a>;

    fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
        while arguments.peek().is_some() {
            arguments.take(&HiveType::String)?;
        }
        Ok(())
    }

    fn reader(&self, inputs: &mut Iter<'_, Input>) -> Self::Reader {
        (0..inputs.len()).map(|_| Typed::next(inputs, |array| array.as_string_view())).collect()
    }

    fn read<'a>(&'a self, reader: &'a mut Self::Reader, row: usize) -> Result<Option<TextRow<'a>>> {
        Ok(Some(TextRow { columns: reader.iter(), row }))
    }
}
