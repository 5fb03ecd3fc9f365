"""Real clients against our server, on loopback. The script `run` installs and starts them."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from servers import BEELINE, HIVE, Server, our_server

SAMPLE = """
CREATE DATABASE harbour;
CREATE TABLE harbour.boats (id int COMMENT 'hull number', PRIMARY KEY (id) DISABLE NOVALIDATE) COMMENT 'the fleet';
CREATE TABLE harbour.trips (
  id int, ok boolean, seats tinyint, deck smallint, metres bigint, draught float, speed double, fare decimal(9,2),
  name string, code char(4), flag varchar(3), raw binary, sailed date, berthed timestamp, stops array<string>,
  crew map<string,int>, pier struct<n:int,side:string>,
  CONSTRAINT by_boat FOREIGN KEY (id) REFERENCES harbour.boats (id) DISABLE NOVALIDATE
) PARTITIONED BY (line string) STORED AS ORC;
INSERT INTO harbour.trips PARTITION (line = 'north')
SELECT 1, true, 7, 2, 5000000000, 0.1, 12.5, 19.90, 'Ærø, "east"', 'ab', 'DK', CAST('hi' AS binary), '2024-02-29',
  '2024-02-29 06:30:00', array('Oslo', 'Kiel'), map('deck', 3), named_struct('n', 4, 'side', 'port');
INSERT INTO harbour.trips PARTITION (line = 'south') (id) VALUES (2);
CREATE VIEW harbour.numbers AS SELECT n FROM (SELECT posexplode(split(space(24999), ' ')) AS (n, blank)) counted;
"""


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    """Both transports, no passwords, and the database `harbour`."""
    with our_server(tmp_path_factory.mktemp("open"), {}) as running:
        subprocess.run([BEELINE, "-u", running.url(), "--silent", "-e", SAMPLE], check=True)
        yield running


@pytest.fixture(scope="session")
def certificate(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A self-signed certificate for localhost, beside its key."""
    folder = tmp_path_factory.mktemp("tls")
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out certificate.pem -subj /CN=localhost"
    )
    extensions = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    subprocess.run([*request.split(), *extensions], cwd=folder, check=True, capture_output=True)
    return folder / "certificate.pem"


@pytest.fixture(scope="session")
def locked_server(tmp_path_factory: pytest.TempPathFactory, certificate: Path) -> Iterator[Server]:
    """TLS, and the user ann with the password `high tide`."""
    folder = tmp_path_factory.mktemp("locked")
    hashed = subprocess.check_output([HIVE, "--service", "password"], input="high tide\n", text=True)
    (folder / "passwords").write_text(f"ann:{hashed}")
    settings = {
        "hive.server2.password.file": folder / "passwords",
        "hive.server2.tls.certificate.file": certificate,
        "hive.server2.tls.key.file": certificate.with_name("key.pem"),
    }
    with our_server(folder, settings) as running:
        yield running
