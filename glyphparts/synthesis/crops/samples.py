"""Turn glyphs into the cells of distorted crops, and of things that are no character."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Glyph, Indices
from glyphparts.parts.cells import CELL_SHAPE, Cells, describe_grey
from glyphparts.runtime.kernels import FINITE, kernel
from glyphparts.synthesis.crops import CHARACTER, CLUTTER, FRAGMENT, PAIR, TURNED
from glyphparts.synthesis.crops.canvas import chance, random_fields
from glyphparts.synthesis.crops.effects import captured, clutter, decorated, reweighted, staged
from glyphparts.synthesis.crops.layout import INK, lay_out

JUNK_KINDS = (CLUTTER, PAIR, FRAGMENT, TURNED)
_JUNK_SHARES = (0.4, 0.2, 0.15, 0.25)
_JUNK_PER_CHARACTER = 0.1


def pack(glyphs: Sequence[Glyph]) -> tuple[NDArray[np.uint8], Floats]:
    """Inks and measures in the form that `lay_out` reads."""
    inks = np.zeros((len(glyphs), INK + 2, INK + 2), np.uint8)
    measures = np.empty((len(glyphs), 4), np.float32)
    for i, glyph in enumerate(glyphs):
        scale = INK / max(glyph.ink.shape)
        height, width = (max(1, round(side * scale)) for side in glyph.ink.shape)
        ink = cv2.resize(glyph.ink, (width, height), interpolation=cv2.INTER_AREA)
        inks[i, 1 : height + 1, 1 : width + 1] = ink
        em = glyph.em * scale
        measures[i] = (width, height, em, glyph.top * em) if em else (width, height, INK, height)
    return inks, measures


@kernel(fastmath=FINITE, inline="always")
def _crop(
    inks: NDArray[np.uint8], measures: Floats, glyph: int, kind: int, noise: Floats, field: Floats
) -> Floats:
    photographed = chance(0.58 if kind == CHARACTER else 0.8)
    ink = reweighted(lay_out(inks, measures, glyph, kind, photographed))
    if kind == CLUTTER:
        ink = clutter(ink, field) if chance(0.7) else np.zeros_like(ink)  # or bare paper
    elif chance(0.03 if photographed else 0.25):
        ink = decorated(ink, field)
    if photographed:
        return captured(staged(ink, field), noise, 1.0)
    return captured(ink, noise, 0.8 if chance(0.2) else 0.0)


@kernel(fastmath=FINITE)
def _describe_samples(
    inks: NDArray[np.uint8],
    measures: Floats,
    sources: Indices,
    kinds: Indices,
    noise: Floats,
    field: Floats,
    seed: int,
    cells: Cells,
) -> None:
    np.random.seed(seed)  # numba keeps this state for each thread
    for i in range(len(sources)):
        describe_grey(_crop(inks, measures, sources[i], kinds[i], noise, field), cells[i])


def sample_count(glyphs: int, copies: int) -> int:
    """How many samples `augment` gives, junk included."""
    return round(glyphs * copies * (1 + _JUNK_PER_CHARACTER))


def augment(glyphs: Sequence[Glyph], copies: int, seed: int) -> tuple[Cells, Indices, Indices]:
    """`copies` samples of each glyph, and a tenth as many of junk: cells, glyph indices, kinds.

    Glyphs lend each other neighbours, so give those of one face together.
    """
    rng = np.random.default_rng(seed)
    characters = np.repeat(np.arange(len(glyphs)), copies)
    junk = rng.choice(
        JUNK_KINDS, sample_count(len(glyphs), copies) - len(characters), p=_JUNK_SHARES
    )
    spoilt = rng.integers(len(glyphs), size=len(junk))
    sources = np.append(characters, spoilt).astype(np.int32)
    kinds = np.append(np.full(len(characters), CHARACTER), junk).astype(np.int32)
    cells = np.empty((len(sources), *CELL_SHAPE), np.uint8)
    _describe_samples(
        *pack(glyphs), sources, kinds, *random_fields(), int(rng.integers(2**32)), cells
    )
    return cells, sources, kinds
