"""Where an upright block of text may be parted into its lines."""

from itertools import pairwise

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels

# Of the lower of the peaks on its two sides: between lines set apart, and lines that touch.
VALLEYS = (0.25, 0.55)
_BAND_EDGE = 0.25  # of its own peak
_FAINTEST = 0.01  # of the busiest row, for a short line beside a long one
_FEWEST_ROWS = 3
_MARKS = 0.4  # of the tallest band; a thinner one holds accents or a rule
_MOST_MARGIN = 0.8  # of a band's height


def find_rows(grey: Pixels, valley: float) -> list[tuple[int, int]]:
    """The top and bottom of each band of pixel rows that upright strokes cross."""
    if grey.shape[1] < 2:
        return []
    changes = np.square(cv2.absdiff(grey[:, 1:], grey[:, :-1]), dtype=np.float32)
    edges = np.asarray(changes.mean(axis=1), np.float32)
    edges -= edges.min()  # the paper's own
    bands = _bands(edges, valley)
    tallest = max((bottom - top for top, bottom in bands), default=0)
    bands = [each for each in bands if each[1] - each[0] >= max(_MARKS * tallest, _FEWEST_ROWS)]
    cuts = (above + _lowest(edges[above : below + 1]) for (_, above), (below, _) in pairwise(bands))
    rows = []
    for (top, bottom), (first, last) in zip(bands, pairwise([0, *cuts, len(grey)]), strict=False):
        margin = round(_MOST_MARGIN * (bottom - top))
        rows.append((max(top - margin, first), min(bottom + margin, last)))
    return rows


def _bands(edges: Floats, valley: float) -> list[tuple[int, int]]:
    """Part the rows at their deepest valley, and then each side, until none has one."""
    bands, pending, faintest = [], [(0, len(edges))], _FAINTEST * edges.max()
    while pending:
        first, last = pending.pop()
        own = edges[first:last]
        if own.max() <= faintest:
            continue
        peaks = np.minimum(np.maximum.accumulate(own), np.maximum.accumulate(own[::-1])[::-1])
        depths = np.where(peaks > faintest, own / (peaks + 1e-9), 1)
        if depths.min() < valley:
            cut = first + _lowest(depths)
            pending += [(first, cut), (cut, last)]
        else:
            inked = np.flatnonzero(own > _BAND_EDGE * own.max())
            bands.append((first + int(inked[0]), first + int(inked[-1]) + 1))
    return sorted(bands)


def _lowest(values: Floats) -> int:
    """The middle one of the least."""
    least = np.flatnonzero(values == values.min())
    return int(least[len(least) // 2])
