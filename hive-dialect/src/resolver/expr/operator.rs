//! Operators, which are functions with a syntax of their own.

use hive_functions::{IntervalUnit, TypedExpr};
use hive_serde::HiveType;

use super::Binder;
use crate::ast::{self, IsTest, UnaryOp};
use crate::{Error, Result};

impl Binder<'_> {
    pub(super) fn operator<'e>(
        &mut self,
        function: &str,
        operands: impl IntoIterator<Item = &'e ast::Expr>,
    ) -> Result<TypedExpr> {
        let operands = self.exprs(operands)?;
        self.resolver.call(function, &operands)
    }

    pub(super) fn negated_if(&self, negated: bool, value: TypedExpr) -> Result<TypedExpr> {
        if negated { self.resolver.call("not", &[value]) } else { Ok(value) }
    }

    pub(super) fn in_list(&mut self, operand: &ast::Expr, list: &[ast::Expr]) -> Result<TypedExpr> {
        let tuples: Option<Vec<_>> = list.iter().map(|item| Some((item.as_tuple()?, item.span))).collect();
        let Some((fields, tuples)) = operand.as_tuple().zip(tuples) else {
            return self.operator("in", [operand].into_iter().chain(list));
        };
        let (fields, mut rows) = (self.arguments(fields)?, Vec::new());
        for (tuple, span) in tuples {
            let values = self.arguments(tuple)?;
            if values.len() != fields.len() {
                let message = format!("this tuple has {} values, and must have {}", values.len(), fields.len());
                return Err(Error::new(message, span));
            }
            rows.push(values);
        }
        Ok(hive_functions::in_tuples(&fields, rows, &self.resolver.context)?)
    }

    /// For keys that DataFusion compares by their bits: adding zero turns -0.0 into 0.0.
    pub(super) fn key(&self, value: TypedExpr) -> Result<TypedExpr> {
        match value.ty {
            HiveType::Float | HiveType::Double => self.resolver.call("+", &[value, TypedExpr::int(0)]),
            _ => Ok(value),
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: &ast::Expr) -> Result<TypedExpr> {
        let function = match op {
            UnaryOp::Plus => "positive",
            UnaryOp::Minus => "negative",
            UnaryOp::BitNot => "~",
            UnaryOp::Not => "not",
        };
        self.operator(function, [operand])
    }

    pub(super) fn is(&mut self, operand: &ast::Expr, test: IsTest, negated: bool) -> Result<TypedExpr> {
        let function = match (test, negated) {
            (IsTest::Null, false) => "isnull",
            (IsTest::Null, true) => "isnotnull",
            (IsTest::True, false) => "istrue",
            (IsTest::True, true) => "isnottrue",
            (IsTest::False, false) => "isfalse",
            (IsTest::False, true) => "isnotfalse",
        };
        self.operator(function, [operand])
    }

    pub(super) fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        arms: &[ast::CaseArm],
        otherwise: Option<&ast::Expr>,
    ) -> Result<TypedExpr> {
        let arms = arms.iter().flat_map(|arm| [&arm.when, &arm.then]);
        self.operator(if operand.is_some() { "case" } else { "when" }, operand.into_iter().chain(arms).chain(otherwise))
    }

    pub(super) fn cast(&mut self, operand: &ast::Expr, ty: &HiveType, format: Option<&str>) -> Result<TypedExpr> {
        let value = self.expr(operand)?;
        match format {
            None => self.resolver.cast(value, ty),
            Some(format) => self
                .resolver
                .call("cast_format", &[TypedExpr::string(ty.to_string()), value, TypedExpr::string(format)]),
        }
    }

    pub(super) fn interval(&mut self, value: &ast::Expr, unit: ast::IntervalUnit) -> Result<TypedExpr> {
        let unit = match unit {
            ast::IntervalUnit::YearToMonth => IntervalUnit::YearToMonth,
            ast::IntervalUnit::DayToSecond => IntervalUnit::DayToSecond,
            ast::IntervalUnit::Year => IntervalUnit::Year,
            ast::IntervalUnit::Month => IntervalUnit::Month,
            ast::IntervalUnit::Day => IntervalUnit::Day,
            ast::IntervalUnit::Hour => IntervalUnit::Hour,
            ast::IntervalUnit::Minute => IntervalUnit::Minute,
            ast::IntervalUnit::Second => IntervalUnit::Second,
        };
        Ok(hive_functions::interval(self.expr(value)?, unit, &self.resolver.context)?)
    }
}
