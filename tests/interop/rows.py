"""The rows that cross between the two systems: edge values of every type, then seeded random ones."""

import base64
import datetime
import random

NULL = "\\N"
ROW_COUNT = 3000


def text(value: str) -> str:
    """A field of delimited text, with backslash as the escape."""
    for plain, escaped in [("\\", "\\\\"), ("\n", "\\n"), ("\r", "\\r"), ("\x01", "\\\x01"), ("\x02", "\\\x02")]:
        value = value.replace(plain, escaped)
    return value


def binary(value: bytes) -> str:
    return base64.b64encode(value).decode()


WORDS = ["plain", " padded ", "naïve 東京 🐝", 'say "hi"', "a,b|c;d", "tab\there", "x" * 5000, "null", "NULL"]

# Each column's type and its edge values. Nested values are in the default delimiters.
EDGES: dict[str, tuple[str, list[str]]] = {
    "b": ("boolean", ["true", "false"]),
    "ti": ("tinyint", ["127", "-128", "0", "-1"]),
    "si": ("smallint", ["32767", "-32768", "0", "128"]),
    "i": ("int", ["2147483647", "-2147483648", "0", "-113"]),
    "bi": ("bigint", ["9223372036854775807", "-9223372036854775808", "0", "4294967296"]),
    "f": ("float", ["3.4028235E38", "1.4E-45", "-0.0", "0.1", "Infinity", "1.23456792E8"]),
    "d": ("double", ["1.7976931348623157E308", "4.9E-324", "-0.0", "0.001", "-Infinity", "NaN", "2e23"]),
    "money": ("decimal(9,2)", ["9999999.99", "-9999999.99", "0", "-0.01", "100"]),
    "mid": ("decimal(18,6)", ["999999999999.999999", "-999999999999.999999", "0.000001", "-1.28"]),
    "wide": ("decimal(38,10)", ["9" * 28 + "." + "9" * 10, "-" + "9" * 28 + "." + "9" * 10, "0.0000000001", "0"]),
    "s": ("string", ["", *WORDS]),
    "odd": ("string", [text(value) for value in ["two\nlines", "cr\r\n", "\x01\x02", "back\\slash\\", "\\N", "\0"]]),
    "c": ("char(5)", ["ab", "abcde", "é", "x y"]),
    "v": ("varchar(4)", ["ab", "東京都庁", "a "]),
    "bin": ("binary", [binary(value) for value in [b"\0", b"\xff\xfe\n\x01", bytes(range(256))]]),
    "dt": ("date", ["0001-01-01", "1582-10-04", "1582-10-15", "1969-12-31", "1970-01-01", "2024-02-29", "9999-12-31"]),
    "ts": (
        "timestamp",
        [
            "0001-01-03 00:00:00",
            "1582-10-04 23:59:59.5",
            "1899-12-31 23:59:59.000000001",
            "1969-12-31 23:59:58.25",
            "1970-01-01 00:00:00",
            "2015-01-01 00:00:00.000001",
            "2038-01-19 03:14:08",
            "2262-04-12 00:00:00.123456789",
            "9999-12-31 23:59:59.999999999",
        ],
    ),
    "tz": ("timestamp with local time zone", ["2024-07-01 12:00:00.123 Europe/Paris", "1960-01-01 00:00:00 UTC"]),
    "xs": ("array<int>", ["", "1", f"1\x02{NULL}\x02-1"]),
    "m": ("map<string,double>", ["", "k\x030.25", f"é\x03{NULL}"]),
    "mi": ("map<int,date>", ["1\x032024-01-31", f"-7\x03{NULL}"]),
    "st": ("struct<n:int,t:string>", ["1\x02in", f"{NULL}\x02{NULL}", "2\x02"]),
    "deep": (
        "array<struct<k:string,ys:array<decimal(4,1)>,at:timestamp>>",
        [f"a\x031.5\x042\x032024-01-01 00:00:00.5\x02b\x03\x03{NULL}", f"{NULL}\x02c\x03{NULL}\x03{NULL}"],
    ),
    "u": ("uniontype<int,string>", ["0\x027", "1\x02seven"]),
}

TYPES = {"id": "int"} | {name: hive_type for name, (hive_type, _) in EDGES.items()}


def ordinary(number: int, chance: random.Random) -> dict[str, str]:
    """Values that grow with the row's number, so that statistics can rule out groups of rows."""
    moment = datetime.datetime(2020, 1, 1) + datetime.timedelta(hours=7 * number, microseconds=number)
    return {
        "i": str(number // 10),
        "bi": str(number * 10**9 + chance.randrange(10**9)),
        "d": repr(number + chance.random()),
        "money": f"{number - 1500}.{number % 100:02}",
        "wide": f"{number}{'0' * 20}.5",
        "s": f"key{number:05}",
        "dt": moment.date().isoformat(),
        "ts": moment.isoformat(" "),
    }


def source() -> str:
    """The rows as delimited text."""
    chance = random.Random(1)
    lines = []
    for number in range(ROW_COUNT):
        row = {name: [*values, NULL][number % (len(values) + 1)] for name, (_, values) in EDGES.items()}
        if number >= 20:
            row |= ordinary(number, chance)
        lines.append("\x01".join([str(number), *row.values()]) + "\n")
    return "".join(lines)
