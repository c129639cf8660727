"""Spotting in scenes: F1, boxes, time and memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import glyphparts as library
from benchmarks.harness import Bench
from benchmarks.models import model
from benchmarks.processes import cpu_clock, glyphparts
from benchmarks.table import Table
from glyphparts.baselines import rapidocr
from glyphparts.inputs.labels import resolve_listed_path
from glyphparts.inputs.records import read_records
from glyphparts.reports.scene_scores import score_scene, summarise
from glyphparts.synthesis.scenes.truth import Marks

# Every other set is read by the model of IPAGothic.
MODELS_OF_SET = {"latin": ["Rye"], "photos": ["bundled"], "empty": ["IPAGothic", "bundled"]}

Summary = dict[str, float | None]


@dataclass(frozen=True, slots=True)
class SceneSet:
    name: str
    paths: list[Path]
    truth: list[Marks]

    def score(self, records: Sequence[dict[str, Any]], part: slice = slice(None)) -> Summary:
        pairs = list(zip(self.truth, map(Marks.from_record, records), strict=True))
        return summarise(score_scene(self.name, *pair) for pair in pairs[part])


def scene_sets(bench: Bench) -> list[SceneSet]:
    sets = []
    for name, listing in bench.sets("scenes", "truth.jsonl").items():
        records = read_records(listing)
        paths = [resolve_listed_path(each["image"], listing) for each in records]
        sets.append(SceneSet(name, paths, [Marks.from_record(each) for each in records]))
    return sets


def _spot(scenes: SceneSet, path: Path) -> tuple[list[dict[str, Any]], float, int]:
    """The records, the CPU seconds an image without start-up, and the command's peak MB."""
    options = ["--model", path, "--workers", 1, "--format", "jsonl"]
    spotter = library.Spotter(path, workers=1)
    spotter(scenes.paths[0])
    with cpu_clock() as clock:
        spotter(scenes.paths)
    done = glyphparts("spot", *scenes.paths, *options)  # by now no kernel is left to compile
    return done.records, clock[0] / len(scenes.paths), done.peak_megabytes


def _row(scenes: SceneSet, records: list[dict[str, Any]], seconds: float) -> list[object]:
    whole = scenes.score(records)
    odd = (
        scenes.score(records, slice(1, None, 2))["f1"]
        if scenes.name == "photos" and records[1:]
        else None
    )
    corners = whole["corner_error"] and f"{whole['corner_error']} / {whole['corner_error_p90']}"
    f1 = f"{whole['f1']} ({odd})" if odd else whole["f1"]
    return [f1, whole["recall"], whole["false"], corners, whole["oriented"], f"{seconds:.2f}"]


def table(bench: Bench) -> Table:
    result = Table(
        "Default options on one core. F1 in brackets is for the odd-numbered photographs. Corner "
        "error is the median and the 90th percentile, in character sizes. CPU time is for one "
        "image, with decoding and without start-up.",
        ["Set", "Engine", "F1", "Recall", "False", "Corner error", "Oriented", "CPU s", "Peak MB"],
    )
    for scenes in scene_sets(bench):
        for name in MODELS_OF_SET.get(scenes.name, ["IPAGothic"]):
            with result.optional():
                records, seconds, peak = _spot(scenes, model(bench, name))
                result.add(
                    scenes.name, f"glyphparts, {name}", *_row(scenes, records, seconds), peak
                )
        with result.optional():
            peer = rapidocr.run("scenes", scenes.paths)
            seconds = peer.cpu_seconds / len(scenes.paths)
            result.add(scenes.name, "RapidOCR", *_row(scenes, peer.records, seconds), None)
    return result
