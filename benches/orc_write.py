"""Writes TPC-H's lineitem as ORC: the size beside Apache Hive's, and the time beside Apache's C++ writer in pyarrow.

Our time includes reading the rows from Parquet, whereas pyarrow starts with them in memory. It writes on one thread
and we on all, so processor time is compared too.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow.orc
import pyarrow.parquet
import tpch
from engines import hive

APACHE_HIVE = Path(__file__).parent.parent / "tests/reference/hive"
CODECS = ["zlib", "zstd", "snappy", "none"]
KEY = [("l_orderkey", "ascending"), ("l_linenumber", "ascending")]


def best_times(work: Callable[[], object], repeats: int) -> tuple[float, float]:
    """The least elapsed seconds, and the least processor seconds of this process and its children."""
    runs = []
    for _ in range(repeats):
        elapsed, processor = time.perf_counter(), sum(os.times()[:4])
        work()
        runs.append((time.perf_counter() - elapsed, sum(os.times()[:4]) - processor))
    return min(run[0] for run in runs), min(run[1] for run in runs)


def megabytes(directory: Path) -> float:
    return sum(file.stat().st_size for file in directory.glob("[!._]*")) / 1e6


def script(source: Path, target: Path, codec: str) -> str:
    columns = tpch.TABLES["lineitem"]
    return f"""
        CREATE EXTERNAL TABLE IF NOT EXISTS source ({columns}) STORED AS PARQUET LOCATION '{source}';
        CREATE EXTERNAL TABLE IF NOT EXISTS {target.name} ({columns}) STORED AS ORC LOCATION '{target}'
        TBLPROPERTIES ('orc.compress'='{codec.upper()}');
        INSERT OVERWRITE TABLE {target.name} SELECT * FROM source;"""


def size_from_apache_hive(source: Path, scratch: Path, codec: str) -> float:
    target = scratch / f"apache_{codec}"
    settings = [f"hive.metastore.warehouse.dir={scratch}/apache", "hive.vectorized.execution.enabled=true"]
    flags = [word for setting in settings for word in ("--hiveconf", setting)]
    command = [str(APACHE_HIVE), *flags, "-S", "-e", script(source, target, codec)]
    subprocess.run(command, check=True, cwd=scratch, env=os.environ | {"HIVE_JAVA_OPTIONS": "-Xmx4g"})
    return megabytes(target)


def compare(source: Path, rows: pyarrow.Table, scratch: Path, codec: str, repeats: int) -> None:
    ours, theirs = scratch / f"ours_{codec}", scratch / f"pyarrow_{codec}"
    theirs.mkdir()
    hive_defaults = {"compression_block_size": 256 << 10, "dictionary_key_size_threshold": 0.8}
    compression = "uncompressed" if codec == "none" else codec
    writers = {
        ours: lambda: hive(scratch / "warehouse", script(source, ours, codec), ["hive.stats.column.autogather=false"]),
        theirs: lambda: pyarrow.orc.write_table(rows, theirs / "0", compression=compression, **hive_defaults),
    }
    for target, write in writers.items():
        elapsed, processor = best_times(write, repeats)
        print(f"{target.name:16}{megabytes(target):8.1f} MB{elapsed:8.2f} s{processor:8.2f} s of processor time")
    if not pyarrow.concat_tables(map(pyarrow.orc.read_table, ours.glob("[!._]*"))).sort_by(KEY).equals(rows):
        raise SystemExit(f"pyarrow reads other rows from {ours.name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", default="1")
    parser.add_argument("--codecs", nargs="+", choices=CODECS, default=CODECS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--hive", action="store_true", help="also have Apache Hive write the table, for its size")
    arguments = parser.parse_args()
    lineitem = tpch.warehouse(arguments.scale, ["parquet"]) / "parquet.db" / "lineitem"
    table = pyarrow.parquet.read_table(lineitem).sort_by(KEY)
    with tempfile.TemporaryDirectory() as directory:
        for name in arguments.codecs:
            compare(lineitem, table, Path(directory), name, arguments.repeats)
            if arguments.hive:
                print(f"{f'apache_{name}':16}{size_from_apache_hive(lineitem, Path(directory), name):8.1f} MB")
