"""Compare a `hive` command with Apache Hive on generated expressions and queries.

    python3 tests/differential target/debug/hive --seed 7 --expressions 2000 --queries 100

Values and types must agree. Each difference is shrunk and printed, unless known.py explains it.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random, randrange

import expressions
import known
import queries
import values
from compare import Case, Comparison, compare, shrink
from engines import Engine

Reports = Callable[[Comparison], list[str]]


def query_reports(difference: Comparison) -> list[str]:
    rows = [(difference.ours.error, "(rows)")] if difference.ours.error else difference.differing_rows()[:1]
    return [f"{difference.case.sql()}\n  ours: {ours}\n  Hive: {hives}" for ours, hives in rows]


def expression_reports(generator: expressions.Generator, difference: Comparison) -> list[str]:
    """One for each differing row, with the values that it read."""
    case = difference.case
    if not isinstance(case, expressions.Expression) or len(difference.ours.rows) != len(difference.hives.rows):
        return query_reports(difference)
    reports = []
    for ours, hives in difference.differing_rows():
        row, _, ours = ours.partition("\t")
        inputs = generator.inputs(case, int(row)) if row.isdigit() else ""
        reports.append(f"{case}\n  with: {inputs}\n  ours: {ours}\n  Hive: {hives.partition(chr(9))[2]}")
    return reports


def check(kind: str, cases: Sequence[Case], ours: Engine, hive: Engine, reports: Reports) -> int:
    """Prints the unexplained differences and a summary, and returns their number."""
    results = compare(cases, ours, hive)
    tally = Counter(
        "fail in both" if result.ours.error else "fail only in Hive"
        for result in results
        if result.hives.error and not result.differs()
    )
    differences = [result for result in results if result.differs()]
    tally["agree"] = len(results) - len(differences) - tally.total()
    printed = set()
    for difference in shrink(differences, ours, hive):
        reasons = {report: known.reason(report) for report in reports(difference)}
        unexplained = [report for report, reason in reasons.items() if reason is None]
        tally["differ, unexplained" if unexplained else f"differ: {next(iter(reasons.values()))}"] += 1
        if unexplained and unexplained[0] not in printed:
            printed.add(unexplained[0])
            print(unexplained[0])
    print(
        f"\n{len(cases)} {kind}", *(f"{count:7}  {what}" for what, count in tally.most_common()), sep="\n", flush=True
    )
    return tally["differ, unexplained"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ours", type=Path, help="the hive command under test")
    parser.add_argument("--reference", default=str(Path(__file__).resolve().parents[1] / "reference/hive"))
    parser.add_argument("--seed", type=int, default=randrange(1_000_000))
    parser.add_argument("--expressions", type=int, default=1000)
    parser.add_argument("--queries", type=int, default=50)
    args = parser.parse_args()
    print(f"seed {args.seed}", flush=True)

    def engines(setup: list[str]) -> tuple[Engine, Engine]:
        setup = ["SET hive.strict.checks.type.safety=false", *setup]
        return Engine(str(args.ours.resolve()), setup), Engine(args.reference, setup)

    unexplained = 0
    if args.expressions:
        generator = expressions.Generator(Random(args.seed))
        cases: list[Case] = [generator.generate() for _ in range(args.expressions)]
        with tempfile.TemporaryDirectory(prefix="hive-differential-") as folder:
            pair = engines(values.setup(generator.columns, Path(folder)))
            unexplained += check("expressions", cases, *pair, lambda found: expression_reports(generator, found))
    if args.queries:
        rng = Random(args.seed)
        pair = engines(queries.setup(rng))
        unexplained += check("queries", [queries.generate(rng) for _ in range(args.queries)], *pair, query_reports)
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main())
