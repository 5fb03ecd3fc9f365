"""dbt-hive: seed, run with a view and incremental models, and test."""

import subprocess
from pathlib import Path

import pytest
from dbt.cli.main import dbtRunner
from servers import BEELINE, Server

PROJECT = {
    "dbt_project.yml": "{name: ferries, profile: ferries, flags: {send_anonymous_usage_stats: false}}",
    "models/fares.sql": "select id, line, fare from {{ ref('tickets') }}",
    "models/totals.sql": """
        {{ config(materialized='table') }}
        select line, sum(fare) total from {{ ref('fares') }} group by line
    """,
    "models/history.sql": """
        {{ config(materialized='incremental', incremental_strategy='append') }}
        select * from {{ ref('fares') }}
        {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}
    """,
    "models/latest.sql": """
        {{ config(materialized='incremental', incremental_strategy='merge', unique_key='id', file_format='orc',
                  tbl_properties={'transactional': 'true'}) }}
        select * from {{ ref('fares') }}
    """,
    "models/schema.yml": "{version: 2, models: [{name: history, columns: [{name: id, tests: [unique, not_null]}]}]}",
}


def test_seed_run_and_test(server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    target = f"{{type: hive, host: 127.0.0.1, port: {server.port}, schema: analytics}}"
    for name, text in {**PROJECT, "profiles.yml": f"ferries: {{target: dev, outputs: {{dev: {target}}}}}"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "seeds").mkdir()

    for tickets in ["1,north,10\n2,south,20\n", "1,north,15\n2,south,20\n3,north,30\n"]:
        (tmp_path / "seeds/tickets.csv").write_text(f"id,line,fare\n{tickets}")
        for command in ["seed", "run", "test"]:
            outcome = dbtRunner().invoke([command, "--no-version-check", "--profiles-dir", "."])
            assert outcome.success and outcome.result, outcome.exception

    sums = "SELECT sum(fare) FROM history; SELECT sum(fare) FROM latest; SELECT total FROM totals ORDER BY line"
    command = [BEELINE, "-u", server.url(database="analytics"), "--outputformat=csv2", "--showHeader=false", "-e", sums]
    assert subprocess.check_output(command, text=True).split() == ["60", "65", "45", "20"]
