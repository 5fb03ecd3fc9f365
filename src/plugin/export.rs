//! Shows Hive's values to Rust callers in the Arrow types that they expect.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::catalog::MemTable;
use datafusion::common::{Column, ScalarValue};
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::interval_arithmetic::Interval;
use datafusion::logical_expr::preimage::PreimageResult;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{
    ColumnarValue, Expr, LogicalPlan, LogicalPlanBuilder, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    UNNAMED_TABLE, Volatility,
};
use datafusion::prelude::DataFrame;
use futures::TryStreamExt;
use hive_serde::HiveType;
use hive_serde::interop::{Export, TimestampUnit};
use hive_serde::types::schema_of;

use crate::output::Source;
use crate::settings::RUST_TIMESTAMPS;
use crate::{Error, HiveSession, Output, OutputColumn, Result, Settings};

pub(super) async fn data_frame(session: &HiveSession, output: Output) -> Result<DataFrame> {
    let (state, plan) = match output.source {
        _ if output.columns.is_empty() => {
            return Ok(DataFrame::new(session.host.state(), LogicalPlanBuilder::empty(false).build()?));
        }
        Source::Plan(engine, plan) => (engine.into_state(), *plan),
        Source::Rows(rows) => {
            let columns: Vec<_> =
                output.columns.iter().map(|column| hive_serde::Column::new(&column.name, column.ty.clone())).collect();
            let table = MemTable::try_new(schema_of(&columns), vec![rows.try_collect().await?])?;
            (
                session.host.state(),
                LogicalPlanBuilder::scan(UNNAMED_TABLE, provider_as_source(Arc::new(table)), None)?.build()?,
            )
        }
    };
    Ok(DataFrame::new(state, exported(plan, &output.columns, &session.settings())?))
}

/// Gives the plan's fields the columns' names and ordinary Arrow types. A repeated name gets `_1`, `_2` and so on.
pub(super) fn exported(plan: LogicalPlan, columns: &[OutputColumn], settings: &Settings) -> Result<LogicalPlan> {
    let export = export_of(settings)?;
    let mut taken = HashSet::new();
    let convert = |(field, column): (Column, &OutputColumn)| {
        let numbered = (1..).map(|number| format!("{}_{number}", column.name));
        let name = std::iter::once(column.name.clone()).chain(numbered).find(|name| taken.insert(name.clone()));
        ToArrow::call(Expr::Column(field), &column.ty, export).alias(name.unwrap_or_default())
    };
    let fields: Vec<_> = plan.schema().columns().into_iter().zip(columns).map(convert).collect();
    Ok(LogicalPlanBuilder::from(plan).project(fields)?.build()?)
}

pub(super) fn export_of(settings: &Settings) -> Result<Export> {
    let timestamps = match settings.get(RUST_TIMESTAMPS).map(str::to_ascii_lowercase).as_deref() {
        Some("nanos") => TimestampUnit::Nanos,
        Some("truncated_micros") => TimestampUnit::TruncatedMicros,
        _ => TimestampUnit::Micros,
    };
    Ok(Export { timestamps, time_zone: settings.time_zone()? })
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ToArrow {
    ty: HiveType,
    export: Export,
    signature: Signature,
}

impl ToArrow {
    fn call(value: Expr, ty: &HiveType, export: Export) -> Expr {
        if export.data_type(ty) == ty.arrow() {
            return value;
        }
        ScalarUDF::from(Self { ty: ty.clone(), export, signature: Signature::any(1, Volatility::Immutable) })
            .call(vec![value])
    }
}

impl ScalarUDFImpl for ToArrow {
    fn name(&self) -> &str {
        "to_arrow"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::common::Result<DataType> {
        Ok(self.export.data_type(&self.ty))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> datafusion::common::Result<ColumnarValue> {
        let array = self.export.array(&call.args[0].to_array(call.number_rows)?, &self.ty);
        let advised =
            |error| Error::execution(format!("{error}; set {RUST_TIMESTAMPS} to micros, truncated_micros or nanos"));
        Ok(ColumnarValue::Array(array.map_err(advised)?))
    }

    /// Turns a comparison with a timestamp into one on the stored value, which a scan can prune by.
    fn preimage(
        &self,
        arguments: &[Expr],
        literal: &Expr,
        _: &SimplifyContext,
    ) -> datafusion::common::Result<PreimageResult> {
        let unit = self.export.data_type(&self.ty);
        let (ticks, nanos_per_tick) = match (literal.as_literal(), unit) {
            (
                Some(ScalarValue::TimestampMicrosecond(Some(ticks), _)),
                DataType::Timestamp(TimeUnit::Microsecond, _),
            ) => (*ticks, 1000),
            (Some(ScalarValue::TimestampNanosecond(Some(ticks), _)), DataType::Timestamp(TimeUnit::Nanosecond, _)) => {
                (*ticks, 1)
            }
            _ => return Ok(PreimageResult::None),
        };
        let bound = |offset| ScalarValue::Decimal128(Some((i128::from(ticks) + offset) * nanos_per_tick), 38, 9);
        Ok(PreimageResult::Range {
            expr: arguments[0].clone(),
            interval: Box::new(Interval::try_new(bound(0), bound(1))?),
        })
    }
}
