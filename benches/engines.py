"""Runs a query here and on the peers. Each query gets a process of its own, whose peak memory is measured."""

from __future__ import annotations

import multiprocessing
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HIVE = os.environ.get("HIVE", "hive")
APACHE_HIVE = str(Path(__file__).resolve().parent.parent / "tests/reference/hive")
BENCH_DIR = Path(os.environ.get("BENCH_DIR", "target/bench")).resolve()

Rows = list[list[str]]


@dataclass
class Run:
    rows: Rows = field(default_factory=list)
    seconds: float = 0.0  # the best of the repeats
    peak_mib: float = 0.0
    error: str = ""


def hive(warehouse: Path, script: str, settings: Sequence[str] = (), command: str = HIVE) -> tuple[str, str, float]:
    """Return the standard output, standard error and peak MiB of a script, which must succeed."""
    flags = [
        word for setting in (f"hive.metastore.warehouse.dir={warehouse}", *settings) for word in ("--hiveconf", setting)
    ]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        process = subprocess.Popen([command, *flags, "-e", script], stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        out.seek(0)
        err.seek(0)
        if status:
            raise RuntimeError(err.read()[-600:] or f"status {status}")
        return out.read(), err.read(), usage.ru_maxrss / 1024


def run_ours(
    warehouse: Path,
    database: str,
    statements: list[str],
    repeats: int,
    settings: Sequence[str] = (),
    command: str = HIVE,
) -> Run:
    try:
        out, err, peak = hive(warehouse, ";\n".join([f"USE {database}", *statements * repeats]), settings, command)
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


def spark_session(tables: dict[str, list[str]]) -> Callable[[str], list[Any]]:
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.memory": "12g",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": os.cpu_count(),
        "spark.sql.ansi.enabled": False,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "ERROR",
    }
    session = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    for name, files in tables.items():
        session.read.parquet(*files).createOrReplaceTempView(name)
    return lambda sql: session.sql(re.sub(r"(?i)create view", "create or replace temporary view", sql)).collect()


SESSIONS = {"duckdb": duckdb_session, "datafusion": datafusion_session, "spark": spark_session}
PEERS = [*SESSIONS, "hive"]
READ_HIVEQL = {"spark", "hive"}


def run_peer(peer: str, database: Path, statements: list[str], repeats: int) -> Run:
    """Run on the Parquet files of the tables in the directory `database`."""
    if peer == "hive":
        return run_apache_hive(database, statements, repeats)
    tables = {table.name: sorted(map(str, table.glob("[!._]*"))) for table in database.glob("[!._]*")}
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(measure_peer, peer, tables, statements, repeats).result()
        except Exception as error:
            return Run(error=str(error))


def run_apache_hive(database: Path, statements: list[str], repeats: int) -> Run:
    """The tables are declared over the same files, and analyzed, at the first use."""
    os.environ.setdefault("HIVE_JAVA_OPTIONS", "-Xmx12g")
    warehouse = database.parent.with_name("apache-hive")
    declared = warehouse / "declared"
    if not declared.exists():
        script = ""
        for table in database.glob("[!._]*"):
            described = hive(database.parent, f"DESCRIBE {database.stem}.{table.name}")[0].splitlines()
            columns = ", ".join(" ".join(line.split()[:2]) for line in described)
            script += f"""CREATE EXTERNAL TABLE IF NOT EXISTS {table.name} ({columns}) STORED AS PARQUET
                          LOCATION '{table}'; ANALYZE TABLE {table.name} COMPUTE STATISTICS FOR COLUMNS;"""
        hive(warehouse, script, command=APACHE_HIVE)
        declared.touch()
    return run_ours(warehouse, "default", statements, repeats, ["hive.vectorized.execution.enabled=true"], APACHE_HIVE)


def measure_peer(peer: str, tables: dict[str, list[str]], statements: list[str], repeats: int) -> Run:
    execute = SESSIONS[peer](tables)
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        results = [execute(sql) for sql in statements]
        times.append(time.perf_counter() - started)
    rows = [["NULL" if value is None else str(value) for value in row] for result in results for row in result]
    return Run(rows, min(times), peak_mib_with_children())


def peak_mib_with_children() -> float:
    """Spark's JVM is a child that is still running."""
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return peak_mib_of(os.getpid(), *map(int, children))


def peak_mib_of(*processes: int) -> float:
    statuses = "".join(Path(f"/proc/{process}/status").read_text() for process in processes)
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) / 1024
