//! Literals, and the types that Hive gives them.

use hive_functions::TypedExpr;
use hive_serde::HiveType;
use hive_serde::types::MAX_DECIMAL_PRECISION;

use crate::ast::{self, ExprKind, Literal, NumberSuffix};
use crate::resolver::Resolver;
use crate::{Error, Result};

/// The number that may be a position in the select list.
pub(in crate::resolver) fn position(expr: &ast::Expr) -> Option<usize> {
    match &expr.kind {
        ExprKind::Literal(Literal::Number { digits, suffix: None }) => digits.parse().ok(),
        _ => None,
    }
}

impl Resolver<'_> {
    pub(super) fn literal(&self, literal: &Literal) -> Result<TypedExpr> {
        match literal {
            Literal::Null => Ok(TypedExpr::null()),
            Literal::Boolean(value) => Ok(TypedExpr::boolean(*value)),
            Literal::String(text) => Ok(TypedExpr::string(text)),
            Literal::Number { digits, suffix } => {
                self.number(digits, *suffix).ok_or_else(|| Error::unplaced("this number does not fit its type"))
            }
            Literal::Date(text) => self.parsed(text, HiveType::Date),
            Literal::Timestamp(text) if !names_zone(text) => self.parsed(text, HiveType::Timestamp),
            Literal::Timestamp(text) | Literal::TimestampLocalTz(text) => self.parsed(text, HiveType::TimestampLocalTz),
        }
    }

    fn parsed(&self, text: &str, ty: HiveType) -> Result<TypedExpr> {
        let value = self.cast(TypedExpr::string(text), &ty)?;
        if value.is_null() { Err(Error::unplaced(format!("'{text}' is not a valid {ty}"))) } else { Ok(value) }
    }

    fn number(&self, digits: &str, suffix: Option<NumberSuffix>) -> Option<TypedExpr> {
        let double = || digits.parse().ok().map(TypedExpr::double);
        match suffix {
            Some(NumberSuffix::TinyInt) => {
                Some(TypedExpr::constant(digits.parse::<i8>().ok()?.into(), HiveType::TinyInt))
            }
            Some(NumberSuffix::SmallInt) => {
                Some(TypedExpr::constant(digits.parse::<i16>().ok()?.into(), HiveType::SmallInt))
            }
            Some(NumberSuffix::BigInt) => digits.parse().ok().map(TypedExpr::bigint),
            Some(NumberSuffix::Double) => double(),
            Some(NumberSuffix::Decimal) => self.decimal(digits),
            None if digits.contains(['e', 'E']) => double(),
            None => (digits.parse().ok().map(TypedExpr::int))
                .or_else(|| digits.parse().ok().map(TypedExpr::bigint))
                .or_else(|| self.decimal(digits))
                .or_else(double),
        }
    }

    /// In the narrowest type that holds it; zeros that end the fraction do not count.
    fn decimal(&self, text: &str) -> Option<TypedExpr> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        let significant = all.trim_matches('0');
        if significant.is_empty() {
            return Some(TypedExpr::decimal(0, 1, 0));
        }
        let leading_zeros = all.len() - all.trim_start_matches('0').len();
        let point = whole.len() as i64 - leading_zeros as i64 + i64::from(exponent.parse::<i32>().ok()?);
        let whole_digits = u8::try_from(point.max(0)).ok().filter(|&digits| digits <= MAX_DECIMAL_PRECISION)?;
        let scale = (significant.len() as i64 - point).clamp(0, i64::from(MAX_DECIMAL_PRECISION - whole_digits)) as u8;
        self.parsed(text, HiveType::Decimal(whole_digits + scale, scale)).ok()
    }
}

/// Whether something other than a time of day follows the date.
fn names_zone(timestamp: &str) -> bool {
    let after_date = timestamp.trim().split_once([' ', 'T']).map_or("", |(_, rest)| rest);
    after_date.chars().any(|c| c.is_ascii_alphabetic() || c == '+' || c == '-')
}
