//! What scans leave out, what files writes make, and which plans the optimizer picks.

use itertools::Itertools;

use crate::lake::Lake;

/// A query of the numbers `n` from 0 to `count` - 1.
pub fn numbers(count: usize) -> String {
    format!("(SELECT n FROM (SELECT posexplode(split(space({}), ' ')) AS (n, blank)) spaces) numbers", count - 1)
}

async fn plan(lake: &Lake, query: &str) -> String {
    lake.hql(&format!("EXPLAIN {query}")).await.join("\n")
}

pub async fn assert_plan(lake: &Lake, query: &str, has: &[&str], lacks: &[&str]) {
    let plan = plan(lake, query).await;
    assert!(
        has.iter().all(|text| plan.contains(text)) && !lacks.iter().any(|text| plan.contains(text)),
        "{query}\n{plan}"
    );
}

fn files(lake: &Lake, directory: &str) -> Vec<String> {
    let entries = std::fs::read_dir(lake.path("warehouse").join(directory)).unwrap();
    entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| !name.starts_with(['.', '_']))
        .sorted()
        .collect()
}

#[tokio::test]
async fn any_predicate_on_the_keys_prunes_partitions_and_so_does_a_join() {
    let lake = Lake::new();
    lake.hql(&format!(
        "CREATE TABLE sales (n INT) PARTITIONED BY (day INT); INSERT INTO sales SELECT n, n % 10 FROM {};
         CREATE TABLE days AS SELECT 3 AS day",
        numbers(100)
    ))
    .await;
    assert_plan(&lake, "SELECT * FROM sales WHERE day BETWEEN 2 AND 4", &["partitions=3,"], &[]).await;
    assert_plan(&lake, "SELECT * FROM sales WHERE pmod(day * day, 5) = 1 AND n > 0", &["partitions=4,"], &[]).await;
    assert_plan(&lake, "ANALYZE SELECT n FROM sales JOIN days USING (day)", &["splits_skipped=9"], &[]).await;
}

#[tokio::test]
async fn a_join_does_not_choose_the_rows_of_a_limit_below_it() {
    let lake = Lake::new();
    lake.hql(&format!("CREATE TABLE t AS SELECT n FROM {}; CREATE TABLE late AS SELECT 50 AS n", numbers(100))).await;
    assert_eq!(lake.hql("SELECT count(*) FROM (SELECT n FROM t LIMIT 10) head JOIN late USING (n)").await, ["0"]);
}

#[tokio::test]
async fn statistics_rule_out_orc_and_parquet_files() {
    for format in ["ORC", "PARQUET"] {
        let lake = Lake::new();
        lake.hql(&format!(
            "CREATE TABLE t (n INT) STORED AS {format}; INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (8), (9)"
        ))
        .await;
        assert_plan(&lake, "ANALYZE SELECT * FROM t WHERE n > 8", &["rows_decoded=2"], &["chunks_skipped=0"]).await;
    }
}

#[tokio::test]
async fn buckets_are_trusted_only_where_the_files_bear_them_out() {
    let lake = Lake::new();
    let table = |name: &str, version: u8| {
        format!(
            "CREATE EXTERNAL TABLE {name} (n INT) CLUSTERED BY (n) INTO 4 BUCKETS LOCATION '${{tmp}}/old' \
             TBLPROPERTIES ('bucketing_version'='{version}')"
        )
    };
    lake.hql(&format!(
        "{}; INSERT INTO right_hash SELECT n FROM {}; {}",
        table("right_hash", 1),
        numbers(100),
        table("wrong_hash", 2)
    ))
    .await;
    assert_plan(&lake, "SELECT * FROM right_hash WHERE n IN (5, 9)", &["files=1,"], &[]).await;
    assert_plan(&lake, "SELECT * FROM right_hash TABLESAMPLE (BUCKET 1 OUT OF 2)", &["files=2,"], &[]).await;
    assert_plan(&lake, "SELECT * FROM wrong_hash WHERE n = 5", &["files=4,"], &[]).await;
    assert_plan(&lake, "SELECT n FROM wrong_hash GROUP BY n", &[], &["PerBucketExec"]).await;
    assert_eq!(lake.hql("SELECT count(*) FROM wrong_hash WHERE n IN (1, 2, 3, 4, 5)").await, ["5"]);
}

#[tokio::test]
async fn work_on_bucket_keys_needs_no_exchange() {
    let lake = Lake::new();
    for (name, layout) in
        [("a", "SORTED BY (n) INTO 4"), ("b", "SORTED BY (n) INTO 4"), ("c", "INTO 8"), ("d", "INTO 3")]
    {
        lake.hql(&format!(
            "CREATE TABLE {name} (n INT) CLUSTERED BY (n) {layout} BUCKETS; INSERT INTO {name} SELECT n FROM {}",
            numbers(50)
        ))
        .await;
    }
    assert_plan(
        &lake,
        "SELECT * FROM a JOIN b USING (n)",
        &["PerBucketExec", "SortMergeJoinExec"],
        &["SortExec", "RepartitionExec"],
    )
    .await;
    assert_plan(&lake, "SELECT * FROM a JOIN c USING (n)", &["PerBucketExec", "HashJoinExec"], &["Hash(["]).await;
    assert_plan(
        &lake,
        "SELECT n, count(*), rank() OVER (PARTITION BY n ORDER BY count(*)) FROM c GROUP BY n",
        &["PerBucketExec"],
        &["Hash(["],
    )
    .await;
    assert_plan(&lake, "SELECT * FROM a JOIN d USING (n)", &[], &["PerBucketExec"]).await;
}

#[tokio::test]
async fn joins_are_ordered_and_repeated_work_is_done_once() {
    let lake = Lake::new();
    lake.hql(&format!(
        "CREATE TABLE big AS SELECT n, n % 7 AS k FROM {}; CREATE TABLE small AS SELECT 1 AS n",
        numbers(1000)
    ))
    .await;
    let joins = "SELECT count(*) FROM big x JOIN big y ON x.k = y.k JOIN small ON small.n = x.n";
    let order = plan(&lake, joins).await;
    assert!(order.find("default.small") < order.find("default.big"), "{order}");
    let hinted = plan(&lake, "SELECT /*+ MAPJOIN(big) */ * FROM big JOIN small USING (n)").await;
    assert!(hinted.find("default.big") < hinted.find("default.small"), "{hinted}");

    let twice = "WITH w AS (SELECT k, max(n) m FROM big GROUP BY k) SELECT * FROM w a JOIN w b ON a.k = b.k + 1";
    assert_plan(&lake, twice, &["SharedExec"], &[]).await;
    let latest =
        "SELECT n FROM (SELECT n, row_number() OVER (PARTITION BY k ORDER BY n DESC) r FROM big) w WHERE r = 1";
    assert_plan(&lake, latest, &["FirstRowExec"], &["SortExec"]).await;
}

#[tokio::test]
async fn the_latest_row_of_each_key_survives_many_batches() {
    let lake = Lake::new();
    lake.hql(&format!("CREATE TABLE t STORED AS PARQUET AS SELECT n, n % 100 AS k FROM {}", numbers(60_000))).await;
    let latest = "SELECT count(*), min(n) FROM (SELECT n, row_number() OVER (PARTITION BY k ORDER BY n DESC) r FROM t) w WHERE r = 1";
    assert_eq!(lake.hql(latest).await, ["100|59900"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_join_that_cannot_be_held_is_merged() {
    let lake = Lake::new();
    lake.hql(&format!(
        "CREATE TABLE t STORED AS PARQUET AS SELECT n, repeat('x', 50) AS a, 'y' AS b, 'z' AS c FROM {}",
        numbers(100_000)
    ))
    .await;
    lake.hql("SET hive.exec.memory.limit=32MB").await;
    let query = "SELECT count(*), max(x.a < y.b), max(y.a < x.b), max(x.c = y.c) FROM t x JOIN t y ON x.n = y.n + 1";
    assert_plan(&lake, query, &["SortMergeJoinExec"], &[]).await;
    assert_eq!(lake.hql(query).await, ["99999|true|true|true"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_size_of_the_data_decides_the_number_of_files() {
    let lake = Lake::new();
    let union = (0..8).map(|_| format!("SELECT n FROM {}", numbers(9000))).join(" UNION ALL ");
    lake.hql(&format!("CREATE TABLE one AS {union}")).await;
    assert_eq!(files(&lake, "one"), ["000000_0"]);

    lake.hql("SET hive.merge.size.per.task=100000; SET hive.merge.smallfiles.avgsize=100000").await;
    lake.hql("CREATE TABLE several AS SELECT * FROM one").await;
    assert!((2..=4).contains(&files(&lake, "several").len()));
    assert_eq!(lake.hql("SELECT count(*) FROM several").await, ["72000"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_of_hundreds_of_partitions_gets_one_file_in_the_order_of_the_input() {
    let lake = Lake::new();
    lake.hql(&format!(
        "CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t SELECT n, n % 150 FROM {} ORDER BY n DESC",
        numbers(450)
    ))
    .await;
    for p in 0..150 {
        assert_eq!(files(&lake, &format!("t/p={p}")), ["000000_0"]);
        let text = std::fs::read_to_string(lake.path(&format!("warehouse/t/p={p}/000000_0"))).unwrap();
        assert_eq!(text, format!("{}\n{}\n{p}\n", p + 300, p + 150));
    }
}

#[tokio::test]
async fn rows_added_to_an_old_partition_take_its_format() {
    let lake = Lake::new();
    lake.hql(
        "CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1); ALTER TABLE t SET FILEFORMAT ORC",
    )
    .await;
    assert_eq!(lake.hql("INSERT INTO t VALUES (2, 1), (3, 2); SELECT n FROM t ORDER BY n").await, ["1", "2", "3"]);
}

#[tokio::test]
async fn concatenate_keeps_what_the_columns_do_not_show() {
    let lake = Lake::new();
    lake.hql("CREATE TABLE t (n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','").await;
    std::fs::write(lake.path("warehouse/t/a"), "1,extra\nnot a number").unwrap();
    std::fs::write(lake.path("warehouse/t/b"), "\\N\n\n3\u{1}4\n").unwrap();
    lake.hql("ALTER TABLE t CONCATENATE").await;
    assert_eq!(files(&lake, "t"), ["000000_0"]);
    assert_eq!(
        std::fs::read_to_string(lake.path("warehouse/t/000000_0")).unwrap(),
        "1,extra\nnot a number\n\\N\n\n3\u{1}4\n"
    );
}

#[tokio::test]
async fn compaction_keeps_every_row_id() {
    let lake = Lake::new();
    lake.hql(
        "CREATE TABLE t (n INT) STORED AS ORC; INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3), (4);
         ALTER TABLE t SET TBLPROPERTIES ('transactional'='true');
         INSERT INTO t VALUES (5), (6); DELETE FROM t WHERE n IN (3, 5); UPDATE t SET n = 10 WHERE n = 1",
    )
    .await;
    let query = "SELECT n, ROW__ID FROM t ORDER BY n";
    let before = lake.hql(query).await;
    assert_eq!(before.iter().map(|row| row.split_once('|').unwrap().0).collect_vec(), ["2", "4", "6", "10"]);
    for kind in ["minor", "major"] {
        assert_eq!(lake.hql(&format!("ALTER TABLE t COMPACT '{kind}'; {query}")).await, before);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn parquet_gives_the_same_rows_when_few_pass_and_other_columns_are_decoded_late() {
    let lake = Lake::new();
    let columns = "n, n % 1000 AS k, md5(string(n)) AS s, CAST(if(n % 7 = 0, NULL, 50 - n / 100) AS DECIMAL(7,2)) AS d";
    lake.hql(&format!("CREATE TABLE t STORED AS PARQUET AS SELECT {columns} FROM {}", numbers(20_000))).await;
    lake.hql("CREATE TABLE plain AS SELECT * FROM t; CREATE TABLE wanted AS SELECT 7 AS k").await;
    for rest in ["WHERE k = 7", "JOIN wanted USING (k)", "WHERE d < -149"] {
        let query = |table: &str| format!("SELECT n, s, d FROM {table} {rest} ORDER BY n");
        assert_eq!(lake.hql(&query("t")).await, lake.hql(&query("plain")).await);
    }
    assert_eq!(lake.hql("SELECT d FROM t WHERE n IN (1, 7, 19998) ORDER BY n").await, ["49.99", "", "-149.98"]);
}
