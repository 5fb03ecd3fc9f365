"""Faults of Hive's planner. One explains a shrunk query only if DuckDB, as a third engine, gives our rows."""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal

import duckdb
from compare import Comparison, Engines
from engines import Setup
from queries import COLUMNS, TABLES, Query

_SETS = "(ROLLUP|CUBE|GROUPING SETS)"
_SUBQUERY = r"(EXISTS|IN|ANY|ALL|[<=>,]) \(SELECT"

# A reason, and a pattern for the queries that it is about.
_FAULTS = [
    ("Hive drops DISTINCT above a GROUP BY", r"SELECT DISTINCT .* GROUP BY"),
    ("Hive ignores the OFFSET of a query that has one row", r"^SELECT (count|sum|min|max)\(.* OFFSET"),
    (
        "Hive's sum over a frame to the end is 0 where it holds only NULLs",
        r"sum\([^)]*\) OVER \([^)]*UNBOUNDED FOLLOWING",
    ),
    ("Hive orders by a grouping key in place of the alias that has its name", r"GROUP BY .* ORDER BY b "),
    ("Hive drops grouping sets in a query with a correlated subquery", rf"{_SUBQUERY}.*{_SETS}|{_SETS}.*{_SUBQUERY}"),
    ("Hive's correlation loses outer rows whose value is NULL", rf"{_SUBQUERY}[^()]*(\([^()]*\))? FROM .*(<|>=|<>) r"),
    ("Hive mistakes grouping sets over no rows, or over a key that a filter makes constant", _SETS),
]
_ANTI_JOIN = {"hive.auto.convert.anti.join": "false"}


def of_query(difference: Comparison, engines: Engines) -> str | None:
    case, sql = difference.case, str(difference.case)
    if difference.ours.error:
        return None
    if re.search("UNION|INTERSECT|EXCEPT", sql) and _narrows_decimals(difference):
        return "Hive keeps a narrow decimal beside an integer in a set operation, and makes NULLs of what does not fit"
    if not isinstance(case, Query) or list(difference.ours.types) != list(difference.hives.types):
        return None
    if not duckdb_agrees(sql, difference.ours.text, engines.ours.setup):
        return None
    if re.search("(LEFT|FULL|RIGHT) JOIN.* NULL|NOT (EXISTS|IN)", sql):
        if not replace(difference, hives=engines.hive.answers([case], _ANTI_JOIN)[case]).differs():
            return "Hive's anti join loses rows, which it has with hive.auto.convert.anti.join=false"
    return next((reason for reason, pattern in _FAULTS if re.search(pattern, sql)), None)


def _narrows_decimals(difference: Comparison) -> bool:
    """Whether our rows are Hive's once they are put in its narrower decimals."""
    limits = []
    for ours, hives in zip(difference.ours.types, difference.hives.types):
        wide, narrow = (re.fullmatch(r"decimal\((\d+),(\d+)\)", type_) for type_ in (ours, hives))
        if ours != hives and not (wide and narrow and wide[2] == narrow[2] and int(wide[1]) > int(narrow[1])):
            return False
        limits.append(10 ** (int(narrow[1]) - int(narrow[2])) if narrow and ours != hives else None)

    def narrowed(row: str) -> str:
        cells = zip(row.split("\t"), limits)
        return "\t".join(
            "NULL" if top and cell != "NULL" and abs(Decimal(cell)) >= top else cell for cell, top in cells
        )

    our_rows, hives_rows = difference.rows()
    return any(limits) and set(map(narrowed, our_rows)) == set(hives_rows)


def duckdb_agrees(sql: str, printed: str, setup: Setup) -> bool:
    with duckdb.connect(config={"threads": 1}) as database:
        for table, (_, types) in TABLES.items():
            database.execute(f"CREATE TABLE {table} ({', '.join(map(' '.join, zip(COLUMNS, types)))})")
            for line in setup.files[table].replace(r"\N", "NULL").splitlines():
                database.execute(f"INSERT INTO {table} VALUES ({line})")
        standard = re.sub(r"[\w.]+, [\w.]+ (?=GROUPING SETS)", "", sql).replace("LEFT SEMI", "SEMI")
        rows = [["NULL" if cell is None else str(cell) for cell in row] for row in database.sql(standard).fetchall()]
    return _as_numbers(rows) == _as_numbers([line.split("\t") for line in printed.splitlines()])


def _as_numbers(rows: list[list[str]]) -> list[list[str]]:
    return sorted([cell if cell == "NULL" else f"{Decimal(cell):.9f}" for cell in row] for row in rows)
