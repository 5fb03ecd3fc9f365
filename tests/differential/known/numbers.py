"""Arithmetic, casts of numbers, and aggregates."""

from __future__ import annotations

import math
import re
from decimal import Decimal

from findings import INTEGER, NUMBER, REAL, Finding

from known.rule import ANY_CALL, CHOICE, rule

_STATISTIC = r"(std|var|corr|covar|regr_)\w*\("
_NOT_FINITE = "NaN|Infinity"


def _close(row: Finding, tolerance: float) -> bool:
    if not (row.same_type() and row.ours.is_a(REAL)) or row.ours.is_null() or row.hives.is_null():
        return False
    return math.isclose(float(row.ours.text), float(row.hives.text), rel_tol=tolerance)


@rule(r"(cbrt|exp|ln|log\d*|pow|power|a?(sin|cos|tan)h?)\(")
def last_digit(row: Finding) -> bool:
    """transcendental functions differ in the last digit"""
    return _close(row, 1e-15)


@rule(rf"(sum|avg)\(|{_STATISTIC}")
def order_of_sums(row: Finding) -> bool:
    """sums of doubles depend on their order"""
    return _close(row, 1e-9)


@rule(ANY_CALL)
def through_default_decimal(row: Finding) -> bool:
    """Hive passes a decimal through DECIMAL(38,18) on its way to a double or a boolean"""
    converts = row.hives.is_a(f"{REAL}|boolean") or row.call.startswith(("sign", "chr"))
    is_too_long = row.takes("decimal", r"\d{21}") or re.search(r"CAST\(mw AS string", row.sql)
    is_lost = is_too_long and (row.hives.is_null() or re.search("<=>|DISTINCT", row.call))
    return converts and row.same_type() and bool(is_lost or row.takes("decimal", r"\.\d{18}0*[1-9]"))


@rule(r"\(_ \* _")
def long_product(row: Finding) -> bool:
    """Hive gives NULL for some products of over 38 digits that fit once rounded"""
    digits = sum(len(re.sub(r"\D", "", value.text).lstrip("0")) for value in row.arguments)
    return row.same_type() and row.ours.is_a("decimal") and row.hives.is_null() and digits > 38


@rule(r"\(_ [-+*/] _")
def rounded_twice(row: Finding) -> bool:
    """Hive rounds a decimal to 38 digits before it rounds it to its type, which can change the last digit"""
    if not (row.same_type() and row.ours.type.startswith("decimal(38")) or row.ours.is_null() or row.hives.is_null():
        return False
    ours, hives = (abs(int(value.text.replace(".", ""))) for value in (row.ours, row.hives))
    return hives == ours + 1


@rule(r"pmod\(")
def long_pmod(row: Finding) -> bool:
    """Hive rounds inside pmod past 38 digits"""
    return row.same_type() and row.ours.is_a("decimal") and row.takes("decimal", r"\d{33}")


@rule(r"pmod\(")
def pmod_overflow(row: Finding) -> bool:
    """Hive overflows inside pmod"""
    bits = {"tinyint": 7, "smallint": 15, "int": 31, "bigint": 63}.get(row.hives.type)
    if not bits or not row.same_type() or any(value.is_null() for value in row.arguments):
        return False
    a, b = (int(value.text) for value in row.arguments)
    return row.ours.text == str(a % b) and abs(b) > 2 ** (bits - 1)


@rule(r"(floor|ceil|ceiling|width_bucket)\(")
def large_integer(row: Finding) -> bool:
    """Hive overflows on a large BIGINT, or takes it through a double"""
    return row.same_type() and row.takes("bigint", r"\d{16}")


@rule(r"trunc\(")
def trunc_overflow(row: Finding) -> bool:
    """Hive's trunc overflows past 64 bits"""
    if not (row.same_type() and row.ours.is_a(NUMBER)) or re.search(f"NULL|{_NOT_FINITE}", row.ours.text):
        return False
    places = re.search(r", (\d|n)\)$", row.call)
    scale = 0 if not places else 10 if places[1] == "n" else int(places[1])
    return abs(Decimal(row.ours.text)).scaleb(scale) >= 2**63 - 1024


@rule(r"trunc\(_, n\)")
def trunc_of_null_places(row: Finding) -> bool:
    """where the places are NULL, Hive's trunc uses those of an earlier row"""
    return row.same_type() and row.ours.is_null()


@rule(r"trunc\(_, n\)")
def trunc_of_varying_places(row: Finding) -> bool:
    """where the places are a column, Hive's trunc of a decimal has none, and rounds"""
    return row.ours.type == row.arguments[0].type and bool(re.fullmatch(r"decimal\(\d+,0\)", row.hives.type))


@rule(r"mask\w*\(")
def least_integer(row: Finding) -> bool:
    """Hive's masks overflow on the least integer"""
    return row.same_type() and row.takes(INTEGER, "^-(128|32768|2147483648|9223372036854775808)$")


@rule(r"array_(distinct|union|intersect|except)\(")
def nan_unordered(row: Finding) -> bool:
    """Hive's array functions take NaN for unequal to itself"""
    return row.same_type() and row.takes("array", "NaN")


@rule(ANY_CALL)
def constant_negative_zero(row: Finding) -> bool:
    """Hive's planner drops the sign of a constant -0.0"""
    return (
        "'-0'" in row.sql
        and row.same_type()
        and row.ours.text.replace("-0.0", "0.0") == row.hives.text.replace("-0.0", "0.0")
    )


@rule(ANY_CALL)
def skipped_cast(row: Finding) -> bool:
    """Hive's planner skips a cast of a number to text, if the text is then cast again"""
    is_cast = row.takes("string") and re.search(r"CAST\((?!')[^,]* AS string\)", row.sql)
    return bool(is_cast) and row.same_type() and row.ours.is_a(f"{NUMBER}|boolean") and not re.match(r"[a-z]", row.call)


@rule(ANY_CALL)
def precision_of_constants(row: Finding) -> bool:
    """the precision of a decimal made from constants depends on what Hive's planner folds; the values are equal"""
    if row.same_type() or not (row.ours.is_a("decimal") and row.hives.is_a("decimal")):
        return False
    ours, hives = (None if value.is_null() else Decimal(value.text) for value in (row.ours, row.hives))
    is_folded = re.match(CHOICE, row.call) or row.sql.count("(") > 1
    return ours == hives and bool(is_folded and re.search(r"\b(\d|true|false)", row.sql))


@rule(r"CAST\(_ AS (decimal|double|float)")
def seconds(row: Finding) -> bool:
    """Hive loses digits of a timestamp's fraction when it becomes a number"""
    return row.same_type() and row.takes("timestamp", r"\.\d")


@rule(r"conv\(")
def conv_digits(row: Finding) -> bool:
    """Hive's conv can write a zero byte, miss an overflow, and read an empty string as 0"""
    digits = row.arguments[0].text.strip()
    return "\0" in row.hives.text or bool(re.match(r"-?\d{17}", digits)) or (digits, row.hives.text[-1:]) == ("", "0")
