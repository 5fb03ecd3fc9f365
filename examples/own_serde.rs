//! A SerDe of your own, for lines such as `level=warn disk=sda`.
//!
//!     cargo run --example own_serde

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StringViewArray};
use datafusion::assert_batches_eq;
use datafusion::prelude::SessionContext;
use datafusion_hive::hive_serde::format::{DecodeRequest, Decoder, FileSpec, Formats, SerDe};
use datafusion_hive::hive_serde::{Column, HiveType, Result};
use datafusion_hive::{HiveContextExt, HiveOptions};

#[derive(Debug)]
struct KeyValue;

impl SerDe for KeyValue {
    /// Every column is a STRING, whatever was declared.
    fn columns(&self, spec: &FileSpec) -> Result<Option<Vec<Column>>> {
        Ok(Some(spec.columns.iter().map(|column| Column::new(&column.name, HiveType::String)).collect()))
    }

    fn decoder(&self, request: &DecodeRequest) -> Result<Box<dyn Decoder>> {
        let prefixes = request.projection.iter().map(|&index| format!("{}=", request.spec.columns[index].name));
        Ok(Box::new(KeyValueDecoder { prefixes: prefixes.collect() }))
    }
}

struct KeyValueDecoder {
    /// One for each column that the query reads.
    prefixes: Vec<String>,
}

impl Decoder for KeyValueDecoder {
    fn decode(&mut self, records: &[&[u8]]) -> Result<Vec<ArrayRef>> {
        let lines: Vec<_> = records.iter().map(|record| String::from_utf8_lossy(record)).collect();
        let column = |prefix: &String| -> ArrayRef {
            let values = lines.iter().map(|line| line.split(' ').find_map(|pair| pair.strip_prefix(prefix)));
            Arc::new(values.collect::<StringViewArray>())
        };
        Ok(self.prefixes.iter().map(column).collect())
    }
}

#[tokio::main]
pub async fn main() -> datafusion::error::Result<()> {
    let scratch = tempfile::tempdir()?;
    let log = scratch.path().join("app.log");
    std::fs::write(&log, "level=warn disk=sda\nuser=ana level=info\n")?;

    let mut formats = Formats::default();
    formats.register_serde("com.example.KeyValueSerDe", Arc::new(KeyValue));
    let options = HiveOptions::new().warehouse(scratch.path().join("warehouse")).formats(formats);
    let ctx = SessionContext::new();
    ctx.register_hive(options.variable("log", log.to_string_lossy()))?;

    let script = "CREATE TABLE events (level STRING, disk STRING) ROW FORMAT SERDE 'com.example.KeyValueSerDe';
                  LOAD DATA LOCAL INPATH '${log}' INTO TABLE events;
                  SELECT * FROM events ORDER BY level";
    #[rustfmt::skip]
    assert_batches_eq!([
        "+-------+------+",
        "| level | disk |",
        "+-------+------+",
        "| info  |      |",
        "| warn  | sda  |",
        "+-------+------+",
    ], &ctx.hql(script).await?.collect().await?);
    Ok(())
}
