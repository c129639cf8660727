"""`spot` as its users call it, with a taught pixel font."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import glyphparts
from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.glyph import CharacterClass
from glyphparts.inputs.charsets import Characters
from glyphparts.lines.results import Character, Line, Word
from glyphparts.spotting.results import SpotResult
from glyphparts.spotting.search import Search, ranked


@pytest.fixture(scope="module")
def model(pixel_font, tmp_path_factory):
    path = tmp_path_factory.mktemp("spot") / "arcade.model"
    glyphparts.teach(pixel_font, out=path, config=Config(words={"copies": 32, "passes": 1}))
    return path


@pytest.fixture(scope="module")
def frame(pixel_font):
    def draw(*rows, zoom=4, outlined=False):
        image = Image.new("RGB", (100, 14 * len(rows) + 6), (40, 70, 120))
        pen, font = ImageDraw.Draw(image), ImageFont.truetype(pixel_font, 10)
        for number, text in enumerate(rows, 1):
            for x, y in np.ndindex(3, 3) if outlined else ():
                pen.text((5 + x, 14 * number + y - 1), text, "black", font, anchor="ls")
            pen.text((6, 14 * number), text, "white", font, anchor="ls")
        return image.resize((image.width * zoom, image.height * zoom), Image.Resampling.NEAREST)

    return draw


def command(*arguments):
    words = [sys.executable, "-m", "glyphparts", "spot", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, encoding="utf-8", check=False)


def test_one_image_gives_one_result_and_a_batch_a_list(model, frame):
    image = frame("HP 120/150", "GOLD -3.5%")
    spotter = glyphparts.Spotter(model)
    result = spotter(image)
    assert result.text == "HP 120/150\nGOLD -3.5%"
    assert np.ravel(result.characters[0].quad) == pytest.approx(
        [24, 28, 44, 28, 44, 56, 24, 56], abs=1.5
    )
    again, bad = spotter([np.array(image), "missing.png"])
    assert (again.text, bad.lines) == (result.text, ())
    assert bad.error


def test_a_stream_reads_only_a_little_ahead(model):
    taken = []

    def endless():
        while True:
            taken.append(1)
            yield np.zeros((20, 20), np.uint8)

    stream = glyphparts.Spotter(model, workers=2).stream(endless())
    assert next(stream).lines == ()
    stream.close()
    assert len(taken) < 10


@pytest.mark.parametrize("zoom", [1, 2, 3])
@pytest.mark.parametrize("outlined", [False, True])
def test_regions_are_read_exactly_and_in_the_given_order(model, frame, zoom, outlined):
    rows = ["HP 120/150", "", "-3.5%", "1", "10:05 (x2)"]
    boxes = [np.array([4, 14 * n + 5, 90, 11]) * zoom for n in range(len(rows))]
    result = glyphparts.spot(frame(*rows, zoom=zoom, outlined=outlined), model, regions=boxes[::-1])
    assert result.text.split("\n") == rows[::-1]
    assert result.characters[-1].quad[2] == pytest.approx((65 * zoom, 14 * zoom), abs=1.2 * zoom)


def test_a_region_holds_only_the_characters_inside_it(model, frame):
    assert glyphparts.spot(frame("HP 120/150", zoom=1), model, regions="24,7,17,7").text == "120"
    assert "outside" in glyphparts.spot(frame("A"), model, regions=(900, 0, 5, 5)).error


@pytest.mark.parametrize(
    "wrong",
    [
        *({"regions": each} for each in ("1,2,3", "a,b,c,d", (0, 0, 0, 5), [(-1, 0, 5, 5)])),
        *({"min_size": -1}, {"max_angle": float("nan")}, {"method": "words"}, {"find": " "}),
        {"find": "AB", "chars": "A"},
    ],
)
def test_wrong_options_are_refused(model, wrong):
    with pytest.raises(UsageError):
        glyphparts.Spotter(model, **wrong)


def test_the_command_answers_the_rest_and_draws_each_apart(model, frame, tmp_path):
    for name, text in (("a/shot.png", "LIVES 3"), ("b/shot.png", "GAME OVER")):
        (tmp_path / name).parent.mkdir()
        frame(text).save(tmp_path / name)
    (tmp_path / "a/torn.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    done = command(tmp_path, "--model", model, "--format", "jsonl", "--draw", tmp_path / "z")
    records = list(map(json.loads, done.stdout.splitlines()))
    assert [each.get("text") for each in records] == ["LIVES 3", None, "GAME OVER"]
    assert (done.returncode, "torn.png" in done.stderr) == (1, True)
    drawn = sorted((tmp_path / "z").iterdir())
    assert [each.name for each in drawn] == ["shot-2.spotted.png", "shot.spotted.png"]
    red, green, blue = Image.open(drawn[1]).getpixel((26, 42))  # on the stem of the L
    assert min(red, green) > 180 and blue < 80

    found = command(tmp_path / "a/shot.png", tmp_path / "b", "--model", model, "--find", "over")
    name, box, _, text = found.stdout.strip().split("\t")
    assert (name, text) == (str(tmp_path / "b/shot.png"), "OVER")
    assert list(map(int, box.split(","))) == pytest.approx([144, 28, 92, 28], abs=3)


def test_finding_an_untaught_character_names_the_command_that_adds_it(model):
    with pytest.raises(UsageError, match=f"teach FONT --base {model} --chars '﨑'"):
        glyphparts.Spotter(model, find="A﨑")


def test_hits_are_exact_and_ranked():
    def result(name, confidence, *lines):
        def word(text):
            return Word(tuple(Character(c, confidence, 0, ((0, 0),) * 4) for c in text))

        return SpotResult(name, lines=tuple(Line(tuple(map(word, t.split()))) for t in lines))

    classes = [CharacterClass(each) for each in "宮崎﨑駅前"]
    search = Search("宮﨑 駅", classes, Characters(), "m")
    images = [
        result("other", 1, "宮崎駅"),
        result("faint", 0.6, "宮﨑駅前"),
        result("wrapped", 0.9, "前宮﨑", "駅"),
    ]
    hits = ranked(map(search, images))
    assert [(each.image, each.text) for each in hits] == [
        ("wrapped", "宮﨑 駅"),
        ("faint", "宮﨑駅"),
    ]
