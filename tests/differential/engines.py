"""The two engines. Each turns a statement into its column types and printed rows, or an error."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

HERE = Path(__file__).resolve().parent
MARK = "differential_mark"
TIMEOUT_SECONDS = 3600

# The second compiler would spend more time than it saves. Nothing here needs locks.
JAVA_OPTIONS = """-Xmx3g -Xmn1g -XX:+UseSerialGC -Xverify:none -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m
    -Dhive.support.concurrency=false -Dhive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DummyTxnManager"""
# A query that fails as it runs gets no second try, and hash tables start small.
HIVE_SETTINGS = {
    "hive.query.reexecution.enabled": "true",
    "hive.query.reexecution.strategies": "recompile_without_cbo",
    "hive.mapjoin.optimized.hashtable.wbsize": "65536",
    "hive.hashtable.initialCapacity": "64",
}


@dataclass(frozen=True)
class Outcome:
    types: Sequence[str] = ()
    text: str = ""
    error: str = ""

    def crashed(self) -> bool:
        return bool(re.search("^crashed|panicked|[Ii]nternal error", self.error))


@dataclass(frozen=True)
class Setup:
    """Statements that make the tables, the files that they read from `${folder}`, and settings."""

    statements: Sequence[str]
    files: Mapping[str, str]
    settings: Mapping[str, str]

    def written_to(self, folder: Path) -> list[str]:
        for name, text in self.files.items():
            (folder / name).mkdir()
            (folder / name / "rows.txt").write_text(text, encoding="utf-8")
        return [statement.replace("${folder}", str(folder)) for statement in self.statements]


@dataclass(frozen=True)
class Ours:
    command: Path
    setup: Setup

    def run(self, queries: Sequence[str]) -> list[Outcome]:
        """A query that ends the process is reported as a crash, and the rest run in a new one."""
        outcomes: list[Outcome] = []
        while len(outcomes) < len(queries):
            outcomes += self._run_script(queries[len(outcomes) :])
        return outcomes

    def _run_script(self, queries: Sequence[str]) -> list[Outcome]:
        # A SET marks standard output, and a USE that fails marks standard error. A view tells the types.
        mark = f"SET {MARK};\nUSE {MARK};\n"
        steps = (f"CREATE OR REPLACE VIEW typed AS {query};\nDESCRIBE typed;\n{mark}{query};\n" for query in queries)
        with tempfile.TemporaryDirectory(prefix="hive-differential-") as scratch:
            script = Path(scratch, "script.hql")
            setup = "".join(f"{statement};\n" for statement in self.setup.written_to(Path(scratch)))
            setup = setup.replace("TEMPORARY ", "")  # They spare Hive its metastore, but no view can read them.
            script.write_text(mark.join([setup, *steps, ""]), encoding="utf-8")
            settings = {"hive.metastore.warehouse.dir": f"{scratch}/warehouse", "hive.cli.errors.ignore": "true"}
            settings |= {MARK: "1", **self.setup.settings}
            flags = [word for key, value in settings.items() for word in ("--hiveconf", f"{key}={value}")]
            done = subprocess.run(
                [self.command, *flags, "-S", "-f", script],
                env={**os.environ, "TZ": "UTC"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        printed = done.stdout.decode(errors="replace").split(f"{MARK}=1\n")
        complaints = re.split(rf"^FAILED.*{MARK}.*\n", done.stderr.decode(errors="replace"), flags=re.M)
        if _error(complaints[0]) or len(complaints) == 1:
            raise RuntimeError(f"{self.command} could not set up the tables: {complaints[0]}")
        outcomes = []
        for at in range(1, len(complaints) - 2, 2):
            error = _error(complaints[at + 1] + complaints[at])
            types = [line.split("\t")[1].strip() for line in printed[at].splitlines()]
            outcomes.append(Outcome(error=error) if error else Outcome(types, printed[at + 1]))
        if len(outcomes) < len(queries):
            outcomes.append(Outcome(error=f"crashed: {complaints[-1].strip()[-300:]}"))
        return outcomes


def _error(complaints: str) -> str:
    failure = re.search(r"^(FAILED|thread .* panicked).*", complaints, re.M)
    return failure.group() if failure else ""


class Reference(ExitStack):
    """Apache Hive, started when it is first asked. java/Answers.java is the other end."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setup = setup

    def run(self, statement: str, settings: Mapping[str, str] = {}, expression: str | None = None) -> Outcome:
        questions, answers = self._pipes
        settings = {**HIVE_SETTINGS, **self.setup.settings, **settings}
        question = {"statement": statement, "settings": settings, "expression": expression}
        print(json.dumps(question), file=questions, flush=True)
        answer = json.loads(answers.readline())
        return Outcome(answer["types"], "".join(f"{row}\n" for row in answer["rows"]), answer["error"])

    @cached_property
    def _pipes(self) -> tuple[IO[str], IO[str]]:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="hive-differential-")))
        self._pipes = self._start(folder)
        for statement in self.setup.written_to(folder):
            if error := self.run(statement).error:
                raise RuntimeError(f"Hive could not set up the tables: {error}")
        return self._pipes

    def _start(self, folder: Path) -> tuple[IO[str], IO[str]]:
        read_end, write_end = os.pipe()
        process = subprocess.Popen(
            [HERE.parent / "reference/hive", "--service", HERE / "java/Answers.java", f"/dev/fd/{write_end}"],
            cwd=folder,
            env={**os.environ, "TZ": "UTC", "HIVE_JAVA_OPTIONS": JAVA_OPTIONS},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[write_end],
            text=True,
        )
        os.close(write_end)
        self.enter_context(process)
        assert process.stdin is not None
        return process.stdin, self.enter_context(open(read_end, encoding="utf-8"))
