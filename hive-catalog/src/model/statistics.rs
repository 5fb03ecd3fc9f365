//! What is known about the size and values of a table or partition.

use std::collections::BTreeMap;

use hive_serde::Properties;
use serde::{Deserialize, Serialize};

const FILES: &str = "numFiles";
const BYTES: &str = "totalSize";
const ROWS: &str = "numRows";
const RAW_BYTES: &str = "rawDataSize";
const ACCURATE: &str = "COLUMN_STATS_ACCURATE";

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
