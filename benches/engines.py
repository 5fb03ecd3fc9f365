"""Runs a query here and on the peers. Each query gets a process of its own, whose peak memory is measured."""

from __future__ import annotations

import multiprocessing
import os
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HIVE = os.environ.get("HIVE", "hive")
BENCH_DIR = Path(os.environ.get("BENCH_DIR", "target/bench")).resolve()

Rows = list[list[str]]


@dataclass
class Run:
    rows: Rows = field(default_factory=list)
    seconds: float = 0.0  # the best of the repeats
    peak_mib: float = 0.0
    error: str = ""


def hive(warehouse: Path, script: str, settings: Sequence[str] = ()) -> tuple[str, str, float]:
    """Return the standard output, standard error and peak MiB of a script, which must succeed."""
    flags = [
        word for setting in (f"hive.metastore.warehouse.dir={warehouse}", *settings) for word in ("--hiveconf", setting)
    ]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        process = subprocess.Popen([HIVE, *flags, "-e", script], stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        out.seek(0)
        err.seek(0)
        if status:
            raise RuntimeError(err.read()[-600:] or f"status {status}")
        return out.read(), err.read(), usage.ru_maxrss / 1024


def run_ours(warehouse: Path, database: str, statements: list[str], repeats: int, settings: Sequence[str] = ()) -> Run:
    try:
        out, err, peak = hive(warehouse, ";\n".join([f"USE {database}", *statements * repeats]), settings)
    except RuntimeError as error:
        return Run(error=str(error))
    times = [float(seconds) for seconds in re.findall(r"^Time taken: ([\d.]+)", err, re.M)][1:]
    best = min(sum(times[at : at + len(statements)]) for at in range(0, len(times), len(statements)))
    lines = out.splitlines()
    return Run([line.split("\t") for line in lines[: len(lines) // repeats]], best, peak)


def duckdb_session(tables: dict[str, list[str]]) -> Callable[[str], list[Any]]:
    import duckdb

    connection = duckdb.connect(config={"default_null_order": "nulls_last_on_asc_first_on_desc"})
    for name, files in tables.items():
        connection.read_parquet(files).create_view(name)
    return lambda sql: connection.execute(sql).fetchall()


def datafusion_session(tables: dict[str, list[str]]) -> Callable[[str], list[Any]]:
    import datafusion

    context = datafusion.SessionContext()
    for name, files in tables.items():
        context.register_parquet(name, str(Path(files[0]).parent), file_extension="")

    def rows(sql: str) -> list[Any]:
        batches = context.sql(sql).collect()
        return [row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns))]

    return rows


PEERS = {"duckdb": duckdb_session, "datafusion": datafusion_session}


def run_peer(peer: str, database: Path, statements: list[str], repeats: int) -> Run:
    """Run on the Parquet files of the tables in the directory `database`."""
    tables = {table.name: sorted(map(str, table.glob("[!._]*"))) for table in database.glob("[!._]*")}
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(measure_peer, peer, tables, statements, repeats).result()
        except Exception as error:
            return Run(error=str(error))


def measure_peer(peer: str, tables: dict[str, list[str]], statements: list[str], repeats: int) -> Run:
    execute = PEERS[peer](tables)
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        results = [execute(sql) for sql in statements]
        times.append(time.perf_counter() - started)
    rows = [["NULL" if value is None else str(value) for value in row] for result in results for row in result]
    return Run(rows, min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
