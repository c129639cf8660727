"""Box each candidate along the axes of the characters around it, or else upright."""

import numpy as np

from glyphparts.glyph import Floats, Indices
from glyphparts.spotting.evidence import exactness_of
from glyphparts.spotting.groups import Groups
from glyphparts.spotting.guesses import (
    Guesses,
    axes_of,
    guesses_about,
    middles_of,
    near_pairs,
    set_quads,
    sizes_of,
    unlisted,
)
from glyphparts.spotting.propose import inkiness_of, odds_of
from glyphparts.spotting.sampling import Records, kernel
from glyphparts.spotting.settled import Settled

_UPRIGHT_WEIGHT = 0.6  # that of about one sure neighbour


def axes_around(groups: Groups, chosen: Guesses) -> Floats:
    """(G, 2, 2) the directions right and down, by a vote of near characters of a like size."""
    sizes = groups.sizes
    one, other = near_pairs(groups.middles, 3 * sizes, middles_of(chosen))
    ratio = sizes_of(chosen)[other] / sizes[one]
    weights = (ratio > 0.15) * (ratio < 2) * np.clip(chosen["score"][other] / 6, 0, 1)
    votes = np.zeros((len(sizes), 2, 2), np.float32)
    np.add.at(votes, one, weights[:, None, None] * axes_of(chosen)[other])
    lengths = np.linalg.norm(votes, axis=2, keepdims=True)
    total = np.bincount(one, weights, len(sizes))
    agreed = lengths.min(axis=(1, 2), initial=np.inf) > np.maximum(0.85 * total, _UPRIGHT_WEIGHT)
    axes = np.where(agreed[:, None, None], votes / np.maximum(lengths, 1e-6), np.eye(2))
    return np.asarray(axes, np.float32)


def unexplained(groups: Groups, chosen: Guesses, settled: Settled) -> Groups:
    """The groups that look like print, and that no template has fitted well."""
    groups = groups[
        (inkiness_of(groups.records) > -0.1)
        & (odds_of(groups.records) > 0.8)
        & (settled.size_at(groups.middles) == 0)
    ]
    good = chosen[(exactness_of(chosen) > 1.9) & (chosen["score"] > 2) & (chosen["judged"] > 0.2)]
    sizes = sizes_of(good)
    one, other = near_pairs(middles_of(good), 0.5 * sizes, groups.middles)
    within = other[groups.sizes[other] < 1.08 * sizes[one]]
    return groups[unlisted(within, len(groups.records))]


def views_of(groups: Groups, axes: Floats) -> Guesses:
    """For each group, a guess without a template: its ink's box along the axes."""
    bounds = np.empty((len(axes), 2, 2), np.float32)
    _bound(groups.records, groups.pieces.records, groups.pieces.points, np.linalg.inv(axes), bounds)
    (left, top), (right, bottom) = bounds.transpose(1, 2, 0)
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    views = guesses_about(groups.records, groups.scale)
    views["spanned"] = True
    set_quads(views, corners.transpose(2, 0, 1) @ axes * groups.scale)
    return views


def squares_around(groups: Groups) -> Guesses:
    """For each group, a guess without a template: an upright square around it."""
    views = guesses_about(groups.records, groups.scale)
    views["pose"][:, :, :2] = groups.sizes[:, None, None] * np.eye(2)
    views["pose"][:, :, 2] = groups.middles - groups.sizes[:, None] / 2
    return views


@kernel
def _bound(
    groups: Records, pieces: Records, points: Indices, inverses: Floats, bounds: Floats
) -> None:
    """The least and the greatest coordinates of each group's ink, along its axes."""
    for index in range(len(groups)):
        for axis in range(2):
            across, down = inverses[index, 0, axis], inverses[index, 1, axis]
            low, high = 1e9, -1e9
            for member in groups[index].members[: groups[index].count]:
                for at in range(pieces[member].start, pieces[member].stop):
                    along = (points[at, 0] + 0.5) * across + (points[at, 1] + 0.5) * down
                    if points[at, 2] > 90:
                        reach = points[at, 2] / 255 - 0.5
                        low, high = min(low, along - reach), max(high, along + reach)
            bounds[index, 0, axis], bounds[index, 1, axis] = low, max(high, low + 1)
