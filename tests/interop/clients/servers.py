"""Starting and stopping servers, and finding Java's side of things."""

import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
HIVE = Path(os.environ.get("HIVE", "target/debug/hive")).resolve()
BEELINE = HIVE.with_name("beeline")
APACHE_HIVE = HERE.parent.parent / "reference" / "hive"
APACHE_HOME = Path(os.environ.get("REFERENCE_HIVE", Path.home() / ".cache" / "reference-hive"))
JAVA = [
    APACHE_HOME / "jdk/bin/java",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Xverify:none",
    "-Dfile.encoding=UTF-8",
]


@dataclass
class Server:
    port: int
    http_port: int
    pid: int

    def url(self, options: str = "", database: str = "default") -> str:
        return f"jdbc:hive2://127.0.0.1:{self.port}/{database}{options}"

    def http_url(self, options: str = "", database: str = "default") -> str:
        return f"jdbc:hive2://127.0.0.1:{self.http_port}/{database};transportMode=http;httpPath=cliservice{options}"


@contextmanager
def started(hive: Path, folder: Path, settings: Mapping[str, object]) -> Iterator[subprocess.Popen[bytes]]:
    usual = {"hive.metastore.warehouse.dir": folder / "warehouse", "hive.server2.transport.mode": "all"}
    flags = [word for key, value in {**usual, **settings}.items() for word in ("--hiveconf", f"{key}={value}")]
    with (folder / "log").open("w") as log:
        command = [str(hive), "--service", "hiveserver2", *flags]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env={**os.environ, "TZ": "UTC"})
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def ticks(process: subprocess.Popen[bytes], folder: Path) -> Iterator[None]:
    """Yields while a server may still be starting."""
    deadline = time.monotonic() + 600
    while process.poll() is None and time.monotonic() < deadline:
        yield
        time.sleep(0.1)
    raise RuntimeError(f"the server did not start: {(folder / 'log').read_text()}")


@contextmanager
def our_server(folder: Path, settings: Mapping[str, object]) -> Iterator[Server]:
    any_ports = {"hive.server2.thrift.port": 0, "hive.server2.thrift.http.port": 0}
    with started(HIVE, folder, {**any_ports, **settings}) as process:
        for _ in ticks(process, folder):
            if len(ports := re.findall(r"Listening at .*?:(\d+)/", (folder / "log").read_text())) == 2:
                break
        yield Server(int(ports[0]), int(ports[1]), process.pid)


@contextmanager
def apache_server(folder: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        port, http_port = first.getsockname()[1], second.getsockname()[1]
    ports = {"hive.server2.thrift.port": port, "hive.server2.thrift.http.port": http_port}
    with started(APACHE_HIVE, folder, ports) as process:
        for _ in ticks(process, folder):
            if is_listening(port) and is_listening(http_port):
                break
        yield Server(port, http_port, process.pid)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def install_apache_hive(folder: Path) -> None:
    """Apache Hive installs Java and its jars, the JDBC driver among them, when it first runs."""
    if not (APACHE_HOME / "installed").exists():
        subprocess.run([APACHE_HIVE, "--hiveconf", f"hive.metastore.warehouse.dir={folder}", "-e", ""], check=True)


def jdbc_program(source: Path, folder: Path) -> list[str]:
    """Compiles a program that uses Hive's JDBC driver, and gives the command that runs it."""
    install_apache_hive(folder)
    options = ["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-d", str(folder)]
    subprocess.run([APACHE_HOME / "jdk/bin/javac", *options, source], check=True)
    return [*map(str, JAVA), "-cp", f"{folder}:{APACHE_HOME}/lib/*", source.stem]


def apache_beeline(folder: Path) -> list[str]:
    """The command of Beeline 3.1.3, the newest that Maven has."""
    install_apache_hive(folder)
    jars = APACHE_HOME / "beeline"
    if not (jars / "installed").exists():
        jars.mkdir(exist_ok=True)
        (jars / "pom.xml").write_text((HERE / "beeline-pom.xml").read_text())
        subprocess.run(
            ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=lib"], cwd=jars, check=True
        )
        (jars / "installed").touch()
    options = [f"-Duser.home={folder}", "-Djline.terminal=jline.UnsupportedTerminal"]
    return [*map(str, JAVA), *options, "-cp", f"{jars}/lib/*", "org.apache.hive.beeline.BeeLine"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        apache_beeline(Path(scratch))
