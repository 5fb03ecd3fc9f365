"""PyHive, with SQLAlchemy, and impyla."""

import ssl
import urllib.error
import urllib.request
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import impala.dbapi
import impala.error
import pytest
import sqlalchemy
from pyhive import hive
from servers import Server
from TCLIService.ttypes import TOperationState

FIRST_TRIP = (
    1,
    True,
    7,
    5000000000,
    0.1,
    Decimal("19.90"),
    'Ærø, "east"',
    datetime(2024, 2, 29, 6, 30),
    '["Oslo","Kiel"]',
)
TRIPS = "SELECT id, ok, seats, metres, draught, fare, name, berthed, stops FROM trips ORDER BY id"
ENDLESS = "SELECT max(hash(a.n, b.n, c.n)) FROM numbers a, numbers b, numbers c"


def pyhive_cursor(server: Server, **options: Any) -> Any:
    port = server.http_port if "scheme" in options else server.port
    return hive.connect("127.0.0.1", port, username="ann", database="harbour", **options).cursor()


@pytest.mark.parametrize("options", [{}, {"auth": "NOSASL"}, {"scheme": "http"}])
def test_pyhive_reads_every_row(server: Server, options: dict[str, str]) -> None:
    cursor = pyhive_cursor(server, **options)
    cursor.execute(TRIPS)
    assert cursor.fetchall() == [FIRST_TRIP, (2,) + (None,) * 8]
    cursor.execute("SELECT n FROM numbers ORDER BY n")
    assert [n for (n,) in cursor.fetchall()] == list(range(25000))


def test_pyhive_sees_errors_logs_and_its_own_settings(server: Server) -> None:
    cursor = pyhive_cursor(server, configuration={"pier": "4"})
    with pytest.raises(hive.OperationalError, match="ParseException line 1:"):
        cursor.execute("SELEC 1")
    cursor.execute("SELECT ${hiveconf:pier}, current_user()")
    assert (cursor.fetchall(), cursor.fetch_logs()) == ([(4, "ann")], [])


def test_pyhive_cancels(server: Server) -> None:
    cursor = pyhive_cursor(server)
    cursor.execute(ENDLESS, async_=True)
    assert cursor.poll().operationState == TOperationState.RUNNING_STATE
    cursor.cancel()
    while (state := cursor.poll().operationState) == TOperationState.RUNNING_STATE:
        pass
    assert state == TOperationState.CANCELED_STATE


def test_sqlalchemy_reflects(server: Server) -> None:
    engine = sqlalchemy.create_engine(f"hive://ann@127.0.0.1:{server.port}/harbour")
    inspector = sqlalchemy.inspect(engine)
    assert "harbour" in inspector.get_schema_names()
    assert inspector.get_table_names("harbour") == ["boats", "numbers", "trips"]
    assert not inspector.has_table("missing", "harbour")
    assert not inspector.has_table("missing")
    trips = sqlalchemy.Table("trips", sqlalchemy.MetaData(), autoload_with=engine)
    assert (len(trips.columns), [list(index.columns.keys()) for index in trips.indexes]) == (18, [["line"]])
    with engine.connect() as connection:
        query = sqlalchemy.select(trips.c.fare).where(trips.c.line == "north")
        assert connection.execute(query).scalar() == Decimal("19.90")


@pytest.mark.parametrize(("mechanism", "is_http"), [("NOSASL", False), ("PLAIN", False), ("PLAIN", True)])
def test_impyla(server: Server, mechanism: str, is_http: bool) -> None:
    connection = impala.dbapi.connect(
        "127.0.0.1",
        server.http_port if is_http else server.port,
        database="harbour",
        auth_mechanism=mechanism,
        user="ann",
        password="any",
        use_http_transport=is_http,
        http_path="cliservice",
    )
    cursor = connection.cursor()
    cursor.execute(TRIPS)
    assert cursor.fetchall() == [(*FIRST_TRIP[:-1], b'["Oslo","Kiel"]'), (2,) + (None,) * 8]
    assert cursor.description[5] == ("fare", "DECIMAL", None, None, 9, 2, None)
    cursor.execute("SELECT from_unixtime(0)", configuration={"hive.local.time.zone": "GMT+8"})
    assert cursor.fetchall() == [("1970-01-01 08:00:00",)]
    cursor.execute("SELECT from_unixtime(0)")
    assert cursor.fetchall() == [("1970-01-01 00:00:00",)]
    assert cursor.ping() and cursor.database_exists("harbour") and cursor.table_exists("trips")
    assert cursor.get_table_schema("boats", "harbour") == [("id", "INT")]
    with pytest.raises(impala.error.Error, match="Table not found"):
        cursor.execute("SELECT * FROM missing")


def test_impyla_over_tls(locked_server: Server, certificate: Path) -> None:
    def user(password: str) -> Any:
        options = {"auth_mechanism": "PLAIN", "use_ssl": True, "ca_cert": str(certificate), "retries": 1}
        cursor = impala.dbapi.connect(
            "localhost", locked_server.port, user="ann", password=password, **options
        ).cursor()
        cursor.execute("SELECT logged_in_user()")
        return cursor.fetchall()

    assert user("high tide") == [("ann",)]
    with pytest.raises(Exception, match="Error validating the login"):
        user("low tide")


def test_http_wants_a_password(locked_server: Server, certificate: Path) -> None:
    trust = ssl.create_default_context(cafile=certificate)
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"https://127.0.0.1:{locked_server.http_port}/cliservice", b"", context=trust)
