"""Character maps that are not Unicode: symbol, Macintosh, and East Asian code pages."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import uharfbuzz as hb

_UNICODE, _WINDOWS = 0, 3  # platforms
_SYMBOL = (_WINDOWS, 0)
_UNICODE_MAPS = {(_UNICODE, each) for each in (0, 1, 2, 3, 4, 6)} | {(_WINDOWS, 1), (_WINDOWS, 10)}
# The standard comes first, as Windows gives a few of its codes, such as the wave dash, to others.
_WINDOWS_CODECS = {
    2: ("shift_jis", "cp932"),
    3: ("gb2312", "gbk"),
    4: ("big5", "cp950"),
    5: ("euc_kr", "cp949"),
    6: ("johab",),
}
_SYMBOL_AREA = 0xF000  # where a symbol character map keeps the codes 0x00 to 0xFF
_PRIVATE_PLANE = 0xF0000  # for codes whose character is unknown


@dataclass(frozen=True, slots=True)
class LegacyMap:
    glyphs: dict[int, int]  # by Unicode code point
    symbol: bool


def read_legacy_map(face: hb.Face) -> LegacyMap | None:
    """The face's character map in Unicode; None if it is so already, or if there is none."""
    data = face.reference_table("cmap").data
    records = data[4:][: 8 * int.from_bytes(data[2:4])]
    kinds = set(struct.iter_unpack(">HH4x", records))
    if not kinds or (kinds & _UNICODE_MAPS and _SYMBOL not in kinds):
        return None
    from fontTools.misc.encodingTools import getEncoding
    from fontTools.ttLib import TTFont, newTable

    font, cmap = TTFont(), newTable("cmap")
    font.setGlyphOrder([str(glyph) for glyph in range(face.glyph_count)])
    cmap.decompile(data, font)
    # Beside a Windows map, the Macintosh one is usually a stub of 256 codes.
    table = min(cmap.tables, key=lambda each: (-each.platformID, each.platEncID))
    glyphs = {code: font.getGlyphID(name) for code, name in table.cmap.items()}
    if (table.platformID, table.platEncID) == _SYMBOL:
        return LegacyMap({_symbol_code_point(code): each for code, each in glyphs.items()}, True)
    if table.platformID == _WINDOWS:
        codecs = _WINDOWS_CODECS.get(table.platEncID, ())
    else:  # a character map counts Macintosh languages from 1
        codecs = (getEncoding(table.platformID, table.platEncID, table.language - 1, "ascii"),)
    return LegacyMap({code_point(code, codecs): each for code, each in glyphs.items()}, False)


def code_point(code: int, codecs: Sequence[str]) -> int:
    """The character of a one-byte or two-byte code, by the first codec that has one."""
    for codec in codecs:
        with suppress(LookupError, OverflowError, TypeError, ValueError):
            return ord(code.to_bytes(1 if code < 0x100 else 2).decode(codec))
    return code if code < 0x80 else _PRIVATE_PLANE + code


def _symbol_code_point(code: int) -> int:
    """What is typed for a symbol on Windows, or its private-use code if that would be invisible."""
    if code >> 8 not in (0, _SYMBOL_AREA >> 8):
        return code
    typed = code_point(code & 0xFF, ["cp1252"])
    return typed if chr(typed).isprintable() else _SYMBOL_AREA | code
