"""Spaces by the distances between characters, on planted places."""

import numpy as np
import pytest

from glyphparts.glyph import CharacterClass
from glyphparts.lines.spacing import Spacing
from glyphparts.lines.strip import BAND_VALUES, HEIGHT, LOG_WIDTH, OFFSET, STEP
from glyphparts.words.templates import Templates

WIDTHS = {"i": 0.2, "n": 0.5, "m": 0.8}  # of the ink, in ems
SPACE, EM = 0.25, 24


def spacing(is_taught):
    shapes = np.array([[70, round(100 * each)] for each in WIDTHS.values()], np.int32)
    metrics = np.array([[100, 0.05, 0.7, each + 0.1, SPACE] for each in WIDTHS.values()])
    kept = Templates(np.arange(3), shapes, np.zeros(3), np.zeros(0), metrics * is_taught)
    return Spacing(kept, [CharacterClass(each) for each in WIDTHS], [(each,) for each in WIDTHS])


def odds(text, advance, is_taught, doubtful):
    """For the doubtful gaps of a text whose characters each take `advance` ems."""
    rng = np.random.default_rng(0)
    ends = np.cumsum([advance(each) for each in text])
    inked = [(x, end - advance(x) / 2) for x, end in zip(text, ends, strict=True) if x != " "]
    middles = EM * np.array([x for _, x in inked]) + rng.normal(0, 0.3, len(inked))
    steps = (middles // STEP).astype(int)
    band = np.zeros((steps[-1] + 1, BAND_VALUES), np.float32)
    band[steps, OFFSET] = (middles - STEP * (steps + 0.5)) / HEIGHT
    band[steps, LOG_WIDTH] = np.log([WIDTHS[x] * EM / HEIGHT for x, _ in inked])
    columns = [list(WIDTHS).index(x) for x, _ in inked]
    is_tight = ~np.isin(np.arange(len(inked) - 1), doubtful)
    return spacing(is_taught).odds(columns, steps.tolist(), band, is_tight)[doubtful]


def proportional(character):
    return WIDTHS[character] + 0.1 if character != " " else SPACE


def test_in_a_fixed_pitch_only_an_empty_cell_is_a_space():
    beside_narrow, empty_cell = odds("mmniimn mnim", lambda _: 0.9, False, [3, 6])
    assert beside_narrow < -3 < 3 < empty_cell


def test_a_taught_face_knows_its_own_narrow_space():
    none, space = odds("mmniimn mnim", proportional, True, [3, 6])
    assert none < -1 < 1 < space


def test_a_fixed_pitch_is_not_forced_on_another_font():
    # These two narrow letters and their space take the room of two usual ones.
    assert odds("mmni imnmim", proportional, False, [3]) == pytest.approx(0, abs=0.1)
