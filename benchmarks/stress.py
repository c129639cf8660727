"""Seeded samples of the killed runs and the damaged inputs of `make stress`."""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.harness import Bench
from benchmarks.processes import measure
from benchmarks.runs import warm_up
from benchmarks.table import Table

_TESTS = Path(__file__).parents[1] / "tests"
_MUTATIONS = 400


def kill_table(bench: Bench) -> Table:
    warm_up(bench)
    by_signal = defaultdict(list)
    for record in measure([sys.executable, _TESTS / "kills.py", "--sample"]).records:
        by_signal[record["signal"]].append(record)
    table = Table(
        "A small run with a private server is signalled at a sample of seeded moments, one of them "
        "while the server starts. The table is made only if every run then resumes with all its "
        "finished shards, and ends with the predictions of an undisturbed one.",
        ["Signal", "Moments", "Longest to exit, s", "Longest to the last child's end, s"],
    )
    for name, runs in by_signal.items():
        longest = (max(run[key] for run in runs) for key in ("seconds", "children_seconds"))
        table.add(name.replace("SIGINT", "Ctrl-C"), len(runs), *longest)
    return table


def mutation_table(bench: Bench) -> Table:
    command = [sys.executable, _TESTS / "mutations.py", "--count", _MUTATIONS]
    output = measure(command, refusals=True).output
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, outcome, count in re.findall(r"^(\w+) (\w+): (\d+)$", output, re.MULTILINE):
        counts[kind][outcome] = int(count)
    if sum(each.total() for each in counts.values()) != _MUTATIONS:
        raise RuntimeError("a mutation crashed or hung; run `make stress`")
    table = Table(
        f"The first {_MUTATIONS} seeded mutations go through `classify`, `spot` and `teach`. "
        "Tables are label and charset files. A crash or a hang would leave no figures.",
        ["Damaged", "Accepted", "Refused in one line", "Tracebacks"],
    )
    for kind, outcomes in counts.items():
        table.add(kind, *(outcomes[each] for each in ("accepted", "refused", "FAILED")))
    return table
