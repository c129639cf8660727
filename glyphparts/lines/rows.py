"""Where an upright block of text may be parted into its lines."""

from itertools import pairwise

import cv2
import numpy as np

from glyphparts.glyph import Pixels

_INKED = 0.09  # of the busiest row's edge energy
_FEWEST_ROWS = 3
_MARKS = 0.4  # of the tallest band; a thinner one holds accents or a rule
_MOST_MARGIN = 0.8  # of a band's height


def find_rows(grey: Pixels) -> list[tuple[int, int]]:
    """The top and bottom of each band of pixel rows that upright strokes cross."""
    if grey.shape[1] < 2:
        return []
    edges = np.square(cv2.absdiff(grey[:, 1:], grey[:, :-1]), dtype=np.float32).mean(axis=1)
    edges -= edges.min()  # the paper's own
    inked = np.r_[False, edges > _INKED * edges.max(), False]
    bands = np.flatnonzero(inked[1:] != inked[:-1]).reshape(-1, 2)
    heights = bands[:, 1] - bands[:, 0]
    bands = bands[heights >= max(_MARKS * heights.max(initial=0), _FEWEST_ROWS)].tolist()
    limits = [0, *((a[1] + b[0]) // 2 for a, b in pairwise(bands)), len(grey)]
    rows = []
    for place, (top, bottom) in enumerate(bands):
        margin = round(_MOST_MARGIN * (bottom - top))
        rows.append((max(top - margin, limits[place]), min(bottom + margin, limits[place + 1])))
    return rows
