//! The statistics of one column, gathered batch by batch. Each type gets those that Hive keeps for it.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StringViewArray};
use arrow::datatypes::UInt64Type;
use datafusion::common::hash_utils::{RandomState, create_hashes};
use datafusion::common::{Result, ScalarValue, internal_err};
use datafusion::functions_aggregate::min_max::{MaxAccumulator, MinAccumulator};
use datafusion::logical_expr::Accumulator;
use hive_serde::HiveType;
use hive_serde::text::{self, Printer};
use hive_serde::time::{NANOS_PER_SECOND, Zone};

use super::sketch::DistinctSketch;
use crate::{ColumnStatistics, Error};

pub(super) struct Profile {
    ty: HiveType,
    nulls: u64,
    trues: u64,
    total_length: u64,
    max_length: u64,
    distinct: Option<DistinctSketch>,
    bounds: Option<(MinAccumulator, MaxAccumulator)>,
}

impl Profile {
    pub fn new(ty: &HiveType) -> Result<Self> {
        let is_ordered = ty.is_numeric() || matches!(ty, HiveType::Date | HiveType::Timestamp);
        let bounds =
            || -> Result<_> { Ok((MinAccumulator::try_new(&ty.arrow())?, MaxAccumulator::try_new(&ty.arrow())?)) };
        Ok(Self {
            ty: ty.clone(),
            nulls: 0,
            trues: 0,
            total_length: 0,
            max_length: 0,
            distinct: (!matches!(ty, HiveType::Boolean | HiveType::Binary)).then(DistinctSketch::default),
            bounds: is_ordered.then(bounds).transpose()?,
        })
    }

    pub fn add(&mut self, values: &ArrayRef) -> Result<()> {
        self.nulls += values.logical_null_count() as u64;
        self.trues += values.as_boolean_opt().map_or(0, |flags| flags.true_count() as u64);
        if let Some(texts) = values.as_string_view_opt() {
            match texts.null_count() == 0 && is_ascii(texts) {
                true => self.measure(texts.lengths().map(|length| length as usize)),
                false => self.measure(texts.iter().flatten().map(|text| text.chars().count())),
            }
        }
        self.measure(values.as_binary_opt::<i32>().into_iter().flatten().flatten().map(<[u8]>::len));
        if let Some(distinct) = &mut self.distinct {
            let mut hashes = vec![0; values.len()];
            create_hashes([values], &RandomState::default(), &mut hashes)?;
            match values.logical_nulls() {
                Some(nulls) => distinct.add(nulls.valid_indices().map(|row| hashes[row])),
                None => distinct.add(hashes.into_iter()),
            }
        }
        self.widen(values)
    }

    pub fn merge(&mut self, other: Self) -> Result<()> {
        let hashes = other.distinct.into_iter().flat_map(DistinctSketch::into_hashes);
        self.count([other.nulls, other.trues, other.total_length, other.max_length], hashes);
        let Some((mut min, mut max)) = other.bounds else { return Ok(()) };
        self.widen(&ScalarValue::iter_to_array([min.evaluate()?, max.evaluate()?])?)
    }

    /// One row: the least value, the greatest, and a list of the counts followed by the sketch.
    pub fn into_state(self) -> Result<[ArrayRef; 3]> {
        let (min, max) = match self.bounds {
            Some((mut min, mut max)) => (min.evaluate()?, max.evaluate()?),
            None => (ScalarValue::Null, ScalarValue::Null),
        };
        let counts = [self.nulls, self.trues, self.total_length, self.max_length];
        let numbers = counts.into_iter().chain(self.distinct.into_iter().flat_map(DistinctSketch::into_hashes));
        let numbers = ListArray::from_iter_primitive::<UInt64Type, _, _>([Some(numbers.map(Some))]);
        Ok([min.to_array()?, max.to_array()?, Arc::new(numbers)])
    }

    pub fn merge_states(&mut self, [min, max, numbers]: &[ArrayRef; 3]) -> Result<()> {
        for numbers in numbers.as_list::<i32>().iter().flatten() {
            let [nulls, trues, total_length, max_length, ref hashes @ ..] =
                numbers.as_primitive::<UInt64Type>().values()[..]
            else {
                return internal_err!("a profile has lost its counts");
            };
            self.count([nulls, trues, total_length, max_length], hashes.iter().copied());
        }
        self.widen(min).and_then(|()| self.widen(max))
    }

    fn count(&mut self, [nulls, trues, total_length, max_length]: [u64; 4], hashes: impl Iterator<Item = u64>) {
        self.nulls += nulls;
        self.trues += trues;
        self.total_length += total_length;
        self.max_length = self.max_length.max(max_length);
        if let Some(distinct) = &mut self.distinct {
            distinct.keep(hashes);
        }
    }

    pub fn finish(self, rows: u64, zone: Zone) -> Result<ColumnStatistics> {
        let (min, max) = match self.bounds {
            Some((mut min, mut max)) => {
                (spell(min.evaluate()?, &self.ty, zone)?, spell(max.evaluate()?, &self.ty, zone)?)
            }
            None => (None, None),
        };
        let (has_length, is_boolean) = (self.ty.is_text() || self.ty == HiveType::Binary, self.ty == HiveType::Boolean);
        Ok(ColumnStatistics {
            min,
            max,
            nulls: Some(self.nulls),
            distinct: self.distinct.map(|distinct| distinct.count().min(rows - self.nulls)),
            // As in Hive, a NULL counts as a value of length zero.
            average_length: has_length.then(|| self.total_length as f64 / rows.max(1) as f64),
            max_length: has_length.then_some(self.max_length),
            trues: is_boolean.then_some(self.trues),
            falses: is_boolean.then(|| rows - self.nulls - self.trues),
        })
    }

    fn measure(&mut self, lengths: impl Iterator<Item = usize>) {
        let so_far = (self.total_length, self.max_length);
        (self.total_length, self.max_length) =
            lengths.fold(so_far, |(total, max), length| (total + length as u64, max.max(length as u64)));
    }

    fn widen(&mut self, values: &ArrayRef) -> Result<()> {
        let Some((min, max)) = &mut self.bounds else { return Ok(()) };
        min.update_batch(std::slice::from_ref(values))?;
        max.update_batch(std::slice::from_ref(values))
    }
}

fn is_ascii(texts: &StringViewArray) -> bool {
    /// The top bits of the twelve bytes that follow a view's length.
    const INLINE_TOP_BITS: u128 = 0x8080_8080_8080_8080_8080_8080 << 32;
    let is_ascii = |(row, view): (usize, &u128)| match *view as u32 {
        ..=12 => view & INLINE_TOP_BITS == 0,
        _ => texts.value(row).is_ascii(),
    };
    texts.views().iter().enumerate().all(is_ascii)
}

/// Hive's metastore keeps a float as a double, a decimal without trailing zeros, and a timestamp in whole seconds.
fn spell(bound: ScalarValue, ty: &HiveType, zone: Zone) -> Result<Option<String>> {
    Ok(Some(match (&bound, ty) {
        _ if bound.is_null() => return Ok(None),
        (&ScalarValue::Float32(Some(value)), _) => text::written(|out| text::write_double(out, value.into())),
        (&ScalarValue::Decimal128(Some(value), ..), HiveType::Decimal(_, scale)) => {
            text::written(|out| text::write_decimal_trimmed(out, value, *scale))
        }
        (&ScalarValue::Decimal128(Some(nanos), ..), _) => {
            text::written(|out| text::write_timestamp(out, nanos - nanos.rem_euclid(NANOS_PER_SECOND)))
        }
        _ => Printer::new(bound.to_array()?.as_ref(), ty, zone).map_err(Error::from)?.text(0),
    }))
}
