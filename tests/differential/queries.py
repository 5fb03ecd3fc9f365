"""Random queries with joins, subqueries, grouping, windows and set operations.

A query is a tree of choices. Each is drawn from the seed and its path in the tree, so that making one the simplest
leaves the others as they were. Every column is a number, with many NULLs and repeats, and no query depends on the
order of its input.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import TypeVar

T = TypeVar("T")
Path = tuple[int, ...]

# Each table's number of rows, and the types of its columns.
TABLES = {
    "t0": (7, ["int", "int", "int"]),
    "t1": (9, ["int", "bigint", "int"]),
    "t2": (4, ["smallint", "int", "decimal(12,1)"]),
    "t3": (0, ["int", "int", "int"]),
}
COLUMNS = ["a", "b", "c"]
COMPARISONS = ["=", "<", ">=", "<>"]

STATEMENTS = [
    f"CREATE TEMPORARY EXTERNAL TABLE {table} ({', '.join(map(' '.join, zip(COLUMNS, types)))})"
    f" ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${{folder}}/{table}'"
    for table, (_, types) in TABLES.items()
]


def text_files(rng: Random) -> dict[str, str]:
    def row() -> str:
        return ",".join(rng.choices(["0", "1", "1", "2", "3", r"\N"], k=len(COLUMNS))) + "\n"

    return {table: "".join(row() for _ in range(size)) for table, (size, _) in TABLES.items()}


@dataclass(frozen=True)
class Query:
    seed: int
    depth: int
    root: Path = ()
    simplest: frozenset[Path] = frozenset()
    needed: frozenset[Path] = frozenset()  # Choices without which the difference went away.

    def __str__(self) -> str:
        return Builder(self).query(self.depth)

    def smaller(self) -> Iterator[Query]:
        """Each query inside this one, and then this one with a choice less, those that drop most first."""
        builder = Builder(self)
        length = len(builder.query(self.depth))
        options = {root + (-1,): replace(self, root=root, depth=depth) for root, depth in builder.queries[1:]}
        options |= {path: replace(self, simplest=self.simplest | {path}) for path in builder.forms}
        lengths = {path: len(str(query)) for path, query in options.items() if path not in self.needed}
        tried = sorted((path for path in lengths if lengths[path] < length), key=lengths.__getitem__)
        for at, path in enumerate(tried):
            yield replace(options[path], needed=self.needed.union(tried[:at]))


def generate(rng: Random) -> Query:
    return Query(rng.getrandbits(32), rng.choice([1, 1, 2]))


class Builder:
    """Each query has the columns a, b and c. `columns` arguments list what an expression may read."""

    def __init__(self, query: Query) -> None:
        self.seed, self.simplest = query.seed, query.simplest
        self.path = list(query.root or [0])
        self.aliases = 0
        self.forms: list[Path] = []
        self.queries: list[tuple[Path, int]] = []

    def pick(self, options: Sequence[T]) -> T:
        self.path[-1] += 1
        return options[0] if tuple(self.path) in self.simplest else Random(f"{self.seed}{self.path}").choice(options)

    def either(self, *forms: Callable[[], T]) -> T:
        """The first form is the simplest. Its choices are a branch of the tree."""
        form = self.pick(forms)
        self.forms.append(tuple(self.path))
        self.path.append(0)
        made = form()
        self.path.pop()
        return made

    def sometimes(self, form: Callable[[], str], one_in: int = 2) -> str:
        return self.either(*[str] * (one_in - 1), form)

    def query(self, depth: int) -> str:
        def combined() -> str:
            operator = self.pick(["UNION ALL", "UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"])
            return f"{self.select(depth - 1)} {operator} {self.select(depth - 1)}"

        def order() -> str:
            direction = self.pick(["NULLS LAST", "DESC NULLS LAST", "NULLS FIRST"])
            return f" ORDER BY b {direction}, a, c{self.pick(['', ' LIMIT 1', ' LIMIT 3', ' LIMIT 2 OFFSET 1'])}"

        self.queries.append((tuple(self.path), depth))
        return self.either(*[lambda: self.select(depth)] * 5, combined) + self.sometimes(order, 6)

    def select(self, depth: int) -> str:
        source, columns = self.source(depth)
        source += self.sometimes(lambda: f" WHERE {self.filter(columns, depth)}")
        forms = [self.plain, self.plain, self.grouped, self.windowed]
        items, rest = self.either(*(partial(form, columns, depth) for form in forms))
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
        sets = [f"ROLLUP ({x}, {y})", f"CUBE ({x}, {y})", f"{x}, {y} GROUPING SETS ({x}, {y})"]
        keys = self.either(*[lambda: f"{x}, {y}"] * 2, lambda: self.pick(sets))
        having = self.sometimes(lambda: f" HAVING {self.filter([x, y, total], depth, [x, y])}", 3)
        return [x, y, total], f" GROUP BY {keys}{having}"

    def windowed(self, columns: list[str], _depth: int) -> tuple[list[str], str]:
        partition = self.sometimes(lambda: f"PARTITION BY {self.pick(columns)} ")
        window = f"{partition}ORDER BY {self.pick(columns)} {self.pick(['ASC NULLS LAST', 'DESC NULLS FIRST'])}"
        frame = self.pick(["", " RANGE 1 PRECEDING", " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"])
        call = self.either(
            lambda: f"{self.pick(['rank', 'dense_rank', 'cume_dist'])}() OVER ({window})",
            lambda: f"{self.pick(['sum', 'count', 'min'])}({self.pick(columns)}) OVER ({window}{frame})",
        )
        return [self.value(columns), self.value(columns), call], ""

    def aggregate(self, columns: list[str]) -> str:
        function = self.pick(["count(", "sum(", "min(", "max(", "count(DISTINCT "])
        return self.either(lambda: f"{function}{self.pick(columns)})", lambda: "count(*)")

    def source(self, depth: int) -> tuple[str, list[str]]:
        def join() -> str:
            kind = self.pick(["JOIN", "LEFT JOIN", "JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN"])
            right, added = self.relation(depth)
            operator = self.pick(["=", "=", "=", "IS NOT DISTINCT FROM", "<"])
            keys = f"({self.pick(columns)} {operator} {self.pick(added)})"
            more = self.sometimes(lambda: f" AND {self.condition(columns + added)}", 3)
            columns.extend([] if "SEMI" in kind else added)
            return f" {kind} {right} ON {keys}{more}"

        text, columns = self.relation(depth)
        return text + self.sometimes(join) + self.sometimes(join, 4), columns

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
