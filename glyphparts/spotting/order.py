"""The reading order of lines."""

from collections.abc import Sequence

import numpy as np

from glyphparts.fonts.scripts import is_unspaced
from glyphparts.lines.framing import Reals
from glyphparts.lines.results import Line
from glyphparts.spotting.guesses import Rows
from glyphparts.spotting.quads import clockwise, edges_of, unit

_PROSE_LINES, _PROSE_LENGTH = 3, 15  # a block with fewer, or shorter, is a table's column
_MAX_DEPTH = 12


def in_reading_order(lines: Sequence[Line]) -> list[Line]:
    """Rows from the top, and columns of prose one after another, however the page is turned.

    Where most of the text is vertical, its lines go from the right if Japanese, else the left.
    """
    if len(lines) < 2:
        return list(lines)
    quads = [np.array([each.quad for each in line.characters]) for line in lines]
    counts = np.array([len(each) for each in quads])
    right = np.concatenate([unit(edges_of(each)[:, 0]) for each in quads]).mean(axis=0)
    right = unit(right) if np.hypot(*right) > 0.5 else np.array([1.0, 0.0])
    axes = np.array([right, clockwise(right)])
    columns = [line for line in lines if line.vertical]
    if 2 * sum(len(line.characters) for line in columns) > counts.sum():
        japanese = any(is_unspaced(each.label) for line in columns for each in line.characters)
        axes = np.array([axes[1], -right if japanese else right])
    corners = [each @ axes.T for each in quads]
    boxes = np.array([[each.min(axis=(0, 1)), each.max(axis=(0, 1))] for each in corners])
    heights = np.array([np.ptp(each[..., 1], axis=1).max() for each in corners])
    return [lines[i] for i in _order(np.arange(len(lines)), boxes, heights, counts, _MAX_DEPTH)]


def _order(lines: Rows, boxes: Reals, heights: Reals, counts: Rows, depth: int) -> list[int]:
    if len(lines) >= 2 * _PROSE_LINES and depth:
        blocks = _split(lines, boxes[lines, :, 0], 0.0)
        prose = [len(b) >= _PROSE_LINES and np.median(counts[b]) >= _PROSE_LENGTH for b in blocks]
        if sum(prose) < 2:  # a heading may bridge the gutter, so cut at the widest gaps first
            blocks = _split(lines, boxes[lines, :, 1], 0.8)
        if len(blocks) > 1:
            return [i for block in blocks for i in _order(block, boxes, heights, counts, depth - 1)]
    middles = boxes[lines, :, 1].mean(axis=1)
    rows: list[list[int]] = []
    limit = -np.inf
    for index in middles.argsort(kind="stable"):
        if middles[index] > limit:
            rows.append([])
            limit = middles[index] + 0.6 * heights[lines[index]]
        rows[-1].append(int(lines[index]))
    return [i for row in rows for i in sorted(row, key=lambda i: boxes[i, 0, 0])]


def _split(lines: Rows, spans: Reals, share: float) -> list[Rows]:
    """Cut wherever no span crosses, at gaps of at least a share of the widest."""
    order = spans[:, 0].argsort()
    gaps = spans[order[1:], 0] - np.maximum.accumulate(spans[order[:-1], 1])
    return np.split(lines[order], 1 + np.flatnonzero(gaps > max(0, share * gaps.max())))
