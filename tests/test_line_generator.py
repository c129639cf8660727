"""Generated lines: their truth is true, and a seed decides them."""

from itertools import islice

import numpy as np
import pytest
from PIL import ImageFont

from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.lines.samples import TEACHING_MIX, generate_lines
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_images import photograph
from glyphparts.synthesis.line_staging import Conditions
from glyphparts.synthesis.line_view import choose_view
from glyphparts.synthesis.made_up_text import MadeUpText
from glyphparts.synthesis.segments import SEGMENT_LABELS, segment_face
from glyphparts.synthesis.shaping import FontFace
from glyphparts.synthesis.typesetting import set_line


def set_text(font, text, em=44):
    return set_line(FontFace(font).shape(text, em, "none"), em, 0, 1)


@pytest.mark.parametrize("seed", range(40))
def test_the_flat_grid_undoes_the_projection(seed):
    view = choose_view(5, (9, 9), True, 48, Dice(seed))
    u, v = view.project(*(each.astype(float) for each in view.flat_grid()))
    rows, columns = np.mgrid[: view.height, : view.width] + 0.5
    np.testing.assert_allclose([u, v], [columns, rows], atol=0.05)


def test_text_is_kerned_joined_and_ordered_from_the_left(sans_font):
    reference = ImageFont.truetype(sans_font, 100)
    apart = sum(map(reference.getlength, "AVAVAV"))
    assert set_text(sans_font, "AVAVAV", 100).ink.shape[1] < apart - 20
    ligature = set_text(sans_font, "fin")
    assert ligature.spans[0, 1] == ligature.spans[1, 0] == ligature.spans[1, 1] / 2
    assert "".join(set_text(sans_font, "שלום").labels) == "םולש"
    assert set_text(sans_font, "a語") is None


@pytest.mark.parametrize("seed", range(20))
def test_each_label_lies_where_the_truth_says(sans_font, seed):
    dice, line = Dice(seed), set_text(sans_font, "█  █ ██")
    dice.seed_kernels()
    picture = photograph(line, line, (0, 0), Conditions(loose=True, harshness=0), dice)
    height, width = picture.image.shape
    x = picture.spans.mean(axis=1)
    y = np.interp(x, *picture.band[:2])
    levels = picture.image[(y * height).astype(int), (x * width).astype(int)].astype(int)
    inked = np.array(picture.labels) == "█"
    assert np.abs(levels[inked, None] - levels[~inked]).min() > 60


def test_a_seed_decides_every_pixel(sans_font):
    glyphs, _ = render_glyphs(read_faces(sans_font)[0], "abcABC123.,")

    def pixels(seed):
        lines = islice(generate_lines([glyphs], TEACHING_MIX, Dice(seed)), 60)
        return [each.image.tobytes() for each in lines]

    assert pixels(1) == pixels(1) != pixels(2)


def test_made_up_text_shows_every_label_and_keeps_to_one_script_in_a_word():
    latin, cyrillic = set("abcdeé"), set("жэюя")
    make = MadeUpText(sorted(latin | cyrillic | set("12.")), Dice(0), roll_call=True)
    assert {label for _ in range(3) for label in make()} == latin | cyrillic | set("12.")
    words = [set(word) for _ in range(300) for word in "".join(make()).split()]
    assert sum(bool(word & latin and word & cyrillic) for word in words) < 0.05 * len(words)


@pytest.mark.parametrize("seed", range(10))
def test_a_segment_face_draws_each_label_in_its_own_way(seed):
    clusters = segment_face(Dice(seed)).shape(SEGMENT_LABELS, 44, "none")
    assert len({each.sprites[0].ink.tobytes() for each in clusters}) == len(SEGMENT_LABELS)
