"""Pictures for pages and artifacts."""

import base64
import io
import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from glyphparts.glyph import Pixels

_TILE = 64
_CAPTION = 22
_COLUMNS = 16


def png_bytes(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def png_uri(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def thumbnail_uri(pixels: Pixels, side: int = 96) -> str:
    """For an <img>: the picture, shrunk to at most `side` pixels."""
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    return png_uri(png_bytes(image))


def contact_sheet(tiles: Sequence[tuple[Pixels, str]]) -> bytes:
    """A PNG of captioned pictures. Its font has only ASCII, so other captions are code points."""
    width, height = _TILE + 8, _TILE + _CAPTION + 8
    size = (width * min(len(tiles), _COLUMNS), height * math.ceil(len(tiles) / _COLUMNS))
    sheet = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for place, (pixels, caption) in enumerate(tiles):
        row, column = divmod(place, _COLUMNS)
        centre, top = column * width + width // 2, row * height + 4
        image = Image.fromarray(pixels)
        image.thumbnail((_TILE, _TILE))
        sheet.paste(image, (centre - image.width // 2, top + (_TILE - image.height) // 2))
        text = "".join(each if each.isascii() else f"{ord(each):X}" for each in caption)
        draw.text((centre, top + _TILE + _CAPTION // 2), text, "#b42318", font, anchor="mm")
    return png_bytes(sheet)
