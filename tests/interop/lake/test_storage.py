"""Warehouses, tables and files on S3 and on HDFS."""

import subprocess
import uuid

import pytest
from servers import HIVE, KILLS, PROJECT, Hive, flags, write_site_file

WAREHOUSE = "hive.metastore.warehouse.dir"


@pytest.fixture(params=["s3", "hdfs"])
def remote(request, hive):
    """Our command with the settings of one kind of storage, and an empty directory there."""
    server = request.getfixturevalue(request.param)
    top = f"s3a://{server.new_bucket()}/top" if request.param == "s3" else f"hdfs://lake/{uuid.uuid4().hex}"
    return hive.with_settings(server.settings()), top


def test_the_tour(remote):
    hive, top = remote
    (hive.home / "examples").symlink_to(PROJECT / "examples")
    hive = hive.with_settings({WAREHOUSE: top})
    for _ in range(2):
        assert hive.lines("source examples/tour.hql") == (PROJECT / "examples/tour.out").read_text().splitlines()
    days = hive.lines("SHOW PARTITIONS tour.rides")
    assert hive.lines(f"dfs -ls -C {top}/tour.db/rides/*") == [f"{top}/tour.db/rides/{day}/000000_0" for day in days]


def test_killed_writers_leave_all_or_nothing(remote):
    hive, top = remote
    options = ["--kills", str(KILLS), "--writers", "2", "--under", top, *flags(hive.settings)]
    subprocess.run([PROJECT / "tests/stress.py", HIVE, *options], env=hive.whole_environment(), check=True)


def test_a_local_warehouse_with_remote_tables_partitions_and_files(remote):
    hive, top = remote
    (hive.home / "rows").write_text("1\n2\n")
    (hive.home / "double.sh").write_text("while read n; do echo $((2 * n)); done\n")
    script = f"""
        CREATE TABLE t (n INT) PARTITIONED BY (p STRING);
        ALTER TABLE t ADD PARTITION (p = 'far') LOCATION '{top}/far';
        dfs -put rows double.sh {top};
        LOAD DATA INPATH '{top}/rows' INTO TABLE t PARTITION (p = 'near');
        FROM t INSERT INTO t PARTITION (p = 'far') SELECT n + 10 INSERT INTO t PARTITION (p = 'near') SELECT n + 20;
        CREATE TABLE u (n INT) PARTITIONED BY (p STRING) LOCATION '{top}/u';
        LOAD DATA LOCAL INPATH 'rows' INTO TABLE u PARTITION (p = 'a b/é%+');
        ADD FILE {top}/double.sh;
        INSERT OVERWRITE DIRECTORY '{top}/twice' SELECT 'old';
        INSERT OVERWRITE DIRECTORY '{top}/twice' SELECT 'new';
        dfs -cat {top}/twice/* {top}/twice/.hive-trash*/*;
        dfs -rm -r {top}/twice;
        INSERT OVERWRITE DIRECTORY '{top}/out' SELECT TRANSFORM (n) USING 'sh double.sh' AS m FROM u;
        dfs -cat {top}/out/*;
        EXPORT TABLE t TO '{top}/export';
        EXPORT TABLE t TO '{top}/export';
        IMPORT TABLE v FROM '{top}/export';
        SELECT p, sum(n) FROM v GROUP BY p ORDER BY p;
        dfs -mv {top}/out {top}/moved;
        dfs -get {top}/moved got;
        DROP TABLE t PURGE;
        ALTER TABLE u DROP PARTITION (p = 'a b/é%+') PURGE;
        dfs -rm -r {top}/export;
        dfs -ls -C -R {top};
    """
    left = [f"{top}/{name}" for name in ("double.sh", "moved", "moved/000000_0", "u")]
    twice = ["new", "old", f"Deleted {top}/twice"]
    assert hive.lines(script) == [*twice, "2", "4", "far\t23", "near\t46", f"Deleted {top}/export", *left]
    assert (hive.home / "got/000000_0").read_text() == "2\n4\n"


def test_the_site_files_give_the_default_file_system(remote):
    hive, top = remote
    root, _, path = top.rpartition("/")
    write_site_file(hive.home / "hdfs-site.xml", hive.settings)
    write_site_file(hive.home / "core-site.xml", {"fs.defaultFS": root, WAREHOUSE: f"/{path}/warehouse"})
    (hive.home / "rows").write_text("1\n")
    script = f"""
        CREATE TABLE t (n INT);
        dfs -put rows /{path}/rows;
        LOAD DATA INPATH '/{path}/rows' INTO TABLE t;
        LOAD DATA LOCAL INPATH 'rows' INTO TABLE t;
        INSERT OVERWRITE LOCAL DIRECTORY 'out' SELECT sum(n) FROM t;
        SELECT DISTINCT INPUT__FILE__NAME FROM t ORDER BY 1;
        dfs -ls -C /{path};
    """
    configured = Hive(hive.home, environment={"HADOOP_CONF_DIR": str(hive.home)})
    files = [f"{top}/warehouse/t/{name}" for name in ("rows", "rows_copy_1")]
    assert configured.lines(script) == [*files, f"/{path}/warehouse"]
    assert (hive.home / "out/000000_0").read_text() == "2\n"


def test_a_large_file_goes_up_in_parts_and_comes_back_whole(remote):
    hive, top = remote
    content = b"".join(uuid.uuid4().bytes * 4096 for _ in range(200))
    (hive.home / "large").write_bytes(content)
    hive.with_settings({"fs.s3a.multipart.size": "5M", "dfs.blocksize": "4m"}).lines(
        f"dfs -put large {top}/a; dfs -cp {top}/a {top}/b; dfs -get {top}/b back"
    )
    assert (hive.home / "back").read_bytes() == content


def test_the_guards_hold_under_another_spelling(remote):
    hive, top = remote
    active = hive.settings.get("dfs.namenode.rpc-address.lake.nn2")
    alias = top.replace("s3a://", "s3://").replace("hdfs://lake", f"hdfs://{active}")
    script = f"""
        CREATE TABLE t LOCATION '{top}/data/t' AS SELECT 1 AS n;
        SET hive.cli.errors.ignore=true;
        INSERT OVERWRITE DIRECTORY '{alias}' SELECT 2;
        INSERT OVERWRITE DIRECTORY '{alias}/data' SELECT 2;
        dfs -rm -r {alias}/warehouse;
        SELECT n FROM t;
    """
    result = hive.with_settings({WAREHOUSE: f"{top}/warehouse"}).run("-S", "-e", script)
    assert result.stdout == "1\n"
    for reason in ("it holds the warehouse", "it holds table default.t", "it is the warehouse"):
        assert reason in result.stderr


def test_hdfs_failures_name_the_address_and_the_cause(hive, hdfs):
    assert "127.0.0.1:1: Connection refused" in hive.failure("dfs -ls hdfs://127.0.0.1:1/")
    hive = hive.with_settings(hdfs.settings())
    assert "Kerberos" in hive.failure("SET hadoop.security.authentication=kerberos; dfs -ls hdfs://lake/")
    refusal = hive.with_environment({"HADOOP_USER_NAME": "guest"}).failure("dfs -mkdir hdfs://lake/closed")
    assert f"127.0.0.1:{hdfs.active_port}" in refusal and "Permission denied: user=guest" in refusal


def test_a_namenode_that_is_down_is_passed_over(hive, hdfs):
    settings = hdfs.settings() | {"dfs.namenode.rpc-address.lake.nn1": "127.0.0.1:1"}
    assert hive.with_settings(settings).lines("dfs -ls -C -d hdfs://lake/") == ["hdfs://lake/"]
