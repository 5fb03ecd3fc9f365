//! Values from other rows of a window.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::DataType;
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result as DataFusionResult;
use datafusion::functions_window::lead_lag::{lag_udwf, lead_udwf};
use datafusion::functions_window::nth_value::{first_value_udwf, last_value_udwf};
use datafusion::logical_expr::expr::NullTreatment;
use datafusion::logical_expr::{Accumulator, Expr, WindowUDF, lit};
use hive_serde::{HiveType, Result};

use crate::aggregate::{Engine, aggregate};
use crate::bind::Call;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::window("lag", "GenericUDAFLag", |call| shift(call, lag_udwf()))
        .doc("lag(x[, n[, default]])", "The value n rows before this one, or the default where there is no such row.")
        .example("lag(x, 1, 0) OVER (ORDER BY x)", "0\n1\n2\n3"),
    Function::window("lead", "GenericUDAFLead", |call| shift(call, lead_udwf()))
        .doc("lead(x[, n[, default]])", "The value n rows after this one, or the default where there is no such row.")
        .example("lead(x) OVER (ORDER BY x)", "2\n3\n6\nNULL"),
    Function::window("first_value", "GenericUDAFFirstValue", |call| edge(call, true))
        .doc("first_value(x[, skip_nulls])", "The first value of the frame. IGNORE NULLS also skips NULLs.")
        .example("first_value(x) OVER (ORDER BY x ROWS 1 PRECEDING)", "1\n1\n2\n3"),
    Function::window("last_value", "GenericUDAFLastValue", |call| edge(call, false))
        .doc("last_value(x[, skip_nulls])", "The last value of the frame. IGNORE NULLS also skips NULLs.")
        .example("last_value(s, true) OVER (ORDER BY x)", "a\nb\na\na"),
];

fn shift(call: Call, function: Arc<WindowUDF>) -> Result<TypedExpr> {
    call.arity(1..=3)?;
    call.expect(1, HiveType::is_integer, "an integer")?;
    let (value, over) = (&call.args[0], call.window()?);
    let rows = if call.args.len() > 1 { call.constant(1, &HiveType::Int)?.as_integer() } else { Some(1) };
    let rows =
        rows.filter(|rows| *rows >= 0).ok_or_else(|| call.error("the number of rows cannot be negative or NULL"))?;
    if rows == 0 || value.ty == HiveType::Void {
        return Ok(value.clone());
    }
    let nulls = call.modifiers.ignore_nulls.then_some(NullTreatment::IgnoreNulls);
    let shifted = |args| over.apply(Arc::clone(&function), args, |params| params.null_treatment = nulls);
    let plain = TypedExpr::new(shifted(vec![value.expr.clone(), lit(rows)]), value.ty.clone());
    if call.args.len() < 3 {
        return Ok(plain);
    }
    let default = call.converted(2, &value.ty)?;
    match default.as_constant() {
        Some(default) => {
            Ok(TypedExpr::new(shifted(vec![value.expr.clone(), lit(rows), lit(default.clone())]), plain.ty))
        }
        None if nulls.is_some() => call.bind("coalesce", &[plain, default]),
        // DataFusion's default must be a constant. A shifted marker shows where there is no row.
        None => {
            let is_outside = Expr::is_null(shifted(vec![lit(true), lit(rows)]));
            call.bind("if", &[TypedExpr::new(is_outside, HiveType::Boolean), default, plain])
        }
    }
}

fn edge(call: Call, is_first: bool) -> Result<TypedExpr> {
    call.arity(1..=2)?;
    call.expect(1, |ty| *ty == HiveType::Boolean, "true or false")?;
    let value = call.args[0].clone();
    let skips_nulls = match call.args.len() {
        2 => call.constant(1, &HiveType::Boolean)?.as_constant() == Some(&true.into()),
        _ => call.modifiers.ignore_nulls,
    };
    if skips_nulls {
        let null = TypedExpr::null_of(value.ty.clone()).as_constant().cloned().unwrap_or(ScalarValue::Null);
        let engine = NonNullEdge { is_first, slides: false, values: VecDeque::new(), null };
        return Ok(aggregate(&call.step("not_null"), vec![value.clone()], value.ty, engine));
    }
    let function = if is_first { first_value_udwf() } else { last_value_udwf() };
    Ok(TypedExpr::new(call.window()?.apply(function, vec![value.expr], |_| ()), value.ty))
}

/// The first or last value that is not NULL. DataFusion's own searches the whole frame again for each row.
#[derive(Debug, Clone)]
struct NonNullEdge {
    is_first: bool,
    slides: bool,
    /// All of a moving frame's values. Of any other, the one that is wanted.
    values: VecDeque<ScalarValue>,
    null: ScalarValue,
}

impl Engine for NonNullEdge {
    fn state_types(&self) -> Vec<DataType> {
        Vec::new()
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(self.clone())
    }

    fn sliding(&self) -> Option<Box<dyn Accumulator>> {
        Some(Box::new(Self { slides: true, ..self.clone() }))
    }
}

impl Accumulator for NonNullEdge {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> DataFusionResult<()> {
        let nulls = inputs[0].logical_nulls();
        let mut rows = (0..inputs[0].len()).filter(|&row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)));
        let value = |row| ScalarValue::try_from_array(&inputs[0], row);
        if self.slides {
            return rows.try_for_each(|row| value(row).map(|value| self.values.push_back(value)));
        }
        if let Some(row) = if self.is_first { rows.next().filter(|_| self.values.is_empty()) } else { rows.next_back() }
        {
            self.values.clear();
            self.values.push_back(value(row)?);
        }
        Ok(())
    }

    fn retract_batch(&mut self, inputs: &[ArrayRef]) -> DataFusionResult<()> {
        self.values.drain(..inputs[0].len() - inputs[0].logical_null_count());
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        self.slides
    }

    fn evaluate(&mut self) -> DataFusionResult<ScalarValue> {
        Ok(if self.is_first { self.values.front() } else { self.values.back() }.unwrap_or(&self.null).clone())
    }

    fn size(&self) -> usize {
        ScalarValue::size_of_vec_deque(&self.values)
    }

    fn state(&mut self) -> DataFusionResult<Vec<ScalarValue>> {
        internal_err!("a window has no partial state")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> DataFusionResult<()> {
        internal_err!("a window has no partial state")
    }
}
