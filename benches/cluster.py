"""TPC-H on one and two executors of one core each, beside the local engine; and the cost of a file and of a block."""

from __future__ import annotations

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import suite
import tpch
from engines import HIVE, Run, hive, peak_mib_of, run_ours


@contextmanager
def service(name: str, *flags: str) -> Iterator[tuple[str, int]]:
    """Yield the address at which the service listens, and its process id."""
    with subprocess.Popen([HIVE, "-S", "--service", name, *flags], stderr=subprocess.PIPE, text=True) as run:
        try:
            assert run.stderr
            line = run.stderr.readline()
            if not (address := re.match(r"Listening at ([\d.:]+)", line)):
                raise RuntimeError(f"the {name} did not start: {line}")
            yield address[1], run.pid
        finally:
            run.terminate()


@contextmanager
def cluster(executors: int) -> Iterator[tuple[list[str], int]]:
    """Yield the settings that send statements to it, and the scheduler's process id. Each executor has its own core."""
    with ExitStack() as running:
        address, pid = running.enter_context(service("scheduler", "--hiveconf", "hive.ballista.scheduler=127.0.0.1:0"))
        scheduler = f"hive.ballista.scheduler={address}"
        for core in sorted(os.sched_getaffinity(0))[:executors]:
            with on_core(core):
                running.enter_context(service("executor", "--port", "0", "--hiveconf", scheduler))
        yield [scheduler, "hive.execution.engine=ballista"], pid


@contextmanager
def on_core(core: int) -> Iterator[None]:
    """Hold the processes that start meanwhile to that core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def shuffled_bytes(warehouse: Path, database: str, query: suite.Query, settings: list[str]) -> int:
    explained = [f"EXPLAIN ANALYZE {s}" if s.split()[0].lower() == "select" else s for s in query.hiveql]
    plans = hive(warehouse, ";\n".join([f"USE {database}", *explained]), settings)[0]
    return sum(int(size) for _, size in set(re.findall(r"Stage (\d+):.*shuffled_bytes=(\d+)", plans)))


def compare(options: argparse.Namespace) -> int:
    """Print a line for each query and the totals. Return the number of wrong answers."""
    warehouse, wrong, moved = tpch.warehouse(options.scale, [options.format]), 0, 0
    with cluster(1) as (one, _), cluster(2) as (two, _):
        # Left to itself, one core plans a single task and shuffles nothing.
        engines = {"local": [], "one": one, "one, in two tasks": [*one, "hive.ballista.parallelism=2"], "two": two}
        totals = dict.fromkeys([*engines, "local, one core"], 0.0)
        print("query", *totals, "MB shuffled by two", sep="\t")
        for query in (q for q in tpch.queries(options.scale) if not options.only or q.name in options.only):
            runs: dict[str, Run] = {
                name: run_ours(warehouse, options.format, query.hiveql, options.repeats, settings)
                for name, settings in engines.items()
            }
            with on_core(min(os.sched_getaffinity(0))):
                runs["local, one core"] = run_ours(warehouse, options.format, query.hiveql, options.repeats)
            shuffled = shuffled_bytes(warehouse, options.format, query, two)
            moved += shuffled
            print(query.name, *(f"{run.seconds:.3f}" for run in runs.values()), f"{shuffled / 1e6:.2f}", sep="\t")
            for name, run in runs.items():
                totals[name] += run.seconds
                if fault := run.error or suite.difference(query.answer or runs["local"].rows, run.rows):
                    wrong += 1
                    print(f"  WRONG from {name}: {fault[:600]}")
    stored = sum(file.stat().st_size for file in (warehouse / f"{options.format}.db").glob("*/[!._]*"))
    print("total", *(f"{seconds:.3f}" for seconds in totals.values()), f"{moved / 1e6:.0f}", sep="\t")
    print(f"two executors take {totals['two'] / totals['local']:.2f}x the local time,", end=" ")
    speedups = (f"{totals[name] / totals['two']:.2f}x as fast as {name}" for name in engines if name.startswith("one"))
    print(f"and are {', and '.join(speedups)}; the tables have {stored / 1e6:.0f} MB")
    print(f"the local engine is {totals['local, one core'] / totals['local']:.2f}x as fast as on one core")
    return wrong


def cost_of(warehouse: Path, statement: str, settings: list[str]) -> tuple[float, float, float]:
    """Return the seconds, and the coordinator's seconds of processor time and peak MiB."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    peak = hive(warehouse, statement, settings)[2]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak


def file_costs(files: int) -> None:
    """The difference between many files and a tenth as many leaves out what every statement costs."""
    with tempfile.TemporaryDirectory() as scratch, cluster(2) as (settings, _):
        warehouse, costs = Path(scratch), []
        for count in (files // 10, files):
            hive(warehouse, f"CREATE TABLE t{count} (x INT) PARTITIONED BY (p INT) CLUSTERED BY (x) INTO 10 BUCKETS")
            rows = f"SELECT pos % 100, pos DIV 100 FROM (SELECT posexplode(split(space({count * 10 - 1}), ' '))) rows_"
            limits = [f"hive.exec.max.dynamic.partitions={count}", f"hive.exec.max.created.files={count}"]
            write = cost_of(warehouse, f"INSERT INTO t{count} {rows}", settings + limits)
            written = len(list((warehouse / f"t{count}").glob("*/[!._]*")))
            costs.append((written, write, cost_of(warehouse, f"SELECT sum(x) FROM t{count}", settings)))
    (few, *small), (many, *large) = costs
    for verb, less, more in zip(("written", "read"), small, large):
        wall, processor, memory = ((b - a) / (many - few) for a, b in zip(less, more))
        print(f"each of {many} files {verb}: {wall * 1e6:.0f} us in all;", end=" ")
        print(f"the coordinator takes {processor * 1e6:.0f} us of processor time and {memory * 1024:.1f} KiB")


def block_costs(options: argparse.Namespace) -> None:
    """Plan for the cores of a large cluster. There are enough groups that nearly every block has rows."""
    prices = f"SELECT max(o_totalprice) price FROM {options.format}.orders GROUP BY o_orderkey DIV 1"
    query = f"SELECT count(*) FROM (SELECT price FROM ({prices}) prices GROUP BY price) groups_"
    warehouse = tpch.warehouse(options.scale, [options.format])
    with cluster(2) as (settings, scheduler):
        settings.append(f"hive.ballista.parallelism={options.tasks}")
        stages = re.findall(r"tasks=(\d+), shares=(\d+)", hive(warehouse, f"EXPLAIN {query}", settings)[0])
        blocks = sum(int(tasks) * int(shares) for tasks, shares in stages)
        seconds = cost_of(warehouse, query, settings)[0]
        ticks = sum(map(int, Path(f"/proc/{scheduler}/stat").read_text().split()[13:15]))
        peak_kib = peak_mib_of(scheduler) * 1024
    print(f"each of {blocks} blocks between {options.tasks} tasks: {seconds / blocks * 1e6:.0f} us in all;", end=" ")
    processor = ticks / os.sysconf("SC_CLK_TCK") / blocks
    print(f"the scheduler takes {processor * 1e6:.0f} us of processor time and {peak_kib / blocks:.1f} KiB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", default="1")
    parser.add_argument("--format", choices=suite.FORMATS, default="parquet")
    parser.add_argument("--only", nargs="+", metavar="QUERY")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--files", type=int, default=50_000, help="for the cost of a file, in partitions of ten; or 0")
    parser.add_argument("--tasks", type=int, default=800, help="in a stage, for the cost of a shuffled block; or 0")
    options = parser.parse_args()
    wrong = compare(options)
    if options.files:
        file_costs(options.files)
    if options.tasks:
        block_costs(options)
    return min(1, wrong)


if __name__ == "__main__":
    sys.exit(main())
