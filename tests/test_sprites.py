"""Sprite sheets, BMFont files, default alphabets, and `show`."""

import json
import string
import struct
import subprocess

import numpy as np
import pytest
from flow_helpers import COMMAND
from PIL import Image, ImageDraw, ImageFont
from test_read import line

import glyphparts
from glyphparts.errors import UsageError
from glyphparts.fonts.catalogue import catalogue_fonts
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.fonts.sprite_sheets import sheets_as_fonts
from glyphparts.inputs.charsets import Characters, resolve_characters

ASCII = "".join(map(chr, range(32, 128)))
WIDTH, HEIGHT, BASELINE = 6, 10, 8


def sheet(font, paper="black", ink="white", shadow=None, order=ASCII):
    image = Image.new("RGBA", (16 * WIDTH, -(-len(order) // 16) * HEIGHT), paper)
    draw, face = ImageDraw.Draw(image), ImageFont.truetype(font, 10)
    draw.fontmode = "1"
    for place, each in enumerate(order):
        x, y = place % 16 * WIDTH, place // 16 * HEIGHT + BASELINE
        if each in string.ascii_uppercase + string.digits + ",-":
            for shift, colour in [(1, shadow)] * bool(shadow) + [(0, ink)]:
                draw.text((x + shift, y + shift), each, colour, face, "ls")
    return image


def drawn(font, labels="A7,-"):
    """Each glyph's ink, and its place in pixels."""
    (face,) = catalogue_fonts([font]).faces
    glyphs, _ = render_glyphs(face, labels, 70)
    return [
        (x.label, (x.ink > 127).tolist(), round(10 * x.top), round(10 * x.advance)) for x in glyphs
    ]


def as_font(image, folder, order="ascii", cell="6x10"):
    image.save(folder / "sheet.png")
    return sheets_as_fonts([folder / "sheet.png"], cell, order)[0]


def test_a_sheet_keeps_its_baseline_and_spacing_and_reads_lines(pixel_font, tmp_path, quick):
    font = as_font(sheet(pixel_font), tmp_path)
    own, _ = render_glyphs(read_faces(pixel_font)[0], "A7,-")
    assert [each[2:] for each in drawn(font)] == [(round(10 * x.top), WIDTH) for x in own]
    taught = glyphparts.teach(
        tmp_path / "sheet.png", cell=(6, 10), order="ascii", out=tmp_path / "m", config=quick
    )
    assert glyphparts.read(line(pixel_font, "STAGE 4-2", 20), taught).text == "STAGE 4-2"


@pytest.mark.parametrize(
    "looks",
    [
        ("white", "black"),
        ("magenta", "white"),
        ("magenta", "black"),
        ((0, 0, 0, 0), "black"),
        ((0, 0, 0, 0), "yellow", "black"),
        ("magenta", "white", "black"),
    ],
)
def test_a_sheets_colours_and_shadows_make_no_difference(pixel_font, tmp_path, looks):
    assert drawn(as_font(sheet(pixel_font, *looks), tmp_path)) == drawn(
        as_font(sheet(pixel_font), tmp_path)
    )


def test_the_order_may_be_an_encoding_a_text_or_a_file(pixel_font, tmp_path):
    expected = drawn(as_font(sheet(pixel_font), tmp_path))
    assert drawn(as_font(sheet(pixel_font, order=" " * 32 + ASCII), tmp_path, "cp437")) == expected
    image = sheet(pixel_font, order="A  7".ljust(16) + ",-")
    (file := tmp_path / "order.txt").write_bytes(b"\xef\xbb\xbfA  7\r\n,-\r\n")
    assert (
        drawn(as_font(image, tmp_path, "A7,-")) == drawn(as_font(image, tmp_path, file)) == expected
    )


@pytest.mark.parametrize(
    ("order", "cell", "cause"),
    [
        ("ABC", "6x10", "is empty"),
        ("ascii", "7x11", "no grid"),
        ("ascii", "six", "such as 8x12"),
        (None, "6x10", "all three"),
        ("order.txt", "6x10", "no such file"),
    ],
)
def test_a_sheet_that_does_not_fit_its_description_is_refused(
    pixel_font, tmp_path, order, cell, cause
):
    with pytest.raises(UsageError, match=cause):
        as_font(sheet(pixel_font), tmp_path, order, cell)


@pytest.mark.parametrize("kind", ["text", "xml", "binary"])
def test_a_bmfont_gives_the_glyphs_of_its_page(pixel_font, tmp_path, kind):
    expected = drawn(as_font(sheet(pixel_font, (0, 0, 0, 0)), tmp_path))
    fields = ["id", "x", "y", "width", "height", "xoffset", "yoffset", "xadvance", "page", "chnl"]
    rows = [
        (32 + i, i % 16 * WIDTH, i // 16 * HEIGHT, WIDTH, HEIGHT, 0, 0, WIDTH, 0, 15)
        for i in range(96)
    ]
    tags = [
        ("info", {"face": "A font", "size": -10}),
        ("common", {"lineHeight": 10, "base": BASELINE}),
    ]
    tags += [
        ("page", {"id": 0, "file": "sheet.png"}),
        *(("char", dict(zip(fields, x, strict=True))) for x in rows),
    ]
    lines = [
        " ".join(
            [
                name,
                *(
                    f'{k}="{v}"' if kind == "xml" or k in ("face", "file") else f"{k}={v}"
                    for k, v in own.items()
                ),
            ]
        )
        for name, own in tags
    ]
    blocks = [
        struct.pack("<h", -10),
        struct.pack("<HH", 10, BASELINE),
        b"sheet.png\0",
        b"".join(struct.pack("<I4H3h2B", *x) for x in rows),
    ]
    data = {
        "text": "\r\n".join(lines).encode(),
        "xml": "".join(
            ["<?xml version='1.0'?><font>", *(f"<{x}/>" for x in lines), "</font>"]
        ).encode(),
        "binary": b"BMF\3"
        + b"".join(struct.pack("<BI", i, len(x)) + x for i, x in enumerate(blocks, 1)),
    }
    (font := tmp_path / "game.fnt").write_bytes(data[kind])
    assert drawn(font) == expected
    (tmp_path / "sheet.png").unlink()
    assert "sheet.png" in catalogue_fonts([font]).skipped[0].reason


def test_a_font_is_taught_each_alphabet_that_it_covers(sans_font, pixel_font):
    labels = set(Characters().to_teach(read_faces(sans_font)[0]))
    assert set("Aé€ЖωשعԱ") <= labels
    assert labels.isdisjoint("ﻻſꓮ☃")
    assert all(map(str.isascii, Characters().to_teach(read_faces(pixel_font)[0])))


def test_a_charset_may_be_a_unicode_script(sans_font):
    face = read_faces(sans_font)[0]
    labels = resolve_characters((), "Cyrillic").to_teach(face)
    assert set("Жѣ") <= set(labels) <= set(face.coverage) - set(string.ascii_letters)
    with pytest.raises(UsageError, match="Unicode script"):
        resolve_characters((), "klingon")


def test_joined_letters_are_read_in_logical_order(sans_font, tmp_path, quick):
    taught = glyphparts.teach(
        sans_font, chars="U+0627-U+063A U+0641-U+064A", out=tmp_path / "m", config=quick
    )
    # Unicode's positional forms, from left to right, so that Pillow need not shape them
    face = ImageFont.truetype(sans_font, 36, layout_engine=ImageFont.Layout.BASIC)
    image = Image.new("L", (190, 52), 255)
    ImageDraw.Draw(image).text((8, 2), "ﺐﺘﻛ ﺲﻤﺷ", 0, face)
    assert glyphparts.read(image, taught).text == "شمس كتب"


def test_show_says_what_a_model_knows_and_draws_it(digits_model, tmp_path):
    command = [*COMMAND, "show", digits_model, "--sheet", tmp_path / "a.png"]
    assert "10 (10 digits)" in subprocess.check_output(command, text=True)
    record = json.loads(subprocess.check_output([*command, "--json"]))
    assert [each["name"] for each in record["sources"]] == ["DejaVu Sans Book"]
    cells = np.hsplit(np.asarray(Image.open(tmp_path / "a.png"))[:60], 10)
    assert [each.label for each in glyphparts.classify(cells, digits_model)] == list(string.digits)
