"""A shrunk expression's difference, row by row, with the values of its arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cases import SCALAR, Expression
from compare import Comparison
from engines import Outcome

INTEGER = "tinyint|smallint|int|bigint"
REAL = "float|double"
NUMBER = f"{INTEGER}|{REAL}|decimal"
TEXT = "string|varchar|char"
TIME = "date|timestamp"


@dataclass(frozen=True)
class Value:
    """As it prints. The type of a failure is `error`."""

    type: str
    text: str

    def is_a(self, types: str) -> bool:
        """`types` is a pattern for the type's name, without its parameters."""
        return bool(re.match(rf"({types})\b", self.type))

    def is_null(self) -> bool:
        return self.text == "NULL"

    def __str__(self) -> str:
        return f"{self.type} {self.text[:100]!r}"


@dataclass(frozen=True)
class Finding:
    """`call` has `_` for each argument. Their values are whole columns if ours fails, and empty in an aggregate."""

    call: str
    sql: str
    arguments: Sequence[Value]
    ours: Value
    hives: Value

    def takes(self, types: str, text: str = "") -> bool:
        """Whether an argument of one of the types has a value in which the pattern is found."""
        return any(value.is_a(types) and re.search(text, value.text, re.M) for value in self.arguments)

    def same_type(self) -> bool:
        return self.ours.type == self.hives.type

    def __str__(self) -> str:
        return f"{self.sql}\n  with: {', '.join(map(str, self.arguments))}\n  ours: {self.ours}\n  Hive: {self.hives}"


def findings(case: Expression, difference: Comparison, arguments: Sequence[Outcome]) -> Iterator[Finding]:
    def finding(row: int | None, ours: str, hives: str) -> Finding:
        cells = [_value(each, _cell(each.text, row) if case.source == SCALAR else "") for each in arguments]
        results = _value(difference.ours, ours), _value(difference.hives, hives)
        return Finding("_".join(case.pieces), str(case), cells, *results)

    if difference.ours.error:
        yield finding(None, "", difference.hives.text)
        return
    for row, (ours, hives) in enumerate(zip(*difference.rows(), strict=True)):
        if ours != hives or difference.ours.types != difference.hives.types:
            yield finding(row, ours, hives)


def _cell(column: str, row: int | None) -> str:
    return column.split("\n")[row] if column and row is not None else column


def _value(outcome: Outcome, text: str) -> Value:
    return Value("error", outcome.error) if outcome.error else Value(outcome.types[0], text)
