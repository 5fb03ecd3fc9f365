"""An executor is killed in the middle of a write, to each kind of storage."""

import subprocess
import time
from contextlib import ExitStack

import pytest
from servers import HIVE, flags, free_ports, started

ROWS = 200_000
# Passes half of its rows on, leaves a note named after its executor, and waits before the rest.
GATE = """
import os, pathlib, sys, time
folder = pathlib.Path(sys.argv[1])
for number, line in enumerate(sys.stdin):
    if number == int(sys.argv[2]):
        sys.stdout.flush()
        (folder / f"at-gate-{os.getppid()}").touch()
        while not (folder / "open").exists():
            time.sleep(0.02)
    sys.stdout.write(line)
"""


@pytest.fixture
def cluster(tmp_path):
    """The settings of a coordinator, and the executors. They get all that they know of the storage from it."""
    scheduler = {"hive.ballista.scheduler": f"127.0.0.1:{free_ports(1)[0]}"}
    own = {"hive.ballista.executor.timeout": 4, "hive.ballista.executor.cores": 1}
    with ExitStack() as stack:

        def start(name, *service):
            folder = tmp_path / name
            folder.mkdir()
            command = [HIVE, "--service", *service, *flags(scheduler | own)]
            environment = {"HOME": str(folder), "TMPDIR": str(folder)}
            return stack.enter_context(
                started(command, folder, lambda: "Listening at" in (folder / "log").read_text(), environment)
            )

        start("scheduler", "scheduler")
        executors = [start(name, "executor", "--port", "0") for name in ("first", "second")]
        yield scheduler | {"hive.execution.engine": "ballista"}, executors


@pytest.fixture(params=["folder", "s3", "hdfs"])
def storage(request, tmp_path):
    key = "hive.metastore.warehouse.dir"
    if request.param == "folder":
        return {key: tmp_path / "warehouse"}
    server = request.getfixturevalue(request.param)
    place = f"s3a://{server.new_bucket()}" if request.param == "s3" else f"hdfs://lake/{tmp_path.name}"
    return server.settings() | {key: f"{place}/warehouse"}


def wait_until(is_so, statement):
    deadline = time.monotonic() + 300
    while not is_so():
        assert statement.poll() is None and time.monotonic() < deadline, statement.stderr.read()
        time.sleep(0.02)


def test_a_write_is_whole_although_an_executor_is_killed(hive, storage, cluster, tmp_path):
    (settings, executors), local = cluster, hive.with_settings(storage)
    (hive.home / "gate.py").write_text(GATE)
    (hive.home / "rows").write_text("".join(f"{number}\x01{number:040}\n" for number in range(ROWS)))
    local.lines("""
        CREATE TABLE source (n INT, s STRING); LOAD DATA LOCAL INPATH 'rows' INTO TABLE source;
        CREATE TABLE t (n INT, s STRING) PARTITIONED BY (p INT); INSERT INTO t VALUES (-1, 'old', 0)
    """)
    # Small files, so that the victim has finished some and has others open.
    insert = f"""
        SET hive.merge.smallfiles.avgsize=1; SET hive.merge.size.per.task=400000; ADD FILE gate.py;
        INSERT OVERWRITE TABLE t PARTITION (p)
        SELECT TRANSFORM (n, s, n % 2) USING 'python3 gate.py {tmp_path} {ROWS // 3}' AS (n INT, s STRING, p INT)
        FROM source
    """
    command = [HIVE, *flags(storage | settings), "-S", "-e", insert]
    environment = hive.whole_environment()
    with subprocess.Popen(command, cwd=hive.home, env=environment, stderr=subprocess.PIPE, text=True) as statement:
        scratch = f"{storage['hive.metastore.warehouse.dir']}/.hive"

        def staged():
            return [line for line in local.lines(f"dfs -ls -R {scratch}") if "/scratch" in line and line[0] == "-"]

        wait_until(lambda: all((tmp_path / f"at-gate-{executor.pid}").exists() for executor in executors), statement)
        wait_until(lambda: len(staged()) >= 8, statement)
        executors[0].kill()
        (tmp_path / "open").touch()
        assert statement.wait(300) == 0, statement.stderr.read()
    totals = "SELECT p, count(*), count(DISTINCT n), sum(n) FROM t GROUP BY p ORDER BY p"
    expected = [f"{p}\t{ROWS // 2}\t{ROWS // 2}\t{sum(range(p, ROWS, 2))}" for p in (0, 1)]
    assert local.lines(totals) == expected
    assert local.with_settings(settings).lines(totals) == expected
    assert staged() == []
