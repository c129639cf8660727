"""Class and pose in one search, whatever the turn and the slant.

Scaling some ink until its second moments are those of a disc leaves only a turn unknown. The ink
and its stroke directions are then expanded in circular harmonics. A turn changes only their
phases, so their magnitudes shortlist the templates and their phases give the angle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.spotting.groups import Groups
from glyphparts.spotting.pyramid import read_only
from glyphparts.spotting.sampling import BORDER, Records, framed, kernel, resample, smooth

BATCH = 256  # shapes at a time, which keeps the arrays in the processor's cache
_GRID = 28
_RADIUS = 2.7  # of the grid, in standard deviations of the ink
_HARMONICS = 12
_RINGS = 5
_ROWS = 16  # the rings of ink and of stroke direction in both senses, and one spare for SIMD
_ANGLES = 64
_SHORTLIST = 16
_KEY_LENGTH = 80  # principal components of the magnitudes
_FREE_STRETCH = np.log(1.45)  # a slant of 45 degrees
_CANVAS = 64
_SMALL = 36


@dataclass(frozen=True, slots=True, eq=False)
class Shapes:
    harmonics: Floats  # (N, 2, _HARMONICS, _ROWS) real and imaginary; each shape has unit length
    frames: Floats  # (N, 2, 3) from the disc to the shape's own pixels

    def magnitudes(self) -> Floats:
        real, imaginary = self.harmonics[:, 0], self.harmonics[:, 1]
        return np.sqrt(real * real + imaginary * imaginary).reshape(-1, _ROWS * _HARMONICS)


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """For each query, its `_SHORTLIST` templates at their two best turns."""

    templates: Indices  # (N, M)
    scores: Floats  # (N, M) at most 1
    poses: Floats  # (N, M, 2, 3) from the template's pixels to the query's


def shapes_of_groups(groups: Groups) -> Shapes:
    maps, frames = _blank(len(groups.records))
    _draw_groups(groups.records, groups.pieces.records, groups.pieces.points, maps, frames)
    return Shapes(_expand(maps), frames)


def _shapes_of_pictures(pictures: Sequence[Pixels]) -> Shapes:
    maps, frames = _blank(len(pictures))
    for at, picture in enumerate(pictures):
        _normalise(framed(read_only(picture)), maps[at], frames[at])
    return Shapes(_expand(maps), frames)


class ShapeIndex:
    """Pictures that are ready to be searched, each a template or a part of one."""

    def __init__(self, pictures: Sequence[Pixels], rows: Indices) -> None:
        """`rows` are their templates, whose size they have."""
        starts = range(0, len(rows) or 1, BATCH)
        batches = [_shapes_of_pictures(pictures[at : at + BATCH]) for at in starts]
        frames = np.concatenate([each.frames for each in batches])
        self._rows = rows
        self._shapes = Shapes(np.concatenate([each.harmonics for each in batches]), frames)
        magnitudes = self._shapes.magnitudes()
        self._axes, self._keys = compress(magnitudes, _KEY_LENGTH)
        self._elongations = _elongations(frames)

    def __len__(self) -> int:
        return len(self._rows)

    def search(self, queries: Shapes) -> Matches:
        count = min(_SHORTLIST, len(self._rows))
        shortlist = np.zeros((len(queries.frames), count), np.int32)
        likeness = queries.magnitudes() @ self._axes @ self._keys
        _shortlist(likeness, _elongations(queries.frames), self._elongations, shortlist)
        products = np.zeros((*shortlist.shape, 2, _HARMONICS), np.float32)
        _multiply(queries.harmonics, self._shapes.harmonics, shortlist, products)
        curves = products.reshape(-1, 2 * _HARMONICS) @ _waves()
        scores = np.zeros((len(shortlist), 2 * count), np.float32)
        poses = np.zeros((*scores.shape, 2, 3), np.float32)
        _best_turns(curves, shortlist, queries.frames, self._shapes.frames, scores, poses)
        return Matches(self._rows[shortlist].repeat(2, axis=1), scores, poses)


def compress(vectors: Floats, length: int) -> tuple[Floats, Floats]:
    """Two thin matrices, for which `queries @ first @ second` is nearly `queries @ vectors.T`."""
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -length:].astype(np.float32)
    return axes, axes.T @ vectors.T


def _blank(count: int) -> tuple[Floats, Floats]:
    return np.zeros((count, 3, _GRID, _GRID), np.float32), np.zeros((count, 2, 3), np.float32)


def _elongations(frames: Floats) -> Floats:
    """The logarithm of the ratio of each shape's axes."""
    a, b, d = frames[:, 0, 0], frames[:, 0, 1], frames[:, 1, 1]
    spread = np.hypot(a - d, 2 * b)
    return np.asarray(np.log((a + d + spread) / (a + d - spread)))


@cache
def _waves() -> Floats:
    turns = np.outer(np.arange(_HARMONICS), np.arange(_ANGLES) * 2 * np.pi / _ANGLES)
    return np.concatenate([np.cos(turns), np.sin(turns)]).astype(np.float32)


@cache
def _basis() -> Floats:
    """(cells, 2 * rings * harmonics): soft rings times the cosine and sine of each harmonic."""
    y, x = (np.indices((_GRID, _GRID)).reshape(2, -1) - (_GRID - 1) / 2) * 2 * _RADIUS / _GRID
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    middles = np.linspace(0.3, 2.15, _RINGS)
    rings = np.exp(-0.5 * ((radius[:, None] - middles) / 0.21) ** 2)
    rings /= np.linalg.norm(rings, axis=0)
    orders = np.arange(_HARMONICS + 2)
    # An inner ring is too short to hold the high harmonics.
    resolved = np.exp(-0.5 * (orders / (9.0 * middles[:, None])) ** 2)
    waves = rings[:, :, None] * resolved * np.exp(-1j * orders * angle[:, None, None])
    return np.asarray(waves.astype(np.complex64).reshape(len(x), -1).view(np.float32))


def _expand(maps: Floats) -> Floats:
    """Harmonic k of every row is multiplied by exp(-i k a) when the shape turns by a."""
    flat = maps.reshape(-1, _GRID * _GRID) @ _basis()
    ink, plus, cross = flat.view(np.complex64).reshape(-1, 3, _RINGS, _HARMONICS + 2).swapaxes(0, 1)
    # Stroke direction turns twice as fast as the shape, which shifts its harmonics by two.
    along, against = plus + 1j * cross, plus - 1j * cross
    backward = np.concatenate([along[..., 2:0:-1].conj(), against[..., : _HARMONICS - 2]], axis=2)
    backward[..., 0] = 0  # `along` has it already
    ink = ink[..., :_HARMONICS].copy()
    ink[..., 0] *= 0.25  # every character has much the same ink in each ring
    rows = np.concatenate([ink, along[..., 2:], backward], axis=1).swapaxes(1, 2)
    harmonics = np.zeros((len(rows), 2, _HARMONICS, _ROWS), np.float32)
    harmonics[:, 0, :, : 3 * _RINGS], harmonics[:, 1, :, : 3 * _RINGS] = rows.real, rows.imag
    lengths = np.sqrt(np.einsum("nprh,nprh->n", harmonics, harmonics))
    return np.asarray(harmonics / (lengths[:, None, None, None] + np.float32(1e-9)), np.float32)


@kernel
def _moments(ink: Floats, frame: Floats) -> None:
    """The centre of the ink and the square root of its covariance."""
    total = sx = sy = sxx = sxy = syy = 1e-9
    for y in range(ink.shape[0]):
        mass = first = second = np.float32(0)
        for x in range(ink.shape[1]):
            moment = ink[y, x] * np.float32(x)
            mass, first, second = mass + ink[y, x], first + moment, second + moment * np.float32(x)
        total, sx, sy = total + float(mass), sx + float(first), sy + float(mass) * y
        sxx, sxy, syy = sxx + float(second), sxy + float(first) * y, syy + float(mass) * y * y
    cx, cy = sx / total, sy / total
    xx, xy, yy = sxx / total - cx * cx, sxy / total - cx * cy, syy / total - cy * cy
    floor = 0.01 * (xx + yy) + 0.05  # or a bar's thickness, which says little, would rule
    xx, yy = xx + floor, yy + floor
    root = (xx * yy - xy * xy) ** 0.5
    norm = (xx + yy + 2 * root) ** 0.5
    frame[0, 0], frame[0, 1], frame[0, 2] = (xx + root) / norm, xy / norm, cx + 0.5
    frame[1, 0], frame[1, 1], frame[1, 2] = xy / norm, (yy + root) / norm, cy + 0.5


@kernel
def _normalise(ink: Floats, maps: Floats, frame: Floats) -> None:
    """Draw ink on the disc, with its gradients' doubled angles. It has a `BORDER`."""
    _moments(ink, frame)
    disc, warp = maps[0], np.empty((2, 3), np.float32)
    for row in range(2):
        for column in range(3):
            warp[row, column] = frame[row, column] * (2 * _RADIUS / _GRID if column < 2 else 1)
        frame[row, 2] -= BORDER
    resample(ink, warp, disc)
    half, fifth = np.float32(0.5), np.float32(0.2)
    for row in range(1, _GRID - 1):
        above, here, below = disc[row - 1], disc[row], disc[row + 1]
        plus, cross = maps[1, row, 1:], maps[2, row, 1:]
        for x in range(_GRID - 2):
            falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
            dx = half * (here[x + 2] - here[x]) + fifth * (falling + rising)
            dy = half * (below[x + 1] - above[x + 1]) + fifth * (falling - rising)
            weight = np.float32(0.8) / np.sqrt(dx * dx + dy * dy + np.float32(1e-6))
            plus[x] = (dx * dx - dy * dy) * weight
            cross[x] = (dx + dx) * dy * weight


@kernel
def _sharpen(ink: Floats) -> None:
    """The strokes of a small character blur together, as those of the templates do not."""
    blurred = ink.copy()
    smooth(blurred, 0.3)
    for y in range(1, ink.shape[0] - 1):
        for x in range(1, ink.shape[1] - 1):
            ink[y, x] = max(ink[y, x] + 2 * (ink[y, x] - blurred[y, x]), 0)


@kernel
def _draw_groups(
    groups: Records, pieces: Records, points: Indices, maps: Floats, frames: Floats
) -> None:
    for index in range(len(groups)):
        group = groups[index]
        left, top = int(-group.extent[4]) - 1, int(-group.extent[5]) - 1
        width, height = int(group.extent[0]) + 2 - left, int(group.extent[1]) + 2 - top
        shift = 0  # large groups are binned, because sampling them would alias
        while max(width, height) >> shift > _CANVAS:
            shift += 1
        ink = np.zeros(((height >> shift) + 2 * BORDER, (width >> shift) + 2 * BORDER), np.float32)
        for member in group.members[: group.count]:
            for at in range(pieces[member].start, pieces[member].stop):
                x, y = points[at, 0] - left, points[at, 1] - top
                if 0 <= x < width and 0 <= y < height:
                    ink[(y >> shift) + BORDER, (x >> shift) + BORDER] += max(points[at, 2] - 40, 0)
        if max(width, height) < _SMALL and group.blur > 0.6:
            _sharpen(ink)
        frame = frames[index]
        _normalise(ink, maps[index], frame)
        for column in range(3):
            frame[0, column] = frame[0, column] * (1 << shift) + (left if column == 2 else 0)
            frame[1, column] = frame[1, column] * (1 << shift) + (top if column == 2 else 0)


@kernel
def _shortlist(likeness: Floats, queries: Floats, templates: Floats, shortlist: Indices) -> None:
    """The most alike templates, by insertion, among those that a slant could make as long."""
    count = shortlist.shape[1]
    best = np.empty(count, np.float32)
    for query in range(len(queries)):
        for slot in range(count):
            best[slot] = -1e9
        rows, least = shortlist[query], best[0]
        for start in range(0, len(templates), 32):
            block, better = likeness[query, start : start + 32], 0
            for at in range(len(block)):  # vectorised, and most blocks end here
                better += block[at] > least
            for at in range(len(block) if better else 0):
                if block[at] <= least:
                    continue
                excess = abs(queries[query] - templates[start + at]) - _FREE_STRETCH
                score, slot = block[at] - 0.3 * max(excess, 0), count - 1
                if score > least:
                    while slot and best[slot - 1] < score:
                        best[slot], rows[slot] = best[slot - 1], rows[slot - 1]
                        slot -= 1
                    best[slot], rows[slot] = score, start + at
                    least = best[count - 1]


@kernel
def _multiply(queries: Floats, templates: Floats, shortlist: Indices, products: Floats) -> None:
    """The harmonics of each pair's correlation over all turns."""
    for query in range(len(shortlist)):
        for slot in range(shortlist.shape[1]):
            other = np.uint32(shortlist[query, slot])
            for order in range(_HARMONICS):
                cosine = sine = np.float32(0)
                for row in range(queries.shape[3]):
                    a, b = queries[query, 0, order, row], queries[query, 1, order, row]
                    c, d = templates[other, 0, order, row], templates[other, 1, order, row]
                    cosine, sine = cosine + (a * c + b * d), sine + (a * d - b * c)
                products[query, slot, 0, order], products[query, slot, 1, order] = cosine, sine


@kernel
def _pose(query: Floats, template: Floats, turn: float, pose: Floats) -> float:
    """Fill in the pose of a turn, and say what its stretch costs."""
    cosine, sine = np.cos(turn), np.sin(turn)
    determinant = template[0, 0] * template[1, 1] - template[0, 1] * template[1, 0]
    for row in range(2):
        a = (query[row, 0] * cosine + query[row, 1] * sine) / determinant
        b = (query[row, 1] * cosine - query[row, 0] * sine) / determinant
        pose[row, 0] = a * template[1, 1] - b * template[1, 0]
        pose[row, 1] = b * template[0, 0] - a * template[0, 1]
        pose[row, 2] = query[row, 2] - pose[row, 0] * template[0, 2] - pose[row, 1] * template[1, 2]
    similar = ((pose[0, 0] + pose[1, 1]) ** 2 + (pose[1, 0] - pose[0, 1]) ** 2) ** 0.5
    sheared = ((pose[0, 0] - pose[1, 1]) ** 2 + (pose[1, 0] + pose[0, 1]) ** 2) ** 0.5
    stretch = np.log((similar + sheared) / (similar - sheared))
    return float(0.05 * stretch + 0.5 * max(stretch - _FREE_STRETCH, 0))


@kernel
def _best_turns(
    curves: Floats,
    shortlist: Indices,
    queries: Floats,
    templates: Floats,
    scores: Floats,
    poses: Floats,
) -> None:
    """The two best peaks of each correlation that is near the query's best."""
    count = shortlist.shape[1]
    for query in range(len(shortlist)):
        least = 0.3
        for slot in range(count):
            curve, template = curves[query * count + slot], templates[shortlist[query, slot]]
            for at in range(_ANGLES):
                if curve[at] < least:
                    continue
                before, here, after = curve[at - 1], curve[at], curve[(at + 1) % _ANGLES]
                if here <= before or here < after:
                    continue
                turn = (at + 0.5 * (before - after) / (before - 2 * here + after)) / _ANGLES
                weaker = 2 * slot + (scores[query, 2 * slot + 1] < scores[query, 2 * slot])
                if here > scores[query, weaker]:
                    pose = poses[query, weaker]
                    cost = _pose(queries[query], template, 2 * np.pi * turn, pose)
                    scores[query, weaker] = here - cost
                    least = max(least, here - cost - 0.15)
