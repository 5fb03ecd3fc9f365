"""Rules for results that come from many rows. One explains a difference only if it goes away with certain rows."""

from __future__ import annotations

import re
from dataclasses import replace

from cases import SCALAR, Case, Expression, TypedQuery

_NOT_FINITE = "CAST({0} AS string) RLIKE 'NaN|Infinity'"

# A reason, the statements and the columns that it is about, and the test for a column's awkward values.
_RULES = [
    (
        "Hive passes a decimal through DECIMAL(38,18) on its way to a double, and rounds a total of over 38 digits",
        "",
        "mw",
        "abs({0}) > 10000000000000000000BD",
    ),
    ("Hive overflows on a large BIGINT, or takes it through a double", "avg|RANGE", "bi", "length(concat({0})) > 15"),
    (
        "Hive's moving sum subtracts what leaves the frame, and so keeps its NaN or its rounding",
        r"(sum|avg)\(.* ROWS (2|BETWEEN 1) PRECEDING",
        "f d sn",
        "NOT abs(CAST({0} AS double)) BETWEEN 1e-2 AND 1e4",
    ),
    ("Hive has no order for NaN in percentiles and RANGE frames", "percentile|RANGE", "f d", _NOT_FINITE),
    ("Hive's array functions take NaN for unequal to itself", "collect_set", "f d", "concat({0}) = 'NaN'"),
    ("Hive's RANGE frames drop the fraction of a distance between decimals", "RANGE", "m mf mw", "{0} <> floor({0})"),
    (
        "Hive parts 0.0 from -0.0 in keys",
        "JOIN|UNION|INTERSECT|BY|DISTINCT|collect_set|sort_array|percentile",
        "f d sn",
        "concat({0}) RLIKE '^-0(.0)?$'",
    ),
]


def without_awkward_rows(case: Case) -> tuple[str, Case] | None:
    """The first reason that may apply, and the case without the rows of all that may."""
    words = set(re.findall(r"\w+", str(case)))
    tests = [
        (reason, f"coalesce({test.format(column)}, false)")
        for reason, statements, columns, test in _RULES
        for column in columns.split()
        if column in words and re.search(statements, str(case))
    ]
    if not tests:
        return None
    table = f"FROM (SELECT * FROM edge WHERE NOT ({' OR '.join(test for _, test in tests)})) edge"
    if isinstance(case, TypedQuery):
        return tests[0][0], TypedQuery(Expression((str(case).replace("FROM edge", table),)))
    if isinstance(case, Expression) and case.source != SCALAR:
        return tests[0][0], replace(case, source=case.source.replace("FROM edge", table))
    return None
