"""Which faces pretraining may use, and for what.

Many fonts put ornaments or another script on the Latin letters' places, and many have capitals
alone. Their lines would be wrongly labelled, so the crop recogniser looks at each face first.
"""

import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from glyphparts.classification.words import Recogniser
from glyphparts.errors import FontError
from glyphparts.fonts.face import Face
from glyphparts.fonts.families import family_key, matches_family
from glyphparts.fonts.render import render_glyphs
from glyphparts.glyph import Glyph
from glyphparts.storage.model_file import BUNDLED_MODEL, read_model
from glyphparts.training.corpus import ICON_FAMILY, is_latin, pretraining_labels
from glyphparts.training.settings import PretrainingSettings

_SPECIMENS: dict[Callable[[str], bool], str] = {
    str.islower: "abdeghnrt",
    str.isupper: "ABDEGHNRT",
    str.isdigit: "23457",
}
_LEGIBLE = 0.7
_SPECIMEN_SIZE = 40
_COMMON, _RARE, _ITALIC = 10.0, 0.3, 0.35


@dataclass(frozen=True, slots=True)
class TrainingFace:
    path: str
    index: int
    family: str
    coverage: str  # of the pretraining classes
    weight: float = 1.0  # beside the other Latin faces
    for_screens: bool = False


class FaceAssessor:
    """Several threads may use one at once."""

    def __init__(self, settings: PretrainingSettings) -> None:
        model = read_model(BUNDLED_MODEL)
        self._labels = [each.label for each in model.classes]
        self._recogniser = Recogniser(model, np.array([each.isalnum() for each in self._labels]))
        self._wanted, self._settings = set(pretraining_labels()), settings

    def __call__(self, face: Face) -> TrainingFace:
        right = self._read_specimen(face)
        wrong = [
            is_of_kind
            for is_of_kind, labels in _SPECIMENS.items()
            if len(right.intersection(labels)) < _LEGIBLE * len(labels)
        ]

        def is_usable(character: str) -> bool:
            if unicodedata.category(character) == "Co":  # every font has its own icons there
                return face.family == ICON_FAMILY
            is_suspect = len(wrong) == len(_SPECIMENS) or any(each(character) for each in wrong)
            return not (is_suspect and is_latin(character))

        coverage = "".join(filter(is_usable, sorted(self._wanted.intersection(face.coverage))))
        key = family_key(face.family)
        on_screens = matches_family(face.family, self._settings.screen_families)
        return TrainingFace(
            str(face.path), face.index, key, coverage, self._weight(face), on_screens
        )

    def _read_specimen(self, face: Face) -> set[str]:
        labels = [each for each in "".join(_SPECIMENS.values()) if each in face.coverage]
        glyphs: list[Glyph] = []
        with suppress(FontError):
            glyphs, _ = render_glyphs(face, labels, _SPECIMEN_SIZE)
        crops = [np.pad(255 - glyph.ink, 8, constant_values=255) for glyph in glyphs]
        answers = self._recogniser.rank(crops, 1).classes[:, 0].tolist() if crops else []
        read = (self._labels[answer] if answer >= 0 else "" for answer in answers)
        return {each for each, glyph in zip(read, glyphs, strict=True) if each == glyph.label}

    def _weight(self, face: Face) -> float:
        weight = _RARE if matches_family(face.family, self._settings.rare_families) else 1.0
        weight = _COMMON if matches_family(face.family, self._settings.common_families) else weight
        return weight * (_ITALIC if "talic" in face.style or "blique" in face.style else 1)
