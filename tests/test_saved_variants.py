"""The whole way from a file to an answer, however the file was saved."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import glyphparts


@pytest.fixture(scope="module")
def cover(sans_font):
    image = Image.new("L", (96, 112))
    ImageDraw.Draw(image).text((48, 56), "R", 255, ImageFont.truetype(sans_font, 80), "mm")
    return np.asarray(image)


def variants(cover):
    def painted(ink, paper):
        return Image.composite(
            *(Image.new("RGB", cover.shape[::-1], c) for c in (ink, paper)), mask
        )

    mask, plain = Image.fromarray(cover), Image.fromarray(255 - cover)
    turned = plain.transpose(Image.Transpose.ROTATE_90)
    turned.getexif()[0x0112] = 6
    return {
        "grey.png": plain,
        "bilevel.tif": plain.convert("1", dither=Image.Dither.NONE),
        "palette.gif": painted("navy", "gold").quantize(16),
        "deep.png": Image.fromarray(cover.astype(np.uint16) * 16),
        "float.tif": Image.fromarray(cover / np.float32(255)),
        "cmyk.JPG": plain.convert("CMYK"),
        "dark on nothing.webp": Image.merge("LA", [mask.point(lambda _: 0), mask]),
        "白.png": Image.merge("LA", [mask.point(lambda _: 255), mask]),
        "equally bright.bmp": painted((255, 0, 0), (0, 130, 0)),
        "turned.jpg": turned,
    }


def test_the_answer_does_not_depend_on_how_the_image_was_saved(cover, tmp_path):
    for name, image in variants(cover).items():
        image.save(tmp_path / name, exif=image.getexif().tobytes())
    expected = {str(path): "R" for path in tmp_path.iterdir()}
    assert {each.image: each.label for each in glyphparts.classify(tmp_path)} == expected
    assert {each.image: each.text for each in glyphparts.spot(tmp_path)} == expected


def test_one_bad_file_among_a_thousand_costs_one_answer(cover, tmp_path):
    Image.fromarray(cover).save(tmp_path / "画像.png")
    data = (tmp_path / "画像.png").read_bytes()
    for number in range(999):
        (tmp_path / f"{number}.png").write_bytes(data[:200] if number == 500 else data)
    command = [sys.executable, "-m", "glyphparts", "classify", tmp_path, "--format", "jsonl"]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(command, capture_output=True, env=os.environ | ascii_only, check=False)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1 and len(records) == 1000
    assert [each for each in records if each.get("label") != "R"] == [
        {"image": str(tmp_path / "500.png"), "error": "the file is truncated"}
    ]
