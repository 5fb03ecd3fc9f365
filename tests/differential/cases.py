"""What is compared: an expression, which can share a statement with others, or a whole query."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from engines import Outcome

# Stands between columns, since values may hold tabs and line breaks.
SEPARATOR = "§"

# The statements that expressions stand in. The first column numbers the rows.
SCALAR = "SELECT id, {} FROM edge"
AGGREGATE = "SELECT part, {} FROM edge GROUP BY part"
WINDOW = "SELECT id, {} FROM edge WINDOW w AS (PARTITION BY part ORDER BY id)"


class Case(Protocol):
    def smaller(self) -> Iterator[Case]:
        """Simpler cases that may show the same difference, the most promising first."""


@dataclass(frozen=True)
class Expression:
    """Text around arguments. There is one more piece of text than there are arguments."""

    pieces: tuple[str, ...]
    arguments: tuple[Expression, ...] = ()
    source: str = SCALAR

    def __str__(self) -> str:
        return "".join(f"{piece}{argument}" for piece, argument in zip(self.pieces, [*self.arguments, ""]))

    def smaller(self) -> Iterator[Expression]:
        for argument in self.arguments:
            yield from argument.smaller()
            yield argument


@dataclass(frozen=True)
class TypedQuery:
    """A query around expressions."""

    text: Expression

    def __str__(self) -> str:
        return str(self.text)

    def smaller(self) -> Iterator[Expression]:
        return self.text.smaller()


def select(cases: Sequence[Case]) -> str:
    if isinstance(cases[0], Expression):
        return cases[0].source.format(", ".join(f"'{SEPARATOR}', {case}" for case in cases))
    return str(cases[0])


def split(outcome: Outcome) -> list[Outcome]:
    """One for each expression of a statement, with a line for each row. Line breaks in values become ¶."""
    if outcome.error:
        return [outcome]
    lines = re.split(rf"\n(?=\d+\t{SEPARATOR}\t)", outcome.text.removesuffix("\n"))
    rows = sorted((line.replace("\n", "¶").split(f"\t{SEPARATOR}\t") for line in lines), key=lambda row: int(row[0]))
    columns = list(zip(*rows))[1:]
    return [
        replace(outcome, types=[type_], text="".join(f"{cell}\n" for cell in cells))
        for type_, cells in zip(outcome.types[2::2], columns, strict=True)
    ]
