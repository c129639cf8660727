"""The line step, given a spotter that makes chosen mistakes."""

from dataclasses import replace
from importlib import metadata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import glyphs_of, planted, template_model

from glyphparts.lines.context import likeliest
from glyphparts.lines.results import Character
from glyphparts.scenes.generate import Scene, generate_scene
from glyphparts.scenes.layouts import Placement, pose
from glyphparts.scenes.settings import SceneSettings
from glyphparts.spotting.lines.order import in_logical_order
from glyphparts.spotting.lines.reader import LineGrouper
from glyphparts.spotting.types import Detection, Reading

JAPANESE_FONT = "matplotlib_fontja/fonts/ipaexg.ttf"
TURNS = {"6": [("9", 2)], "9": [("6", 2)], "N": [("Z", 1)], "n": [("u", 2)], "b": [("q", 2)]}


@pytest.fixture(scope="module")
def glyphs(sans_font):
    return glyphs_of(sans_font)


@pytest.fixture(scope="module")
def model(glyphs):
    return template_model(glyphs)


def scene_of(glyphs, text, layout="horizontal"):
    settings = SceneSettings(layout, 900, 900, 1, 44, 44, slant=15, clutter=0.2)
    return generate_scene([glyphs], settings, 3, texts=[text])


def read(model, scene, allows=lambda label: True, **faults):
    return LineGrouper(model, allows)(scene.pixels, planted(scene, model, jitter=0.2, **faults))


def texts(lines):
    return [line.text for line in lines]


@pytest.mark.parametrize("layout", ["horizontal", "vertical", "slanted", "curved"])
def test_case_turns_and_punctuation_follow_the_line(glyphs, model, layout):
    text = "Cox 6N -3.5% bus"
    faults = {
        "missed": lambda label: not label.isalnum(),
        "misread": dict(zip("Coxs", "cOXS", strict=True)),
        "turns": TURNS,
    }
    (line,) = read(model, scene_of(glyphs, text, layout), **faults)
    assert (line.text, line.vertical) == (text, layout == "vertical")


def test_an_untaught_font_is_settled_by_size_and_context(serif_font, model, glyphs):
    several = template_model(glyphs, glyphs_of(serif_font.with_name("STIXGeneral.ttf")))
    scene = scene_of(glyphs_of(serif_font), "Room 101, FLOOR 2.5")
    misread = dict(zip("o0O1", "OO0l", strict=True))
    lines = read(several, scene, misread=misread, missed=lambda label: label in ",.")
    assert texts(lines) == ["Room 101, FLOOR 2.5"]


def test_a_dot_tells_i_from_l_in_an_untaught_font(serif_font, glyphs):
    several = template_model(glyphs, glyphs_of(serif_font.with_name("STIXGeneral.ttf")))
    scene = scene_of(glyphs_of(serif_font), "mobile Hall")
    assert texts(read(several, scene, misread={"i": "l", "l": "i"})) == ["mobile Hall"]


def test_missed_and_misread_letters_are_recovered(glyphs, model):
    scene = scene_of(glyphs, "marketplace")
    lines = read(model, scene, missed=lambda label: label in "mkce", misread={"p": "D"})
    assert texts(lines) == ["marketplace"]


def test_only_allowed_characters_are_found(glyphs, model):
    scene = scene_of(glyphs, "10:45")
    lines = read(model, scene, str.isdigit, missed=lambda label: label == ":")
    assert texts(lines)[0].replace(" ", "") == "1045"


def test_an_upside_down_line_reads_in_its_own_direction(glyphs, model):
    scene = scene_of(glyphs, "Gate 69")
    turned = Scene(
        np.ascontiguousarray(scene.pixels[::-1, ::-1]), scene.labels, 900 - scene.quads, []
    )
    (line,) = read(model, turned, turns=TURNS)
    assert line.text == "Gate 69"
    assert all(abs(each.angle) > 170 for each in line.characters)


@pytest.mark.parametrize("layout", ["horizontal", "vertical"])
def test_a_cipher_of_turned_symbols_reads_upright(cipher_font, layout):
    glyphs = glyphs_of(cipher_font)
    labels = sorted(each.label for each in glyphs)
    turns = {
        label: [(labels[i // 4 * 4 + (i + k) % 4], -k) for k in (1, 2, 3)]
        for i, label in enumerate(labels)
    }
    scene = scene_of(glyphs, "ABCD WHO GAVE", layout)
    assert texts(read(template_model(glyphs), scene, turns=turns)) == ["ABCD WHO GAVE"]


def test_a_lone_character_is_upright_with_its_turn_as_an_alternative(glyphs, model):
    ((six,),) = (line.characters for line in read(model, scene_of(glyphs, "6"), turns=TURNS))
    assert (six.label, round(six.angle, -1)) == ("6", 0)
    assert any(each.label == "9" and abs(each.angle) > 170 for each in six.alternatives)


def typeset(glyphs, rows, degrees=0):
    """A scene without pixels, from (text, x, y) in ems."""
    by_label, labels, quads = {each.label: each for each in glyphs}, [], []
    for text, x, y in rows:
        for glyph in map(by_label.get, text):
            if glyph:
                place = pose(x + glyph.left, y - glyph.top, 0, 1 / glyph.em)
                labels.append(glyph.label)
                quads.append(Placement(glyph, pose(0, 0, degrees, 30) @ place).quad)
            x += glyph.advance if glyph else glyphs[0].space
    return Scene(np.zeros((8, 8), np.uint8), labels, np.float32(quads), [])


@pytest.mark.parametrize("degrees", [0, 25, 90, 180])
def test_prose_is_read_by_columns_under_its_heading(glyphs, model, degrees):
    heading = "A heading that bridges the gutter between them"
    left = [f"the left column, row {n}" for n in "234"]
    right = [f"the right column, row {n}" for n in "234"]
    rows = [(heading, 0, 0)]
    rows += [(text, 0, 2.5 + 1.2 * n) for n, text in enumerate(left)]
    rows += [(text, 15, 2.5 + 1.2 * n) for n, text in enumerate(right)]
    assert texts(read(model, typeset(glyphs, rows, degrees))) == [heading, *left, *right]


def test_a_table_is_read_by_rows(glyphs, model):
    cells = ["HP", "23", "MP", "45", "EXP", "78"]
    rows = [(text, 6 * (n % 2), 1.3 * (n // 2)) for n, text in enumerate(cells)]
    assert texts(read(model, typeset(glyphs, rows))) == cells


def test_a_row_does_not_take_a_character_from_a_column(glyphs, model):
    rows = [(label, 0, 1.05 * n) for n, label in enumerate("HOTEL")] + [("rooms here", 1.8, 2.1)]
    assert sorted(texts(read(model, typeset(glyphs, rows)))) == ["HOTEL", "rooms here"]


def test_letter_spacing_is_no_space(glyphs, model):
    advances = {each.label: each.advance for each in glyphs} | {" ": glyphs[0].space}
    pens = np.cumsum([0] + [advances[label] + 0.45 for label in "MAIN EXI"])
    rows = [(label, pen, 0) for label, pen in zip("MAIN EXIT", pens, strict=True)]
    assert texts(read(model, typeset(glyphs, rows))) == ["MAIN EXIT"]
    assert texts(read(model, typeset(glyphs, [("2 3 4 5 7", 0, 0)]))) == ["2 3 4 5 7"]


@pytest.mark.parametrize(
    ("text", "alike"),
    [("ローマ", "ロ口"), ("入口", "ロ口"), ("一番", "一ー"), ("コーヒー", "一ー"), ("2010", "0O")],
)
def test_look_alikes_take_their_neighbours_script(text, alike):
    options = [[(each, 0.0) for each in (alike if c in alike else c)] for c in text]
    picks = likeliest(options, [False] * len(text))
    assert "".join(each[pick][0] for each, pick in zip(options, picks, strict=True)) == text


def test_hebrew_reads_from_the_right_and_its_numbers_from_the_left():
    seen = [None if each == " " else Character(each, 1, 0, ()) for each in "1.5 " + "שלום"[::-1]]
    assert "".join(c.label if c else " " for c in in_logical_order(seen)) == "שלום 1.5"


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(0, 30))
def test_any_boxes_at_all_are_grouped_without_loss(sans_font, seed, count):
    model = template_model(glyphs_of(sans_font, "Ao0l.-", 32))
    rng = np.random.default_rng(seed)
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])

    def reading():
        index = int(rng.integers(len(model.classes)))
        quad = corners * rng.choice([0, 1, 10, 12, 300], 2) + 12 * rng.integers(-1, 8, 2)
        return index, np.roll(quad, rng.integers(2), 0).astype(np.float32), 0.9, index

    found = [Detection(*reading(), (Reading(*reading()),)) for _ in range(count)]
    image = rng.integers(0, 255, (60, 80), np.uint8)
    grouped = LineGrouper(model, lambda label: True, revise=False)(image, found)
    assert sum(len(line.characters) for line in grouped) == count
    revised = LineGrouper(model, lambda label: True)(image, found)
    assert all(np.isfinite(each.quad).all() for line in revised for each in line.characters)


def test_a_narrow_space_survives_among_evenly_set_japanese_with_loose_boxes():
    text = "陪我暇藩廊らふどぃひどる 7"
    font = metadata.distribution("matplotlib-fontja").locate_file(JAPANESE_FONT)
    glyphs = glyphs_of(font, sorted(set(text) - {" "}))
    model, scene = template_model(glyphs), scene_of(glyphs, text)
    loose = [
        replace(each, quad=each.quad + 0.1 * (-1) ** (at // 2) * (each.quad - each.quad.mean(0)))
        for at, each in enumerate(planted(scene, model))
    ]
    assert texts(LineGrouper(model, lambda label: True)(scene.pixels, loose)) == [text]
