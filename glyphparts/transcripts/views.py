"""Many samples from one real line: framed a little differently each time, and worn."""

from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.lines.alignment import FREE
from glyphparts.lines.framing import MAX_STRIP_WIDTH, POINTS, Frame
from glyphparts.lines.network import LineNetwork
from glyphparts.lines.samples import Sample
from glyphparts.lines.strip import whole_steps
from glyphparts.synthesis.dice import Dice
from glyphparts.transcripts.matching import Match

_ROWS = 48  # of a view, before the network scales it


def describe_views(match: Match, count: int, network: LineNetwork, dice: Dice) -> list[Sample]:
    """The first are through the match's frames as they are."""
    views = []
    for turn in range(count):
        frame, seen = match.legible[turn % len(match.legible)], match.picture
        if turn >= len(match.legible):
            seen = _worn(_shaken(frame, dice).cut(seen, _ROWS), dice)
            width = whole_steps(frame.width * dice.ratio(0.85, 1.25))
            frame = Frame.of_box(0, 0, *seen.shape[1::-1])._replace(width=width)
        parts = network.look(seen, frame).parts.astype(np.float16)
        views.append(Sample(match.labels, parts, np.full(len(parts), FREE, np.int16)))
    return views


def _shaken(frame: Frame, dice: Dice) -> Frame:
    ribbon, along = frame.between(0, 1), np.linspace(-1, 1, POINTS)[:, None]
    middle, down = ribbon[:, :2], ribbon[:, 2:]
    forward = down[:, ::-1] * (1, -1)
    middle = middle + down * (dice.around(0.07) + dice.around(0.07) * along)
    before, after = (dice.uniform(-0.03, 0.2) for _ in "ab")
    middle += forward * (after * (along + 1) + before * (along - 1)) / 2
    down = down * dice.uniform(0.94, 1.18) + forward * dice.around(0.25)
    return Frame(np.hstack([middle, down]), min(frame.width * 3 // 2, MAX_STRIP_WIDTH))


def _worn(strip: Pixels, dice: Dice) -> Pixels:
    worn = strip.astype(np.float32)
    if dice.chance(0.4):  # bolder or lighter
        spread = dice.choice((cv2.erode, cv2.dilate))(worn, np.ones((3, 3), np.uint8))
        worn += dice.uniform(0.2, 0.7) * (spread - worn)
    if dice.chance(0.5):
        cv2.GaussianBlur(worn, (0, 0), dice.uniform(0.5, 1.6), worn)
    rng, contrast = np.random.default_rng(dice.getrandbits(32)), float(worn.std())
    height, width = worn.shape[:2]
    for cell, most in ((2, 0.3), (_ROWS // 2, 0.8)):  # grain, and uneven light
        if dice.chance(0.5):
            coarse = rng.standard_normal((height // cell + 1, width // cell + 1), np.float32)
            field = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
            worn += (
                dice.uniform(0, most) * contrast * (field if worn.ndim == 2 else field[..., None])
            )
    worn -= worn.min(initial=0)
    return cast(Pixels, (worn * (255 / worn.max(initial=255))).astype(np.uint8))
