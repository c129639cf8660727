"""Link neighbouring characters into chains, whichever way up they turn out to be."""

import heapq
from dataclasses import dataclass
from itertools import count, groupby

import cv2
import numpy as np

from glyphparts.spotting.lines.metrics import Flags, Reals, Rows
from glyphparts.spotting.lines.quads import clockwise, dot, length, unit

# Lengths are in bodies.
_NEIGHBOURS = 16
_MAX_GAP = 2.3  # between the ink of two words
_MAX_COLUMN_STEP = 3.6  # between the centres of a column, across a space
_MAX_COLUMN_GAP = 1.3  # the usual gap of a column; beyond it, its characters are lone ones
_MAX_SIZE_RATIO = 1.7  # a capital that was read as its small letter is 1.4 times too large
_MIN_COSINE = np.cos(np.radians(32))
_LOOSE = 0.5  # beyond a path's usual gap

Path = list[tuple[int, float]]  # each member's forward port, and the gap after it


@dataclass(frozen=True, slots=True, eq=False)
class Shapes:
    """N characters, each by its likeliest reading."""

    centres: Reals  # (N, 2)
    lifts: Reals  # (N, 2) from the centre to the mid-line of its text
    edges: Reals  # (N, 2, 2)
    bodies: Reals  # (N,) the size of its text, in pixels
    is_mark: Flags  # (N,)
    column_cost: Reals  # (N,) how unusual it is in a column, as a gap


@dataclass(frozen=True, slots=True, eq=False)
class Chain:
    members: Rows  # (M,) in order, from either end
    tangents: Reals  # (M, 2) unit vectors along the chain


def find_chains(shapes: Shapes) -> list[Chain]:
    """Every character in exactly one chain.

    A character has two axes, and each may join a path. Where paths cross, as in a paragraph, the
    more tightly set one takes the character.
    """
    queue: list[tuple[float, int, Path]] = []
    order = count()

    def offer(path: Path) -> None:
        if len(path) > 1 and (cost := _path_cost(path, shapes)) < np.inf:
            heapq.heappush(queue, (cost, next(order), path))

    for path in _paths(*_links(shapes)):
        offer(path)
    accepted: list[Path] = []
    owners: dict[int, int] = {}
    loose: set[int] = set()
    while queue:
        path = heapq.heappop(queue)[2]
        members = [port // 4 for port, _ in path]
        taken = owners.keys() & members
        # A line may have reached across a wide gap for one character of a column.
        if taken and not (taken <= loose and 3 * len(taken) <= len(path)):
            for gone, run in groupby(path, lambda step: step[0] // 4 in owners):
                offer([] if gone else list(run))
        elif len(set(members)) == len(members):
            owners.update(dict.fromkeys(members, len(accepted)))
            loose -= taken
            ends = ((members[0], path[0][1]), (members[-1], path[-2][1]))
            loose.update(member for member, gap in ends if gap > _usual_gap(path) + _LOOSE)
            accepted.append(path)
    kept = [[p for p, _ in path if owners[p // 4] == n] for n, path in enumerate(accepted)]
    kept += [[4 * each] for each in range(len(shapes.centres)) if each not in owners]
    axes = unit(shapes.edges).reshape(-1, 2)
    return [
        Chain(ports // 4, axes[ports // 2] * np.where(ports % 2, -1, 1)[:, None])
        for ports in map(np.array, filter(None, kept))
    ]


def nearest_neighbours(points: Reals, wanted: int) -> Rows:
    """(N, K) the nearest points of each, itself included, from a k-d tree."""
    data = points.astype(np.float32)
    tree = cv2.flann.Index(data, {"algorithm": 4})
    found, _ = tree.knnSearch(data, min(wanted, len(data)), params={"checks": -1})
    return np.asarray(found, np.intp)


def _links(shapes: Shapes) -> tuple[Rows, Rows, Reals]:
    """Pairs of ports that might join, and the gaps between them, likeliest first.

    Port 4 i + 2 axis + back is one side of character i.
    """
    if len(shapes.centres) < 2:
        return np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    near = nearest_neighbours(shapes.centres, _NEIGHBOURS)
    i, j = np.repeat(np.arange(len(near)), near.shape[1]), near.ravel()
    ratio = shapes.bodies[i] / shapes.bodies[j]
    alike = (i != j) & (np.abs(np.log(ratio)) < np.log(_MAX_SIZE_RATIO))
    i, j, axis = np.tile(i[alike], 2), np.tile(j[alike], 2), np.repeat([0, 1], alike.sum())

    directions, extents = unit(shapes.edges), length(shapes.edges)
    offset = shapes.centres[j] - shapes.centres[i]
    back = dot(offset, directions[i, axis]) < 0
    ahead = directions[i, axis] * np.where(back, -1, 1)[:, None]
    cosines = dot(directions[j], ahead[:, None])
    other_axis = np.abs(cosines).argmax(axis=1)
    cosine = cosines[np.arange(len(j)), other_axis]
    tangent = unit(ahead + directions[j, other_axis] * np.sign(cosine)[:, None])

    body = np.maximum(shapes.bodies[i], shapes.bodies[j])
    along = dot(offset, tangent) / body
    across = np.abs(dot(offset + shapes.lifts[j] - shapes.lifts[i], clockwise(tangent))) / body
    gap = along - (extents[i, axis] + extents[j, other_axis]) / 2 / body
    marks = shapes.is_mark[i].astype(int) + shapes.is_mark[j]
    good = (np.abs(cosine) > _MIN_COSINE) & (along > 0.08)
    good &= np.where(axis == 0, gap < _MAX_GAP, along < _MAX_COLUMN_STEP)
    good &= across < 0.38 + 0.1 * marks + 0.06 * along
    good &= gap > -0.35
    ranked = np.flatnonzero(good)[np.argsort((along + 0.5 * across)[good])]
    ports, others = 4 * i + 2 * axis + back, 4 * j + 2 * other_axis + (cosine > 0)
    return ports[ranked], others[ranked], gap[ranked]


def _paths(ports: Rows, others: Rows, gaps: Reals) -> list[Path]:
    """Take links greedily."""
    joined: dict[int, tuple[int, float]] = {}
    far_end: dict[int, int] = {}  # of the path that an open port ends; it keeps a ring open
    for port, other, gap in zip(ports.tolist(), others.tolist(), gaps.tolist(), strict=True):
        first, last = far_end.get(port, port ^ 1), far_end.get(other, other ^ 1)
        if port not in joined and other not in joined and first != other:
            joined[port], joined[other] = (other, gap), (port, gap)
            far_end[first], far_end[last] = last, first
    paths = []
    for start, end in far_end.items():
        if start < end and start not in joined:
            path, port = [], start ^ 1
            while port in joined:
                path.append((port, joined[port][1]))
                port = joined[port][0] ^ 1
            paths.append([*path, (port, 0.0)])
    return paths


def _usual_gap(path: Path) -> float:
    gaps = sorted(gap for _, gap in path[:-1])
    return max(gaps[(len(gaps) - 1) // 3], 0.1)


def _path_cost(path: Path, shapes: Shapes) -> float:
    """Its usual gap, and more for a short path or a column."""
    usual = _usual_gap(path)
    bodies = sum(not shapes.is_mark[port // 4] for port, _ in path)
    cost = usual + 0.5 / max(bodies, 0.5)
    in_column = [port // 4 for port, _ in path if port & 2]
    if 2 * len(in_column) <= len(path):
        return cost
    return cost + float(shapes.column_cost[in_column].mean()) if usual < _MAX_COLUMN_GAP else np.inf
