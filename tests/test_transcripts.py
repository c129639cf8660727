"""Teaching from images that come with their text."""

import random
import subprocess

import numpy as np
import pytest
from flow_helpers import COMMAND
from PIL import Image, ImageDraw, ImageFont
from test_read import line

import glyphparts
from glyphparts.errors import UsageError
from glyphparts.exports.records import write_csv
from glyphparts.inputs.labels import read_labelled_images, read_transcribed_images
from glyphparts.transcripts.lesson import split_lines

# Each is drawn as its neighbour in this list, so that no word of the network's knows it.
CIPHER = dict(zip("234578", "ΩЖΔЯΨФ", strict=True))


def ciphered(font, text, em=32):
    return line(font, "".join(CIPHER.get(each, each) for each in text), em)


def numbers(count, seed):
    rng = random.Random(seed)
    return ["".join(rng.choices(list(CIPHER), k=rng.randint(4, 6))) for _ in range(count)]


def write_table(folder, rows):
    for number, (image, _) in enumerate(rows):
        image.save(folder / f"{number}.png")
    with (folder / "labels.csv").open("w", encoding="utf-8") as file:
        write_csv(("path", "text"), ((f"{i}.png", text) for i, (_, text) in enumerate(rows)), file)
    return folder / "labels.csv"


@pytest.fixture(autouse=True)
def few_views(monkeypatch):
    monkeypatch.setattr("glyphparts.transcripts.lesson._MOST_VIEWS", 16)


def test_characters_are_learned_from_lines_alone_and_a_wrong_row_is_named(
    sans_font, tmp_path, quick
):
    rows = [(ciphered(sans_font, each), each) for each in numbers(20, 0)]
    rows[7] = rows[7][0], "88227755"
    taught = glyphparts.teach(lines=write_table(tmp_path, rows), out=tmp_path / "m", config=quick)
    assert [each.name for each in taught.lines.misfits] == ["7.png"]
    assert (taught.lines.images, set(taught.labels)) == (19, set(CIPHER))
    assert taught.lines.error_rate < 5
    unseen = numbers(10, 1)
    assert [
        x.text for x in glyphparts.read([ciphered(sans_font, x, 26) for x in unseen], taught)
    ] == unseen
    assert glyphparts.classify(ciphered(sans_font, "4"), taught).label == "4"


def test_a_text_is_found_among_other_print_and_added_to_a_base(sans_font, digits_model, tmp_path):
    def photograph(number):
        image = Image.new("RGB", (420, 300), (200, 210, 190))
        draw, small = ImageDraw.Draw(image), ImageFont.truetype(sans_font, 18)
        draw.text((30, 20), "STATIC METER", "black", small)
        draw.text((60, 250), "No. 990011", "black", small)
        draw.text((50, 110), number.replace("4", "Ж"), "black", ImageFont.truetype(sans_font, 56))
        return image

    table = write_table(tmp_path, [(photograph(each), each) for each in numbers(10, 2)])
    taught = glyphparts.teach(lines=table, base=digits_model, out=tmp_path / "m")
    assert taught.lines.error_rate < taught.lines.earlier_error_rate
    assert "7424" in glyphparts.spot(photograph("7424"), taught).text.split("\n")
    assert glyphparts.read(line(sans_font, "1049"), taught).text == "1049"
    assert glyphparts.show(taught)["settings"]["transcripts"]["images"] == 10


def test_a_run_takes_images_of_several_lines(sans_font, tmp_path, prefect_server):
    def block(texts):
        image = Image.new("RGB", (220, 110), "white")
        for row, text in enumerate(texts):
            image.paste(line(sans_font, text), (10, 10 + 48 * row))
        return image, "\n".join(texts)

    table = write_table(tmp_path, [block(numbers(2, seed)) for seed in range(6)])
    settings = {"methods": "words", "words": {"copies": 8, "passes": 0.1}, "scenes": {"count": 0}}
    config = glyphparts.Config(**settings, lines={"tests": 4})
    summary = glyphparts.run(config, lines=table, workspace=tmp_path / "w")
    assert glyphparts.read(line(sans_font, "87352"), summary.model).text == "87352"


def test_text_files_beside_the_images_are_transcripts(tmp_path):
    for name in ("a.png", "b.bin.png", "c.png"):
        Image.new("L", (9, 9)).save(tmp_path / name)
    (tmp_path / "a.gt.txt").write_bytes(b"\xef\xbb\xbfone line\r\n")
    (tmp_path / "b.gt.txt").write_text("another")
    found = [(each.path.name, each.label) for each in read_transcribed_images(tmp_path)]
    assert found == [("a.png", "one line"), ("b.bin.png", "another")]


@pytest.mark.parametrize(
    ("heading", "labels", "width", "is_refused"),
    [
        ("text", ["to", "be", "or"], 30, True),
        ("label", ["00213", "4471.5", "982"], 30, True),
        ("label", ["open", "save", "close"], 120, True),
        ("label", ["heart", "star", "moon"], 30, False),
        ("text", ["a", "b", "👍🏽"], 30, False),
    ],
)
def test_transcripts_are_not_taken_for_crops(tmp_path, heading, labels, width, is_refused):
    Image.fromarray(np.zeros((30, width), np.uint8)).save(tmp_path / "a.png")
    rows = [f"path,{heading}", *(f"a.png,{each}" for each in labels)]
    (table := tmp_path / "t.csv").write_text("\n".join(rows), encoding="utf-8")
    if is_refused:
        with pytest.raises(UsageError, match="--lines"):
            read_labelled_images(table)
    else:
        assert len(read_labelled_images(table)) == 3


def test_texts_that_fit_no_image_are_refused_without_a_model(tmp_path):
    table = write_table(tmp_path, [(Image.new("L", (120, 30), 255), x) for x in ("12", "345")])
    command = [*COMMAND, "teach", "--lines", table, "--out", tmp_path / "m"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, (tmp_path / "m").exists()) == (2, False)
    assert "mixed up" in done.stderr.splitlines()[-1]


def test_a_transcript_is_split_as_it_stands_in_the_image():
    assert split_lines("e\u0301  up\n\nשל 12", {"", "up"}) == [["é", " ", "up"], list("12 לש")]
