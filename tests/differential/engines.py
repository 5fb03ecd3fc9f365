"""Runs many statements in one `hive` process, and tells their outcomes apart."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MARK = "differential_mark"
TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Outcome:
    rows: tuple[str, ...] = ()
    error: str = ""


@dataclass(frozen=True)
class Engine:
    command: str
    setup: Sequence[str]

    def run(self, statements: Sequence[str]) -> list[Outcome]:
        """A statement that ends the process is reported as a crash, and the rest run in a new one."""
        outcomes: list[Outcome] = []
        while len(outcomes) < len(statements):
            done = self._run_script([*self.setup, *statements[len(outcomes) :]])
            failed = [outcome.error for outcome in done[: len(self.setup)] if outcome.error]
            if failed or len(done) <= len(self.setup):
                raise RuntimeError(f"{self.command} could not set up the tables: {failed}")
            outcomes += done[len(self.setup) :]
        return outcomes

    def _run_script(self, statements: Sequence[str]) -> list[Outcome]:
        # A SET marks standard output, and a USE that fails marks standard error.
        marked = (f"SET {MARK}=1;\nSET {MARK};\nUSE {MARK};\n{statement};\n" for statement in [*statements, "SET a=b"])
        with tempfile.TemporaryDirectory(prefix="hive-differential-") as scratch:
            script = Path(scratch, "script.hql")
            script.write_text("".join(marked), encoding="utf-8")
            settings = [f"hive.metastore.warehouse.dir={scratch}/warehouse", "hive.cli.errors.ignore=true"]
            flags = [word for setting in settings for word in ("--hiveconf", setting)]
            done = subprocess.run(
                [*shlex.split(self.command), *flags, "-S", "-f", str(script)],
                cwd=scratch,
                env={**os.environ, "TZ": "UTC"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        printed = re.split(rf"^{MARK}=1\n", done.stdout.decode(errors="replace"), flags=re.M)[1:]
        complaints = re.split(rf"^FAILED.*{MARK}.*\n", done.stderr.decode(errors="replace"), flags=re.M)[1:]
        outcomes = [_outcome(out, err) for out, err in zip(printed, complaints)]
        if 0 < len(outcomes) <= len(statements):
            outcomes[-1] = Outcome(error=f"crashed: {complaints[-1].strip()[-300:]}")
        return outcomes[: len(statements)]


def _outcome(printed: str, complaints: str) -> Outcome:
    unpadded = re.sub(r" +(?=\tchar\()", "", printed)
    failure = re.search(r"^(FAILED|Failed with exception|Exception in thread|thread .* panicked).*", complaints, re.M)
    return Outcome(error=failure.group()) if failure else Outcome(tuple(unpadded.split("\n")[:-1]))
