//! Through the Rust API, which can ask for small splits: many tasks give what one thread gives.

use datafusion_hive::datafusion::arrow::array::RecordBatch;
use datafusion_hive::datafusion::arrow::util::display::array_value_to_string;
use datafusion_hive::datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_hive::{HiveContextExt, HiveOptions};
use itertools::Itertools;
use tempfile::TempDir;

use super::Cluster;
use super::generator::{Generator, LAYOUTS};

/// A warehouse that is used locally, and one that is used through a cluster.
struct Twins {
    contexts: [SessionContext; 2],
    folder: TempDir,
    cluster: Cluster,
}

impl Twins {
    fn new() -> Self {
        let (folder, cluster) = (tempfile::tempdir().unwrap(), Cluster::start());
        let distributed = HiveOptions::new()
            .cluster(hive_cluster::Ballista::new())
            .setting("hive.ballista.scheduler", &cluster.address)
            .setting("hive.ballista.parallelism", "3")
            .setting("hive.execution.engine", "ballista");
        let contexts =
            [("local", HiveOptions::new(), 1 << 30), ("distributed", distributed, 1)].map(|(name, options, split)| {
                let config = SessionConfig::new().with_target_partitions(1).with_repartition_file_min_size(split);
                let context = SessionContext::new_with_config(config);
                context.register_hive(options.warehouse(folder.path().join(name))).unwrap();
                context
            });
        Self { contexts, folder, cluster }
    }

    /// The rows of the last statement, which must be the same on both. Without an ORDER BY they are sorted.
    async fn both(&self, script: &str) -> Vec<String> {
        let [local, distributed] = [rows(&self.contexts[0], script).await, rows(&self.contexts[1], script).await]
            .map(|rows| if script.contains(" ORDER BY 1") { rows } else { rows.into_iter().sorted().collect() });
        assert_eq!(distributed, local, "{script}");
        local
    }

    /// Of the table in each warehouse.
    fn file_names(&self, table: &str) -> [Vec<String>; 2] {
        ["local", "distributed"].map(|name| {
            let root = self.folder.path().join(name).join(table);
            let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
            let files = entries.filter(|entry| entry.file_type().is_file());
            files.map(|file| file.path().strip_prefix(&root).unwrap().display().to_string()).collect()
        })
    }

    async fn with_numbers(count: usize) -> Self {
        let twins = Self::new();
        let columns = "pos AS id, pos % 97 AS k, concat('some words and ', pos % 13) AS s, \
                       CASE pos % 5 WHEN 0 THEN NULL WHEN 1 THEN '' ELSE concat('p', pos % 5) END AS p";
        let source = format!("(SELECT posexplode(split(space({}), ' '))) numbered", count - 1);
        twins.both(&format!("CREATE TABLE numbers AS SELECT {columns} FROM {source}")).await;
        twins
    }
}

async fn rows(context: &SessionContext, script: &str) -> Vec<String> {
    let frame = context.hql(script).await.unwrap_or_else(|error| panic!("{script}: {error}"));
    let batches = frame.collect().await.unwrap_or_else(|error| panic!("{script}: {error}"));
    let row =
        |batch: &RecordBatch, row| batch.columns().iter().map(|it| array_value_to_string(it, row).unwrap()).join("|");
    batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |index| row(batch, index))).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn random_queries_give_the_local_answers() {
    let (twins, mut generator) = (Twins::new(), Generator::new(0));
    for (index, layout) in LAYOUTS.iter().enumerate() {
        let rows = generator.rows(12 + 10 * index);
        twins.both(&format!("CREATE TABLE t{index} {layout}; INSERT INTO t{index} VALUES {rows}")).await;
    }
    for seed in 0..60 {
        let settings = format!("SET hive.auto.convert.join={};", seed % 2 == 0);
        twins.both(&(settings + &Generator::new(seed).query())).await;
    }
    assert!(twins.cluster.tasks_done().iter().all(|tasks| *tasks > 100), "{:?}", twins.cluster.tasks_done());
}

#[tokio::test(flavor = "multi_thread")]
async fn each_kind_of_node_runs_in_many_tasks() {
    let twins = Twins::with_numbers(30_000).await;
    for query in [
        "SELECT id, s FROM numbers WHERE k = 5 ORDER BY 1 DESC",
        "SELECT id, s FROM numbers ORDER BY 1 LIMIT 7 OFFSET 20000",
        "SELECT count(*) FROM (SELECT * FROM numbers WHERE k > 3 LIMIT 12345) some_rows",
        "SELECT count(*) FROM numbers a, (SELECT 1 FROM numbers WHERE id < 3) b",
        "SELECT id DIV 2, max(s) FROM numbers GROUP BY id DIV 2",
        "SELECT k, p, count(*), sum(id), grouping__id FROM numbers GROUP BY k, p WITH CUBE",
        "SELECT p, count(DISTINCT k), count(DISTINCT s), percentile(id, 0.5), sort_array(collect_set(s)) FROM numbers GROUP BY p",
        "SELECT * FROM (SELECT k, id, rank() OVER (PARTITION BY k ORDER BY id DESC) r FROM numbers) w WHERE r <= 2",
        "SELECT * FROM (SELECT k, id, row_number() OVER (PARTITION BY k ORDER BY id) r FROM numbers) w WHERE r = 1",
        "SELECT id, sum(id) OVER (PARTITION BY p ORDER BY id ROWS 2 PRECEDING), lag(s) OVER (ORDER BY id) FROM numbers WHERE k = 1",
        "SELECT id, max(id) OVER (PARTITION BY k, p) FROM numbers WHERE k = 1",
        "SELECT word, count(*) FROM numbers LATERAL VIEW explode(split(s, ' ')) w AS word GROUP BY word",
        "SELECT count(*) FROM numbers WHERE id > (SELECT avg(id) FROM numbers WHERE k < (SELECT max(k) / 2 FROM numbers))",
        "SELECT k, count(*) FROM numbers GROUP BY k UNION ALL SELECT 1, 2 UNION ALL SELECT id % 7, max(id) FROM numbers GROUP BY id % 7",
        "SELECT k FROM numbers EXCEPT ALL SELECT k FROM numbers WHERE id > 150",
        "SELECT a.id, count(b.id) FROM (SELECT * FROM numbers WHERE id < 4) a LEFT JOIN numbers b ON b.id < a.id GROUP BY a.id",
        "SELECT count(*) FROM numbers WHERE id NOT IN (SELECT id * 2 FROM numbers)",
        "WITH c AS (SELECT k, sum(id) t FROM numbers GROUP BY k) SELECT a.k, b.k FROM c a JOIN c b ON a.t = b.t + 309",
        "SELECT count(*), sum(n) FROM (SELECT TRANSFORM (id) USING 'cat' AS n FROM (SELECT id FROM numbers CLUSTER BY id) c) t",
        "SELECT v, count(*) FROM (SELECT named_struct('a', array(s, p), 'm', map(k, s)) v FROM numbers) n GROUP BY v",
        "SELECT count(*) FROM numbers WHERE (k, p) IN ((1, 'p2'), (2, 'p3')) OR date_add('2020-01-01', k) + INTERVAL (k) DAY < '2020-01-09'",
    ] {
        assert!(!twins.both(query).await.is_empty(), "{query}");
        let plan = rows(&twins.contexts[1], &format!("EXPLAIN {query}")).await.join("\n");
        let mut reasons = plan.lines().filter(|line| line.contains("runs locally"));
        assert!(reasons.all(|line| line.ends_with("because it only finishes the result")), "{query}\n{plan}");
        assert!(plan.contains("tasks=3") || plan.contains("tasks=6"), "{query}\n{plan}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_keys_of_a_join_filter_a_scan_in_another_stage() {
    let twins = Twins::with_numbers(300_000).await;
    twins
        .both(
            "CREATE TABLE wanted AS SELECT id, k FROM numbers WHERE id % 1000 = 7; INSERT INTO wanted VALUES (NULL, 1)",
        )
        .await;
    for join in ["JOIN", "LEFT JOIN"] {
        let query =
            format!("SELECT * FROM wanted w {join} (SELECT id, count(*) FROM numbers GROUP BY id) n ON w.id = n.id");
        assert_eq!(twins.both(&query).await.len(), 300 + usize::from(join == "LEFT JOIN"));
        let plan = rows(&twins.contexts[1], &format!("EXPLAIN {query}")).await.join("\n");
        assert!(plan.contains("sieve0"), "{plan}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn many_writers_make_the_files_that_one_makes() {
    let twins = Twins::with_numbers(100_000).await;
    let all = "SELECT * FROM numbers";
    for (table, layout, rows) in [
        ("plain", "(id INT, k INT, s STRING, p STRING) STORED AS PARQUET", all),
        ("parted", "(id INT, k INT, s STRING) PARTITIONED BY (p STRING) STORED AS ORC", all),
        (
            "bucketed",
            "(id INT, k INT, s STRING) PARTITIONED BY (p STRING) CLUSTERED BY (k) SORTED BY (id) INTO 4 BUCKETS",
            all,
        ),
        ("ordered", "(id INT, k INT, s STRING, p STRING)", "SELECT * FROM numbers ORDER BY id DESC"),
        ("reduced", "(id INT, k INT, s STRING, p STRING)", "SELECT * FROM numbers DISTRIBUTE BY k % 4 SORT BY id"),
    ] {
        twins
            .both(&format!("SET mapreduce.job.reduces=5; CREATE TABLE {table} {layout}; INSERT INTO {table} {rows}"))
            .await;
        let [local, distributed] = twins.file_names(table);
        assert_eq!(distributed, local);
        for name in local.iter().filter(|_| !layout.contains("STORED AS")) {
            let read =
                |warehouse: &str| std::fs::read(twins.folder.path().join(warehouse).join(table).join(name)).unwrap();
            assert!(read("distributed") == read("local"), "{table}/{name}");
        }
        assert_eq!(twins.both(&format!("SELECT count(DISTINCT id), count(*) FROM {table}")).await, ["100000|100000"]);
    }
    twins.both("ANALYZE TABLE numbers COMPUTE STATISTICS FOR COLUMNS").await;
    for column in ["id", "k", "s"] {
        twins.both(&format!("DESCRIBE FORMATTED numbers {column}")).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn tasks_that_share_a_partition_keep_ids_and_statistics_right() {
    let twins = Twins::with_numbers(100_000).await;
    twins.both("SET hive.merge.smallfiles.avgsize=1; SET hive.merge.size.per.task=1").await;
    for (table, layout) in [("heap", ""), ("bucketed", "CLUSTERED BY (k) INTO 3 BUCKETS")] {
        let columns = "(key BIGINT DEFAULT surrogate_key(), id INT, s STRING, k INT) PARTITIONED BY (p STRING)";
        twins.both(&format!("CREATE TRANSACTIONAL TABLE {table} {columns} {layout} STORED AS ORC")).await;
        for change in [
            "INSERT INTO $ (id, s, k, p) SELECT id, s, k, p FROM numbers",
            "UPDATE $ SET s = upper(s) WHERE id % 3 = 0",
            "DELETE FROM $ WHERE id % 7 = 0",
            "MERGE INTO $ t USING numbers n ON t.id = n.id WHEN MATCHED AND n.k = 1 THEN DELETE \
             WHEN NOT MATCHED THEN INSERT (id, s, k, p) VALUES (n.id, 'again', n.k, n.p)",
            "ALTER TABLE $ PARTITION (p = 'p2') COMPACT 'minor'",
            "ALTER TABLE $ PARTITION (p = 'p3') COMPACT 'major'",
        ] {
            twins.both(&change.replace('$', table)).await;
            let check =
                "count(DISTINCT row__id) = count(*), count(DISTINCT key) = count(*), count(*), sum(hash(id, s))";
            let found = twins.both(&format!("SELECT {check} FROM {table} GROUP BY p")).await;
            assert!(found.len() == 4 && found.iter().all(|row| row.starts_with("true|true|")), "{change}: {found:?}");
        }
    }
    twins.both("CREATE TABLE a (id INT, k INT); CREATE TABLE b LIKE a").await;
    twins.both("FROM (SELECT id, k, rand() r FROM numbers) n INSERT INTO a SELECT id, k WHERE r < 0.5 INSERT INTO b SELECT id, k WHERE r >= 0.5").await;
    let halves =
        twins.both("SELECT count(*), count(DISTINCT id) FROM (SELECT id FROM a UNION ALL SELECT id FROM b) ab").await;
    assert_eq!(halves, ["100000|100000"]);
    twins.both("CREATE TABLE pieces AS SELECT * FROM numbers").await;
    let names = &twins.file_names("pieces")[1];
    assert!(names.len() >= 3 && names.iter().enumerate().all(|(at, name)| *name == format!("{at:06}_0")), "{names:?}");
    twins.both("DESCRIBE FORMATTED pieces k").await;
    twins.both("ALTER TABLE pieces CONCATENATE; SELECT count(*), sum(hash(*)) FROM pieces").await;
}
