//! Comparisons. A constant takes the other side's type wherever that gives Hive's answer, so that the column stays
//! bare for pruning.

use std::ops::Add;
use std::sync::Arc;

use arrow::array::{Array, AsArray, MapArray, UInt32Array, make_comparator};
use arrow::compute::{SortOptions, take};
use arrow::datatypes::DataType;
use datafusion::logical_expr::{Expr, Operator, binary_expr, lit};
use hive_serde::types::MAX_DECIMAL_PRECISION;
use hive_serde::{Error, HiveType, Result};

use crate::bind::{Call, folded};
use crate::cast::{STRICT_TIMESTAMPS, convert, is_widening};
use crate::common_type::{digits, for_comparison, is_interval, is_time};
use crate::{CallContext, Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("=", "GenericUDFOPEqual", |call| compare(call, Operator::Eq))
        .also(&["=="])
        .doc("a = b", "Whether the values are equal. Text beside a number is read as a DOUBLE.")
        .example("'1.0' = 1", "true"),
    Function::scalar("<>", "GenericUDFOPNotEqual", |call| compare(call, Operator::NotEq))
        .also(&["!="])
        .doc("a <> b", "Whether the values differ.")
        .example("1 <> 2", "true"),
    Function::scalar("<=>", "GenericUDFOPEqualNS", |call| compare(call, Operator::IsNotDistinctFrom))
        .also(&["is_not_distinct_from"])
        .doc("a <=> b", "Whether the values are equal or both NULL. Never NULL.")
        .example("NULL <=> NULL", "true"),
    Function::scalar("<", "GenericUDFOPLessThan", |call| compare(call, Operator::Lt))
        .doc("a < b", "Whether a is less than b. Text is compared by its bytes.")
        .example("'Z' < 'a'", "true"),
    Function::scalar("<=", "GenericUDFOPEqualOrLessThan", |call| compare(call, Operator::LtEq))
        .doc("a <= b", "Whether a is at most b.")
        .example("2 <= 2.0", "true"),
    Function::scalar(">", "GenericUDFOPGreaterThan", |call| compare(call, Operator::Gt))
        .doc("a > b", "Whether a is greater than b. NaN is greater than every number.")
        .example("DATE '2024-02-01' > '2024-01-31'", "true"),
    Function::scalar(">=", "GenericUDFOPEqualOrGreaterThan", |call| compare(call, Operator::GtEq))
        .doc("a >= b", "Whether a is at least b.")
        .example("1 >= NULL", "NULL"),
];

fn compare(call: Call, operator: Operator) -> Result<TypedExpr> {
    let [left, right] = call.exactly()?;
    check_type_safety(&left.ty, &right.ty, call.context)?;
    let is_ordering = !matches!(operator, Operator::Eq | Operator::NotEq | Operator::IsNotDistinctFrom);
    if let Some(nested) = call.args.iter().position(|arg| !arg.ty.is_primitive()).filter(|_| is_ordering) {
        return Err(call.wrong_type(nested, "of a primitive type"));
    }
    let (left, right) = comparable(left.clone(), right.clone(), call.context)?;
    Ok(folded(binary_expr(left, operator, right), HiveType::Boolean))
}

/// Converts two values to one Arrow type, in which DataFusion compares them as Hive does.
pub fn comparable(left: TypedExpr, right: TypedExpr, context: &Arc<CallContext>) -> Result<(Expr, Expr)> {
    let (left, right) = match left.as_constant().is_some() {
        true => (adapted(left, &right, context)?, right),
        false => {
            let right = adapted(right, &left, context)?;
            (left, right)
        }
    };
    let domain = Domain::of(&left.ty, &right.ty, context)?;
    // A join's run-time filter compares bits. Adding zero turns -0.0 into 0.0.
    let zero = match &domain {
        _ if left.as_constant().is_some() || right.as_constant().is_some() => None,
        Domain::Hive(HiveType::Float) => Some(lit(0f32)),
        Domain::Hive(HiveType::Double) => Some(lit(0f64)),
        _ => None,
    };
    let side = |value| domain.enter(value, context).map(|value| zero.clone().into_iter().fold(value, Add::add));
    Ok((side(left)?, side(right)?))
}

/// What two values are compared as.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Domain {
    Hive(HiveType),
    /// Decimals of this scale, for a pair whose digits together are more than a Hive decimal holds.
    WideDecimal(u8),
}

impl Domain {
    pub fn of(a: &HiveType, b: &HiveType, context: &CallContext) -> Result<Self> {
        if let (Some((precision_a, scale_a)), Some((precision_b, scale_b))) = (digits(a), digits(b))
            && (precision_a - scale_a).max(precision_b - scale_b) + scale_a.max(scale_b) > MAX_DECIMAL_PRECISION
        {
            return Ok(Self::WideDecimal(scale_a.max(scale_b)));
        }
        let reads_as_double = |ty: &HiveType| ty.is_numeric() || ty.is_text() || *ty == HiveType::Boolean;
        let common = for_comparison(a, b).or_else(|| match (a, b) {
            _ if reads_as_double(a) && reads_as_double(b) => Some(HiveType::Double),
            (text, other) | (other, text) if text.is_text() && (is_interval(other) || *other == HiveType::Binary) => {
                Some(other.clone())
            }
            _ => None,
        });
        match common {
            Some(HiveType::Double) if (is_time(a) || is_time(b)) && context.flag(STRICT_TIMESTAMPS, true) => {
                Err(Error::invalid(format!("comparing {a} with {b} is prohibited unless {STRICT_TIMESTAMPS}=false")))
            }
            Some(HiveType::Void) => Ok(Self::Hive(HiveType::Boolean)),
            Some(ty) => Ok(Self::Hive(ty)),
            None => Err(Error::invalid(format!("cannot compare {a} with {b}"))),
        }
    }

    pub fn enter(&self, value: TypedExpr, context: &Arc<CallContext>) -> Result<Expr> {
        Ok(match self {
            Self::Hive(HiveType::Double) if is_time(&value.ty) => crate::cast(value, &HiveType::Double, context)?.expr,
            Self::Hive(ty @ HiveType::Map(..)) => sorted_by_key(convert(value, ty, context)?, context)?.expr,
            Self::Hive(ty) => convert(value, ty, context)?.expr,
            Self::WideDecimal(scale) => {
                datafusion::logical_expr::cast(value.expr, DataType::Decimal256(76, *scale as i8))
            }
        })
    }
}

pub(crate) static SORTED_BY_KEY: Function =
    Function::syntax("sorted_by_key", |call| sorted_by_key(call.arg(0)?.clone(), call.context));

/// Maps are equal whatever the order of their entries.
fn sorted_by_key(map: TypedExpr, context: &Arc<CallContext>) -> Result<TypedExpr> {
    let args = [map];
    Call::new(&SORTED_BY_KEY, &args, context).with_args(&[]).kernel(args.to_vec(), args[0].ty.clone(), |inputs| {
        let (field, offsets, entries, nulls, _) = inputs.array(0)?.as_map().clone().into_parts();
        let compare = make_comparator(entries.column(0), entries.column(0), SortOptions::default())?;
        let mut order: Vec<_> = (0..entries.len() as u32).collect();
        for ends in offsets.windows(2) {
            order[ends[0] as usize..ends[1] as usize].sort_by(|a, b| compare(*a as usize, *b as usize));
        }
        let entries = take(&entries, &UInt32Array::from(order), None)?.as_struct().clone();
        Ok(Arc::new(MapArray::try_new(field, offsets, entries, nulls, false)?))
    })
}

/// A constant, in the type of what it is compared with if it can be. Anything else is returned as it is.
pub(super) fn adapted(value: TypedExpr, other: &TypedExpr, context: &Arc<CallContext>) -> Result<TypedExpr> {
    if value.as_constant().is_none() || value.ty == other.ty || other.as_constant().is_some() {
        return Ok(value);
    }
    let is_column = matches!(other.expr, Expr::Column(_) | Expr::OuterReferenceColumn(..));
    let value = if is_column { as_column_reads(value, &other.ty, context)? } else { value };
    let Some(common) = for_comparison(&value.ty, &other.ty) else { return Ok(value) };
    let both_exact = digits(&value.ty).is_some() && digits(&other.ty).is_some();
    if !(both_exact
        || is_widening(&other.ty, &common)
        || (&other.ty, &common) == (&HiveType::Date, &HiveType::Timestamp))
    {
        return Ok(value);
    }
    let wide = if both_exact { value.clone() } else { convert(value.clone(), &common, context)? };
    let narrow = convert(wide.clone(), &other.ty, context)?;
    let is_same = |a: &TypedExpr, b: &TypedExpr| a.as_constant() == b.as_constant();
    let wraps_around = wide.as_integer().zip(narrow.as_integer()).is_some_and(|(wide, narrow)| wide != narrow);
    Ok(if !wraps_around && is_same(&convert(narrow.clone(), &wide.ty, context)?, &wide) { narrow } else { value })
}

/// Beside a column, Hive reads a constant's text in the column's type: `float_column = 0.1D` can be true, and
/// `bigint_column = '9007199254740993'` is exact.
fn as_column_reads(value: TypedExpr, column: &HiveType, context: &Arc<CallContext>) -> Result<TypedExpr> {
    let to = |ty: &HiveType| convert(value.clone(), ty, context);
    if let (HiveType::Char(length), Some(text)) = (column, value.as_str()) {
        let fits = text.trim_end_matches(' ').chars().count() <= *length as usize;
        return if fits && value.ty == HiveType::String { to(column) } else { Ok(value) };
    }
    let is_inexact = value.ty.is_text() || matches!(value.ty, HiveType::Float | HiveType::Double);
    match (column, digits(column)) {
        (HiveType::Float, _) if is_inexact => to(column),
        (HiveType::Double, _) if value.ty == HiveType::Float => convert(to(&HiveType::String)?, column, context),
        (_, Some((precision, scale))) if is_inexact => {
            let scale = scale.max(18.min(MAX_DECIMAL_PRECISION - (precision - scale)));
            let exact = to(&HiveType::Decimal(MAX_DECIMAL_PRECISION, scale))?;
            let approximate = if value.ty == HiveType::Float { HiveType::Float } else { HiveType::Double };
            let lost = convert(exact.clone(), &approximate, context)?.as_constant() != to(&approximate)?.as_constant();
            Ok(if lost { value } else { exact })
        }
        _ => Ok(value),
    }
}

/// Hive 4 refuses these by default, and earlier versions let most of them pass. We refuse them on request.
fn check_type_safety(a: &HiveType, b: &HiveType, context: &CallContext) -> Result<()> {
    const SETTING: &str = "hive.strict.checks.type.safety";
    let loses = |exact: &HiveType, other: &HiveType| match exact {
        HiveType::BigInt => other.is_text() || *other == HiveType::Double,
        HiveType::Decimal(..) => other.is_text(),
        _ => false,
    };
    let is_strict = || match context.setting("hive.mapred.mode").filter(|mode| !mode.is_empty()) {
        Some(mode) => mode == "strict",
        None => context.flag(SETTING, false),
    };
    if (loses(a, b) || loses(b, a)) && is_strict() {
        return Err(Error::invalid(format!(
            "comparing {a} with {b} may lose digits, which strict mode ({SETTING}) prohibits: cast one side"
        )));
    }
    Ok(())
}
