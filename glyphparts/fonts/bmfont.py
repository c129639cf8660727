"""AngelCode's BMFont: a text, XML or binary list of the glyphs in the pictures beside it."""

import html
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from glyphparts.errors import FontError, UsageError
from glyphparts.fonts.sprites import Sprite, ink_of_sheet, read_sheet, write_bitmap_font
from glyphparts.inputs.labels import resolve_listed_path
from glyphparts.inputs.text import read_text

SIGNATURE = re.compile(
    rb"BMF\x03|(?:\xef\xbb\xbf)?\s*(?:info |common |<\?xml|<font)|\xff\xfe|\xfe\xff"
)
_TAG = re.compile(r"""\b(info|common|page|char)\s((?:\s*\w+=(?:"[^"\n]*"+|'[^'\n]*'|[^\s>]*))+)""")
_ATTRIBUTE = re.compile(r"""(\w+)=(?:"([^"]*)"|'([^']*)'|([^\s/>]*))""")
_FIELDS = ("id", "x", "y", "width", "height", "xoffset", "yoffset", "xadvance", "page", "chnl")
_CHANNELS = {1: 2, 2: 1, 4: 0, 8: 3}  # of a glyph that has one channel of a picture to itself

Tag = tuple[str, dict[str, str]]


def bmfont_as_font(path: Path) -> Path:
    """Raises FontError."""
    try:
        is_binary = path.read_bytes().startswith(b"BMF")
        tags = list(_binary_tags(path.read_bytes()) if is_binary else _text_tags(read_text(path)))
        common, info = dict(tags)["common"], dict(tags).get("info", {})
        files = {
            own["id"]: resolve_listed_path(own["file"], path) for x, own in tags if x == "page"
        }
        sheets = {page: read_sheet(file) for page, file in files.items()}
        inks = {page: ink_of_sheet(each) for page, each in sheets.items()}
        sprites = []
        for own in (own for name, own in tags if name == "char"):
            code, x, y, width, height, left, down, advance = (int(own[key]) for key in _FIELDS[:8])
            page, channel = own.get("page", "0"), _CHANNELS.get(int(own.get("chnl", 15)))
            whole = inks[page] if channel is None else sheets[page][..., channel]
            if 0 < code <= sys.maxunicode:
                ink = np.ascontiguousarray(whole[y : y + height, x : x + width])
                if ink.size != width * height:
                    raise FontError(f"{chr(code)!r} lies outside {files[page].name}")
                sprites.append(Sprite(chr(code), ink, left, int(common["base"]) - down, advance))
        em = abs(int(float(info.get("size", 0)))) or int(common["lineHeight"])
    except UsageError as error:
        raise FontError(str(error)) from None
    except (KeyError, ValueError, struct.error) as error:
        raise FontError(f"it is no whole BMFont file: {error} is missing or wrong") from None
    return write_bitmap_font(path.stem, em, sprites)


def _text_tags(text: str) -> Iterator[Tag]:
    for name, attributes in _TAG.findall(text):
        pairs = _ATTRIBUTE.findall(attributes)
        yield name, {key: html.unescape("".join(value)) for key, *value in pairs}


def _binary_tags(data: bytes) -> Iterator[Tag]:
    start = 4
    while start < len(data):
        kind, size = struct.unpack_from("<BI", data, start)
        block = data[start + 5 : (start := start + 5 + size)]
        if kind == 1:
            yield "info", {"size": str(struct.unpack_from("<h", block)[0])}
        elif kind == 2:
            height, base = map(str, struct.unpack_from("<HH", block))
            yield "common", {"lineHeight": height, "base": base}
        elif kind == 3:
            for page, file in enumerate(block.decode().rstrip("\0").split("\0")):
                yield "page", {"id": str(page), "file": file}
        elif kind == 4:
            for values in struct.iter_unpack("<I4H3h2B", block):
                yield "char", dict(zip(_FIELDS, map(str, values), strict=True))
