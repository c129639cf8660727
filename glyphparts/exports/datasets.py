"""Annotated pictures as a data set for other programs: class folders, or COCO."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from glyphparts.exports.coco import write_coco
from glyphparts.exports.records import write_csv, write_jsonl
from glyphparts.glyph import Floats, Pixels
from glyphparts.inputs.text import spell_code_points
from glyphparts.lines.results import Character, Line, Word
from glyphparts.runtime.publish import publish_file
from glyphparts.spotting.quads import angle_of, corners_of
from glyphparts.spotting.results import SpotResult
from glyphparts.synthesis.scenes.truth import Marks

_MARGIN = 0.12  # of a cut character's longest side
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{3,60}")


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    pixels: Pixels
    marks: Marks
    source: str  # the face or the file that it came from
    is_scene: bool


def write_class_folders(examples: Iterable[Example], folder: Path) -> int:
    """A folder of PNGs for each label, and labels.csv. Scenes are cut into upright characters."""
    rows: list[tuple[str, str, str]] = []
    for example in examples:
        for label, quad in zip(example.marks.labels, example.marks.quads, strict=True):
            name = f"{_folder_name(label)}/{len(rows):06}.png"
            _save(_cut(example.pixels, quad) if example.is_scene else example.pixels, folder / name)
            rows.append((name, _label_cell(label), example.source))
    with _text_file(folder / "labels.csv") as out:
        write_csv(("path", "label", "source"), rows, out)
    return len(rows)


def write_coco_folder(examples: Iterable[Example], labels: Sequence[str], folder: Path) -> int:
    """images/, annotations.json, and the same truth as truth.jsonl, which `evaluate` reads."""
    count = 0

    def saved(truth: io.TextIOWrapper) -> Iterator[SpotResult]:
        nonlocal count
        for example in examples:
            name = f"images/{count:06}.{'jpg' if example.is_scene else 'png'}"
            _save(example.pixels, folder / name)
            count += 1
            result = _as_result(name, example)
            characters = [{"label": each.label, "quad": each.quad} for each in result.characters]
            write_jsonl(
                [{"image": name, "text": example.marks.text, "characters": characters}], truth
            )
            yield result

    with (
        _text_file(folder / "truth.jsonl") as truth,
        _text_file(folder / "annotations.json") as out,
    ):
        write_coco(saved(truth), labels, out)
    return count


def _folder_name(label: str) -> str:
    """Code points, since `a` and `A` are one name on some disks, and `/` is none at all."""
    if _PLAIN_NAME.fullmatch(label) and not re.fullmatch(r"(com|lpt)\d", label):
        return label
    return spell_code_points(label[:30])


def _label_cell(label: str) -> str:
    """White space around a cell is dropped on reading, and a carriage return on writing."""
    return label if label == label.strip() and "\r" not in label else spell_code_points(label)


def _cut(pixels: Pixels, quad: Floats) -> Pixels:
    width, height = np.linalg.norm(quad[[1, 3]] - quad[0], axis=1)
    margin = max(2, _MARGIN * max(width, height))
    upright = np.array([[0, 0], [width, 0], [width, height], [0, height]]) + margin
    matrix = cv2.getPerspectiveTransform(quad - 0.5, (upright - 0.5).astype(np.float32))
    size = round(width + 2 * margin), round(height + 2 * margin)
    cut = cv2.warpPerspective(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cut, np.uint8)


def _as_result(name: str, example: Example) -> SpotResult:
    characters = tuple(
        Character(label, 1.0, angle_of(quad), corners_of(quad))
        for label, quad in zip(example.marks.labels, example.marks.quads, strict=True)
    )
    height, width = example.pixels.shape[:2]
    return SpotResult(name, None, width, height, (Line((Word(characters),)),))


def _save(pixels: Pixels, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=95, subsampling=0, compress_level=3)


@contextmanager
def _text_file(path: Path) -> Iterator[io.TextIOWrapper]:
    """It appears only when whole, so an export that was cut short lists nothing."""
    with publish_file(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        yield text
        text.detach()
