//! A context with Hive registered on a warehouse of a test's own.

use std::path::PathBuf;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::util::display::array_value_to_string;
use datafusion::prelude::{DataFrame, SessionContext};
use datafusion_hive::{HiveContextExt, HiveOptions};
use tempfile::TempDir;

pub struct Lake {
    pub ctx: SessionContext,
    scratch: TempDir,
}

impl Lake {
    pub fn new() -> Self {
        Self::with(HiveOptions::new())
    }

    /// The variable `${tmp}` is a scratch directory beside the warehouse.
    pub fn with(options: HiveOptions) -> Self {
        let lake = Self { ctx: SessionContext::new(), scratch: tempfile::tempdir().unwrap() };
        std::fs::create_dir(lake.path("tmp")).unwrap();
        let options = options.warehouse(lake.path("warehouse")).setting("hive.local.time.zone", "UTC");
        lake.ctx.register_hive(options.variable("tmp", lake.path("tmp").to_string_lossy())).unwrap();
        lake
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The rows of the last HiveQL statement, with `|` between their values.
    pub async fn hql(&self, script: &str) -> Vec<String> {
        rows(self.ctx.hql(script).await.unwrap_or_else(|error| panic!("{error}"))).await
    }

    pub async fn sql(&self, statement: &str) -> Vec<String> {
        rows(self.ctx.sql(statement).await.unwrap()).await
    }
}

pub async fn rows(frame: DataFrame) -> Vec<String> {
    let row = |batch: &RecordBatch, row| {
        batch.columns().iter().map(|column| array_value_to_string(column, row).unwrap()).collect::<Vec<_>>().join("|")
    };
    let batches = frame.collect().await.unwrap();
    batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |index| row(batch, index))).collect()
}
