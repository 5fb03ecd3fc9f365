//! Beeline's output formats.

use std::io::Write;

use hive_server::{ResultColumn, TypeId};
use unicode_width::UnicodeWidthStr;

/// A table's widths are settled for so many rows at a time, so that a long one needs little memory.
const PAGE_ROWS: usize = 1000;

/// Each value as text, or `None` for NULL.
pub type Row = Vec<Option<Vec<u8>>>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Vertical,
    Csv2,
    Tsv2,
    Dsv,
    Json,
    /// An object on each line.
    Jsonfile,
}

#[derive(Debug, Clone)]
pub struct Layout {
    pub format: Format,
    pub shows_header: bool,
    /// After how many rows a table repeats its header. Never, if 0.
    pub header_interval: usize,
    /// Longer values are shown whole, and push the rest of their row aside.
    pub max_column_width: usize,
    pub null_text: &'static str,
    pub delimiter: char,
    pub quotes: bool,
}

impl Layout {
    /// Beeline's defaults. It quotes separated values only if Java is given the option that says so.
    pub fn of(format: Format) -> Self {
        let asks_for_quotes =
            |name| std::env::var(name).is_ok_and(|options| options.contains("-Ddisable.quoting.for.sv=false"));
        let quotes = ["HADOOP_CLIENT_OPTS", "HADOOP_OPTS"].into_iter().any(asks_for_quotes);
        Self {
            format,
            shows_header: true,
            header_interval: 100,
            max_column_width: 50,
            null_text: "NULL",
            delimiter: '|',
            quotes,
        }
    }
}

/// Turns the rows of one result into text, as they come.
pub struct Writer {
    layout: Layout,
    columns: Vec<ResultColumn>,
    widths: Vec<usize>,
    pending: Vec<Row>,
    written: usize,
    is_ambiguous: bool,
}

impl Writer {
    pub fn new(layout: Layout, columns: Vec<ResultColumn>) -> Self {
        let widths = columns.iter().map(|column| column.name.width() + 1).collect();
        Self { layout, columns, widths, pending: Vec::new(), written: 0, is_ambiguous: false }
    }

    pub fn rows(&mut self, rows: Vec<Row>) -> Vec<u8> {
        let mut out = Vec::new();
        for row in rows {
            self.pending.push(row);
            if self.pending.len() == PAGE_ROWS || self.layout.format != Format::Table {
                self.write_pending(&mut out);
            }
        }
        out
    }

    /// The rest of the text.
    pub fn finish(&mut self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write_pending(&mut out);
        if self.written == 0 {
            self.write_opening(&mut out);
        }
        match self.layout.format {
            Format::Table => self.write_rule(&mut out),
            Format::Json => out.extend(b"]}\n"),
            _ => {}
        }
        out
    }

    pub fn warning(&self) -> Option<&'static str> {
        self.is_ambiguous.then_some(
            "WARNING: some values hold the delimiter or a line break. To have them quoted, \
             set HADOOP_CLIENT_OPTS=-Ddisable.quoting.for.sv=false.",
        )
    }

    fn write_pending(&mut self, out: &mut Vec<u8>) {
        let rows = std::mem::take(&mut self.pending);
        if self.layout.format == Format::Table {
            self.widen_for(&rows);
        }
        for row in &rows {
            let repeats =
                self.layout.format == Format::Table && self.written.is_multiple_of(self.layout.header_interval);
            if self.written == 0 || (repeats && self.layout.shows_header) {
                self.write_opening(out);
            }
            match self.layout.format {
                Format::Table => self.write_boxed(self.cells(row), false, out),
                Format::Vertical => self.write_vertical(row, out),
                Format::Json | Format::Jsonfile => self.write_object(row, out),
                Format::Csv2 | Format::Tsv2 | Format::Dsv => {
                    self.is_ambiguous |= self.write_separated(self.cells(row), out)
                }
            }
            self.written += 1;
        }
    }

    fn cells<'a>(&self, row: &'a Row) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let null_text = self.layout.null_text.as_bytes();
        row.iter().map(move |cell| cell.as_deref().unwrap_or(null_text))
    }

    fn widen_for(&mut self, rows: &[Row]) {
        for row in rows {
            for (cell, width) in self.cells(row).zip(&mut self.widths) {
                *width = (*width).max(width_of(cell) + 1);
            }
        }
        self.widths.iter_mut().for_each(|width| *width = (*width).min(self.layout.max_column_width));
    }

    fn write_opening(&self, out: &mut Vec<u8>) {
        let names = self.columns.iter().map(|column| column.name.as_bytes());
        match self.layout.format {
            Format::Table => {
                self.write_rule(out);
                if self.layout.shows_header {
                    self.write_boxed(names, true, out);
                    self.write_rule(out);
                }
            }
            Format::Json => out.extend(br#"{"resultset":["#),
            Format::Csv2 | Format::Tsv2 | Format::Dsv if self.layout.shows_header => {
                _ = self.write_separated(names, out)
            }
            _ => {}
        }
    }

    fn write_rule(&self, out: &mut Vec<u8>) {
        self.widths.iter().for_each(|width| out.extend(format!("+{}", "-".repeat(width + 2)).bytes()));
        out.extend(b"+\n");
    }

    fn write_boxed<'a>(&self, cells: impl Iterator<Item = &'a [u8]>, is_centered: bool, out: &mut Vec<u8>) {
        for (cell, width) in cells.zip(&self.widths) {
            let room = width.saturating_sub(width_of(cell));
            let before = if is_centered { room / 2 } else { 0 };
            out.push(b'|');
            write_padded(cell, before + 1, room - before + 1, out);
        }
        out.extend(b"|\n");
    }

    fn write_vertical(&self, row: &Row, out: &mut Vec<u8>) {
        let widest = self.widths.iter().max().unwrap_or(&0);
        for (column, cell) in self.columns.iter().zip(self.cells(row)) {
            write_padded(column.name.as_bytes(), 0, widest + 1 - column.name.width(), out);
            out.extend(cell);
            out.push(b'\n');
        }
        out.push(b'\n');
    }

    /// Gives whether a reader could not tell where a value ends.
    fn write_separated<'a>(&self, cells: impl Iterator<Item = &'a [u8]>, out: &mut Vec<u8>) -> bool {
        let delimiter = match self.layout.format {
            Format::Csv2 => ',',
            Format::Tsv2 => '\t',
            _ => self.layout.delimiter,
        };
        let mut is_ambiguous = false;
        for (index, cell) in cells.enumerate() {
            if index > 0 {
                out.extend(delimiter.encode_utf8(&mut [0; 4]).bytes());
            }
            let text = String::from_utf8_lossy(cell);
            let has_break = text.contains([delimiter, '\n', '\r']);
            if self.layout.quotes && (has_break || text.contains('"')) {
                out.extend(format!("\"{}\"", text.replace('"', "\"\"")).bytes());
            } else {
                is_ambiguous |= has_break;
                out.extend(cell);
            }
        }
        out.push(b'\n');
        is_ambiguous
    }

    fn write_object(&self, row: &Row, out: &mut Vec<u8>) {
        let is_listed = self.layout.format == Format::Json;
        out.extend(if is_listed && self.written > 0 { ",{" } else { "{" }.bytes());
        for (index, (column, cell)) in self.columns.iter().zip(row).enumerate() {
            let value = match cell.as_deref().map(String::from_utf8_lossy) {
                None => "null".to_owned(),
                Some(text) if is_bare(column.ty, &text) => text.into_owned(),
                Some(text) => serde_json::Value::from(text).to_string(),
            };
            write!(
                out,
                "{}{}:{value}",
                if index > 0 { "," } else { "" },
                serde_json::Value::from(column.name.as_str())
            )
            .ok();
        }
        out.extend(if is_listed { "}" } else { "}\n" }.bytes());
    }
}

/// JSON has no numbers for NaN and the infinities.
fn is_bare(ty: TypeId, text: &str) -> bool {
    ty == TypeId::Boolean || (ty.max_precision().is_some() && text.ends_with(|last: char| last.is_ascii_digit()))
}

fn width_of(cell: &[u8]) -> usize {
    String::from_utf8_lossy(cell).width()
}

fn write_padded(text: &[u8], before: usize, after: usize, out: &mut Vec<u8>) {
    out.resize(out.len() + before, b' ');
    out.extend(text);
    out.resize(out.len() + after, b' ');
}
