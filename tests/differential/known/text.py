"""Text and bytes."""

from __future__ import annotations

import re

from findings import NUMBER, TEXT, Finding

from known.rule import ANY_CALL, rule


@rule(
    r"(substr\w*|mid|[lr]pad|instr|locate|position|levenshtein|split|replace|regexp_\w+|mask\w*|printf|\(_ (NOT )?LIKE)"
)
def surrogates(row: Finding) -> bool:
    """Hive counts a character beyond U+FFFF as two"""
    return row.same_type() and row.takes(TEXT, "[\U00010000-\U0010ffff]")


@rule(ANY_CALL)
def char_padding(row: Finding) -> bool:
    """Hive pads some CHAR results and constants, and not others"""
    return row.same_type() and row.takes("char") and row.ours.text.rstrip(" ") == row.hives.text.rstrip(" ")


@rule(r"instr\(_, _, _\)")
def instr_from_zero(row: Finding) -> bool:
    """Hive's instr searches backwards from a constant 0, though not from a column's"""
    return row.arguments[2].text == "0" == row.ours.text


@rule(r"(murmur_hash|char\w*_length)\(")
def spare_bytes(row: Finding) -> bool:
    """Hive's murmur_hash and char_length of BINARY take in the spare bytes of its buffer"""
    return row.same_type() and row.takes("binary")


@rule(r"xpath_(short|int|long|float|double|number|boolean)\(")
def xpath_numbers(row: Finding) -> bool:
    """XPath reads a number with an exponent or a plus sign, and Infinity"""
    return row.same_type() and row.takes(f"{TEXT}|{NUMBER}", r"\d[eE]-?\d|^\+|Infinity")


@rule(r"sort_array\(collect_")
def one_empty_string(row: Finding) -> bool:
    """Hive passes results as text, in which an array of one empty string is an empty array"""
    return bool(re.fullmatch(r'\[" *"\]', row.ours.text)) and row.hives.text == "[]"
