//! Table functions that parse a text once and give one row of its named parts.

use std::sync::Arc;

use arrow::array::{ArrayBuilder, ArrayRef, StringViewBuilder};
use arrow::buffer::OffsetBuffer;
use hive_serde::{Column, HiveType, Result};
use itertools::Itertools;

use super::Texts;
use super::params::TextRow;
use crate::TypedExpr;
use crate::bind::{Call, Nullable, Param, TEXT};
use crate::generators::generate;

/// One row of the result. Its cells are NULL unless they are filled.
pub(crate) struct Cells<'a> {
    names: TextRow<'a>,
    columns: &'a mut [StringViewBuilder],
    buffer: &'a mut String,
}

impl Cells<'_> {
    /// `write_part` is given the name of each part.
    pub fn fill(&mut self, write_part: impl Fn(&str, &mut String) -> Option<()>) {
        for (name, column) in self.names.by_ref().zip(&mut *self.columns) {
            self.buffer.clear();
            column.append_option(name.and_then(|name| write_part(name, self.buffer)).map(|()| &self.buffer));
        }
    }
}

pub(crate) fn tuple(call: Call<'_>, parts: fn(&str, &mut Cells<'_>)) -> Result<TypedExpr> {
    call.arity(2..)?;
    let inputs = (0..call.args.len()).map(|index| call.converted(index, &HiveType::String)).try_collect()?;
    let columns =
        (0..call.args.len() - 1).map(|index| Column::new(format!("c{index}"), HiveType::String)).collect_vec();
    let width = columns.len();
    generate(&call, inputs, columns, move |inputs| {
        let (params, rows) = ((Nullable(TEXT), Texts), inputs.rows());
        let (mut reader, mut buffer) = (params.reader(&mut inputs.iter()), String::new());
        let mut columns = (0..width).map(|_| StringViewBuilder::with_capacity(rows)).collect_vec();
        for row in 0..rows {
            if let Some((Some(text), names)) = params.read(&mut reader, row)? {
                parts(text, &mut Cells { names, columns: &mut columns, buffer: &mut buffer });
            }
            columns.iter_mut().filter(|column| column.len() == row).for_each(StringViewBuilder::append_null);
        }
        let columns = columns.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
        Ok((OffsetBuffer::from_repeated_length(1, rows), None, columns))
    })
}
