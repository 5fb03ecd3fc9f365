"""Differences that are meant, each with its reason. docs/compatibility.md lists them for users."""

from __future__ import annotations

import re

# A reason, and a pattern for the report of one differing row of a shrunk case.
KNOWN: list[tuple[str, str]] = [
    ("Hive overflows or rounds inside pmod", r"^pmod\(.*(2147483|92233720|9999999999)"),
    ("Hive overflows on the least integer in mask", r"^mask.*-(2147483648|9223372036854775808|128|32768)'"),
    ("Hive misprints years outside 0001 to 9999", r"ours: [+-]\d{4,}-\d\d-\d\d"),
    ("Hive is a second off for negative intervals with a fraction", r"^\(.* [+-] \(.* - .*\)\)\n.*\ttimestamp$"),
    (
        "Hive cuts numbers and dates to the length of a VARCHAR beside them",
        r"^(coalesce|nvl)\(.*\tstring\n.*char\(\d+\)$",
    ),
    ("Hive gives NULL for some long decimal products that fit", r"^\(.* \* .*Hive: NULL\tdecimal\(38"),
    ("Hive's BETWEEN is NULL when its lower bound is", r"^\(.*  BETWEEN .*ours: false\t.*Hive: NULL"),
]


def reason(report: str) -> str | None:
    return next((reason for reason, pattern in KNOWN if re.search(pattern, report, re.S)), None)
