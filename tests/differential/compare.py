"""Finds the cases on which the engines disagree, and shrinks them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from answers import Hive, our_answers
from cases import Case, Expression
from engines import Ours, Outcome


@dataclass(frozen=True)
class Comparison:
    case: Case
    ours: Outcome
    hives: Outcome

    def rows(self) -> tuple[list[str], list[str]]:
        """Ours and Hive's. They are sorted, unless the statement gives them an order."""
        is_ordered = isinstance(self.case, Expression) or re.search(r"ORDER BY [^()]*$", str(self.case))
        # The engines replace bytes that are no UTF-8 in different ways.
        ours, hives = (re.sub("\ufffd+", "\ufffd", side.text).split("\n")[:-1] for side in (self.ours, self.hives))
        return (ours, hives) if is_ordered else (sorted(ours), sorted(hives))

    def differs(self) -> bool:
        """Where Hive fails, it has no answer to differ from. A crash of ours always counts."""
        if self.ours.error or self.hives.error:
            return self.ours.crashed() or not self.hives.error
        ours, hives = self.rows()
        return ours != hives or list(self.ours.types) != list(self.hives.types)


@dataclass(frozen=True)
class Engines:
    ours: Ours
    hive: Hive

    def compare(self, cases: Sequence[Case]) -> dict[Case, Comparison]:
        hives = self.hive.answers(cases)
        answered, failed = ([case for case in hives if bool(hives[case].error) == side] for side in (False, True))
        ours = our_answers(self.ours, answered, failed)
        # Some of Hive's functions change their arguments, which spoils other expressions of the statement.
        suspects = [case for case in answered if Comparison(case, ours[case], hives[case]).differs()]
        hives |= self.hive.answers([case for case in suspects if isinstance(case, Expression)], size=1)
        return {case: Comparison(case, ours[case], hives[case]) for case in cases}

    def shrink(self, found: Sequence[Comparison]) -> Iterator[Comparison]:
        """Replaces each difference by the first of its smaller cases that still differs, until none does."""
        while found:
            candidates = [list(difference.case.smaller()) for difference in found]
            # All expressions go in one pass. Queries are costly, and are tried one by one.
            results = self.compare([case for cases in candidates for case in cases if isinstance(case, Expression)])
            shrinking = []
            for difference, cases in zip(found, candidates):
                tried = (results.get(case) or self.compare([case])[case] for case in cases)
                if smaller := next(filter(Comparison.differs, tried), None):
                    shrinking.append(smaller)
                else:
                    yield difference
            found = shrinking
