"""How time and memory grow when the input grows tenfold."""

from collections.abc import Callable
from functools import partial

from benchmarks.generated import THUMBNAIL, crop_folder, scene_folder
from benchmarks.harness import Bench
from benchmarks.runs import FlowRun
from benchmarks.table import Table
from benchmarks.workloads import (
    MANY_CLASSES,
    MANY_CROPS,
    MANY_FONTS,
    MANY_SCENES,
    evaluate_folder,
    read_folder,
    run_on_classes,
    run_on_fonts,
)

_NOISE_SECONDS = 0.05


def _evaluate_crops(bench: Bench, count: int) -> FlowRun:
    return evaluate_folder(bench, crop_folder(bench, count), None)


def stage_table(bench: Bench) -> Table:
    inputs: dict[str, tuple[Callable[[Bench, int], FlowRun], int]] = {
        "fonts": (run_on_fonts, MANY_FONTS),
        "classes": (run_on_classes, MANY_CLASSES),
        "crops": (_evaluate_crops, MANY_CROPS),
    }
    table = Table(
        "Wall seconds of each stage on all cores, at an input and at ten times that input, with "
        f"their ratio in brackets; the target is at most 11. Under {_NOISE_SECONDS} s a time is "
        "noise, and has no ratio. Fonts go through a default `run`, classes through `run --split "
        "none --method words` on IPAGothic, and crops through `evaluate`.",
        ["Stage", *(f"{many // 10:,} → {many:,} {name}" for name, (_, many) in inputs.items())],
    )
    columns: dict[str, dict[str, str]] = {name: {} for name in inputs}
    for name, (run, many) in inputs.items():
        with table.optional():
            small, large = _seconds(run(bench, many // 10)), _seconds(run(bench, many))
            columns[name] = {stage: _growth(small.get(stage, 0), large[stage]) for stage in large}
    stages = dict.fromkeys(stage for column in columns.values() for stage in column)
    for stage in sorted(stages, key=lambda stage: not stage.startswith("`")):
        table.add(stage, *(column.get(stage) for column in columns.values()))
    return table


def _seconds(run: FlowRun) -> dict[str, float]:
    stages = {f"`{stage}`": seconds for stage, seconds in run.stage_seconds.items()}
    whole = run.process.seconds
    return stages | {"Start-up, scores and report": whole - sum(stages.values()), "In all": whole}


def _growth(small: float, large: float) -> str:
    ratio = f" ({large / small:.1f})" if small >= _NOISE_SECONDS else ""
    return f"{small:.2f} → {large:.2f}{ratio}"


def memory_table(bench: Bench) -> Table:
    table = Table(
        "A whole process, with the bundled model, on a folder of crops or of "
        f"generated scenes of {THUMBNAIL.width} x {THUMBNAIL.height} pixels.",
        ["Command", "Images", "One worker, s", "Peak MB", "All cores, s", "Peak MB"],
    )
    for command, many, folder_of in (
        ("classify", MANY_CROPS, partial(crop_folder, bench)),
        ("spot", MANY_SCENES, partial(scene_folder, bench, THUMBNAIL)),
    ):
        for count in (many // 100, many // 10, many):
            with table.optional():
                runs = (read_folder(bench, command, folder_of(count), None, n) for n in (1, None))
                costs = (cost for done in runs for cost in (done.seconds, done.peak_megabytes))
                table.add(f"`{command}`", count, *costs)
    return table
