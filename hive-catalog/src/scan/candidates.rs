//! The rows of a batch that no test has ruled out yet. A column is decoded at its first use, and only for them.

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use datafusion::common::Result;
use hive_serde::format::Decoded;

use crate::Error;

/// Given a column, the wanted rows of the batch unless that is all, and how many they are.
type Decode<'a> = &'a mut dyn FnMut(usize, Option<&[u32]>, usize) -> Result<Decoded>;

pub(super) struct Candidates<'a> {
    decode: Decode<'a>,
    rows: Option<Vec<u32>>,
    pub count: usize,
    columns: Vec<Option<Decoded>>,
}

impl<'a> Candidates<'a> {
    pub fn new(count: usize, columns: usize, decode: Decode<'a>) -> Self {
        Self { decode, rows: None, count, columns: vec![None; columns] }
    }

    pub fn column(&mut self, index: usize) -> Result<&Decoded> {
        Ok(match &mut self.columns[index] {
            Some(known) => known,
            unknown => unknown.insert((self.decode)(index, self.rows.as_deref(), self.count)?),
        })
    }

    pub fn arrays(&mut self, indexes: &[usize]) -> Result<Vec<ArrayRef>> {
        indexes.iter().map(|&index| Ok(self.column(index)?.to_array().map_err(Error::from)?)).collect()
    }

    /// Drops the rows that are not `wanted`, and the columns that will not be asked for again.
    pub fn keep(&mut self, wanted: &BooleanBuffer, is_needed: impl Fn(usize) -> bool) -> Result<()> {
        let count = wanted.count_set_bits();
        if count == self.count {
            return Ok(());
        }
        let mut kept = Vec::with_capacity(count);
        wanted.set_indices_u32().for_each(|row| kept.push(row));
        for (index, column) in self.columns.iter_mut().enumerate() {
            let picked = column.take().filter(|_| is_needed(index)).map(|column| column.pick(Some(&kept)));
            *column = picked.transpose().map_err(Error::from)?;
        }
        if let Some(rows) = &self.rows {
            kept.iter_mut().for_each(|row| *row = rows[*row as usize]);
        }
        (self.rows, self.count) = (Some(kept), count);
        Ok(())
    }
}
