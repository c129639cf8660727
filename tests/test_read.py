"""`read` as its users call it, on lines that Pillow draws."""

import json
import subprocess
from dataclasses import replace

import cv2
import numpy as np
import pytest
from flow_helpers import COMMAND
from PIL import Image, ImageDraw, ImageFont

import glyphparts
from glyphparts.config import Config
from glyphparts.errors import GlyphpartsError, UsageError
from glyphparts.storage.model_file import BUNDLED_MODEL, write_model
from glyphparts.synthesis.scenes.backgrounds import make_background

QUICK = Config(words={"copies": 8, "passes": 0.1})
ICONS = [chr(0xE000 + each) for each in range(12)]


def line(font, text, em=32, margin=6, ink="black", paper="white"):
    face = ImageFont.truetype(font, em)
    left, top, right, bottom = face.getbbox(text)
    image = Image.new("RGB", (right - left + 2 * margin, bottom - top + 2 * margin), paper)
    ImageDraw.Draw(image).text((margin - left, margin - top), text, ink, face)
    return image


def save(model, path):
    with path.open("wb") as file:
        write_model(model, file)
    return path


@pytest.fixture(scope="module")
def bundled():
    return glyphparts.LineReader()


@pytest.fixture(scope="module")
def icon_model(icon_font, tmp_path_factory):
    out = tmp_path_factory.mktemp("icons") / "icons.model"
    return glyphparts.teach(icon_font, out=out, config=QUICK)


@pytest.mark.parametrize(
    "text", ["Better settings", "59743", "Open recent project", "Crème brûlée", "€45 £30", "18°C"]
)
@pytest.mark.parametrize("em", [14, 40])
def test_the_bundled_model_reads_a_line(bundled, serif_font, text, em):
    assert bundled(line(serif_font, text, em, margin=em // 5)).text == text


def test_the_bundled_model_stays_small():
    assert BUNDLED_MODEL.stat().st_size < 12e6


@pytest.mark.parametrize(
    ("ink", "paper"), [("white", "navy"), ((220, 40, 40), (20, 140, 40)), ("#888", "#999")]
)
def test_colours_do_not_matter(bundled, sans_font, ink, paper):
    assert bundled(line(sans_font, "Gate 27", ink=ink, paper=paper)).text == "Gate 27"


def test_each_character_gets_the_place_of_its_ink(bundled, sans_font):
    text, face = "Help-42", ImageFont.truetype(sans_font, 48)
    image = Image.new("L", (260, 80), 255)
    ImageDraw.Draw(image).text((30, 55), text, 0, face, anchor="ls")
    result = bundled(image)
    assert "".join(each.label for each in result.characters) == text
    for place, each in enumerate(result.characters):
        mask, (x, y) = face.getmask2(each.label, anchor="ls")
        ink = np.reshape(mask.getbbox(), (2, 2)) + (30 + face.getlength(text[:place]) + x, 55 + y)
        assert np.ravel(each.quad[::2]) == pytest.approx(ink.ravel(), abs=8)


@pytest.mark.parametrize("angle", [-14, 11])
def test_a_loose_slanted_crop_is_straightened(bundled, sans_font, angle):
    image = line(sans_font, "MARKET", margin=22).rotate(angle, 3, fillcolor="white")
    result = bundled(image)
    assert result.text == "MARKET"
    assert np.mean([each.angle for each in result.characters]) == pytest.approx(angle, abs=4)


def test_a_curved_word_is_read(bundled, sans_font):
    flat = np.array(line(sans_font, "CHARLTON", margin=4).convert("L"))
    y, x = np.mgrid[:80, -95:95].astype(np.float32)
    along, radius = 130 * np.arctan2(x, 150 - y), np.hypot(x, 150 - y)
    arc = cv2.remap(flat, along + flat.shape[1] / 2, 145 - radius, 1, borderValue=255)
    assert bundled(arc).text == "CHARLTON"


@pytest.mark.parametrize("shape", [(1, 1), (30, 120), (300, 2), (2, 300), (900, 900, 3)])
def test_an_image_without_text_gives_none(bundled, shape):
    result = bundled(np.full(shape, 200, np.uint8))
    assert (result.text, result.characters, result.error) == ("", (), None)


def test_an_endless_strip_is_refused_with_the_limit(bundled):
    assert "512 times" in bundled(np.zeros((4, 4000), np.uint8)).error


def test_a_doubtful_reading_is_refused_whole(sans_font):
    result = glyphparts.read(line(sans_font, "12K5"), charset="digits", min_confidence=0.5)
    assert result.record() | {"confidence": 0} == {
        "image": "#0",
        "text": None,
        "confidence": 0,
        "guess": "12\ufffd5",
        "characters": [],
    }


@pytest.mark.parametrize("wrong", [{"min_confidence": 2}, {"chars": "語"}])
def test_wrong_options_are_refused(wrong):
    with pytest.raises(UsageError):
        glyphparts.LineReader(**wrong)


def icon_lines(font):
    texts = ["".join(np.random.default_rng(seed).choice(ICONS, 5)) for seed in range(30)]
    return texts, [line(font, text, 40) for text in texts]


def count_right(texts, images, model):
    return sum(a == b.text for a, b in zip(texts, glyphparts.read(images, model), strict=True))


def test_icons_that_the_network_never_saw_are_taught(icon_model, icon_font):
    assert count_right(*icon_lines(icon_font), icon_model) >= 29
    assert glyphparts.read(line(icon_font, ICONS[0] * 3), icon_model).characters[0].name


def test_a_cipher_on_the_letters_places_is_read_by_its_own_shapes(cipher_font, tmp_path):
    model = glyphparts.teach(cipher_font, out=tmp_path / "m", config=QUICK)
    texts = ["ATTACK", "BRIDGE", "QUIVER", "SPHINX", "FLOWN", "JUMBO"]
    assert count_right(texts, [line(cipher_font, each) for each in texts], model) == len(texts)


def test_a_base_gains_classes_and_keeps_its_words(icon_font, sans_font, tmp_path):
    model = glyphparts.teach(icon_font, base="bundled", out=tmp_path / "m", config=QUICK)
    old, new = (glyphparts.load_model(each).sections["line-words"] for each in (None, model))
    np.testing.assert_array_equal(new["vectors"][: len(old["vectors"])], old["vectors"])
    texts = ["Total: 1,204.60", "SAVE + EXIT", "quick brown fox", "(A>B)", "5*7=35"]
    assert count_right(texts, [line(sans_font, each) for each in texts], model) == len(texts)
    assert count_right(*icon_lines(icon_font), model) >= 28


def test_renaming_renames_what_is_read(icon_model, icon_font, tmp_path):
    renames = {ICONS[0]: "<up>", ICONS[1]: "<up>"}
    model = glyphparts.teach(base=icon_model, rename=renames, out=tmp_path / "m")
    assert glyphparts.read(line(icon_font, "".join(ICONS[:3])), model).text == "<up><up>" + ICONS[2]


def test_a_model_of_format_1_is_taught_from_its_templates(
    icon_model, icon_font, tmp_path, monkeypatch
):
    whole = glyphparts.load_model(icon_model)
    released = replace(whole, sections={n: whole.sections[n] for n in ("words", "templates")})
    with monkeypatch.context() as patch:
        patch.setattr("glyphparts.storage.model_file.FORMAT_VERSION", 1)
        old = save(released, tmp_path / "old.model")
    texts, images = icon_lines(icon_font)
    in_memory = glyphparts.read(images, old)
    assert sum(a == b.text for a, b in zip(texts, in_memory, strict=True)) >= 29

    glyphparts.teach(base=old, out=old)
    assert glyphparts.read(images, old) == in_memory
    crops = [line(icon_font, each) for each in ICONS]
    assert glyphparts.classify(crops, old) == glyphparts.classify(crops, icon_model)


@pytest.mark.parametrize(
    ("section", "key", "change"),
    [
        ("line-network", "graph", lambda graph: graph[:999]),
        ("line-words", "vectors", lambda vectors: vectors[:, :5]),
        ("line-words", "biases", lambda biases: biases[1:]),
        ("line-words", "labels", lambda labels: np.full_like(labels, "x")),
        ("line-words", "vectors", lambda vectors: vectors * np.nan),
    ],
)
def test_a_misshapen_model_is_refused(icon_model, tmp_path, section, key, change):
    model = glyphparts.load_model(icon_model)
    arrays = {**model.sections[section], key: change(model.sections[section][key])}
    path = save(replace(model, sections={**model.sections, section: arrays}), tmp_path / "m")
    with pytest.raises(GlyphpartsError):
        glyphparts.LineReader(path)


def test_the_command_answers_the_rest_and_explains_each(sans_font, tmp_path):
    line(sans_font, "=SUM 12").save(tmp_path / "a.png")
    (tmp_path / "b.png").write_bytes(b"\x89PNG\r\n\x1a\n")

    def run(*options):
        command = [*COMMAND, "read", "a.png", "b.png", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    done = run("--format", "jsonl", "--explain", "why")
    good, bad = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, good["text"], set(bad)) == (1, "=SUM 12", {"image", "error"})
    assert len(good["characters"]) == 6
    assert [each.name[:2] for each in (tmp_path / "why").iterdir()] == ["a."]
    assert ",'=SUM 12," in run("--format", "csv").stdout


def test_a_region_that_is_the_whole_image_reads_as_one_in_a_frame(sans_font):
    for text in ("Sand", "Upper body", "Left foot"):
        tight = line(sans_font, text, 16, margin=0, ink="white", paper="black")
        frame = Image.new("RGB", (200, 80))
        frame.paste(tight, (30, 20))
        assert glyphparts.spot(tight, regions=(0, 0, *tight.size)).text == text
        assert glyphparts.spot(frame, regions=(30, 20, *tight.size)).text == text


@pytest.mark.parametrize("spacing", [0, 14])
def test_a_region_may_hold_several_lines(sans_font, spacing):
    text, image = "Typing quickly\nHealth 684\nExit", Image.new("RGB", (260, 150), "white")
    face = ImageFont.truetype(sans_font, 22)
    ImageDraw.Draw(image).text((20, 20), text, "black", face, spacing=spacing)
    result = glyphparts.spot(image, regions=(10, 10, 240, 130))
    assert [each.text for each in result.lines] == text.split("\n")


def test_a_region_of_turned_text_is_left_to_the_spotter(sans_font):
    image = line(sans_font, "MARKET", 40, margin=30).rotate(90, expand=True)
    assert glyphparts.spot(image, regions=(0, 0, *image.size)).text == "MARKET"


def test_regions_of_clutter_give_no_text():
    scenery = make_background(480, 320, (), 1, np.random.default_rng(3))
    boxes = [(x, y, 110, 30) for x in range(0, 480, 120) for y in range(0, 320, 40)]
    assert sum(bool(each.text) for each in glyphparts.spot(scenery, regions=boxes).regions) <= 2


def test_a_region_marks_what_is_not_allowed_and_may_be_thin(sans_font):
    image = line(sans_font, "HP 120")
    whole, sliver = (0, 0, *image.size), (0, image.height - 1, 9999, 5)
    assert glyphparts.spot(image, regions=whole, charset="digits").text == "\ufffd\ufffd 120"
    assert glyphparts.spot(image.resize((900, image.height)), regions=sliver).error is None


def test_a_search_of_regions_finds_what_only_lines_can_hold(serif_font):
    image = line(serif_font, "Total €45")
    (hit,) = glyphparts.spot(image, regions=(0, 0, *image.size), find="€45")
    assert hit.lines[0].text == "€45"


def test_a_wide_blank_is_surely_blank(bundled):
    assert bundled(np.full((32, 1500), 255, np.uint8)).confidence > 0.8


def test_renaming_a_twin_leaves_the_class_whose_label_it_takes(sans_font, tmp_path):
    out, beta = tmp_path / "m", "\N{GREEK CAPITAL LETTER BETA}"
    glyphparts.teach(sans_font, chars="ABC" + beta, rename={beta: "A"}, out=out, config=QUICK)
    assert glyphparts.read(line(sans_font, "AC CA"), out).text == "AC CA"


def test_a_space_alone_cannot_be_taught(sans_font, tmp_path):
    line(sans_font, "x").save(tmp_path / "a.png")
    (tmp_path / "labels.csv").write_text("path,label\na.png,U+0020\n")
    with pytest.raises(UsageError, match="white space"):
        glyphparts.teach(images=tmp_path, out=tmp_path / "m", config=QUICK)
