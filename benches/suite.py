"""What TPC-H and TPC-DS share: making the tables, checking the answers and printing the ratios."""

from __future__ import annotations

import argparse
import math
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from engines import BENCH_DIR, PEERS, READ_HIVEQL, Rows, Run, hive, run_ours, run_peer

# As by Hive's defaults, Parquet is uncompressed and ORC uses ZLIB.
FORMATS = {
    "text": "TEXTFILE",
    "orc": "ORC",
    "plain_orc": "ORC TBLPROPERTIES ('orc.compress'='NONE')",
    "parquet": "PARQUET",
}


@dataclass
class Query:
    name: str
    hiveql: list[str]
    standard_sql: list[str]
    answer: Rows | None = None  # without one, DuckDB's is taken


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", default="1")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=["parquet"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["duckdb", "datafusion"])
    parser.add_argument("--only", nargs="+", metavar="QUERY")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for our runs")
    return parser


def generate(benchmark: str, scale: str) -> Path:
    """Return a directory that holds a directory of delimited text for each table."""
    text = BENCH_DIR / f"{benchmark}-{scale}" / "text"
    if not text.exists():
        partial = text.with_suffix(".partial")
        subprocess.run(["tpcgen-cli", benchmark, "-s", scale, "--parts=1", f"--output-dir={partial}"], check=True)
        partial.rename(text)
    return text


def load(text: Path, ddl: str, formats: Iterable[str]) -> Path:
    """Return a warehouse with a database for each format. `ddl` declares the tables over `${LOCATION}`."""
    warehouse = text.with_name("warehouse")
    databases = hive(warehouse, "SHOW DATABASES")[0].split()
    for name in ["text", *formats]:
        if name not in databases:
            script = ddl.replace("${LOCATION}", str(text)).replace("${DB}", name)
            if name != "text":
                tables = hive(warehouse, "SHOW TABLES IN text")[0].split()
                script = "".join(
                    f"CREATE TABLE {t} STORED AS {FORMATS[name]} AS SELECT * FROM text.{t};" for t in tables
                )
            hive(warehouse, f"CREATE DATABASE {name}; USE {name}; {script}")
            databases.append(name)
    return warehouse


def same_value(expected: str, actual: str) -> bool:
    """Numbers agree to the coarser of the two last digits, since engines give quotients different scales."""
    try:
        left, right = float(expected), float(actual)
    except ValueError:
        return expected.strip() == actual.strip()
    digits = [
        len(text.strip().partition(".")[2]) for text in (expected, actual) if "." in text and "e" not in text.lower()
    ]
    return math.isclose(left, right, rel_tol=1e-9, abs_tol=10 ** -max(min(digits, default=9), 2))


def difference(expected: Rows, actual: Rows) -> str:
    """Rows that tie in the query's order may come in either, so a row may match one at another place."""
    if len(expected) != len(actual):
        return f"expected {len(expected)} rows, got {len(actual)}"

    def same(left: list[str], right: list[str]) -> bool:
        return len(left) == len(right) and all(map(same_value, left, right))

    misplaced = [(want, got) for want, got in zip(expected, actual) if not same(want, got)]
    unused = [got for _, got in misplaced]
    for want, got in misplaced:
        match = next((row for row in unused if same(want, row)), None)
        if match is None:
            return f"expected {want}, got {got}"
        unused.remove(match)
    return ""


def compare(warehouse: Path, queries: list[Query], options: argparse.Namespace) -> int:
    """Print a line for each query and the totals. Return the number of wrong answers."""
    table: dict[str, dict[str, Run]] = {}
    wrong = 0
    print("query", *options.formats, *options.peers, sep="\t")
    for query in (q for q in queries if not options.only or q.name in options.only):
        ours = {name: run_ours(warehouse, name, query.hiveql, options.repeats, options.set) for name in options.formats}
        peers = {
            name: run_peer(
                name,
                warehouse / "parquet.db",
                query.hiveql if name in READ_HIVEQL else query.standard_sql,
                options.repeats,
            )
            for name in options.peers
        }
        runs = ours | peers
        print(
            query.name,
            *("failed" if run.error else f"{run.seconds:.3f}" for run in runs.values()),
            sep="\t",
            flush=True,
        )
        judge = Run(query.answer) if query.answer is not None else peers.get("duckdb", Run(error="DuckDB did not run"))
        for name, run in ours.items():
            if fault := run.error or (judge.error and f"unchecked: {judge.error}") or difference(judge.rows, run.rows):
                wrong += 1
                print(f"  WRONG from {name}: {fault[:600]}")
        table[query.name] = runs
    print_totals(table, options.peers)
    print(f"{len(table) * len(options.formats) - wrong} right, {wrong} wrong or unchecked")
    return wrong


def print_totals(table: dict[str, dict[str, Run]], peers: list[str]) -> None:
    complete = [runs for runs in table.values() if not any(run.error for run in runs.values())]
    totals = {name: sum(runs[name].seconds for runs in complete) for name in (complete or [{}])[0]}
    print(f"totals of the {len(complete)} queries that every engine ran:")
    for name, seconds in totals.items():
        ratios = "".join(
            f", {seconds / totals[peer]:.2f}x {peer}" for peer in totals if peer != name and peer in [*peers, "parquet"]
        )
        print(f"  {name}: {seconds:.2f} s{ratios}, peak {max(runs[name].peak_mib for runs in complete):.0f} MiB")
    for peer in peers if "parquet" in totals else []:
        ran = ((name, runs) for name, runs in table.items() if runs in complete)
        ratio, worst = max((runs["parquet"].seconds / runs[peer].seconds, name) for name, runs in ran)
        print(f"  worst query from parquet beside {peer}: {worst}, {ratio:.2f}x")
