"""An endless stream of generated lines for pretraining."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

import freetype

from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_generator import LineGenerator, Mix
from glyphparts.synthesis.line_images import LineImage, without_text
from glyphparts.synthesis.segments import segment_face
from glyphparts.synthesis.shaping import FontFace
from glyphparts.training.corpus import Writing, is_latin, writings
from glyphparts.training.faces import TrainingFace

_WITHOUT_TEXT = 0.03
_MIXES = {
    "segments": Mix(screens=0.03, prints=0.02, dots=0, overlays=0),
    "polytonic": Mix(screens=0.05, prints=0.6, dots=0, loose=0.1),
    "codes": Mix(dots=0.05, loose=0.5),
}
_LATIN, _OTHER = Mix(), Mix(screens=0.2, prints=0.15, dots=0.01, loose=0.12)


class PretrainingLines:
    """For one thread. A writing system that no face covers is left out."""

    def __init__(self, faces: Sequence[TrainingFace], seed: int) -> None:
        self._dice = Dice(seed)
        self._generate = LineGenerator(self._dice)
        self._open = cache(lambda face: (FontFace(Path(face.path), face.index), set(face.coverage)))
        self._faces = {each.name: _choices(faces, each) for each in writings()}
        self._writings = [each for each in writings() if self._faces[each.name][0]]
        self._shares = list(accumulate(each.share for each in self._writings))

    def __call__(self) -> tuple[str, LineImage]:
        """A line, and the name of its writing system."""
        dice = self._dice
        if dice.chance(_WITHOUT_TEXT):
            return "", without_text(dice)
        writing = dice.choices(self._writings, cum_weights=self._shares)[0]
        while True:
            try:
                if line := self._line(writing):
                    return writing.name, line
            except freetype.FT_Exception as error:  # such as a fault in one glyph's hints
                logging.getLogger(__name__).debug("a line was not drawn: %s", error)

    def _line(self, writing: Writing) -> LineImage | None:
        dice, text = self._dice, writing.text(self._dice)
        mix = _MIXES.get(writing.name, _LATIN if writing.detail < 1.2 else _OTHER)
        if writing.name == "segments":
            return self._generate(text, segment_face(dice), mix, detail=1.3)
        faces, weights = self._faces[writing.name]
        face, has = self._open(dice.choices(faces, cum_weights=weights)[0])
        if writing.cased and "A" in has and "a" not in has:
            text = text.upper()
        text = " ".join("".join(each for each in text if each == " " or each in has).split())
        if not text or (face.fixed_em and writing.joined):  # a bitmap font is not shaped
            return None
        return self._generate(text, face, mix, writing.detail, writing.joined, face.fixed_em)


def _choices(
    faces: Sequence[TrainingFace], writing: Writing
) -> tuple[list[TrainingFace], list[float]]:
    """With cumulative weights. A family of many faces counts for more, but not in proportion."""
    probe = writing.probe.upper() if writing.name == "english" else writing.probe
    able = [face for face in faces if all(each in face.coverage for each in probe)]
    sizes = Counter(face.family for face in able)
    # What is common in Latin says nothing of another script's faces.
    weights = [face.weight if is_latin(probe) else 1 for face in able]
    shares = (
        weight / sizes[face.family] ** 0.6 for weight, face in zip(weights, able, strict=True)
    )
    return able, list(accumulate(shares))
