"""Spotting in scenes: F1, boxes, time and memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import glyphparts as library
from benchmarks.harness import Bench, Table, cpu_clock, glyphparts
from benchmarks.models import model
from glyphparts.inputs.labels import resolve_listed_path
from glyphparts.peers import rapidocr
from glyphparts.reports.scene_scores import score_scene, summarise
from glyphparts.scenes.truth import Marks
from glyphparts.stages.given_answers import read_records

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


def _spot(scenes: SceneSet, path: Path, method: str) -> tuple[list[dict[str, Any]], float, int]:
    """The records, the CPU seconds an image without start-up, and the command's peak MB."""
    options = ["--model", path, "--method", method, "--workers", 1, "--format", "jsonl"]
    done = glyphparts("spot", *scenes.paths, *options)
    spotter = library.Spotter(path, method=method, workers=1)
    spotter(scenes.paths[0])
    with cpu_clock() as clock:
        spotter(scenes.paths)
    return done.records, clock[0] / len(scenes.paths), round(done.peak_megabytes)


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


def default_table(bench: Bench) -> Table:
    table = Table(
        "Scenes",
        "Default options on one core. F1 in brackets is for the odd-numbered photographs. Corner "
        "error is the median and the 90th percentile, in character sizes. CPU time is for one "
        "image, with decoding and without start-up.",
        ["Set", "Engine", "F1", "Recall", "False", "Corner error", "Oriented", "CPU s", "Peak MB"],
    )
    for scenes in scene_sets(bench):
        for name in MODELS_OF_SET.get(scenes.name, ["IPAGothic"]):
            with table.optional():
                records, seconds, peak = _spot(scenes, model(bench, name), "default")
                table.add(scenes.name, f"glyphparts, {name}", *_row(scenes, records, seconds), peak)
        with table.optional():
            peer = rapidocr.run("scenes", scenes.paths)
            seconds = peer.cpu_seconds / len(scenes.paths)
            table.add(scenes.name, "RapidOCR", *_row(scenes, peer.records, seconds), None)
    return table


def local_ransac_table(bench: Bench) -> Table:
    table = Table(
        "Local RANSAC",
        "The paper's method on each sheet, on one core. CPU time is the mean for its set.",
        ["Set", "Sheet", "Recall", "Precision", "CPU s"],
    )
    path = model(bench, "IPAGothic for local-ransac")
    for scenes in scene_sets(bench):
        if scenes.name.startswith("sheet"):
            records, seconds, _ = _spot(scenes, path, "local-ransac")
            for place, sheet in enumerate(scenes.paths):
                scores = scenes.score(records, slice(place, place + 1))
                table.add(scenes.name, sheet.stem, scores["recall"], scores["precision"], seconds)
    return table
