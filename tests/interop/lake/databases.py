"""PostgreSQL and MariaDB, from Debian's packages, each with a user who needs a password."""

import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from servers import free_ports, started

USER, PASSWORD = "lake", "s3cret-word"
URL = "javax.jdo.option.ConnectionURL"


@dataclass(frozen=True)
class Server:
    scheme: str
    port: int
    certificate: Path
    client: list[str]
    """Runs the SQL on its standard input, in the database that is its last word."""
    first_database: str
    list_connections: str
    end_connection: str

    def sql(self, database: str, text: str) -> list[str]:
        return subprocess.check_output([*self.client, database], input=text, text=True).splitlines()

    def is_ready(self) -> bool:
        return subprocess.run([*self.client, self.first_database], input=b"", capture_output=True).returncode == 0

    def new_database(self) -> str:
        name = f"d{uuid.uuid4().hex}"
        self.sql(self.first_database, f"CREATE DATABASE {name}")
        return name

    def url(self, database: str) -> str:
        return f"jdbc:{self.scheme}://127.0.0.1:{self.port}/{database}"

    def settings(self, database: str, options: str = "") -> dict[str, str]:
        login = {"javax.jdo.option.ConnectionUserName": USER, "javax.jdo.option.ConnectionPassword": PASSWORD}
        return {URL: self.url(database) + options, **login}

    def break_connections(self, database: str) -> None:
        connections = self.sql(self.first_database, self.list_connections.format(database))
        self.sql(self.first_database, "".join(self.end_connection.format(each) for each in connections))


def unprivileged(*command: object) -> list[str]:
    """Neither server runs as root."""
    switch = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if os.geteuid() == 0 else []
    return [*switch, *map(str, command)]


@contextmanager
def server_folder() -> Iterator[Path]:
    """A folder that the server's user owns, with a key and a certificate for 127.0.0.1."""
    with tempfile.TemporaryDirectory() as name:
        if os.geteuid() == 0:
            shutil.chown(name, "nobody")
        request = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem "
            "-subj /CN=lake -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
        )
        subprocess.run(unprivileged("openssl", *request.split()), cwd=name, check=True, capture_output=True)
        yield Path(name)


@contextmanager
def postgres_server() -> Iterator[Server]:
    programs, [port] = max(Path("/usr/lib/postgresql").glob("*/bin/postgres")).parent, free_ports(1)
    with server_folder() as folder:
        (folder / "password").write_text(PASSWORD)
        # A linguistic collation, under which text does not sort by its bytes.
        options = f"-D data -U {USER} --pwfile password --auth-host scram-sha-256 --auth-local trust -N -E UTF8"
        options += " --locale C.UTF-8 --locale-provider icu --icu-locale en"
        subprocess.run(unprivileged(programs / "initdb", *options.split()), cwd=folder, check=True, capture_output=True)
        server = Server(
            "postgresql",
            port,
            folder / "certificate.pem",
            [str(programs / "psql"), *f"-XqAt -v ON_ERROR_STOP=1 -h {folder} -p {port} -U {USER}".split()],
            "postgres",
            "SELECT pid FROM pg_stat_activity WHERE datname = '{}'",
            "SELECT pg_terminate_backend({}, 60000);",
        )
        options = f"-D data -h 127.0.0.1 -p {port} -k {folder} -F -l"
        options += f" --ssl_cert_file={server.certificate} --ssl_key_file={folder}/key.pem"
        with started(unprivileged(programs / "postgres", *options.split()), folder, server.is_ready):
            yield server


@contextmanager
def mariadb_server() -> Iterator[Server]:
    [port] = free_ports(1)
    with server_folder() as folder:
        data = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=16M"]
        install = ["mariadb-install-db", *data, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(unprivileged(*install), cwd=folder, check=True, capture_output=True)
        server = Server(
            "mysql",
            port,
            folder / "certificate.pem",
            ["mariadb", *f"--no-defaults -BN -S {folder}/socket -u root".split()],
            "mysql",
            "SELECT id FROM information_schema.processlist WHERE db = '{}'",
            "KILL {};",
        )
        options = f"--bind-address=127.0.0.1 --port={port} --socket={folder}/socket --skip-name-resolve"
        options += f" --innodb-flush-log-at-trx-commit=0 --ssl-cert={server.certificate} --ssl-key={folder}/key.pem"
        with started(unprivileged("/usr/sbin/mariadbd", *data, *options.split()), folder, server.is_ready):
            server.sql("mysql", f"GRANT ALL ON *.* TO {USER} IDENTIFIED BY '{PASSWORD}'")
            yield server
