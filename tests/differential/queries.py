"""Random queries with joins, subqueries, grouping, windows and set operations.

A query is built from a list of choices, in which 0 always picks the simplest form. Zeroing or dropping choices
therefore gives a smaller query that is still well formed. Every column is an INT, with many NULLs and repeats, and no
query depends on the order of its input.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

T = TypeVar("T")

TABLES = {"t0": 7, "t1": 9, "t2": 4, "t3": 0}
COLUMNS = ["a", "b", "c"]
COMPARISONS = ["=", "<", ">=", "<>"]


def setup(rng: Random) -> list[str]:
    statements = []
    for table, size in TABLES.items():
        statements.append(f"CREATE TABLE {table} (a INT, b INT, c INT)")
        rows = (", ".join(rng.choice(["0", "1", "1", "2", "3", "NULL"]) for _ in COLUMNS) for _ in range(size))
        if size:
            statements.append(f"INSERT INTO {table} VALUES " + ", ".join(f"({row})" for row in rows))
    return statements


@dataclass(frozen=True)
class Query:
    choices: tuple[int, ...]

    def sql(self) -> str:
        return Builder(self.choices).query(depth=2)

    def smaller(self) -> Iterator[Query]:
        seen, length = {self.sql()}, len(self.sql())
        for size in (32, 8, 1):
            for start in range(0, len(self.choices), size):
                before, after = self.choices[:start], self.choices[start + size :]
                for candidate in (Query(before + (0,) * size + after), Query(before + after)):
                    if len(text := candidate.sql()) < length and text not in seen:
                        seen.add(text)
                        yield candidate


def generate(rng: Random) -> Query:
    return Query(tuple(rng.randrange(1000) for _ in range(160)))


class Builder:
    """Each query has the columns a, b and c. `columns` arguments list what an expression may read."""

    def __init__(self, choices: Sequence[int]) -> None:
        self.choices = iter(choices)
        self.aliases = 0

    def pick(self, options: Sequence[T]) -> T:
        return options[next(self.choices, 0) % len(options)]

    def either(self, *forms: Callable[[], str]) -> str:
        return self.pick(forms)()

    def sometimes(self, form: Callable[[], str], one_in: int = 2) -> str:
        return form() if self.pick(range(one_in)) == one_in - 1 else ""

    def query(self, depth: int) -> str:
        def combined() -> str:
            operator = self.pick(["UNION ALL", "UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"])
            return f"{self.select(depth - 1)} {operator} {self.select(depth - 1)}"

        text = self.either(*[lambda: self.select(depth)] * 5, combined)
        direction = self.pick(["NULLS LAST", "DESC NULLS LAST", "NULLS FIRST"])
        return text + self.sometimes(lambda: f" ORDER BY b {direction}, a, c LIMIT {self.pick([3, 1, 5])}", 6)

    def select(self, depth: int) -> str:
        source, columns = self.source(depth)
        source += self.sometimes(lambda: f" WHERE {self.filter(columns, depth)}")
        items, rest = self.pick([self.plain, self.plain, self.grouped, self.windowed])(columns, depth)
        listed = ", ".join(f"{item} AS {name}" for item, name in zip(items, COLUMNS))
        return f"SELECT {self.sometimes(lambda: 'DISTINCT ', 6)}{listed} FROM {source}{rest}"

    def plain(self, columns: list[str], depth: int) -> tuple[list[str], str]:
        last = self.either(*[lambda: self.value(columns)] * 3, lambda: self.subquery_value(columns, depth))
        return [self.value(columns), self.value(columns), last], ""

    def grouped(self, columns: list[str], depth: int) -> tuple[list[str], str]:
        x, y = self.pick(columns), self.pick(columns)
        total = self.aggregate(columns)
        if x == y:
            return [total, self.aggregate(columns), self.aggregate(columns)], ""
        keys = self.pick([f"{x}, {y}", f"{x}, {y}", f"ROLLUP ({x}, {y})", f"CUBE ({x}, {y})"])
        having = self.sometimes(lambda: f" HAVING {self.filter([x, y, total], depth, [x, y])}", 3)
        return [x, y, total], f" GROUP BY {keys}{having}"

    def windowed(self, columns: list[str], _depth: int) -> tuple[list[str], str]:
        partition = self.sometimes(lambda: f"PARTITION BY {self.pick(columns)} ")
        window = f"{partition}ORDER BY {self.pick(columns)} {self.pick(['ASC NULLS LAST', 'DESC NULLS FIRST'])}"
        frame = self.pick(["", " RANGE 1 PRECEDING", " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"])
        call = self.either(
            lambda: f"{self.pick(['rank', 'dense_rank'])}() OVER ({window})",
            lambda: f"{self.pick(['sum', 'count', 'min'])}({self.pick(columns)}) OVER ({window}{frame})",
        )
        return [self.value(columns), self.value(columns), call], ""

    def aggregate(self, columns: list[str]) -> str:
        function = self.pick(["count(", "sum(", "min(", "max(", "count(DISTINCT "])
        return self.either(lambda: f"{function}{self.pick(columns)})", lambda: "count(*)")

    def source(self, depth: int) -> tuple[str, list[str]]:
        text, columns = self.relation(depth)
        for _ in range(self.pick([0, 0, 1, 1, 2])):
            kind = self.pick(["JOIN", "LEFT JOIN", "JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN"])
            right, added = self.relation(depth)
            operator = self.pick(["=", "=", "=", "IS NOT DISTINCT FROM", "<"])
            text += f" {kind} {right} ON ({self.pick(columns)} {operator} {self.pick(added)})"
            if self.pick([False, False, True]):
                text += f" AND {self.condition(columns + added)}"
            columns = columns if "SEMI" in kind else columns + added
        return text, columns

    def relation(self, depth: int) -> tuple[str, list[str]]:
        text = self.sometimes(lambda: f"({self.query(depth - 1)})" if depth > 0 else "", 4)
        text = text or self.pick(["t0", "t1", "t2", "t0", "t1", "t2", "t3"])
        self.aliases += 1
        return f"{text} r{self.aliases}", [f"r{self.aliases}.{column}" for column in COLUMNS]

    def value(self, columns: list[str]) -> str:
        return self.either(
            *[lambda: self.pick(columns)] * 5,
            lambda: self.pick(["1", "2"]),
            lambda: f"({self.pick(columns)} + {self.pick(columns)})",
            lambda: f"coalesce({self.pick(columns)}, 1)",
            lambda: f"CASE WHEN {self.condition(columns)} THEN {self.pick(columns)} ELSE 2 END",
        )

    def condition(self, columns: list[str]) -> str:
        return self.either(
            *[lambda: f"{self.pick(columns)} {self.pick(COMPARISONS)} {self.value(columns)}"] * 4,
            lambda: f"{self.pick(columns)} IS {self.pick(['NULL', 'NOT NULL'])}",
            lambda: f"{self.pick(columns)} {self.pick(['IN', 'NOT IN'])} {self.pick(['(1, 2)', '(0, 1, NULL)'])}",
            lambda: f"({self.condition(columns)} {self.pick(['OR', 'AND'])} {self.condition(columns)})",
            lambda: f"NOT ({self.condition(columns)})",
        )

    def filter(self, columns: list[str], depth: int, outer: list[str] | None = None) -> str:
        def test() -> str:
            return self.subquery_test(outer or columns, depth)

        return self.either(
            lambda: self.condition(columns),
            test,
            lambda: f"{self.condition(columns)} {self.pick(['AND', 'OR'])} {test()}",
        )

    def subquery_value(self, outer: list[str], depth: int) -> str:
        return self.either(
            lambda: self.subquery(outer, depth, self.aggregate),
            lambda: f"CASE WHEN {self.subquery_test(outer, depth)} THEN 1 ELSE 0 END",
        )

    def subquery_test(self, outer: list[str], depth: int) -> str:
        operand, negation = self.pick(outer), self.pick(["", "NOT "])
        return self.either(
            lambda: f"{negation}EXISTS {self.subquery(outer, depth, self.pick)}",
            lambda: f"{operand} {negation}IN {self.subquery(outer, depth, self.pick)}",
            lambda: f"{operand} {self.pick(COMPARISONS)} {self.subquery(outer, depth, self.aggregate)}",
            lambda: f"{operand} {self.pick(['< ANY', '>= ALL'])} {self.subquery(outer, depth, self.pick)}",
        )

    def subquery(self, outer: list[str], depth: int, item: Callable[[list[str]], str]) -> str:
        """Correlated only in its WHERE, which is all that Hive takes."""
        source, columns = self.relation(depth - 1)
        conditions = [
            self.sometimes(lambda: f"{self.pick(columns)} {self.pick(['=', *COMPARISONS])} {self.pick(outer)}"),
            self.sometimes(lambda: self.condition(columns), 3),
        ]
        where = " AND ".join(filter(None, conditions))
        return f"(SELECT {item(columns)} FROM {source}{' WHERE ' if where else ''}{where})"
