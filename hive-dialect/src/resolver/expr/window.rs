//! OVER clauses.

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, SortExpr, WindowFrame, WindowFrameBound, WindowFrameUnits, cast};
use hive_functions::{OrderKey, Over, TypedExpr};
use hive_serde::HiveType;
use itertools::Itertools;

use super::call::{Callee, defer};
use super::{Binder, Clause, Inside, foreign};
use crate::ast::{self, FrameBound, FrameUnits};
use crate::{Error, Result};

impl Binder<'_> {
    pub(super) fn window_call(&mut self, call: &ast::Call, callee: &Callee) -> Result<TypedExpr> {
        let over = match (&call.over, &self.inside) {
            (_, Inside::Aggregate) => return Err(misplaced(call, "an aggregate")),
            _ if !matches!(self.clause, Clause::Select | Clause::AfterSelect) => {
                return Err(misplaced(call, self.clause.name()));
            }
            (Some(spec), _) => self.bind_inside(Inside::Window(None), |binder| binder.over(spec))?,
            // As in `sum(x - lag(x)) OVER w`.
            (None, Inside::Window(Some(over))) => Over::clone(over),
            (None, _) => return Err(Error::unplaced(format!("{} needs an OVER clause", call.name))),
        };
        let inside = Inside::Window(Some(Box::new(over.clone())));
        let (args, modifiers) = self.bind_inside(inside, |binder| binder.modified_arguments(call))?;
        let value = match callee {
            Callee::BuiltIn(function) => function.bind_window(&args, &modifiers, &over, &self.resolver.context)?,
            Callee::User(function) => foreign::call(function, args, &modifiers, Some(over), &self.resolver.context)?,
        };
        defer(self.resolver, value, &call.name.name, &mut self.windows)
    }

    pub(super) fn order_keys(&mut self, items: &[ast::OrderItem]) -> Result<Vec<OrderKey>> {
        items.iter().map(|item| self.expr(&item.expr).map(|key| self.order_key(key, item))).collect()
    }

    fn over(&mut self, spec: &ast::WindowSpec) -> Result<Over> {
        let spec = self.completed(spec)?;
        let varies = |key: &TypedExpr| key.as_constant().is_none();
        let partition_by = self.exprs(&spec.partition_by)?.into_iter().filter(varies).unique();
        let partition_by = partition_by.map(|key| self.key(key).map(|key| key.expr)).try_collect()?;
        let order = self.order_keys(&spec.order_by)?.into_iter().filter(|order| varies(&order.key));
        let mut order =
            order.map(|order| Ok(OrderKey { key: self.key(order.key)?, ..order })).collect::<Result<Vec<_>>>()?;
        let frame = frame(spec.frame, &mut order).map_err(|error| error.or_at(spec.span))?;
        let order_by = order.into_iter().map(|key| SortExpr::new(key.key.expr, key.ascending, key.nulls_first));
        Ok(Over { partition_by, order_by: order_by.collect(), frame })
    }

    /// Takes each part that `spec` lacks from the named window that it builds on.
    fn completed(&self, spec: &ast::WindowSpec) -> Result<ast::WindowSpec> {
        let mut spec = spec.clone();
        for _ in 0..=self.named_windows.len() {
            let Some(name) = spec.base.take() else { return Ok(spec) };
            let Some(ast::NamedWindow { spec: base, .. }) =
                self.named_windows.iter().find(|w| w.name.name == name.name)
            else {
                let known = self.named_windows.iter().map(|window| &window.name.name);
                return Err(Error::unknown("window", &name.name, known, name.span));
            };
            if spec.partition_by.is_empty() {
                spec.partition_by.clone_from(&base.partition_by);
            }
            if spec.order_by.is_empty() {
                spec.order_by.clone_from(&base.order_by);
            }
            spec.frame = spec.frame.or(base.frame);
            spec.base.clone_from(&base.base);
        }
        Err(Error::new("this window is defined by itself", spec.span))
    }
}

fn misplaced(call: &ast::Call, place: &str) -> Error {
    Error::unplaced(format!("the window function {} is not allowed in {place}", call.name))
}

/// A RANGE with offsets converts its key to a type in which they can be added.
fn frame(written: Option<ast::WindowFrame>, order: &mut [OrderKey]) -> Result<WindowFrame> {
    let ast::WindowFrame { units, start, end } = written.unwrap_or(ast::WindowFrame {
        units: FrameUnits::Range,
        start: FrameBound::UnboundedPreceding,
        end: FrameBound::CurrentRow,
    });
    if start == FrameBound::UnboundedFollowing || end == FrameBound::UnboundedPreceding || reach(start) > reach(end) {
        return Err(Error::unplaced("this window frame starts after it ends"));
    }
    let has_offset = [start, end].iter().any(|b| matches!(b, FrameBound::Preceding(_) | FrameBound::Following(_)));
    let counted = |units, start, end| between(units, start, end, &DataType::UInt64);
    match (units, order) {
        (FrameUnits::Rows, _) => counted(WindowFrameUnits::Rows, start, end),
        (FrameUnits::Range, []) => Ok(WindowFrame::new(None)),
        (FrameUnits::Range, [_, _, ..]) if has_offset => {
            Err(Error::unplaced("a RANGE frame with an offset needs exactly one ORDER BY key"))
        }
        (FrameUnits::Range, [OrderKey { key, .. }]) if has_offset && let Some(ty) = distance_type(&key.ty) => {
            key.expr = as_distance(key.clone(), &ty);
            between(WindowFrameUnits::Range, start, end, &ty)
        }
        // Values with no distance between them are in range when they are equal.
        (FrameUnits::Range, [OrderKey { key, .. }, ..]) => {
            let peers = |bound| match bound {
                FrameBound::Preceding(_) | FrameBound::Following(_) => FrameBound::CurrentRow,
                other => other,
            };
            match key.ty.is_numeric() || key.ty.is_text() {
                true => between(WindowFrameUnits::Range, peers(start), peers(end), &key.ty.arrow()),
                false => counted(WindowFrameUnits::Groups, peers(start), peers(end)),
            }
        }
    }
}

fn reach(bound: FrameBound) -> i128 {
    match bound {
        FrameBound::UnboundedPreceding => i128::MIN,
        FrameBound::Preceding(offset) => -i128::from(offset),
        FrameBound::CurrentRow => 0,
        FrameBound::Following(offset) => i128::from(offset),
        FrameBound::UnboundedFollowing => i128::MAX,
    }
}

/// An offset counts days of a DATE and seconds of a TIMESTAMP.
fn distance_type(ty: &HiveType) -> Option<DataType> {
    match ty {
        HiveType::TinyInt | HiveType::SmallInt | HiveType::Int | HiveType::Date => Some(DataType::Int64),
        HiveType::BigInt => Some(DataType::Decimal128(38, 0)),
        HiveType::Float | HiveType::Double => Some(DataType::Float64),
        HiveType::Decimal(_, scale) => Some(DataType::Decimal128(38, *scale as i8)),
        HiveType::Timestamp | HiveType::TimestampLocalTz => Some(ty.arrow()),
        _ => None,
    }
}

fn as_distance(key: TypedExpr, ty: &DataType) -> Expr {
    if key.ty.arrow() == *ty { key.expr } else { cast(key.expr, ty.clone()) }
}

fn between(units: WindowFrameUnits, start: FrameBound, end: FrameBound, ty: &DataType) -> Result<WindowFrame> {
    let offset = |offset: u64| ScalarValue::from(offset.min(1 << 60)).cast_to(ty);
    let bound = |bound| -> Result<_> {
        Ok(match bound {
            FrameBound::UnboundedPreceding => WindowFrameBound::Preceding(ty.try_into()?),
            FrameBound::Preceding(0) | FrameBound::CurrentRow | FrameBound::Following(0) => {
                WindowFrameBound::CurrentRow
            }
            FrameBound::Preceding(rows) => WindowFrameBound::Preceding(offset(rows)?),
            FrameBound::Following(rows) => WindowFrameBound::Following(offset(rows)?),
            FrameBound::UnboundedFollowing => WindowFrameBound::Following(ty.try_into()?),
        })
    };
    Ok(WindowFrame::new_bounds(units, bound(start)?, bound(end)?))
}
