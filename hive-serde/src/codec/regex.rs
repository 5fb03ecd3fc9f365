//! RegexSerDe: each group of `input.regex` is a column, and `output.format.string` writes a row.

use std::borrow::Cow;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{Int8Type, Int16Type, Int32Type, Int64Type};

use super::misfits::Misfits;
use super::timestamps::parse_date_and_time;
use crate::format::{DecodeRequest, Decoder, Encoder, FileSpec, Records, SerDe, is_true};
use crate::java::{Groups, JavaRegex, RegexOptions};
use crate::text::{Cell, CellParser, parse_boolean, parse_int, truncate_chars, write_primitive};
use crate::view::{View, padding};
use crate::{Column, Error, HiveType, Notices, Result, Zone};

#[derive(Debug, PartialEq)]
pub(crate) enum Regex {
    /// Needs as many groups as columns.
    BuiltIn,
    Contrib,
}

fn required<'a>(spec: &'a FileSpec, name: &str) -> Result<&'a str> {
    spec.property(name).ok_or_else(|| Error::invalid(format!("RegexSerDe needs the SerDe property {name}")))
}

impl SerDe for Regex {
    fn columns(&self, spec: &FileSpec) -> Result<Option<Vec<Column>>> {
        match spec.columns.iter().find(|column| !column.ty.is_primitive()) {
            Some(Column { name, ty }) => {
                Err(Error::invalid(format!("RegexSerDe does not allow the column {name} of type {ty}")))
            }
            None => Ok(None),
        }
    }

    fn decoder(&self, request: &DecodeRequest) -> Result<Box<dyn Decoder>> {
        let spec = request.spec;
        let case_insensitive = is_true(spec.property("input.regex.case.insensitive"));
        let regex = JavaRegex::with_options(
            required(spec, "input.regex")?,
            RegexOptions { case_insensitive, dot_all: true, whole: true },
        )?;
        let (groups, columns) = (regex.group_count(), spec.columns.len());
        if *self == Self::BuiltIn && groups != columns {
            return Err(Error::invalid(format!(
                "input.regex has {groups} groups, but the table has {columns} columns"
            )));
        }
        Ok(Box::new(RegexDecoder {
            regex,
            columns: request.columns(),
            zone: spec.time_zone,
            misfits: Misfits::new(request),
        }))
    }

    fn encoder(&self, spec: &FileSpec, _: &Notices) -> Result<Box<dyn Encoder>> {
        let pieces = parse_format(required(spec, "output.format.string")?, spec.columns.len())?;
        Ok(Box::new(FormatEncoder { pieces, columns: spec.columns.clone(), zone: spec.time_zone }))
    }
}

struct RegexDecoder {
    regex: JavaRegex,
    columns: Vec<(usize, Column)>,
    zone: Zone,
    misfits: Misfits,
}

impl Decoder for RegexDecoder {
    fn decode(&mut self, records: &[&[u8]]) -> Result<Vec<ArrayRef>> {
        if self.columns.is_empty() {
            return Ok(Vec::new());
        }
        let lines: Vec<Cow<str>> = self.misfits.texts(records);
        let mut cells: Vec<Vec<Cell>> = vec![Vec::new(); self.columns.len()];
        let (mut groups, mut unmatched) = (Groups::default(), Vec::new());
        for line in &lines {
            if !self.regex.matcher(line)?.find_groups(&mut groups)? && !line.is_empty() {
                unmatched.push(line.as_bytes());
            }
            for ((index, _), cells) in self.columns.iter().zip(&mut cells) {
                cells.push(groups.get(index + 1).map(|group| line[group].as_bytes()));
            }
        }
        self.misfits.report_rows(
            &unmatched,
            "did not match input.regex, and read as NULLs",
            "The pattern must match the whole line.",
        );
        let arrays = self.columns.iter().zip(cells).map(|((_, column), cells)| {
            let parser = CellParser { cells: &cells, misfit: &mut |value| self.misfits.note(value, &column.ty) };
            let array = parse_as_java(parser, &column.ty, self.zone);
            self.misfits.report(column);
            array
        });
        arrays.collect()
    }
}

/// Java's own `valueOf` takes no fraction in an integer, and any other word than `true` for false.
pub(super) fn parse_as_java(parser: CellParser, ty: &HiveType, zone: Zone) -> Result<ArrayRef> {
    fn whole<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
        parse_int(text).filter(|_| !text.contains(&b'.'))
    }
    Ok(match ty {
        HiveType::Boolean => parser.booleans(|text| Some(parse_boolean(text) == Some(true))),
        HiveType::TinyInt => parser.primitives::<Int8Type>(ty, whole),
        HiveType::SmallInt => parser.primitives::<Int16Type>(ty, whole),
        HiveType::Int => parser.primitives::<Int32Type>(ty, whole),
        HiveType::BigInt => parser.primitives::<Int64Type>(ty, whole),
        HiveType::Timestamp => parser.wide(ty, parse_date_and_time),
        _ => parser.parse(ty, zone)?,
    })
}

enum Piece {
    Text(String),
    Column { index: usize, left: bool, width: u16, most: u32 },
}

/// Takes Java's `%s`, with an argument's number, a width and a precision, and `%%` and `%n`.
fn parse_format(format: &str, columns: usize) -> Result<Vec<Piece>> {
    let invalid = |reason: &str| Error::invalid(format!("output.format.string '{format}' {reason}"));
    let (mut pieces, mut rest, mut unnumbered) = (Vec::new(), format, 1..);
    while let Some((text, specifier)) = rest.split_once('%') {
        pieces.push(Piece::Text(text.into()));
        let (options, conversion) =
            specifier.split_at(specifier.find(|next| !"0123456789$-.".contains(next)).unwrap_or(specifier.len()));
        pieces.push(match conversion.chars().next() {
            Some('%') => Piece::Text("%".into()),
            Some('n') => Piece::Text("\n".into()),
            Some('s') => column_piece(options, &mut unnumbered, columns)
                .ok_or_else(|| invalid("asks for a column that the table lacks"))?,
            _ => return Err(invalid("may only use %s, %% and %n")),
        });
        rest = &conversion[1..];
    }
    pieces.push(Piece::Text(rest.into()));
    Ok(pieces)
}

fn column_piece(options: &str, unnumbered: &mut impl Iterator<Item = usize>, columns: usize) -> Option<Piece> {
    let (number, layout) = match options.split_once('$') {
        Some((number, layout)) => (number.parse().ok()?, layout),
        None => (unnumbered.next()?, options),
    };
    let (width, most) = layout.trim_start_matches('-').split_once('.').unwrap_or((layout.trim_start_matches('-'), ""));
    let index = number.checked_sub(1).filter(|index| *index < columns)?;
    Some(Piece::Column {
        index,
        left: layout.starts_with('-'),
        width: width.parse().unwrap_or(0),
        most: most.parse().unwrap_or(u32::MAX),
    })
}

struct FormatEncoder {
    pieces: Vec<Piece>,
    columns: Vec<Column>,
    zone: Zone,
}

impl Encoder for FormatEncoder {
    fn encode(&mut self, batch: &RecordBatch, records: &mut Records) -> Result<()> {
        let (views, mut value) = (View::all(batch.columns(), &self.columns)?, Vec::new());
        for row in 0..batch.num_rows() {
            records.push(|out| {
                for piece in &self.pieces {
                    match piece {
                        Piece::Text(text) => out.extend_from_slice(text.as_bytes()),
                        &Piece::Column { index, left, width, most } => {
                            value.clear();
                            write_primitive(&mut value, views[index].get(row), self.zone);
                            let text = String::from_utf8_lossy(&value);
                            let text = truncate_chars(&text, most);
                            let spaces = " ".repeat(padding(text, width.into()));
                            out.extend((if left { [text, &spaces] } else { [&spaces, text] }).concat().bytes());
                        }
                    }
                }
            });
        }
        Ok(())
    }
}
