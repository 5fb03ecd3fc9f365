"""The shell, on a pseudo-terminal."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import pexpect
import pytest
from servers import HIVE

ENDLESS = (
    "WITH many AS (SELECT posexplode(split(space(99999), ' ')) AS (n, blank))"
    " SELECT max(hash(a.n, b.n, c.n)) FROM many a, many b, many c;"
)
COLOUR = r"\x1b\[[0-9;]*m"


class Shell:
    def __init__(self, home: Path) -> None:
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TERM": "xterm"}
        self.terminal = pexpect.spawn(str(HIVE), env=environment, encoding="utf-8", timeout=300, dimensions=(40, 200))
        self.wait_for_prompt()

    def wait_for_prompt(self) -> str:
        """Gives what was shown since the last one. The editor turns bracketed paste on once it reads keys."""
        self.terminal.expect_exact("\x1b[?2004h")
        shown = self.terminal.before
        self.terminal.expect(r"hive \((\w+)\)> ")
        self.database = self.terminal.match[1]
        return shown

    def type(self, keys: str) -> str:
        self.terminal.send(keys)
        return self.wait_for_prompt()

    def leave(self) -> None:
        self.terminal.sendeof()
        self.terminal.expect(pexpect.EOF)
        assert self.terminal.wait() == 0


@pytest.fixture
def shell(tmp_path: Path) -> Iterator[Shell]:
    started = Shell(tmp_path)
    yield started
    started.terminal.close(force=True)


def test_editing_completion_and_history(shell: Shell, tmp_path: Path) -> None:
    shell.type("CREATE DATABASE harbour; USE harbour; CREATE TABLE ferries AS SELECT 'ebb' waterline;\r")
    assert shell.database == "harbour"
    shell.type("CREATE TEMPORARY MACRO loudly(s STRING) upper(s);\r")
    # Ctrl-A goes back to the start, so that the table is named before its column is completed.
    shown = shell.type(" FROM ferri\t\x01SELE\t loud\t(waterl\t) w, substring_in\t('a.b', '.', 1) wide\x05\r;\r")
    assert re.search(f"{COLOUR}SELECT{COLOUR}", shown)
    table = "| w    | wide  |\r\n+------+-------+\r\n| EBB  | a     |"
    assert re.sub(" +", " ", table) in re.sub(" +", " ", shown)
    assert len({len(line) for line in shown.split("\r\n") if line.startswith("|")}) == 1
    shell.type("USE default; SELECT 6 * 7;\r")
    shell.leave()

    later = Shell(tmp_path)
    assert "| 42 " in later.type("\x1b[A\r")
    later.leave()


def test_ctrl_c_ends_only_the_statement(shell: Shell) -> None:
    shell.terminal.send(f"{ENDLESS}\r")
    shell.terminal.expect(r" \d+s")  # the time beside the progress bar
    assert "cancelled" in shell.type("\x03")
    assert "| 42 " in shell.type("SELECT 6 * 7;\r")
    shell.leave()
