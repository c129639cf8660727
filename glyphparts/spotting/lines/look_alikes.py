"""Characters whose shapes differ by little but size, place, script or a dot."""

from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np

from glyphparts.glyph import Floats
from glyphparts.spotting.lines.metrics import Metrics
from glyphparts.spotting.lines.quads import edges_of, length, unit
from glyphparts.spotting.lines.strip import Piece
from glyphparts.spotting.templates import Templates
from glyphparts.spotting.types import Detection, Reading

_STEMS = "lI1|i!"
_GROUPS = (
    *("cC", "oO0", "sS", "vV", "wW", "xX", "zZ", "uU", "pP", _STEMS, "ij", ",'", "-_", "-ー一"),
    *("ロ口", "カ力ヵ", "エ工ェ", "ニ二", "ハ八", "タ夕", "ト卜", "ヘへ", "ベべ", "ペぺ"),
    *("あぁ", "いぃ", "うぅ", "えぇ", "おぉ", "つっ", "やゃ", "ゆゅ", "よょ", "わゎ"),
    *("アァ", "イィ", "ウゥ", "オォ", "ツッ", "ヤャ", "ユュ", "ヨョ", "ワヮ", "ケヶ"),
)  # fmt: skip
_HALF_TURNS = ("nu", "dp", "bq", "69", "MW", *(2 * each for each in "oOsSxXzZHINl08"))
# Of a reading's confidence, which its look-alikes get at least: with many taught faces, and one.
_SHARES = (0.8, 0.4)
_TURN_SHARE = 0.07
_MAX_TURNED = 500  # templates; a cipher is small, and the search is quadratic


class LookAlikes:
    def __init__(self, templates: Templates, metrics: Metrics, labels: list[list[str]]) -> None:
        """`labels` are the allowed ones of each class."""
        self.labels = [each[0] if each else "" for each in labels]
        self._templates, self._share = templates, _SHARES[metrics.one_face]
        self._aspects = np.log(metrics.size[:, 0] / metrics.size[:, 1])
        index_of = {label: index for index, each in enumerate(labels) for label in each}
        self._long_vowel = index_of.get("ー")
        # One face may draw its letters as anything, as a cipher does.
        self._half_turns = {
            index_of[turn[0]]: index_of[turn[1]]
            for pair in (() if metrics.one_face else _HALF_TURNS)
            for turn in (pair, pair[::-1])
            if index_of.keys() >= set(turn)
        }
        self._turns = _exact_turns(templates) if metrics.one_face else {}
        self._others: dict[int, list[int]] = defaultdict(list)
        for group in _GROUPS:
            members = sorted({index_of[label] for label in group if label in index_of})
            for member in members:
                self._others[member] += [
                    other for other in members if other != member and templates.of_class(other)
                ]

    def add(self, detection: Detection) -> Detection:
        """Give each plausible reading's look-alikes a hearing, in the same box."""
        readings = [detection, *detection.alternatives]
        readings += self._righted(readings) + self._turned(readings)
        added: list[Reading] = []
        for reading in readings:
            others = self._others.get(reading.class_index)
            if not others or reading.confidence < 0.25 * detection.confidence:
                continue
            confidence = self._share * reading.confidence
            sure = [each for each in readings + added if each.confidence >= confidence]
            rights = unit(edges_of(np.array([each.quad for each in (reading, *sure)]))[:, 0])
            aligned = rights[1:] @ rights[0] > 0.8
            present = {each.class_index for each, same in zip(sure, aligned, strict=True) if same}
            added += [
                Reading(other, reading.quad, confidence, self._template(other, reading.quad))
                for other in others
                if other not in present
            ]
        if self._long_vowel is not None and self.labels[detection.class_index] in (*_STEMS,):
            lying = np.roll(detection.quad, -1, axis=0)  # as a column draws it
            template = self._template(self._long_vowel, lying)
            added.append(Reading(self._long_vowel, lying, 0.8 * detection.confidence, template))
        return replace(detection, alternatives=(*readings[1:], *added))

    def by_dot(self, detection: Detection, pieces: list[Piece]) -> Detection:
        """In any font a dot tells i and ! from l and I, though it changes their shape little."""
        readings = [detection, *detection.alternatives]
        labels = [self.labels[each.class_index] for each in readings]
        if not pieces or not {"i", "!"} & set(labels):
            return detection
        unlikely = {*_STEMS, "j"} - set(_dotted(pieces))
        weighed = [
            Reading(r.class_index, r.quad, r.confidence * 0.1 ** (label in unlikely), r.template)
            for r, label in zip(readings, labels, strict=True)
        ]
        return best_first(weighed, detection.confidence)

    def _righted(self, readings: list[Reading]) -> list[Reading]:
        """What readings that are upside down would be the right way up."""
        righted = []
        for each in readings:
            other = self._half_turns.get(each.class_index)
            if other is not None and each.quad[0, 0] > each.quad[1, 0]:
                quad = np.roll(each.quad, 2, axis=0)
                confidence = self._share * each.confidence
                righted.append(Reading(other, quad, confidence, self._template(other, quad)))
        return righted

    def _turned(self, readings: list[Reading]) -> list[Reading]:
        """The best reading's exact turns, where the spotter left them out."""
        best, present = readings[0], {each.class_index for each in readings}
        confidence = _TURN_SHARE * best.confidence
        return [
            Reading(other, np.roll(best.quad, -quarters, axis=0), confidence, template)
            for template, quarters in self._turns.get(best.template, ())
            if (other := int(self._templates.classes[template])) not in present
            and self.labels[other]
        ]

    def _template(self, class_index: int, quad: Floats) -> int:
        """The class's template whose proportions suit a box best."""
        rows = self._templates.of_class(class_index)
        width, height = length(edges_of(quad)) + 1e-6
        misfits = np.abs(self._aspects[rows.start : rows.stop] - np.log(width / height))
        return rows[int(misfits.argmin())]


def _exact_turns(templates: Templates) -> dict[int, list[tuple[int, int]]]:
    """For each template, those that it becomes by quarter turns anticlockwise."""
    if len(templates) > _MAX_TURNED:
        return {}
    inks = [templates.ink(each) for each in range(len(templates))]
    small = np.array([cv2.resize(ink, (16, 16), interpolation=cv2.INTER_AREA) for ink in inks])
    aspects = np.log(templates.shapes[:, 0] / templates.shapes[:, 1])
    upright = small.reshape(len(inks), -1) / 255
    lengths = (upright**2).sum(axis=1)
    turns = defaultdict(list)
    for quarters in (1, 2, 3):
        turned = np.rot90(small, quarters, axes=(1, 2)).reshape(len(inks), -1) / 255
        distances = (lengths[:, None] + lengths - 2 * turned @ upright.T) / 16**2
        same = (distances < 0.004) & (np.abs(aspects[:, None] * (-1) ** quarters - aspects) < 0.06)
        for template, other in np.argwhere(same).tolist():
            turns[template].append((other, quarters))
    return turns


def best_first(readings: list[Reading], confidence: float) -> Detection:
    """A detection of some readings, scaled so that the best has a given confidence."""
    first, *others = sorted(readings, key=lambda each: -each.confidence)
    gain = confidence / max(first.confidence, 1e-9)
    scaled = tuple(replace(each, confidence=each.confidence * gain) for each in others)
    return Detection(first.class_index, first.quad, confidence, first.template, scaled)


def _dotted(pieces: list[Piece]) -> str:
    """The stems that some ink could be, by whether it is broken, and where."""
    rows = np.concatenate([each.rows for each in pieces]).astype(int)
    profile = np.zeros(np.ptp(rows) + 1)
    np.maximum.at(profile, rows - rows.min(), np.concatenate([each.ink for each in pieces]))
    walls = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
    dips = np.where(walls > 0.6, walls - profile, 0)
    if dips.max() < 0.3:
        return "lI1|"
    return "ij" if dips.argmax() < len(profile) / 2 else "!"
