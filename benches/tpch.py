"""TPC-H's 22 queries, checked against the reference answers at scale 1 and against DuckDB's at any other."""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

import suite
from engines import BENCH_DIR

MONEY = "DECIMAL(15,2)"
TABLES = {
    "region": "r_regionkey INT, r_name STRING, r_comment STRING",
    "nation": "n_nationkey INT, n_name STRING, n_regionkey INT, n_comment STRING",
    "supplier": f"""s_suppkey BIGINT, s_name STRING, s_address STRING, s_nationkey INT, s_phone STRING,
        s_acctbal {MONEY}, s_comment STRING""",
    "customer": f"""c_custkey BIGINT, c_name STRING, c_address STRING, c_nationkey INT, c_phone STRING,
        c_acctbal {MONEY}, c_mktsegment STRING, c_comment STRING""",
    "part": f"""p_partkey BIGINT, p_name STRING, p_mfgr STRING, p_brand STRING, p_type STRING, p_size INT,
        p_container STRING, p_retailprice {MONEY}, p_comment STRING""",
    "partsupp": f"ps_partkey BIGINT, ps_suppkey BIGINT, ps_availqty INT, ps_supplycost {MONEY}, ps_comment STRING",
    "orders": f"""o_orderkey BIGINT, o_custkey BIGINT, o_orderstatus STRING, o_totalprice {MONEY}, o_orderdate DATE,
        o_orderpriority STRING, o_clerk STRING, o_shippriority INT, o_comment STRING""",
    "lineitem": f"""l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, l_quantity {MONEY},
        l_extendedprice {MONEY}, l_discount {MONEY}, l_tax {MONEY}, l_returnflag STRING, l_linestatus STRING,
        l_shipdate DATE, l_commitdate DATE, l_receiptdate DATE, l_shipinstruct STRING, l_shipmode STRING,
        l_comment STRING""",
}

# The specification's validation parameters and row limits.
PARAMETERS = {
    1: "90",
    2: "15|BRASS|EUROPE",
    3: "BUILDING|1995-03-15",
    4: "1993-07-01",
    5: "ASIA|1994-01-01",
    6: "1994-01-01|0.06|24",
    7: "FRANCE|GERMANY",
    8: "BRAZIL|AMERICA|ECONOMY ANODIZED STEEL",
    9: "green",
    10: "1993-10-01",
    11: "GERMANY|{fraction:.10f}",
    12: "MAIL|SHIP|1994-01-01",
    13: "special|requests",
    14: "1995-09-01",
    15: "1996-01-01",
    16: "Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9",
    17: "Brand#23|MED BOX",
    18: "300",
    19: "Brand#12|Brand#23|Brand#34|1|10|20",
    20: "forest|1994-01-01|CANADA",
    21: "SAUDI ARABIA",
    22: "13|31|23|29|30|18|17",
}
LIMITS = {2: 100, 3: 10, 10: 20, 18: 100, 21: 100}

# The published answer of query 11 has its keys cut short, so DuckDB judges it. That of 17 is 0.03 off the exact sum.
WITHOUT_ANSWER = {11}
ERRATA = {"348406.02": "348406.05"}


def warehouse(scale: str, formats: list[str]) -> Path:
    """Make the tables, once, in a database named after each format."""
    ddl = "".join(
        f"CREATE EXTERNAL TABLE {name} ({columns}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' "
        f"LOCATION '${{LOCATION}}/{name}';"
        for name, columns in TABLES.items()
    )
    return suite.load(suite.generate("tpch", scale), ddl, formats)


def query(texts: Path, number: int, scale: str) -> suite.Query:
    values = PARAMETERS[number].format(fraction=0.0001 / float(scale)).split("|")
    text = re.sub(r":(\d+)", lambda match: values[int(match[1]) - 1], (texts / f"{number}.sql").read_text())
    statements = [s for s in text.replace(":s", "0").replace("day (3)", "day").split(";") if s.strip()]
    if number in LIMITS:
        statements[0] += f" limit {LIMITS[number]}"
    lines = (texts / f"{number}.answer").read_text().strip().splitlines()[1:]
    is_published = scale == "1" and number not in WITHOUT_ANSWER
    answer = [ERRATA.get(line.strip(), line).split("|") for line in lines] if is_published else None
    return suite.Query(str(number), statements, statements, answer)


def queries(scale: str) -> list[suite.Query]:
    texts = BENCH_DIR / "tpch-texts"
    subprocess.run(["tpch-texts", texts], check=True)
    return [query(texts, number, scale) for number in PARAMETERS]


def main() -> int:
    options = suite.arguments(__doc__).parse_args()
    tables = warehouse(options.scale, [*options.formats, "parquet"])
    return min(1, suite.compare(tables, queries(options.scale), options))


if __name__ == "__main__":
    sys.exit(main())
