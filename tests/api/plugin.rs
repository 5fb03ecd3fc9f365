//! The plugin on a user's own context.

use datafusion::arrow::datatypes::{DataType, TimeUnit};
use datafusion::dataframe::DataFrameWriteOptions;
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::*;
use datafusion_hive::{ErrorKind, HiveContextExt, HiveOptions, HiveStateBuilderExt};

use crate::lake::{Lake, rows};

#[tokio::test]
async fn a_state_builder_takes_the_plugin() {
    let warehouse = tempfile::tempdir().unwrap();
    let builder =
        SessionStateBuilder::new().with_default_features().with_hive(HiveOptions::new().warehouse(&warehouse));
    let ctx = SessionContext::from(builder.unwrap().build());
    ctx.hql("CREATE TABLE t AS SELECT 7 AS n").await.unwrap();
    assert_eq!(rows(ctx.sql("SELECT n FROM hive.default.t").await.unwrap()).await, ["7"]);
}

#[tokio::test]
async fn each_language_keeps_its_own_meaning() {
    let lake = Lake::new();
    let query = "SELECT 1 / 2, concat('a', NULL) IS NULL";
    assert_eq!(lake.hql(query).await, ["0.5|true"]);
    assert_eq!(lake.sql(query).await, ["0|false"]);
}

#[tokio::test]
async fn plain_sql_prunes_partitions() {
    let lake = Lake::new();
    lake.hql("CREATE TABLE t (n INT) PARTITIONED BY (p STRING) STORED AS ORC; INSERT INTO t VALUES (1, 'a'), (2, 'b')")
        .await;
    std::fs::write(lake.path("warehouse/t/p=b/000000_0"), "damaged").unwrap();
    assert_eq!(lake.sql("SELECT n FROM hive.default.t WHERE upper(p) = 'A'").await, ["1"]);
    assert!(lake.ctx.sql("SELECT n FROM hive.default.t").await.unwrap().collect().await.is_err());
}

#[tokio::test]
async fn plain_writes_follow_the_tables_rules() {
    let lake = Lake::new();
    lake.hql("CREATE TABLE t (code VARCHAR(2) NOT NULL, seen TIMESTAMP) STORED AS PARQUET").await;
    assert_eq!(lake.sql("INSERT INTO hive.default.t VALUES ('abc', TIMESTAMP '2024-02-29 10:00:00.5')").await, ["1"]);
    assert!(lake.ctx.sql("INSERT INTO hive.default.t VALUES (NULL, NULL)").await.unwrap().collect().await.is_err());
    lake.sql("INSERT OVERWRITE hive.default.t SELECT upper(code), seen FROM hive.default.t").await;
    let copy = lake.ctx.table("hive.default.t").await.unwrap();
    copy.write_table("hive.default.t", DataFrameWriteOptions::new()).await.unwrap();
    assert_eq!(lake.hql("SELECT code, string(seen) FROM t").await, ["AB|2024-02-29 10:00:00.5"; 2]);
    assert_eq!(lake.sql("SELECT count(*) FROM hive.default.t WHERE seen > '2024-02-29T10:00:00'").await, ["2"]);
    assert_eq!(lake.sql("SELECT count(*) FROM hive.default.t WHERE seen > '2024-02-29T10:00:00.5'").await, ["0"]);
}

#[tokio::test]
async fn plain_sql_reads_views_that_use_hiveql() {
    let lake = Lake::new();
    lake.hql("CREATE VIEW v AS SELECT n FROM (SELECT array(1, 2, 3) AS a) t LATERAL VIEW explode(a) e AS n").await;
    assert_eq!(lake.sql("SELECT sum(n) FROM hive.default.v WHERE n > 1").await, ["5"]);
}

#[tokio::test]
async fn timestamps_are_microseconds_unless_another_unit_is_chosen() {
    let lake = Lake::new();
    let frame = lake.ctx.hql("SELECT TIMESTAMP '9999-12-31 23:59:59.999999'").await.unwrap();
    assert_eq!(frame.schema().field(0).data_type(), &DataType::Timestamp(TimeUnit::Microsecond, None));
    assert_eq!(rows(frame).await, ["9999-12-31T23:59:59.999999"]);

    let fine = "SELECT TIMESTAMP '2024-01-01 00:00:00.123456789'";
    let error = lake.ctx.hql(fine).await.unwrap().collect().await.unwrap_err();
    assert!(error.to_string().contains("hive.arrow.timestamps"), "{error}");
    assert_eq!(lake.hql(&format!("SET hive.arrow.timestamps=nanos; {fine}")).await, ["2024-01-01T00:00:00.123456789"]);
    assert_eq!(
        lake.hql(&format!("SET hive.arrow.timestamps=truncated_micros; {fine}")).await,
        ["2024-01-01T00:00:00.123456"]
    );
}

#[tokio::test]
async fn repeated_names_are_numbered() {
    let lake = Lake::new();
    let frame = lake.ctx.hql("SELECT n, n, n + 1 FROM (SELECT 1 AS n) t").await.unwrap();
    assert_eq!(frame.schema().field_names(), ["n", "n_1", "_c2"]);
}

#[tokio::test]
async fn a_data_frame_keeps_its_snapshot() {
    let lake = Lake::new();
    let before = lake.ctx.hql("CREATE TABLE t AS SELECT 1 AS n; SELECT n FROM t").await.unwrap();
    assert_eq!(lake.hql("INSERT OVERWRITE TABLE t SELECT n + 1 FROM t; SELECT n FROM t").await, ["2"]);
    assert_eq!(rows(before).await, ["1"]);
}

#[tokio::test]
async fn errors_say_what_kind_they_are() {
    let lake = Lake::new();
    for (statement, kind) in [
        ("SELEC 1", ErrorKind::Syntax),
        ("SELECT * FROM nowhere", ErrorKind::TableNotFound),
        ("SELECT nothing", ErrorKind::Invalid),
        ("CREATE TABLE t AS SELECT TRANSFORM (1) USING 'false'", ErrorKind::Execution),
    ] {
        assert_eq!(lake.ctx.hql(statement).await.unwrap_err().kind, kind, "{statement}");
    }
    assert!(lake.hql("SHOW TABLES").await.is_empty());
}
