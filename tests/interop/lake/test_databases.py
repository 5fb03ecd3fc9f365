"""The catalog in PostgreSQL and in MariaDB."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from databases import PASSWORD, URL, USER, mariadb_server, postgres_server
from servers import HIVE, KILLS, PROJECT, flags, free_ports, run_catalog_tests

WAREHOUSE = "hive.metastore.warehouse.dir"


@pytest.fixture(scope="module", params=[postgres_server, mariadb_server])
def server(request):
    with request.param() as running:
        yield running


@pytest.fixture
def database(server):
    return server.new_database()


@pytest.fixture
def shared(hive, server, database, tmp_path):
    return hive.with_settings({**server.settings(database), WAREHOUSE: tmp_path / "warehouse"})


def test_the_contract(server, database):
    url = f"{server.url(database)}?user={USER}&password={PASSWORD}"
    run_catalog_tests("contract::database_server", {"TEST_DATABASE_URL": url})


def test_the_tour_prints_what_it_does_with_the_embedded_catalog(hive, shared):
    tour = f"source {PROJECT}/examples/tour.hql"
    for each in (hive, shared):
        (each.home / "examples").unlink(missing_ok=True)
        (each.home / "examples").symlink_to(PROJECT / "examples")
    assert shared.lines(tour) == hive.lines(tour)


def test_users_who_start_at_once_share_one_catalog(shared, tmp_path):
    def insert(n):
        own = shared.with_settings({WAREHOUSE: tmp_path / f"warehouse{n}"})
        own.lines(f"CREATE TABLE IF NOT EXISTS t (n INT) PARTITIONED BY (p STRING); INSERT INTO t VALUES ({n}, 'é{n}')")

    with ThreadPoolExecutor() as pool:
        list(pool.map(insert, range(4)))
    assert shared.lines("SELECT * FROM t WHERE p > 'z' ORDER BY n") == [f"{n}\té{n}" for n in range(4)]


def test_killed_writers_lose_nothing(shared, server, database):
    options = ["--kills", str(KILLS), "--writers", "2", *flags(server.settings(database))]
    subprocess.run([PROJECT / "tests/stress.py", HIVE, *options], env=shared.whole_environment(), check=True)


def test_a_writer_whose_connections_break_cannot_commit(shared, server, database):
    shared.lines("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)")
    (shared.home / "slow.sh").write_text(f"cd {shared.home}; touch begun; until [ -e go ]; do sleep 0.05; done; cat")
    slow = f"INSERT OVERWRITE TABLE t SELECT TRANSFORM (n + 10) USING 'sh {shared.home}/slow.sh' AS n FROM t"
    with ThreadPoolExecutor() as pool:
        failure = pool.submit(shared.failure, slow)
        try:
            while not (shared.home / "begun").exists() and not failure.done():
                time.sleep(0.05)
            server.break_connections(database)
            shared.lines("INSERT OVERWRITE TABLE t SELECT n + 100 FROM t")
        finally:
            (shared.home / "go").touch()
        assert "FAILED" in failure.result()
    assert shared.lines("SELECT * FROM t") == ["101"]


def test_hives_own_database_is_left_untouched(shared, server, database):
    server.sql(database, "".join(f"CREATE TABLE {name} (n INT);" for name in ("DBS", "TBLS", "SDS")))
    count = "SELECT count(*) FROM information_schema.tables"
    before = server.sql(database, count)
    assert "hive.metastore.uris" in shared.failure("SHOW TABLES")
    assert server.sql(database, count) == before


def test_failures_name_the_address_and_the_cause_but_no_password(shared, server, database):
    wrong = shared.with_settings({URL: f"{server.url(database)}?password=not-{PASSWORD}"}).failure("SHOW TABLES")
    assert f"127.0.0.1:{server.port}" in wrong and USER in wrong and "password" in wrong and PASSWORD not in wrong
    [closed] = free_ports(1)
    away = shared.with_settings({URL: f"jdbc:{server.scheme}://127.0.0.1:{closed}/d"}).failure("SHOW TABLES")
    assert f"127.0.0.1:{closed}" in away and "refused" in away
    both = f"jdbc:{server.scheme}://127.0.0.1:{closed},127.0.0.1:{server.port}/{database}?password={PASSWORD}"
    shown = shared.with_settings({URL: both}).lines("SET; SET -v; SHOW DATABASES")
    assert shown[-1] == "default" and PASSWORD not in "".join(shown)


def test_a_certificate_is_verified_on_request(hive, server, database):
    def run(options):
        return hive.with_settings(server.settings(database, options)).run("-e", "SHOW DATABASES")

    assert run(f"?sslmode=verify-full&sslrootcert={server.certificate}").stdout == "default\n"
    assert "certificate" in run("?sslmode=verify-full").stderr
    assert run("?sslmode=disable").stdout == "default\n"


def test_a_catalog_is_copied_there_and_back(hive, shared, server, database, tmp_path):
    embedded = hive.with_settings({WAREHOUSE: shared.settings[WAREHOUSE]})
    embedded.lines("""
        CREATE DATABASE d COMMENT 'kept';
        CREATE TRANSACTIONAL TABLE d.t (n INT NOT NULL) PARTITIONED BY (p STRING) STORED AS ORC;
        INSERT INTO d.t VALUES (1, 'a/b'), (2, NULL); UPDATE d.t SET n = n + 10; CREATE VIEW v AS SELECT n FROM d.t""")

    def copy(source, settings):
        return source.run("--service", "copycatalog", *(f"--to={key}={value}" for key, value in settings.items()))

    assert "tables and views: 2, partitions: 2" in copy(embedded, server.settings(database)).stderr
    describe = "DESCRIBE DATABASE d; DESCRIBE FORMATTED d.t; SHOW PARTITIONS d.t; SHOW CREATE TABLE v"
    assert shared.lines(describe) == embedded.lines(describe)
    assert "already exists" in copy(embedded, server.settings(database)).stderr
    shared.lines("UPDATE d.t SET n = n + 100")
    assert copy(shared, {WAREHOUSE: tmp_path / "other"}).returncode == 0
    other = hive.with_settings({WAREHOUSE: tmp_path / "other"})
    assert other.lines("DELETE FROM d.t WHERE n = 111; SELECT * FROM v") == ["112"]
