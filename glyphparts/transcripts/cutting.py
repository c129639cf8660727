"""Glyphs for the characters that only transcribed lines have, so that `classify` knows them too."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from glyphparts.glyph import Glyph
from glyphparts.lines import strip
from glyphparts.lines.network import LineNetwork
from glyphparts.parts.normalise import glyph_from_image
from glyphparts.transcripts.forced_alignment import Aligner
from glyphparts.transcripts.matching import Match

_MOST_OF_A_LABEL = 20
_ZOOM = 2


def cut_characters(
    matches: Sequence[Match], wanted: set[str], network: LineNetwork, align: Aligner, size: int
) -> list[Glyph]:
    """From the lines that fit best. A character's cut ends midway to its neighbours at most."""
    glyphs: dict[str, list[Glyph]] = defaultdict(list)
    for match in sorted(matches, key=lambda each: each.misfit):
        if all(len(glyphs[each]) >= _MOST_OF_A_LABEL for each in wanted.intersection(match.labels)):
            continue
        steps = network.look(match.picture, match.legible[0])
        found = align(align.probabilities(steps.parts), match.labels).steps
        values = steps.band[found]
        centres = strip.STEP * (found + 0.5) + strip.HEIGHT * values[:, strip.OFFSET]
        reach = strip.HEIGHT / 2 * np.exp(values[:, strip.LOG_WIDTH].clip(-1.5, 1)) + 1.5
        large = steps.frame._replace(width=_ZOOM * steps.frame.width)
        picture = large.cut(match.picture, _ZOOM * strip.HEIGHT)
        for label, left, right in zip(match.labels, centres - reach, centres + reach, strict=True):
            cut = picture[:, max(int(_ZOOM * left), 0) : max(math.ceil(_ZOOM * right), 0)]
            if label in wanted and cut.size and len(glyphs[label]) < _MOST_OF_A_LABEL:
                glyph = glyph_from_image(np.ascontiguousarray(cut), label, size)
                glyphs[label] += [glyph] if glyph else []
    return [each for label in sorted(glyphs) for each in glyphs[label]]
