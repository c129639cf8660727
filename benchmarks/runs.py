"""Flows as whole processes, with their reports."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, once
from benchmarks.processes import CommandFailed, Measured, glyphparts

# For models of which only the papers' parts are used.
LEAST_WORDS = {"copies": 1, "passes": 0}

_SHORT_SECONDS = 60


@dataclass(frozen=True)
class FlowRun:
    arguments: tuple[object, ...]
    workspace: Path
    process: Measured
    summary: dict[str, Any]  # what --json prints
    report: dict[str, Any]  # report.json

    @property
    def stage_seconds(self) -> dict[str, float]:
        return {row["stage"]: row["seconds"] for row in self.report["stages"]}

    def again(self, *options: object, variables: dict[str, str] | None = None) -> FlowRun:
        """The same command in the same workspace. An option that is given twice keeps the last."""
        return run_flow(self.workspace, *self.arguments, *options, variables=variables)


def run_flow(
    workspace: Path, *arguments: object, variables: dict[str, str] | None = None
) -> FlowRun:
    done = glyphparts(*arguments, "--workspace", workspace, "--json", variables=variables)
    (summary,) = done.records
    report = json.loads(Path(summary["report"]).with_name("report.json").read_bytes())
    return FlowRun(arguments, workspace, done, summary, report)


def fresh_flow(bench: Bench, *arguments: object) -> FlowRun:
    warm_up(bench)
    run = run_flow(bench.new_folder(), *arguments)
    return run_flow(bench.new_folder(), *arguments) if _is_spoilt(run.process) else run


def warm_glyphparts(bench: Bench, *arguments: object) -> Measured:
    warm_up(bench)
    done = glyphparts(*arguments)
    return glyphparts(*arguments) if _is_spoilt(done) else done


def _is_spoilt(done: Measured) -> bool:
    """A kernel that the warm-up missed takes a second or two, which only a short run notices."""
    return done.compiled and done.seconds < _SHORT_SECONDS


@once
def demo_run(bench: Bench) -> FlowRun:
    return fresh_flow(bench, "run", "demo")


@once
def warm_up(bench: Bench) -> None:
    """Compile the kernels by a tiny run of everything, so that timed processes need not."""
    config = bench.config(
        preset="demo",
        fonts=["pypi:matplotlib"],
        faces_per_family=2,
        chars="AEKR",
        split="none",
        methods=["words", "single-voting", "class-distance", "bag-in-class"],
        extractor="surf",
        words={"copies": 8, "passes": 1, "projection": "tuned"},
        scenes={"slants": [30]},
    )
    with suppress(CommandFailed):  # the tables that need no flow can still be measured
        run_flow(bench.new_folder(), "run", config)
