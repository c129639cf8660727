"""The pixel font of `font_builders`, in each kind of file that people have."""

import gzip
import io
import struct

import numpy as np
from font_builders import PIXEL_ROWS, font_builder, lit_cells, outline, pixel_shapes
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.ttLib import TTCollection, TTFont, newTable
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from fontTools.ttLib.tables.DefaultTable import DefaultTable
from fontTools.ttLib.tables.sbixGlyph import Glyph as SbixGlyph
from fontTools.ttLib.tables.sbixStrike import Strike
from PIL import Image

FAMILY = "Arcade"


def bitmap(character):
    """(7, 5) booleans."""
    pixels = np.zeros((7, 5), bool)
    for x, y in lit_cells(character):
        pixels[6 - y, x] = True
    return pixels


def _saved(font):
    font.save(file := io.BytesIO())
    return file.getvalue()


def _builder():
    return font_builder(FAMILY, pixel_shapes())


def truetype(flavor=None):
    font = _builder().font
    font.flavor = flavor
    return _saved(font)


def cff():
    source = _builder().font
    builder = FontBuilder(font=source)
    strings = {}
    for name, glyph in source.getGlyphSet().items():
        glyph.draw(pen := T2CharStringPen(glyph.width, None))
        strings[name] = pen.getCharString()
    del source["glyf"], source["loca"]
    builder.isTTF = False
    builder.setupCFF(FAMILY, {}, strings, {})
    builder.setupMaxp()
    builder.setupPost()
    return _saved(source)


def collection():
    fonts = TTCollection()
    fonts.fonts = [_builder().font, font_builder("Second", pixel_shapes(), advance=900).font]
    return _saved(fonts)


def remapped(data, *maps):
    """The font with other character maps: (platform, encoding, language, {code: character})."""
    font = TTFont(io.BytesIO(data), recalcBBoxes=False)
    names = font.getBestCmap()
    font["cmap"].tables = []
    for platform, encoding, language, characters in maps:
        two_bytes = (platform, encoding) != (3, 0) and max(characters) > 0xFF
        table = CmapSubtable.newSubtable(2 if two_bytes else 4 if platform == 3 else 0)
        table.platformID, table.platEncID, table.language = platform, encoding, language
        table.cmap = {code: names[ord(each)] for code, each in characters.items()}
        font["cmap"].tables.append(table)
    return _saved(font)


def legacy_map(platform, offset):
    return remapped(truetype(), (platform, 0, 0, {offset + ord(c): c for c in [" ", *PIXEL_ROWS]}))


def colour_layers(version):
    builder = _builder()
    names = builder.font.getBestCmap()
    glyphs = {name: builder.font["glyf"][name] for name in builder.font.getGlyphOrder()}
    layers = {}
    for character in PIXEL_ROWS:  # the base glyphs keep no outline, so only the layers can draw
        name = names[ord(character)]
        glyphs[f"{name}.layer"], glyphs[name] = glyphs[name], outline([])
        paint = {"Format": 10, "Glyph": f"{name}.layer", "Paint": (2, 0, 1.0)}
        layers[name] = paint if version else [(f"{name}.layer", 0)]
    builder.setupGlyphOrder(list(glyphs))
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics({name: (600, glyph.xMin) for name, glyph in glyphs.items()})
    builder.setupCPAL([[(1.0, 0.8, 0.0, 1.0)]])
    builder.setupCOLR(layers, version=version)
    return _saved(builder.font)


def _without_outlines():
    return font_builder(FAMILY, dict.fromkeys(PIXEL_ROWS, ())).font


def colour_pictures():
    font = _without_outlines()
    strike = Strike(ppem=100)
    for character in PIXEL_ROWS:
        alpha = np.kron(bitmap(character), np.full((10, 10), 255)).astype(np.uint8)
        layers = np.dstack([np.full((70, 50, 3), (200, 0, 0), np.uint8), alpha])
        Image.fromarray(layers).save(png := io.BytesIO(), "PNG")
        name = font.getBestCmap()[ord(character)]
        strike.glyphs[name] = SbixGlyph(name, graphicType="png ", imageData=png.getvalue())
    font["sbix"] = newTable("sbix")
    font["sbix"].strikes = {100: strike}
    return _saved(font)


def _rows(character):
    return np.packbits(bitmap(character), axis=1).tobytes()


def bitmap_strike(keep_outline_table):
    font = _without_outlines()
    images = [struct.pack("5B", 7, 5, 0, 7, 6) + _rows(each) for each in PIXEL_ROWS]
    first, last = 2, len(images) + 1  # after .notdef and the space
    index = struct.pack(">HHI", first, last, 8) + struct.pack(">HHI", 1, 1, 4)
    index += struct.pack(f">{len(images) + 1}I", *range(0, 12 * len(images) + 1, 12))
    line = struct.pack("bbB9x", 8, -2, 6)
    size = struct.pack(">4I", 56, len(index), 1, 0) + 2 * line
    size += struct.pack(">HH4B", first, last, 10, 10, 1, 1)
    version = struct.pack(">I", 0x20000)
    tables = {"EBDT": b"".join(images), "EBLC": struct.pack(">I", 1) + size + index}
    for tag, data in tables.items():
        font[tag] = DefaultTable(tag)
        font[tag].data = version + data
    if not keep_outline_table:
        font.recalcBBoxes = False
        _saved(font)
        del font["glyf"], font["loca"]
    return _saved(font)


def bdf(registry="ISO10646", variant="1", code_of=ord):
    lines = ["STARTFONT 2.1", "FONT arcade", "SIZE 10 72 72", "FONTBOUNDINGBOX 5 7 0 0"]
    lines += ["STARTPROPERTIES 4", f'FAMILY_NAME "{FAMILY}"', "PIXEL_SIZE 10"]
    lines += [f'CHARSET_REGISTRY "{registry}"', f'CHARSET_ENCODING "{variant}"', "ENDPROPERTIES"]
    lines += [f"CHARS {len(PIXEL_ROWS)}"]
    for each in PIXEL_ROWS:
        lines += [
            f"STARTCHAR c{ord(each)}",
            f"ENCODING {code_of(each)}",
            "SWIDTH 600 0",
            "DWIDTH 6 0",
        ]
        lines += ["BBX 5 7 0 0", "BITMAP", *(f"{row:02X}" for row in _rows(each)), "ENDCHAR"]
    return "\n".join([*lines, "ENDFONT", ""]).encode()


FORMATS = {
    "plain.ttf": truetype,
    "plain.otf": cff,
    "web.woff": lambda: truetype("woff"),
    "web.woff2": lambda: truetype("woff2"),
    "two.ttc": collection,
    "symbol.ttf": lambda: legacy_map(3, 0xF000),
    "macintosh.ttf": lambda: legacy_map(1, 0),
    "layers.ttf": lambda: colour_layers(0),
    "paints.ttf": lambda: colour_layers(1),
    "pictures.ttf": colour_pictures,
    "strike.otb": lambda: bitmap_strike(False),
    "strike.ttf": lambda: bitmap_strike(True),
    "x11.bdf": bdf,
    "x11.bdf.gz": lambda: gzip.compress(bdf(), mtime=0),
}
