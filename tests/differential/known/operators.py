"""Comparisons, conditions, and the types that they bring together."""

from __future__ import annotations

import re

from findings import NUMBER, REAL, TEXT, TIME, Finding

from known.rule import ANY_CALL, CHOICE, COMPARISON, rule


@rule(r"\(_ (NOT )?BETWEEN|\((NOT|!) _")
def between_null(row: Finding) -> bool:
    """whether BETWEEN with a NULL bound is NULL depends on Hive's plan"""
    if "BETWEEN" not in row.call:
        return "NOT BETWEEN" in row.sql and row.ours.is_null()
    may_be_null = any(bound.is_null() for bound in row.arguments[1:])
    may_be_null |= row.takes(TEXT) and row.takes(f"{NUMBER}|{TIME}|boolean")
    outside = "true" if "NOT" in row.call else "false"
    return may_be_null and {row.ours.text, row.hives.text} == {"NULL", outside}


@rule(rf"{COMPARISON}|(greatest|least|nullif)\(|CASE _ WHEN")
def number_beside_time(row: Finding) -> bool:
    """we refuse to compare a number with a date or timestamp, which Hive may compare as text"""
    refusal = re.search("cannot compare|is prohibited|must be double|convert date to double", row.ours.text)
    has_number = row.takes(f"{NUMBER}|boolean") or bool(re.search(r"IN \((.*, )?-?\d", row.call))
    return row.ours.is_a("error") and bool(refusal) and row.takes(TIME) and has_number


@rule(r"\(_ (NOT )?IN ")
def null_in_unfit_list(row: Finding) -> bool:
    """Hive takes NULL IN a list for false if no constant of the list fits the column's type"""
    absent = "true" if "NOT" in row.call else "false"
    return row.arguments[0].is_null() and row.ours.is_null() and row.hives.text == absent


@rule(r"\(_ (NOT )?IN ")
def negative_zero_in_list(row: Finding) -> bool:
    """Hive parts 0.0 from -0.0 in keys"""
    return row.same_type() and row.takes(f"{REAL}|{TEXT}", r"^-0(\.0)?$")


@rule(r"\(_ (<=>|IS DISTINCT FROM) _")
def unreadable_interval(row: Finding) -> bool:
    """Hive's <=> of an interval and text that is none is NULL, or false beside a NULL"""
    return row.same_type() and row.takes(r"interval\w+") and row.takes(TEXT) and not row.ours.is_null()


@rule(ANY_CALL)
def skipped_failure(row: Finding) -> bool:
    """an argument fails in both, but Hive skips it where another is NULL"""
    return row.ours.text.startswith("FAILED: Execution") and row.takes("error") and row.takes(r"\w+", "^NULL$")


@rule(COMPARISON)
def boolean_beside_text(row: Finding) -> bool:
    """whether a boolean and text are compared as numbers depends on Hive's plan"""
    return row.same_type() and row.takes("boolean") and row.takes(TEXT)


@rule(rf"{CHOICE}|(array|map)\(")
def cut_to_length(row: Finding) -> bool:
    """Hive cuts numbers and dates to the length of a CHAR or VARCHAR beside them"""
    is_cut = "string" in row.ours.type and "char" in row.hives.type
    return (is_cut or row.ours.type == "string") and row.takes("char|varchar") and row.takes(f"{NUMBER}|{TIME}")


@rule(r"nullif\(")
def nullif_narrows(row: Finding) -> bool:
    """Hive's nullif first cuts the second value to the type of the first"""
    first, second = row.arguments
    return first.type != second.type and row.same_type() and row.hives.is_null() and row.ours.text == first.text


@rule(r"(greatest|least)\(")
def unreadable_first(row: Finding) -> bool:
    """Hive's greatest and least pass over text that does not convert, but only if it comes first"""
    return row.same_type() and row.ours.is_null() and row.arguments[0].is_a(TEXT) and not row.ours.is_a(TEXT)


@rule(r"is(not)?(true|false)\(")
def truth_of_numbers(row: Finding) -> bool:
    """Hive's IS TRUE cuts a number to an INT first, unlike its CAST"""
    return row.same_type() and row.takes(f"bigint|{REAL}")


@rule(r"(is(not)?null|coalesce|nvl)\(|\(_ IS (NOT )?NULL")
def overflow_is_not_null(row: Finding) -> bool:
    """Hive's planner takes arithmetic on values for not NULL, though it can overflow or divide by zero"""
    took_the_null = row.hives.is_null() or not re.match("coalesce|nvl", row.call)
    return row.same_type() and row.takes(NUMBER, "NULL") and took_the_null and bool(re.search(r" [-+*/%] ", row.sql))


@rule(ANY_CALL)
def sorted_in_place(row: Finding) -> bool:
    """Hive's sort_array also sorts its argument, for the rest of the row"""
    column = re.search(r"sort_array\((a.)\)", row.sql)
    return bool(column and len(re.findall(rf"\b{column[1]}\b", row.sql)) > 1 and row.same_type())


@rule(r"map\(")
def null_key(row: Finding) -> bool:
    """a map's key cannot be NULL"""
    return "a key is NULL" in row.ours.text and "{null:" in row.hives.text


@rule(r"(floor_\w+|substr\w*|mid)\(")
def overload_for_null(row: Finding) -> bool:
    """for a bare NULL, Hive takes whichever overload Java lists first"""
    return row.takes("void") and row.ours.is_null() and row.hives.is_null()
