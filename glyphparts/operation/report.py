"""Complete a run's record, and publish it with its report and the history page."""

import os
import platform
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version

from glyphparts.config import Config
from glyphparts.operation.history import publish_record
from glyphparts.operation.screening import screen_fonts
from glyphparts.reports.comparison import compare_inputs
from glyphparts.reports.line_scores import summarise_lines
from glyphparts.reports.pages import render_report
from glyphparts.reports.results import Results
from glyphparts.reports.scene_scores import summarise
from glyphparts.stages.queries import unreadable_images
from glyphparts.stages.runner import Runner
from glyphparts.stages.split import Dataset, build_dataset
from glyphparts.storage.model_store import read_ledger
from glyphparts.storage.runs import (
    CURRENT_MODEL,
    Promotion,
    RunRecord,
    SkippedRecord,
    StageRecord,
    printable,
    read_runs,
    specimen_name,
)
from glyphparts.storage.workspace import Workspace

_PACKAGES = (
    "glyphparts",
    "faiss-cpu",
    "numba",
    "numpy",
    "onnxruntime",
    "opencv-python-headless",
    "pandas",
    "pillow",
    "prefect",
    "pyarrow",
    "scikit-learn",
    "uharfbuzz",
)


@dataclass(frozen=True)
class RunSummary:
    """What a flow returns. Locations are absolute paths, or URLs in a remote workspace."""

    id: str
    report: str
    model: str | None  # the one that this run built
    current_model: str | None
    promotion: Promotion | None
    rates: dict[str, float]  # case-folded per cent, by method
    results: list[dict[str, str | float | None]]  # `model`, `method`, `data`, and `rate` or `f1`
    lines: list[dict[str, str | float | None]]  # `model`, `method`, `data`, `exact` and `cer`
    computed: int  # glyph and part shards
    reused: int
    seen_fonts: bool
    skipped: list[SkippedRecord]
    held: list[str]
    seconds: float


def build_recorded_dataset(runner: Runner, config: Config, record: RunRecord) -> Dataset:
    dataset = build_dataset(runner, config, screen_fonts if config.screen_fonts else None)
    record.sources, record.held = dataset.sources, dataset.held
    record.seen_fonts = dataset.seen_fonts
    record.skipped_glyphs = dict(dataset.train.skipped_glyphs)
    record.skipped = [
        SkippedRecord(path=printable(font.path), reason=printable(font.reason))
        for font in dataset.train.skipped_fonts
    ]
    if not dataset.seen_fonts:  # or else teaching has warned of them
        record.skipped += unreadable_images(dataset.test)
    return dataset


def publish_report(runner: Runner, results: Results) -> RunSummary:
    record, workspace = results.record, runner.workspace
    several_sets = len(results.by_data) > 1
    record.rates = {
        results.name(each) + f" on {each.data}" * several_sets: each.rate
        for each in results.undistorted
    }
    earlier = [run for run in read_runs(workspace) if run.kind == record.kind and not run.error]
    _complete(record, runner)
    if earlier and record.kind not in ("evaluate", "pretrain"):
        record.changes = compare_inputs(earlier[-1], record).summarise() or ["no input changed"]
    if results.model:
        results = replace(results, model_location=_locate_built_model(workspace, record.models[0]))
    for name, content in render_report(results).items():
        workspace.write(record.file(name), content)
    publish_record(workspace, record)
    return _summarise(results, workspace)


def publish_failure(runner: Runner, record: RunRecord, error: Exception) -> None:
    record.error = printable(error) or type(error).__name__
    _complete(record, runner)
    publish_record(runner.workspace, record)


def read_specimens(workspace: Workspace, record: RunRecord) -> dict[str, bytes]:
    names = {key: specimen_name(key) for key in record.held}
    return {key: workspace.read(name) for key, name in names.items() if workspace.exists(name)}


def _complete(record: RunRecord, runner: Runner) -> None:
    record.seconds = (datetime.now(UTC) - record.started).total_seconds()
    record.shards = sorted(name for log in runner.logs.values() for name in log.used)
    record.stages = [
        StageRecord(
            stage=name,
            computed=len(log.computed),
            reused=len(log.used - log.computed),
            seconds=round(log.seconds, 3),
            peak_megabytes=log.peak_bytes // 10**6,
        )
        for name, log in runner.logs.items()
    ]
    record.versions = {name: version(name) for name in _PACKAGES} | {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    }


def _locate_built_model(workspace: Workspace, shard: str) -> str:
    """Outside the cache, if it has been promoted."""
    candidate = read_ledger(workspace).find(shard)
    kept = candidate and candidate.file
    return workspace.url(kept if kept and workspace.exists(kept) else shard)


def _summarise(results: Results, workspace: Workspace) -> RunSummary:
    record = results.record
    counted = [s for s in record.stages if s.stage == "glyphs" or s.stage.endswith("parts")]
    lines: list[dict[str, str | float | None]] = [
        {"model": x.model, "method": x.method, "data": x.data, **summarise_lines(x.predictions)}
        for x in results.lines
    ]
    return RunSummary(
        id=record.id,
        report=workspace.url(record.file("report.html")),
        model=results.model_location,
        current_model=workspace.url(CURRENT_MODEL) if record.promotion else None,
        promotion=record.promotion,
        rates=record.rates,
        results=[*_result_rows(results), *(lines if record.kind == "evaluate" else [])],
        lines=lines,
        computed=sum(each.computed for each in counted),
        reused=sum(each.reused for each in counted),
        seen_fonts=record.seen_fonts,
        skipped=record.skipped,
        held=[verdict.name for verdict in record.held.values()],
        seconds=round(record.seconds, 1),
    )


def _result_rows(results: Results) -> Iterator[dict[str, str | float | None]]:
    for crops in results.undistorted:
        yield {"model": crops.model, "method": crops.method, "data": crops.data, "rate": crops.rate}
    for each in results.scenes:
        false = summarise(each.scenes)["false"]
        yield {
            "model": each.model,
            "method": each.method,
            "data": each.data,
            "f1": each.f1,
            "false": false,
        }
