"""Read what each ribbon holds, whichever way up it lies, and keep the readings that are text."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from rapidfuzz.distance import Indel

from glyphparts.glyph import Pixels
from glyphparts.lines.framing import Frame, Reals
from glyphparts.lines.reader import LineReader, Reading
from glyphparts.lines.results import UNKNOWN, Line, changed_characters
from glyphparts.lines.strip import to_grey
from glyphparts.spotting import columns
from glyphparts.spotting.claims import Claims
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.quads import moved, quads_of_characters
from glyphparts.spotting.ribbons import Ribbon
from glyphparts.spotting.types import SpotOptions
from glyphparts.spotting.weights import Logistic, logit

# The detector's scores: of any ribbon that is read, of all but an image's first few, and of one
# that is tried upside down
_LEAST_SCORE, _USUAL_SCORE, _WORTH_TURNING = 0.55, 0.76, 0.8
_FIRST_FEW = 4
_MARGIN, _ENDS = 0.12, 0.5  # in heights
_PIXELS = 26  # the least height at which a line is taken from a coarser level
_STEEP = 0.85  # the sine of the angle from which a ribbon may be a column
_HOPELESS, _LEGIBLE = 0.45, 0.93  # mean confidences of a line's characters
_UPRIGHT_LEAD = 0.08
_SURE, _SURE_OF_WHOLE = 0.9, 0.6
_COVERED = 0.7
_WEIGHED_LABELS = 300  # about those of the model with which the weights are fitted
_LONG = 8  # characters; clutter often resembles a few of thousands

Attempt = tuple[Reading, Callable[[Line], Line]]  # with the way from its picture to the window


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    line: Line  # in the image
    ribbon: Ribbon
    reading: Reading
    place: Callable[[Line], Line]  # from the reading's picture to the image
    probability: float = 0.0  # that it is text

    @property
    def evidence(self) -> dict[str, float]:
        characters, looks, band = self.line.characters, self.reading.looks, self.reading.best.band
        letters = [each for each in characters if not is_stroke(each.label)]
        known = [each.confidence for each in letters if each.label != UNKNOWN]
        sizes = np.ptp(quads_of_characters(characters), axis=(0, 1))
        return {
            "bias": 1.0,
            "detector": logit(self.ribbon.score),
            "presence": logit(band.presence if band else 0),
            "letters": math.log1p(sum(known)),
            "legibility": logit(self.line.legibility),
            "steadiness": Indel.normalized_similarity(*(x.text for x in (2 * looks)[-2:])),
            "strokes": 1 - len(letters) / len(characters),
            "unknown": 1 - len(known) / max(len(letters), 1),
            "alone": len(characters) == 1,
            "reach": min(
                math.hypot(*sizes) / math.hypot(self.ribbon.length, self.ribbon.height), 1
            ),
            "size": math.log(min(self.ribbon.height, 24) / 24),
            "turned": abs(characters[0].angle) > 45 or self.line.vertical,
        }

    @property
    def worth(self) -> float:
        """Of two accounts of one place, the one with more sure letters wins."""
        letters = (x.confidence**3 for x in self.line.characters if not is_stroke(x.label))
        return self.probability * (0.3 + sum(letters)) * (1 + 0.2 * self.line.confidence)


def is_stroke(label: str) -> bool:
    """Any scratch resembles one of these."""
    return label in "`'\".,:;-_/\\|^~=!<>()[]−–—‘’“”„…•·、。「」・"


class RibbonReader:
    """Several threads may use one at once."""

    def __init__(self, lines: LineReader, weigh: Logistic, options: SpotOptions) -> None:
        self._lines, self._weigh, self._options = lines, weigh, options
        self._knows_long_vowel = "ー" in lines.labels
        self._crowding = max(math.log(len(lines.labels) / _WEIGHED_LABELS), 0)

    def __call__(self, pyramid: Pyramid, ribbons: list[Ribbon]) -> list[Sighting]:
        """No two of them hold the same ink."""
        found = [each for each in self.sightings(pyramid, ribbons) if each.probability > 0.5]
        claims, kept = Claims(pyramid.levels[0].shape), []
        for each in sorted(found, key=lambda each: -each.worth):
            quads = quads_of_characters(each.line.characters)
            points = np.concatenate([quads.mean(axis=1)[:, None] * 0.6 + quads * 0.4])
            if claims.cover(points.reshape(-1, 2)).mean() < 1 - _COVERED:
                kept.append(each)
                claims.add(outline_of(quads))
        return kept or self._whole(pyramid)

    def _whole(self, pyramid: Pyramid) -> list[Sighting]:
        """A close crop may be of print that the detector does not know, as a very narrow digit."""
        height, width = pyramid.levels[0].shape[:2]
        middle = np.linspace((0, height / 2), (width, height / 2), 3)
        ribbon = Ribbon(middle, np.full(3, float(height)), _LEAST_SCORE)
        sighting = self._read(pyramid, ribbon) if height >= self._options.min_size else None
        is_sure = sighting and sighting.line.confidence > _SURE_OF_WHOLE
        return [replace(sighting, probability=1.0)] if sighting and is_sure else []

    def sightings(self, pyramid: Pyramid, ribbons: list[Ribbon]) -> Iterator[Sighting]:
        """The likeliest ribbons first, so that what a sure line covers need not be read again."""
        sure = Claims(pyramid.levels[0].shape)
        ranked = sorted(ribbons, key=lambda x: -x.score * (x.length / x.height) ** 0.05)
        for rank, ribbon in enumerate(ranked):
            if ribbon.score < (_LEAST_SCORE if rank < _FIRST_FEW else _USUAL_SCORE):
                continue
            if (
                ribbon.height < 0.8 * self._options.min_size
                or sure.cover(ribbon.middle[1:-1]).all()
            ):
                continue
            if sighting := self._read(pyramid, ribbon):
                sighting = replace(sighting, probability=self._probability(sighting))
                if min(sighting.probability, sighting.line.legibility) > _SURE:
                    sure.add(outline_of(quads_of_characters(sighting.line.characters)))
                yield sighting

    def _probability(self, sighting: Sighting) -> float:
        """In a large alphabet, more rivals share each character's probability."""
        evidence = sighting.evidence
        evidence["legibility"] += self._crowding * min(len(sighting.line.characters) / _LONG, 1)
        return float(self._weigh(evidence))

    def _read(self, pyramid: Pyramid, ribbon: Ribbon) -> Sighting | None:
        window, own, to_image = window_around(pyramid, ribbon)
        if not window.size:
            return None
        best, most = None, -1.0
        for attempt, read in enumerate(self._attempts(window, own)):
            reading, within = read(max(_HOPELESS, most - 0.1))
            if reading.line:
                score = _score(reading.line, own) + _UPRIGHT_LEAD * (attempt == 0)
                if score > most:
                    best, most = (reading.line, reading, within), score
            if most > _LEGIBLE + _UPRIGHT_LEAD - 0.01 * min(own.length / own.height, 8):
                break
        if best is None:
            return None
        line, reading, within = best

        def place(line: Line) -> Line:
            return _placed(within(line), to_image)

        return Sighting(place(line), ribbon, reading, place)

    def _attempts(self, window: Pixels, ribbon: Ribbon) -> Iterator[Callable[[float], Attempt]]:
        """As a column, the right way up, and upside down: the likeliest first."""
        across, down = ribbon.middle[-1] - ribbon.middle[0]
        is_long, picture = ribbon.length > 1.6 * ribbon.height, self._lines.prepare(window)
        if is_long and abs(down) > _STEEP * math.hypot(across, down):
            yield partial(self._read_column, window, ribbon if down > 0 else ribbon.reversed())
        ways = [ribbon, ribbon.reversed()][:: 1 if across >= 0 else -1]
        if not is_long and abs(down) > abs(across):  # a lone character's direction means little
            side = np.array([[-0.5, 0], [0.5, 0]]) * ribbon.height
            ways = [Ribbon(ribbon.middle.mean(axis=0) + side, np.full(2, ribbon.length), 1)]
        for way in ways[: 1 + (is_long and ribbon.score > _WORTH_TURNING)]:
            x, y = way.middle[-1] - way.middle[0]
            if math.degrees(abs(math.atan2(y, x))) <= self._options.max_angle + 3:
                yield partial(self._read_row, picture, way)

    def _read_row(self, picture: Pixels, ribbon: Ribbon, hopeless: float) -> Attempt:
        return self._lines(picture, frame_of(ribbon), hopeless), lambda line: line

    def _read_column(self, window: Pixels, ribbon: Ribbon, hopeless: float) -> Attempt:
        ribbon = replace(ribbon, heights=np.full_like(ribbon.heights, ribbon.height))
        frame = Frame.along(ribbon.edges(0.2, _ENDS), columns.SIDE)
        stacked = columns.restack(frame.cut(to_grey(window), columns.SIDE)[::-1].T)

        def in_window(quads: Reals) -> Reals:
            x, y = stacked.in_column(quads).reshape(-1, 2).T
            return frame.locate(y, 0.5 - x / columns.SIDE).reshape(-1, 4, 2)

        def place(line: Line) -> Line:
            cells = stacked.cells(quads_of_characters(line.characters)).tolist()
            return columns.as_column(_placed(line, in_window), cells, self._knows_long_vowel)

        return self._lines(stacked.row, None, hopeless), place


def window_around(
    pyramid: Pyramid, ribbon: Ribbon
) -> tuple[Pixels, Ribbon, Callable[[Reals], Reals]]:
    """A piece of a fitting level, the ribbon within it, and the way back to the image."""
    depth = min(int(math.log2(max(ribbon.height / _PIXELS, 1))), len(pyramid.levels) - 1)
    outline = ribbon.outline(2 * _ENDS) / 2**depth
    left, top = low = outline.min(axis=0).astype(int).clip(0)
    right, bottom = outline.max(axis=0).astype(int).clip(0) + 1
    own = Ribbon(ribbon.middle / 2**depth - low, ribbon.heights / 2**depth, ribbon.score)
    return pyramid.levels[depth][top:bottom, left:right], own, lambda x: (x + low) * 2**depth


def frame_of(ribbon: Ribbon) -> Frame:
    return Frame.along(ribbon.edges(_MARGIN, _ENDS))


def outline_of(quads: Reals) -> Reals:
    """Around a line's characters, from those at its ends and the tall ones between."""
    middles = quads.mean(axis=1)
    steps = np.gradient(middles, axis=0) if len(quads) > 1 else quads[:, 1] - quads[:, 0]
    along = steps / (np.hypot(*steps.T)[:, None] + 1e-9)
    across = along[:, ::-1] * (-1, 1)
    offsets = quads - middles[:, None]
    width, height = (np.einsum("nkd,nd->nk", offsets, x).max(axis=1) for x in (along, across))
    middles[[0, -1]] += along[[0, -1]] * (width[[0, -1]] * (-1, 1))[:, None]
    reach = across * np.maximum(height, np.median(height))[:, None]
    return (
        np.concatenate([middles - reach, (middles + reach)[::-1]]) if len(quads) > 1 else quads[0]
    )


def _score(line: Line, ribbon: Ribbon) -> float:
    """Wrong ways up give few characters, doubtful ones, or strokes."""
    characters = line.characters
    shares = [0.6 if is_stroke(x.label) or x.label == UNKNOWN else 1 for x in characters]
    expected = ribbon.length / ribbon.height / 1.7
    plainness = (sum(shares) + 1) / (len(shares) + 1)
    return line.legibility * math.sqrt(min(len(characters) / expected, 1)) * min(plainness + 0.1, 1)


def _placed(line: Line, move: Callable[[Reals], Reals]) -> Line:
    quads = move(quads_of_characters(line.characters))
    return changed_characters(line, map(moved, line.characters, quads, strict=True))
