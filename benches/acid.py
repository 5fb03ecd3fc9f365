"""Scans a transactional table after 100 updates, 100 deletes and 100 inserts, and again after compacting it."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from engines import hive, run_ours

ROUNDS = 100
BAR = 2.0
QUERIES = {
    "sum of one column": "SELECT count(*), sum(amount) FROM orders",
    "all columns": "SELECT sum(id), sum(customer), sum(amount), max(placed), max(note) FROM orders",
}


def rows(first: int, count: int) -> str:
    """A query of `count` rows, a multiple of 100, numbered from `first`."""
    return f"""SELECT id, pmod(hash(id), 50000), pmod(id * 7919L, 100000) / 100,
                      date_add('2020-01-01', pmod(id, 1500)), md5(CAST(id AS STRING))
               FROM (SELECT {first} + a.pos * 100 + b.pos AS id FROM (SELECT 1) one
                     LATERAL VIEW posexplode(split(space({count // 100 - 1}), ' ')) a AS pos, blank
                     LATERAL VIEW posexplode(split(space(99), ' ')) b AS pos, blank) numbers"""


def changes(size: int) -> str:
    """Each update and delete hits one row in 10,000, all over the table. Each insert adds 100 rows."""
    return ";".join(
        f"""UPDATE orders SET amount = amount + 1 WHERE id % 10000 = {number};
            DELETE FROM orders WHERE id % 10000 = {5000 + number};
            INSERT INTO orders {rows(size + number * 100, 100)}"""
        for number in range(ROUNDS)
    )


def compare(size: int, repeats: int, automatic: bool) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        warehouse = Path(scratch)
        hive(
            warehouse,
            f"""CREATE TRANSACTIONAL TABLE orders (id INT, customer INT, amount DECIMAL(9,2), placed DATE, note STRING)
                STORED AS ORC TBLPROPERTIES ('no_auto_compaction'='{str(not automatic).lower()}');
                INSERT OVERWRITE TABLE orders {rows(0, size)}; {changes(size)}""",
        )
        directories = len(list((warehouse / "orders").iterdir()))
        before = {name: run_ours(warehouse, "default", [sql], repeats) for name, sql in QUERIES.items()}
        hive(warehouse, "ALTER TABLE orders COMPACT 'major'")
        holds = True
        for name, sql in QUERIES.items():
            changed, compacted = before[name], run_ours(warehouse, "default", [sql], repeats)
            if changed.error or compacted.error or changed.rows != compacted.rows:
                sys.exit(f"{name}: {changed} before compaction, {compacted} after")
            ratio = changed.seconds / compacted.seconds
            holds &= ratio <= BAR
            print(
                f"| {'on' if automatic else 'off'} | {directories} | {name} "
                f"| {changed.seconds * 1000:.0f} | {compacted.seconds * 1000:.0f} | {ratio:.2f} |"
            )
        return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=21)
    options = parser.parse_args()
    print("| Automatic compaction | Directories | Query | Changed (ms) | Compacted (ms) | Ratio |\n" + "|---" * 6 + "|")
    by_default, _ = [compare(options.rows, options.repeats, automatic) for automatic in (True, False)]
    return 0 if by_default else 1


if __name__ == "__main__":
    sys.exit(main())
