"""Part a line's ink into runs of pieces that each match a template."""

from dataclasses import dataclass

import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.spotting.lines.fitting import FittedLine
from glyphparts.spotting.lines.matching import BLURS, Matcher, Matches
from glyphparts.spotting.lines.metrics import Flags, Metrics, Reals, Rows
from glyphparts.spotting.lines.quads import dot, unit
from glyphparts.spotting.lines.strip import (
    BODY,
    HALF_HEIGHT,
    Piece,
    Strip,
    find_pieces,
    ink_of,
    straighten,
)

TAUGHT = 0.035  # the usual mismatch of a line in a taught font is below this

_MARK, _LETTER = 0.12, 0.07  # the most that a new mark, or an untaught letter, may mismatch
_MAX_PIECES = 6
_SAMPLE = 4


@dataclass(frozen=True, slots=True, eq=False)
class Ink:
    """A line's P pieces of ink, among its N known characters."""

    strip: Strip
    boxes: Reals  # (N, 4) left, top, right and bottom
    templates: list[Rows]  # (N,) those of each character's plausible readings
    pieces: list[Piece]
    owners: Rows  # (P,) the character that a piece lies in, or -1
    masses: Reals  # (P,)

    def pieces_of(self, owner: int) -> list[Piece]:
        return [self.pieces[each] for each in np.flatnonzero(self.owners == owner)]


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    pieces: slice
    matches: Matches


@dataclass(frozen=True, slots=True)
class Likeness:
    """How a line compares with the templates."""

    blur: float
    usual: float  # the mismatch of its known characters

    @property
    def is_taught(self) -> bool:
        return self.usual < TAUGHT


def find_ink(image: Pixels, line: FittedLine, matcher: Matcher, metrics: Metrics) -> Ink | None:
    choices, chosen = line.choices, line.choices.best(line.costs)
    bodies = np.flatnonzero(~metrics.is_mark[line.rows[chosen]])
    strip = straighten(image, line.track) if len(bodies) else None
    if strip is None:
        return None
    origins, bases = line.track.frames(line.places)
    quads = np.array([choices.readings[each].quad for each in chosen])
    corners = (quads - origins[:, None]) @ np.linalg.inv(bases) * BODY
    corners = corners[..., :: -1 if line.track.vertical else 1] + (0, HALF_HEIGHT)
    corners[..., 0] += strip.column_at(line.places)[:, None]
    boxes = np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)
    templates = np.array([each.template for each in choices.readings])
    glyphs = [matcher.glyph(each) for each in templates[chosen[bodies]]]
    pieces = find_pieces(ink_of(strip, boxes[bodies], glyphs), boxes, matcher.band)
    if not pieces:
        return None
    centroids = np.array([each.centroid for each in pieces])[:, None]
    outside = np.maximum(boxes[:, :2] - centroids, centroids - boxes[:, 2:]).max(axis=2)
    owners = np.where(outside.min(axis=1) < 0.5, outside.argmin(axis=1), -1)
    plausible = line.costs < line.costs[chosen][choices.owners] + 4
    if line.track.vertical:  # no upright template can judge what lies on its side
        rights = unit(choices.edges[chosen, 0])
        lying = choices.lies_down[chosen] & (np.abs(dot(rights, unit(bases[:, 1]))) > 0.7)
        kept = np.flatnonzero((owners < 0) | ~lying[owners])
        pieces, owners = [pieces[each] for each in kept], owners[kept]
    own = [np.unique(templates[plausible & (choices.owners == k)]) for k in range(len(chosen))]
    return Ink(strip, boxes, own, pieces, owners, np.array([each.mass for each in pieces]))


def measure_likeness(ink: Ink, matcher: Matcher) -> Likeness:
    """From a few of the known characters, at the blur that suits them best."""
    inked = np.unique(ink.owners[ink.owners >= 0])
    if not len(inked):
        return Likeness(BLURS[0], 1.0)
    sample = inked[np.unique(np.linspace(0, len(inked) - 1, _SAMPLE).round().astype(int))]
    blots = [(matcher.look_at(ink.pieces_of(each)), ink.templates[each]) for each in sample]

    def likeness(blur: float) -> Likeness:
        least = sorted(matcher.compare(blot, own, blur, False).mismatches[0] for blot, own in blots)
        return Likeness(blur, float(least[(len(least) - 1) // 2]))

    return min(map(likeness, BLURS), key=lambda each: each.usual)


def find_segments(
    ink: Ink, matcher: Matcher, likeness: Likeness, among: Flags, marks: Flags
) -> list[Segment]:
    """The most rewarding way to read runs of pieces or to leave them.

    In an untaught font, only ink that no character holds is read.
    """
    taught = likeness.is_taught
    widest = matcher.sizes[among, 0].max(initial=0) + BODY / 2
    parting = 0.25 if ink.strip.track.vertical else 0.06  # a column parts i, : and ?
    best: list[tuple[float, list[Segment]]] = [(0.0, [])]
    for end in range(1, len(ink.pieces) + 1):
        options = [best[-1]]
        for start in range(end - 1, max(end - _MAX_PIECES, 0) - 1, -1):
            run = slice(start, end)
            owners = set(ink.owners[run].tolist()) - {-1}
            width = ink.pieces[end - 1].columns.max() - ink.pieces[start].columns.min()
            if width > widest or (owners and not taught):
                break
            own = [template for owner in owners for template in ink.templates[owner]]
            matches = matcher.match(ink.pieces[run], among, own, likeness.blur, not taught)
            if matches is None:
                continue
            limit = min(2.5 * likeness.usual + 0.03, 0.09) if taught else _LETTER
            if not owners and marks[matches.templates[0]]:
                limit = max(limit, _MARK)
            if matches.mismatches[0] < limit:
                # Every reading gains, and a whole character slightly more than its parts.
                gain = 0.5 - matches.mismatches[0] - parting / np.sqrt(end - start)
                total, earlier = best[start]
                total += gain * ink.masses[run].sum()
                options.append((total, [*earlier, Segment(run, matches)]))
        best.append(max(options, key=lambda option: option[0]))
    return _reaching(_whole(best[-1][1], ink), ink, matcher, likeness)


def _whole(segments: list[Segment], ink: Ink) -> list[Segment]:
    """Drop the segments that would replace a known character and explain only a part of it."""
    while True:
        left = ink.masses.copy()
        for each in segments:
            left[each.pieces] = 0
        spoilt = np.bincount(ink.owners + 1, left) > 0.2 * np.bincount(ink.owners + 1, ink.masses)
        spoilt[0] = False
        sound = [each for each in segments if not spoilt[ink.owners[each.pieces] + 1].any()]
        if len(sound) == len(segments):
            return sound
        segments = sound


def crowded_out(segments: list[Segment], ink: Ink, matcher: Matcher) -> list[int]:
    """Known characters that hold none of the line's ink, and stand where others were read."""
    middles = np.array([each.matches.centres[0, 0] for each in segments])
    reach = matcher.sizes[[each.matches.templates[0] for each in segments], 0] / 2 + 0.15 * BODY
    crowded = (np.abs(ink.boxes[:, ::2].mean(axis=1)[:, None] - middles) < reach).any(axis=1)
    crowded[ink.owners[ink.owners >= 0]] = False
    return list(np.flatnonzero(crowded).tolist())


def _reaching(
    segments: list[Segment], ink: Ink, matcher: Matcher, likeness: Likeness
) -> list[Segment]:
    """Drop what lies beyond the line's ends and does not follow closely on its neighbour."""
    start, end = ink.boxes[:, 0].min(), ink.boxes[:, 2].max()
    kept = []
    for each in sorted(segments, key=lambda each: abs(each.matches.centres[0, 0] - start)):
        middle, size = each.matches.centres[0, 0], matcher.sizes[each.matches.templates[0]]
        exact = likeness.is_taught and each.matches.mismatches[0] < 2 * likeness.usual + 0.04
        reach = BODY * (0.5 if not exact else 2.3 if size.max() > BODY / 2 else 1.6)
        if ink.strip.track.vertical:
            reach *= 1.5 if exact else 1
            beside = (ink.boxes[:, 0] - 2 < middle) & (middle < ink.boxes[:, 2] + 2)
            if beside.any() and (ink.owners[each.pieces] < 0).all():
                continue  # a column has one character in each cell
        if start - reach < middle + size[0] / 2 and middle - size[0] / 2 < end + reach:
            start, end = min(start, middle - size[0] / 2), max(end, middle + size[0] / 2)
            kept.append(each)
    return kept
