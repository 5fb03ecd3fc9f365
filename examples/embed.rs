//! HiveQL, plain SQL and the DataFrame API on one `SessionContext`.
//!
//!     cargo run --example embed

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, Float64Array, RecordBatch, StringArray};
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::assert_batches_eq;
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, Volatility};
use datafusion::prelude::*;
use datafusion_hive::{HiveContextExt, HiveOptions};

#[tokio::main]
pub async fn main() -> Result<()> {
    let warehouse = tempfile::tempdir()?;
    let ctx = SessionContext::new();
    ctx.register_hive(HiveOptions::new().warehouse(&warehouse))?;

    // HiveQL can use the tables and functions that you have registered.
    let readings = RecordBatch::try_from_iter([
        ("city", Arc::new(StringArray::from(vec!["Oslo", "Lima"])) as _),
        ("celsius", Arc::new(Float64Array::from(vec![5.0, 20.0])) as _),
    ])?;
    ctx.register_batch("readings", readings)?;
    ctx.register_udf(create_udf(
        "fahrenheit",
        vec![DataType::Float64],
        DataType::Float64,
        Volatility::Immutable,
        Arc::new(fahrenheit),
    ));
    ctx.hql(
        "CREATE TABLE weather (degrees DOUBLE) PARTITIONED BY (city STRING) STORED AS ORC;
         INSERT INTO weather PARTITION (city) SELECT fahrenheit(celsius), city FROM readings",
    )
    .await?;

    // Plain SQL and DataFrames read and write Hive's tables in the catalog `hive`.
    ctx.sql("INSERT INTO hive.default.weather VALUES (95.0, 'Doha')").await?.collect().await?;
    let warm = ctx.table("hive.default.weather").await?.filter(col("degrees").gt(lit(60.0)))?;
    assert_eq!(warm.count().await?, 2);

    // A HiveQL query is an ordinary DataFrame.
    let report = ctx.hql("SELECT city, int(degrees) / 2 AS half FROM weather").await?;
    let rows = report.sort_by(vec![col("city")])?.limit(0, Some(2))?.collect().await?;
    #[rustfmt::skip]
    assert_batches_eq!([
        "+------+------+",
        "| city | half |",
        "+------+------+",
        "| Doha | 47.5 |",
        "| Lima | 34.0 |",
        "+------+------+",
    ], &rows);
    Ok(())
}

fn fahrenheit(arguments: &[ColumnarValue]) -> Result<ColumnarValue> {
    let celsius = &ColumnarValue::values_to_arrays(arguments)?[0];
    let degrees: Float64Array = celsius.as_primitive::<Float64Type>().unary(|celsius| celsius * 1.8 + 32.0);
    Ok(ColumnarValue::Array(Arc::new(degrees)))
}
