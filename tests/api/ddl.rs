//! Metadata whose text holds times and paths, which recorded scripts cannot cover.

use datafusion_hive::{Access, ErrorKind, HiveContextExt, HiveOptions};

use crate::lake::Lake;

async fn definition(lake: &Lake, name: &str) -> String {
    let lines = lake.hql(&format!("SHOW CREATE TABLE {name}")).await;
    lines.join("\n")
}

#[tokio::test]
async fn show_create_table_recreates_its_object() {
    let lake = Lake::new();
    lake.hql(
        r"CREATE TABLE ports (id INT PRIMARY KEY DISABLE RELY, name STRING);
        CREATE TABLE `odd one` (
          `a``b` INT NOT NULL COMMENT 'it\'s; \\ é\n', port INT, weight DECIMAL(5,2) DEFAULT -1.5,
          cargo STRUCT<Tons:INT, `end`:MAP<STRING, ARRAY<DATE>>>, flag CHAR(2) CHECK (flag IN ('a', 'b;')),
          CHECK (weight < port), FOREIGN KEY (port) REFERENCES ports (id) DISABLE)
        COMMENT 'Every clause' PARTITIONED BY (day DATE COMMENT 'Of arrival')
        CLUSTERED BY (port, flag) SORTED BY (weight DESC) INTO 4 BUCKETS SKEWED BY (port) ON (1, 2)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '\073' ESCAPED BY '\\' COLLECTION ITEMS TERMINATED BY '\002'
        NULL DEFINED AS '' STORED AS SEQUENCEFILE TBLPROPERTIES ('k\''='\t');
        CREATE VIEW names (port_name) AS SELECT upper(name) FROM ports WHERE name <> ';'",
    )
    .await;
    let (table, view) = (definition(&lake, "`odd one`").await, definition(&lake, "names").await);
    lake.hql(&format!("DROP TABLE `odd one`; DROP VIEW names; {table}; {view}")).await;

    let without_time = |text: &str| text.lines().filter(|line| !line.contains("lastDdlTime")).collect::<String>();
    assert_eq!(without_time(&definition(&lake, "`odd one`").await), without_time(&table));
    assert_eq!(lake.hql("INSERT INTO ports VALUES (1, 'hull'); SELECT port_name FROM names").await, ["HULL"]);
    assert!(definition(&lake, "`odd one`").await.contains(r"'field.delim'='\;'"));
}

#[tokio::test]
async fn describe_formatted_has_the_rows_that_clients_look_for() {
    let lake = Lake::new();
    let script = "CREATE EXTERNAL TABLE t (a INT) PARTITIONED BY (b STRING) LOCATION '${tmp}/t';
        ALTER TABLE t ADD PARTITION (b='x') LOCATION 'below/x'; DESCRIBE FORMATTED t";
    let rows = lake.hql(script).await;
    assert_eq!(
        rows[..7],
        [
            "a|int|",
            "||",
            "# Partition Information||",
            "# col_name|data_type|comment",
            "b|string|",
            "||",
            "# Detailed Table Information||"
        ]
    );
    let location = |rows: &[String]| {
        let row = rows.iter().find(|row| row.starts_with("Location:           |")).unwrap();
        row.split('|').nth(1).unwrap().to_owned()
    };
    assert_eq!(location(&rows), format!("file:{}", lake.path("tmp/t").display()));
    assert_eq!(location(&lake.hql("DESCRIBE FORMATTED t PARTITION (b='x')").await), location(&rows) + "/below/x");
}

#[tokio::test]
async fn a_view_finds_its_functions_from_any_database() {
    let script = "CREATE FUNCTION whisper AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFLower';
        CREATE VIEW hushed AS SELECT whisper('Ho'); CREATE DATABASE other; USE other; SELECT * FROM default.hushed";
    assert_eq!(Lake::new().hql(script).await, ["ho"]);
}

#[tokio::test]
async fn a_rebuild_leaves_no_stale_partition() {
    let lake = Lake::new();
    let script = "CREATE TABLE t AS SELECT stack(2, 1, 'a', 2, 'b') AS (n, k);
        CREATE MATERIALIZED VIEW m PARTITIONED ON (k) DISTRIBUTED ON (n) SORTED ON (n) AS SELECT k, n FROM t;
        INSERT OVERWRITE TABLE t VALUES (3, 'b'); ALTER MATERIALIZED VIEW m REBUILD; SELECT * FROM m";
    assert_eq!(lake.hql(script).await, ["3|b"]);
}

#[tokio::test]
async fn a_confined_session_cannot_name_a_schema_outside_its_roots() {
    let lake = Lake::new();
    lake.hql("CREATE TABLE t (n INT) PARTITIONED BY (k INT); ALTER TABLE t ADD PARTITION (k=1)").await;
    let session = lake.ctx.hive().unwrap().sibling(HiveOptions::new().access(Access::confined())).unwrap();
    let url = format!("('avro.schema.url'='{}')", lake.path("tmp/schema.avsc").display());
    for start in [
        "CREATE TABLE u (n INT) TBLPROPERTIES",
        "CREATE TABLE u (n INT) ROW FORMAT SERDE 'a.Class' WITH SERDEPROPERTIES",
        "ALTER TABLE t SET TBLPROPERTIES",
        "ALTER TABLE t SET SERDEPROPERTIES",
        "ALTER TABLE t PARTITION (k=1) SET SERDE 'a.Class' WITH SERDEPROPERTIES",
    ] {
        let refusal = session.execute(&format!("{start} {url}")).await.err().map(|error| error.kind);
        assert_eq!(refusal, Some(ErrorKind::Denied), "{start}");
    }
}

#[tokio::test]
async fn explain_names_what_a_statement_needs() {
    let lake = Lake::new();
    lake.hql("CREATE TABLE t (n INT) PARTITIONED BY (p INT); CREATE VIEW v AS SELECT n FROM t WHERE p = 1").await;
    lake.hql("ALTER TABLE t ADD PARTITION (p = 1) PARTITION (p = 2)").await;
    let explain = async |options: &str| {
        lake.hql(&format!("EXPLAIN {options} INSERT INTO t PARTITION (p = 3) SELECT n FROM v")).await.join("\n")
    };
    let json = |text: String| serde_json::from_str::<serde_json::Value>(&text).unwrap();

    let access = json(explain("FORMATTED AUTHORIZATION").await);
    assert_eq!(access["INPUTS"], serde_json::json!(["default@v", "default@t", "default@t@p=1"]));
    assert_eq!(access["OUTPUTS"], serde_json::json!(["default@t@p=3"]));
    assert_eq!(explain("LOCKS").await, "LOCK INFORMATION:\ndefault.t.p=3 -> EXCLUSIVE");
    for options in ["FORMATTED", "FORMATTED LOGICAL", "FORMATTED ANALYZE"] {
        let stage = &json(explain(options).await)["stages"][0];
        assert_eq!(stage["name"], "Insert into default.t");
        assert!(stage["plan"][0]["Plan"]["Node Type"].is_string(), "{stage}");
    }
    let definitions = format!("{};\n\n{};", definition(&lake, "default.t").await, definition(&lake, "default.v").await);
    assert!(explain("DDL").await.starts_with(&definitions));
}

#[tokio::test]
async fn a_view_that_only_its_session_can_read_is_made_with_a_notice() {
    let lake = Lake::new();
    lake.hql("CREATE TEMPORARY MACRO twice(x INT) 2 * x; CREATE VIEW v AS SELECT twice(2) AS n").await;
    assert!(lake.ctx.hive().unwrap().take_notices().concat().contains("default.v calls the temporary twice"));
    assert_eq!(lake.hql("SELECT n FROM v").await, ["4"]);
}
