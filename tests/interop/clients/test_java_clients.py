"""Hive's JDBC driver and Beeline on our server, and our beeline on Hive's."""

import subprocess
from pathlib import Path

import pytest
from servers import BEELINE, HERE, Server, apache_beeline, apache_server, jdbc_program

FORMATS = ["table", "vertical", "csv2", "tsv2", "dsv"]
VALUES = (
    "SELECT 1Y, true, 0.1D, CAST(0.1 AS float), 19.90, 'Ærø', CAST('a' AS char(3)), CAST('hi' AS binary), NULL,"
    " DATE '2024-02-29', TIMESTAMP '2024-02-29 06:30:00.5', INTERVAL '1' DAY, array(1.50), map('k', 'v') m, '${pier}' p"
)


def test_jdbc_driver(server: Server, tmp_path: Path) -> None:
    urls = [server.url(database="harbour"), server.url(";auth=noSasl", "harbour"), server.http_url(database="harbour")]
    subprocess.run([*jdbc_program(HERE / "JdbcCheck.java", tmp_path), *urls], check=True)


def test_both_beelines_print_the_same(server: Server, tmp_path: Path) -> None:
    queries = [
        "SELECT id, ok, fare, name, code, sailed, berthed, crew, space(60) wide FROM trips ORDER BY id;",
        "SELECT n FROM numbers WHERE n < 0;",
        "SELECT * FROM numbers WHERE n < 120 ORDER BY n;",
    ]
    script = tmp_path / "formats.hql"
    script.write_text("".join(f"!set outputformat {name}\n" + "\n".join(queries) + "\n" for name in FORMATS))

    def printed(*beeline: object) -> list[str]:
        flags = ["-u", server.url(database="harbour"), "-n", "ann", "-p", "any", "--silent=true", "-f", script]
        output = subprocess.check_output([*map(str, [*beeline, *flags])], text=True, stdin=subprocess.DEVNULL)
        # Beeline leaves empty lines where it would have echoed the script.
        return [line for line in output.splitlines() if line.strip()]

    assert printed(BEELINE) == printed(*apache_beeline(tmp_path))


def test_our_beeline_on_apache_hive(server: Server, tmp_path: Path) -> None:
    def run(url: str, statement: str) -> subprocess.CompletedProcess[str]:
        command = [BEELINE, "-u", url, "--silent", "--hivevar", "pier=4", "--outputformat=json", "-e", statement]
        return subprocess.run(command, text=True, capture_output=True, check=False)

    ours = run(server.url(), VALUES).stdout
    assert '"p":"4"' in ours
    with apache_server(tmp_path) as apache:
        assert [run(url, VALUES).stdout for url in [apache.url(), apache.http_url()]] == [ours, ours]
        failed = run(apache.url(), "SELECT * FROM missing")
        assert (failed.returncode, "state=42S02" in failed.stderr) == (2, True)


@pytest.mark.parametrize("is_http", [False, True])
def test_our_beeline_checks_certificates(locked_server: Server, certificate: Path, is_http: bool) -> None:
    def run(options: str) -> subprocess.CompletedProcess[str]:
        url = (locked_server.http_url if is_http else locked_server.url)(f";ssl=true{options}")
        command = [BEELINE, "-u", url, "-n", "ann", "-p", "high tide", "--outputformat=csv2", "-e", "SELECT 1 one"]
        return subprocess.run(command, text=True, capture_output=True, check=False)

    assert run(f";sslTrustStore={certificate}").stdout == "one\n1\n"
    assert "invalid peer certificate" in run("").stderr
