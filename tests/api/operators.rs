//! Our own operators and shortcuts give what the plain ways give, on tables large enough for them to be chosen.

use datafusion_hive::{HiveOptions, HiveSession};
use futures::TryStreamExt;
use itertools::Itertools;

use crate::lake::Lake;
use crate::layout::{assert_plan, numbers};

async fn assert_same_without(lake: &Lake, setting: &str, query: &str) {
    let fast = lake.hql(query).await.into_iter().sorted().collect_vec();
    let plain = lake.hql(&format!("SET {setting}=false; {query}")).await.into_iter().sorted().collect_vec();
    lake.hql(&format!("SET {setting}=true")).await;
    assert!(fast == plain && !fast.is_empty(), "{query}");
}

#[tokio::test(flavor = "multi_thread")]
async fn sorted_buckets_merge_through_nulls_gaps_and_long_runs_of_one_key() {
    let lake = Lake::new();
    for direction in ["ASC", "DESC"] {
        let keys = ["if(n % 9 = 0, NULL, if(n > 21000, 600, n DIV 2 - 50))", "if(n % 7 = 0, NULL, n DIV 3 * 2)"];
        for (name, key) in ["a", "b"].into_iter().zip(keys) {
            lake.hql(&format!(
                "DROP TABLE IF EXISTS {name};
                 CREATE TABLE {name} (k BIGINT, n INT) CLUSTERED BY (k) SORTED BY (k {direction}) INTO 2 BUCKETS STORED AS ORC;
                 INSERT INTO {name} SELECT {key}, n FROM {}",
                numbers(31_000)
            ))
            .await;
        }
        for from in ["a JOIN b", "b JOIN a"] {
            let query = format!("SELECT count(*), sum(a.n * 7L + b.n), sum(a.k) FROM {from} ON a.k = b.k");
            assert_plan(&lake, &query, &["BucketSortMergeJoinExec"], &[]).await;
            assert_same_without(&lake, "hive.auto.convert.sortmerge.join", &query).await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rollup_merges_the_groups_of_its_finest_level() {
    let lake = Lake::new();
    let columns = "n, nullif(n % 3, 0) AS a, concat('b', n % 5) AS b, n % 11 AS c";
    lake.hql(&format!("CREATE TABLE t STORED AS PARQUET AS SELECT {columns} FROM {}", numbers(12_000))).await;
    let select =
        "SELECT a, b, c, grouping(a, b), count(*), avg(n), max(b), size(collect_set(n % 13)), count(DISTINCT c)";
    for sets in ["ROLLUP (a, b, c)", "CUBE (a, b, c)", "a, b, c GROUPING SETS ((c), (a, b, c), (c), (b, a))"] {
        let query = format!("{select} FROM (SELECT * FROM t UNION ALL SELECT * FROM t WHERE n < 9) u GROUP BY {sets}");
        assert_plan(&lake, &query, &["RollupExec"], &[]).await;
        assert_same_without(&lake, "hive.map.aggr", &query).await;
    }
    let of_nothing = "SELECT a, b, count(*) FROM (SELECT * FROM t UNION ALL SELECT * FROM t) u WHERE rand() <> 2 AND n + rand() < 0 GROUP BY ROLLUP (a, b)";
    assert_same_without(&lake, "hive.map.aggr", of_nothing).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn rows_are_grouped_before_a_join_that_repeats_drops_or_pads_them() {
    let lake = Lake::new();
    lake.hql(&format!(
        "CREATE TABLE sales STORED AS PARQUET AS SELECT nullif(n % 50, 7) AS k, n % 2 AS y, nullif(n % 9, 1) AS v FROM {};
         CREATE TABLE people AS SELECT n DIV 3 * 2 + 4 AS k, concat('p', n % 20) AS name FROM {}",
        numbers(21_000),
        numbers(90)
    ))
    .await;
    for kind in ["JOIN", "LEFT JOIN", "RIGHT JOIN"] {
        let query = format!(
            "SELECT name, y + 1, count(*), count(v), avg(v * 1.5), max(v), sum(CASE WHEN v IS NULL THEN 2 ELSE v END), \
             size(collect_list(v)) FROM people p {kind} sales s ON p.k = s.k GROUP BY name, y + 1"
        );
        let plan = lake.hql(&format!("EXPLAIN {query}")).await.join("\n");
        assert!(plan.find("HashJoinExec") < plan.find("mode=Partial,"), "{plan}");
        assert_same_without(&lake, "hive.transpose.aggr.join", &query).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_top_ranks_keep_their_ties() {
    let lake = Lake::new();
    lake.hql(&format!("CREATE TABLE t AS SELECT n, n % 3 AS k, nullif(n * 37 % 101, 5) AS v FROM {}", numbers(900)))
        .await;
    for (window, bound) in [
        ("rank() OVER (PARTITION BY k ORDER BY v DESC)", "<= 5"),
        ("rank() OVER (ORDER BY v)", "= 10"),
        ("row_number() OVER (PARTITION BY k ORDER BY v, n DESC)", "< 3"),
    ] {
        let query = format!("SELECT n, r FROM (SELECT n, {window} r FROM t) w WHERE r {bound}");
        assert_plan(&lake, &query, &["TopRanksExec"], &[]).await;
        assert_same_without(&lake, "hive.optimize.topnkey", &query).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_join_that_was_underestimated_runs_again_and_spills() {
    let scratch = tempfile::tempdir().unwrap();
    let session = HiveSession::open(HiveOptions::new().warehouse(scratch.path())).unwrap();
    let run = async |statement: &str| session.execute(statement).await?.stream().try_collect::<Vec<_>>().await;
    let table = format!("CREATE TABLE t STORED AS ORC AS SELECT n, lpad(n, 400, 'x') AS s FROM {}", numbers(120_000));
    let lie = "ALTER TABLE t UPDATE STATISTICS SET ('numRows'='1')";
    for statement in [&table, lie, "SET hive.exec.memory.limit=32MB"] {
        run(statement).await.unwrap();
    }
    let join = "SELECT count(*) AS pairs FROM t x JOIN t y ON x.n = y.n + 1 AND x.s <> y.s";
    run(&format!("CREATE TABLE copied AS {join}")).await.unwrap();
    for query in [join, "SELECT * FROM copied"] {
        let pairs = datafusion::arrow::util::display::array_value_to_string(run(query).await.unwrap()[0].column(0), 0);
        assert_eq!(pairs.unwrap(), "119999");
    }
    run("SET hive.query.reexecution.enabled=false").await.unwrap();
    assert!(run(join).await.unwrap_err().to_string().contains("hive.exec.memory.limit"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_small_union_keeps_the_order_of_its_branches() {
    let lake = Lake::new();
    lake.hql("CREATE TABLE t AS SELECT explode(array(1, 2)) AS n").await;
    let union = "(SELECT n FROM t UNION ALL SELECT n + 2 FROM t UNION ALL SELECT 5) u";
    for _ in 0..20 {
        assert_eq!(lake.hql(&format!("SELECT collect_list(n) FROM {union}")).await, ["[1, 2, 3, 4, 5]"]);
        assert_eq!(lake.hql(&format!("SELECT n FROM {union} LIMIT 1, 2")).await, ["2", "3"]);
    }
}

#[tokio::test]
async fn bloom_filters_rule_out_what_bounds_cannot() {
    for (format, property) in [("ORC", "orc"), ("PARQUET", "parquet")] {
        let lake = Lake::new();
        lake.hql(&format!(
            "CREATE TABLE t (n INT, s STRING) STORED AS {format} TBLPROPERTIES ('{property}.bloom.filter.columns'='n,s');
             INSERT INTO t VALUES (1, 'a'), (9, 'z'), (5, 'm'); INSERT INTO t VALUES (2, 'b'), (8, 'y')"
        ))
        .await;
        for condition in ["n = 5", "s IN ('m', 'n')"] {
            assert_plan(&lake, &format!("ANALYZE SELECT * FROM t WHERE {condition}"), &["rows_decoded=3"], &[]).await;
            assert_eq!(lake.hql(&format!("SELECT * FROM t WHERE {condition}")).await, ["5|m"]);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn filters_on_a_dictionary_pass_the_rows_that_filters_on_values_do() {
    let lake = Lake::new();
    let columns = "n, nullif(n % 10, 3) AS k, nullif(concat('w', n % 4), 'w0') AS w, CAST(n / 7 AS DECIMAL(9,2)) AS d";
    lake.hql(&format!("CREATE TABLE plain AS SELECT {columns} FROM {}", numbers(9000))).await;
    for format in ["orc", "parquet"] {
        lake.hql(&format!("CREATE TABLE {format} STORED AS {format} AS SELECT * FROM plain")).await;
        for condition in
            ["w IS NULL", "nvl(w, 'w1') = 'w1' AND k > 7", "k <> 2 AND w LIKE '%2' AND d > k", "n % 99 = 0"]
        {
            let query = |table: &str| format!("SELECT count(w), sum(n), sum(d), min(k) FROM {table} WHERE {condition}");
            assert_eq!(lake.hql(&query(format)).await, lake.hql(&query("plain")).await, "{condition} in {format}");
        }
    }
}

#[tokio::test]
async fn writes_keep_column_statistics() {
    let lake = Lake::new();
    let facts = async |subject: &str| {
        let rows = lake.hql(&format!("DESCRIBE FORMATTED {subject}")).await;
        rows[2..8].iter().map(|row| row.split('|').nth(1).unwrap().trim()).join(",")
    };
    lake.hql(
        "CREATE TABLE t (n INT, s STRING, a ARRAY<INT>) PARTITIONED BY (p INT) CLUSTERED BY (n) INTO 2 BUCKETS;
         INSERT INTO t SELECT n, s, array(1), p FROM (SELECT stack(4, 1, 'é', 1, 2, 'abc', 1, NULL, 'é', 1, 7, NULL, 2) AS (n, s, p)) v",
    )
    .await;
    assert_eq!(facts("t PARTITION (p=1) n").await, "1,2,1,2,,");
    assert_eq!(facts("t PARTITION (p=2) n").await, "7,7,0,1,,");
    lake.hql("INSERT INTO t SELECT 5, 'abc', array(1), 1").await;
    assert_eq!(facts("t PARTITION (p=1) n").await, "1,5,1,3,,");
    assert_eq!(facts("t PARTITION (p=1) s").await, ",,0,2,2.0,3");
    lake.hql("SET hive.stats.column.autogather=false; INSERT OVERWRITE TABLE t SELECT 5, 'abc', array(1), 1").await;
    assert_eq!(facts("t PARTITION (p=1) n").await, ",,,,,");
}
