"""An S3 server and an HDFS cluster."""

import urllib.request
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from minio import Minio
from servers import APACHE_HOME, INSTALLED, JAVA, PROJECT, free_ports, started

ACCESS_KEY, SECRET_KEY = "lake-keeper", "still-waters-run-deep"


@dataclass(frozen=True)
class S3:
    port: int

    def settings(self) -> dict[str, str]:
        return {
            "fs.s3a.endpoint": f"http://127.0.0.1:{self.port}",
            "fs.s3a.path.style.access": "true",
            "fs.s3a.access.key": ACCESS_KEY,
            "fs.s3a.secret.key": SECRET_KEY,
        }

    def client(self) -> Minio:
        return Minio(f"127.0.0.1:{self.port}", ACCESS_KEY, SECRET_KEY, secure=False, region="us-east-1")

    def new_bucket(self) -> str:
        name = f"lake-{uuid.uuid4().hex[:8]}"
        self.client().make_bucket(name)
        return name


@contextmanager
def s3_server(folder: Path) -> Iterator[S3]:
    (port,) = free_ports(1)

    def is_ready() -> bool:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            direct.open(f"http://127.0.0.1:{port}/minio/health/cluster", timeout=10).close()
        except OSError:
            return False
        return True

    command = [INSTALLED / "minio/bin/minio", "server", "--quiet", "--address", f"127.0.0.1:{port}", "data"]
    login = {"MINIO_ROOT_USER": ACCESS_KEY, "MINIO_ROOT_PASSWORD": SECRET_KEY, "HOME": str(folder)}
    offline = {"MINIO_UPDATE": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_BROWSER": "off"}
    with started(command, folder, is_ready, login | offline):
        yield S3(port)


@dataclass(frozen=True)
class Hdfs:
    """The nameservice `hdfs://lake`. The first of its NameNodes stands by."""

    standby_port: int
    active_port: int

    def settings(self) -> dict[str, str]:
        return {
            "dfs.nameservices": "lake",
            "dfs.ha.namenodes.lake": "nn1,nn2",
            "dfs.namenode.rpc-address.lake.nn1": f"127.0.0.1:{self.standby_port}",
            "dfs.namenode.rpc-address.lake.nn2": f"127.0.0.1:{self.active_port}",
            "dfs.client.failover.proxy.provider.lake": (
                "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
            ),
        }


@contextmanager
def hdfs_cluster(folder: Path) -> Iterator[Hdfs]:
    ports, conf = free_ports(2), PROJECT / "tests/reference/conf"
    classes = f"{INSTALLED}:{APACHE_HOME}:{APACHE_HOME}/lib/log4j-1.2-api-2.18.0.jar:{APACHE_HOME}/lib/*"
    options = ["-Xmx1g", f"-Djava.io.tmpdir={folder}", f"-Dlog4j.configurationFile={conf}/hive-log4j2.properties"]
    command = [*JAVA, *options, "-cp", classes, "Hdfs", folder, *ports]
    with started(command, folder, lambda: "HDFS is ready" in (folder / "log").read_text()):
        yield Hdfs(*ports)
