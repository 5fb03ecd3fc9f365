//! The arithmetic of estimates: what share of rows a predicate or a join keeps.

use datafusion::logical_expr::Operator;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::{BinaryExpr, InListExpr, IsNotNullExpr, IsNullExpr, Literal, NotExpr};

const ONE_VALUE: f64 = 0.1;
const OTHER: f64 = 1.0 / 3.0;

/// What is known of the values of a column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Values {
    /// How many there are before any filter.
    pub domain: f64,
    /// How many are left.
    pub distinct: f64,
    /// The rows of the column's table, before any filter.
    pub table_rows: f64,
    /// The average size of one in memory, if a scan has seen some.
    pub bytes: Option<f64>,
}

impl Values {
    pub fn unique(rows: f64) -> Self {
        Self { domain: rows, distinct: rows, table_rows: rows, bytes: None }
    }

    pub fn within(self, rows: f64) -> Self {
        Self { distinct: self.distinct.min(rows).max(1.0), ..self }
    }

    /// After a filter on other columns leaves `after` of `before` rows. A value survives if any of its rows does.
    pub fn thinned(self, before: f64, after: f64) -> Self {
        let lost = (1.0 - (after / before).min(1.0)).powf((before / self.distinct).max(1.0));
        Self { distinct: self.distinct * (1.0 - lost), ..self }.within(after)
    }

    /// Of an expression over both columns.
    pub fn combined(self, other: Self) -> Self {
        let table_rows = self.table_rows.max(other.table_rows);
        let (domain, distinct) = ((self.domain * other.domain).min(table_rows), self.distinct * other.distinct);
        Self { domain, distinct, table_rows, bytes: self.bytes.zip(other.bytes).map(|(own, other)| own + other) }
    }

    /// Of the rows of both columns.
    pub fn united(self, other: Self) -> Self {
        let (domain, table_rows) = (self.domain.max(other.domain), self.table_rows + other.table_rows);
        Self { domain, distinct: (self.distinct + other.distinct).min(domain), table_rows, ..self }
    }

    /// After a join that keeps only the values that `other` has too.
    pub fn matched_with(self, other: Self) -> Self {
        Self { domain: self.domain.min(other.domain), distinct: self.distinct.min(other.distinct), ..self }
    }

    /// Two keys are taken to be drawn from the smaller domain, as a foreign key is from the rows that it names.
    fn common_domain([left, right]: &[Self; 2]) -> f64 {
        left.domain.min(right.domain).max(left.distinct).max(right.distinct)
    }
}

/// The rows of an inner join of so many rows on these pairs of keys.
pub(super) fn joined_rows([left, right]: [f64; 2], keys: &[[Values; 2]]) -> f64 {
    let Some(first) = keys.first() else { return left * right };
    let domains = keys.iter().map(Values::common_domain);
    let (largest, product) =
        domains.fold((1.0, 1.0), |(largest, product): (f64, f64), domain| (largest.max(domain), product * domain));
    // The parts of one table's compound key are not independent: it has no more combinations than rows.
    let is_compound = keys.iter().all(|pair| (0..2).all(|side| pair[side].table_rows == first[side].table_rows));
    let most = if is_compound { first[0].table_rows.min(first[1].table_rows) } else { f64::INFINITY };
    left * right / product.min(most).max(largest)
}

/// The share of the rows of `side` that have a partner on the other.
pub(super) fn matched_share(side: usize, keys: &[[Values; 2]]) -> f64 {
    keys.iter().map(|pair| pair[1 - side].distinct / Values::common_domain(pair)).fold(1.0, f64::min)
}

/// An anti join is written for the rows that it finds, so it is never taken to find none.
pub(super) fn unmatched(matched: f64) -> f64 {
    (1.0 - matched).max(OTHER)
}

pub(super) fn of_unknown_columns(predicate: &PhysicalExprRef) -> f64 {
    of(predicate, &|_| 1.0 / ONE_VALUE)
}

/// The share of rows that pass a predicate which no scan could measure. `distinct` counts an expression's values.
pub(super) fn of(predicate: &PhysicalExprRef, distinct: &dyn Fn(&PhysicalExprRef) -> f64) -> f64 {
    if let Some(binary) = predicate.downcast_ref::<BinaryExpr>() {
        let (left, right) = (binary.left(), binary.right());
        return match binary.op() {
            Operator::And => of(left, distinct) * of(right, distinct),
            Operator::Or => (of(left, distinct) + of(right, distinct)).min(1.0),
            // What could not be pushed into a scan mostly tests a computed value, whose count is a mere guess.
            Operator::Eq if right.is::<Literal>() => (1.0 / distinct(left)).max(ONE_VALUE * ONE_VALUE),
            Operator::Eq | Operator::IsNotDistinctFrom => ONE_VALUE,
            Operator::NotEq | Operator::IsDistinctFrom => 1.0 - ONE_VALUE,
            _ => OTHER,
        };
    }
    if let Some(list) = predicate.downcast_ref::<InListExpr>().filter(|list| !list.negated()) {
        return (list.len() as f64 / distinct(list.expr())).clamp(ONE_VALUE * ONE_VALUE, 1.0);
    }
    match predicate {
        _ if predicate.is::<IsNullExpr>() => ONE_VALUE,
        _ if predicate.is::<IsNotNullExpr>() || predicate.is::<NotExpr>() => 1.0 - ONE_VALUE,
        _ => OTHER,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(domain: f64, distinct: f64, table_rows: f64) -> Values {
        Values { domain, distinct, table_rows, bytes: None }
    }

    #[test]
    fn a_year_of_a_long_calendar_keeps_a_fifth_of_five_years_of_sales() {
        let sold = key(1825.0, 1825.0, 1e6);
        assert_eq!(joined_rows([1e6, 365.0], &[[sold, key(73_000.0, 365.0, 73_000.0)]]), 2e5);
        assert_eq!(joined_rows([1e6, 73_000.0], &[[sold, Values::unique(73_000.0)]]), 1e6);
    }

    #[test]
    fn a_compound_foreign_key_keeps_every_row() {
        let pair = |values| [key(values, values, 6e6), key(values, values, 8e5)];
        assert_eq!(joined_rows([6e6, 8e5], &[pair(2e5), pair(1e4)]), 6e6);
    }
}
