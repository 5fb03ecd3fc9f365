"""Compare a `hive` command with Apache Hive on generated expressions and queries.

    python3 tests/differential target/debug/hive --seed 7 --expressions 2000 --queries 100

Values and types must agree. Each difference is shrunk and printed, unless a rule in known/ explains it.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random, randrange

import forms
import queries
import values
from answers import Hive
from cases import Case
from compare import Engines
from engines import HERE, Ours, Reference, Setup
from expressions import Generator
from verdicts import verdicts

UNEXPLAINED = "differ, unexplained"


def draw(count: int, generate: Callable[[], Case], hive: Hive) -> list[Case]:
    """Distinct cases, until Hive has answered `count` of them."""
    cases: dict[str, Case] = {}
    while count > 0:
        drawn = (generate() for _ in range(min(count, 2000)))
        new = {str(case): case for case in drawn if str(case) not in cases}
        cases |= new
        count -= sum(not outcome.error for outcome in hive.answers(list(new.values())).values())
    return list(cases.values())


def check(kind: str, cases: Sequence[Case], engines: Engines) -> int:
    """Prints the unexplained differences and a summary, and returns their number."""
    results = engines.compare(cases).values()
    same = [result for result in results if not result.differs()]
    tally = Counter(
        "agree" if not result.hives.error else "fail in both" if result.ours.error else "fail only in Hive"
        for result in same
    )
    shrunk = list(engines.shrink([result for result in results if result.differs()]))
    reports = set()
    for reason, report in verdicts(shrunk, engines):
        tally[f"differ: {reason}" if reason else UNEXPLAINED] += 1
        reports |= set() if reason else {report}
    answered = sum(not result.hives.error for result in results)
    print(*sorted(reports), f"\n{len(cases)} {kind}, of which Hive answers {answered}", sep="\n")
    print(*(f"{count:7}  {what}" for what, count in tally.most_common()), sep="\n", flush=True)
    return tally[UNEXPLAINED]


def uncovered_functions() -> set[str]:
    words = set(re.findall(r"\w+", Path(forms.__file__).read_text().lower()))
    return set(re.findall(r"\w+", (HERE.parent / "reference/functions.txt").read_text())) - words


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ours", type=Path, help="the hive command under test")
    parser.add_argument("--seed", type=int, default=randrange(1_000_000))
    parser.add_argument("--expressions", type=int, default=2000, help="how many Hive must answer")
    parser.add_argument("--queries", type=int, default=100, help="likewise")
    args = parser.parse_args()
    if uncovered := uncovered_functions():
        parser.error(f"forms.py neither calls nor leaves out {sorted(uncovered)}")
    print(f"seed {args.seed}", flush=True)

    rng = Random(args.seed)
    files = {"raw": values.text_file(rng), **queries.text_files(rng)}
    setup = Setup([*values.STATEMENTS, *queries.STATEMENTS], files, {"hive.strict.checks.type.safety": "false"})
    for_expressions, for_queries = Generator(Random(rng.random())), Generator(Random(rng.random()))

    def query() -> Case:
        return for_queries.query() if for_queries.rng.random() < 0.3 else queries.generate(for_queries.rng)

    unexplained = 0
    with Reference(setup) as reference:
        engines = Engines(Ours(args.ours.resolve(), setup), Hive(reference))
        work = [("expressions", args.expressions, for_expressions.expression), ("queries", args.queries, query)]
        for kind, count, generate in work:
            unexplained += check(kind, draw(count, generate, engines.hive), engines) if count else 0
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main())
