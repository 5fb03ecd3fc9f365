"""`hive -e 'select count(*) from t'` on a small table, start-up included, here and on Apache Hive."""

from __future__ import annotations

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from engines import APACHE_HIVE, HIVE

ROWS = 1000


def median_seconds(command: str, repeats: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        run = [command, "--hiveconf", f"hive.metastore.warehouse.dir={scratch}/warehouse", "-S", "-e"]
        Path(scratch, "rows").write_text("".join(f"{number}\n" for number in range(ROWS)))
        setup = f"CREATE TABLE t (n INT); LOAD DATA LOCAL INPATH '{scratch}/rows' INTO TABLE t"
        subprocess.run([*run, setup], check=True, capture_output=True)
        times = []
        for _ in range(repeats):
            started = time.perf_counter()
            printed = subprocess.run([*run, "select count(*) from t"], check=True, capture_output=True).stdout
            times.append(time.perf_counter() - started)
            if int(printed) != ROWS:
                raise SystemExit(f"{command} counted {printed!r}")
        return statistics.median(times)


if __name__ == "__main__":
    ours, theirs = median_seconds(HIVE, 21), median_seconds(APACHE_HIVE, 3)
    print(f"ours {ours * 1000:.1f} ms, Apache Hive {theirs:.1f} s: 1/{theirs / ours:.0f} of its time")
