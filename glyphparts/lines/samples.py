"""Generated lines in the taught glyphs, as the parts that line words are learned from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphparts.errors import UsageError
from glyphparts.fonts.scripts import is_mark, script_of, shaped_scripts
from glyphparts.glyph import Glyph
from glyphparts.lines.alignment import BLANK, FREE, step_targets
from glyphparts.lines.framing import Frame
from glyphparts.lines.network import LineNetwork
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_generator import LineGenerator, Mix
from glyphparts.synthesis.line_images import LineImage, without_text
from glyphparts.synthesis.made_up_text import MadeUpText
from glyphparts.synthesis.typesetting import GlyphFace, ShapedFace

# A loose crop is straightened before it is read, so few need to be taught.
TEACHING_MIX = Mix(
    screens=0.15, prints=0.25, dots=0, overlays=0.25, blocky=0, letterspaced=0.04, loose=0.05
)
_SHAPED_DETAIL = 1.8
_BLANKS_KEPT = 0.3
_WITHOUT_TEXT = 0.03


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """One line of L labels, at T of its steps: most of the plainly blank ones are left out."""

    labels: Sequence[str]
    parts: NDArray[np.float16]  # (T, D)
    places: NDArray[np.int16]  # (T,) 1 + the label whose middle is here, or BLANK or FREE


def generate_lines(
    faces: Sequence[Sequence[Glyph]], mix: Mix, dice: Dice, roll_call: bool = True
) -> Iterator[LineImage]:
    """Endless pictures of made-up text, in each face in turn."""
    generate = LineGenerator(dice)
    inked = (_side_by_side([x for x in glyphs if not x.label.isspace()]) for glyphs in faces)
    typefaces = [GlyphFace(glyphs, dice) for glyphs in inked if glyphs]
    texts = [MadeUpText(face.glyphs, dice, roll_call) for face in typefaces]
    if not typefaces:
        raise UsageError("white space is no character; give the images other labels")
    while True:
        for face, make_text in zip(typefaces, texts, strict=True):
            text = make_text()
            if line := generate(text, face, mix, max(map(_detail, text))):
                yield line


def shaped_lines(face: ShapedFace, dice: Dice) -> Iterator[LineImage]:
    """A picture of each of its texts."""
    generate = LineGenerator(dice)
    for text in face.texts:
        if line := generate(text, face, TEACHING_MIX, _SHAPED_DETAIL, joined=True):
            yield line


def _side_by_side(glyphs: list[Glyph]) -> list[Glyph]:
    """Without the scripts that need shaping, if others are left."""
    shaped = shaped_scripts(each.label for each in glyphs)
    plain = (x for x in glyphs if script_of(x.label) not in shaped and not is_mark(x.label))
    return list(plain) or glyphs


def _detail(label: str) -> float:
    """How many times more pixels than Latin a label needs to be legible."""
    return 1.1 if label.isascii() else 1.9 if script_of(label) in ("kanji", "other") else 1.6


def describe_lines(
    lines: Iterator[LineImage], characters: int, network: LineNetwork, dice: Dice
) -> Iterator[Sample]:
    """Samples that hold about so many characters in all."""
    rng = np.random.default_rng(dice.getrandbits(32))
    dice.seed_kernels()
    while characters > 0:
        line = without_text(dice) if dice.chance(_WITHOUT_TEXT) else next(lines, None)
        if line is None:
            return
        parts = network.look(line.image, Frame.of_box(0, 0, *line.image.shape[::-1])).parts
        numbers = np.arange(1, len(line.labels) + 1)
        places = step_targets(numbers, line.spans * len(parts), len(parts))
        # The first of a run of blanks stays, as it parts doubled letters.
        kept = (places != BLANK) | (np.append(FREE, places[:-1]) != BLANK)
        kept |= rng.random(len(parts)) < (_BLANKS_KEPT if network.is_centred else 1)
        characters -= len(line.labels)
        yield Sample(line.labels, parts[kept].astype(np.float16), places[kept].astype(np.int16))
