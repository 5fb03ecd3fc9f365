"""We work in the metastores of Hive 2.3, 3.1 and 4.0, beside Apache Hive."""

import shutil
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from servers import HIVE, KILLS, PROJECT, flags, free_ports, run_catalog_tests
from thrift_calls import call, long

sys.path.append(str(PROJECT / "tests"))
import stress  # noqa: E402

every_release = pytest.mark.parametrize("release", [2, 3, 4])
with_write_ids = pytest.mark.parametrize("release", [3, 4])
EXCLUSIVE, TABLE_LEVEL = 3, 2


class Lake:
    """A new database in a metastore, and our command in it."""

    def __init__(self, hive, metastore):
        self.database, self.port = f"db_{uuid.uuid4().hex[:8]}", metastore.port
        self.hive = hive.with_settings(metastore.settings)
        self.hive.lines(f"CREATE DATABASE {self.database}")
        self.use = f"USE {self.database};"

    def lines(self, script):
        return self.hive.lines(self.use + script)

    def failure(self, script):
        return self.hive.failure(self.use + script)

    def table(self, name):
        return call(self.port, "get_table_req", {1: self.database, 2: name})[1].value

    def directory(self, name):
        return Path(self.table(name)[7].value[2].value.removeprefix("file:"))

    def begin_write(self, table):
        """Opens a transaction as Hive would, and gives its id and its write id."""
        ((transaction,),) = call(self.port, "open_txns", {1: 1, 2: "hive", 3: "elsewhere"})[1].value
        ((ids,),) = call(self.port, "allocate_table_write_ids", {1: self.database, 2: table, 3: [transaction]})[1].value
        return transaction, ids.value[2].value

    def locks(self):
        return call(self.port, "show_locks", {1: self.database})[1].value


@pytest.fixture
def lake(hive, metastores, release):
    return Lake(hive, metastores(release))


def test_a_catalog_is_copied_there_and_back(hive, metastores, tmp_path):
    """It comes first, while the metastore holds nothing that could not be copied."""
    metastore, warehouse = metastores(4), "hive.metastore.warehouse.dir"
    embedded = hive.with_settings({warehouse: metastore.warehouse / "embedded"})
    embedded.lines("""
        CREATE DATABASE copied;
        CREATE TRANSACTIONAL TABLE copied.t (n INT NOT NULL) PARTITIONED BY (p STRING) STORED AS ORC;
        INSERT INTO copied.t VALUES (1, 'a/b'), (2, NULL); UPDATE copied.t SET n = n + 10""")
    shared, other = hive.with_settings(metastore.settings), hive.with_settings({warehouse: tmp_path / "other"})

    def copy(source, target):
        return source.run("--service", "copycatalog", *(f"--to={key}={at}" for key, at in target.settings.items()))

    assert "tables and views: 1, partitions: 2" in copy(embedded, shared).stderr
    shared.lines("UPDATE copied.t SET n = n + 100")
    assert "tables and views: 1, partitions: 2" in copy(shared, other).stderr
    assert other.lines("DELETE FROM copied.t WHERE n = 111; SELECT n FROM copied.t") == ["112"]
    assert "NOT NULL" in shared.failure("INSERT INTO copied.t VALUES (NULL, 'a')")
    assert "aborted writes" in copy(shared, hive.with_settings({warehouse: tmp_path / "third"})).stderr


@every_release
def test_the_contract(metastores, release):
    run_catalog_tests(f"contract::hive_{release}", {f"HIVE_{release}_METASTORE": metastores(release).uri})


@pytest.mark.parametrize("release", [4])
def test_hive_and_we_add_to_each_other_s_tables(lake, apache):
    apache.lines(f"""{lake.use}
        CREATE TABLE parted (n INT) PARTITIONED BY (day STRING) STORED AS PARQUET;
        INSERT INTO parted VALUES (1, 'a/b'), (2, 'c');
        CREATE TABLE bucketed (n INT, s STRING) CLUSTERED BY (n) INTO 4 BUCKETS STORED AS ORC;
        INSERT INTO bucketed VALUES (1, 'a'), (2, 'b'), (3, 'c');
        CREATE TRANSACTIONAL TABLE acid (n INT NOT NULL, s STRING DEFAULT 'none') PARTITIONED BY (p INT) STORED AS ORC;
        INSERT INTO acid VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 2);
        DELETE FROM acid WHERE n = 2;
        CREATE VIEW joined AS SELECT a.n, b.s FROM acid a JOIN bucketed b ON a.n = b.n""")
    assert lake.lines("SELECT * FROM parted ORDER BY n; SELECT * FROM joined ORDER BY n") == [
        *["1\ta/b", "2\tc"],
        *["1\ta", "3\tc"],
    ]
    assert "NOT NULL" in lake.failure("INSERT INTO acid VALUES (NULL, 'x', 1)")
    lake.lines("""
        INSERT INTO parted VALUES (3, 'c'), (4, 'd');
        ALTER TABLE parted DROP PARTITION (day = 'a/b');
        INSERT INTO bucketed VALUES (4, 'd'), (5, 'e');
        INSERT INTO acid PARTITION (p = 3) (n) VALUES (4);
        UPDATE acid SET s = 'ours' WHERE n = 1;
        INSERT OVERWRITE TABLE acid PARTITION (p = 2) VALUES (5, 'e');
        CREATE TRANSACTIONAL TABLE copied STORED AS ORC AS SELECT n FROM bucketed;
        ALTER TABLE copied RENAME TO renamed;
        ANALYZE TABLE bucketed COMPUTE STATISTICS FOR COLUMNS;
        CREATE VIEW total AS SELECT sum(n) AS n FROM renamed""")
    bucket_file = "concat('/00000', (murmur_hash(n) & 2147483647) % 4, '_0')"
    expected = {
        "SELECT * FROM parted ORDER BY n": ["2\tc", "3\tc", "4\td"],
        "SELECT count(*) FROM parted": ["3"],
        "SELECT count(*), max(n) FROM bucketed": ["5\t5"],
        f"SELECT count(*) FROM bucketed WHERE instr(INPUT__FILE__NAME, {bucket_file}) > 0": ["5"],
        "SELECT * FROM acid ORDER BY n": ["1\tours\t1", "4\tnone\t3", "5\te\t2"],
        "DELETE FROM renamed WHERE n > 3; SELECT * FROM total": ["6"],
    }
    for script, rows in expected.items():
        assert apache.lines(lake.use + script) == rows, script
    assert lake.lines("SELECT * FROM total") == ["6"]
    assert lake.locks() == []


@every_release
def test_a_table_s_life(lake, release):
    assert lake.lines("""
        SET hive.exec.dynamic.partition.mode=nonstrict;
        CREATE TABLE t (n INT, d DECIMAL(5,2), PRIMARY KEY (n) DISABLE NOVALIDATE) PARTITIONED BY (a STRING, b INT);
        INSERT INTO t VALUES (1, 1.5, 'x:y', 1), (2, -2.25, 'x:y', 2), (3, 0, NULL, 7);
        INSERT OVERWRITE TABLE t PARTITION (a = 'x:y', b) SELECT n * 10, d, b FROM t WHERE a = 'x:y';
        ALTER TABLE t ADD COLUMNS (s STRING) CASCADE;
        ALTER TABLE t PARTITION (a = 'x:y', b = 2) RENAME TO PARTITION (a = 'z', b = 2);
        ALTER TABLE t RENAME TO u;
        ANALYZE TABLE u PARTITION (a = 'z', b = 2) COMPUTE STATISTICS FOR COLUMNS;
        CREATE TEMPORARY TABLE brief AS SELECT n FROM u WHERE b < 5;
        SHOW TABLES; SHOW PARTITIONS u; SELECT sum(n) FROM brief; SELECT * FROM u WHERE a = 'z'""") == [
        *["brief", "u"],
        *["a=__HIVE_DEFAULT_PARTITION__/b=7", "a=x%3Ay/b=1", "a=z/b=2"],
        *["30", "20\t-2.25\tNULL\tz\t2"],
    ]
    assert "-2.25" in "".join(lake.lines("DESCRIBE FORMATTED u PARTITION (a = 'z', b = 2) d"))
    assert "PRIMARY KEY (`n`)" in "".join(lake.lines("SHOW CREATE TABLE u"))
    directory = lake.directory("u")
    # Hive 4 has made the table external, and there a renamed partition stays where it is.
    moved = ["a=z"] if release < 4 else []
    assert sorted(path.name for path in directory.iterdir()) == ["a=__HIVE_DEFAULT_PARTITION__", "a=x%3Ay", *moved]
    assert lake.database not in lake.lines(f"DROP DATABASE {lake.database} CASCADE; SHOW DATABASES")
    assert not directory.exists()


@with_write_ids
def test_a_constraint_follows_its_column(lake):
    lake.lines("""
        CREATE TRANSACTIONAL TABLE t (n INT NOT NULL, m INT) PARTITIONED BY (p INT) STORED AS ORC;
        ALTER TABLE t ADD COLUMNS (s STRING);
        CREATE EXTERNAL TABLE u (n INT, m INT, PRIMARY KEY (n) DISABLE NOVALIDATE);
        ALTER TABLE u CHANGE COLUMN n k INT AFTER m""")
    assert "NOT NULL" in lake.failure("INSERT INTO t VALUES (NULL, 1, 'a', 1)")
    assert "PRIMARY KEY (`k`)" in "".join(lake.lines("SHOW CREATE TABLE u"))


@every_release
def test_what_we_do_not_know_survives_our_changes(lake):
    lake.lines("CREATE EXTERNAL TABLE t (n INT)")
    table = lake.table("t")
    storage = table[7].value
    table[6], storage[5], storage[7].value[1] = 30, True, "a name for the SerDe"
    call(lake.port, "alter_table", lake.database, "t", table)
    lake.lines("ALTER TABLE t ADD COLUMNS (s STRING); ALTER TABLE t SET FILEFORMAT ORC; INSERT INTO t VALUES (1, 'a')")
    table = lake.table("t")
    storage = table[7].value
    assert (table[6].value, storage[5].value, storage[7].value[1].value) == (30, True, "a name for the SerDe")
    assert len(storage[1].value) == 2


@with_write_ids
def test_only_committed_writes_are_read(lake):
    lake.lines("CREATE TRANSACTIONAL TABLE t (n INT) STORED AS ORC; INSERT INTO t VALUES (1)")
    top = lake.directory("t")
    (first,) = top.iterdir()
    (aborted, second), (still_open, third), (compaction, _) = (lake.begin_write("t") for _ in range(3))
    shutil.copytree(first, top / f"delta_{second:07}_{second:07}_0000")
    shutil.copytree(first, top / f"delta_{third:07}_{third:07}_0000")
    (top / f"base_{second:07}").mkdir()
    (top / f"base_0000001_v{compaction.value:07}").mkdir()
    call(lake.port, "abort_txn", {1: aborted})
    assert lake.lines("INSERT INTO t VALUES (2); SELECT n FROM t ORDER BY n") == ["1", "2"]
    shown = [line.split("\t")[:2] for line in lake.lines("SHOW TRANSACTIONS")]
    assert [str(aborted.value), "ABORTED"] in shown and [str(still_open.value), "OPEN"] in shown
    call(lake.port, "commit_txn", {1: still_open})
    assert lake.lines("SELECT n FROM t ORDER BY n") == ["1", "1", "2"]
    call(lake.port, "commit_txn", {1: compaction})
    assert lake.lines("SELECT n FROM t ORDER BY n") == ["1", "2"]
    assert "\tinitiated\t" in lake.lines(f"ALTER TABLE t COMPACT 'major'; SHOW COMPACTIONS {lake.database}.t")[-1]


@with_write_ids
def test_a_file_of_several_transactions_gives_the_rows_of_those_that_committed(lake, hive, tmp_path):
    create = "CREATE TRANSACTIONAL TABLE t (n INT) STORED AS ORC;"
    hive.with_settings({"hive.metastore.warehouse.dir": tmp_path / "own"}).lines(
        f"{create} INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); ALTER TABLE t COMPACT 'minor'"
    )
    lake.lines(create)
    (aborted, _), (committed, _) = (lake.begin_write("t") for _ in range(2))
    shutil.copytree(tmp_path / "own/t", lake.directory("t"), dirs_exist_ok=True)
    call(lake.port, "abort_txn", {1: aborted})
    call(lake.port, "commit_txn", {1: committed})
    assert lake.lines("SELECT n FROM t") == ["2"]


@pytest.mark.parametrize("release", [2])
def test_hive_2_has_no_transactional_tables_for_us(lake):
    assert "metastore of Hive 2" in lake.failure("CREATE TRANSACTIONAL TABLE t (n INT) STORED AS ORC")


@every_release
def test_a_writer_waits_for_hive_s_lock_and_a_killed_one_holds_nothing(lake):
    lake.lines("CREATE TABLE t (n INT)")
    component = {1: EXCLUSIVE, 2: TABLE_LEVEL, 3: lake.database, 4: "t"}
    lock = call(lake.port, "lock", {1: [component], 3: "ada", 4: "elsewhere"})[1].value
    command = [HIVE, *flags(lake.hive.settings), "-e", f"{lake.use} INSERT INTO t VALUES (1)"]
    with subprocess.Popen(command, env=lake.hive.whole_environment(), stderr=subprocess.PIPE, text=True) as waiter:
        assert "ada@elsewhere" in next(line for line in waiter.stderr if "Waiting for a lock" in line)
        assert [line.split("\t")[4] for line in lake.lines("SHOW LOCKS t")[1:]] == ["ACQUIRED", "WAITING"]
        waiter.send_signal(signal.SIGKILL)
    call(lake.port, "unlock", {1: long(lock)})
    assert lake.lines("INSERT INTO t VALUES (2); SELECT * FROM t") == ["2"]
    assert lake.locks() == []


@pytest.mark.parametrize("release", [3])
def test_tables_of_other_kinds_are_left_alone(lake):
    lake.lines("CREATE TABLE plain (n INT) STORED AS PARQUET; INSERT INTO plain VALUES (1)")
    kinds = {
        "iceberg": {"table_type": "ICEBERG"},
        "delta": {"spark.sql.sources.provider": "delta"},
        "HBaseStorageHandler": {"storage_handler": "org.apache.hadoop.hive.hbase.HBaseStorageHandler"},
    }
    for kind, properties in kinds.items():
        table = lake.table("plain")
        table[1] = kind
        table[9].value.extend([key, value] for key, value in properties.items())
        call(lake.port, "create_table", table)
        for statement in ("SELECT * FROM {}", "INSERT INTO {} VALUES (2)", "TRUNCATE TABLE {}", "DROP TABLE {}"):
            assert kind in lake.failure(statement.format(kind)).partition("which is")[2]
    assert len(lake.lines("SHOW TABLES")) == 4 and lake.lines("SELECT * FROM plain") == ["1"]


def test_addresses_are_tried_in_turn(hive, metastores):
    closed, metastore = f"thrift://127.0.0.1:{free_ports(1)[0]}", metastores(3)
    settings = {**metastore.settings, "hive.metastore.uri.selection": "SEQUENTIAL"}
    both = hive.with_settings({**settings, "hive.metastore.uris": f"{closed},{metastore.uri}"})
    assert "default" in both.lines("SHOW DATABASES")
    assert f"{closed}: Connection refused" in both.with_settings({"hive.metastore.uris": closed}).failure("SELECT 1")
    assert "Kerberos" in both.with_settings({"hive.metastore.sasl.enabled": "true"}).failure("SELECT 1")


@pytest.mark.parametrize("release", [3])
def test_killed_writers_lose_nothing(lake, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(lake.hive.home))
    (tmp_path / "start").write_text("USE killed;")
    lake.lines(f"CREATE DATABASE killed LOCATION '{tmp_path}/warehouse'")
    command = [str(HIVE), *flags({"hive.metastore.uris": lake.hive.settings["hive.metastore.uris"]})]
    warehouse = stress.Warehouse([*command, "-i", str(tmp_path / "start")], tmp_path, None)
    stress.storm(warehouse, list(range(KILLS)), writers=2, readers=1)
