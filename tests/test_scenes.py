"""The scene generator's truth, checked against its own pixels and against Pillow's layout."""

import cv2
import numpy as np
import pytest
from PIL import ImageFont

from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.inputs.charsets import charset
from glyphparts.synthesis.scenes.generate import generate_scene
from glyphparts.synthesis.scenes.settings import Layout, SceneSettings

CLEAN = {"blur": 0, "noise": 0, "light": 0, "clutter": 0}


@pytest.fixture(scope="module")
def glyphs(sans_font):
    return render_glyphs(read_faces(sans_font)[0], charset("ascii"), 96)[0]


@pytest.mark.parametrize("layout", sorted(set(Layout.__args__) - {"damaged"}))
def test_each_quad_is_the_box_of_its_ink(glyphs, layout):
    letters = [each for each in glyphs if each.label in "EHN"]  # their boxes have solid sides
    settings = SceneSettings(layout, 640, 480, 4, 60, 80, slant=30, **CLEAN)
    scene = generate_scene([letters], settings, 1)
    assert scene.labels
    grey = cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2GRAY)
    for quad in scene.quads:
        square = np.float32([[6, 6], [106, 6], [106, 106], [6, 106]])
        matrix = cv2.getPerspectiveTransform(quad - 0.5, square - 0.5)
        upright = cv2.warpPerspective(grey, matrix, (112, 112)).astype(int)
        contrast = np.abs(upright - upright[0, 56])
        box = cv2.boundingRect((contrast > contrast.max() / 2).astype(np.uint8))
        assert box == pytest.approx((6, 6, 100, 100), abs=3)


def test_a_line_is_set_as_pillow_sets_it(glyphs, sans_font):
    text = "Hig 3.5%"
    settings = SceneSettings("screen", 600, 200, 1, 80, 80, **CLEAN)
    scene = generate_scene([glyphs], settings, 0, texts=[text])
    font = ImageFont.truetype(sans_font, 80)
    width, height = font.getmask(text).getbbox()[2:] - np.array(font.getmask(text).getbbox()[:2])
    assert np.ptp(scene.quads.reshape(-1, 2), axis=0) == pytest.approx([width, height], abs=3)
    assert scene.record("a.png")["text"] == text


def test_the_seed_decides_the_scene(glyphs):
    settings = SceneSettings("damaged", 200, 150, 6)
    first, again, other = (generate_scene([glyphs], settings, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.pixels, again.pixels)
    assert first.labels == again.labels != other.labels


def test_a_photograph_lies_behind(glyphs):
    red = np.full((30, 40, 3), (255, 0, 0), np.uint8)
    scene = generate_scene([glyphs], SceneSettings(width=200, height=150, count=0), 0, [red])
    assert scene.labels == []
    assert scene.pixels[75, 100, 0] > scene.pixels[75, 100, 1] + 100


@pytest.mark.parametrize("wrong", [{"width": 3}, {"min_size": 0}, {"slant": 89}, {"clutter": 2}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(ValueError):
        SceneSettings(**wrong)
