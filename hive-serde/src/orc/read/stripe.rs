//! The footer and the row indexes of one stripe.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use orc_rust::proto::{self, stream::Kind};

use super::stream::{Positions, Stream};
use super::tail::Tail;
use crate::Result;
use crate::calendar::{Calendar, WriterZone};
use crate::reading::damaged;

pub(super) struct Stripe {
    tail: Arc<Tail>,
    footer: proto::StripeFooter,
    /// By column and kind.
    streams: HashMap<(usize, i32), Range<u64>>,
    indexes: HashMap<usize, proto::RowIndex>,
}

impl Stripe {
    pub fn read(tail: Arc<Tail>, info: &proto::StripeInformation) -> Result<Self> {
        let end = info.offset() + info.index_length() + info.data_length();
        let footer: proto::StripeFooter = tail.stream(end..end + info.footer_length()).message("a stripe's footer")?;
        let mut streams = HashMap::default();
        let mut offset = info.offset();
        for stream in &footer.streams {
            let range = offset..offset.saturating_add(stream.length());
            offset = range.end;
            streams.insert((stream.column() as usize, stream.kind.unwrap_or_default()), range);
        }
        if offset > end {
            return Err(damaged("a stripe is shorter than its columns"));
        }
        Ok(Self { tail, footer, streams, indexes: HashMap::default() })
    }

    pub fn has(&self, column: usize, kind: Kind) -> bool {
        self.streams.get(&(column, kind as i32)).is_some_and(|range| !range.is_empty())
    }

    /// Writers may leave out a stream that is empty.
    pub fn stream(&self, column: usize, kind: Kind) -> Stream {
        self.tail.stream(self.streams.get(&(column, kind as i32)).cloned().unwrap_or_default())
    }

    pub fn encoding(&self, column: usize) -> Result<&proto::ColumnEncoding> {
        self.footer.columns.get(column).ok_or_else(|| damaged("a stripe lacks a column"))
    }

    pub fn calendar(&self) -> Calendar {
        self.tail.calendar
    }

    pub fn writer_zone(&self) -> Result<WriterZone> {
        let zone = match self.footer.writer_timezone() {
            "" => self.tail.default_zone,
            id => WriterZone::named(id)?,
        };
        Ok(WriterZone { zone, is_legacy: true })
    }

    /// One entry for each row group.
    pub fn index(&mut self, column: usize) -> Result<&[proto::RowIndexEntry]> {
        if !self.indexes.contains_key(&column) {
            self.indexes.insert(column, self.stream(column, Kind::RowIndex).message("a row index")?);
        }
        Ok(&self.indexes[&column].entry)
    }

    pub fn positions(&mut self, column: usize, group: usize) -> Result<Positions<'_>> {
        let entry = self.index(column)?.get(group).ok_or_else(|| damaged("a row index is too short"))?;
        Ok(Positions(entry.positions.iter()))
    }
}
