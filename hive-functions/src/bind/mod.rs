//! From a call with typed arguments to an expression.
//!
//! A row's binder receives a [`Call`], and usually ends in one of its adapters:
//!
//! ```text
//! call.map((DOUBLE, DOUBLE), |(x, y)| x.powf(y))
//! call.map_text((TEXT, INT), |(text, times), out| (0..times).for_each(|_| out.push_str(text)))
//! ```
//!
//! The parameters say how many arguments there are and what they are cast to. The closure sees one row, and never a
//! NULL unless its parameter is [`Nullable`]. It returns a value, an `Option` (`None` is NULL) or a `Result` of
//! either. [`Call::kernel`] is for functions that work on whole arrays.

mod call;
mod fuse;
mod kernel;
mod output;
mod param;
mod recipe;
mod zip;

use std::sync::Arc;

use datafusion::error::DataFusionError;
use datafusion::logical_expr::expr::{WindowFunction, WindowFunctionParams};
use datafusion::logical_expr::{Expr, SortExpr, WindowFrame, WindowFunctionDefinition};
use hive_serde::{Error, Result};

pub(crate) use call::Call;
pub use fuse::{fuse, fused};
pub(crate) use kernel::{Identity, Input, Inputs, folded, is_small};
pub(crate) use output::{Output, Value};
pub(crate) use param::*;
pub use recipe::{Description, Recipe, describe, describe_aggregate};
pub(crate) use zip::zip_numbers;

use crate::{CallContext, Function, Kind, TypedExpr, lookup};

/// What may be written around the arguments of an aggregate or window function.
#[derive(Debug, Clone, Default)]
pub struct Modifiers {
    pub distinct: bool,
    pub ignore_nulls: bool,
    pub within_group: Vec<OrderKey>,
}

#[derive(Debug, Clone)]
pub struct OrderKey {
    pub key: TypedExpr,
    pub ascending: bool,
    pub nulls_first: bool,
}

/// The window of an OVER clause.
#[derive(Debug, Clone)]
pub struct Over {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortExpr>,
    pub frame: WindowFrame,
}

impl Over {
    pub(crate) fn apply(
        &self,
        function: impl Into<WindowFunctionDefinition>,
        args: Vec<Expr>,
        adjust: impl FnOnce(&mut WindowFunctionParams),
    ) -> Expr {
        let mut call = WindowFunction::new(function, args);
        let Self { partition_by, order_by, frame: window_frame } = self.clone();
        call.params = WindowFunctionParams { partition_by, order_by, window_frame, ..call.params };
        adjust(&mut call.params);
        call.into()
    }
}

/// Binds an operator or scalar function by name.
pub fn call(name: &str, args: &[TypedExpr], context: &Arc<CallContext>) -> Result<TypedExpr> {
    lookup(name).ok_or_else(|| Error::invalid(format!("unknown function {name}")))?.bind(args, context)
}

impl Function {
    pub fn bind(&'static self, args: &[TypedExpr], context: &Arc<CallContext>) -> Result<TypedExpr> {
        self.require(Kind::Scalar, "a scalar function")?;
        let result = (self.binder)(Call::new(self, args, context))?;
        let is_sign = matches!((self.name, args), ("+" | "-" | "positive" | "negative", [_]));
        Ok(if is_sign { result } else { result.computed() })
    }

    /// Gives a scalar expression over one or more `Expr::AggregateFunction`. `count(*)` has no arguments.
    pub fn bind_aggregate(
        &'static self,
        args: &[TypedExpr],
        modifiers: &Modifiers,
        context: &Arc<CallContext>,
    ) -> Result<TypedExpr> {
        crate::aggregate::bind(Call::new(self, args, context).with_modifiers(modifiers))
    }

    /// Binds an aggregate or window function to a scalar expression over one or more `Expr::WindowFunction`.
    pub fn bind_window(
        &'static self,
        args: &[TypedExpr],
        modifiers: &Modifiers,
        over: &Over,
        context: &Arc<CallContext>,
    ) -> Result<TypedExpr> {
        crate::aggregate::bind(Call::new(self, args, context).with_modifiers(modifiers).with_window(over))
    }

    /// Gives an `array<struct<columns>>` with an element for each row that is made. NULL makes none.
    pub fn bind_table(&'static self, args: &[TypedExpr], context: &Arc<CallContext>) -> Result<TypedExpr> {
        self.require(Kind::Table, "a table function")?;
        (self.binder)(Call::new(self, args, context))
    }

    fn require(&self, kind: Kind, description: &str) -> Result<()> {
        match self.kind() == kind {
            true => Ok(()),
            false => Err(Error::invalid(format!("{} is not {description}", self.name))),
        }
    }
}

pub fn to_datafusion(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

pub(crate) fn from_datafusion(error: DataFusionError) -> Error {
    Error::invalid(error.strip_backtrace())
}
