//! Reads the wanted rows of a split. Each column has a cursor of its own, which moves only when it is asked for rows.

use std::collections::VecDeque;
use std::ops::Range;

use arrow::array::{ArrayRef, AsArray};
use orc_rust::proto::stream::Kind;

use super::OpenFile;
use super::column::ColumnReader;
use super::layout::{Place, Selection};
use super::shares::{Share, prune_groups, prune_stripes};
use super::stripe::Stripe;
use crate::Result;
use crate::evolve::{convert, in_column};
use crate::format::{Decoded, LazyBatches, ReadRequest, no_such_field};
use crate::orc::schema::Node;
use crate::reading::{all_null, row_numbers};

const SKIPPED_AT_ONCE: u64 = 8192;

pub(in crate::orc) struct Scan {
    file: OpenFile,
    request: ReadRequest,
    selection: Selection,
    shares: VecDeque<Share>,
    current: Option<StripeScan>,
}

struct StripeScan {
    share: Share,
    stripe: Stripe,
    /// The rows of the current batch, and those to come.
    rows: Range<u64>,
    wanted: VecDeque<Range<u64>>,
    /// For each field of the request, from its first use.
    cursors: Vec<Option<Cursor>>,
    /// Where the struct around the columns has NULLs, they are decoded together: its cursor and its current batch.
    together: Option<(Cursor, Option<ArrayRef>)>,
}

struct Cursor {
    reader: ColumnReader,
    can_seek: bool,
    row: u64,
}

impl Scan {
    pub fn new(file: OpenFile, request: ReadRequest) -> Result<Self> {
        let places = request.projection.iter().filter_map(|column| file.places[*column]).collect();
        let selection = Selection::new(&file.tail.root, places);
        let mut shares = Share::all(&file, &request.range);
        if let Some(pruner) = request.pruner.as_deref().filter(|_| !shares.is_empty()) {
            let mut keep = prune_stripes(&file, &shares, pruner)?.into_iter();
            shares.retain(|_| keep.next().unwrap_or(true));
        }
        Ok(Self { file, request, selection, shares, current: None })
    }

    fn start(&self, share: Share) -> Result<StripeScan> {
        let mut stripe = Stripe::read(self.file.tail.clone(), &share.info)?;
        let wanted = match self.request.pruner.as_deref() {
            Some(pruner) => prune_groups(&self.file, &share, &mut stripe, pruner)?,
            None => share.all_rows(),
        };
        let has_nulls = self.selection.parents().any(|node| stripe.has(node.id, Kind::Present));
        let together = has_nulls.then(|| Cursor::new(&self.selection.root, &stripe)).transpose()?;
        let cursors = self.request.projection.iter().map(|_| None).collect();
        Ok(StripeScan { share, stripe, rows: 0..0, wanted, cursors, together: together.map(|cursor| (cursor, None)) })
    }

    fn stored(&mut self, index: usize, place: Place, wanted: Option<&[u32]>) -> Result<Decoded> {
        let StripeScan { share, stripe, rows, cursors, together, .. } =
            self.current.as_mut().ok_or_else(no_such_field)?;
        if let Some((cursor, batch)) = together {
            let batch = match batch {
                Some(batch) => batch,
                None => batch.insert(cursor.read(stripe, share.stride, rows, None)?.to_array()?),
            };
            return Decoded::Values(self.selection.column(batch.as_struct(), place).clone()).pick(wanted);
        }
        let cursor = match &mut cursors[index] {
            Some(cursor) => cursor,
            unused => unused.insert(Cursor::new(place.node(&self.file.tail.root), stripe)?),
        };
        cursor.read(stripe, share.stride, rows, wanted)
    }
}

impl LazyBatches for Scan {
    fn advance(&mut self) -> Result<Option<usize>> {
        loop {
            if let Some(current) = &mut self.current
                && let Some(next) = current.wanted.pop_front()
            {
                let end = next.end.min(next.start.saturating_add(self.request.batch_size.max(1) as u64));
                if end < next.end {
                    current.wanted.push_front(end..next.end);
                }
                current.rows = next.start..end;
                current.together.iter_mut().for_each(|(_, batch)| *batch = None);
                return Ok(Some((end - next.start) as usize));
            }
            self.current = None;
            let Some(share) = self.shares.pop_front() else { return Ok(None) };
            self.current = Some(self.start(share)?);
        }
    }

    fn field(&mut self, index: usize, wanted: Option<&[u32]>) -> Result<Decoded> {
        let StripeScan { share, rows, .. } = self.current.as_ref().ok_or_else(no_such_field)?;
        let count = (rows.end - rows.start) as usize;
        let Some(&column) = self.request.projection.get(index) else {
            return row_numbers(share.first_row + rows.start, count, wanted);
        };
        let Some(place) = self.file.places[column] else {
            return Ok(all_null(&self.file.format.spec.columns[column].ty, count, wanted));
        };
        let stored = self.stored(index, place, wanted)?;
        let (ty, column) = (&place.node(&self.file.tail.root).ty, &self.file.format.spec.columns[column]);
        if *ty == column.ty {
            return Ok(stored);
        }
        let converted = convert(&stored.to_array()?, ty, &column.ty, &self.file.format.rules());
        converted.map(Decoded::Values).map_err(|error| in_column(column, self.request.file.path(), &error))
    }
}

impl Cursor {
    fn new(node: &Node, stripe: &Stripe) -> Result<Self> {
        // The root has no positions of its own, unless it has NULLs.
        let is_indexed =
            |node: &Node| stripe.has(node.id, Kind::RowIndex) || (node.id == 0 && !stripe.has(0, Kind::Present));
        Ok(Self { reader: ColumnReader::new(node, stripe)?, can_seek: node.all().into_iter().all(is_indexed), row: 0 })
    }

    fn read(&mut self, stripe: &mut Stripe, stride: u64, rows: &Range<u64>, wanted: Option<&[u32]>) -> Result<Decoded> {
        let group = rows.start / stride;
        if self.can_seek && self.row < group * stride {
            self.reader.seek(stripe, group as usize)?;
            self.row = group * stride;
        }
        while self.row < rows.start {
            let count = SKIPPED_AT_ONCE.min(rows.start - self.row);
            self.reader.read_some(count as usize, None, Some(&[]))?;
            self.row += count;
        }
        self.row = rows.end;
        self.reader.read_some((rows.end - rows.start) as usize, None, wanted)
    }
}
