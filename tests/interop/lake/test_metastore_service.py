"""Spark and Apache Hive use our catalog through `hive --service metastore`."""

import json
import subprocess
import sys

import pytest
from metastores import apache_hive
from servers import APACHE_HOME, ENVIRONMENT, HERE, HIVE, JAVA, flags, free_ports, is_listening, started

TABLES = """
    CREATE DATABASE shop;
    USE shop;
    CREATE TABLE sales (n INT, tags ARRAY<STRING>) PARTITIONED BY (day STRING, hour INT) STORED AS PARQUET;
    INSERT INTO sales SELECT n, array('x'), day, hour
    FROM (SELECT stack(3, 1, 'a/b', 9, 2, 'c', 10, 3, 'c', 11) AS (n, day, hour)) made;
    CREATE TRANSACTIONAL TABLE stock (n INT) STORED AS ORC;
    INSERT INTO stock VALUES (1), (2);
    DELETE FROM stock WHERE n = 1;
    CREATE VIEW late AS SELECT n FROM sales WHERE hour > 9"""


@pytest.fixture
def ours(hive, tmp_path):
    ours = hive.with_settings({"hive.metastore.warehouse.dir": tmp_path / "warehouse"})
    ours.lines(TABLES)
    return ours


@pytest.fixture
def uri(ours):
    (port,) = free_ports(1)
    command = [HIVE, "--service", "metastore", "-p", port, *flags(ours.settings)]
    with started(command, ours.home, lambda: is_listening(port), ours.whole_environment()):
        yield f"thrift://127.0.0.1:{port}"


def in_spark(uri, folder, statements):
    """The rows of each statement, or the text of its error."""
    environment = {"JAVA_HOME": str(APACHE_HOME / "jdk"), "SPARK_LOCAL_IP": "127.0.0.1"}
    environment |= {"JAVA_TOOL_OPTIONS": " ".join(JAVA[1:]), "PYSPARK_PYTHON": sys.executable}
    command = [sys.executable, HERE / "spark_script.py", uri, folder / "warehouse"]
    script, environment = "\n".join(statements), {**ENVIRONMENT, **environment}
    result = subprocess.run(command, input=script, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return dict(zip(statements, map(json.loads, result.stdout.splitlines()), strict=True))


def test_spark_reads_and_writes(ours, uri, tmp_path):
    expected = {
        "SHOW DATABASES": ["default", "shop"],
        "USE shop": [],
        "SHOW TABLES LIKE 's*'": ["shop\tsales\tFalse", "shop\tstock\tFalse"],
        "SELECT * FROM sales WHERE day = 'c' AND hour IN (9, 10)": ["2\t['x']\tc\t10"],
        "SELECT sum(n) FROM late": ["5"],
        "INSERT INTO sales VALUES (4, array(), 'c', 10), (5, NULL, 'd', 1)": [],
        "ALTER TABLE sales DROP PARTITION (day = 'a/b')": [],
        "ALTER TABLE sales PARTITION (day = 'd', hour = 1) RENAME TO PARTITION (day = 'e', hour = 1)": [],
        "CREATE TABLE own USING parquet PARTITIONED BY (day) AS SELECT n, day FROM sales": [],
        "CREATE TABLE lines (n INT) STORED AS TEXTFILE": [],
        "INSERT OVERWRITE lines VALUES (7)": [],
        "ALTER TABLE lines RENAME TO renamed": [],
        "CREATE TABLE hashed USING parquet CLUSTERED BY (n) INTO 2 BUCKETS AS SELECT n FROM sales": [],
        "CREATE TABLE listed USING csv AS SELECT 1 AS n": [],
        "CREATE DATABASE brief": [],
        "CREATE TABLE brief.t STORED AS ORC AS SELECT 1 AS n": [],
        "DROP DATABASE brief CASCADE": [],
    }
    outside = f"CREATE TABLE outside (n INT) STORED AS ORC LOCATION '{tmp_path}/outside'"
    answers = in_spark(uri, tmp_path, [*expected, outside])
    assert "hive.server2.allow.paths" in answers.pop(outside)
    assert answers == expected
    assert ours.lines("""
        USE shop;
        INSERT INTO own VALUES (6, 'f');
        SELECT n, day, hour FROM sales ORDER BY n; SELECT sum(n) FROM own; SELECT * FROM renamed;
        SELECT n FROM hashed WHERE n = 4; SHOW DATABASES""") == [
        *["2\tc\t10", "3\tc\t11", "4\tc\t10", "5\te\t1"],
        *["20", "7", "4", "default", "shop"],
    ]
    assert "Spark's kind of buckets" in ours.failure("INSERT INTO shop.hashed VALUES (1)")
    assert "Spark's data source csv" in ours.failure("SELECT * FROM shop.listed")
    assert not (tmp_path / "warehouse/brief.db").exists()


def test_hive_reads_and_writes(ours, uri, tmp_path):
    (tmp_path / "apache").mkdir()
    with apache_hive(tmp_path / "apache", {**ours.settings, "hive.metastore.uris": uri}) as apache:
        assert apache.lines("""
            USE shop;
            SHOW TABLES;
            SELECT n FROM sales WHERE day = 'c' AND hour < 11;
            SELECT * FROM stock;
            INSERT INTO sales PARTITION (day, hour) SELECT n + 10, array('y'), 'c', n + 8 FROM late;
            CREATE TABLE own (n INT NOT NULL DISABLE) CLUSTERED BY (n) INTO 2 BUCKETS STORED AS ORC;
            INSERT OVERWRITE TABLE own SELECT n FROM sales;
            ALTER TABLE own RENAME TO renamed;
            ALTER TABLE sales ADD COLUMNS (s STRING) CASCADE;
            ALTER TABLE sales ADD PARTITION (day = 'z', hour = 0);
            SHOW PARTITIONS sales;
            CREATE DATABASE brief; CREATE TABLE brief.t (n INT); TRUNCATE TABLE brief.t; DROP DATABASE brief CASCADE
        """) == [
            *["late", "sales", "stock", "2", "2"],
            *["day=a%2Fb/hour=9", "day=c/hour=10", "day=c/hour=11", "day=z/hour=0"],
        ]
        assert "can only be read through this service" in apache.attempt("INSERT INTO stock VALUES (3);")[1]
    assert ours.lines("SELECT sum(n), count(s) FROM shop.sales; SELECT n FROM shop.renamed WHERE n = 13") == [
        "31\t0",
        "13",
    ]
