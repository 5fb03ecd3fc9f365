"""Finds the cases on which two engines disagree, and shrinks them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Protocol

from engines import Engine, Outcome
from expressions import Expression, select

EXPRESSIONS_IN_A_SELECT = 8
MOST_ROUNDS = 8
MOST_CANDIDATES = 12


class Case(Protocol):
    def sql(self) -> str: ...

    def smaller(self) -> Iterator[Case]: ...


@dataclass(frozen=True)
class Comparison:
    case: Case
    ours: Outcome
    hives: Outcome

    def differing_rows(self) -> list[tuple[str, str]]:
        pairs = zip_longest(sorted(self.ours.rows), sorted(self.hives.rows), fillvalue="(no row)")
        return [(ours, hives) for ours, hives in pairs if not _same_row(ours, hives)]

    def differs(self) -> bool:
        """Where Hive fails, it has no answer to differ from. A crash of ours always counts."""
        if re.match("crashed|thread", self.ours.error):
            return True
        return not self.hives.error and bool(self.ours.error or self.differing_rows())


def _same_row(ours: str, hives: str) -> bool:
    """Long doubles may differ in their last digits: sums depend on their order, and Java 8 prints spare digits."""
    left, right = (re.split(r"(-?\d+\.\d+E-?\d+|(?<![\d.])-?\d{1,7}\.\d+)", row) for row in (ours, hives))
    return len(left) == len(right) and all(
        a == b or (index % 2 == 1 and "decimal" not in hives and max(len(a), len(b)) > 15 and _close(a, b))
        for index, (a, b) in enumerate(zip(left, right))
    )


def _close(a: str, b: str) -> bool:
    return math.isclose(float(a), float(b), rel_tol=1e-12)


def compare(cases: Sequence[Case], ours: Engine, hive: Engine) -> list[Comparison]:
    our_outcomes = ours.run([case.sql() for case in cases])
    # Hive is slow to plan, so expressions that are likely to succeed share a SELECT. If it fails, each runs alone.
    likely = [case for case, outcome in zip(cases, our_outcomes) if isinstance(case, Expression) and not outcome.error]
    batches = [likely[at : at + EXPRESSIONS_IN_A_SELECT] for at in range(0, len(likely), EXPRESSIONS_IN_A_SELECT)]
    answers: dict[str, Outcome] = {}
    for batch, outcome in zip(batches, hive.run([select(batch) for batch in batches])):
        answers.update(_split(batch, outcome))
    rest = list(dict.fromkeys(case.sql() for case in cases if case.sql() not in answers))
    answers.update(zip(rest, hive.run(rest)))
    return [Comparison(case, outcome, answers[case.sql()]) for case, outcome in zip(cases, our_outcomes)]


def _split(batch: Sequence[Expression], outcome: Outcome) -> Iterator[tuple[str, Outcome]]:
    rows = [row.split("\t") for row in outcome.rows]
    if rows and all(len(cells) == 1 + 2 * len(batch) for cells in rows):
        for index, expression in enumerate(batch):
            own = ("\t".join([cells[0], *cells[1 + 2 * index : 3 + 2 * index]]) for cells in rows)
            yield expression.sql(), Outcome(tuple(own))


def shrink(differences: Sequence[Comparison], ours: Engine, hive: Engine) -> list[Comparison]:
    """Replaces each difference by the shortest of its smaller cases that still differs, until none does."""
    smallest: list[Comparison] = []
    for _ in range(MOST_ROUNDS):
        candidates = [list(difference.case.smaller())[:MOST_CANDIDATES] for difference in differences]
        distinct = {case.sql(): case for cases in candidates for case in cases}
        results = dict(zip(distinct, compare(list(distinct.values()), ours, hive)))
        shrinking: list[Comparison] = []
        for difference, cases in zip(differences, candidates):
            differing = [results[case.sql()] for case in cases if results[case.sql()].differs()]
            if differing:
                shrinking.append(min(differing, key=lambda result: len(result.case.sql())))
            else:
                smallest.append(difference)
        differences = shrinking
    return [*smallest, *differences]
