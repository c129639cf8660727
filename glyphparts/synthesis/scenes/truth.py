"""Annotated scenes, in the form that `spot --format jsonl` prints."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glyphparts.fonts.scripts import script_of
from glyphparts.glyph import Floats

MIXTURE = "mixture"


@dataclass(frozen=True, slots=True, eq=False)
class Marks:
    """The N characters that a scene holds, or that a program found in it."""

    labels: list[str]
    quads: Floats  # (N, 4, 2)
    confidences: Floats  # (N,)
    text: str = ""

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Marks:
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
