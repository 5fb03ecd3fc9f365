//! Decodes a top-level column of one row group. The crate finds and decompresses its pages.
//!
//! A page that holds no wanted row is not read, and of the others only the wanted values are made. A dictionary is
//! converted to the table's type once, and its keys are handed on, so that a filter can test each word once.

mod page;
mod plain;
mod runs;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, new_empty_array};
use arrow::compute::{concat, take};
use arrow::datatypes::DataType;
use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page as Stored, PageReader};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use self::page::{Page, Part};
use self::plain::{Kind, Plain};
use super::file::{Layout, StoredField};
use super::footer::byte_range;
use super::read_error;
use super::window::{NEXT_HEADER, Window};
use crate::format::{Decoded, ReadRequest};
use crate::picks::Picks;
use crate::reading::damaged;
use crate::{Error, Result};

/// All the keys of a page are held at once, and one page may claim all the rows of its group.
const MOST_GROUP_ROWS: i64 = 1 << 26;

/// From the type that is stored to the table's.
type Convert<'a> = &'a dyn Fn(&ArrayRef) -> Result<ArrayRef>;

pub(super) struct ColumnReader {
    pages: SerializedPageReader<Window>,
    kind: Kind,
    is_nullable: bool,
    group_rows: usize,
    /// The rows of the pages that have been read or passed.
    passed_rows: usize,
    page: Option<Page>,
    /// The dictionary's page, and the number of its words.
    words: (Bytes, usize),
    dictionary: Option<ArrayRef>,
}

pub(super) fn can_decode(layout: &Layout, field: &StoredField, group: &RowGroupMetaData) -> bool {
    kind_of(layout, field, group).is_some()
}

fn kind_of(layout: &Layout, field: &StoredField, group: &RowGroupMetaData) -> Option<Kind> {
    let data_type = layout.arrow_schema.field(field.index).data_type();
    (!data_type.is_nested() && group.num_rows() <= MOST_GROUP_ROWS).then_some(())?;
    #[expect(deprecated, reason = "old files name BIT_PACKED")]
    let is_known = |encoding| {
        use Encoding::{BIT_PACKED, PLAIN, PLAIN_DICTIONARY, RLE, RLE_DICTIONARY};
        matches!(encoding, PLAIN | PLAIN_DICTIONARY | RLE_DICTIONARY | RLE | BIT_PACKED)
    };
    group.column(field.leaves.start).encodings().all(is_known).then_some(())?;
    Kind::of(&layout.shown_schema.column(field.leaves.start), data_type)
}

impl ColumnReader {
    /// `None` for a field that is left to the crate's reader.
    pub fn new(
        layout: &Layout,
        field: &StoredField,
        group: &RowGroupMetaData,
        request: &ReadRequest,
    ) -> Result<Option<Self>> {
        let Some(kind) = kind_of(layout, field, group) else { return Ok(None) };
        let (chunk, group_rows) = (group.column(field.leaves.start), group.num_rows() as usize);
        let ahead = if request.is_local { NEXT_HEADER } else { u64::MAX };
        let window = Window::new(request.file.clone(), byte_range(chunk).end, ahead);
        Ok(Some(Self {
            pages: SerializedPageReader::new(Arc::new(window), chunk, group_rows, None).map_err(read_error)?,
            is_nullable: chunk.column_descr().max_def_level() > 0,
            group_rows,
            passed_rows: 0,
            page: None,
            words: (Bytes::new(), if kind.data_type == DataType::Boolean { 2 } else { 0 }),
            dictionary: None,
            kind,
        }))
    }

    /// `rows` come after those of the last call, and `wanted` count from their start.
    pub fn read(&mut self, rows: Range<usize>, mut wanted: Option<&[u32]>, convert: Convert) -> Result<Decoded> {
        let (mut parts, mut done) = (Vec::new(), rows.start);
        while let Some(next) = wanted.map_or(Some(done), |wanted| Some(rows.start + *wanted.first()? as usize))
            && next < rows.end
        {
            let page = self.page_at(next)?;
            let span = rows.start.max(page.rows.start)..rows.end.min(page.rows.end);
            let (start, end) = ((span.start - rows.start) as u32, (span.end - rows.start) as u32);
            let own = wanted.as_mut().and_then(|rest| rest.split_off(..rest.partition_point(|row| *row < end)));
            let own = own.map(|own| match start {
                0 => Cow::Borrowed(own),
                _ => own.iter().map(|row| row - start).collect(),
            });
            done = span.end;
            parts.push(page.read(&self.kind, span, own.as_deref())?);
            self.page = Some(page);
        }
        self.join(parts, convert)
    }

    fn page_at(&mut self, row: usize) -> Result<Page> {
        if let Some(page) = self.page.take().filter(|page| row < page.rows.end) {
            return Ok(page);
        }
        let miscounted = || damaged("a row group does not hold the rows that its footer counts");
        loop {
            let header = self.pages.peek_next_page().map_err(read_error)?.ok_or_else(miscounted)?;
            let rows = self.passed_rows..self.passed_rows.saturating_add(header.num_levels.unwrap_or(0));
            self.passed_rows = Some(rows.end).filter(|end| *end <= self.group_rows).ok_or_else(miscounted)?;
            if !header.is_dict && rows.end <= row {
                self.pages.skip_next_page().map_err(read_error)?;
                continue;
            }
            match self.pages.get_next_page().map_err(read_error)?.ok_or_else(miscounted)? {
                Stored::DictionaryPage { .. } if self.words.1 > 0 => return Err(damaged_page()),
                Stored::DictionaryPage { buf, num_values, .. } => self.words = (buf, num_values as usize),
                stored => return Page::new(stored, rows, &self.kind, self.is_nullable, self.words.1),
            }
        }
    }

    fn join(&mut self, parts: Vec<Part>, convert: Convert) -> Result<Decoded> {
        let are_keys = !parts.is_empty() && parts.iter().all(|part| matches!(part, Part::Keys(_)));
        let arrays = parts.into_iter().map(|part| match part {
            Part::Keys(keys) if are_keys => Ok(Arc::new(keys) as ArrayRef),
            Part::Keys(keys) => Ok(take(&self.dictionary(convert)?, &keys, None)?),
            Part::Values(values) => convert(&values),
        });
        let arrays = arrays.collect::<Result<Vec<_>>>()?;
        let joined = match &arrays[..] {
            [] => convert(&new_empty_array(&self.kind.data_type))?,
            [only] => Arc::clone(only),
            _ => concat(&arrays.iter().map(|array| array.as_ref()).collect::<Vec<&dyn Array>>())?,
        };
        Ok(match are_keys {
            true => Decoded::Keys(joined.as_primitive().clone(), self.dictionary(convert)?),
            false => Decoded::Values(joined),
        })
    }

    fn dictionary(&mut self, convert: Convert) -> Result<ArrayRef> {
        if let Some(dictionary) = &self.dictionary {
            return Ok(Arc::clone(dictionary));
        }
        let (bytes, count) = self.words.clone();
        let words: ArrayRef = match self.kind.data_type {
            DataType::Boolean => Arc::new(BooleanArray::from(vec![false, true])),
            _ => Plain::new(&self.kind, bytes, count)?.read(&self.kind, 0..count, &Picks::ALL)?,
        };
        Ok(Arc::clone(self.dictionary.insert(convert(&words)?)))
    }
}

fn damaged_page() -> Error {
    damaged("a page is damaged")
}
