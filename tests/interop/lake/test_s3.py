"""What is particular to S3: pages, requests, passing faults and credentials."""

import io
import itertools
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from relay import relay_to
from servers import HIVE, flags, started
from stores import ACCESS_KEY, SECRET_KEY

WAREHOUSE = "hive.metastore.warehouse.dir"


@pytest.fixture
def bucket(s3):
    return s3.new_bucket()


@pytest.fixture
def relay(s3):
    with relay_to(s3) as running:
        yield running


def put_all(s3, bucket, objects):
    client = s3.client()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: client.put_object(bucket, key, io.BytesIO(objects[key]), len(objects[key])), objects))


def test_a_listing_of_over_a_thousand_objects_is_whole(hive, s3, bucket):
    markers = {"t/": b"", "t/empty/": b"", "t/old_$folder$": b""}
    put_all(s3, bucket, {f"t/{number}": b"%d\n" % number for number in range(1050)} | markers)
    script = f"""
        CREATE TABLE t (n INT) LOCATION 's3://{bucket}/t';
        SELECT count(*), count(DISTINCT n), sum(n) FROM t;
    """
    assert hive.with_settings(s3.settings()).lines(script) == [f"1050\t1050\t{sum(range(1050))}"]


def test_a_query_on_one_partition_of_ten_thousand_makes_two_requests(hive, s3, bucket, relay):
    put_all(s3, bucket, {f"t/p={number}/rows": b"%d\n" % number for number in range(10)})
    create = f"CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (p INT) LOCATION 's3a://{bucket}/t'; MSCK REPAIR TABLE t"
    # The others share one directory, which saves the test as many requests of its own.
    others = " ".join(f"PARTITION (p = {number}) LOCATION 'p=0'" for number in range(10, 10_000))
    (hive.home / "add.hql").write_text(f"{create}; ALTER TABLE t ADD {others}; SHOW PARTITIONS t")
    assert (
        len([line for line in hive.with_settings(s3.settings()).lines("source add.hql") if line[:2] == "p="]) == 10_000
    )
    assert hive.with_settings(relay.s3.settings()).lines("SELECT n FROM t WHERE p = 7") == ["7"]
    assert relay.requests == [f"GET /{bucket}?delimiter=/&list-type=2&prefix=t/p=7/", f"GET /{bucket}/t/p=7/rows"]


def test_passing_faults_are_retried(hive, s3, bucket, relay):
    faults = itertools.cycle([None, "busy", None, None, "lose the answer", None, "hang up", None, "cut the answer"])
    relay.fault = lambda request: next(faults)
    script = """
        CREATE TABLE t AS SELECT 1 AS n;
        INSERT OVERWRITE TABLE t SELECT n + 1 FROM t;
        SELECT n FROM t;
    """
    settings = relay.s3.settings() | {WAREHOUSE: f"s3a://{bucket}/warehouse"}
    assert hive.with_settings(settings).lines(script) == ["2"]


def test_credentials_come_from_the_environment_or_for_one_bucket(hive, s3, bucket):
    put_all(s3, bucket, {"f": b"found\n"})
    cat = f"dfs -cat s3a://{bucket}/f"
    variables = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    by_environment = hive.with_environment(variables | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3.port}"})
    assert by_environment.lines(cat) == ["found"]
    own = f"""
        SET fs.s3a.bucket.{bucket}.access.key=${{env:AWS_ACCESS_KEY_ID}};
        SET fs.s3a.bucket.{bucket}.secret.key=${{env:AWS_SECRET_ACCESS_KEY}};
    """
    assert by_environment.with_settings({"fs.s3a.access.key": "a", "fs.s3a.secret.key": "b"}).lines(own + cat) == [
        "found"
    ]


def test_failures_name_the_address_and_the_cause_and_no_secret(hive, s3, bucket):
    hive, address, ls = hive.with_settings(s3.settings()), f"http://127.0.0.1:{s3.port}", f"dfs -ls s3a://{bucket}/x"
    refused = hive.with_settings({"fs.s3a.secret.key": "hush"}).failure(ls)
    assert f"{address} answered 403 Forbidden: SignatureDoesNotMatch" in refused
    assert "hush" not in refused and ACCESS_KEY not in refused
    assert "NoSuchBucket" in hive.failure("dfs -ls s3a://absent/x")
    closed = hive.with_settings({"fs.s3a.endpoint": "http://127.0.0.1:1"}).failure(ls)
    assert "http://127.0.0.1:1 cannot be reached: Connection refused" in closed
    assert "hush" not in hive.failure(f"CREATE TABLE t (n INT) LOCATION 's3a://id:hush@{bucket}/t'")
    assert "needs credentials" in hive.with_settings({"fs.s3a.access.key": "", "fs.s3a.secret.key": ""}).failure(ls)


def test_no_output_shows_a_secret(hive, s3, bucket):
    script = f"""
        SET fs.s3a.secret.key={SECRET_KEY};
        CREATE TABLE t (n INT) LOCATION 's3a://{bucket}/t';
        SET; SET -v; SET fs.s3a.secret.key;
        SELECT '${{hiveconf:fs.s3a.secret.key}} ${{env:AWS_SECRET_ACCESS_KEY}} ${{hiveconf:hive.some.url}}';
        EXPLAIN EXTENDED INSERT INTO t SELECT * FROM t;
        DESCRIBE FORMATTED t;
    """
    settings = s3.settings() | {"hive.some.url": f"jdbc:mysql://ann:{SECRET_KEY}@db/x?password={SECRET_KEY}"}
    result = (
        hive.with_settings(settings).with_environment({"AWS_SECRET_ACCESS_KEY": SECRET_KEY}).run("-v", "-e", script)
    )
    assert result.returncode == 0 and "jdbc:mysql://ann:***" in result.stdout
    assert SECRET_KEY not in result.stdout + result.stderr and ACCESS_KEY not in result.stdout + result.stderr


def test_a_servers_sessions_are_confined_and_keep_their_credentials_apart(hive, s3, bucket):
    other = s3.new_bucket()
    put_all(s3, other, {"open/f": b"found\n", "closed/f": b"hidden\n"})
    settings = s3.settings() | {
        WAREHOUSE: f"s3a://{bucket}/warehouse",
        f"fs.s3a.bucket.{other}.secret.key": "wrong",
        "hive.server2.thrift.port": 0,
        "hive.server2.allow.paths": f"s3a://{other}/open,s3a://{bucket}",
    }

    def url():
        return re.search(r"Listening at (\S+)", (hive.home / "log").read_text())

    def session(script):
        command = [HIVE.with_name("beeline"), "-u", url()[1], "--silent", "--outputformat=tsv2", "-e", script]
        result = subprocess.run(command, env=hive.whole_environment(), capture_output=True, text=True)
        return result.stdout + result.stderr

    with started([HIVE, "--service", "hiveserver2", *flags(settings)], hive.home, url, hive.whole_environment()):
        log_in, cat = f"SET fs.s3a.bucket.{other}.secret.key={SECRET_KEY};", f"dfs -cat s3://{other}/open/f"
        assert "found" in session(log_in + cat)
        assert "SignatureDoesNotMatch" in session(cat)
        for statement in (
            f"dfs -cat s3a://{other}/open/../closed/f",
            f"dfs -ls s3://{bucket}/warehouse/.hive",
            "SET fs.s3a.endpoint=http://127.0.0.1:1",
        ):
            assert "not allowed" in session(log_in + statement)
