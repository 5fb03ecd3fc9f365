"""TPC-DS's 99 queries as hortonworks/hive-testbench words them, checked against DuckDB's answers."""

from __future__ import annotations

import re
import sys
from pathlib import Path

import suite


def standard_sql(hiveql: str) -> str:
    """Respell what only Hive reads."""
    text = re.sub(r"([-+])\s*(\d+) days", r"\1 interval '\2' day", hiveql.replace("`", '"'))
    return re.sub(r"(?<![\w\"])(at|returns)(?![\w\"])", r'"\1"', text)


def query(testbench: Path, number: int) -> suite.Query:
    text = re.sub(r"--.*", "", (testbench / "sample-queries-tpcds" / f"query{number}.sql").read_text())
    statements = [statement for statement in text.split(";") if statement.strip()]
    return suite.Query(str(number), statements, [standard_sql(statement) for statement in statements])


def main() -> int:
    parser = suite.arguments(__doc__)
    parser.add_argument("testbench", type=Path, help="a checkout of hortonworks/hive-testbench")
    options = parser.parse_args()
    ddl = (options.testbench / "ddl-tpcds/text/alltables.sql").read_text()
    warehouse = suite.load(suite.generate("tpcds", options.scale), ddl, [*options.formats, "parquet"])
    return min(1, suite.compare(warehouse, [query(options.testbench, number) for number in range(1, 100)], options))


if __name__ == "__main__":
    sys.exit(main())
