//! Writes Parquet files. Each column of a row group is encoded in memory, and they are joined when it is full.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, new_empty_array};
use arrow::datatypes::{Date32Type, Decimal128Type, Field, Float32Type, Float64Type, Int64Type, Schema};
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{TimeUnit, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

use super::options::Options;
use super::{int96, schema, write_error};
use crate::calendar::Calendar;
use crate::evolve::map_leaves;
use crate::format::{FileSpec, FileWriter};
use crate::text::{write_timestamp, written};
use crate::{Column, Error, HiveType, Result};

/// A row group is read by one thread, so it is kept from growing large however well it compresses.
const MAX_GROUP_ROWS: usize = 1 << 20;

pub(super) struct Writer {
    file: SerializedFileWriter<Box<dyn Write + Send>>,
    factory: ArrowRowGroupWriterFactory,
    columns: Vec<Column>,
    options: Options,
    /// One for each primitive column, while a row group is open.
    chunks: Vec<Chunk>,
    rows: usize,
}

struct Chunk {
    writer: ArrowColumnWriter,
    has_nan: bool,
}

impl Writer {
    pub fn new(spec: &FileSpec, out: Box<dyn Write + Send>) -> Result<Self> {
        let options = Options::new(spec)?;
        let stored = schema::of_table(&spec.columns, options.time_unit).map_err(write_error)?;
        let properties = Arc::new(options.properties(spec, &SchemaDescriptor::new(stored.clone()))?);
        let fields = spec.columns.iter().map(|column| {
            let empty = map_leaves(&new_empty_array(&column.ty.arrow()), &column.ty, &mut |leaf, ty| {
                encode(leaf, ty, &options)
            })?;
            Ok(field_for(&empty))
        });
        let arrow_schema = Arc::new(Schema::new(fields.collect::<Result<Vec<_>>>()?));
        let shown = schema::without_int96(&stored)
            .and_then(|shown| SerializedFileWriter::new(std::io::sink(), shown, properties.clone()));
        Ok(Self {
            factory: ArrowRowGroupWriterFactory::new(&shown.map_err(write_error)?, arrow_schema),
            file: SerializedFileWriter::new(out, stored, properties).map_err(write_error)?,
            columns: spec.columns.clone(),
            options,
            chunks: Vec::new(),
            rows: 0,
        })
    }

    fn end_group(&mut self) -> Result<(), ParquetError> {
        let columns = self.file.schema_descr().columns().to_vec();
        let mut group = self.file.next_row_group()?;
        for (chunk, column) in self.chunks.drain(..).zip(columns) {
            let mut encoded = chunk.writer.close()?;
            // Bounds leave out NaN, so readers would skip rows that compare as larger than all others.
            if chunk.has_nan || column.physical_type() == Physical::INT96 {
                relabel(encoded.close_mut(), column)?;
            }
            encoded.append_to_row_group(&mut group)?;
        }
        self.rows = 0;
        group.close().map(|_| ())
    }
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        if self.chunks.is_empty() {
            let writers =
                self.factory.create_column_writers(self.file.flushed_row_groups().len()).map_err(write_error)?;
            self.chunks = writers.into_iter().map(|writer| Chunk { writer, has_nan: false }).collect();
        }
        let mut chunks = self.chunks.iter_mut();
        for (array, column) in batch.columns().iter().zip(&self.columns) {
            let mut nans = Vec::new();
            let array = map_leaves(array, &column.ty, &mut |leaf, ty| {
                nans.push(has_nan(leaf, ty));
                encode(leaf, ty, &self.options)
            })?;
            let leaves = compute_leaves(&field_for(&array), &array).map_err(write_error)?;
            for ((leaf, has_nan), chunk) in leaves.iter().zip(nans).zip(&mut chunks) {
                chunk.has_nan |= has_nan;
                chunk.writer.write(leaf).map_err(write_error)?;
            }
        }
        self.rows += batch.num_rows();
        let bytes: usize = self.chunks.iter().map(|chunk| chunk.writer.get_estimated_total_bytes()).sum();
        if self.rows >= MAX_GROUP_ROWS || bytes >= self.options.group_bytes { self.flush() } else { Ok(()) }
    }

    fn buffered_bytes(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.writer.memory_size()).sum()
    }

    fn flush(&mut self) -> Result<()> {
        if self.rows == 0 { Ok(()) } else { self.end_group().map_err(write_error) }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        self.file.finish().map_err(write_error)?;
        Ok(self.file.flush()?)
    }
}

fn field_for(array: &ArrayRef) -> Field {
    Field::new("", array.data_type().clone(), true)
}

fn has_nan(array: &ArrayRef, ty: &HiveType) -> bool {
    match ty {
        HiveType::Float => array.as_primitive::<Float32Type>().values().iter().any(|value| value.is_nan()),
        HiveType::Double => array.as_primitive::<Float64Type>().values().iter().any(|value| value.is_nan()),
        _ => false,
    }
}

fn encode(array: &ArrayRef, ty: &HiveType, options: &Options) -> Result<ArrayRef> {
    Ok(match (ty, options.time_unit) {
        (HiveType::Timestamp, None) => int96::encode(array.as_primitive())?,
        (HiveType::Timestamp, Some(unit)) => {
            Arc::new(array.as_primitive::<Decimal128Type>().try_unary::<_, Int64Type, _>(|nanos| ticks(nanos, unit))?)
        }
        (HiveType::Date, _) if options.calendar == Calendar::Hybrid => Arc::new(
            array
                .as_primitive::<Date32Type>()
                .unary::<_, Date32Type>(|day| options.calendar.store_day(day.into()) as i32),
        ),
        _ => array.clone(),
    })
}

fn ticks(nanos: i128, unit: TimeUnit) -> Result<i64> {
    let size = match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1000,
        TimeUnit::NANOS => 1,
    };
    i64::try_from(nanos.div_euclid(size)).map_err(|_| {
        let time = written(|out| write_timestamp(out, nanos));
        Error::invalid(format!(
            "the timestamp {time} does not fit 64 bits; choose a coarser hive.parquet.timestamp.time.unit"
        ))
    })
}

/// Makes an encoded chunk one of `column`, without statistics.
fn relabel(chunk: &mut ColumnCloseResult, column: ColumnDescPtr) -> Result<(), ParquetError> {
    let old = &chunk.metadata;
    chunk.metadata = ColumnChunkMetaData::builder(column)
        .set_compression_codec(old.compression_codec())
        .set_encodings_mask(*old.encodings_mask())
        .set_total_compressed_size(old.compressed_size())
        .set_total_uncompressed_size(old.uncompressed_size())
        .set_num_values(old.num_values())
        .set_data_page_offset(old.data_page_offset())
        .set_dictionary_page_offset(old.dictionary_page_offset())
        .build()?;
    chunk.column_index = None;
    Ok(())
}
