"""Looks for the rule that explains a shrunk difference."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import known
from cases import Expression
from compare import Comparison, Engines
from findings import findings

# A reason, if there is one, and a report.
Verdict = tuple[str | None, str]

_NO_PLANNER = {"hive.cbo.enable": "false", "hive.optimize.constant.propagation": "false"}


def verdicts(shrunk: Sequence[Comparison], engines: Engines) -> Iterator[Verdict]:
    # Asked at once, so that they share statements.
    engines.hive.answers([part for each in shrunk if isinstance(each.case, Expression) for part in each.case.arguments])
    for difference in shrunk:
        reason, report = _verdict(difference, engines)
        if reason is None and (narrowed := known.without_awkward_rows(difference.case)):
            cause, case = narrowed
            rest = engines.compare([case])[case]
            if not rest.hives.error and (not rest.differs() or _verdict(rest, engines)[0]):
                reason = cause
        if reason is None and _agrees_without_planner(difference, engines):
            reason = "Hive's planner changes the answer, which is ours with hive.cbo.enable=false"
        yield reason, report


def _agrees_without_planner(difference: Comparison, engines: Engines) -> bool:
    plain = engines.hive.answers([difference.case], _NO_PLANNER)[difference.case]
    return not plain.error and not replace(difference, hives=plain).differs()


def _verdict(difference: Comparison, engines: Engines) -> Verdict:
    case = difference.case
    if not isinstance(case, Expression):
        return known.of_query(difference, engines), _query_report(difference)
    arguments = engines.hive.answers(case.arguments)
    rows = findings(case, difference, [arguments[argument] for argument in case.arguments])
    judged = [(known.of_row(row), str(row)) for row in rows]
    return next((verdict for verdict in judged if verdict[0] is None), judged[0])


def _query_report(difference: Comparison) -> str:
    ours, hives = map(Counter, difference.rows())
    sides = [("ours", difference.ours, ours - hives), ("Hive", difference.hives, hives - ours)]
    lines = (f"only {name}: {side.error or (side.types, list(only.elements())[:6])}" for name, side, only in sides)
    return "\n  ".join([str(difference.case), *lines])
