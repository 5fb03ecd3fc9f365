//! Reads the row groups of a split, one at a time.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use parquet::file::metadata::ParquetMetaData;

use super::decode::ColumnReader;
use super::file::Layout;
use super::groups::{self, Share};
use super::others::Others;
use crate::Result;
use crate::format::{Decoded, LazyBatches, ReadRequest, no_such_field};
use crate::reading::{all_null, row_numbers, without_panic};

pub(super) struct Scan {
    file: Arc<(ParquetMetaData, Layout)>,
    request: ReadRequest,
    shares: std::vec::IntoIter<Share>,
    current: Option<GroupScan>,
}

struct GroupScan {
    share: Share,
    /// Those of the current batch.
    rows: Range<usize>,
    /// For each field of the request.
    readers: Vec<Option<ColumnReader>>,
    others: Option<Others>,
}

impl Scan {
    pub fn new(file: Arc<(ParquetMetaData, Layout)>, request: ReadRequest) -> Result<Self> {
        Ok(Self { shares: groups::wanted(&file.0, &file.1, &request)?.into_iter(), file, request, current: None })
    }

    fn start(&self, share: Share) -> Result<GroupScan> {
        let (group, layout) = (self.file.0.row_group(share.group), &self.file.1);
        let (mut readers, mut others) = (Vec::new(), Vec::new());
        for field in self.request.projection.iter().map(|column| layout.fields[*column].as_ref()) {
            let reader = field.map_or(Ok(None), |field| ColumnReader::new(layout, field, group, &self.request))?;
            others.extend(field.filter(|_| reader.is_none()));
            readers.push(reader);
        }
        let others = (!others.is_empty()).then(|| Others::new(layout, &others, group, &self.request)).transpose()?;
        Ok(GroupScan { rows: share.rows.start..share.rows.start, share, readers, others })
    }

    fn next_rows(&mut self) -> Result<Option<usize>> {
        loop {
            if let Some(GroupScan { share, rows, others, .. }) = &mut self.current {
                *rows = rows.end..share.rows.end.min(rows.end.saturating_add(self.request.batch_size.max(1)));
                let count = rows.end - rows.start;
                others.iter_mut().try_for_each(|others| others.advance(count))?;
                if count > 0 {
                    return Ok(Some(count));
                }
            }
            self.current = None;
            let Some(share) = self.shares.next() else { return Ok(None) };
            self.current = Some(self.start(share)?);
        }
    }

    fn decode(&mut self, index: usize, wanted: Option<&[u32]>) -> Result<Decoded> {
        let GroupScan { share, rows, readers, others } = self.current.as_mut().ok_or_else(no_such_field)?;
        let (layout, rows) = (&self.file.1, rows.clone());
        let Some(&column) = self.request.projection.get(index) else {
            return row_numbers(share.first_row + rows.start as u64, rows.len(), wanted);
        };
        let Some(field) = &layout.fields[column] else {
            return Ok(all_null(&layout.spec.columns[column].ty, rows.len(), wanted));
        };
        let convert = |stored: &ArrayRef| layout.convert(stored, column, field, self.request.file.path());
        if let Some(reader) = &mut readers[index] {
            return reader.read(rows, wanted, &convert);
        }
        let stored = others.as_ref().and_then(|others| others.field(field)).ok_or_else(no_such_field)?;
        Ok(Decoded::Values(convert(&Decoded::Values(stored.clone()).pick(wanted)?.to_array()?)?))
    }
}

/// The crate trusts a file's pages.
impl LazyBatches for Scan {
    fn advance(&mut self) -> Result<Option<usize>> {
        without_panic(|| self.next_rows())
    }

    fn field(&mut self, index: usize, wanted: Option<&[u32]>) -> Result<Decoded> {
        without_panic(|| self.decode(index, wanted))
    }
}
