"""First characters for the line step, in a region that is known to hold upright text.

Screen text is one flat colour, or a few, whatever outline or scenery surrounds it. So the region is
parted by colour, and the layer whose blots look most like the templates is the text.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.spotting.lines.metrics import Flags, Reals, Rows
from glyphparts.spotting.lines.strip import components
from glyphparts.spotting.templates import Templates
from glyphparts.spotting.types import Detection, Reading

SEED_CONFIDENCE = 0.3  # until the line step has verified it

_THUMBNAIL = 12
_COLOURS = 4
_SAME_COLOUR = 22.0  # the distance within which colours are one, for all of a video's noise
_MAX_BLOTS = 200
_MAX_MISFIT = 0.07
_LEAST_HEIGHT = 3
_AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, slots=True, eq=False)
class Layer:
    ink: Pixels
    blots: Rows  # (B, 5) x, y, width, height and area, of the ink that is clear of the edges
    seeds: list[Detection]
    boxes: Rows  # (S, 4) x, y, width and height of each seed
    worth: Reals  # (S,) how much each seed says for its layer

    def is_explained(self, characters: list[Detection]) -> bool:
        """Whether every blot that is as large as a character lies in one."""
        quads = np.array([each.quad for each in characters])
        centres = (self.blots[:, :2] + self.blots[:, 2:4] / 2)[:, None]
        held = ((quads.min(axis=1) <= centres) & (centres <= quads.max(axis=1))).all(2).any(1)
        stray = self.blots[~held, 4].max(initial=0)
        return bool(stray < 0.3 * self.blots[held, 4].max(initial=0))


class Seeder:
    def __init__(self, templates: Templates, wanted: Flags) -> None:
        """`wanted` marks the templates whose shape tells their size, so no dots or dashes."""
        self._rows = np.flatnonzero(wanted)
        self._classes = templates.classes[self._rows]
        looks = [_look(templates.ink(each)) for each in self._rows.tolist()]
        self._looks = np.array(looks, np.float32).reshape(-1, _THUMBNAIL**2 + 1)
        self._lengths = (self._looks**2).sum(axis=1)

    def __call__(self, image: Pixels) -> Layer | None:
        layers = [layer for ink in _inks(image) if (layer := self._layer(ink))]
        if not layers:
            return None
        # Of layers that hold the same text, the one with the fewest blots is the cleanest.
        most = max(layer.worth.sum() for layer in layers)
        near = (layer for layer in layers if layer.worth.sum() >= 0.9 * most)
        return reduce(_joined, layers, min(near, key=lambda layer: len(layer.blots)))

    def _layer(self, ink: Pixels) -> Layer | None:
        labels, stats = components(ink > 127)
        inner = (stats[:, :2] > 0) & (stats[:, :2] + stats[:, 2:4] < ink.shape[::-1])
        clear = inner.all(axis=1) & (np.arange(len(stats)) > 0)
        tall = np.flatnonzero(clear & (stats[:, 3] >= _LEAST_HEIGHT))
        if not 0 < len(tall) <= _MAX_BLOTS or not len(self._rows):
            return None
        boxes = stats[tall, :4]
        looks = np.array([_look(ink[y : y + h, x : x + w]) for x, y, w, h in boxes])
        misfits = (looks**2).sum(axis=1)[:, None] + self._lengths - 2 * looks @ self._looks.T
        least = misfits.min(axis=1)
        # A plain bar fits I perfectly, but so does the gap between two letters.
        detail = looks[:, :-1].std(axis=1) * _THUMBNAIL + 0.02
        worth = detail * np.sqrt(boxes[:, 3]) * np.exp(-least / 0.02)
        good = np.flatnonzero(least < _MAX_MISFIT)
        if not len(good):
            return None
        seeds = [self._seed(boxes[each], misfits[each]) for each in good]
        near_edge_ink = cv2.dilate((~clear[labels] & (labels > 0)).view(np.uint8), _AROUND)
        return Layer(ink * (near_edge_ink == 0), stats[clear], seeds, boxes[good], worth[good])

    def _seed(self, box: Rows, misfits: Floats) -> Detection:
        quad = (box[:2] + box[2:] * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])).astype(np.float32)
        near = misfits.argsort()[:4]
        shares = SEED_CONFIDENCE * np.exp((misfits[near[0]] - misfits[near]) / 0.04)
        first, *others = (
            Reading(int(self._classes[each]), quad, float(share), int(self._rows[each]))
            for each, share in zip(near, shares, strict=True)
        )
        return Detection(first.class_index, quad, first.confidence, first.template, (*others,))


def _look(ink: Pixels) -> Floats:
    """Squared distances between looks are mean squared differences, plus that of the aspects."""
    small = cv2.resize(ink, (2 * _THUMBNAIL, 2 * _THUMBNAIL), interpolation=cv2.INTER_AREA)
    look = np.empty(_THUMBNAIL**2 + 1, np.float32)
    look[:-1] = cv2.pyrDown(small).ravel() / (255 * _THUMBNAIL)
    look[-1] = 0.4 * np.log(ink.shape[0] / ink.shape[1])
    return look


def _inks(image: Pixels) -> Iterator[Pixels]:
    """The pixels of each likely colour: exactly, despite noise, and up to halfway to the paper."""
    pixels = image.reshape(-1, image.shape[2] if image.ndim == 3 else 1)
    digits = np.arange(pixels.shape[1])
    packed = pixels @ 256**digits
    values, counts = np.unique(packed, return_counts=True)
    for value in values[np.argsort(-counts)[:_COLOURS]]:
        yield (packed == value).reshape(image.shape[:2]) * np.uint8(255)
    if len(values) <= _COLOURS:
        return
    for distance in _distances(pixels.astype(np.float32), pixels // 12 @ 22**digits):
        halfway = float(np.median(distance)) / 2
        for limit in [_SAME_COLOUR] + [halfway] * (halfway > 1.5 * _SAME_COLOUR):
            ink = (1.5 - distance / limit).clip(0, 1) * 255
            yield ink.astype(np.uint8).reshape(image.shape[:2])


def _distances(colours: Floats, cells: Rows) -> list[Floats]:
    """From every pixel to each of the commonest colours, and to the darkest and the lightest."""

    def distances(index: np.intp) -> Floats:
        difference = colours - colours[index]
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", difference, difference)))

    found: list[Floats] = []
    commonness = np.bincount(cells)[cells]
    while len(found) < _COLOURS and commonness.max() > 4:
        found.append(distances(commonness.argmax()))
        commonness[found[-1] < _SAME_COLOUR] = 0
    brightness = colours.sum(axis=1)
    # Thin smoothed strokes reach their colour in only a few pixels.
    for index in (brightness.argmin(), brightness.argmax()):
        if all(each[index] > _SAME_COLOUR for each in found):
            found.append(distances(index))
    return found


def _joined(layer: Layer, other: Layer) -> Layer:
    """Add a layer that continues the same line in another colour, as a value may its name."""
    model = layer.boxes[layer.worth.argmax()]
    slack = 0.08 * model[3]
    in_line = (np.abs(other.boxes[:, 1::2] - model[1::2]) <= slack).all(axis=1)
    starts, ends = layer.blots[:, 0], layer.blots[:, 0] + layer.blots[:, 2]

    def apart(boxes: Rows) -> Flags:
        overlaps = (boxes[:, :1] <= ends) & (starts <= boxes[:, :1] + boxes[:, 2:3])
        return np.asarray(~overlaps.any(axis=1))

    new = in_line & apart(other.boxes) & (other.worth > 0.25 * layer.worth.max())
    if not new.any():
        return layer
    blots = other.blots[apart(other.blots)]
    ink = layer.ink.copy()
    for x, y, width, height, _ in blots:
        place = np.s_[y - 1 : y + height + 1, x - 1 : x + width + 1]
        ink[place] = np.maximum(ink[place], other.ink[place])
    return Layer(
        ink,
        np.concatenate([layer.blots, blots]),
        layer.seeds + [other.seeds[each] for each in np.flatnonzero(new)],
        np.concatenate([layer.boxes, other.boxes[new]]),
        np.concatenate([layer.worth, other.worth[new]]),
    )
