"""Propose characters from the stable regions of one pyramid level."""

import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.spotting.groups import MOST_PIECES, Groups, extents_of, group_pieces, spans_of
from glyphparts.spotting.guesses import (
    Guesses,
    guesses_about,
    joined,
    near_pairs,
    same_colour,
    set_templates,
    unlisted,
)
from glyphparts.spotting.pieces import Records, find_pieces
from glyphparts.spotting.settled import Settled
from glyphparts.spotting.shapes import ShapeIndex, shapes_of_groups
from glyphparts.spotting.templates import Templates

_RIVALS = 4
_LARGEST = 120  # pixels of the level; a coarser one has larger characters
_BATCH = 256  # keeps the search's arrays in the processor's cache


def inkiness_of(records: Records) -> Floats:
    """Above 0 for most print, and below 0 for most of what else is stable in a photograph."""
    return np.asarray(
        np.log(records["contrast"] / 60)
        + 4 * (records["sharpness"] - 0.88)
        - 0.7 * (records["blur"] - 0.8)
    )


def _least_size(records: Records, scale: int) -> Floats:
    """In pixels of the level. A pixel font can be read at any size, as it has no blur."""
    crisp = (records["blur"] < 0.1) & (records["sharpness"] > 0.97) & (scale == 1)
    return np.where(crisp, np.float32(4), np.float32(10 if scale > 1 else 8))


def find_candidates(image: Pixels, scale: int, settled: Settled) -> Groups:
    pieces = find_pieces(image, lambda points: settled.size_at(points * scale) < 90 * scale)
    extents = extents_of(pieces)
    anchors = spans_of(extents) >= 0.7 * _least_size(pieces.records, scale)
    anchors &= inkiness_of(pieces.records) > -0.4
    groups = Groups(pieces, group_pieces(pieces, extents, anchors), scale)
    groups = groups[groups.sizes >= _least_size(groups.records, scale) * scale]
    # A group that is mostly settled is new only if it may be the same character with more.
    known = settled.size_at(pieces.points[pieces.records["start"], :2] * scale)
    members = groups.records["members"]
    present = np.arange(MOST_PIECES) < groups.records["count"][:, None]
    open_area = (pieces.records["area"][members] * (present & (known[members] == 0))).sum(axis=1)
    largest = (known[members] * present).max(axis=1, initial=0)
    grown = (groups.sizes > 0.9 * largest) & (groups.sizes < 1.5 * largest) & (open_area > 0)
    return groups[grown | (open_area > 0.25 * groups.records["area"])]


def without_repeats(groups: Groups, known: Groups) -> Groups:
    """Drop the groups that are the same ink as one that a coarser level has recognised."""
    one, other = near_pairs(groups.middles, 0.1 * groups.sizes, known.middles)
    own, theirs = groups.records[one], known.records[other]
    shift = np.abs((own["extent"] + 0.5) * groups.scale - (theirs["extent"] + 0.5) * known.scale)
    same = (shift.max(axis=1, initial=0) < 2.5 * groups.scale) & same_colour(own, theirs)
    return groups[unlisted(one[same], len(groups.records))]


def look_up(groups: Groups, index: ShapeIndex, templates: Templates) -> Guesses:
    """The few templates and poses that are most like each group."""
    groups = groups[groups.sizes < _LARGEST * groups.scale]
    starts = range(0, len(groups.records), _BATCH)
    return joined(_look_up(groups[at : at + _BATCH], index, templates) for at in starts)


def _look_up(groups: Groups, index: ShapeIndex, templates: Templates) -> Guesses:
    matches = index.search(shapes_of_groups(groups))
    order = np.argsort(-matches.scores, axis=1)[:, :_RIVALS]
    scores = np.take_along_axis(matches.scores, order, axis=1)
    group, rank = np.nonzero((scores > 0.55) & (scores > scores[:, :1] - 0.06))
    column = order[group, rank]
    guesses = guesses_about(groups.records[group], groups.scale)
    set_templates(guesses, matches.templates[group, column], templates)
    guesses["pose"] = matches.poses[group, column] * groups.scale
    guesses["likeness"] = scores[group, rank]
    return guesses
