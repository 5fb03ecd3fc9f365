//! Turns predicates on partition keys into the ranges that a metastore can look up.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use datafusion::common::ScalarValue;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use hive_serde::HiveType;

use crate::{Field, KeyFilter, KeyRanges, PartitionFilter};

type Ranges<T> = Vec<(Bound<T>, Bound<T>)>;

/// Keeps at least the partitions that pass all of `filters`.
pub(super) fn partition_filter(keys: &[Field], filters: &[Expr]) -> PartitionFilter {
    let tests = filters.iter().flat_map(split_conjunction).flat_map(|filter| {
        keys.iter().enumerate().filter_map(move |(index, key)| {
            let ranges = match &key.ty {
                HiveType::String | HiveType::Varchar(_) => KeyRanges::Text(ranges(filter, &key.name, text)?),
                ty if ty.is_integer() || *ty == HiveType::Date => KeyRanges::Number(ranges(filter, &key.name, number)?),
                _ => return None,
            };
            Some(KeyFilter { key: index, ranges })
        })
    });
    PartitionFilter(tests.collect())
}

fn text(value: &ScalarValue) -> Option<String> {
    value.try_as_str().flatten().map(str::to_owned)
}

fn number(value: &ScalarValue) -> Option<i64> {
    match *value {
        ScalarValue::Int8(value) => value.map(i64::from),
        ScalarValue::Int16(value) => value.map(i64::from),
        ScalarValue::Int32(value) | ScalarValue::Date32(value) => value.map(i64::from),
        ScalarValue::Int64(value) => value,
        _ => None,
    }
}

/// Where `key` lies if `filter` is true, or `None` if it may lie anywhere.
fn ranges<T: Clone>(filter: &Expr, key: &str, read: fn(&ScalarValue) -> Option<T>) -> Option<Ranges<T>> {
    let is_key = |expr: &Expr| expr.try_as_col().is_some_and(|column| column.name == key);
    let value = |expr: &Expr| read(expr.as_literal()?);
    let point = |value: T| (Included(value.clone()), Included(value));
    match filter {
        Expr::InList(list) if !list.negated && is_key(&list.expr) => {
            list.list.iter().map(|item| value(item).map(point)).collect()
        }
        Expr::Between(between) if !between.negated && is_key(&between.expr) => {
            Some(vec![(Included(value(&between.low)?), Included(value(&between.high)?))])
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            Some([ranges(left, key, read)?, ranges(right, key, read)?].concat())
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::And, right }) => {
            ranges(left, key, read).or_else(|| ranges(right, key, read))
        }
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            let (op, bound) = match (is_key(left), is_key(right)) {
                (true, _) => (*op, value(right)?),
                (_, true) => (op.swap()?, value(left)?),
                _ => return None,
            };
            Some(vec![match op {
                Operator::Eq => point(bound),
                Operator::Lt => (Unbounded, Excluded(bound)),
                Operator::LtEq => (Unbounded, Included(bound)),
                Operator::Gt => (Excluded(bound), Unbounded),
                Operator::GtEq => (Included(bound), Unbounded),
                _ => return None,
            }])
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use datafusion::logical_expr::{col, lit};

    use super::*;

    fn tests_of(filter: Expr) -> Vec<KeyFilter> {
        partition_filter(&[Field::new("city", HiveType::String), Field::new("year", HiveType::Int)], &[filter]).0
    }

    #[test]
    fn alternatives_narrow_only_the_keys_that_all_of_them_name() {
        let oslo = col("city").eq(lit("oslo")).and(col("year").eq(lit(2020)));
        let ranges = KeyRanges::Number(vec![(Included(2020), Included(2020)), (Excluded(2023), Unbounded)]);
        assert_eq!(tests_of(oslo.or(lit(2023).lt(col("year")))), [KeyFilter { key: 1, ranges }]);
    }

    #[test]
    fn negations_narrow_nothing() {
        assert_eq!(tests_of(col("year").in_list(vec![lit(1)], true)), []);
        assert_eq!(tests_of(col("city").not_eq(lit("oslo"))), []);
    }
}
