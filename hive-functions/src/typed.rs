//! An expression with its Hive type.

use arrow::array::ArrayRef;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use hive_serde::{HiveType, Result};

use crate::bind::from_datafusion;

/// The Arrow type of `expr` is always `ty.arrow()`. Binding folds constants: see [`Self::as_constant`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TypedExpr {
    pub expr: Expr,
    pub ty: HiveType,
}

impl TypedExpr {
    pub fn new(expr: Expr, ty: HiveType) -> Self {
        Self { expr, ty }
    }

    pub fn constant(value: ScalarValue, ty: HiveType) -> Self {
        Self::new(Expr::Literal(value, None), ty)
    }

    /// The first element of an array, as a constant.
    pub fn first_of(array: &ArrayRef, ty: HiveType) -> Result<Self> {
        Ok(Self::constant(ScalarValue::try_from_array(array, 0).map_err(from_datafusion)?, ty))
    }

    /// A bare NULL.
    pub fn null() -> Self {
        Self::constant(ScalarValue::Null, HiveType::Void)
    }

    pub fn null_of(ty: HiveType) -> Self {
        let value = ScalarValue::try_from(ty.arrow()).expect("the Arrow type of every Hive type has a NULL");
        Self::constant(value, ty)
    }

    pub fn boolean(value: bool) -> Self {
        Self::constant(value.into(), HiveType::Boolean)
    }

    pub fn int(value: i32) -> Self {
        Self::constant(value.into(), HiveType::Int)
    }

    pub fn bigint(value: i64) -> Self {
        Self::constant(value.into(), HiveType::BigInt)
    }

    pub fn double(value: f64) -> Self {
        Self::constant(value.into(), HiveType::Double)
    }

    pub fn decimal(unscaled: i128, precision: u8, scale: u8) -> Self {
        let value = ScalarValue::Decimal128(Some(unscaled), precision, scale as i8);
        Self::constant(value, HiveType::Decimal(precision, scale))
    }

    pub fn string(value: impl Into<String>) -> Self {
        Self::constant(ScalarValue::Utf8View(Some(value.into())), HiveType::String)
    }

    /// Days from 1970-01-01.
    pub fn date(days: i32) -> Self {
        Self::constant(ScalarValue::Date32(Some(days)), HiveType::Date)
    }

    /// A timestamp of either kind, or a day-time interval.
    pub fn nanos(nanos: i128, ty: HiveType) -> Self {
        Self::constant(ScalarValue::Decimal128(Some(nanos), 38, 9), ty)
    }

    pub fn as_constant(&self) -> Option<&ScalarValue> {
        match &self.expr {
            Expr::Literal(value, _) => Some(value),
            Expr::Cast(cast) => cast.expr.as_literal().filter(|value| value.data_type() == *cast.field.data_type()),
            _ => None,
        }
    }

    /// Marks a constant integer as the result of a call. Beside a decimal, Hive gives the literal `60` two digits and
    /// `6 * 10` the ten of an INT. The mark is a cast to the constant's own type, which the optimizer removes.
    pub(crate) fn computed(self) -> Self {
        match self.expr {
            Expr::Literal(..) if self.as_integer().is_some() => {
                Self::new(datafusion::logical_expr::cast(self.expr, self.ty.arrow()), self.ty)
            }
            _ => self,
        }
    }

    /// The precision and scale of an integer or decimal, as an operand beside a decimal.
    pub(crate) fn digits(&self) -> Option<(u8, u8)> {
        match (&self.expr, self.as_integer()) {
            (Expr::Literal(..), Some(value)) => Some((value.unsigned_abs().max(1).ilog10() as u8 + 1, 0)),
            _ => crate::common_type::digits(&self.ty),
        }
    }

    /// A constant as an array of one element.
    pub fn as_constant_array(&self) -> Option<ArrayRef> {
        self.as_constant()?.to_array().ok()
    }

    /// The value of a constant of a text type that is not NULL.
    pub fn as_str(&self) -> Option<&str> {
        self.as_constant()?.try_as_str()?
    }

    /// The value of a constant of an integer type that is not NULL.
    pub fn as_integer(&self) -> Option<i64> {
        match *self.as_constant().filter(|_| self.ty.is_integer())? {
            ScalarValue::Int8(value) => value.map(i64::from),
            ScalarValue::Int16(value) => value.map(i64::from),
            ScalarValue::Int32(value) => value.map(i64::from),
            ScalarValue::Int64(value) => value,
            _ => None,
        }
    }

    /// Whether this is NULL in every row.
    pub fn is_null(&self) -> bool {
        self.ty == HiveType::Void || self.as_constant().is_some_and(ScalarValue::is_null)
    }
}
