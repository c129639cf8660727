"""A picture of glyphs in a grid of equal cells, as games keep their fonts."""

import codecs
import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import mode

import numpy as np

from glyphparts.errors import UsageError
from glyphparts.fonts.sprites import Sprite, ink_of_sheet, read_sheet, write_bitmap_font
from glyphparts.glyph import Pixels
from glyphparts.inputs.files import PathName
from glyphparts.inputs.text import read_text

# What IBM's PC draws for the control codes, which Python's codecs leave as they are
_PC_PICTURES = dict(zip([*range(1, 32), 127], "☺☻♥♦♣♠•◘○◙♂♀♪♫☼►◄↕‼¶§▬↨↑↓→←∟↔▲▼⌂", strict=True))
_PC_ENCODINGS = re.compile(r"cp(437|737|775|85\d|86\d)")
_CODES, _CONTROLS = 256, 32


def sheets_as_fonts(
    sheets: Sequence[str], cell: str | tuple[int, int] | None, order: PathName | None
) -> list[str]:
    if cell is None or order is None or not sheets:
        raise UsageError("a sprite sheet needs its image, --cell WxH and --order, all three")
    size = re.fullmatch(r"\(?(\d{1,4})\s*[xX×,*]\s*(\d{1,4})\)?", str(cell).strip())
    if not size or not int(size[1]) * int(size[2]):
        raise UsageError(f"--cell is a width and a height in pixels, such as 8x12, not {cell!r}")
    return [str(_as_font(Path(x), int(size[1]), int(size[2]), os.fspath(order))) for x in sheets]


def _as_font(path: Path, width: int, height: int, order: str) -> Path:
    ink = ink_of_sheet(read_sheet(path))
    rows, columns = len(ink) // height, ink.shape[1] // width
    if ink[rows * height :].any() or ink[:, columns * width :].any() or not ink.any():
        raise UsageError(
            f"{path} is {ink.shape[1]} x {len(ink)} pixels, which is no grid of glyphs in cells of "
            f"{width}x{height}; count any gap between the glyphs into --cell"
        )
    grid = ink[: rows * height, : columns * width].reshape(rows, height, columns, width)
    cells = list(grid.swapaxes(1, 2).reshape(-1, height, width))
    named = _named_cells(path, cells, columns, order)
    feet = [_foot(own) for x, own in named if own.any() and x.isalnum() and x not in "gjpqyQ"]
    baseline = mode(feet or [height])
    sprites = [Sprite(" ", cells[0][:0], 0, 0, width)]
    sprites += [Sprite(x, own, 0, baseline, width) for x, own in named if own.any()]
    return write_bitmap_font(path.stem, height, sprites)


def _foot(cell: Pixels) -> int:
    return int(np.flatnonzero(cell.max(axis=1) >= cell.max() / 2)[-1]) + 1


def _named_cells(
    path: Path, cells: list[Pixels], columns: int, order: str
) -> list[tuple[str, Pixels]]:
    inked = [each for each in cells if each.any()]
    if encoded := _encoded(order):
        # A sheet that leaves out the control codes starts at the space, or just after it.
        has_controls = len(cells) >= _CODES // 2 and not cells[_CONTROLS].any()
        first = 0 if has_controls or len(cells) >= _CODES else _CONTROLS + int(cells[0].any())
        return [pair for pair in zip(encoded[first:], cells, strict=False) if pair[0].strip()]
    is_file = os.path.isfile(order)
    if not is_file and order.lower().endswith(".txt"):
        raise UsageError(f"{order}: no such file")
    rows = (read_text(Path(order)) if is_file else order).strip("\n").split("\n")
    rows = [unicodedata.normalize("NFC", each) for each in rows]
    if len(packed := "".join("".join(rows).split())) == len(inked):
        return list(zip(packed, inked, strict=True))
    are_rows = max(map(len, rows)) <= columns
    text = "".join(each.ljust(columns * are_rows) for each in rows).rstrip()
    named = [pair for pair in zip(text, cells, strict=False) if pair[0].strip()]
    blank = [character for character, own in named if not own.any()]
    if len(text) > len(cells) or blank or not named:
        cause = f"the cell of {blank[0]!r} is empty" if blank else f"it has {len(cells)} cells"
        raise UsageError(
            f"--order names {len(packed)} characters, but {path} has {len(inked)} glyphs and "
            f"{cause}; write a space for each cell to pass over, or name an encoding such as cp437"
        )
    return named


def _encoded(name: str) -> list[str] | None:
    """Each byte's character, or a space. None if `name` is no encoding."""
    with suppress(LookupError, ValueError):
        codec = "" if name.isdigit() else codecs.lookup(name).name
        text = [bytes([code]).decode(codec, "ignore") for code in range(_CODES)]
        pictures = _PC_PICTURES if _PC_ENCODINGS.fullmatch(codec) else {}
        return [pictures.get(i, x if x.isprintable() and x else " ") for i, x in enumerate(text)]
    return None
