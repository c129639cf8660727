"""OpenType fonts through HarfBuzz: outlines, variations, colour, and labels of several glyphs."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import uharfbuzz as hb

from glyphparts.errors import FontError
from glyphparts.fonts.encodings import LegacyMap
from glyphparts.fonts.ink import Drawing, ink_from_colour

_FAMILY_NAME_IDS = (16, 1)  # the typographic name leaves the weight out
_STYLE_NAME_IDS = (17, 2)
_OUTLINE_TABLES = {"glyf", "CFF ", "CFF2", "CBDT", "sbix"}
# These choose a form by its neighbours. A lone character would get one that words do not use.
_OPTIONAL_FEATURES_OFF = dict.fromkeys(("calt", "clig", "liga", "rand"), False)
_SMALLEST_SIDE = 0.02  # ems; keeps a false bounding box from asking for a huge raster

Placed = list[tuple[int, int, int]]  # glyph, x, y


@dataclass(frozen=True, slots=True)
class _Box:
    left: float
    top: float
    width: float
    height: float


def is_scalable(face: hb.Face) -> bool:
    """Whether HarfBuzz can draw it. Some bitmap fonts carry a table of empty outlines."""
    tables = set(face.table_tags)
    if "EBDT" in tables and "glyf" in tables:
        return len(face.reference_table("glyf")) > int(face.glyph_count)
    return not tables.isdisjoint(_OUTLINE_TABLES)


class OpenTypeFont:
    """One face, at one named instance if it is variable."""

    def __init__(self, face: hb.Face, instance: int | None, legacy: LegacyMap | None) -> None:
        self._face = face
        self._legacy = legacy
        self._font = hb.Font(face)
        self._colour = face.has_color_layers or face.has_color_paint
        self._pictures = face.has_color_png
        style_ids: tuple[int, ...] = _STYLE_NAME_IDS
        if instance is not None:
            self._font.var_named_instance = instance
            style_ids = (face.named_instances[instance].subfamily_name_id,)
        self._shaper = _remapped(self._font, legacy) if legacy else self._font
        self.family = self._name(_FAMILY_NAME_IDS)
        self.style = self._name(style_ids)

    def _name(self, name_ids: tuple[int, ...]) -> str:
        for name_id in name_ids:
            if name := self._face.get_name(name_id):
                return str(name)
            for language in (each.language for each in self._names if each.name_id == name_id):
                if name := self._face.get_name(name_id, language):
                    return str(name)
        return ""

    @cached_property
    def _names(self) -> list[hb.OTNameEntry]:
        return list(self._face.list_names())

    def character_map(self) -> tuple[set[int], bool]:
        """Its code points, and whether they come from a symbol character map."""
        if self._legacy:
            return set(self._legacy.glyphs), self._legacy.symbol
        return set(self._face.unicodes), False

    def _mapped_glyphs(self, label: str) -> list[int]:
        if len(label) == 1:  # shaping would stand a canonical equivalent in for a missing character
            return [self._shaper.get_nominal_glyph(ord(label)) or 0]
        return [glyph for glyph, _, _ in self._layout(label)[0]]

    def has(self, label: str) -> bool:
        return all(self._mapped_glyphs(label))

    def glyph_name(self, label: str) -> str:
        glyphs = self._mapped_glyphs(label)
        return (self._font.get_glyph_name(glyphs[0]) or "") if len(glyphs) == 1 else ""

    def advance(self, label: str) -> float:
        """In ems."""
        return float(self._layout(label)[1] / self._face.upem)

    def _layout(self, label: str) -> tuple[Placed, int]:
        """Even one character is shaped: an instance may require another glyph for it (`rvrn`)."""
        buffer = hb.Buffer()
        buffer.add_str(label)
        buffer.language = "und"  # or the machine's locale would choose among regional forms
        buffer.guess_segment_properties()
        if len(label) == 1:
            buffer.flags = hb.BufferFlags.PRESERVE_DEFAULT_IGNORABLES
        hb.shape(self._shaper, buffer, _OPTIONAL_FEATURES_OFF if len(label) == 1 else None)
        placed, pen = [], 0
        for glyph, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            placed.append((glyph.codepoint, pen + position.x_offset, position.y_offset))
            pen += position.x_advance
        return placed, pen

    def draw_notdef(self, size: int) -> Drawing | None:
        return self._draw([(0, 0, 0)], size)

    def draw(self, label: str, size: int) -> Drawing | None:
        """The ink, with a longest side of `size`; None if there is none."""
        return self._draw(self._layout(label)[0], size)

    def _draw(self, placed: Placed, size: int) -> Drawing | None:
        box = self._declared_box(placed)
        if self._pictures and (picture := self._picture(placed[0][0], box)):
            return picture.resized(size)
        # A font's own boxes may be loose or plain wrong; each drawing then gives a truer one.
        for _ in range(3):
            scale = size / max(box.width, box.height, _SMALLEST_SIDE * self._face.upem)
            drawing = self._rasterise(placed, box, scale).trimmed()
            if drawing is None or max(drawing.ink.shape) == size:
                return drawing
            height, width = drawing.ink.shape
            box = _Box(drawing.left / scale, drawing.top / scale, width / scale, height / scale)
        return drawing and drawing.resized(size)

    def _declared_box(self, placed: Placed) -> _Box:
        edges = [
            (
                x + e.x_bearing,
                y + e.y_bearing,
                x + e.x_bearing + e.width,
                y + e.y_bearing + e.height,
            )
            for glyph, x, y in placed
            if (e := self._font.get_glyph_extents(glyph)) and e.width and e.height
        ]
        if not edges:
            return _Box(0, self._face.upem, self._face.upem, self._face.upem)
        lefts, tops, rights, bottoms = zip(*edges, strict=True)
        return _Box(min(lefts), max(tops), max(rights) - min(lefts), max(tops) - min(bottoms))

    def _rasterise(self, placed: Placed, box: _Box, scale: float) -> Drawing:
        """The box's top left corner falls on a pixel's, and the rows run downwards."""
        em, left, top = scale * self._face.upem, scale * box.left, scale * box.top
        transforms = [
            (scale, 0, 0, -scale, scale * x - left, top - scale * y) for _, x, y in placed
        ]
        glyphs = [glyph for glyph, _, _ in placed]
        if self._colour:
            width, height = int(box.width * scale) + 1, int(box.height * scale) + 1
            colours = np.zeros((height, width, 4), np.uint8)
            for glyph, transform in zip(glyphs, transforms, strict=True):
                painter = hb.RasterPaint()
                painter.transform = transform
                painter.extents = hb.RasterExtents(0, 0, width, height, 4 * width)
                painter.paint_glyph(self._font, glyph)
                layer = np.frombuffer(_rendered(painter).buffer, np.uint8)
                np.maximum(colours, layer.reshape(colours.shape), out=colours)
            return Drawing(ink_from_colour(colours), em, left, top)
        pen = hb.RasterDraw()
        for glyph, transform in zip(glyphs, transforms, strict=True):
            pen.transform = transform
            pen.draw_glyph(self._font, glyph)
        image = _rendered(pen)
        x, y, width, height, stride = image.extents
        ink = np.frombuffer(image.buffer, np.uint8).reshape(height, stride)[:, :width]
        return Drawing(ink, em, left + x, top - y)

    def _picture(self, glyph: int, box: _Box) -> Drawing | None:
        """A glyph that is stored as a PNG, as most emoji are."""
        from PIL import Image

        png = self._font.get_glyph_color_png(glyph).data
        if not png:
            return None
        colours = Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGBA").convert("RGBa")
        scale = colours.width / box.width
        ink = ink_from_colour(np.asarray(colours))
        return Drawing(ink, scale * self._face.upem, scale * box.left, scale * box.top).trimmed()


def _remapped(font: hb.Font, legacy: LegacyMap) -> hb.Font:
    """The same font with a character map that HarfBuzz cannot read by itself."""

    def glyph_of(_font: hb.Font, code: int, _data: None) -> int:
        # A symbol also answers to the code under which the font stores it.
        stored = font.get_nominal_glyph(code) if legacy.symbol else None
        return legacy.glyphs.get(code) or stored or 0

    functions = hb.FontFuncs()
    functions.set_nominal_glyph_func(glyph_of)
    remapped = hb.Font(font)
    remapped.funcs = functions
    return remapped


def _rendered(rasteriser: hb.RasterDraw | hb.RasterPaint) -> hb.RasterImage:
    image = rasteriser.render()
    if image is None:
        raise FontError("a glyph is too large to draw")
    return image
