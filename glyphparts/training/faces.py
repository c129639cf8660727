"""Which faces pretraining may use, and for what.

Many fonts put ornaments or another script on the Latin letters' places, and many have capitals
alone. Their lines would be wrongly labelled, so the crop recogniser looks at each face first.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glyphparts.classification import CropMethod
from glyphparts.glyph import CharacterClass, Glyph

_SMALL, _CAPITALS, _DIGITS = "abdeghnrt", "ABDEGHNRT", "23457"
SPECIMEN = tuple(_SMALL + _CAPITALS + _DIGITS)


@dataclass(frozen=True, slots=True)
class TrainingFace:
    path: str
    index: int
    family: str
    coverage: str  # of the pretraining classes
    weight: float = 1.0  # beside the other faces of a writing system


def unusable_characters(
    specimen: Sequence[Glyph], recogniser: CropMethod, classes: Sequence[CharacterClass]
) -> tuple[list[str], float]:
    """The kinds ("small", "capital", "digit") that are not what they claim, and the share read."""
    crops = [np.pad(255 - glyph.ink, 8, constant_values=255) for glyph in specimen]
    answers = recogniser.rank(crops, 1).classes[:, 0] if crops else []
    right = {
        glyph.label
        for glyph, answer in zip(specimen, answers, strict=True)
        if answer >= 0 and classes[answer].label == glyph.label
    }
    kinds = {"small": _SMALL, "capital": _CAPITALS, "digit": _DIGITS}
    wrong = [kind for kind, labels in kinds.items() if len(right & set(labels)) < 0.7 * len(labels)]
    return wrong, len(right) / len(SPECIMEN)


def without(kinds: Sequence[str], coverage: str) -> str:
    """A face that fails on every kind keeps no Latin-1 or punctuation at all."""
    tests = {"small": str.islower, "capital": str.isupper, "digit": str.isdigit}

    def is_kept(character: str) -> bool:
        if ord(character) >= 0x370:
            return True
        return len(kinds) < len(tests) and not any(tests[kind](character) for kind in kinds)

    return "".join(filter(is_kept, coverage))
