"""Aggregates TPC-H's lineitem straight from delimited text, beside DuckDB's read_csv."""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import suite
from engines import hive, run_ours
from tpch import TABLES

COLUMNS = dict(column.split() for column in " ".join(TABLES["lineitem"].split()).split(", "))
QUERIES = {
    "count": "SELECT count(*) FROM lineitem",
    "filter and sum, 4 columns": """SELECT sum(l_extendedprice * l_discount) FROM lineitem
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
        AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
    "group and sum, 7 columns": """SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
        sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), count(*) FROM lineitem
        WHERE l_shipdate <= DATE '1998-09-02' GROUP BY l_returnflag, l_linestatus
        ORDER BY l_returnflag, l_linestatus""",
    "maxima, all 16 columns": f"SELECT {', '.join(f'max({name})' for name in COLUMNS)} FROM lineitem",
}


def duckdb_view(files: Path) -> duckdb.DuckDBPyConnection:
    """DuckDB is told the types, and that nothing is quoted, so that it does no more work than Hive's format needs."""
    connection = duckdb.connect()
    connection.execute(
        f"CREATE VIEW lineitem AS SELECT * FROM read_csv('{files}/*', delim='|', header=false, quote='', escape='', "
        f"auto_detect=false, columns={COLUMNS!r})"
    )
    return connection


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", default="1")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    files = suite.generate("tpch", options.scale) / "lineitem"
    peer = duckdb_view(files)
    print("| Query | Here (s) | DuckDB (s) | Same rows |\n|---|---|---|---|")
    all_same = True
    with tempfile.TemporaryDirectory() as scratch:
        layout = f"ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '{files}'"
        hive(Path(scratch), f"CREATE EXTERNAL TABLE lineitem ({TABLES['lineitem']}) {layout}")
        for name, sql in QUERIES.items():
            ours = run_ours(Path(scratch), "default", [sql], options.repeats)
            times = []
            for _ in range(options.repeats):
                started = time.perf_counter()
                rows = peer.execute(sql).fetchall()
                times.append(time.perf_counter() - started)
            same = ours.rows == [[str(value) for value in row] for row in rows]
            all_same &= same
            print(f"| {name} | {ours.seconds:.2f} | {min(times):.2f} | {'yes' if same else ours.error or 'no'} |")
    return 0 if all_same else 1


if __name__ == "__main__":
    sys.exit(main())
