"""Dates, timestamps and intervals."""

from __future__ import annotations

import re

from findings import TEXT, TIME, Finding

from known.rule import ANY_CALL, rule

_OUTSIDE_YEARS = r"(^|\")([+-]\d{4,}|\d{5,}|0000)-\d\d-\d\d"


@rule(ANY_CALL)
def outside_years(row: Finding) -> bool:
    """Hive misreads and misprints years outside 0001 to 9999"""
    is_outside = re.search(_OUTSIDE_YEARS, row.hives.text if row.ours.is_null() else row.ours.text)
    return row.same_type() and bool(is_outside or row.takes(f"{TIME}|{TEXT}", _OUTSIDE_YEARS))


@rule(r"CAST\(_ AS \w+ FORMAT")
def empty_year(row: Finding) -> bool:
    """under a pattern, Hive reads a year of no digits as this year"""
    return row.same_type() and row.ours.is_null() and row.takes(TEXT, r"^ *[-./,;:]")


@rule(r"\(_ [+-] _")
def julian_months(row: Finding) -> bool:
    """before 1582, Hive adds an interval of months on the Julian calendar"""
    is_early = row.takes(TIME, r"^(0|1[0-5])") or re.match("0|1[0-5]", row.ours.text)
    return row.same_type() and row.takes("interval_year_month") and bool(is_early)


@rule(r"\(_ [+-] _")
def borrowed_second(row: Finding) -> bool:
    """Hive can be a second off when it subtracts a fraction of a second"""
    ours, hives = (re.search(r":(\d\d)(\.\d+)?$", value.text) for value in (row.ours, row.hives))
    if not (ours and hives and row.same_type() and row.takes("timestamp|interval_day_time", r"\.0*[1-9]")):
        return False
    return ours[2] == hives[2] and (int(ours[1]) - int(hives[1])) % 60 in (1, 59)


@rule(r"\(INTERVAL")
def least_interval(row: Finding) -> bool:
    """Hive's intervals overflow at the ends of an INT"""
    return row.same_type() and bool(re.fullmatch(r"-?\d{9,}", row.arguments[0].text))


@rule(ANY_CALL)
def time_of_day(row: Finding) -> bool:
    """Hive reads a time of day as one of today"""
    is_read = row.ours.is_null() or "DISTINCT" in row.call or "<=>" in row.call
    return row.same_type() and row.takes(TEXT, r"^\d\d:\d\d:\d\d") and is_read


@rule(ANY_CALL)
def missing_day(row: Finding) -> bool:
    """Hive reads February 30 as the 28th for a time with a zone, and as NULL elsewhere"""
    is_zoned = "time zone" in row.ours.type or row.takes("timestamp with local time zone")
    return row.same_type() and row.takes(TEXT, "^2023-02-30") and is_zoned
