//! A result that is read as the client asks for it. A query runs only a little ahead of its cursor.

use std::collections::VecDeque;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringViewArray, new_empty_array};
use arrow::compute::concat;
use datafusion_hive::{Output, Result, Rows, Settings};
use futures::{StreamExt, TryStreamExt};
use hive_serde::time::Zone;
use hive_serde::{Column, HiveType};
use itertools::Itertools;

use crate::thrift::columns::{self, RowSet};

/// The most rows in one reply, as in Hive.
pub const MAX_FETCH_ROWS: usize = 10_000;
/// A reply has fewer rows than were asked for if it would be larger. Clients refuse messages over 100 MiB.
const MAX_FETCH_BYTES: usize = 32 << 20;

pub struct Cursor {
    pub columns: Vec<Column>,
    zone: Zone,
    /// `None` once it has ended, which frees the query's memory and tables.
    source: Option<Rows>,
    ready: VecDeque<Vec<ArrayRef>>,
    ready_rows: usize,
    pub position: usize,
}

impl Cursor {
    pub fn of(output: Output, settings: &Settings) -> Result<Self> {
        let mut columns =
            output.columns.iter().map(|column| Column::new(settings.label(column), column.ty.clone())).collect_vec();
        let source = if output.verbatim {
            columns[0].ty = HiveType::String;
            output.stream().and_then(async |batch| as_text_lines(&batch)).boxed()
        } else {
            output.stream()
        };
        Ok(Self { source: Some(source), zone: settings.time_zone()?, ..Self::over(columns, Vec::new()) })
    }

    pub fn over(columns: Vec<Column>, arrays: Vec<ArrayRef>) -> Self {
        let ready_rows = arrays.first().map_or(0, |array| array.len());
        let ready = (ready_rows > 0).then_some(arrays).into_iter().collect();
        Self { columns, zone: Zone::UTC, source: None, ready, ready_rows, position: 0 }
    }

    pub fn has_more(&self) -> bool {
        self.ready_rows > 0 || self.source.is_some()
    }

    /// Runs the query until so many rows are ready, or it ends.
    pub async fn fill(&mut self, rows: usize) -> Result<()> {
        while self.ready_rows < rows
            && let Some(source) = &mut self.source
        {
            match source.try_next().await? {
                Some(batch) if batch.num_rows() == 0 => {}
                Some(batch) => {
                    self.ready_rows += batch.num_rows();
                    self.ready.push_back(batch.columns().to_vec());
                }
                None => self.source = None,
            }
        }
        Ok(())
    }

    /// Takes at most so many of the rows that are ready.
    pub fn take(&mut self, rows: usize) -> Result<RowSet> {
        let mut rows = rows.min(self.ready_rows);
        let mut set = self.peek(rows)?;
        while rows > 1 && set.columns.iter().map(columns::Column::text_bytes).sum::<usize>() > MAX_FETCH_BYTES {
            rows = rows.div_ceil(4);
            set = self.peek(rows)?;
        }
        self.skip(rows);
        Ok(set)
    }

    fn peek(&self, rows: usize) -> Result<RowSet> {
        let encoded = |(index, column): (usize, &Column)| {
            let (mut parts, mut missing) = (vec![new_empty_array(&column.ty.arrow())], rows);
            for arrays in &self.ready {
                let length = arrays[index].len().min(missing);
                parts.push(arrays[index].slice(0, length));
                missing -= length;
            }
            let array = concat(&parts.iter().map(AsRef::as_ref).collect_vec())?;
            Ok(columns::Column::of(&array, &column.ty, self.zone)?)
        };
        let columns = self.columns.iter().enumerate().map(encoded).collect::<Result<_>>()?;
        Ok(RowSet { first_row: self.position as i64, rows: Vec::new(), columns })
    }

    fn skip(&mut self, mut rows: usize) {
        (self.position, self.ready_rows) = (self.position + rows, self.ready_rows - rows);
        while rows > 0
            && let Some(arrays) = self.ready.pop_front()
        {
            let length = arrays.first().map_or(0, |array| array.len());
            if length > rows {
                self.ready.push_front(arrays.iter().map(|array| array.slice(rows, length - rows)).collect());
            }
            rows = rows.saturating_sub(length);
        }
    }
}

fn as_text_lines(batch: &RecordBatch) -> Result<RecordBatch> {
    let text = |line: &[u8]| String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']).to_owned();
    let lines: StringViewArray = batch.column(0).as_binary::<i32>().iter().map(|line| line.map(text)).collect();
    Ok(RecordBatch::try_from_iter([("line", std::sync::Arc::new(lines) as ArrayRef)])?)
}
