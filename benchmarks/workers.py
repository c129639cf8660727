"""What a second worker gains."""

import shutil

from benchmarks.harness import Bench
from benchmarks.paper import paper_run
from benchmarks.runs import FlowRun, fresh_flow, run_flow
from benchmarks.table import Table

_UNDISTORTED: dict[str, list[float]] = {
    kind: [] for kind in ("rotation", "slant", "blur", "noise", "occlusion")
}


def table(bench: Bench) -> Table:
    result = Table(
        "Wall seconds of one stage, with its shards missing and all earlier ones in place.",
        ["Work", "Stage", "One worker", "Two workers", "Speed-up"],
    )

    def add(title: str, stage: str, *runs: FlowRun) -> None:
        one, two = (run.stage_seconds[stage] for run in runs)
        result.add(title, f"`{stage}`", one, two, f"{one / two:.2f}")

    with result.optional():
        two = paper_run(bench)
        shutil.rmtree(two.workspace / "shards" / "parts")
        add("paper preset, extraction", "parts", two.again("--workers", 1), two)
    # The same models, with little to evaluate.
    built = fresh_flow(bench, "sweep", bench.config(preset="sweep", sweep=_UNDISTORTED))
    sweeps = []
    for workers in (1, 2):
        shutil.rmtree(built.workspace / "shards" / "predictions")
        sweeps.append(run_flow(built.workspace, "sweep", "sweep", "--workers", workers))
    add("sweep preset, evaluation", "predictions", *sweeps)
    return result
