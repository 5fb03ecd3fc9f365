//! Rows go to standard output as Hive prints them. All else goes to standard error.

use std::io::{self, Write};

use arrow::array::{AsArray, RecordBatch};
use datafusion_hive::{Output, OutputColumn, Result, Settings};
use hive_serde::text::Printer;
use hive_serde::time::Zone;

/// Like `eprintln!`, but a closed standard error is no reason to stop.
pub fn tell(message: &str) {
    writeln!(io::stderr(), "{message}").ok();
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

    /// The header, the first time that it is asked for.
    pub fn header(&mut self) -> Vec<u8> {
        self.header.take().unwrap_or_default().into_bytes()
    }

    pub fn rows(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        let mut text = self.header();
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
