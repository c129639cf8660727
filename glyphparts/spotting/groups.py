"""Candidates for characters: single pieces, and compact groups of pieces of one colour."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.spotting.pieces import Pieces
from glyphparts.spotting.sampling import Records, kernel

MOST_PIECES = 16
GROUP = np.dtype(
    [
        ("candidate", np.int64),  # its number among all of an image's candidates
        ("members", np.int32, MOST_PIECES),  # rows of `Pieces.records`
        ("count", np.int32),
        ("extent", np.float32, 8),  # see `_AXES`
        ("colour", np.float32, 3),
        ("contrast", np.float32),
        ("sharpness", np.float32),
        ("blur", np.float32),
        ("flatness", np.float32),
        ("stroke", np.float32),
        ("area", np.float32),
    ],
    align=True,
)

# An extent is an octagon: the greatest projection on each axis, then on each reversed axis.
_AXES = np.array([(1, 0), (0, 1), (0.7071, 0.7071), (0.7071, -0.7071)], np.float32)
_LARGEST = 110.0  # pixels; a coarser level has larger characters
_NEIGHBOURS = 40
_BUCKET = 32


@dataclass(frozen=True, slots=True, eq=False)
class Groups:
    """The candidates of one pyramid level."""

    pieces: Pieces
    records: Records  # (G,) of GROUP
    scale: int  # pixels of the image in one of the level's

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> Groups:
        return Groups(self.pieces, self.records[rows], self.scale)

    @property
    def middles(self) -> Floats:
        return centres_of(self.records["extent"]) * self.scale

    @property
    def sizes(self) -> Floats:
        return spans_of(self.records["extent"]) * self.scale


def extents_of(pieces: Pieces) -> Floats:
    """(P, 8) the octagon around each piece; its first two values are its right and bottom."""
    extents = np.full((len(pieces.records), 8), -1e9, np.float32)
    _measure(pieces.records, pieces.points, extents)
    return extents


def centres_of(extents: Floats) -> Floats:
    """(N, 2) in the level's pixels, from its top left corner."""
    return np.asarray((extents[:, :2] - extents[:, 4:6] + 1) / 2, np.float32)


def spans_of(extents: Floats) -> Floats:
    return np.asarray((extents[:, :2] + extents[:, 4:6] + 1).max(axis=1, initial=0))


def group_pieces(pieces: Pieces, extents: Floats, anchors: NDArray[np.bool_]) -> Records:
    """Grow a group from each anchor, piece by piece, always in the way that keeps it smallest."""
    buckets = (centres_of(extents) // _BUCKET).astype(np.int64)
    keys = buckets[:, 1] << 20 | buckets[:, 0]
    order = np.argsort(keys)
    rows = np.flatnonzero(anchors)
    around = keys[rows, None] + (np.arange(-2, 3) << 20)
    spans = np.searchsorted(keys[order], np.stack([around - 2, around + 3], axis=2))
    groups = np.zeros(len(rows) * 8 + MOST_PIECES, GROUP)
    count = _grow_groups(pieces.records, pieces.points, extents, rows, order, spans, groups)
    groups = _with_looks(groups[:count], pieces.records)
    # Groups of one extent and much the same area are the same ink, however it was reached.
    looks = np.column_stack([groups["extent"].round(), np.log(groups["area"]) // 0.25])
    tags = looks.astype(np.int64) @ np.random.default_rng(0).integers(1 << 40, size=9)
    return groups[np.unique(tags, return_index=True)[1]]


def singles_of(pieces: Pieces) -> Records:
    """Each piece as a group of its own."""
    groups = np.zeros(len(pieces.records), GROUP)
    groups["members"][:, 0], groups["count"] = np.arange(len(groups)), 1
    groups["extent"] = extents_of(pieces)
    return _with_looks(groups, pieces.records)


def _with_looks(groups: Records, pieces: Records) -> Records:
    members, present = groups["members"], np.arange(MOST_PIECES) < groups["count"][:, None]
    areas = pieces["area"][members] * present
    groups["area"] = areas.sum(axis=1)
    shares = areas / groups["area"][:, None]
    groups["colour"] = np.einsum("gm,gmc->gc", shares, pieces["colour"][members])
    for name in ("contrast", "sharpness", "blur", "flatness", "stroke"):
        groups[name] = (shares * pieces[name][members]).sum(axis=1)
    return groups


@kernel
def _measure(records: Records, points: Indices, extents: Floats) -> None:
    for row in range(len(records)):
        for at in range(records[row].start, records[row].stop):
            if points[at, 2] >= 127:
                for axis in range(4):
                    along = points[at, 0] * _AXES[axis, 0] + points[at, 1] * _AXES[axis, 1]
                    extents[row, axis] = max(extents[row, axis], along)
                    extents[row, axis + 4] = max(extents[row, axis + 4], -along)


@kernel
def _union(one: Floats, other: Floats) -> tuple[float, float]:
    """The size of two extents together, and the gap between them."""
    size, gap = 0.0, -1e9
    for axis in range(4):
        width = max(one[axis], other[axis]) + max(one[axis + 4], other[axis + 4]) + 1
        size += width * width
        gap = max(gap, -one[axis] - other[axis + 4], -other[axis] - one[axis + 4])
    return (size / 4) ** 0.5, gap


@kernel
def _same_ink(records: Records, anchor: int, row: int) -> bool:
    one, other = records[anchor], records[row]
    distance = 0.0
    for channel in range(3):
        distance += (one.colour[channel] - other.colour[channel]) ** 2
    # A thin stroke never reaches its ink's full colour, so there the colour says less.
    slack = 0.45 if one.stroke < 2.4 else 0.22
    alike = distance < max(slack * one.contrast, 18) ** 2
    return bool(alike and 0.3 * one.stroke < other.stroke < 2.5 * one.stroke + 1)


@kernel
def _overlap(records: Records, points: Indices, extents: Floats, one: int, other: int) -> bool:
    """Whether two pieces are floods of the same ink, one tighter than the other."""
    if records[one].area < records[other].area:
        one, other = other, one
    for side in range(8):
        if extents[other, side] > extents[one, side] + 2:
            return False
    x, y = points[records[other].start, 0], points[records[other].start, 1]
    for at in range(records[one].start, records[one].stop):
        if points[at, 0] == x and points[at, 1] == y:
            return bool(points[at, 2] >= 127)
    return False


@kernel
def _grow_groups(
    records: Records,
    points: Indices,
    extents: Floats,
    anchors: NDArray[np.int64],
    order: NDArray[np.int64],
    spans: NDArray[np.int64],
    groups: Records,
) -> int:
    """A group is a candidate only when no further piece lies within it."""
    count = 0
    near = np.empty(_NEIGHBOURS, np.int64)
    for index in range(len(anchors)):
        anchor = anchors[index]
        first, _ = _union(extents[anchor], extents[anchor])
        largest = min(_LARGEST, 3.0 * first)
        left = 0
        for span in spans[index]:
            for row in order[span[0] : span[1]]:
                if row != anchor and left < _NEIGHBOURS and _same_ink(records, anchor, row):
                    near[left] = row
                    fits = _union(extents[anchor], extents[row])[0] <= largest
                    left += fits and not _overlap(records, points, extents, anchor, row)
        if count + MOST_PIECES > len(groups):
            break
        group = groups[count]
        group.members[0], group.count = anchor, 1
        for side in range(8):
            group.extent[side] = extents[anchor, side]
        size = first
        while True:
            best, grown = -1, largest
            for slot in range(left if group.count < MOST_PIECES else 0):
                joint, gap = _union(group.extent, extents[near[slot]])
                if joint < grown and gap < (0.95 if group.count == 1 else 0.6) * size:
                    best, grown = slot, joint
            if best < 0 or grown > 1.03 * size or group.count == 1:
                count += 1
                if best < 0:
                    break
                groups[count] = groups[count - 1]
                group = groups[count]
            group.members[group.count] = near[best]
            group.count += 1
            for side in range(8):
                group.extent[side] = max(group.extent[side], extents[near[best], side])
            size, added, kept = grown, near[best], 0
            for row in near[:left]:
                near[kept] = row
                kept += row != added and not _overlap(records, points, extents, added, row)
            left = kept
    return count
