#!/usr/bin/env python3
"""Apache Hive reads our transactional tables and our exports, and we read its changes: warehouse.py OUR_HIVE."""

import sys
import tempfile
from pathlib import Path

from run import APACHE_HIVE, MARK, run

STAGES = ["deltas", "loaded", "major", "minor"]
TRANSACTIONS = [
    "SET hive.support.concurrency=true",
    "SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
]


def create(root: Path) -> str:
    return f"""CREATE TABLE changed (id INT, v STRING) PARTITIONED BY (stage STRING) STORED AS ORC
               LOCATION '{root}/changed' TBLPROPERTIES ('transactional'='true')"""


def show(table: str) -> list[str]:
    return [f"SELECT '{MARK}{table}'", f"SELECT * FROM {table}"]


def ours_first(root: Path) -> list[str]:
    return [
        create(root),
        "CREATE TABLE plain STORED AS ORC AS SELECT stack(4, 1, 'a', 2, 'b', 3, 'c', 4, 'd') AS (id, v)",
        *(f"INSERT INTO changed PARTITION (stage='{stage}') SELECT * FROM plain" for stage in STAGES),
        f"LOAD DATA LOCAL INPATH '{root}/ours/plain' OVERWRITE INTO TABLE changed PARTITION (stage='loaded')",
        "UPDATE changed SET v = 'before' WHERE id = 1",
        "DELETE FROM changed WHERE id = 2",
        *(f"ALTER TABLE changed PARTITION (stage='{kind}') COMPACT '{kind}'" for kind in ["major", "minor"]),
        "UPDATE changed SET v = 'after' WHERE id = 3",
        f"EXPORT TABLE changed TO '{root}/our_export'",
    ]


def apache_next(root: Path) -> list[str]:
    # MSCK is how Hive learns the write ids of directories that it did not write.
    adopt = [*TRANSACTIONS, create(root), "MSCK REPAIR TABLE changed", *show("changed")]
    export = [f"IMPORT EXTERNAL TABLE imported FROM '{root}/our_export'", *show("imported")]
    return [*adopt, *export, f"EXPORT TABLE imported TO '{root}/apache_export'", "DELETE FROM changed WHERE id = 4"]


def main() -> int:
    hive = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        run(hive, root / "ours", iter(ours_first(root)))
        apache = run(APACHE_HIVE, root / "apache", iter(apache_next(root)))
        last = [f"IMPORT FROM '{root}/apache_export'", *show("imported"), *show("changed")]
        ours = run(hive, root / "ours", iter(last))
    rows = sorted(f"{row}\t{stage}" for row in ["1\tbefore", "3\tafter", "4\td"] for stage in STAGES)
    checks = {
        "Apache Hive reads our directories": (apache.get("changed"), rows),
        "Apache Hive imports our export": (apache.get("imported"), rows),
        "We import its export": (ours.get("imported"), rows),
        "We see its delete": (ours.get("changed"), [row for row in rows if not row.startswith("4")]),
    }
    for name, (found, expected) in checks.items():
        print(f"{name}: {'yes' if found == expected else found}")
    return 0 if all(found == expected for found, expected in checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
