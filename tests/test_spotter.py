"""The search for lone characters, on characters that Pillow draws where the test says."""

import string
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from glyphparts.api.teach import teach
from glyphparts.glyph import Glyph
from glyphparts.spotting.chain import ChainSpotter
from glyphparts.spotting.guesses import near_pairs
from glyphparts.spotting.templates import build_templates
from glyphparts.spotting.types import SpotOptions
from glyphparts.storage.model_file import BUNDLED_MODEL, read_model
from glyphparts.words.templates import Templates

TAUGHT = "AEFGHIKNORTZ2469ÄÉ%"


@pytest.fixture(scope="module")
def model(sans_font, tmp_path_factory):
    path = tmp_path_factory.mktemp("spotter") / "sans.model"
    teach(sans_font, chars=TAUGHT, out=path, workers=1)
    return read_model(path)


def spot(model, image, allowed=None, **options):
    """(label, detection) from left to right."""
    mask = np.array([allowed is None or each.label in allowed for each in model.classes])
    found = ChainSpotter(model, mask, SpotOptions(**options))(np.asarray(image)).detections
    found.sort(key=lambda each: each.quad[:, 0].mean())
    return [(model.classes[each.class_index].label, each) for each in found]


def text_of(model, image, **options):
    return "".join(label for label, _ in spot(model, image, **options))


def paper(width=640, height=240, seed=0):
    """Soft blotches of middling colours, so that neither black nor white ink is the paper's."""
    blotches = np.random.default_rng(seed).uniform(95, 165, (height // 16, width // 16, 3))
    return cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC).astype(np.uint8)


def stamp(image, font, label, middle, size=70, turn=0, squash=1.0, colour=(10, 10, 10)):
    """Draw a character, turned anticlockwise and then foreshortened, and return its quad."""
    canvas = Image.new("L", (600, 600))
    ImageDraw.Draw(canvas).text((150, 150), label, 255, ImageFont.truetype(font, 4 * 70))
    ink = np.asarray(canvas.crop(canvas.getbbox()))
    height, width = ink.shape
    scale = size / max(width, height)
    linear = np.diag([squash, 1]) @ cv2.getRotationMatrix2D((0, 0), turn, scale)[:, :2]
    shift = np.array(middle) - linear @ (width / 2, height / 2)
    soft = cv2.GaussianBlur(np.pad(ink, 20), (0, 0), 0.5 / scale)
    warp = np.column_stack([linear, shift - 0.5 - linear @ (19.5, 19.5)])
    cover = cv2.warpAffine(soft, warp, image.shape[1::-1])[..., None] / 255
    image[:] = image * (1 - cover) + np.array(colour) * cover
    return np.array([(0, 0), (width, 0), (width, height), (0, height)]) @ linear.T + shift


def write(font, text, size=60, step=None, **style):
    image = Image.new("RGB", (560, 120), (235, 230, 220))
    face, x = ImageFont.truetype(font, size), 20
    for label in text:
        ImageDraw.Draw(image).text((x, 20), label, font=face, **{"fill": (20, 20, 60), **style})
        x += face.getlength(label) + (step or 0)
    return image


@pytest.mark.parametrize("squash", [1.0, 0.71])
def test_any_turn_slant_and_polarity_gives_the_planted_box(model, sans_font, squash):
    image = paper()
    planted = [("R", 35, (10, 10, 10)), ("G", 160, (250, 250, 250)), ("4", 250, (200, 0, 0))]
    quads = [
        stamp(image, sans_font, label, (110 + 200 * at, 120), 90, turn, squash, colour)
        for at, (label, turn, colour) in enumerate(planted)
    ]
    found = spot(model, image)
    assert [label for label, _ in found] == ["R", "G", "4"]
    for (_, detection), quad in zip(found, quads, strict=True):
        assert np.linalg.norm(detection.quad - quad, axis=1).mean() < 0.02 * 90


@pytest.mark.parametrize("size", [16, 60, 590])
def test_sizes_from_16_pixels_to_the_whole_frame(model, sans_font, size):
    image = paper(600, 600)
    stamp(image, sans_font, "R", (300, 300), size)
    assert text_of(model, image) == "R"


@pytest.mark.parametrize("label", "IO")
def test_a_lone_simple_shape_is_reported(model, sans_font, label):
    assert text_of(model, write(sans_font, label)) == label


def test_a_whole_character_beats_its_parts_but_no_part_is_imagined(model, sans_font):
    assert text_of(model, write(sans_font, "ÄAÉE%F", step=12)) == "ÄAÉE%F"


def test_a_turned_shape_follows_its_neighbours(model, sans_font):
    line = write(sans_font, "R6GN4", step=8)
    assert text_of(model, line) == "R6GN4"
    assert text_of(model, line.rotate(180)) == "4NG6R"


def test_a_lone_shape_is_upright_and_offers_the_turned_reading(model, sans_font):
    [(label, detection)] = spot(model, write(sans_font, "6").rotate(180))
    assert label == "9"
    turned = detection.alternatives[0]
    assert model.classes[turned.class_index].label == "6"
    np.testing.assert_allclose(turned.quad, np.roll(detection.quad, 2, axis=0), atol=2)


def test_outlined_letters_are_read(model, sans_font):
    hollow = {"fill": (235, 230, 220), "stroke_width": 2, "stroke_fill": "black"}
    assert text_of(model, write(sans_font, "GRAZE", 80, step=12, **hollow)) == "GRAZE"


def test_a_character_that_is_cut_and_crossed_out_is_found_beside_others(model, sans_font):
    image = write(sans_font, "G R H", 80)
    draw = ImageDraw.Draw(image)
    draw.line((105, 20, 160, 110), (235, 230, 220), 6)
    draw.line((85, 95, 185, 25), (20, 20, 60), 3)
    assert text_of(model, image) == "GRH"


def test_a_pixel_font_is_read_at_its_own_size(pixel_font, tmp_path):
    teach(pixel_font, chars=string.ascii_uppercase, out=tmp_path / "pixel.model", workers=1)
    image = Image.fromarray(paper(160, 48))
    draw = ImageDraw.Draw(image)
    draw.fontmode = "1"
    draw.text((20, 16), "GAMEOVER", "yellow", ImageFont.truetype(pixel_font, 10))
    assert text_of(read_model(tmp_path / "pixel.model"), image) == "GAMEOVER"


def test_the_bundled_model_reads_a_slanted_line(serif_font):
    image = write(serif_font, "Heart 24", step=3).rotate(25, Image.BICUBIC, True, fillcolor="gray")
    assert text_of(read_model(BUNDLED_MODEL), image) == "Heart24"


def test_options_and_allowed_classes_limit_the_answers(model, sans_font):
    image = paper()
    stamp(image, sans_font, "R", (100, 120), 30)
    stamp(image, sans_font, "G", (300, 120), 90)
    stamp(image, sans_font, "4", (500, 120), 90, turn=70)
    assert text_of(model, image) == "RG4"
    assert text_of(model, image, min_size=50) == "G4"
    assert text_of(model, image, max_angle=30) == "RG"
    assert text_of(model, image, allowed="R4") == "R4"


@pytest.mark.parametrize("shape", [(1, 1), (3, 500, 3), (500, 7), (64, 64, 3), (301, 203, 3)])
def test_noise_of_any_shape_holds_no_characters(model, shape):
    assert not spot(model, np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8))


def test_threads_share_a_spotter(model, sans_font):
    spotter = ChainSpotter(model, np.ones(len(model.classes), bool), SpotOptions())
    images = [np.asarray(write(sans_font, text, step=8)) for text in ("GR4", "K2", "FATE") * 2]
    with ThreadPoolExecutor(3) as pool:
        assert [len(each.detections) for each in pool.map(spotter, images)] == [3, 2, 4] * 2


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 40), st.integers(0, 40), st.integers(0, 1000))
def test_near_pairs_agree_with_trying_all(count, other_count, seed):
    rng = np.random.default_rng(seed)
    points, others = (rng.uniform(-50, 500, (n, 2)).astype("f") for n in (count, other_count))
    radii = rng.exponential(80, count).astype("f")
    expected = np.linalg.norm(points[:, None] - others, axis=2) <= radii[:, None]
    assert set(zip(*near_pairs(points, radii, others), strict=True)) == set(
        zip(*np.nonzero(expected), strict=True)
    )


def ring(label, thickness, side=64):
    ink = cv2.circle(np.zeros((side, side), np.uint8), (32, 32), 24, 255, thickness)
    return Glyph(label, ink, em=80)


def test_templates_are_capped_and_keep_each_kind_of_face():
    glyphs = [ring("o", 2 + at % 14) for at in range(500)] + [ring("x", 3)] * 5
    glyphs += [Glyph("o", np.triu(np.full((64, 40 + at % 20), 255, np.uint8))) for at in range(99)]
    templates = Templates(**build_templates(glyphs, {"o": 0, "x": 1}))
    assert len(templates.of_class(0)) == 18
    assert len(templates.of_class(1)) == 1  # the same drawing five times
    assert {templates.glyph(at).em > 0 for at in templates.of_class(0)} == {True, False}


def test_templates_of_a_base_model_are_kept():
    base = Templates(**build_templates([ring("o", 3)], {"o": 0}))
    grown = Templates(**build_templates([ring("x", 9), ring("o", 12)], {"o": 0, "x": 1}, base))
    assert grown.classes.tolist() == [0, 0, 1]
    np.testing.assert_array_equal(grown.ink(1), base.ink(0))
    assert grown.glyph(1).em == pytest.approx(80 * 48 / 64)
