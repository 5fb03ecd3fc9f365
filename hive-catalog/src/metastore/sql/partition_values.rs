//! The index of partitions by their values.

use std::collections::BTreeSet;
use std::ops::Bound;

use super::connection::{Value, values};
use super::db::Db;
use crate::layout::partition_values;
use crate::model::key_number;
use crate::{KeyFilter, KeyRanges, PartitionFilter, Result, TableId};

impl Db<'_> {
    /// The names, of any version, that pass the filter; `None` if it has no tests.
    ///
    /// The tests race with a growing limit, so that the cost follows the most selective one.
    pub fn candidates(&self, table: TableId, filter: &PartitionFilter) -> Result<Option<Vec<String>>> {
        if filter.0.is_empty() {
            return Ok(None);
        }
        let mut limit = if filter.0.len() == 1 { i64::MAX } else { 64 };
        loop {
            for test in &filter.0 {
                if let Some(names) = self.passing(table, test, limit)? {
                    let passes = |name: &String| filter.accepts(&partition_values(name));
                    return Ok(Some(BTreeSet::from_iter(names).into_iter().filter(passes).collect()));
                }
            }
            limit = limit.saturating_mul(4);
        }
    }

    /// At least the names that pass one test, or `None` if there are `limit` or more.
    fn passing(&self, table: TableId, test: &KeyFilter, limit: i64) -> Result<Option<Vec<String>>> {
        let searches: Vec<_> = match &test.ranges {
            KeyRanges::Text(ranges) => ranges.iter().map(|range| within("text", range)).collect(),
            KeyRanges::Number(ranges) => (ranges.iter().map(|range| within("number", range)))
                .chain([("number IS NULL".to_owned(), Vec::new())])
                .collect(),
        };
        let mut names = Vec::new();
        for (condition, ends) in searches {
            let sql = format!(
                "SELECT name FROM #partition_values WHERE {condition} AND table_id = ? AND position = ? LIMIT ?"
            );
            let params = [&ends[..], &values![table.0, test.key, limit - names.len() as i64]].concat();
            names.extend(self.column::<String>(&sql, &params)?);
            if names.len() as i64 == limit {
                return Ok(None);
            }
        }
        Ok(Some(names))
    }

    /// Adds partitions that no version has had.
    pub fn index_partitions(&self, table: TableId, names: &[&str]) -> Result<()> {
        let mut rows = Vec::new();
        for name in names {
            for (position, text) in partition_values(name).iter().enumerate() {
                rows.push(values![table.0, position, text, *name, key_number(text)]);
            }
        }
        self.insert_all("#partition_values", &rows)
    }

    /// Takes out partitions that no version has any more.
    pub fn unindex_partitions(&self, table: TableId, names: &[&str]) -> Result<()> {
        if !self.any("#partitions WHERE table_id = ?", &values![table.0])? {
            return self.execute("DELETE FROM #partition_values WHERE table_id = ?", &values![table.0]);
        }
        let sql = "DELETE FROM #partition_values WHERE table_id = ? AND position = ? AND text = ? AND name = ?";
        for name in names {
            for (position, text) in partition_values(name).iter().enumerate() {
                self.execute(sql, &values![table.0, position, text, *name])?;
            }
        }
        Ok(())
    }
}

/// A condition that takes in at least the range, and its parameters.
fn within<T: Clone + Into<Value>>(column: &str, (low, high): &(Bound<T>, Bound<T>)) -> (String, Vec<Value>) {
    let (mut condition, mut params) = (format!("{column} IS NOT NULL"), Vec::new());
    for (operator, bound) in [(">=", low), ("<=", high)] {
        if let Bound::Included(end) | Bound::Excluded(end) = bound {
            condition += &format!(" AND {column} {operator} ?");
            params.push(end.clone().into());
        }
    }
    (condition, params)
}
