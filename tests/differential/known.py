"""Differences that are meant, each with its reason. docs/compatibility.md lists them for users."""

from __future__ import annotations

import re

# A reason, and a pattern for the report of one differing row of a shrunk case.
KNOWN: list[tuple[str, str]] = []


def reason(report: str) -> str | None:
    return next((reason for reason, pattern in KNOWN if re.search(pattern, report, re.S)), None)
