"""Read a fitted line's ink again, now that the size and the place of its characters are known.

Ink that no character explains is read as punctuation or a missed neighbour. Where the templates
match the line almost exactly, it is in a taught font, and they correct the known characters too.
"""

from dataclasses import replace

import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.spotting.lines.fitting import FittedLine
from glyphparts.spotting.lines.look_alikes import LookAlikes, best_first
from glyphparts.spotting.lines.matching import Matcher
from glyphparts.spotting.lines.metrics import Metrics
from glyphparts.spotting.lines.quads import length, quads_from
from glyphparts.spotting.lines.segments import (
    TAUGHT,
    Ink,
    Segment,
    crowded_out,
    find_ink,
    find_segments,
    measure_likeness,
)
from glyphparts.spotting.lines.strip import BODY, HALF_HEIGHT
from glyphparts.spotting.templates import Templates
from glyphparts.spotting.types import Detection, Reading

_UNFORESEEN = 0.08  # the prior of a reading that the spotter did not give
_MAX_READINGS = 5
_SURE = 0.8
_MARKS = frozenset("!\"#$%&'()*+,-./:;?、。・ー")  # those that are looked for in an untaught font


class Rereader:
    def __init__(self, templates: Templates, metrics: Metrics, look_alikes: LookAlikes) -> None:
        self._classes, self._metrics, self._look_alikes = templates.classes, metrics, look_alikes
        labels = look_alikes.labels
        self._allowed = np.array([bool(each) for each in labels])[templates.classes]
        self._marks = np.array([each in _MARKS for each in labels])[templates.classes]
        self._common = self._marks | np.char.isalnum(labels)[templates.classes]
        self._matchers = [Matcher(templates, metrics, vertical) for vertical in (False, True)]

    def __call__(
        self, image: Pixels, line: FittedLine, known: list[Detection], done: set[Detection]
    ) -> list[tuple[float, Detection]]:
        """The line's characters, each with its place, in order. Untouched ones are the same.

        `done` came from an earlier rereading, whose evidence must not count twice.
        """
        matcher, places = self._matchers[line.track.vertical], line.places.tolist()
        settled = not self._marks.any() and _is_regular(line, known)
        ink = None if settled else find_ink(image, line, matcher, self._metrics)
        if ink is None:
            return list(zip(places, known, strict=True))
        likeness = measure_likeness(ink, matcher)
        among = self._allowed if likeness.is_taught else self._common
        segments = find_segments(ink, matcher, likeness, among, self._marks)
        segments = [each for each in segments if _sole_owner(each, ink, known) not in done]
        replaced = {owner for each in segments for owner in ink.owners[each.pieces].tolist()}
        replaced.update(crowded_out(segments, ink, matcher))
        found = [
            (*self._detection(each, ink, line, known, likeness.usual), ink.pieces[each.pieces])
            for each in segments
        ]
        if not self._metrics.one_face:  # the very face may lack some of its templates
            found = [(at, self._look_alikes.add(each), pieces) for at, each, pieces in found]
        found += [
            (places[index], each, [] if each in done else ink.pieces_of(index))
            for index, each in enumerate(known)
            if index not in replaced
        ]
        return [
            (place, each if line.track.vertical else self._look_alikes.by_dot(each, pieces))
            for place, each, pieces in sorted(found, key=lambda each: each[0])
        ]

    def _detection(
        self, segment: Segment, ink: Ink, line: FittedLine, known: list[Detection], usual: float
    ) -> tuple[float, Detection]:
        before = _sole_owner(segment, ink, known)
        matches, track = segment.matches, line.track
        _, firsts = np.unique(self._classes[matches.templates], return_index=True)
        picks = np.sort(firsts)[:_MAX_READINGS]
        templates, mismatches = matches.templates[picks], matches.mismatches[picks]
        places = ink.strip.place_at(matches.centres[picks, 0])
        origins, bases = track.frames(places)
        across = (matches.centres[picks, 1:] - HALF_HEIGHT) / BODY
        centres = origins + across * bases[:, 0 if track.vertical else 1]
        quads = quads_from(centres, bases * self._metrics.size[templates][..., None])
        scale = 0.6 * max(mismatches[0], min(usual, TAUGHT)) + 0.008
        shares = np.exp((mismatches[0] - mismatches) / scale)
        readings = [
            Reading(int(self._classes[template]), quad, float(share), int(template))
            for template, quad, share in zip(templates, quads, shares, strict=True)
        ]
        if before:
            readings = _with_earlier(readings, before, track.body[0])
        confidence = max(before.confidence if before else 0.5, 1 - 4 * float(mismatches[0]))
        return float(places[0]), best_first(readings, confidence)


def _sole_owner(segment: Segment, ink: Ink, known: list[Detection]) -> Detection | None:
    owners = set(ink.owners[segment.pieces].tolist()) - {-1}
    return known[owners.pop()] if len(owners) == 1 else None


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


def _is_regular(line: FittedLine, known: list[Detection]) -> bool:
    """Sure characters at even steps leave nothing to find, unless there may be punctuation."""
    steps = np.diff(line.places) / line.track.body[0]
    changes = np.abs(np.diff(np.log(steps)))  # a slant makes them shrink, but only slowly
    even = steps.max(initial=0) < 1.8 and changes.max(initial=0) < 0.45
    return bool(even) and all(each.confidence >= _SURE for each in known)
