"""Real metastores and storage, on loopback. `install` fetches them, and each starts when a test first needs it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from metastores import ApacheHive, Metastore, apache_hive, apache_metastore
from servers import Hive
from stores import S3, Hdfs, hdfs_cluster, s3_server


@pytest.fixture
def hive(tmp_path: Path) -> Hive:
    """Our command, with no settings and a home of its own."""
    (tmp_path / "home").mkdir()
    return Hive(tmp_path / "home")


@pytest.fixture(scope="session")
def s3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[S3]:
    with s3_server(tmp_path_factory.mktemp("s3")) as running:
        yield running


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Hdfs]:
    with hdfs_cluster(tmp_path_factory.mktemp("hdfs")) as running:
        yield running


@pytest.fixture(scope="session")
def metastores(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[[int], Metastore]]:
    """Gives the metastore of Hive 2, 3 or 4."""
    with ExitStack() as stack:
        yield cache(lambda release: stack.enter_context(apache_metastore(release, tmp_path_factory.mktemp("hms"))))


@pytest.fixture(scope="session")
def apache(metastores: Callable[[int], Metastore], tmp_path_factory: pytest.TempPathFactory) -> Iterator[ApacheHive]:
    """Apache Hive's command line, at first on the metastore of Hive 4."""
    with apache_hive(tmp_path_factory.mktemp("apache"), metastores(4).settings) as running:
        yield running
