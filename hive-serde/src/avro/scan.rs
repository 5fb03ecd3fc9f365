//! Reads the blocks of a split. A block belongs to the split that holds the start of the marker before it.

use arrow::array::{ArrayRef, RecordBatch, new_null_array};
use bytes::{Buf, Bytes};

use super::container::{Codec, Header, SCHEMA_KEY, take_block};
use super::cursor::{Cursor, MAX_EMPTY_VALUES};
use super::decode::{Context, Record};
use super::schema::{Kind, Schema};
use super::{AvroFormat, WRITER_LEGACY, WRITER_PROLEPTIC, WRITER_ZONE};
use crate::calendar::{Calendar, WriterZone};
use crate::container::Output;
use crate::container::input::Input;
use crate::evolve::{self, Rules, in_column, position_of};
use crate::format::{FileSpec, ReadRequest, is_true};
use crate::options::Given;
use crate::reading::damaged;
use crate::time::Zone;
use crate::{HiveType, Result};

/// A batch ends early once its rows took this many bytes, so that its offsets cannot overflow.
const BATCH_BYTES: usize = 64 << 20;

pub(super) struct Scan {
    format: AvroFormat,
    request: ReadRequest,
    output: Output,
    record: Record,
    /// For each projected column, the decoder of its field and the field's type.
    sources: Vec<Option<(usize, HiveType)>>,
    codec: Codec,
    marker: Bytes,
    /// At a marker, until the split has ended.
    input: Option<Input>,
    block: Block,
}

/// What is left of a block.
#[derive(Default)]
struct Block {
    offset: u64,
    rows: u64,
    bytes: Bytes,
}

impl Scan {
    pub fn new(format: &AvroFormat, request: ReadRequest) -> Result<Self> {
        let output = Output::new(&format.spec, &request.projection, request.positions)?;
        let (header, first_marker) = Header::read(&request.file)?;
        let stored = Schema::parse(header.get(SCHEMA_KEY).unwrap_or_default()).map_err(damaged)?;
        let Kind::Record(stored) = &stored.kind else {
            return Err(damaged(format!("it holds values of type {}, not rows", stored.ty)));
        };

        let fields = format.schema.fields();
        let find = |column: &usize| {
            position_of(fields.iter().map(|field| field.name.as_str()), &format.spec.columns[*column].name)
        };
        let mut wanted: Vec<usize> = request.projection.iter().filter_map(find).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let source = |field: usize| (wanted.partition_point(|other| *other < field), fields[field].schema.ty.clone());
        let sources = request.projection.iter().map(|column| find(column).map(source)).collect();
        let wanted: Vec<_> = wanted.iter().map(|field| &fields[*field]).collect();
        let record = Record::new(stored, &wanted, context(&format.spec, &header)?)?;

        let codec = Codec::of(&header, request.file.path())?;
        let mut input = Input::of_file(&request.file, request.range.start.max(first_marker), request.range.end);
        let input = input.seek(&header.marker, request.range.end)?.then_some(input);
        let (format, marker) = (format.clone(), header.marker);
        Ok(Self { format, request, output, record, sources, codec, marker, input, block: Block::default() })
    }

    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let (mut positions, mut bytes) = (Vec::new(), 0);
        let size = self.request.batch_size.max(1);
        while positions.len() < size && bytes < BATCH_BYTES && (self.block.rows > 0 || self.next_block()?) {
            let rows = self.block.rows.min((size - positions.len()) as u64);
            let mut cursor = Cursor(&self.block.bytes);
            let decoded = (0..rows).try_for_each(|_| self.record.decode(&mut cursor));
            self.block.rows -= rows;
            if decoded.is_none() || (self.block.rows == 0 && !cursor.0.is_empty()) {
                return Err(damaged(format!("the block at byte {} is damaged", self.block.offset)));
            }
            let used = self.block.bytes.len() - cursor.0.len();
            self.block.bytes.advance(used);
            bytes += used;
            positions.resize(positions.len() + rows as usize, self.block.offset as i64);
        }
        if positions.is_empty() {
            return Ok(None);
        }
        let columns = self.finish_columns(positions.len())?;
        self.output.batch(columns, positions).map(Some)
    }

    fn next_block(&mut self) -> Result<bool> {
        let Some(input) = self.input.as_mut().filter(|input| input.offset() < self.request.range.end) else {
            return Ok(false);
        };
        let offset = input.offset() + self.marker.len() as u64;
        let Some((rows, bytes)) = take_block(input, &self.marker)? else {
            self.input = None;
            return Ok(false);
        };
        self.block = Block { offset, rows, bytes: self.codec.decompress(bytes)? };
        match rows <= MAX_EMPTY_VALUES.max(self.block.bytes.len() as u64) {
            true => Ok(true),
            false => Err(damaged(format!("the block at byte {offset} is damaged"))),
        }
    }

    fn finish_columns(&mut self, rows: usize) -> Result<Vec<ArrayRef>> {
        let decoded: Vec<_> = self.record.fields.iter_mut().map(|field| field.finish()).collect();
        let rules = Rules::partition(self.format.spec.time_zone);
        let columns = self.request.projection.iter().zip(&self.sources).map(|(column, source)| {
            let column = &self.format.spec.columns[*column];
            let Some((field, ty)) = source else { return Ok(new_null_array(&column.ty.arrow(), rows)) };
            let failed = |error: &_| in_column(column, self.request.file.path(), error);
            evolve::convert(decoded[*field].as_ref().map_err(failed)?, ty, &column.ty, &rules)
                .map_err(|error| failed(&error))
        });
        columns.collect()
    }
}

fn context(spec: &FileSpec, header: &Header) -> Result<Context> {
    let setting = |name, default| Given::setting(spec, &[name]).flag(default);
    let flag = |key| header.get(key).map(|value| is_true(Some(value)));
    let zone = match header.get(WRITER_ZONE) {
        Some(id) => WriterZone::named(id)?,
        None if setting("hive.avro.timestamp.skip.conversion", false) => Zone::UTC,
        None => spec.time_zone,
    };
    let assumes_legacy =
        || header.get(WRITER_ZONE).is_none() && setting("hive.avro.timestamp.legacy.conversion.enabled", true);
    let is_proleptic =
        flag(WRITER_PROLEPTIC).unwrap_or_else(|| setting("hive.avro.proleptic.gregorian.default", false));
    let zone = WriterZone { zone, is_legacy: flag(WRITER_LEGACY).unwrap_or_else(assumes_legacy) };
    Ok(Context { zone, calendar: Calendar::proleptic_if(is_proleptic), session_zone: spec.time_zone })
}
