"""Endless streams of generated lines and scenes for pretraining."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

import freetype

from glyphparts.synthesis.blocks import make_block
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_generator import LineGenerator, Mix
from glyphparts.synthesis.line_images import LineImage, without_text
from glyphparts.synthesis.scene_tiles import TileGenerator
from glyphparts.synthesis.segments import segment_face
from glyphparts.synthesis.shaping import FontFace
from glyphparts.synthesis.typesetting import Copy
from glyphparts.training.corpus import Writing, is_latin, writings
from glyphparts.training.faces import TrainingFace

_WITHOUT_TEXT = 0.03
_CROPS = 0.17  # single characters, as `classify` asks the network about those that it doubts
_MIXES = {
    "segments": Mix(screens=0.03, prints=0.02, dots=0, overlays=0, displays=0.7),
    "polytonic": Mix(screens=0.05, prints=0.6, dots=0, loose=0.1),
    "screens": Mix(screens=0.72, prints=0.14, dots=0, letterspaced=0.01, loose=0.1),
    "japanese": Mix(screens=0.2, prints=0.1, dots=0.01, overlays=0.25, blocky=0.7, loose=0.1),
    "accented": Mix(screens=0.4, prints=0.15),
    "codes": Mix(dots=0.05, loose=0.5),
}
_SCREEN_LEADS = {"screens": 20, "numbers": 4, "keys": 4}  # of the faces that are for screens
_LATIN, _OTHER = Mix(), Mix(screens=0.2, prints=0.15, dots=0.01, loose=0.12)


class _Typefaces:
    """For one thread. A writing system that no face covers is left out."""

    def __init__(self, faces: Sequence[TrainingFace], dice: Dice) -> None:
        self._dice = dice
        self._open = cache(lambda face: (FontFace(Path(face.path), face.index), set(face.coverage)))
        self._faces = {each.name: _choices(faces, each) for each in writings()}
        self._writings = [each for each in writings() if self._faces[each.name][0]]
        self._shares = list(accumulate(each.share for each in self._writings))

    def make[Made](self, draw: Callable[[Writing, Copy], Made | None]) -> tuple[Writing, Made]:
        """Choose a writing system, and try its faces until something is drawn."""
        writing = self._dice.choices(self._writings, cum_weights=self._shares)[0]
        while True:
            try:
                copy = self._copy(writing)
                # A bitmap font is not shaped.
                if not (copy.fixed_em and copy.joined) and (made := draw(writing, copy)):
                    return writing, made
            except freetype.FT_Exception as error:  # such as a fault in one glyph's hints
                logging.getLogger(__name__).debug("a text was not drawn: %s", error)

    def _copy(self, writing: Writing) -> Copy:
        dice = self._dice
        if writing.name == "segments":
            return Copy(segment_face(dice), lambda: writing.text(dice), 1.3, False, None)
        faces, weights = self._faces[writing.name]
        face, has = self._open(dice.choices(faces, cum_weights=weights)[0])

        def text() -> str:
            whole = writing.text(dice)
            whole = whole.upper() if writing.cased and "A" in has and "a" not in has else whole
            return " ".join("".join(each for each in whole if each == " " or each in has).split())

        return Copy(face, text, writing.detail, writing.joined, face.fixed_em)


class PretrainingLines:
    """For one thread."""

    def __init__(self, faces: Sequence[TrainingFace], seed: int) -> None:
        self._dice = Dice(seed)
        self._generate = LineGenerator(self._dice)
        self._typefaces = _Typefaces(faces, self._dice)

    def __call__(self) -> tuple[str, LineImage]:
        """A line, and the name of its writing system."""
        if self._dice.chance(_WITHOUT_TEXT):
            return "", without_text(self._dice)
        writing, line = self._typefaces.make(self._line)
        return writing.name, line

    def _line(self, writing: Writing, copy: Copy) -> LineImage | None:
        mix = _MIXES.get(writing.name, _LATIN if writing.detail < 1.2 else _OTHER)
        if not (text := copy.text()):
            return None
        if not (copy.joined or copy.fixed_em) and self._dice.chance(_CROPS):
            return self._generate.crop(text, copy.face, copy.detail)
        return self._generate(text, copy.face, mix, copy.detail, copy.joined, copy.fixed_em)


def pretraining_tiles(faces: Sequence[TrainingFace], seed: int) -> TileGenerator:
    dice = Dice(seed)
    typefaces = _Typefaces(faces, dice)
    return TileGenerator(lambda: typefaces.make(lambda _, copy: make_block(copy, dice))[1], dice)


def _choices(
    faces: Sequence[TrainingFace], writing: Writing
) -> tuple[list[TrainingFace], list[float]]:
    """With cumulative weights. A family of many faces counts for more, but not in proportion."""
    probe = writing.probe.upper() if writing.name == "english" else writing.probe
    able = [face for face in faces if all(each in face.coverage for each in probe)]
    sizes = Counter(face.family for face in able)
    # What is common in Latin says nothing of another script's faces.
    lead = _SCREEN_LEADS.get(writing.name, 1)
    weights = [face.weight ** is_latin(probe) * lead**face.for_screens for face in able]
    shares = (
        weight / sizes[face.family] ** 0.6 for weight, face in zip(weights, able, strict=True)
    )
    return able, list(accumulate(shares))
