#!/usr/bin/env python3
"""Times HiveServer2 through Hive's JDBC driver: HIVE=target/release/hive benches/server.py

A million rows are fetched from our server and from Apache Hive's. Then 64 clients use ours at once, in
several rounds, after each of which its memory is read.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/interop/clients"))

from servers import Server, apache_server, jdbc_program, our_server  # noqa: E402

ROWS, SAMPLE_ROWS, CLIENTS, STATEMENTS, ROUNDS = 1_000_000, 10_000, 64, 10, 4


def write_tables(folder: Path) -> str:
    """Writes the files, and gives the statements that make tables of them."""
    statements = []
    for table, count in [("trips", ROWS), ("sample", SAMPLE_ROWS)]:
        (folder / table).mkdir()
        lines = (f"{n},port {n % 100},{n * 0.37:.2f},{n % 5000 / 100},2024-01-{n % 28 + 1:02}\n" for n in range(count))
        (folder / table / "rows").write_text("".join(lines))
        statements.append(
            f"CREATE EXTERNAL TABLE {table} (id bigint, port string, miles double, fare decimal(9,2), sailed date)"
            f" ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{folder / table}'"
        )
    return ";".join(statements)


def resident_mib(server: Server) -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])) // 1024


def main(folder: Path) -> None:
    os.environ.setdefault("HIVE_JAVA_OPTIONS", "-Xmx4g")
    clients, create = jdbc_program(Path(__file__).with_name("Clients.java"), folder), write_tables(folder)
    clients.remove("-XX:TieredStopAtLevel=1")

    def seconds(task: str, server: Server, *details: object) -> float:
        output = subprocess.check_output([*clients, task, server.url(), *map(str, details)], text=True)
        return float(output.split()[-1])

    def fetch(name: str, server: Server) -> None:
        taken = seconds("fetch", server, create)
        print(f"{name}: {ROWS:,} rows in {taken:.2f} s, {resident_mib(server)} MiB", flush=True)

    for name in ["ours", "apache"]:
        (folder / name).mkdir()
    with our_server(folder / "ours", {"hive.server2.allow.paths": folder}) as server:
        fetch("datafusion-hive", server)
        for _ in range(ROUNDS):
            rate = CLIENTS * STATEMENTS / seconds("crowd", server, CLIENTS, STATEMENTS)
            print(f"{CLIENTS} clients: {rate:.0f} statements/s, {resident_mib(server)} MiB", flush=True)
    with apache_server(folder / "apache") as server:
        fetch("Apache Hive", server)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
