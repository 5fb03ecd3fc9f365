"""Bucketed joins, everyday rewrites beside DuckDB, and tables of many partitions, on TPC-H's data."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

import suite
import tpch
from engines import BENCH_DIR, Run, hive, run_ours, run_peer

JOIN = """SELECT o_orderpriority, count(*), sum(l_extendedprice), max(o_totalprice)
          FROM {0}lineitem JOIN {0}orders ON l_orderkey = o_orderkey GROUP BY o_orderpriority ORDER BY 1"""
LATEST = """SELECT count(*), sum(l_extendedprice) FROM (
              SELECT l_extendedprice,
                     row_number() OVER (PARTITION BY l_orderkey ORDER BY l_shipdate DESC, l_linenumber) AS n
              FROM lineitem) numbered WHERE n = 1"""
WORKS = ["join", "latest", "text", "json", "partitions"]


def report(work: str, runs: dict[str, Run]) -> None:
    """Print a line for each run. All must succeed, with the same rows."""
    first = next(iter(runs.values()))
    for name, run in runs.items():
        if fault := run.error or suite.difference(first.rows, run.rows):
            sys.exit(f"{work}, {name}: {fault}")
        print(f"| {work} | {name} | {run.seconds:.3f} | {run.peak_mib:.0f} |", flush=True)


def bucketed_join(warehouse: Path, repeats: int) -> None:
    for table, key in [("lineitem", "l_orderkey"), ("orders", "o_orderkey")]:
        if not hive(warehouse, f"SHOW TABLES IN bucketed LIKE '{table}'")[0]:
            hive(
                warehouse,
                f"""CREATE TABLE bucketed.{table} ({tpch.TABLES[table]})
                    CLUSTERED BY ({key}) SORTED BY ({key}) INTO 32 BUCKETS STORED AS PARQUET;
                    INSERT INTO bucketed.{table} SELECT * FROM parquet.{table}""",
            )
    by_buckets = [JOIN.format("bucketed.")]
    runs = {
        "unbucketed": run_ours(warehouse, "parquet", [JOIN.format("")], repeats),
        "bucketed": run_ours(warehouse, "parquet", by_buckets, repeats),
        "bucketed, no merge": run_ours(
            warehouse, "parquet", by_buckets, repeats, ["hive.auto.convert.sortmerge.join=false"]
        ),
    }
    report("lineitem joined to orders", runs)


def latest_row(warehouse: Path, repeats: int) -> None:
    ours = run_ours(warehouse, "parquet", [LATEST], repeats)
    report(
        "latest row per key", {"ours": ours, "DuckDB": run_peer("duckdb", warehouse / "parquet.db", [LATEST], repeats)}
    )


def text_to_parquet(warehouse: Path, scratch: Path, repeats: int) -> None:
    columns = [column.split(None, 1) for column in " ".join(tpch.TABLES["lineitem"].split()).split(", ")]
    types = ", ".join(f"'{name}': '{kind}'" for name, kind in [*columns, ["after_last_bar", "STRING"]])
    text = warehouse.with_name("text") / "lineitem"
    copy = f"""COPY (SELECT * EXCLUDE (after_last_bar), year(l_shipdate) AS shipped
                     FROM read_csv('{text}/*', delim='|', header=false, quote='', escape='', columns={{{types}}}))
               TO '{scratch}/copy' (FORMAT PARQUET, PARTITION_BY (shipped), OVERWRITE)"""
    create = """CREATE TEMPORARY TABLE by_year PARTITIONED BY (shipped) STORED AS PARQUET
                AS SELECT *, year(l_shipdate) AS shipped FROM lineitem"""
    ours = run_ours(warehouse, "text", [create, "DROP TABLE by_year"], repeats)
    theirs = run_peer("duckdb", warehouse / "parquet.db", [copy], repeats)
    theirs.rows = []  # COPY returns its count
    report("text to partitioned Parquet", {"ours": ours, "DuckDB": theirs})


def json_arrays(warehouse: Path, scratch: Path, repeats: int) -> None:
    hive(
        warehouse,
        f"""DROP TABLE IF EXISTS bucketed.remarks;
            CREATE EXTERNAL TABLE bucketed.remarks (customer BIGINT, words ARRAY<STRING>) STORED AS JSONFILE
            LOCATION '{scratch}/json';
            INSERT INTO bucketed.remarks SELECT o_custkey, split(o_comment, ' ') FROM parquet.orders""",
    )
    ours = """SELECT count(*), sum(size(used)) FROM (SELECT collect_set(word) AS used
              FROM remarks LATERAL VIEW explode(words) w AS word GROUP BY customer) vocabularies"""
    theirs = f"""SELECT count(*), sum(len(used)) FROM (SELECT list(DISTINCT word) AS used FROM (
                 SELECT customer, unnest(words) AS word FROM read_json('{scratch}/json/0*', format='newline_delimited',
                 columns={{'customer': 'BIGINT', 'words': 'VARCHAR[]'}})) GROUP BY customer)"""
    runs = {
        "ours": run_ours(warehouse, "bucketed", [ours], repeats),
        "DuckDB": run_peer("duckdb", warehouse / "parquet.db", [theirs], repeats),
    }
    report("JSON with explode and collect_set", runs)


def many_partitions(scratch: Path, count: int, repeats: int) -> None:
    warehouse = scratch / f"partitions-{count}"
    hive(warehouse, "CREATE TABLE t (n INT) PARTITIONED BY (p INT)")
    insert = f"INSERT INTO t SELECT n, n FROM (SELECT posexplode(split(space({count - 1}), ' ')) AS (n, blank)) numbers"
    limits = [f"hive.exec.max.dynamic.partitions={count}", f"hive.exec.max.created.files={count}"]
    report(f"{count} partitions", {"dynamic insert": run_ours(warehouse, "default", [insert], 1, limits)})
    for name, sql in [("query on one", "SELECT n FROM t WHERE p = 50"), ("SHOW PARTITIONS", "SHOW PARTITIONS t")]:
        report(f"{count} partitions", {name: run_ours(warehouse, "default", [sql], repeats)})
    hive(warehouse, f"CREATE EXTERNAL TABLE found (n INT) PARTITIONED BY (p INT) LOCATION '{warehouse}/t'")
    report(f"{count} partitions", {"MSCK": run_ours(warehouse, "default", ["MSCK REPAIR TABLE found"], 1)})
    if int(hive(warehouse, "SELECT count(DISTINCT p) FROM found WHERE n = p")[0]) != count:
        sys.exit(f"{count} partitions: some are missing")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", default="1")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--partitions", type=int, nargs="*", default=[100, 10_000, 100_000])
    parser.add_argument("--only", nargs="+", choices=WORKS, default=WORKS)
    options = parser.parse_args()
    warehouse = tpch.warehouse(options.scale, ["parquet"])
    hive(warehouse, "CREATE DATABASE IF NOT EXISTS bucketed")
    print("| Work | Run | Seconds | Peak MiB |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory(dir=BENCH_DIR) as scratch:
        if "join" in options.only:
            bucketed_join(warehouse, options.repeats)
        if "latest" in options.only:
            latest_row(warehouse, options.repeats)
        if "text" in options.only:
            text_to_parquet(warehouse, Path(scratch), options.repeats)
        if "json" in options.only:
            json_arrays(warehouse, Path(scratch), options.repeats)
        for count in options.partitions if "partitions" in options.only else []:
            many_partitions(Path(scratch), count, options.repeats)
    return 0


if __name__ == "__main__":
    sys.exit(main())
