"""Makes expressions, and queries around them, over the table of edge values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import forms
import values
from cases import AGGREGATE, WINDOW, Expression, TypedQuery

ALL_SHAPES = [shape for shapes in forms.SHAPES.values() for shape in shapes]
# A type for each column, and those that only expressions have.
EVERY_TYPE = [column.name for column in values.COLUMNS]
EVERY_TYPE += [values.LITERALS[family][-1] for family in ("instant", "months", "duration", "null")]


class Generator:
    def __init__(self, rng: Random) -> None:
        self.rng = rng

    def expression(self) -> Expression:
        kind = self.rng.random()
        if kind < 0.04:
            return replace(self._call(forms.AGGREGATES, 1), source=AGGREGATE)
        if kind < 0.06:
            return replace(self._call(forms.WINDOWS, 1), source=WINDOW)
        if kind < 0.36:
            return self._with_any_type(self._call(ALL_SHAPES, 1))
        return self._call(ALL_SHAPES, self.rng.choice([1, 2, 2, 3]))

    def query(self) -> TypedQuery:
        return TypedQuery(self._call(forms.QUERIES, 1))

    def _with_any_type(self, call: Expression) -> Expression:
        """Hive converts far more than its manual says, so one argument becomes any type at all."""
        arguments = list(call.arguments)
        if arguments:
            arguments[self.rng.randrange(len(arguments))] = Expression((self.rng.choice(EVERY_TYPE),))
        return replace(call, arguments=tuple(arguments))

    def _call(self, shapes: Sequence[str], depth: int) -> Expression:
        shape = self.rng.choices(shapes, [(1 + shape.count("|")) ** 0.7 for shape in shapes])[0]
        while "<" in shape:
            shape = re.sub(r"<([^<>]*)>", lambda choice: self.rng.choice(choice.group(1).split("|")), shape)
        parts = re.split(r"\{(\w+)\}", shape.translate(forms.STAND_INS))
        return Expression(tuple(parts[::2]), tuple(self._argument(family, depth - 1) for family in parts[1::2]))

    def _argument(self, family: str, depth: int) -> Expression:
        """A family in capitals stands for its columns alone."""
        is_column, family = family.isupper(), family.lower()
        family = self.rng.choice(forms.UNIONS.get(family, [family]))
        if depth > 0 and not is_column and self.rng.random() < 0.6:
            return self._call(forms.SHAPES[family], depth)
        columns = [column.name for column in values.COLUMNS if column.family == family]
        if not columns or (not is_column and family in values.LITERALS and self.rng.random() < 0.25):
            return Expression((self.rng.choice(values.LITERALS[family]),))
        return Expression((self.rng.choice(columns),))
