"""Propose characters from the stable regions of one pyramid level."""

import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.spotting.groups import Groups, centres_of, extents_of, group_pieces, spans_of
from glyphparts.spotting.guesses import GUESS, INK_FIELDS, Guesses, set_templates
from glyphparts.spotting.pieces import Records, find_pieces
from glyphparts.spotting.settled import Settled
from glyphparts.spotting.shapes import ShapeIndex, shapes_of_groups
from glyphparts.spotting.templates import Templates

_RIVALS = 4
_BATCH = 256  # keeps the search's arrays in the processor's cache


def inkiness_of(records: Records) -> Floats:
    """Above 0 for most print, and below 0 for most of what else is stable in a photograph."""
    return np.asarray(
        np.log(records["contrast"] / 60)
        + 4 * (records["sharpness"] - 0.88)
        - 0.7 * (records["blur"] - 0.8)
    )


def find_candidates(image: Pixels, scale: int, settled: Settled) -> Groups:
    pieces = find_pieces(image, lambda points: settled.size_at(points * scale) < 90 * scale)
    extents = extents_of(pieces)
    spans = spans_of(extents)
    anchors = (spans >= 7) & (spans < 110) & (inkiness_of(pieces.records) > -0.4)
    groups = group_pieces(pieces, extents, anchors).records
    spans = spans_of(groups["extent"])
    # Within a settled character, only a group that might be the same one with more is new.
    seeds = pieces.points[pieces.records["start"][groups["members"][:, 0]], :2]
    known = settled.size_at(seeds * scale) / scale
    under = settled.size_at(centres_of(groups["extent"]) * scale) / scale
    fresh = (known == 0) | ((spans > 0.9 * known) & (under == known))
    return Groups(pieces, groups[(spans >= 12) & fresh])


def look_up(groups: Groups, scale: int, index: ShapeIndex, templates: Templates) -> Guesses:
    batches = [
        _look_up(Groups(groups.pieces, groups.records[at : at + _BATCH]), at, index, templates)
        for at in range(0, len(groups.records), _BATCH)
    ]
    guesses = np.concatenate([np.zeros(0, GUESS), *batches])
    guesses["pose"] *= scale
    guesses["scale"] = scale
    return guesses


def _look_up(groups: Groups, first: int, index: ShapeIndex, templates: Templates) -> Guesses:
    matches = index.search(shapes_of_groups(groups))
    order = np.argsort(-matches.scores, axis=1)[:, :_RIVALS]
    scores = np.take_along_axis(matches.scores, order, axis=1)
    group, rank = np.nonzero((scores > 0.55) & (scores > scores[:, :1] - 0.08))
    column = order[group, rank]
    guesses = np.zeros(len(group), GUESS)
    set_templates(guesses, matches.templates[group, column], templates)
    for name in INK_FIELDS:
        guesses[name] = groups.records[name][group]
    guesses["candidate"] = first + group
    guesses["pose"] = matches.poses[group, column]
    guesses["likeness"] = scores[group, rank]
    return guesses
