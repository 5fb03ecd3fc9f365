//! Rows go to standard output as Hive prints them. All else goes to standard error.

use std::io::{self, Write};

use arrow::array::{AsArray, RecordBatch};
use datafusion_hive::{Output, OutputColumn, Result, Settings};
use hive_serde::text::Printer;
use hive_serde::time::Zone;
use hive_server::{ResultColumn, TypeId};

use crate::layout::{Format, Layout, Writer};

/// Like `eprintln!`, but a closed standard error is no reason to stop.
pub fn tell(message: &str) {
    writeln!(io::stderr(), "{message}").ok();
}

/// Turns the batches of one result into text.
pub trait ResultText {
    fn rows(&mut self, batch: &RecordBatch) -> Result<Vec<u8>>;
    /// What is left to print after the last batch.
    fn finish(&mut self) -> Vec<u8>;
}

/// Hive's plain text: a line for each row, with tabs between the values.
pub struct PlainText {
    columns: Vec<OutputColumn>,
    zone: Zone,
    verbatim: bool,
    escapes_line_breaks: bool,
    header: Option<String>,
}

impl PlainText {
    pub fn new(output: &Output, settings: &Settings) -> Result<Self> {
        let has_header = settings.flag("hive.cli.print.header") && !output.from_command && !output.columns.is_empty();
        let labels: Vec<_> = output.columns.iter().map(|column| settings.label(column)).collect();
        Ok(Self {
            columns: output.columns.clone(),
            zone: settings.time_zone()?,
            verbatim: output.verbatim,
            escapes_line_breaks: settings.flag("hive.cli.print.escape.crlf"),
            header: has_header.then(|| labels.join("\t") + "\n"),
        })
    }
}

impl ResultText for PlainText {
    /// The header, the first time that it is asked for.
    fn finish(&mut self) -> Vec<u8> {
        self.header.take().unwrap_or_default().into_bytes()
    }

    fn rows(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        let mut text = self.finish();
        if self.verbatim {
            batch.column(0).as_binary::<i32>().iter().flatten().for_each(|line| text.extend_from_slice(line));
            return Ok(text);
        }
        let printers =
            batch.columns().iter().zip(&self.columns).map(|(array, column)| Printer::new(array, &column.ty, self.zone));
        let printers: Vec<_> = printers.collect::<Result<_, _>>()?;
        for row in 0..batch.num_rows() {
            let start = text.len();
            for (index, printer) in printers.iter().enumerate() {
                text.extend((index > 0).then_some(b'\t'));
                printer.write(row, &mut text);
            }
            if self.escapes_line_breaks {
                let line = String::from_utf8_lossy(&text.split_off(start)).replace('\r', "\\r").replace('\n', "\\n");
                text.extend_from_slice(line.as_bytes());
            }
            text.push(b'\n');
        }
        Ok(text)
    }
}

/// One of Beeline's formats.
pub struct LaidOut {
    columns: Vec<OutputColumn>,
    zone: Zone,
    writer: Writer,
}

impl LaidOut {
    pub fn new(output: &Output, settings: &Settings, format: Format) -> Result<Self> {
        let described = |column| ResultColumn { name: settings.label(column), ty: TypeId::of(&column.ty) };
        let writer = Writer::new(Layout::of(format), output.columns.iter().map(described).collect());
        Ok(Self { columns: output.columns.clone(), zone: settings.time_zone()?, writer })
    }
}

impl ResultText for LaidOut {
    fn rows(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        let mut rows = vec![Vec::new(); batch.num_rows()];
        for (array, column) in batch.columns().iter().zip(&self.columns) {
            let (printer, nulls) = (Printer::new(array, &column.ty, self.zone)?, array.logical_nulls());
            for (index, row) in rows.iter_mut().enumerate() {
                row.push(
                    nulls.as_ref().is_none_or(|nulls| nulls.is_valid(index)).then(|| printer.text(index).into_bytes()),
                );
            }
        }
        Ok(self.writer.rows(rows))
    }

    fn finish(&mut self) -> Vec<u8> {
        self.writer.warning().into_iter().for_each(tell);
        self.writer.finish()
    }
}
