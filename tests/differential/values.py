"""The table of edge values that expressions read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

ROWS = 32
NULL = r"\N"

_WORDS = ["", " ", "a", "ab ", " Ab", "hello world", "a,b,,c", "Zoë", "日本語", "a%b_c", "k:v,x:1", "aaa", "NULL"]
_WORDS += ["Straße İ", "a😀b", "It is. So?"]
_NUMERALS = ["0", "1", "-1", "007", "1.5", "-2.50", "1e3", " 12 ", "+3", "300", "2147483648", ".5", "true", "x1", ""]
_NUMERALS += ["5.", "1d", "-0", "0x1F", "9223372036854775808", "NaN", "1e-400"]
_DAYS = ["1970-01-01", "1969-12-31", "2000-02-29", "2023-01-31", "2024-12-30", "1900-03-01", "9999-12-31", "1000-01-01"]
_TIMES = ["1970-01-01 00:00:00", "1969-12-31 23:59:58.5", "2024-02-29 12:30:45.123456789", "2023-03-12 02:30:00"]
_TIMES += ["2038-01-19 03:14:08", "1950-06-15 06:07:08.09", "9999-12-31 23:59:59.999", "2023-11-05 01:30:00"]
_ODD_TIMES = ["2023-02-30", "2023-1-5", "never", "2024-05-06T07:08:09", " 2024-05-06 ", "2024-05-06 07:08", "20240506"]
_ODD_TIMES += ["2024-05-06 07:08:09Z", "2024-13-01", "2024-05-06 25:00:00", "2024/05/06"]
_REALS = "0 1 -1 0.5 -2.5 2.675 0.1 1e-7 123456.789 1e10 -1e20 NaN Infinity -Infinity -0.0 3e9".split()


def _time(rng: Random) -> str:
    return str(datetime(1990, 1, 1) + timedelta(seconds=rng.randrange(50 * 365 * 86400), milliseconds=rng.randrange(2)))


def _decimal(whole: int, scale: int) -> Callable[[Random], str]:
    def digits(rng: Random, most: int) -> str:
        return "".join(rng.choices("0123456789", k=rng.randint(1, most)))

    return lambda rng: f"{rng.choice(['', '-'])}{int(digits(rng, whole))}{f'.{digits(rng, scale)}' if scale else ''}"


def _word(rng: Random) -> str:
    return "".join(rng.choices("abchlAZ019 ,.-é", k=rng.randrange(9)))


@dataclass(frozen=True)
class Column:
    """The edge values, as fields of a text file, and a way to draw more."""

    name: str
    type: str
    family: str
    edges: list[str]
    draw: Callable[[Random], str] | None = None

    def rows(self, rng: Random) -> list[str]:
        """Every edge value is in some row, beside other values for each seed."""
        drawn = [self.draw(rng) for _ in range(6)] if self.draw else []
        return rng.sample([NULL, NULL, *self.edges, *drawn, *rng.choices(self.edges, k=ROWS)][:ROWS], ROWS)


COLUMNS = [
    Column("ti", "tinyint", "small", "0 1 -1 2 3 7 -5 64 127 -128".split()),
    Column("n", "int", "small", "0 1 2 3 4 5 -1 -2 10".split()),
    Column("si", "smallint", "integer", "0 1 -1 10 255 -300 32767 -32768".split(), _decimal(4, 0)),
    Column("i", "int", "integer", "0 1 -1 7 100 -45 65536 2147483647 -2147483648".split(), _decimal(9, 0)),
    Column("bi", "bigint", "integer", f"0 1 -3 1700000000 {2**32} {2**63 - 1} {-(2**63)}".split(), _decimal(18, 0)),
    Column("f", "float", "real", _REALS, _decimal(5, 5)),
    Column("d", "double", "real", _REALS, _decimal(9, 9)),
    Column("m", "decimal(7,2)", "decimal", "0 1 -1 0.05 2.5 -3.75 100.1 99999.99 -99999.99".split(), _decimal(5, 2)),
    Column("mf", "decimal(20,12)", "decimal", "0 1 0.000000000001 -0.5 12345678.000000000005".split(), _decimal(8, 12)),
    Column("mw", "decimal(38,4)", "decimal", f"0 1 -7.0005 0.3333 {10**25} {10**34 - 1}.9999".split(), _decimal(34, 4)),
    Column("s", "string", "text", _WORDS, _word),
    Column("vc", "varchar(6)", "text", _WORDS + _NUMERALS[:6], _word),
    Column("ch", "char(4)", "text", _WORDS + _NUMERALS[:6], _word),
    Column("sn", "string", "numeral", _NUMERALS, _decimal(6, 3)),
    Column("sd", "string", "timetext", _DAYS + _TIMES + _ODD_TIMES, _time),
    Column("bn", "binary", "binary", ["", "YQ==", "Wm/Dqw==", "YSxiIGM=", "MTI="]),
    Column("bo", "boolean", "boolean", ["true", "false"]),
    Column("dt", "date", "date", _DAYS, lambda rng: _time(rng)[:10]),
    Column("ts", "timestamp", "timestamp", _TIMES, _time),
    Column("ai", "array<int>", "ints", ["", "1", "3;1;2;1", "0;-1", rf"5;{NULL}"]),
    Column("aw", "array<string>", "words", ["", ";", "b;a;b", rf"é;{NULL}"]),
    Column("ad", "array<double>", "reals", ["", "1.5;-2", "NaN;1;NaN", rf"{NULL};0.1"]),
    Column("mp", "map<string,int>", "map", ["", "a=1", "b=2;=0", rf"a={NULL}"]),
    Column("st", "struct<a:int,b:string>", "struct", ["1;a", "2;", f"{NULL};b", f"1;{NULL}"]),
]


def _quoted(texts: list[str], prefix: str = "") -> list[str]:
    return [f"{prefix}'{text}'" for text in texts]


# Constants as people write them, and values of the types that no table holds.
LITERALS = {
    "small": "0 1 2 3 -1 5 2Y".split(),
    "integer": "10 100 -7 1000 3S 5L 2147483647 4000000000".split(),
    "real": "0.5D 2D 1e2 -0.1D".split(),
    "decimal": "0.5 1.0 2.50 -1.25 100.001 0.001 3BD".split(),
    "text": _quoted(_WORDS),
    "numeral": _quoted(_NUMERALS),
    "timetext": _quoted(_DAYS[:4] + _TIMES[:3]),
    "boolean": ["true", "false"],
    "date": _quoted(_DAYS, "DATE "),
    "timestamp": _quoted(_TIMES, "TIMESTAMP "),
    "instant": ["CAST(ts AS timestamp with local time zone)"],
    "months": ["INTERVAL '1' MONTH", "INTERVAL '-1-1' YEAR TO MONTH", "(INTERVAL (n) YEAR)"],
    "duration": ["INTERVAL '1.5' SECOND", "INTERVAL '1 2:3:4.5' DAY TO SECOND", "(INTERVAL (n) DAY)"],
    "null": ["NULL"],
}


def text_file(rng: Random) -> str:
    """The rows fall into five parts. The last has one row."""
    columns = [column.rows(rng) for column in COLUMNS]
    parts = [row % 4 for row in range(ROWS - 1)] + [4]
    return "".join("|".join(map(str, row)) + "\n" for row in zip(range(ROWS), parts, *columns))


STATEMENTS = [
    f"CREATE TEMPORARY EXTERNAL TABLE raw (id int, part int, {', '.join(f'{c.name} {c.type}' for c in COLUMNS)})"
    " ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY '\\073' MAP KEYS TERMINATED BY '='"
    " LOCATION '${folder}/raw'",
    # Several of Hive's array functions are wrong on arrays that come straight from text.
    "CREATE TEMPORARY TABLE edge STORED AS ORC AS SELECT * FROM raw",
]
