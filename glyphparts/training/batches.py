"""Generated lines as batches of strips, with what the network should say at every step."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from glyphparts.fonts.scripts import shaped_scripts
from glyphparts.lines import strip
from glyphparts.lines.alignment import FREE, step_targets
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_images import LineImage
from glyphparts.training.corpus import pretraining_labels
from glyphparts.training.faces import TrainingFace
from glyphparts.training.sources import PretrainingLines

_COLUMNS = 3072  # of all a batch's strips together; more would not fit a core's cache
# Few shapes, as the convolutions are compiled anew for each.
_WIDTHS = np.array([48, 64, 80, 96, 112, 128, 152, 176, 208, 256, 320, 416])
_ASCII_CLASSES = 96  # with the blank; they are rivals in every batch
_RANDOM_RIVALS = 64
_CALIBRATION_LINES = 64


class Batch(NamedTuple):
    """N strips of T steps. Targets are places in `classes`, where 0 is the blank."""

    strips: Tensor  # (N, 1, HEIGHT, T * STEP)
    classes: Tensor  # (C,) the few of the thousands that compete in this batch
    targets: Tensor  # every line's labels, one line after another
    lengths: Tensor  # (N,)
    steps: Tensor  # (N, T) the target of each step, or -1 where CTC may choose
    band: Tensor  # (N, T, BAND_VALUES), NaN where there is nothing to say


def line_batches(faces: Sequence[TrainingFace], scale: int, seed: int) -> Iterator[Batch]:
    source, dice = PretrainingLines(faces, seed), Dice(seed)
    class_of = {label: index for index, label in enumerate(pretraining_labels())}
    waiting: dict[int, list[LineImage]] = defaultdict(list)
    while True:
        _, line = source()
        wanted = strip.usual_width(*line.image.shape[::-1])
        width = int(_WIDTHS[np.abs(np.log(_WIDTHS / wanted)).argmin()])
        width = strip.CROP_WIDTH if len(line.labels) == 1 and dice.chance(0.85) else width
        waiting[width].append(line)
        if len(waiting[width]) == round(scale * _COLUMNS / width):
            yield _batch(waiting.pop(width), width, class_of, dice)


def calibration_strips(faces: Sequence[TrainingFace]) -> list[np.typing.NDArray[np.float32]]:
    """Typical inputs, for rounding the network to integers."""
    source = PretrainingLines(faces, 0)
    images = (source()[1].image for _ in range(_CALIBRATION_LINES))
    return [strip.standardise(strip.resize(each, 128))[None, None] for each in images]


def _batch(
    lines: Sequence[LineImage], width: int, class_of: Mapping[str, int], dice: Dice
) -> Batch:
    labels = [np.array([class_of[each] for each in line.labels], np.int64) for line in lines]
    rivals = dice.choices(range(len(class_of)), k=_RANDOM_RIVALS)
    # Neighbours in Unicode are of one script, and often one letter with another accent.
    near = np.clip(
        np.concatenate(labels) + dice.choice((-3, -2, -1, 1, 2, 3)), 0, len(class_of) - 1
    )
    classes = np.unique(np.concatenate([np.arange(_ASCII_CLASSES), rivals, near, *labels]))
    targets = [np.searchsorted(classes, each) for each in labels]
    count = width // strip.STEP
    strips = [strip.standardise(strip.resize(line.image, width)) for line in lines]
    # Labels that share a shape have no places of their own, so there CTC alone chooses.
    steps = [
        np.full(count, FREE)
        if shaped_scripts(line.labels)
        else step_targets(own, line.spans * count, count)
        for own, line in zip(targets, lines, strict=True)
    ]
    arrays = (
        np.stack(strips)[:, None],
        classes,
        np.concatenate(targets),
        np.array([len(each) for each in targets]),
        np.stack(steps),
        np.stack([band_targets(line, count) for line in lines]),
    )
    return Batch(*map(torch.from_numpy, arrays))


def band_targets(line: LineImage, count: int) -> np.typing.NDArray[np.float32]:
    band = np.full((count, strip.BAND_VALUES), np.nan, np.float32)
    band[:, strip.INSIDE] = 0
    if not line.labels:
        return band
    places, aspect = (np.arange(count) + 0.5) / count, count * strip.STEP / strip.HEIGHT
    x, y, across, down = line.band
    inside = (places > x[0] - 0.5 / count) & (places < x[-1] + 0.5 / count)
    places, down = places[inside], np.maximum(down, 0.05)
    centres, widths = line.spans.mean(axis=1), np.ptp(line.spans, axis=1)
    nearest = np.abs(centres - places[:, None]).argmin(axis=1)
    band[inside, strip.INSIDE] = 1
    band[inside, strip.MIDDLE] = np.interp(places, x, y - 0.5)
    band[inside, strip.LOG_HEIGHT] = np.interp(places, x, np.log(down))
    band[inside, strip.SLANT] = np.interp(places, x, np.clip(across * aspect / down, -2, 2))
    band[inside, strip.LOG_WIDTH] = np.log(np.maximum(widths[nearest] * aspect, 0.03))
    band[inside, strip.OFFSET] = (centres[nearest] - places) * aspect
    return band
