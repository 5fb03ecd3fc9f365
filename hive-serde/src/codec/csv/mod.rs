//! OpenCSVSerde. Every column is a STRING, and a field that is missing is NULL.

mod dialect;

use arrow::array::{ArrayRef, RecordBatch};

pub(crate) use dialect::Dialect;
use dialect::Fields;

use super::misfits::{Misfits, quoted};
use crate::format::{DecodeRequest, Decoder, Encoder, FileSpec, Records, SerDe};
use crate::text::{Cell, CellParser, write_primitive};
use crate::view::{Value, View};
use crate::{Column, HiveType, Notices, Result, Zone};

pub(crate) const CLASS: &str = "org.apache.hadoop.hive.serde2.OpenCSVSerde";

#[derive(Debug)]
pub(crate) struct OpenCsv;

impl SerDe for OpenCsv {
    fn columns(&self, spec: &FileSpec) -> Result<Option<Vec<Column>>> {
        Ok(Some(spec.columns.iter().map(|column| Column::new(&column.name, HiveType::String)).collect()))
    }

    fn decoder(&self, request: &DecodeRequest) -> Result<Box<dyn Decoder>> {
        let (dialect, misfits, zone) = (Dialect::of(request.spec)?, Misfits::new(request), request.spec.time_zone);
        Ok(Box::new(CsvDecoder {
            dialect,
            columns: request.columns(),
            stored_columns: request.spec.columns.len(),
            zone,
            misfits,
        }))
    }

    fn encoder(&self, spec: &FileSpec, notices: &Notices) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(CsvEncoder {
            dialect: Dialect::of(spec)?,
            columns: spec.columns.clone(),
            zone: spec.time_zone,
            notices: notices.clone(),
        }))
    }
}

struct CsvDecoder {
    dialect: Dialect,
    columns: Vec<(usize, Column)>,
    stored_columns: usize,
    zone: Zone,
    misfits: Misfits,
}

impl Decoder for CsvDecoder {
    fn decode(&mut self, records: &[&[u8]]) -> Result<Vec<ArrayRef>> {
        if self.columns.is_empty() {
            return Ok(Vec::new());
        }
        let (mut fields, mut rows) = (Fields::default(), Vec::with_capacity(records.len()));
        let (mut unclosed, mut short) = (Vec::new(), Vec::new());
        for &record in records {
            let first = fields.len();
            if !self.dialect.split(record, &mut fields) {
                unclosed.push(record);
            } else if (fields.len() - first).max(1) < self.stored_columns {
                short.push((record, fields.len() - first));
            }
            rows.push(first..fields.len());
        }
        self.misfits.report_rows(
            &unclosed,
            "had a quote that is never closed, so the fields from there on read as NULL",
            "Check quoteChar and escapeChar.",
        );
        self.misfits.report_short(&short, self.stored_columns, "the SerDe property separatorChar =");
        let arrays = self.columns.iter().map(|(index, column)| {
            let cells: Vec<Cell> =
                rows.iter().map(|row| row.clone().nth(*index).map(|field| fields.get(field))).collect();
            let array = CellParser { cells: &cells, misfit: &mut |value| self.misfits.note(value, &column.ty) }
                .parse(&column.ty, self.zone);
            self.misfits.report(column);
            array
        });
        arrays.collect()
    }
}

struct CsvEncoder {
    dialect: Dialect,
    columns: Vec<Column>,
    zone: Zone,
    notices: Notices,
}

impl Encoder for CsvEncoder {
    fn encode(&mut self, batch: &RecordBatch, records: &mut Records) -> Result<()> {
        let (views, mut text) = (View::all(batch.columns(), &self.columns)?, Vec::new());
        for row in 0..batch.num_rows() {
            records.push(|out| {
                for (index, (view, column)) in views.iter().zip(&self.columns).enumerate() {
                    if index > 0 {
                        out.extend_from_slice(self.dialect.separator());
                    }
                    if let value = view.get(row)
                        && !matches!(value, Value::Null)
                    {
                        text.clear();
                        write_primitive(&mut text, value, self.zone);
                        self.dialect.write_quoted(out, &text);
                        self.report_line_break(column, &text);
                    }
                }
            });
        }
        Ok(())
    }
}

impl CsvEncoder {
    fn report_line_break(&self, column: &Column, text: &[u8]) {
        if memchr::memchr2(b'\n', b'\r', text).is_some() {
            let (name, first) = (column.name.clone(), quoted(text));
            self.notices.tally(format!("line break {name}"), 1, move |count| {
                format!(
                    "Column {name}: {count} value(s) hold a line break. The first is {first}. They are quoted, and read \
                     back whole here, but Apache Hive breaks such a row apart."
                )
            });
        }
    }
}
