"""Annotated scenes, in the form that `spot --format jsonl` prints."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from glyphparts.errors import UsageError
from glyphparts.glyph import Floats
from glyphparts.inputs.text import read_text
from glyphparts.scripts import script_of

MIXTURE = "mixture"


@dataclass(frozen=True, slots=True, eq=False)
class Marks:
    """The N characters that a scene holds, or that a program found in it."""

    labels: list[str]
    quads: Floats  # (N, 4, 2)
    confidences: Floats  # (N,)
    text: str = ""

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Marks":
        characters = record.get("characters") or []
        quads = np.array([each["quad"] for each in characters], np.float32)
        quads = quads.reshape(len(characters), 4, 2)
        if not np.isfinite(quads).all():
            raise ValueError("a corner is not a number")
        return cls(
            ["" if each["label"] is None else str(each["label"]) for each in characters],
            quads,
            np.array([float(each.get("confidence", 1)) for each in characters], np.float32),
            str(record.get("text") or ""),
        )

    @property
    def script(self) -> str:
        """The script of nearly all of its letters, or "mixture"."""
        counts = Counter(script_family(label) for label in self.labels if label.isalnum())
        script, count = counts.most_common(1)[0] if counts else ("other", 0)
        return script if count >= 0.95 * counts.total() else MIXTURE


def script_family(label: str) -> str:
    """Tables by script count digits as Latin."""
    return script_of(label).replace("digits", "latin")


def read_marks(path: Path) -> Iterator[tuple[str, Marks | None]]:
    """Each line's image and characters; None where the line records an error."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            yield str(record["image"]), None if "error" in record else Marks.from_record(record)
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            raise UsageError(
                f"{path}, line {number}: expected an object with an image, and characters that "
                "each have a label and a quad of four [x, y]"
            ) from None
