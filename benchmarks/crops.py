"""Recognition rates on labelled crops."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import Bench, once
from benchmarks.models import model
from benchmarks.processes import glyphparts
from benchmarks.table import Table
from glyphparts.baselines import CROP_PEERS
from glyphparts.inputs.charsets import charset
from glyphparts.inputs.images import read_image
from glyphparts.inputs.labels import read_labelled_images
from glyphparts.reports.metrics import fold

# Every other set is read by the bundled model.
MODEL_OF_SET = {
    "decorative": "the listed faces",
    "jpsc": "IPAGothic and IPAMincho",
    "handwritten-test": "handwritten-train",
}
_CONFIDENT = 0.9


@dataclass(frozen=True, slots=True)
class CropSet:
    name: str
    paths: list[Path]
    truth: list[str]

    @property
    def is_latin(self) -> bool:
        return set(self.truth) <= set(charset("latin"))

    @property
    def allowed(self) -> list[str]:
        return list(charset("latin")) if self.is_latin else sorted(set(self.truth))

    @property
    def model_name(self) -> str:
        return MODEL_OF_SET.get(self.name, "bundled")

    def right(self, answers: Sequence[str | None]) -> NDArray[np.bool_]:
        pairs = zip(answers, self.truth, strict=True)
        return np.array([fold(answer or "") == fold(label) for answer, label in pairs])


@once
def crop_sets(bench: Bench) -> list[CropSet]:
    sets = []
    for name, listing in bench.sets("crops", "labels.csv").items():
        if not name.endswith("-train"):
            images = read_labelled_images(listing)
            sets.append(
                CropSet(name, [each.path for each in images], [each.label for each in images])
            )
    return sets


def classify(
    crops: CropSet, model_path: Path, limited: bool = True, method: str = "words"
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Whether each answer is right, and its confidence together with its other case's."""
    limit = ["--chars", " ".join(crops.allowed)] if limited else []
    command = ["classify", *crops.paths, "--model", model_path, *limit, "--format", "jsonl"]
    records = glyphparts(*command, "--method", method, refusals=True).records
    confidence = np.array([_folded_confidence(each) for each in records])
    return crops.right([each.get("label") for each in records]), confidence


def _folded_confidence(record: dict[str, Any]) -> float:
    if record.get("label") is None:
        return 0.0
    readings = [record, *record["alternatives"]]
    # A set, because labels that a font draws identically repeat one class's confidence.
    same = {each["confidence"] for each in readings if fold(each["label"]) == fold(record["label"])}
    return float(sum(same))


def per_cent(flags: NDArray[np.bool_]) -> float | None:
    return 100 * float(flags.mean()) if len(flags) else None


def rate_table(bench: Bench) -> Table:
    table = Table(
        "Per cent right, with case folded. Every engine is limited to the 52 Latin letters, or to "
        "the set's own characters. Settings may have been chosen on even-numbered images.",
        ["Set", "Images", "Model", "glyphparts", "Odd-numbered only", "PP-OCR", "Tesseract"],
    )
    for crops in crop_sets(bench):
        ours: list[float | None] = [None, None]
        with table.optional():
            right, _ = classify(crops, model(bench, crops.model_name))
            ours = [per_cent(right), per_cent(right[1::2])]
        images = [read_image(path) for path in crops.paths]
        peers: dict[str, float | None] = dict.fromkeys(["rapidocr", "tesseract"])
        for peer in peers:
            with table.optional():
                answers = CROP_PEERS[peer].classify(images, crops.allowed)
                peers[peer] = per_cent(crops.right([each.label for each in answers]))
        table.add(crops.name, len(images), crops.model_name, *ours, *peers.values())
    return table


def method_table(bench: Bench) -> Table:
    table = Table(
        "Per cent right on `decorative`, with case folded, from the listed faces' dense parts.",
        ["Method", "Right"],
    )
    for crops in crop_sets(bench):
        if crops.name == "decorative":
            for method in ("words", "class-distance", "single-voting"):
                path = model(bench, crops.model_name if method == "words" else "the listed parts")
                table.add(method, per_cent(classify(crops, path, method=method)[0]))
    return table


def confidence_table(bench: Bench) -> Table:
    table = Table(
        f"Answers with a confidence of {_CONFIDENT} or more, in per cent; c and C are one answer.",
        ["Set", "Model", "Share of all answers", "Right among them"],
    )
    for crops in crop_sets(bench):
        if crops.is_latin:
            with table.optional():
                right, confidence = classify(crops, model(bench, crops.model_name))
                sure = confidence >= _CONFIDENT
                table.add(crops.name, crops.model_name, per_cent(sure), per_cent(right[sure]))
    return table
