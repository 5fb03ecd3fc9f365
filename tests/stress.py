#!/usr/bin/env python3
"""Kills `hive` processes at random moments of their writes, with readers running, and checks what is left.

Every statement has a number, and its writer prints that number once it is done. A printed statement must have taken
effect exactly once, the one that was interrupted entirely or not at all, and no other at all.
"""

from __future__ import annotations

import argparse
import itertools
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SEED_ROWS = 12
STATEMENTS_PER_WRITER = 12
KILLS_PER_CHECK = 25
KILLS_PER_WAREHOUSE = 250

SETUP = f"""
CREATE TABLE seed (n INT, p INT);
INSERT INTO seed VALUES {", ".join(f"({n}, {n % 4})" for n in range(SEED_ROWS))};
CREATE TABLE plain (id INT, n INT);
CREATE TABLE parted (id INT, n INT) PARTITIONED BY (p INT) STORED AS PARQUET;
CREATE TRANSACTIONAL TABLE acid (id INT, n INT) STORED AS ORC;
CREATE TABLE loaded (id INT);
CREATE TABLE history (ids STRING, n INT) PARTITIONED BY (p INT) STORED AS ORC;
INSERT INTO history SELECT '0', n, p FROM seed;
CREATE TRANSACTIONAL TABLE updated (ids STRING, n INT) STORED AS ORC;
INSERT INTO updated SELECT '0', n FROM seed;
"""

# In `history` and `updated`, every row lists the statements that have rewritten it.
WRITES = {
    "insert": """FROM seed INSERT INTO plain SELECT {id}, n INSERT INTO parted PARTITION (p) SELECT {id}, n, p
                 INSERT INTO acid SELECT {id}, n""",
    "overwrite": "INSERT OVERWRITE TABLE history PARTITION (p) SELECT concat(ids, ' {id}'), n, p FROM history",
    "update": "UPDATE updated SET ids = concat(ids, ' {id}')",
    "load": "LOAD DATA INPATH '{inbox}/{id}' INTO TABLE loaded",
    "create": "CREATE TABLE made_{id} AS SELECT * FROM seed",
    "rename": "ALTER TABLE made_{id} RENAME TO renamed_{id}",
    "drop": "DROP TABLE renamed_{id}",
    "concatenate": "ALTER TABLE plain CONCATENATE",
    "minor": "ALTER TABLE acid COMPACT 'minor'",
    "major": "ALTER TABLE updated COMPACT 'major'",
}
CHOICES = [["insert"], ["overwrite"]] * 2 + [["create", "rename", "drop"]]
CHOICES += [[kind] for kind in ("update", "load", "concatenate", "minor", "major")]

# One snapshot of everything: the rows of each insert by table, and each version of the rewritten tables.
SNAPSHOT = """
SELECT 'plain', CAST(id AS STRING), count(*), count(DISTINCT n) FROM plain GROUP BY id
UNION ALL SELECT 'parted', CAST(id AS STRING), count(*), count(DISTINCT n) FROM parted GROUP BY id
UNION ALL SELECT 'acid', CAST(id AS STRING), count(*), count(DISTINCT n) FROM acid GROUP BY id
UNION ALL SELECT 'overwrite', ids, count(*), count(DISTINCT n) FROM history GROUP BY ids
UNION ALL SELECT 'update', ids, count(*), count(DISTINCT n) FROM updated GROUP BY ids
"""


class Broken(Exception):
    pass


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise Broken(problem)


@dataclass(frozen=True)
class Statement:
    kind: str
    id: int


class Warehouse:
    def __init__(self, hive: list[str], scratch: Path, under: str | None) -> None:
        self.scratch, self.top = scratch, f"{under}/{scratch.name}" if under else str(scratch)
        self.root, self.inbox = f"{self.top}/warehouse", f"{self.top}/inbox"
        self.command = [*hive, "--hiveconf", f"hive.metastore.warehouse.dir={self.root}", "-S", "-e"]
        self.numbers = itertools.count(1)
        self.done: set[Statement] = set()
        self.interrupted: set[Statement] = set()
        self.query(f"dfs -mkdir -p {self.inbox}; {SETUP}")

    def query(self, script: str) -> list[list[str]]:
        result = subprocess.run([*self.command, script], capture_output=True, text=True, timeout=300)
        require(result.returncode == 0, f"{script}\n{result.stderr}")
        return [line.split("\t") for line in result.stdout.splitlines()]

    def plan(self, rng: random.Random) -> list[Statement]:
        statements: list[Statement] = []
        while len(statements) < STATEMENTS_PER_WRITER:
            number = next(self.numbers)
            statements += [Statement(kind, number) for kind in rng.choice(CHOICES)]
        return statements

    def fill_inbox(self, statements: list[Statement]) -> str:
        """Give the commands that put the files of the loads in place."""
        files = [self.scratch / str(statement.id) for statement in statements if statement.kind == "load"]
        for file in files:
            file.write_text(f"{file.name}\n")
        return "".join(f"dfs -put {file} {self.inbox};" for file in files)

    def names_in(self, directory: str) -> set[str]:
        return {path.rpartition("/")[2] for (path,) in self.query(f"dfs -ls -C {directory}")}

    def kill_a_writer(self, seed: int) -> str:
        """Kill a writer within as long again as its first statement took. Return the kind that was interrupted."""
        rng = random.Random(seed)
        while True:
            statements = self.plan(rng)
            texts = (WRITES[each.kind].format(id=each.id, inbox=self.inbox) for each in statements)
            script = f"{self.fill_inbox(statements)} SELECT 0;" + "".join(
                f"{text}; SELECT {at};" for at, text in enumerate(texts, 1)
            )
            pipe = subprocess.PIPE
            with subprocess.Popen([*self.command, script], stdout=pipe, stderr=pipe, text=True) as process:
                assert process.stdout and process.stderr
                process.stdout.readline()
                started = time.monotonic()
                printed = process.stdout.readline()
                time.sleep(rng.uniform(0, 2 * (time.monotonic() - started)))
                process.kill()
                count, errors = len((printed + process.stdout.read()).split()), process.stderr.read()
            require(process.returncode in (0, -signal.SIGKILL) and "FAILED" not in errors, f"a writer failed: {errors}")
            self.done.update(statements[:count])
            if count < len(statements):
                self.interrupted.add(statements[count])
                return statements[count].kind

    def read(self) -> dict[str, list[int]]:
        """Check that one snapshot holds only whole statements, and all that were done before it. Return them."""
        done = self.done.copy()
        found: dict[str, list[str]] = {name: [] for name in ("plain", "parted", "acid", "overwrite", "update")}
        for name, ids, rows, distinct in self.query(SNAPSHOT):
            require(int(rows) == int(distinct) == SEED_ROWS, f"{name} has {rows} rows, {distinct} distinct, of {ids}")
            found[name].append(ids)
        require(set(found["plain"]) == set(found["parted"]) == set(found["acid"]), f"part of a multi-insert: {found}")
        seen = {"insert": [int(number) for number in found["plain"]]}
        for kind in ("overwrite", "update"):
            require(len(found[kind]) == 1, f"{len(found[kind])} versions of the rows, by {kind}")
            seen[kind] = [int(number) for number in found[kind][0].split()[1:]]
        lost = [each for each in done if each.kind in seen and each.id not in seen[each.kind]]
        require(not lost, f"lost: {lost}")
        return seen

    def check(self) -> None:
        """With no writer running, everything must be accounted for, in the tables and on the disk."""
        seen = self.read() | {"load": [int(number) for (number,) in self.query("SELECT id FROM loaded")]}
        begun, waiting = self.done | self.interrupted, self.names_in(self.inbox)
        for kind, numbers in seen.items():
            require(len(numbers) == len(set(numbers)), f"an {kind} was doubled: {numbers}")
            require(all(Statement(kind, number) in begun for number in numbers), f"an {kind} that never ran")
        for load in (each for each in begun if each.kind == "load"):
            is_loaded = load.id in seen["load"]
            require(is_loaded != (str(load.id) in waiting), f"{load}: its file is in both places or neither")
            require(is_loaded or load not in self.done, f"lost: {load}")
        self.check_tables()
        lines = len(self.query(f"dfs -cat {self.root}/plain/*")) if self.names_in(f"{self.root}/plain") else 0
        require(lines == SEED_ROWS * len(seen["insert"]), "the files of `plain` are not its rows")
        require(not self.names_in(f"{self.root}/.hive/scratch*"), "staged files were left")

    def check_tables(self) -> None:
        tables = {name for (name,) in self.query("SHOW TABLES")}
        require(
            tables == {name for name in self.names_in(self.root) if name[0] != "."}, "tables and directories differ"
        )
        copies = sorted(name for name in tables if name.startswith(("made_", "renamed_")))
        for (count,) in self.query("".join(f"SELECT count(*) FROM {name};" for name in copies) or "USE default"):
            require(int(count) == SEED_ROWS, f"a table was made with {count} rows")
        steps = ["create", "rename", "drop"]
        for number in {each.id for each in self.done | self.interrupted if each.kind == "create"}:
            states = [[], [f"made_{number}"], [f"renamed_{number}"], []]
            first = sum(Statement(kind, number) in self.done for kind in steps)
            last = first + any(Statement(kind, number) in self.interrupted for kind in steps)
            state = [name for name in copies if name.endswith(f"_{number}")]
            require(state in states[first : last + 1], f"{state} after {first} of the steps {steps}")


def read_until(warehouse: Warehouse, stop: threading.Event) -> int:
    reads = 0
    while not stop.is_set():
        warehouse.read()
        reads += 1
    return reads


def storm(warehouse: Warehouse, seeds: list[int], writers: int, readers: int) -> Counter[str]:
    stop = threading.Event()
    with ThreadPoolExecutor(readers) as reading, ThreadPoolExecutor(writers) as writing:
        reads = [reading.submit(read_until, warehouse, stop) for _ in range(readers)]
        try:
            tally = Counter(writing.map(warehouse.kill_a_writer, seeds))
        finally:
            stop.set()
        tally["snapshots"] = sum(count.result() for count in reads)
    warehouse.check()
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hive", help="the command to test")
    for name, default in [("kills", 1000), ("writers", 3), ("readers", 1), ("seed", random.randrange(10**9))]:
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--under", help="a URI below which to make the warehouses, instead of a temporary directory")
    parser.add_argument("--hiveconf", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    hive = [options.hive, *(word for setting in options.hiveconf for word in ("--hiveconf", setting))]
    seeds, tally, done = iter(range(options.seed, options.seed + options.kills)), Counter[str](), 0
    while share := list(itertools.islice(seeds, KILLS_PER_WAREHOUSE)):
        with tempfile.TemporaryDirectory() as scratch:
            warehouse = Warehouse(hive, Path(scratch), options.under)
            for at in range(0, len(share), KILLS_PER_CHECK):
                try:
                    tally += storm(warehouse, share[at : at + KILLS_PER_CHECK], options.writers, options.readers)
                except Broken as problem:
                    sys.exit(f"with --seed {options.seed}: {problem}")
            done += len(warehouse.done)
    snapshots = tally.pop("snapshots", 0)
    print(f"{tally.total()} kills, {done} finished statements, {snapshots} reads: nothing lost, doubled or mixed")
    print("interrupted:", ", ".join(f"{count} {kind}" for kind, count in tally.most_common()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
