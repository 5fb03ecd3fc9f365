//! Writes Avro files.

use std::io::Write;

use arrow::array::{ArrayRef, RecordBatch, new_null_array};

use super::container::{CODEC_KEY, Codec, Header, MARKER_SIZE, SCHEMA_KEY, put_long};
use super::encode::Encoder;
use super::schema::Field;
use super::{AvroFormat, WRITER_LEGACY, WRITER_PROLEPTIC, WRITER_ZONE};
use crate::calendar::Calendar;
use crate::evolve::{self, Rules, position_of};
use crate::format::FileWriter;
use crate::options::Given;
use crate::view::View;
use crate::{Error, Result};

const BLOCK_BYTES: usize = 64_000;

pub(super) struct Writer {
    format: AvroFormat,
    out: Box<dyn Write + Send>,
    codec: Codec,
    deflate_level: u32,
    calendar: Calendar,
    marker: [u8; MARKER_SIZE],
    /// For each field of the schema, the column of its name.
    sources: Vec<Option<usize>>,
    block: Vec<u8>,
    rows: i64,
}

impl Writer {
    pub fn new(format: &AvroFormat, schema_text: &str, mut out: Box<dyn Write + Send>) -> Result<Self> {
        let spec = &format.spec;
        let option = |name| Given::option(spec, &[name]);
        let codec = match Given::setting(spec, &["hive.exec.compress.output"]).flag(false) {
            true => option("avro.output.codec").choice(Codec::Deflate, &Codec::NAMES)?,
            false => Codec::Null,
        };
        let deflate_level = u32::try_from(option("avro.mapred.deflate.level").number(-1, -1..=9)?).unwrap_or(6);
        // Hive's default is the hybrid calendar, which lacks ten days and which Avro's specification does not know.
        let is_proleptic = option("hive.avro.proleptic.gregorian").flag(true);
        let names = || format.schema.fields().iter().map(|field| field.name.as_str());
        if let Some(extra) = spec.columns.iter().find(|column| position_of(names(), &column.name).is_none()) {
            return Err(Error::invalid(format!("the table's Avro schema has no field for the column {}", extra.name)));
        }
        let sources =
            names().map(|name| position_of(spec.columns.iter().map(|column| column.name.as_str()), name)).collect();

        // Times are stored as if in UTC, the one zone that skips no hour.
        let metadata = [
            (SCHEMA_KEY, schema_text.trim_start_matches('\u{feff}')),
            (CODEC_KEY, codec.name()),
            (WRITER_ZONE, "UTC"),
            (WRITER_PROLEPTIC, if is_proleptic { "true" } else { "false" }),
            (WRITER_LEGACY, "false"),
        ];
        let marker: [u8; MARKER_SIZE] = rand::random();
        out.write_all(&Header::encode(&metadata, &marker))?;
        let calendar = Calendar::proleptic_if(is_proleptic);
        Ok(Self {
            format: format.clone(),
            out,
            codec,
            deflate_level,
            calendar,
            marker,
            sources,
            block: Vec::new(),
            rows: 0,
        })
    }

    fn values_of(&self, field: &Field, source: Option<usize>, batch: &RecordBatch) -> Result<ArrayRef> {
        let Some(source) = source else { return Ok(new_null_array(&field.schema.ty.arrow(), batch.num_rows())) };
        let spec = &self.format.spec;
        evolve::convert(
            batch.column(source),
            &spec.columns[source].ty,
            &field.schema.ty,
            &Rules::partition(spec.time_zone),
        )
    }
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let schema = self.format.schema.clone();
        let arrays =
            schema.fields().iter().zip(&self.sources).map(|(field, source)| self.values_of(field, *source, batch));
        let arrays = arrays.collect::<Result<Vec<_>>>()?;
        let views = arrays.iter().zip(schema.fields()).map(|(array, field)| View::new(array, &field.schema.ty));
        let views = views.collect::<Result<Vec<_>>>()?;
        for row in 0..batch.num_rows() {
            let mut encoder = Encoder { out: &mut self.block, calendar: self.calendar };
            for (view, field) in views.iter().zip(schema.fields()) {
                encoder.value(view.get(row), &field.schema).map_err(|misfit| {
                    Error::invalid(format!(
                        "the table's Avro schema does not allow {misfit} in the column {}",
                        field.name
                    ))
                })?;
            }
            self.rows += 1;
            if self.block.len() >= BLOCK_BYTES {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn buffered_bytes(&self) -> usize {
        self.block.len()
    }

    fn flush(&mut self) -> Result<()> {
        if self.rows == 0 {
            return Ok(());
        }
        let data = self.codec.compress(std::mem::take(&mut self.block), self.deflate_level)?;
        let mut counts = Vec::new();
        put_long(&mut counts, std::mem::take(&mut self.rows));
        put_long(&mut counts, data.len() as i64);
        Ok([&counts[..], &data, &self.marker].into_iter().try_for_each(|part| self.out.write_all(part))?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        Ok(self.out.flush()?)
    }
}
