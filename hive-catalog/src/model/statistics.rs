//! What is known about the size and values of a table or partition.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use hive_serde::{HiveType, Properties};
use serde::{Deserialize, Serialize};

const FILES: &str = "numFiles";
const BYTES: &str = "totalSize";
const ROWS: &str = "numRows";
const RAW_BYTES: &str = "rawDataSize";
const ACCURATE: &str = "COLUMN_STATS_ACCURATE";

/// So few rows may all differ by chance.
const FEW_ROWS: u64 = 100;

/// The counts that Hive keeps among the properties. They may be stale: files can change behind our back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BasicStatistics {
    pub files: Option<u64>,
    pub bytes: Option<u64>,
    pub rows: Option<u64>,
    /// The size of the rows before compression.
    pub raw_bytes: Option<u64>,
}

impl BasicStatistics {
    pub const EMPTY: Self = Self { files: Some(0), bytes: Some(0), rows: Some(0), raw_bytes: Some(0) };
    /// The properties that hold statistics.
    pub const KEYS: [&str; 5] = [FILES, BYTES, ROWS, RAW_BYTES, ACCURATE];

    pub(crate) const ACCURATE: &str = ACCURATE;

    fn claims(properties: &Properties) -> serde_json::Value {
        properties.get(ACCURATE).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// Hive leaves the count of rows in place when it changes the files, and only withdraws this claim.
    pub(crate) fn are_accurate(properties: &Properties) -> bool {
        let claims = Self::claims(properties);
        claims["BASIC_STATS"] == "true" || claims == true
    }

    /// The columns whose statistics Hive has marked as accurate.
    pub(crate) fn analyzed_columns(properties: &Properties) -> Vec<String> {
        Self::claims(properties)["COLUMN_STATS"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub fn read(properties: &Properties) -> Self {
        let count = |key| properties.get(key).and_then(|value| value.parse().ok());
        Self { files: count(FILES), bytes: count(BYTES), rows: count(ROWS), raw_bytes: count(RAW_BYTES) }
    }

    /// Replaces the statistics among `properties`.
    pub fn write(&self, properties: &mut Properties) {
        properties.retain(|key, _| !Self::KEYS.contains(&key.as_str()));
        let counts = [(FILES, self.files), (BYTES, self.bytes), (ROWS, self.rows), (RAW_BYTES, self.raw_bytes)];
        properties.extend(counts.into_iter().filter_map(|(key, count)| Some((key.to_owned(), count?.to_string()))));
        if self.rows.is_some() {
            properties.insert(ACCURATE.to_owned(), r#"{"BASIC_STATS":"true"}"#.to_owned());
        }
    }
}

/// Statistics by column name.
pub type ColumnStatisticsMap = BTreeMap<String, ColumnStatistics>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnStatistics {
    /// The least value, as Hive prints it.
    pub min: Option<String>,
    pub max: Option<String>,
    pub nulls: Option<u64>,
    pub distinct: Option<u64>,
    pub average_length: Option<f64>,
    pub max_length: Option<u64>,
    pub trues: Option<u64>,
    pub falses: Option<u64>,
}

impl ColumnStatistics {
    /// Those of two partitions together. Their distinct values may overlap, so the larger count stands.
    pub fn merged(self, other: Self, ty: &HiveType) -> Self {
        let order = |a: &String, b: &String| compare_bounds(a, b, ty);
        let sum = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        Self {
            min: self.min.into_iter().chain(other.min).min_by(order),
            max: self.max.into_iter().chain(other.max).max_by(order),
            nulls: sum(self.nulls, other.nulls),
            distinct: self.distinct.max(other.distinct),
            average_length: self.average_length.into_iter().chain(other.average_length).reduce(f64::max),
            max_length: self.max_length.max(other.max_length),
            trues: sum(self.trues, other.trues),
            falses: sum(self.falses, other.falses),
        }
    }

    /// After rows were added. Their values count as new if they lie beyond the old ones, or if hardly any repeats.
    pub(crate) fn appended(self, added: Self, rows: [u64; 2], ty: &HiveType) -> Self {
        let is_below = |a: &Self, b: &Self| {
            a.max.as_ref().zip(b.min.as_ref()).is_some_and(|(max, min)| compare_bounds(max, min, ty).is_lt())
        };
        let is_key = |own: &Self, rows: u64| own.distinct.is_some_and(|distinct| distinct as f64 >= 0.95 * rows as f64);
        let are_new = is_below(&self, &added)
            || is_below(&added, &self)
            || (rows[0] > FEW_ROWS && is_key(&self, rows[0]) && is_key(&added, rows[1]));
        let all = self.distinct.zip(added.distinct).filter(|_| are_new).map(|(old, new)| old.saturating_add(new));
        let [old_rows, new_rows] = rows.map(|rows| rows as f64);
        let lengths = self.average_length.zip(added.average_length);
        let average_length =
            lengths.map(|(old, new)| (old * old_rows + new * new_rows) / (old_rows + new_rows).max(1.0));
        let merged = self.merged(added, ty);
        Self { distinct: all.or(merged.distinct), average_length, ..merged }
    }
}

fn compare_bounds(a: &str, b: &str, ty: &HiveType) -> Ordering {
    match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) if ty.is_numeric() => a.total_cmp(&b),
        _ => a.cmp(b),
    }
}
