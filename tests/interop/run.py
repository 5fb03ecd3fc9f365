#!/usr/bin/env python3
"""Writes every format on each side and reads it on the other: run.py OUR_HIVE [--only GLOB] [--keep DIR].

For each format, what Apache Hive reads from its own file is the expected result. The other three
pairs of writer and reader must give the same rows. Apache Hive starts once.
"""

import argparse
import fnmatch
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from formats import ESCAPED, FORMATS, PREDICATES, Format
from rows import ROW_COUNT, TYPES, source

APACHE_HIVE = Path(__file__).resolve().parent.parent / "reference" / "hive"
MARK = "== "
DEFAULTS = {"hive.exec.compress.output": "false", "hive.parquet.write.int64.timestamp": "false"}

Results = dict[str, list[str]]


def create(table: str, format: Format, location: Path) -> str:
    columns = ", ".join(f"{name} {TYPES[name]}" for name in format.columns())
    properties = ", ".join(f"'{name}'='{value}'" for name, value in format.properties.items())
    statement = f"CREATE EXTERNAL TABLE {table} ({columns}) {format.clause} LOCATION '{location}'"
    return f"{statement} TBLPROPERTIES ({properties})" if properties else statement


def write(writer: str, formats: list[Format], root: Path) -> Iterator[str]:
    yield create("source", Format("source", ESCAPED), root / "source")
    for format in formats:
        for side in ["ours", "apache"]:
            yield create(f"{side}_{format.name}", format, root / side / format.name)
        yield from (f"SET {name}={value}" for name, value in (DEFAULTS | format.settings).items())
        yield f"INSERT OVERWRITE TABLE {writer}_{format.name} SELECT {', '.join(format.columns())} FROM source"
    yield from (f"SET {name}={value}" for name, value in DEFAULTS.items())


def read(formats: list[Format]) -> Iterator[str]:
    for format, side in itertools.product(formats, ["ours", "apache"]):
        columns = (f"hex({name})" if name in ["odd", "bin"] else name for name in format.columns())
        yield f"SELECT '{MARK}{side}_{format.name}'"
        yield f"SELECT {', '.join(columns)} FROM {side}_{format.name}"


def push_down() -> Iterator[str]:
    yield "SET hive.optimize.index.filter=true"
    for predicate, table in itertools.product(PREDICATES, ["source", "ours_orc"]):
        yield f"SELECT '{MARK}{table} {PREDICATES.index(predicate)}'"
        yield f"SELECT id FROM {table} WHERE {predicate}"


def run(hive: Path, warehouse: Path, statements: Iterator[str]) -> Results:
    """The sorted rows that follow each mark. A statement that fails leaves none."""
    script = warehouse.with_suffix(".hql")
    script.write_text("".join(f"{statement};\n" for statement in statements), encoding="utf-8")
    settings = [
        f"hive.metastore.warehouse.dir={warehouse}",
        "hive.cli.errors.ignore=true",
        "hive.stats.autogather=false",
    ]
    command = [str(hive), *(word for setting in settings for word in ["--hiveconf", setting]), "-S", "-f", str(script)]
    done = subprocess.run(command, capture_output=True, check=False, cwd=warehouse.parent)
    for line in done.stderr.decode(errors="replace").splitlines():
        if line.startswith(("FAILED", "Failed", "thread")):
            print(f"{warehouse.name}: {line[:300]}")
    results: Results = {}
    rows: list[str] = []
    for line in done.stdout.decode(errors="replace").split("\n")[:-1]:
        if line.startswith(MARK):
            rows = results.setdefault(line.removeprefix(MARK), [])
        else:
            rows.append(line)
    return {name: sorted(rows) for name, rows in results.items()}


def difference(expected: list[str], found: list[str], columns: list[str]) -> str | None:
    if len(found) != len(expected):
        return f"{len(found)} rows for {len(expected)}"
    for expected_row, found_row in zip(expected, found):
        for column, wanted, got in itertools.zip_longest(columns, expected_row.split("\t"), found_row.split("\t")):
            if wanted != got:
                return f"row {expected_row.split()[0]}, near {column}: {got!r:.200} for {wanted!r:.200}"
    return None


def faults(formats: list[Format], ours: Results, apache: Results) -> Iterator[str]:
    for format in formats:
        own, other = f"ours_{format.name}", f"apache_{format.name}"
        expected = apache.get(other, [])
        if len(expected) != ROW_COUNT:
            yield f"{format.name}: Apache Hive read {len(expected)} of its own {ROW_COUNT} rows"
            continue
        pairs = {"ours to Apache": apache.get(own), "Apache to ours": ours.get(other), "ours to ours": ours.get(own)}
        for direction, found in pairs.items():
            if fault := difference(expected, found or [], format.columns()):
                yield f"{format.name}, {direction}: {fault}"


def push_down_faults(apache: Results) -> Iterator[str]:
    for number, predicate in enumerate(PREDICATES):
        expected, found = apache.get(f"source {number}", []), apache.get(f"ours_orc {number}", [])
        if fault := difference(expected, found, ["id"]) if expected else "no row matches":
            yield f"push-down of {predicate}: {fault}"


def check(hive: Path, formats: list[Format], root: Path) -> list[str]:
    (root / "source").mkdir(parents=True)
    (root / "source" / "rows").write_text(source(), encoding="utf-8")
    pushes_down = any(format.name == "orc" for format in formats)
    run(hive, root / "our_warehouse", write("ours", formats, root))
    statements = itertools.chain(write("apache", formats, root), read(formats), push_down() if pushes_down else [])
    apache = run(APACHE_HIVE, root / "apache_warehouse", statements)
    ours = run(hive, root / "our_warehouse", read(formats))
    return [*faults(formats, ours, apache), *(push_down_faults(apache) if pushes_down else [])]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hive", type=Path, help="our hive command")
    parser.add_argument("--only", default="*", help="the formats to try, such as 'orc*'")
    parser.add_argument("--keep", type=Path, help="a new directory in which to leave the files")
    arguments = parser.parse_args()
    formats = [format for format in FORMATS if fnmatch.fnmatch(format.name, arguments.only)]
    with tempfile.TemporaryDirectory() as scratch:
        found = check(arguments.hive.resolve(), formats, (arguments.keep or Path(scratch)).resolve())
    print(*found, f"{len(formats)} formats, {len(found)} faults", sep="\n")
    return 1 if found or not formats else 0


if __name__ == "__main__":
    sys.exit(main())
