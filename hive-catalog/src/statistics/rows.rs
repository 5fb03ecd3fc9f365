//! The statistics of several columns of the same rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt64Array};
use arrow::datatypes::UInt64Type;
use datafusion::common::Result;
use hive_serde::Column;
use hive_serde::time::Zone;

use super::profile::Profile;
use crate::ColumnStatisticsMap;

pub(crate) struct RowProfile {
    pub rows: u64,
    /// `None` for a column of a nested type.
    columns: Vec<Option<(String, Profile)>>,
}

impl RowProfile {
    pub fn new<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Result<Self> {
        let profile = |column: &Column| Ok((column.name.clone(), Profile::new(&column.ty)?));
        let columns = columns.into_iter().map(|column| column.ty.is_primitive().then(|| profile(column)).transpose());
        Ok(Self { rows: 0, columns: columns.collect::<Result<_>>()? })
    }

    pub fn add(&mut self, columns: &[ArrayRef], rows: usize) -> Result<()> {
        self.rows += rows as u64;
        let mut pairs = self.columns.iter_mut().zip(columns).filter_map(|(own, values)| Some((own.as_mut()?, values)));
        pairs.try_for_each(|((_, profile), values)| profile.add(values))
    }

    pub fn merge(&mut self, other: Self) -> Result<()> {
        self.rows += other.rows;
        let mut pairs = self.columns.iter_mut().flatten().zip(other.columns.into_iter().flatten());
        pairs.try_for_each(|((_, own), (_, other))| own.merge(other))
    }

    /// One row: the number of rows, and the state of each column.
    pub fn into_state(self) -> Result<RecordBatch> {
        let mut arrays: Vec<ArrayRef> = vec![Arc::new(UInt64Array::from(vec![self.rows]))];
        for (_, profile) in self.columns.into_iter().flatten() {
            arrays.extend(profile.into_state()?);
        }
        let named = arrays.into_iter().enumerate().map(|(index, array)| (index.to_string(), array, true));
        Ok(RecordBatch::try_from_iter_with_nullable(named)?)
    }

    pub fn merge_states(&mut self, states: &RecordBatch) -> Result<()> {
        self.rows += states.column(0).as_primitive::<UInt64Type>().values().iter().sum::<u64>();
        let mut pairs = self.columns.iter_mut().flatten().zip(states.columns()[1..].as_chunks().0);
        pairs.try_for_each(|((_, profile), state)| profile.merge_states(state))
    }

    pub fn finish(self, zone: Zone) -> Result<ColumnStatisticsMap> {
        self.columns.into_iter().flatten().map(|(name, profile)| Ok((name, profile.finish(self.rows, zone)?))).collect()
    }
}
