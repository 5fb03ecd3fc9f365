"""Makes expressions over the table of edge values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import forms
import values


@dataclass(frozen=True)
class Expression:
    """Text around arguments. There is one more piece of text than there are arguments."""

    pieces: tuple[str, ...]
    arguments: tuple[Expression, ...] = ()

    def __str__(self) -> str:
        return "".join(f"{piece}{argument}" for piece, argument in zip(self.pieces, [*self.arguments, ""]))

    def sql(self) -> str:
        return select([self])

    def smaller(self) -> Iterator[Expression]:
        for argument in self.arguments:
            if argument.arguments:
                yield argument
                yield from argument.smaller()


def select(expressions: Sequence[Expression]) -> str:
    """Prints the row's number, and then each expression's value and type."""
    return f"SELECT id, {', '.join(f'{expression}, typeof({expression})' for expression in expressions)} FROM edge"


class Generator:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.columns = values.columns(rng)
        self.literals = values.literals()

    def generate(self) -> Expression:
        family = self.rng.choices(list(forms.SHAPES), [len(shapes) for shapes in forms.SHAPES.values()])[0]
        return self._call(family, self.rng.choice([1, 1, 2, 2, 3]))

    def inputs(self, expression: Expression, row: int) -> str:
        """The values that an expression reads in one row."""
        names = set(re.findall(r"\w+", str(expression)))
        return ", ".join(f"{column.name} = {column.values[row]!r}" for column in self.columns if column.name in names)

    def _call(self, family: str, depth: int) -> Expression:
        shape = self.rng.choice(forms.SHAPES[family])
        while "<" in shape:
            shape = re.sub(r"<([^<>]*)>", lambda choice: self.rng.choice(choice.group(1).split("|")), shape)
        parts = re.split(r"\{(\w+)\}", shape.translate(forms.STAND_INS))
        return Expression(tuple(parts[::2]), tuple(self._argument(family, depth - 1) for family in parts[1::2]))

    def _argument(self, family: str, depth: int) -> Expression:
        family = self.rng.choice(forms.UNIONS.get(family, [family]))
        if depth > 0 and self.rng.random() < 0.6:
            return self._call(family, depth)
        if family in self.literals and self.rng.random() < 0.25:
            return Expression((self.rng.choice(self.literals[family]),))
        return Expression((self.rng.choice([column.name for column in self.columns if column.family == family]),))
