//! Writes delimited text.

use arrow::array::RecordBatch;
use base64::Engine;

use super::Syntax;
use crate::codec::BASE64;
use crate::codec::misfits::quoted;
use crate::format::{Container, Encoder, FileSpec, Records, is_true};
use crate::text::{write_int, write_primitive};
use crate::view::{Value, View, padding};
use crate::{Column, Notices, Result, Zone};

pub(super) struct RowEncoder {
    columns: Vec<Column>,
    prints_nested: bool,
    values: ValueEncoder,
}

impl RowEncoder {
    pub fn new(syntax: Syntax, prints_nested: bool, spec: &FileSpec, notices: &Notices) -> Self {
        Self { columns: spec.columns.clone(), prints_nested, values: ValueEncoder::new(syntax, spec, notices) }
    }
}

impl Encoder for RowEncoder {
    fn encode(&mut self, batch: &RecordBatch, records: &mut Records) -> Result<()> {
        let views = View::all(batch.columns(), &self.columns)?;
        for row in 0..batch.num_rows() {
            records.push(|out| {
                for (index, (view, column)) in views.iter().zip(&self.columns).enumerate() {
                    match &self.values.syntax.delimiter[..] {
                        _ if index == 0 => {}
                        &[mark] => out.push(mark),
                        delimiter => out.extend_from_slice(delimiter),
                    }
                    match view.get(row) {
                        value if self.prints_nested => self.values.print(out, column, value),
                        value => self.values.encode(out, column, value),
                    }
                }
            });
        }
        Ok(())
    }
}

/// Stands for a byte that means nothing at any level.
const PLAIN: u8 = u8::MAX;

pub(crate) struct ValueEncoder {
    syntax: Syntax,
    zone: Zone,
    /// For each byte, the outermost level at which it ends a value.
    levels: [u8; 256],
    notices: Notices,
}

impl ValueEncoder {
    pub fn new(syntax: Syntax, spec: &FileSpec, notices: &Notices) -> Self {
        let container = Container::of_class(&spec.storage.output_format);
        let mut levels = [PLAIN; 256];
        for (level, separator) in syntax.separators.iter().enumerate().rev() {
            levels[usize::from(*separator)] = level as u8;
        }
        let is_cut = container != Some(Container::Rc) && syntax.delimiter.len() == 1;
        if syntax.escape.is_none() && !is_cut {
            levels[usize::from(syntax.separators[0])] = PLAIN;
        }
        // Hive escapes line breaks only on request, and splits the row otherwise. It always reads the escapes.
        if container == Some(Container::Text)
            || (syntax.escape.is_some() && is_true(spec.property("serialization.escape.crlf")))
        {
            (levels[usize::from(b'\n')], levels[usize::from(b'\r')]) = (0, 0);
        }
        syntax.escape.into_iter().for_each(|escape| levels[usize::from(escape)] = 0);
        Self { syntax, zone: spec.time_zone, levels, notices: notices.clone() }
    }

    #[inline]
    pub fn encode(&self, out: &mut Vec<u8>, column: &Column, value: Value) {
        self.value(out, column, value, 1);
    }

    fn print(&self, out: &mut Vec<u8>, column: &Column, value: Value) {
        if matches!(value, Value::Null) || (column.ty.is_primitive() && !matches!(value, Value::Binary(_))) {
            return self.encode(out, column, value);
        }
        let mut printed = Vec::new();
        write_primitive(&mut printed, value, self.zone);
        self.text(out, column, &printed, 1);
    }

    fn value(&self, out: &mut Vec<u8>, column: &Column, value: Value, level: usize) {
        let separate = |out: &mut Vec<u8>, index: usize| out.extend((index > 0).then(|| self.syntax.separators[level]));
        match value {
            Value::Null => out.extend_from_slice(&self.syntax.null),
            Value::String(text) | Value::Varchar(text) => self.text(out, column, text.as_bytes(), level),
            Value::Char(text, length) => {
                self.text(out, column, text.as_bytes(), level);
                self.text(out, column, &b" ".repeat(padding(text, length)), level);
            }
            Value::Binary(bytes) => out.extend_from_slice(BASE64.encode(bytes).as_bytes()),
            Value::Array(elements, rows) => rows.enumerate().for_each(|(index, row)| {
                separate(out, index);
                self.value(out, column, elements.get(row), level + 1);
            }),
            Value::Map(keys, values, rows) => rows.enumerate().for_each(|(index, row)| {
                separate(out, index);
                self.value(out, column, keys.get(row), level + 2);
                out.push(self.syntax.separators[level + 1]);
                self.value(out, column, values.get(row), level + 2);
            }),
            Value::Struct(_, fields, row) => fields.iter().enumerate().for_each(|(index, field)| {
                separate(out, index);
                self.value(out, column, field.get(row), level + 1);
            }),
            Value::Union(tag, view, row) => {
                write_int(out, tag);
                separate(out, 1);
                self.value(out, column, view.get(row), level + 1);
            }
            _ => write_primitive(out, value, self.zone),
        }
    }

    fn text(&self, out: &mut Vec<u8>, column: &Column, text: &[u8], level: usize) {
        let outermost = text.iter().map(|byte| self.levels[usize::from(*byte)]).fold(PLAIN, u8::min);
        let Some(escape) = self.syntax.escape.filter(|_| outermost != PLAIN) else {
            if usize::from(outermost) < level {
                self.report_ambiguous(column, text);
            }
            return out.extend_from_slice(text);
        };
        for &byte in text {
            match byte {
                _ if self.levels[usize::from(byte)] == PLAIN => out.push(byte),
                b'\n' => out.extend([escape, b'n']),
                b'\r' => out.extend([escape, b'r']),
                _ => out.extend([escape, byte]),
            }
        }
    }

    #[cold]
    fn report_ambiguous(&self, column: &Column, text: &[u8]) {
        let (name, first) = (column.name.clone(), text[..text.len().min(512)].to_vec());
        self.notices.tally(format!("ambiguous {name}"), 1, move |count| {
            format!(
                "Column {name}: {count} value(s) hold a delimiter or a line break, and will not read back as they were \
                 written. The first is {}. Declare ESCAPED BY, or store the rows as ORC or Parquet.",
                quoted(&first)
            )
        });
    }
}
