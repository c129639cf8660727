import json
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter

import numpy as np
import psutil
import pytest
from flow_helpers import wait_for
from font_builders import NOTDEF, build_font, font_builder, pixel_shapes, rectangle
from font_formats import FORMATS, bdf, bitmap, remapped
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables.TupleVariation import TupleVariation
from fontTools.varLib.featureVars import addFeatureVariations
from kills import is_alive
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

from glyphparts.cli import make_app
from glyphparts.config import Config
from glyphparts.errors import FontError, UsageError
from glyphparts.fonts import isolation
from glyphparts.fonts.catalogue import catalogue_fonts
from glyphparts.fonts.families import family_key, split_side
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.inputs.charsets import resolve_characters
from glyphparts.stages.dataset import gather_glyphs
from glyphparts.stages.runner import Runner
from glyphparts.storage.workspace import Workspace


def render(path, labels, size=64):
    return render_glyphs(read_faces(path)[0], labels, size)


@pytest.mark.parametrize("name", FORMATS)
def test_every_kind_of_font_draws_the_planted_pixels(tmp_path, name):
    (tmp_path / name).write_bytes(FORMATS[name]())
    face = catalogue_fonts([tmp_path]).faces[0]
    assert face.family == "Arcade" and set("F7%") < set(face.coverage)
    glyphs, skipped = render_glyphs(face, "F7あ", size=70)
    assert skipped == {"あ": "missing"}
    for glyph in glyphs:
        np.testing.assert_array_equal(
            glyph.ink > 127, np.kron(bitmap(glyph.label), np.ones((10, 10)))
        )
        metrics = glyph.em, glyph.left, glyph.top, glyph.advance
        assert metrics == pytest.approx((100, 0, 0.7, 0.6), abs=0.011)


@pytest.mark.parametrize("label", ["g", "Q", "f", "é", "x\u0301", "AV", "😀"])
def test_ink_and_metrics_agree_with_freetype(sans_font, label):
    (glyph,), _ = render(sans_font, [label], size=128)
    canvas = Image.new("L", (2400, 2400))
    font = ImageFont.truetype(sans_font, 1000)
    if len(label) > 1 and font.layout_engine != ImageFont.Layout.RAQM:
        pytest.skip("this Pillow cannot shape text")
    ImageDraw.Draw(canvas).text((400, 1400), label, 255, font, anchor="ls")
    left, top, _, _ = box = canvas.getbbox()
    expected = canvas.crop(box).resize(glyph.ink.shape[::-1], Image.Resampling.BOX)
    assert np.abs(glyph.ink - np.asarray(expected, float)).mean() < 8
    measured = (left - 400) / 1000, (1400 - top) / 1000, font.getlength(label) / 1000
    assert (glyph.left, glyph.top, glyph.advance) == pytest.approx(measured, abs=0.01)


def test_unusable_glyphs_are_skipped_with_their_reason(tmp_path):
    shapes = pixel_shapes() | {"B": [], "C": NOTDEF, "0": NOTDEF}
    glyphs, skipped = render(
        build_font(tmp_path / "a.ttf", "A", shapes), ["A", "B", "C", "0", "z", "Az"]
    )
    assert [glyph.label for glyph in glyphs] == ["A", "0"]
    assert skipped == {"B": "blank", "C": "notdef", "z": "missing", "Az": "missing"}


@pytest.mark.parametrize("declared", [(-2000, 0, -1900, 100), (-2000, -9000, 9000, 9000)])
def test_overhang_is_kept_whatever_box_the_font_declares(tmp_path, declared):
    font = font_builder("A", {"A": [rectangle(-2000, -500, 2000, 1500)]}).font
    font.save(tmp_path / "a.ttf")
    font.recalcBBoxes, stored = False, font["glyf"]["A"]
    stored.xMin, stored.yMin, stored.xMax, stored.yMax = declared
    font.save(tmp_path / "a.ttf")
    (glyph,), _ = render(tmp_path / "a.ttf", "A")
    assert glyph.ink.shape == pytest.approx((32, 64), abs=1) and glyph.ink.mean() > 240
    assert (glyph.left, glyph.top) == pytest.approx((-2, 1.5), abs=0.1)


@pytest.mark.parametrize(
    ("registry", "variant", "code_of_a", "label"),
    [
        ("JISX0208.1983", "0", 0x2441, "ち"),
        ("KOI8", "R", 0xC1, "а"),
        ("Mine", "0", 0xC1, "\U000f00c1"),
    ],
)
def test_a_bitmap_font_is_labelled_by_its_own_encoding(
    tmp_path, registry, variant, code_of_a, label
):
    (tmp_path / "a.bdf").write_bytes(bdf(registry, variant, lambda c: code_of_a - 65 + ord(c)))
    (glyph,), _ = render(tmp_path / "a.bdf", label, size=7)
    np.testing.assert_array_equal(glyph.ink > 0, bitmap("A"))


def test_every_face_of_a_collection(tmp_path):
    (tmp_path / "two.ttc").write_bytes(FORMATS["two.ttc"]())
    faces = read_faces(tmp_path / "two.ttc")
    assert [face.family for face in faces] == ["Arcade", "Second"]
    assert [render_glyphs(face, "A")[0][0].advance for face in faces] == [0.6, 0.9]


def test_a_variable_font_gives_its_named_instances(tmp_path):
    builder = font_builder("Flex", {"I": [rectangle(0, 0, 70, 700)]}, style="Thin")
    weights = {"Thin": 100, "Regular": 500, "Black": 900}
    instances = [{"stylename": name, "location": {"wght": w}} for name, w in weights.items()]
    builder.setupFvar([("wght", 100, 100, 900, "Weight")], instances)
    widen = [(0, 0), (0, 0), (280, 0), (280, 0)] + 4 * [(0, 0)]
    builder.setupGvar({"I": [TupleVariation({"wght": (0, 1, 1)}, widen)]})
    builder.save(tmp_path / "flex.ttf")
    faces = catalogue_fonts([tmp_path]).faces
    widths = {face.style: render_glyphs(face, "I", 70)[0][0].ink.shape[1] for face in faces}
    assert widths == {"Thin": 7, "Regular": 21, "Black": 35}


@pytest.mark.parametrize("feature", ["rvrn", "rclt", "rlig"])
def test_an_instance_gets_the_substitutions_that_it_requires(tmp_path, feature):
    builder = font_builder("Flex", pixel_shapes())
    instances = [{"stylename": str(slant), "location": {"slnt": slant}} for slant in (0, 15)]
    builder.setupFvar([("slnt", 0, 0, 15, "Slant")], instances)
    addFeatureVariations(builder.font, [([{"slnt": (0.5, 1)}], {"A": "F"})], feature)
    builder.save(tmp_path / "flex.ttf")
    for face, shape in zip(read_faces(tmp_path / "flex.ttf"), "AF", strict=True):
        (glyph,), _ = render_glyphs(face, "A", 7)
        np.testing.assert_array_equal(glyph.ink > 127, bitmap(shape))
        assert glyph.name == "A"


def test_a_lone_character_gets_required_forms_but_no_contextual_or_borrowed_ones(tmp_path):
    shapes = pixel_shapes()
    extra = {"\u795e": shapes["K"], "\u093e": shapes["L"], "\u25cc": shapes["O"]}
    builder = font_builder("A", shapes | extra)
    builder.addOpenTypeFeatures(
        "feature ccmp { sub A by F; } ccmp; feature calt { sub B by F; } calt;"
    )
    builder.save(tmp_path / "a.ttf")
    glyphs, skipped = render(tmp_path / "a.ttf", "AB\u093e\ufa19", size=7)
    assert skipped == {"\ufa19": "missing"}  # though it is canonically U+795E
    for glyph, shape in zip(glyphs, "FBL", strict=True):  # the vowel sign has no dotted circle
        np.testing.assert_array_equal(glyph.ink > 127, bitmap(shape))


@pytest.mark.parametrize("kind", ["plain.ttf", "plain.otf", "strike.otb"])
@pytest.mark.parametrize(
    ("platform", "encoding", "language", "labels"),
    [
        (3, 0, 0, {0xF041: "A", 0xF080: "€", 0xF081: "\uf081", 0xF09F: "Ÿ", 0xF0E9: "é"}),
        (3, 0, 0, {0xF07F: "\uf07f", 0xF0A0: "\uf0a0", 0xF0AD: "\uf0ad"}),
        (3, 0, 0, {0x41: "A", 0x80: "€", 0xAD: "\uf0ad"}),
        (1, 0, 0, {0x41: "A", 0x8E: "é", 0xE9: "È"}),
        (1, 0, 18, {0xDA: "Ğ"}),
        (1, 7, 0, {0x80: "А"}),
        (1, 1, 0, {0x41: "A", 0x82A0: "あ"}),
        (3, 2, 0, {0x41: "A", 0xB1: "ｱ", 0x8160: "〜", 0x82A0: "あ", 0x8740: "①"}),
        (3, 3, 0, {0xD6D0: "中"}),
        (3, 4, 0, {0xA4A4: "中"}),
        (3, 5, 0, {0xB0A1: "가"}),
    ],
)
def test_a_legacy_character_map_labels_every_glyph(
    tmp_path, kind, platform, encoding, language, labels
):
    maps = [(platform, encoding, language, dict(zip(labels, "FKLPR", strict=False)))]
    if platform == 3:
        maps.append((1, 0, 0, {0x5A: "Z"}))
    (tmp_path / kind).write_bytes(remapped(FORMATS[kind](), *maps))
    (face,) = read_faces(tmp_path / kind)
    assert set(resolve_characters(charsets="all").to_teach(face)) == set(labels.values())
    glyphs, _ = render_glyphs(face, labels.values(), 7)
    for glyph, shape in zip(glyphs, maps[0][3].values(), strict=True):
        np.testing.assert_array_equal(glyph.ink > 127, bitmap(shape))
    (pair,), _ = render_glyphs(face, [2 * glyphs[-1].label], 11)
    np.testing.assert_array_equal(pair.ink[:, 6:] > 127, glyphs[-1].ink > 127)


def test_a_symbol_also_answers_to_its_private_use_code(tmp_path):
    (tmp_path / "a.ttf").write_bytes(FORMATS["symbol.ttf"]())
    (glyph,), _ = render(tmp_path / "a.ttf", "\uf046", size=7)
    np.testing.assert_array_equal(glyph.ink > 127, bitmap("F"))


@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_font_is_skipped_wherever_it_was_cut(tmp_path, name):
    data = FORMATS[name]()
    for length in (20, len(data) // 2, len(data) * 9 // 10, len(data) - 4):
        (tmp_path / f"{length}-{name}").write_bytes(data[:length])
    catalogue = catalogue_fonts([tmp_path])
    assert not catalogue.faces
    assert [each.reason for each in catalogue.skipped] == 4 * ["the file is truncated"]


def test_teaching_warns_of_a_download_that_stopped(tmp_path, pixel_font, sans_font, caplog):
    data = sans_font.read_bytes()
    half = data[: len(data) // 2]
    (tmp_path / "cut.ttf").write_bytes(half)
    (tmp_path / "reserved.ttf").write_bytes(half.ljust(len(data), b"\0"))
    runner = Runner(Workspace.at(tmp_path / "workspace"))
    gather_glyphs(runner, Config(fonts=[pixel_font, *tmp_path.glob("*.ttf")], chars="AB"))
    for name in ("cut.ttf", "reserved.ttf"):
        assert f"{name}: the file is truncated" in caplog.text


def test_icons_carry_their_names(icon_font, pixel_font, tmp_path):
    assert render(icon_font, "\ue000")[0][0].name == "arrow-left"
    ligatures = build_font(tmp_path / "a.ttf", "A", {"a": [], "\ue000": pixel_shapes()["A"]})
    icons = [read_faces(path)[0].icons for path in (icon_font, ligatures, pixel_font)]
    assert icons == [True, True, False]


def test_the_catalogue_drops_copies_and_explains_what_it_skips(tmp_path, pixel_font):
    for name in ["a.TTF", "b-without-suffix", "._a.ttf"]:
        shutil.copy(pixel_font, tmp_path / name)
    (tmp_path / "c.otf").write_text("<html>")
    (tmp_path / "d.ttf").touch()
    (tmp_path / "e.woff").write_bytes(b"wOFF" + bytes(8) + 32 * b"\xff")
    (tmp_path / "licence.txt").write_text("true to type")
    catalogue = catalogue_fonts([tmp_path, tmp_path / "a.TTF"])
    assert [face.path.name for face in catalogue.faces] == ["a.TTF"]
    assert [each.reason for each in catalogue.skipped] == [
        f"a copy of {tmp_path / 'a.TTF'}",
        "the file is damaged or is not a font",
        "the file is empty",
        "the font is over the limit of 500 MB",
    ]


def test_an_installed_family_can_be_named(tmp_path, monkeypatch):
    (tmp_path / "two.ttc").write_bytes(FORMATS["two.ttc"]())
    monkeypatch.setattr("glyphparts.fonts.catalogue.installed_font_folders", lambda: [tmp_path])
    for name in ["second", "Second Regular"]:
        assert [face.family for face in catalogue_fonts([name]).faces] == ["Second"]
    with pytest.raises(UsageError, match="did you mean 'Arcade'"):
        catalogue_fonts(["Arcad"])
    with pytest.raises(UsageError, match="no such font file"):
        catalogue_fonts(["Arcade.ttf"])


SIBLINGS = [
    ["Foo", "Foo Bold", "Foo Outline BRK", "Foo SC", "FooAlt", "FOO-Italic", "foobold", "Foo2"],
    ["Kaliber Round BRK", "Mini Kaliber O TT BRK"],
    ["Inconsolata", "InconsolataN", "Inconsolatazi4"],
    ["IPAGothic", "IPAPGothic", "IPAexMincho"],
    ["STIXGeneral", "STIX Two Text"],
    ["cmr10", "cmtt10", "cmbx12"],
    ["QTFrank", "QTFrankHeavy"],
    ["QTFuture", "QTFuturePoster"],
    ["TeX Gyre Termes", "TeXGyreTermesX"],
    ["TeX Gyre Pagella"],
    ["Open Sans", "OpenSans Condensed"],
    ["8-bit Limit BRK", "8-bit Limit O BRK"],
    ["源ノ角ゴシック JP", "源ノ角ゴシック Code"],
    ["Z003"],
    ["P052"],
]


def test_siblings_share_a_key_and_strangers_do_not():
    keys = [{family_key(name) for name in names} for names in SIBLINGS]
    assert all(len(each) == 1 for each in keys), keys
    assert len(set.union(*keys)) == len(SIBLINGS)


def test_the_split_has_the_shares_asked_for():
    keys = [f"family {n}" for n in range(5000)]
    sides = Counter(split_side(key, validation=0.1, test=0.2) for key in keys)
    assert sides == pytest.approx({"train": 3500, "validation": 500, "test": 1000}, rel=0.1)


def sabotage(tmp_path, monkeypatch, fault):
    """Make new helpers run `fault` when they open bad.ttf, as a font library might."""
    (tmp_path / "sitecustomize.py").write_text(
        "import ctypes, sys, time\n"
        "def hook(event, arguments):\n"
        "    if event == 'open' and str(arguments[0]).endswith('bad.ttf'):\n"
        f"        {fault}\n"
        "sys.addaudithook(hook)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    isolation.stop_helpers()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("ctypes.string_at(0)", "crashes the font library"), ("time.sleep(600)", "took more than")],
)
def test_a_crash_or_hang_costs_only_its_font(tmp_path, monkeypatch, pixel_font, fault, reason):
    for name in ["bad.ttf", "good.ttf"]:
        shutil.copy(pixel_font, tmp_path / name)
    sabotage(tmp_path, monkeypatch, fault)
    monkeypatch.setattr(isolation, "_SECONDS", 2)
    catalogue = catalogue_fonts([tmp_path])
    isolation.stop_helpers()
    assert [face.path.name for face in catalogue.faces] == ["good.ttf"]
    assert reason in catalogue.skipped[0].reason


def test_a_killed_helper_does_not_condemn_the_next_font(pixel_font):
    faces = read_faces(pixel_font)
    os.kill(isolation._idle[-1].process.pid, signal.SIGKILL)
    assert read_faces(pixel_font) == faces


def test_helpers_end_with_a_parent_that_is_killed(pixel_font):
    script = (
        "import pathlib, sys; from glyphparts.fonts.render import read_faces;"
        "read_faces(pathlib.Path(sys.argv[1])); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, pixel_font], **pipes) as parent:
        parent.stdout.readline()
        (helper,) = psutil.Process(parent.pid).children()
        parent.kill()
    wait_for(lambda: not is_alive(helper), "the helper to end", seconds=60)


def test_a_font_without_a_character_map_is_refused(tmp_path, pixel_font):
    font = TTFont(pixel_font)
    del font["cmap"]
    font.save(tmp_path / "a.ttf")
    with pytest.raises(FontError, match="maps no characters"):
        read_faces(tmp_path / "a.ttf")


def test_the_fonts_command(tmp_path, pixel_font, icon_font):
    (tmp_path / "broken.ttf").write_text("no font")
    arguments = ["fonts", str(pixel_font), str(icon_font), str(tmp_path), "--chars", "ABq"]
    text = CliRunner().invoke(make_app(), arguments).output
    assert "would teach 2: A B" in text and "missing 1: q" in text
    assert "Pictos Regular draws none" in text and "broken.ttf: the file is damaged" in text
    record = json.loads(CliRunner().invoke(make_app(), [*arguments, "--json"]).output)
    assert record["faces"][0]["skipped"] == {"q": "missing"} and len(record["skipped"]) == 2
