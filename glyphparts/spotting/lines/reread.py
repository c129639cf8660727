"""Read a fitted line's ink again, now that the size and the place of its characters are known.

Ink that no character explains is read as punctuation. Where the templates match the line almost
exactly, it is in a taught font: then they also recover missed characters and correct wrong ones.
"""

from dataclasses import dataclass, replace

import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.spotting.lines.fitting import FittedLine
from glyphparts.spotting.lines.matching import BLURS, Matcher, Matches
from glyphparts.spotting.lines.metrics import Flags, Metrics, Reals, Rows
from glyphparts.spotting.lines.quads import length, quads_from
from glyphparts.spotting.lines.strip import (
    BODY,
    HALF_HEIGHT,
    Piece,
    Strip,
    find_pieces,
    ink_of,
    straighten,
)
from glyphparts.spotting.templates import Templates
from glyphparts.spotting.types import Detection, Reading

_TAUGHT = 0.035  # the usual mismatch of a line in a taught font is below this
_MARK = 0.12  # the most that a mark may mismatch
_UNFORESEEN = 0.15  # the prior of a reading that the spotter did not give
_MAX_PIECES = 6
_MAX_READINGS = 5


@dataclass(frozen=True, slots=True, eq=False)
class _Ink:
    """A line's pieces, and the known character that each lies in, or -1."""

    strip: Strip
    boxes: Reals  # (N, 4) the known characters
    pieces: list[Piece]
    owners: Rows
    masses: Reals


@dataclass(frozen=True, slots=True, eq=False)
class _Segment:
    """Consecutive pieces, read as one character."""

    pieces: slice
    matches: Matches


class Rereader:
    def __init__(self, templates: Templates, metrics: Metrics, sought: Flags, marks: Flags) -> None:
        """`sought` and `marks` are the classes to look for in a taught font, and in any."""
        self._classes, self._metrics = templates.classes, metrics
        self._sought, self._marks = sought, marks
        self._matchers = [Matcher(templates, metrics, vertical) for vertical in (False, True)]

    def __call__(
        self, image: Pixels, line: FittedLine, known: list[Detection]
    ) -> list[tuple[float, Detection]]:
        """The line's characters, each with its place, in order. Untouched ones are the same."""
        kept = list(zip(line.places.tolist(), known, strict=True))
        matcher = self._matchers[line.track.vertical]
        chosen = line.choices.best(line.costs)
        ink = self._ink(image, line, chosen, matcher)
        if ink is None or not ink.pieces:
            return kept
        own = np.zeros(len(self._sought), bool)
        own[[each.class_index for each in line.choices.readings]] = True
        blur, usual = self._likeness(ink, own[self._classes], matcher)
        taught = usual < _TAUGHT
        among = (own | self._sought if taught else self._marks)[self._classes]
        segments = self._segments(ink, matcher, among, blur, usual if taught else None)
        segments = _reaching(_whole(segments, ink), ink, matcher, usual)
        replaced = {owner for each in segments for owner in ink.owners[each.pieces].tolist()}
        found = [self._detection(each, ink, line, known, usual) for each in segments]
        untouched = [each for index, each in enumerate(kept) if index not in replaced]
        return sorted(untouched + found, key=lambda each: each[0])

    def _ink(self, image: Pixels, line: FittedLine, chosen: Rows, matcher: Matcher) -> _Ink | None:
        strip = straighten(image, line.track)
        if strip is None:
            return None
        origins, bases = line.track.frames(line.places)
        readings = [line.choices.readings[each] for each in chosen]
        corners = (np.array([r.quad for r in readings]) - origins[:, None]) @ np.linalg.inv(bases)
        corners = corners[..., :: -1 if line.track.vertical else 1] * BODY
        corners += np.column_stack([strip.column_at(line.places), [HALF_HEIGHT] * len(chosen)])[
            :, None
        ]
        boxes = np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)
        bodies = np.flatnonzero(~self._metrics.is_mark[line.rows[chosen]])
        if not len(bodies):
            return None
        glyphs = [matcher.glyph(readings[each].template) for each in bodies]
        pieces = find_pieces(ink_of(strip, boxes[bodies], glyphs), boxes)
        centroids = np.array([each.centroid for each in pieces]).reshape(-1, 1, 2)
        outside = np.maximum(boxes[:, :2] - centroids, centroids - boxes[:, 2:]).max(axis=2)
        owners = np.where(outside.min(axis=1) < 0.5, outside.argmin(axis=1), -1)
        return _Ink(strip, boxes, pieces, owners, np.array([each.mass for each in pieces]))

    def _likeness(self, ink: _Ink, among: Flags, matcher: Matcher) -> tuple[float, float]:
        """The blur that suits the line, and the usual mismatch of its known characters."""
        sample = np.unique(np.linspace(0, len(ink.boxes) - 1, 5).round().astype(int))
        characters = [[ink.pieces[i] for i in np.flatnonzero(ink.owners == k)] for k in sample]

        def usual(blur: float) -> float:
            found = [matcher.match(each, among, blur, False) for each in characters if each]
            best = sorted(each.mismatches.min(initial=1) for each in found)
            return float(best[(len(best) - 1) // 2]) if best else 1.0

        mismatch, blur = min((usual(blur), blur) for blur in BLURS)
        return blur, mismatch

    def _segments(
        self, ink: _Ink, matcher: Matcher, among: Flags, blur: float, usual: float | None
    ) -> list[_Segment]:
        """The cheapest way to read runs of pieces or leave them. `usual` is for a taught font."""
        limit = 0.0 if usual is None else 2.5 * usual + 0.03
        widest = matcher.sizes[among, 0].max(initial=0) + BODY / 2
        best: list[tuple[float, list[_Segment]]] = [(0.0, [])]
        for end in range(1, len(ink.pieces) + 1):
            options = [best[-1]]
            for start in range(end - 1, max(end - _MAX_PIECES, 0) - 1, -1):
                run = slice(start, end)
                free = bool((ink.owners[run] < 0).all())
                width = ink.pieces[end - 1].columns.max() - ink.pieces[start].columns.min()
                if width > widest or (usual is None and not free):
                    break
                matches = matcher.match(ink.pieces[run], among, blur, usual is None)
                if not len(matches.templates):
                    continue
                is_mark = self._marks[self._classes[matches.templates[0]]]
                allowed = max(limit, _MARK if usual is None else 0.07 * (free and is_mark))
                if matches.mismatches[0] < allowed:
                    # Every reading gains, and a whole character slightly more than its parts.
                    gain = 0.3 - matches.mismatches[0] - 0.03 / np.sqrt(end - start)
                    total, earlier = best[start]
                    segment = _Segment(run, matches)
                    options.append((total + gain * ink.masses[run].sum(), [*earlier, segment]))
            best.append(max(options, key=lambda option: option[0]))
        return best[-1][1]

    def _detection(
        self, segment: _Segment, ink: _Ink, line: FittedLine, known: list[Detection], usual: float
    ) -> tuple[float, Detection]:
        owners = set(ink.owners[segment.pieces].tolist()) - {-1}
        before = known[owners.pop()] if len(owners) == 1 else None
        matches, track = segment.matches, line.track
        _, firsts = np.unique(self._classes[matches.templates], return_index=True)
        picks = np.sort(firsts)[:_MAX_READINGS]
        templates, mismatches = matches.templates[picks], matches.mismatches[picks]
        places = ink.strip.place_at(matches.centres[picks, 0])
        origins, bases = track.frames(places)
        across = (matches.centres[picks, 1:] - HALF_HEIGHT) / BODY
        centres = origins + across * bases[:, 0 if track.vertical else 1]
        quads = quads_from(centres, bases * self._metrics.size[templates][..., None])
        scale = 0.6 * max(mismatches[0], min(usual, _TAUGHT)) + 0.003
        shares = np.exp((mismatches[0] - mismatches) / scale)
        readings = [
            Reading(int(self._classes[template]), quad, float(share), int(template))
            for template, quad, share in zip(templates, quads, shares, strict=True)
        ]
        if before:
            readings = _with_earlier(readings, before, track.body[0])
        confidence = max(before.confidence if before else 0.5, 1 - 4 * float(mismatches[0]))
        first, *others = (replace(r, confidence=r.confidence * confidence) for r in readings)
        detection = Detection(first.class_index, first.quad, confidence, first.template, (*others,))
        return float(places[0]), detection


def _with_earlier(readings: list[Reading], before: Detection, body: float) -> list[Reading]:
    """Weigh in the spotter's readings of the same ink, and keep its turned ones. The best has 1."""
    earlier = [
        Reading(each.class_index, each.quad, each.confidence / before.confidence, each.template)
        for each in (before, *before.alternatives)
    ]
    distances = length(np.array([each.quad for each in earlier]) - readings[0].quad).max(axis=1)
    weighed = []
    for reading in readings:
        prior, quad = _UNFORESEEN, reading.quad
        for each, distance in zip(earlier, distances / body, strict=True):
            if each.class_index == reading.class_index and distance < 0.3:
                prior = max(prior, each.confidence)
                if distance < 0.15 and body > BODY:  # it was fitted at the image's own resolution
                    quad = each.quad
        weighed.append(replace(reading, quad=quad, confidence=reading.confidence * prior))
    weighed.sort(key=lambda each: -each.confidence)
    share = 1.0 if distances.min() < 0.25 * body else _UNFORESEEN
    turned = [each for each, far in zip(earlier, distances > 0.6 * body, strict=True) if far]
    return [
        replace(each, confidence=each.confidence / weighed[0].confidence) for each in weighed
    ] + [replace(each, confidence=each.confidence * share) for each in turned]


def _whole(segments: list[_Segment], ink: _Ink) -> list[_Segment]:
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


def _reaching(
    segments: list[_Segment], ink: _Ink, matcher: Matcher, usual: float
) -> list[_Segment]:
    """Drop what lies beyond the line's ends and does not follow closely on its neighbour."""
    start, end = ink.boxes[:, 0].min(), ink.boxes[:, 2].max()
    kept = []
    for each in sorted(segments, key=lambda each: abs(each.matches.centres[0, 0] - start)):
        middle, size = each.matches.centres[0, 0], matcher.sizes[each.matches.templates[0]]
        exact = usual < _TAUGHT and each.matches.mismatches[0] < 2 * usual + 0.01
        reach = BODY * (0.5 if not exact else 2.3 if size.max() > BODY / 2 else 1.6)
        reach *= 1.5 if ink.strip.track.vertical else 1
        if start - reach < middle + size[0] / 2 and middle - size[0] / 2 < end + reach:
            start, end = min(start, middle - size[0] / 2), max(end, middle + size[0] / 2)
            kept.append(each)
    return kept
