"""Lines in whole images: the detector, the line reader, exact boxes, linking and order."""

import base64
import random
from itertools import product

import numpy as np
import pytest
from flow_helpers import OFFLINE, find_program
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import sync_playwright
from test_read import line

import glyphparts
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.inputs.charsets import charset
from glyphparts.lines.context import likeliest
from glyphparts.lines.results import Character, Line, Word
from glyphparts.spotting.boxes import Fitted
from glyphparts.spotting.linking import linked
from glyphparts.spotting.merging import merged
from glyphparts.spotting.order import in_reading_order
from glyphparts.spotting.quads import angle_of, corners_of
from glyphparts.spotting.ribbons import ribbons_through
from glyphparts.spotting.weights import Logistic
from glyphparts.synthesis.scenes.generate import generate_scene
from glyphparts.synthesis.scenes.settings import SceneSettings

CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
WORDS = [
    "Open",
    "recent",
    "project",
    "Save",
    "changes",
    "before",
    "closing",
    "window",
    "Total",
    "14",
    "208",
    "59.90",
    "market",
]


@pytest.fixture(scope="module")
def bundled():
    return glyphparts.Spotter()


@pytest.fixture(scope="module")
def taught(sans_font, tmp_path_factory):
    out = tmp_path_factory.mktemp("sans") / "sans.model"
    return glyphparts.Spotter(glyphparts.teach(sans_font, charset="ascii", out=out))


@pytest.mark.parametrize("layout", ["horizontal", "vertical", "slanted", "curved"])
def test_a_line_in_a_taught_font_has_its_text_and_exact_boxes(taught, sans_font, layout):
    text = "Gate 6N -3.5% bus"
    glyphs, _ = render_glyphs(read_faces(sans_font)[0], charset("ascii"), 96)
    looks = SceneSettings(layout, 900, 900, 1, 44, 44, slant=15, clutter=0.2)
    scene = generate_scene([glyphs], looks, 3, texts=[text])
    (found,) = taught(scene.pixels).lines
    assert (found.text, found.vertical) == (text, layout == "vertical")
    errors = np.linalg.norm([each.quad for each in found.characters] - scene.quads, axis=2)
    assert np.median(errors) < 0.7


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_turned_line_reads_in_its_own_direction(bundled, serif_font, turn):
    (found,) = bundled(line(serif_font, "Departures 69", margin=30).rotate(turn, expand=True)).lines
    assert found.text == "Departures 69"
    assert all(abs((each.angle - turn + 180) % 360 - 180) < 12 for each in found.characters)


@pytest.mark.parametrize("em", [11, 40, 400])
def test_text_from_small_print_to_the_whole_frame(bundled, sans_font, em):
    assert bundled(line(sans_font, "Better 24", em, margin=8)).text == "Better 24"


def test_digits_in_a_tables_column_are_rows(bundled, serif_font):
    image, rows = Image.new("L", (420, 150), 255), [["Otters", "9", "7"], ["Herons", "4", "6"]]
    rows.append(["Badgers", "2", "3"])
    for y, x in product(range(3), repeat=2):
        place = 20 + 150 * x, 20 + 34 * y
        ImageDraw.Draw(image).text(place, rows[y][x], 0, ImageFont.truetype(serif_font, 24))
    assert bundled(image).text.split() == [cell for row in rows for cell in row]


@pytest.mark.parametrize(("fill", "outline"), [("white", "black"), ("navy", "white")])
def test_outlined_text_survives_on_a_transparent_image(bundled, sans_font, fill, outline):
    image, font = Image.new("RGBA", (420, 70)), ImageFont.truetype(sans_font, 30)
    ImageDraw.Draw(image).text(
        (15, 15), "Wait for the next train", fill, font, stroke_width=2, stroke_fill=outline
    )
    assert bundled(image).text == "Wait for the next train"


def test_text_that_a_browser_draws_is_read(bundled, sans_font, serif_font):
    """An accuracy floor on images that our generators had no part in."""
    rng, right, total = random.Random(0), 0, 0
    styles = [
        "",
        "text-decoration:underline",
        "background:#134;color:#eee",
        "border:1px solid;padding:3px",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_program("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 420, "height": 480})
        for font, size in product((sans_font, serif_font), (12, 16)):
            texts = [" ".join(rng.sample(WORDS, 3)) for _ in range(12)]
            rows = (f"<p><span style='{rng.choice(styles)}'>{each}</span>" for each in texts)
            page.set_content(f"<body style='font:{size}px tested'>{''.join(rows)}")
            load = """async (x) => document.fonts.add(
                await new FontFace('tested', `url(data:font/ttf;base64,${x})`).load())"""
            page.evaluate(load, base64.b64encode(font.read_bytes()).decode())
            read = bundled(page.screenshot()).text.split("\n")
            right, total = right + sum(each in read for each in texts), total + len(texts)
    assert right >= 0.9 * total


def test_a_bent_core_gives_a_ribbon_along_it_and_a_broken_one_is_joined():
    x, offset = (each.ravel() for each in np.meshgrid(np.arange(0.0, 200, 2), [-2, 0, 2]))
    y = (x - 100) ** 2 / 400 + offset
    core = np.column_stack([x, y, np.tile([0.9, 14, 1, 0], (len(x), 1))])
    (ribbon,) = ribbons_through([core[x < 90], core[x > 104]])
    along, middle = ribbon.middle.T
    np.testing.assert_allclose(middle, (along - 100) ** 2 / 400, atol=1.5)
    assert ribbon.height == pytest.approx(14)
    assert len(ribbons_through([core[x < 70], core[x > 130]])) == 2


def planted(rows, degrees=0):
    """A line for each (text, x, y), in square cells of side 1."""
    turn = np.radians(degrees)
    matrix = 30 * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    lines = []
    for text, x, y in rows:
        quads = [(CORNERS * (0.8, 1) + (x + i, y)) @ matrix for i in range(len(text))]
        characters = (
            Character(c, 1, angle_of(q), corners_of(q)) for c, q in zip(text, quads, strict=True)
        )
        lines.append(Line((Word(tuple(characters)),)))
    return random.Random(0).sample(lines, len(lines))


def texts(lines):
    return [each.text for each in in_reading_order(linked(lines))]


@pytest.mark.parametrize("degrees", [0, 25, 90, 180])
def test_prose_is_read_by_columns_under_its_heading(degrees):
    heading = "A_heading_that_bridges_the_gutter"
    left, right = ([f"the_{side}_column_row_{n}" for n in "234"] for side in ("left", "right"))
    rows = [(heading, 0, 0)]
    rows += [
        (text, x, 2.5 + 1.2 * n)
        for x, own in ((0, left), (26, right))
        for n, text in enumerate(own)
    ]
    assert texts(planted(rows, degrees)) == [heading, *left, *right]


def test_lone_characters_link_into_rows_and_columns_but_digits_do_not_stack():
    assert texts(planted([("E", 0, 0), ("X", 1.3, 0), ("I", 2.6, 0), ("T", 3.9, 0)])) == ["EXIT"]
    assert texts(planted([("NO", 0, 0), ("WAY", 2.7, 0)])) == ["NO WAY"]
    assert texts(planted([(label, 0, 1.1 * n) for n, label in enumerate("INN")])) == ["INN"]
    assert texts(planted([(label, 0, 1.1 * n) for n, label in enumerate("941")])) == list("941")
    assert texts(planted([(label, -n, 0) for n, label in enumerate("שלום")])) == ["שלום"]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(0, 30))
def test_any_boxes_at_all_are_linked_without_loss(seed, count):
    rng = np.random.default_rng(seed)
    quads = (
        CORNERS * rng.choice([0, 1, 10, 12], 2) + 12 * rng.integers(0, 5, 2) for _ in range(count)
    )
    turned = (np.roll(each, rng.integers(4), 0) for each in quads)
    lone = [
        Line((Word((Character(chr(65 + i), 1, 0, corners_of(x)),)),)) for i, x in enumerate(turned)
    ]
    assert sorted("".join(texts(lone)).replace(" ", "")) == [each.text for each in lone]


@pytest.mark.parametrize(
    ("text", "alike"),
    [
        ("ローマ", "ロ口"),
        ("入口", "ロ口"),
        ("一番", "一ー"),
        ("コーヒー", "一ー"),
        ("2010", "0O"),
        ("いい", "ぃい"),
        ("-X1", "−-"),
    ],
)
def test_look_alikes_take_their_neighbours_script(text, alike):
    options = [[(each, 0.0) for each in (alike if c in alike else c)] for c in text]
    picks = likeliest(options, [False] * len(text))
    assert "".join(each[pick][0] for each, pick in zip(options, picks, strict=True)) == text


@pytest.mark.parametrize("label", "4A")
def test_a_close_crop_of_a_very_narrow_character_is_read(sans_font, label):
    image = line(sans_font, label, 100)
    assert glyphparts.spot(image.resize((image.width // 4, image.height))).text == label


def test_look_alikes_of_two_alphabets_follow_their_word(sans_font, quick, tmp_path):
    text = "Скоро поезд на север"
    model = glyphparts.teach(sans_font, chars=f"{text}Cpoeackt", config=quick, out=tmp_path / "m")
    assert glyphparts.spot(line(sans_font, text, 40, margin=30), model).text == text


@pytest.mark.parametrize(
    ("read", "found", "kept"), [("や", "ゃ", "や"), ("s", "S", "s"), ("a", "b", "b")]
)
def test_a_lone_character_overrules_a_lines_shape_but_not_its_size(read, found, kept):
    def fitted(text, agreement):
        quads = [tuple(map(tuple, 20 * CORNERS + (30 * i, 0))) for i in range(len(text))]
        characters = (Character(x, 0.9, 0.0, quad) for x, quad in zip(text, quads, strict=True))
        return Fitted(Line((Word(tuple(characters)),)), np.full(len(text), agreement))

    always = Logistic({"bias": 1.0})
    (line,), _ = merged([fitted(f"{read}12", 0.7)], [fitted(found, 0.99)], always)
    assert line.text == f"{kept}12"
