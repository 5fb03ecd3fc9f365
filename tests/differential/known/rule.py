"""A rule names the calls that it is about, and tests one differing row. Its docstring is the reason."""

from __future__ import annotations

import re
from collections.abc import Callable

from findings import Finding

Test = Callable[[Finding], object]

COMPARISON = r"\(_ (=|==|!=|<>|<|<=|>|>=|<=>|IS DISTINCT FROM|(NOT )?(IN|BETWEEN)) "
CHOICE = r"(if|coalesce|nvl|CASE)\b"
ANY_CALL = ""

_RULES: list[tuple[str, Test]] = []


def rule(calls: str) -> Callable[[Test], Test]:
    def add(test: Test) -> Test:
        _RULES.append((calls, test))
        return test

    return add


def of_row(row: Finding) -> str | None:
    return next((test.__doc__ for calls, test in _RULES if re.match(calls, row.call) and test(row)), None)
