"""Propose the letters of a piece in which several touch, by cutting it where its ink is thin."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.spotting.groups import Groups, singles_of
from glyphparts.spotting.pieces import Pieces
from glyphparts.spotting.propose import inkiness_of, odds_of

_NARROWEST, _WIDEST = 0.14, 1.45  # a letter, in heights of its piece
_MOST_INK = 0.5  # in a column that may be cut, likewise


def may_be_joined(groups: Groups, widths: Floats, heights: Floats) -> NDArray[np.bool_]:
    """Which groups are single pieces of clear ink, wide enough for two letters."""
    single = (
        (groups.records["count"] == 1)
        & (inkiness_of(groups.records) > 0.3)
        & (odds_of(groups.records) > 2.5)
    )
    resolved = (heights > 11 * groups.scale) & (heights < 44 * groups.scale)
    return np.asarray(single & resolved & (widths > 0.85 * heights))


def cut_apart(groups: Groups, axes: Floats) -> tuple[Groups, Floats]:
    """Every slice of each single piece that is about as wide as a letter, with its axes."""
    pieces, used = groups.pieces, 0
    records, points, sliced_axes = [pieces.records[:0]], [pieces.points[:0]], [axes[:0]]
    for piece, own_axes in zip(pieces.records[groups.records["members"][:, 0]], axes, strict=True):
        ink = pieces.points[piece["start"] : piece["stop"]]
        own_axes = _along_word(ink, own_axes)
        across, down = (ink[:, :2] @ np.linalg.inv(own_axes)).T
        columns = (across - across.min() + 0.5).astype(np.intp)
        spans = _slices(np.bincount(columns, ink[:, 2]) / 255, np.ptp(down) - 1)
        order = np.argsort(columns, kind="stable")
        starts, stops = np.searchsorted(columns[order], spans)
        solid = np.append(0, np.cumsum(ink[order, 2] >= 127))
        slices = np.repeat(piece, len(starts))
        slices["start"], slices["stop"] = used + starts, used + stops
        slices["area"] = solid[stops] - solid[starts]
        slices = slices[slices["area"] >= 6]
        records.append(slices)
        points.append(ink[order])
        sliced_axes.append(np.broadcast_to(own_axes, (len(slices), 2, 2)))
        used += len(ink)
    cut = Pieces(np.concatenate(records), np.concatenate(points))
    return Groups(cut, singles_of(cut), groups.scale), np.concatenate(sliced_axes)


def _along_word(ink: Indices, axes: Floats) -> Floats:
    """A whole word shows its own direction."""
    x, y = (ink[:, :2] - ink[:, :2].mean(axis=0)).T
    squares = ((x + 1j * y) ** 2).sum()
    if abs(squares) < 0.88 * (x @ x + y @ y):
        return axes
    turn = np.angle(squares * complex(*axes[0]) ** -2) / 2
    rotation = np.array([(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))], np.float32)
    return axes @ rotation if abs(turn) < 0.8 else axes


def _slices(profile: NDArray[np.float64], height: float) -> Indices:
    """(2, N) the first and last columns of the slices, from the ink in each column."""
    width, gap = len(profile), max(2.0, _NARROWEST * height)
    cuts = [0, width]
    inner = profile[1:-1]
    dips = 1 + np.flatnonzero(
        (inner <= profile[:-2]) & (inner <= profile[2:]) & (inner < _MOST_INK * height)
    )
    for dip in dips[np.argsort(profile[dips])].tolist():
        if len(cuts) < 2 + 2.5 * width / height and all(abs(dip - cut) > gap for cut in cuts):
            cuts.append(dip)
    spans = [
        (start, stop)
        for start in cuts
        for stop in cuts
        if 0 < stop - start < min(_WIDEST * height, width)
    ]
    return np.array(spans, np.int32).reshape(-1, 2).T
