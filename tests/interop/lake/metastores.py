"""Apache Hive's metastores and its command line."""

import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from servers import APACHE_HIVE, ENVIRONMENT, INSTALLED, JAVA, flags, free_ports, is_listening, started

UTF_8 = {"LC_ALL": "C.UTF-8"}
SETTINGS_CLASSES = {2: "org.apache.hadoop.hive.conf.HiveConf", 3: "org.apache.hadoop.conf.Configuration"}


@dataclass(frozen=True)
class Metastore:
    release: int
    port: int
    warehouse: Path

    @property
    def uri(self) -> str:
        return f"thrift://127.0.0.1:{self.port}"

    @property
    def settings(self) -> dict[str, object]:
        return {"hive.metastore.uris": self.uri, "hive.metastore.warehouse.dir": self.warehouse}


@contextmanager
def apache_metastore(release: int, folder: Path) -> Iterator[Metastore]:
    (port,), warehouse = free_ports(1), folder / "warehouse"
    command: list[object]
    if release == 4:
        # As Hive 4 comes: it makes plain tables external, and keeps them apart from the transactional ones.
        settings: dict[str, object] = {
            "hive.metastore.warehouse.dir": warehouse,
            "hive.metastore.warehouse.external.dir": folder / "external",
            "metastore.metadata.transformer.class": "org.apache.hadoop.hive.metastore.MetastoreDefaultTransformer",
        }
        command = [APACHE_HIVE, "--service", "metastore", "-p", port, *flags(settings)]
    else:
        home = INSTALLED / f"metastore-{release}"
        shutil.copytree(home / "empty", folder / "derby")
        settings = {
            "derby.system.durability": "test",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.warehouse.dir": warehouse,
            "javax.jdo.option.ConnectionURL": "jdbc:derby:derby",
            "metastore.expression.proxy": "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always": "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
        }
        options = [f"-D{key}={value}" for key, value in settings.items()]
        command = [*JAVA, *options, "-cp", f"{home}:{home}/lib/*", "Metastore", port, SETTINGS_CLASSES[release]]
    with started(command, folder, lambda: is_listening(port), UTF_8):
        yield Metastore(release, port, warehouse)


class ApacheHive:
    """One process of Hive's command line, which runs script after script."""

    END = "end.of.script is undefined"

    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self.process, self.folder = process, folder

    def attempt(self, script: str) -> tuple[list[str], str]:
        """What a script prints, and its errors."""
        assert self.process.stdin and self.process.stdout
        earlier = len((self.folder / "log").read_text())
        (self.folder / "script").write_text(script)
        self.process.stdin.write(f"source {self.folder}/script; \nSET end.of.script;\n")
        self.process.stdin.flush()
        lines = []
        while self.END not in (line := self.process.stdout.readline()):
            assert line, (self.folder / "log").read_text()
            lines.append(line.rstrip("\n"))
        return [line for line in lines if not line.startswith("hive>")], (self.folder / "log").read_text()[earlier:]

    def lines(self, script: str) -> list[str]:
        lines, errors = self.attempt(f"{script};")
        assert "FAILED" not in errors, errors
        return lines


@contextmanager
def apache_hive(folder: Path, settings: Mapping[str, object]) -> Iterator[ApacheHive]:
    command, pipe = [str(APACHE_HIVE), "-S", *flags({**settings, "hive.cli.errors.ignore": "true"})], subprocess.PIPE
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            command, cwd=folder, env={**ENVIRONMENT, **UTF_8}, stdin=pipe, stdout=pipe, stderr=log, text=True
        ) as process,
    ):
        try:
            yield ApacheHive(process, folder)
        finally:
            process.terminate()
