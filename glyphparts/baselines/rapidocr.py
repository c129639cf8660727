"""RapidOCR: its PP-OCR recogniser on crops and lines, and the whole engine on scenes.

It may bring another build of OpenCV, so it belongs in an environment of its own, whose
Python is named by GLYPHPARTS_RAPIDOCR_PYTHON.
"""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from glyphparts.baselines.program import PeerAnswer, run_program, saved_crops
from glyphparts.glyph import Pixels

PYTHON_VARIABLE = "GLYPHPARTS_RAPIDOCR_PYTHON"

_SCRIPT = Path(__file__).with_name("rapidocr_script.py")


@dataclass(frozen=True, slots=True)
class RapidRun:
    records: list[dict[str, Any]]  # as `classify` and `spot` print them
    cpu_seconds: float  # without start-up; with decoding only for scenes
    version: str


def python() -> str:
    return os.environ.get(PYTHON_VARIABLE) or sys.executable


def run(
    task: Literal["crops", "lines", "scenes", "version"],
    paths: Iterable[Path],
    labels: Sequence[str] = (),
) -> RapidRun:
    """Read image files. `labels` limits the answers on crops and lines."""
    request = {"task": task, "paths": list(map(str, paths)), "labels": list(labels)}
    output = run_program("RapidOCR", [python(), "-P", str(_SCRIPT)], json.dumps(request))
    return RapidRun(**json.loads(output))


def identify(labels: Sequence[str]) -> str:
    return run("version", []).version  # its networks are in its wheel


def classify(images: Sequence[Pixels], labels: Sequence[str]) -> list[PeerAnswer]:
    with saved_crops(images) as paths:
        records = run("crops", paths, labels).records
    return [PeerAnswer(record["label"], record["confidence"]) for record in records]


def read(images: Sequence[Pixels], labels: Sequence[str]) -> list[PeerAnswer]:
    with saved_crops(images) as paths:
        records = run("lines", paths, [*labels, " "]).records
    return [PeerAnswer(record["text"], record["confidence"]) for record in records]
