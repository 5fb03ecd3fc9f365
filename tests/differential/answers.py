"""Gets each engine's answers to many cases in few statements, and keeps Hive's on disk."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from cases import SCALAR, Case, Expression, select, split
from engines import Ours, Outcome, Reference

IN_A_STATEMENT = 40
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "datafusion-hive/differential.sqlite")

Batch = Sequence[Case]
Runner = Callable[[list[Batch]], Iterable[Outcome]]


def in_batches(cases: Sequence[Case], run: Runner, size: int = IN_A_STATEMENT) -> Iterator[tuple[Case, Outcome]]:
    """Expressions over the same rows share a statement. One that fails is cut in four, until the culprit is alone."""
    shared: dict[object, list[Case]] = {}
    for case in dict.fromkeys(cases):
        shared.setdefault(case.source if isinstance(case, Expression) else case, []).append(case)
    batches = [batch for group in shared.values() for batch in _chunks(group, size)]
    while batches:
        again = []
        for batch, outcome in zip(batches, run(batches)):
            if outcome.error and len(batch) > 1:
                again += _chunks(batch, (len(batch) + 3) // 4)
            else:
                yield from zip(batch, split(outcome) if isinstance(batch[0], Expression) else [outcome])
        batches = again


def _chunks(cases: Batch, size: int) -> list[Batch]:
    return [cases[at : at + size] for at in range(0, len(cases), size)]


def our_answers(ours: Ours, cases: Sequence[Case], doubtful: Sequence[Case] = ()) -> dict[Case, Outcome]:
    """`doubtful` cases are likely to fail, and so run alone."""
    answers = dict(in_batches(cases, lambda batches: ours.run([select(batch) for batch in batches])))
    return answers | dict(zip(doubtful, ours.run([select([case]) for case in doubtful])))


class Hive:
    """Asks Apache Hive each question once, however often the tester runs."""

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self.tables = hashlib.sha1(repr(reference.setup).encode()).hexdigest()
        CACHE.parent.mkdir(parents=True, exist_ok=True)
        self.cache = sqlite3.connect(CACHE, isolation_level=None, timeout=60)
        self.cache.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
            "CREATE TABLE IF NOT EXISTS answers (question PRIMARY KEY, outcome)"
        )

    def answers(
        self, cases: Sequence[Case], settings: Mapping[str, str] = {}, size: int = IN_A_STATEMENT
    ) -> dict[Case, Outcome]:
        def key(case: Case) -> str:
            return f"{self.tables} {settings} {'alone ' * (size == 1)}{select([case])}"

        def keep(case: Case, outcome: Outcome) -> None:
            self.cache.execute("REPLACE INTO answers VALUES (?, ?)", [key(case), json.dumps(asdict(outcome))])
            answers[case] = outcome

        def run(batch: Batch) -> Outcome:
            # Hive plans a statement anew without Calcite if that fails, which would change the others' answers.
            strict = {"hive.cbo.fallback.strategy": "NEVER"} if len(batch) > 1 else {}
            return self.reference.run(select(batch), {**settings, **strict})

        answers, new = {}, []
        for case in dict.fromkeys(cases):
            if kept := self.cache.execute("SELECT outcome FROM answers WHERE question = ?", [key(case)]).fetchone():
                answers[case] = Outcome(**json.loads(kept[0]))
            elif (trial := self._trial(case)).error:
                keep(case, trial)
            else:
                new.append(case)
        for case, outcome in in_batches(new, lambda batches: map(run, batches), size):
            keep(case, outcome)
        return answers

    def _trial(self, case: Case) -> Outcome:
        """Finds nearly every expression that would spoil a batch, without planning it."""
        if isinstance(case, Expression) and case.source == SCALAR:
            return self.reference.run("SELECT * FROM edge", expression=str(case))
        return Outcome()
