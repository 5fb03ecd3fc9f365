//! Writes ORC files. Values are encoded and compressed as they come, and a stripe is held until it is full.

mod clock;
mod column;
mod integers;
mod options;
mod statistics;
mod stream;
mod texts;
mod values;

use std::io::Write;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use orc_rust::proto::{self, CalendarKind, stream::Kind};
use prost::Message;

use super::acid::{Events, ROW_FIELD};
use super::schema::Node;
use super::{MAGIC, OrcFormat};
use crate::calendar::Calendar;
use crate::evolve::struct_array;
use crate::format::FileWriter;
use crate::{HiveType, Result};
use clock::Clock;
use column::{ColumnWriter, FinishedColumn};
use options::Options;
use statistics::Statistics;
use stream::ByteStream;

/// ORC gives numbers to the writers that it knows. Readers take any other to have none of their faults.
const UNREGISTERED_WRITER: u32 = u32::MAX;
const WRITER_VERSION: u32 = 9;

pub(super) struct Writer {
    out: Box<dyn Write + Send>,
    written: u64,
    options: Options,
    /// The struct of the columns that batches have.
    batch_type: HiveType,
    root: Node,
    events: Option<Events>,
    stripe: Option<OpenStripe>,
    footer: proto::Footer,
    metadata: proto::Metadata,
    /// For each number in the file's types.
    totals: Vec<(HiveType, Statistics)>,
}

struct OpenStripe {
    columns: ColumnWriter,
    clock: Clock,
    rows: usize,
}

impl Writer {
    pub fn new(format: &OrcFormat, out: Box<dyn Write + Send>) -> Result<Self> {
        let batch_type = HiveType::Struct(format.spec.columns.as_slice().into());
        let events = format.is_acid().then(|| Events::new(&format.spec.columns[..format.table_width]));
        let root = Node::number(&events.as_ref().map_or_else(|| batch_type.clone(), Events::stored_type), &mut 0);
        let options = Options::new(&format.spec, if format.is_acid() { &root.children[ROW_FIELD] } else { &root })?;
        let mut footer = proto::Footer::default();
        root.to_proto(&mut footer.types)?;
        let totals = root.all().into_iter().map(|node| (node.ty.clone(), Statistics::default())).collect();
        let metadata = proto::Metadata::default();
        let mut writer =
            Self { out, written: 0, options, batch_type, root, events, stripe: None, footer, metadata, totals };
        writer.put(MAGIC.as_bytes())?;
        Ok(writer)
    }

    /// Returns the number of bytes.
    fn put(&mut self, bytes: &[u8]) -> Result<u64> {
        self.out.write_all(bytes)?;
        self.written += bytes.len() as u64;
        Ok(bytes.len() as u64)
    }

    fn put_message(&mut self, message: &impl Message) -> Result<u64> {
        self.put(&ByteStream::whole(self.options.encoding, message.encode_to_vec()))
    }

    fn stride(&self) -> usize {
        self.options.stride.unwrap_or(usize::MAX)
    }

    /// Writes rows up to the end of a row group at most, and returns how many.
    fn write_some(&mut self, rows: &ArrayRef, clock: Clock) -> Result<usize> {
        let stride = self.stride();
        let new_stripe = || OpenStripe { columns: ColumnWriter::new(&self.root, &self.options, clock), clock, rows: 0 };
        let stripe = self.stripe.get_or_insert_with(new_stripe);
        let rows =
            rows.slice(0, rows.len().min(stride - stripe.rows % stride).min(self.options.stripe_rows - stripe.rows));
        if stripe.rows.is_multiple_of(stride) {
            stripe.columns.start_group();
        }
        stripe.columns.write(&rows)?;
        stripe.rows += rows.len();
        if stripe.rows.is_multiple_of(stride) {
            stripe.columns.end_group();
        }
        self.events.iter_mut().try_for_each(|events| events.record(rows.as_struct()))?;
        if stripe.rows == self.options.stripe_rows || stripe.columns.size() >= self.options.stripe_bytes {
            self.flush()?;
        }
        Ok(rows.len())
    }

    fn put_stripe(&mut self, columns: &[FinishedColumn], rows: usize, clock: Clock) -> Result<()> {
        let encodings = columns.iter().map(|column| column.encoding.clone()).collect();
        let mut footer =
            proto::StripeFooter { columns: encodings, writer_timezone: Some(clock.zone_id()), ..Default::default() };
        let info = proto::StripeInformation {
            offset: Some(self.written),
            index_length: Some(self.put_streams(columns.iter().map(|column| &column.indexes[..]), &mut footer)?),
            data_length: Some(self.put_streams(columns.iter().map(|column| &column.streams[..]), &mut footer)?),
            footer_length: Some(self.put_message(&footer)?),
            number_of_rows: Some(rows as u64),
            ..Default::default()
        };
        self.footer.stripes.push(info);
        Ok(())
    }

    fn put_streams<'a>(
        &mut self,
        columns: impl Iterator<Item = &'a [(Kind, Vec<u8>)]>,
        footer: &mut proto::StripeFooter,
    ) -> Result<u64> {
        let start = self.written;
        for (id, streams) in columns.enumerate() {
            for (kind, bytes) in streams {
                let length = Some(self.put(bytes)?);
                footer.streams.push(proto::Stream { kind: Some(*kind as i32), column: Some(id as u32), length });
            }
        }
        Ok(self.written - start)
    }

    fn take_footer(&mut self) -> proto::Footer {
        let calendar = match self.options.calendar {
            Calendar::Proleptic => CalendarKind::ProlepticGregorian,
            Calendar::Hybrid => CalendarKind::JulianGregorian,
        };
        proto::Footer {
            header_length: Some(MAGIC.len() as u64),
            content_length: Some(self.written),
            metadata: self.events.take().map(Events::metadata).unwrap_or_default(),
            number_of_rows: Some(self.totals[0].1.count),
            statistics: self.totals.iter().map(|(ty, total)| total.to_proto(ty)).collect(),
            row_index_stride: Some(self.options.stride.unwrap_or(0) as u32),
            writer: Some(UNREGISTERED_WRITER),
            calendar: Some(calendar as i32),
            software_version: Some(concat!("datafusion-hive ", env!("CARGO_PKG_VERSION")).to_owned()),
            ..std::mem::take(&mut self.footer)
        }
    }
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut rows = struct_array(&self.batch_type, batch.columns().to_vec(), None, batch.num_rows())?;
        if let Some(events) = &self.events {
            rows = events.nest(rows.as_struct())?;
        }
        let current = self.stripe.as_ref().map_or(Clock::UTC, |stripe| stripe.clock);
        let clock = current.for_rows(&rows, &self.root.ty)?;
        if clock != current {
            self.flush()?;
        }
        while !rows.is_empty() {
            let written = self.write_some(&rows, clock)?;
            rows = rows.slice(written, rows.len() - written);
        }
        Ok(())
    }

    fn buffered_bytes(&self) -> usize {
        self.stripe.as_ref().map_or(0, |stripe| stripe.columns.size())
    }

    fn flush(&mut self) -> Result<()> {
        let Some(mut stripe) = self.stripe.take() else { return Ok(()) };
        if !stripe.rows.is_multiple_of(self.stride()) {
            stripe.columns.end_group();
        }
        let mut columns = Vec::new();
        stripe.columns.finish(self.options.stride.is_some(), &mut columns);
        let col_stats = columns.iter().zip(&mut self.totals).map(|(column, (ty, total))| {
            total.merge(&column.statistics);
            column.statistics.to_proto(ty)
        });
        self.metadata.stripe_stats.push(proto::StripeStatistics { col_stats: col_stats.collect() });
        self.events.iter_mut().for_each(Events::end_stripe);
        self.put_stripe(&columns, stripe.rows, stripe.clock)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        let (footer, metadata) = (self.take_footer(), std::mem::take(&mut self.metadata));
        let encoding = self.options.encoding;
        let postscript = proto::PostScript {
            metadata_length: Some(self.put_message(&metadata)?),
            footer_length: Some(self.put_message(&footer)?),
            compression: Some(encoding.codec.kind as i32),
            compression_block_size: (!encoding.codec.is_none()).then_some(encoding.codec.block_size as u64),
            version: vec![0, if encoding.is_version_2 { 12 } else { 11 }],
            writer_version: Some(WRITER_VERSION),
            stripe_statistics_length: None,
            magic: Some(MAGIC.to_owned()),
        };
        let length = self.put(&postscript.encode_to_vec())?;
        self.put(&[length as u8])?;
        Ok(self.out.flush()?)
    }
}
