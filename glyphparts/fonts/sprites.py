"""Glyphs that come as pictures, written as a bitmap font so that all else treats them as one."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from PIL import Image

from glyphparts.errors import ImageError, UsageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.images import read_image

_MOST_PIXELS = 8192**2
_CONTRAST = 100  # levels between a fill and its outline or shadow
_FAINTEST = 0.12


class Sprite(NamedTuple):
    """Lengths are in pixels."""

    character: str
    ink: Pixels
    left: int  # from the pen to the first column
    top: int  # from the baseline up to the first row
    advance: int


def read_sheet(path: Path) -> Pixels:
    """(H, W, 4) with its transparency."""
    try:
        height, width = read_image(path).shape[:2]  # which names what is wrong with a file
    except ImageError as error:
        raise UsageError(f"{path}: {error}") from None
    if height * width > _MOST_PIXELS:
        raise UsageError(f"{path} is over a sheet's limit of {_MOST_PIXELS // 10**6} megapixels")
    with Image.open(path) as image:
        return np.array(image.convert("RGBA"))


def ink_of_sheet(sheet: Pixels) -> Pixels:
    """The paper is transparent or the commonest colour. An outline or a shadow is no ink."""
    colours, cover = sheet[..., :3].astype(np.float32), sheet[..., 3] / np.float32(255)
    light = colours.max(axis=2)
    if cover.min() > 0.5:
        values, counts = np.unique(np.ascontiguousarray(sheet).view(np.uint32), return_counts=True)
        paper = values[[counts.argmax()]].view(np.uint8)[:3].astype(np.float32)
        cover = np.linalg.norm(colours - paper, axis=2)
        if np.ptp(paper) < _CONTRAST:  # no colour key, so the ink may blend with it
            lighter = colours.mean(axis=2) - paper.mean()
            cover *= lighter > 0 if lighter.max() > _CONTRAST / 2 else 1
            light = np.ones_like(light)
        cover /= max(float(np.quantile(cover[cover > 0], 0.8)) if cover.any() else 0, 1)
    solid = light[cover > 0.7]
    darkest, lightest = np.quantile(solid, (0.05, 0.95)) if len(solid) else (0, 0)
    if lightest - darkest > _CONTRAST:
        cover = cover.clip(0, 1) * (light - darkest) / (lightest - darkest)
    return np.asarray(255 * np.where(cover > _FAINTEST, cover, 0).clip(0, 1) + 0.5, np.uint8)


def write_bitmap_font(name: str, em: int, sprites: Sequence[Sprite]) -> Path:
    """A BDF file of 8 bits a pixel, which lasts as long as this process."""
    family = "".join(each for each in name if each.isprintable() and each != '"')
    properties = [f'FAMILY_NAME "{family}"', 'CHARSET_REGISTRY "ISO10646"', 'CHARSET_ENCODING "1"']
    properties += [f"PIXEL_SIZE {em}", f"FONT_ASCENT {em}", "FONT_DESCENT 0"]
    lines = [
        "STARTFONT 2.3",
        "FONT sprites",
        f"SIZE {em} 72 72 8",
        f"FONTBOUNDINGBOX {em} {em} 0 0",
    ]
    lines += [f"STARTPROPERTIES {len(properties)}", *properties, "ENDPROPERTIES"]
    by_code = {ord(each.character): each for each in reversed(sprites)}  # the first of two stays
    lines.append(f"CHARS {len(by_code)}")
    for code, (_, ink, left, top, advance) in sorted(by_code.items()):
        ink = ink if ink.size else np.zeros((1, 1), np.uint8)
        lines += [f"STARTCHAR c{code}", f"ENCODING {code}", "SWIDTH 500 0", f"DWIDTH {advance} 0"]
        lines += [f"BBX {ink.shape[1]} {len(ink)} {left} {top - len(ink)}", "BITMAP"]
        lines += [*(row.tobytes().hex() for row in ink), "ENDCHAR"]
    data = "\n".join([*lines, "ENDFONT", ""]).encode()
    path = Path(_scratch().name, sha256(data).hexdigest()[:16], f"{name}.bdf")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    return path


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="glyphparts-sprites-")
