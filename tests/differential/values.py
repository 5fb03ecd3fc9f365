"""The table of edge values that expressions read."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from random import Random

ROWS = 24


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    family: str
    values: tuple[str, ...]  # A field of a text file for each row.


def _texts(*texts: str) -> list[str]:
    return [f"'{text}'" for text in texts]


_WORDS = _texts("", " ", "a", "ab ", " Ab", "hello world", "a,b,,c", "Zoë", "日本語", "a%b_c", "k:v,x:1", "aaa", "NULL")
_NUMERALS = _texts("0", "1", "-1", "007", "1.5", "-2.50", "1e3", " 12 ", "+3", "300", "2147483648", ".5", "true", "x1")
_DAYS = _texts("1970-01-01", "1969-12-31", "2000-02-29", "2023-01-31", "2024-12-30", "1900-03-01", "9999-12-31")
_TIMES = _texts(
    "1970-01-01 00:00:00",
    "1969-12-31 23:59:59.5",
    "2024-02-29 12:30:45.123456789",
    "2023-03-12 02:30:00",
    "2038-01-19 03:14:08",
    "1950-06-15 06:07:08.09",
    "9999-12-31 23:59:59.999",
)
_REALS = _texts("0", "1", "-1", "0.5", "-2.5", "2.675", "0.1", "1e-7", "123456.789", "1e10", "-1e20", "NaN", "Infinity")

# Name, type, family and values.
_COLUMNS = [
    ("ti", "tinyint", "small", "0 1 -1 2 3 7 -5 64 127 -128".split()),
    ("si", "smallint", "integer", "0 1 -1 10 255 -300 32767 -32768".split()),
    ("n", "int", "small", "0 1 2 3 4 5 -1 -2 10".split()),
    ("i", "int", "integer", "0 1 -1 7 100 -45 65536 2147483647 -2147483648".split()),
    ("bi", "bigint", "integer", _texts("0", "1", "-3", "1700000000", "4294967296", str(2**63 - 1), str(-(2**63)))),
    ("f", "float", "real", _REALS),
    ("d", "double", "real", _REALS),
    ("m", "decimal(7,2)", "decimal", "0 1 -1 0.05 2.5 -3.75 100.1 99999.99 -99999.99".split()),
    ("mf", "decimal(20,12)", "decimal", "0 0.000000000001 -0.5 3.141592653589 12345678.000000000005".split()),
    ("mw", "decimal(38,4)", "decimal", ["0", "1", "-7.0005", "0.3333", "1" + "0" * 25, "9" * 34 + ".9999"]),
    ("s", "string", "text", _WORDS),
    ("sn", "string", "numeral", _NUMERALS),
    ("sd", "string", "timetext", [*_DAYS, *_TIMES, *_texts("2023-02-30", "2023-1-5", "never")]),
    ("vc", "varchar(6)", "text", _WORDS + _NUMERALS[:5]),
    ("ch", "char(4)", "text", _WORDS + _NUMERALS[:5]),
    ("bn", "binary", "binary", ["", "YQ==", "Wm/Dqw==", "YSxiIGM="]),
    ("bo", "boolean", "boolean", ["true", "false"]),
    ("dt", "date", "date", _DAYS),
    ("ts", "timestamp", "timestamp", _TIMES),
    ("ai", "array<int>", "ints", ["", "1", "3+1+2+1", "0+-1", r"5+\N"]),
    ("aw", "array<string>", "words", ["", "+", "b+a+b", r"é+\N"]),
    ("mp", "map<string,int>", "map", ["", "a=1", "b=2+=0", r"a=\N"]),
]


def columns(rng: Random) -> list[Column]:
    """Every value of a column is in some row, beside different values for each seed."""

    def rows(values: list[str]) -> tuple[str, ...]:
        chosen = [r"\N", *values, *rng.choices(values, k=ROWS)][:ROWS]
        return tuple(value.strip("'") for value in rng.sample(chosen, ROWS))

    return [Column(name, type_, family, rows(values)) for name, type_, family, values in _COLUMNS]


def literals() -> dict[str, list[str]]:
    """Constants as people write them, by family."""
    return {
        "small": "0 1 2 3 -1 5 2Y".split(),
        "integer": "10 100 -7 1000 3S 5L 2147483647 4000000000".split(),
        "real": "0.5D 2D 1e2 -0.1D".split(),
        "decimal": "0.5 1.0 2.50 -1.25 100.001 0.001 3BD".split(),
        "text": _WORDS,
        "numeral": _NUMERALS,
        "timetext": _DAYS[:4] + _TIMES[:3],
        "boolean": ["true", "false"],
        "date": [f"DATE {day}" for day in _DAYS],
        "timestamp": [f"TIMESTAMP {time}" for time in _TIMES],
    }


def setup(table: list[Column], folder: Path) -> list[str]:
    """Writes the rows into `folder`, and returns the statements that make a table of it."""
    lines = ("|".join([str(row), *(column.values[row] for column in table)]) + "\n" for row in range(ROWS))
    (folder / "rows.txt").write_text("".join(lines), encoding="utf-8")
    definition = ", ".join(f"{column.name} {column.type}" for column in table)
    separators = "FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY '+' MAP KEYS TERMINATED BY '='"
    return [
        f"CREATE EXTERNAL TABLE raw (id int, {definition}) ROW FORMAT DELIMITED {separators} LOCATION '{folder}'",
        # Several of Hive's array functions are wrong on arrays that come straight from text.
        "CREATE TABLE edge STORED AS ORC AS SELECT * FROM raw",
    ]
