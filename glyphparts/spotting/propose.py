"""Propose characters from the stable regions of each pyramid level."""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.spotting.evidence import FEW_STYLES
from glyphparts.spotting.fine_detail import find_blobs
from glyphparts.spotting.groups import (
    MOST_PIECES,
    Groups,
    extents_of,
    group_pieces,
    singles_of,
    spans_of,
)
from glyphparts.spotting.guesses import (
    Guesses,
    best_of_each,
    guesses_about,
    joined,
    near_pairs,
    same_colour,
    set_templates,
    unlisted,
)
from glyphparts.spotting.pieces import Pieces, find_pieces
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.sampling import Records
from glyphparts.spotting.seeds import find_seeds, stand_out
from glyphparts.spotting.settled import Settled
from glyphparts.spotting.shapes import BATCH, ShapeIndex, shapes_of_groups
from glyphparts.spotting.types import OpenPlaces
from glyphparts.words.templates import Templates

_MODEST_IMAGE = 3e6  # pixels
_LARGEST = 120  # pixels of the level; a coarser one has larger characters
# How far below the best score each further match may be. A cipher has many turned twins.
_WHOLE_MARGINS = np.array([0.06, 0.06, 0.06, 0.05, 0.015, 0.01, 0.01, 0.01], np.float32)
_PART_MARGINS = np.full(6, 0.06, np.float32)


def inkiness_of(records: Records) -> Floats:
    """Above 0 for most print, and below 0 for most of what else is stable in a photograph."""
    return np.asarray(
        np.log(records["contrast"] / 60)
        + 4 * (records["sharpness"] - 0.88)
        - 0.7 * (records["blur"] - 0.8)
    )


def odds_of(groups: Records) -> Floats:
    """Above 0 for nearly all groups that are characters, and for about half of the others."""
    length = groups["area"] / groups["stroke"] / spans_of(groups["extent"])
    bar = np.minimum(groups["area"] / groups["stroke"] ** 2, 9)  # an l is long, a blob is not
    return np.asarray(
        1.55 * np.log(groups["contrast"] / 60)
        + 3.5 * (groups["sharpness"] - 0.88)
        + 1.7 * (groups["flatness"] - 0.5)
        + 3.2 * np.log(np.clip(length, 0.9, 4))
        + 0.15 * (bar - 9)
        - 2.1 * np.log(groups["count"])
        - 0.1
    )


def _least_size(records: Records, scale: int) -> Floats:
    """In pixels of the level. A pixel font can be read at any size, as it has no blur."""
    crisp = (records["blur"] < 0.1) & (records["sharpness"] > 0.97) & (scale == 1)
    return np.where(crisp, np.float32(4), np.float32(10 if scale > 1 else 8))


def find_candidates(
    pyramid: Pyramid, settled: Settled, is_open: OpenPlaces | None, min_size: float
) -> Iterator[Groups]:
    """Level by level, each time heeding what has been settled since the last."""
    excess = np.log2(pyramid.levels[0].size / 3 / _MODEST_IMAGE)
    for depth in pyramid.search_order():
        image, scale = pyramid.levels[depth], 1 << depth
        if min_size > 64 * scale and depth + 1 < len(pyramid.levels):
            continue
        seeds = find_seeds(image)
        seeds = seeds[settled.size_at(seeds[:, :2] * scale) < 90 * scale]
        seeds = seeds[is_open(seeds[:, :2], depth)] if is_open else seeds
        if not len(seeds):
            continue
        # A large photograph has more texture, which costs the most on its finest levels.
        strictness = float(np.clip(excess - depth, 0, 2))
        pieces = find_pieces(image, seeds[stand_out(seeds, image.shape[1], strictness)], strictness)
        yield _open_groups(pieces, scale, 0.4 * np.clip(excess, 0, 2) + 0.2 * strictness, settled)
        if depth == 0:
            blobs = find_blobs(image, settled)
            yield Groups(blobs, singles_of(blobs), scale)


def _open_groups(pieces: Pieces, scale: int, least_odds: float, settled: Settled) -> Groups:
    extents = extents_of(pieces)
    anchors = spans_of(extents) >= 0.7 * _least_size(pieces.records, scale)
    anchors &= inkiness_of(pieces.records) > -0.4
    groups = Groups(pieces, group_pieces(pieces, extents, anchors), scale)
    groups = groups[odds_of(groups.records) > least_odds]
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
    """Drop the groups that are the same ink as one that another level has recognised."""
    one, other = near_pairs(groups.middles, 0.1 * groups.sizes, known.middles)
    own, theirs = groups.records[one], known.records[other]
    shift = np.abs((own["extent"] + 0.5) * groups.scale - (theirs["extent"] + 0.5) * known.scale)
    same = (shift.max(axis=1, initial=0) < 1.25 * max(groups.scale, known.scale)) & same_colour(
        own, theirs
    )
    return groups[unlisted(one[same], len(groups.records))]


class Proposer:
    """Looks groups up among whole templates, and single pieces among the templates' pieces."""

    def __init__(self, templates: Templates, rows: Indices) -> None:
        self._templates, self._rows = templates, rows

    def wholes(self, groups: Groups) -> Guesses:
        guesses = self._look_up(groups, self._wholes, _WHOLE_MARGINS, 0.55)
        guesses["spanned"][best_of_each(guesses, guesses["likeness"])] = True
        return guesses

    def parts(self, groups: Groups) -> Guesses:
        """A piece is a local feature: it gives the pose of the rest, which may be in any state."""
        return (
            self._look_up(groups, self._parts, _PART_MARGINS, 0.83)
            if len(groups.records)
            else joined([])
        )

    @cached_property
    def _wholes(self) -> ShapeIndex:
        return ShapeIndex([self._templates.ink(row) for row in self._rows], self._rows)

    @cached_property
    def _parts(self) -> ShapeIndex:
        styles = np.bincount(self._templates.classes)[self._templates.classes[self._rows]]
        parts = [
            (row, part)
            for row in self._rows[styles <= FEW_STYLES].tolist()
            for part in _main_parts(self._templates.ink(row))
        ]
        return ShapeIndex(
            [part for _, part in parts], np.array([row for row, _ in parts], np.int32)
        )

    def _look_up(self, groups: Groups, index: ShapeIndex, margins: Floats, least: float) -> Guesses:
        groups = groups[groups.sizes < _LARGEST * groups.scale]
        return joined(
            _best_matches(groups[at : at + BATCH], index, margins, least, self._templates)
            for at in range(0, len(groups.records) if len(index) else 0, BATCH)
        )


def _main_parts(ink: Pixels) -> list[Pixels]:
    count, labels = cv2.connectedComponents((ink > 110).view(np.uint8))
    if count < 3:
        return []
    areas = np.bincount(labels.ravel().astype(np.intp))[1:]
    main = 1 + np.flatnonzero(areas > 0.24 * areas.sum())
    masks = (cv2.dilate((labels == label).view(np.uint8), np.ones((3, 3))) for label in main)
    return [np.asarray(mask * ink, np.uint8) for mask in masks]


def _best_matches(
    groups: Groups, index: ShapeIndex, margins: Floats, least: float, templates: Templates
) -> Guesses:
    matches = index.search(shapes_of_groups(groups))
    order = np.argsort(-matches.scores, axis=1)[:, : len(margins)]
    scores = np.take_along_axis(matches.scores, order, axis=1)
    group, rank = np.nonzero(
        (scores > least) & (scores > scores[:, :1] - margins[: order.shape[1]])
    )
    column = order[group, rank]
    guesses = guesses_about(groups.records[group], groups.scale)
    set_templates(guesses, matches.templates[group, column], templates)
    guesses["pose"] = matches.poses[group, column] * groups.scale
    first = groups.pieces.records["start"][groups.records["members"][group, 0]]
    guesses["seed"] = (groups.pieces.points[first, :2] + 0.5) * groups.scale
    guesses["likeness"] = scores[group, rank]
    return guesses
