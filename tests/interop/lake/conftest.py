"""Real metastores and storage, on loopback. `install` fetches them, and each starts when a test first needs it."""

from collections.abc import Iterator
from pathlib import Path

import pytest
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
