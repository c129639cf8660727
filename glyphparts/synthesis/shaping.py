"""A font file as a typeface: shaped by HarfBuzz, and drawn and hinted by FreeType."""

import ctypes
import io
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import freetype
import numpy as np
import uharfbuzz as hb

from glyphparts.synthesis.typesetting import Cluster, Sprite

_FLAGS = {
    "none": freetype.FT_LOAD_NO_HINTING | freetype.FT_LOAD_NO_BITMAP,
    "grey": freetype.FT_LOAD_TARGET_NORMAL | freetype.FT_LOAD_NO_BITMAP,
    "subpixel": freetype.FT_LOAD_TARGET_LCD | freetype.FT_LOAD_NO_BITMAP,
    "mono": freetype.FT_LOAD_TARGET_MONO,
}
_SUBPIXELS = 64  # FreeType's lengths are 26.6 fixed point
_LUMINANCE = np.array([0.3, 0.5, 0.2], np.float32)


class FontFace:
    """For one thread. A bitmap font has one size, whatever is asked of it."""

    def __init__(self, source: Path | bytes, index: int = 0, instance: int | None = None) -> None:
        self._font = None
        number = index if instance is None else index | (instance + 1) << 16
        self._face = freetype.Face(
            io.BytesIO(source) if isinstance(source, bytes) else str(source), number
        )
        if self._face.is_scalable:
            blob = hb.Blob(source) if isinstance(source, bytes) else hb.Blob.from_file_path(source)
            self._font = hb.Font(hb.Face(blob, index))
            if instance is not None:
                self._font.var_named_instance = instance
        else:
            self._face.select_size(0)

    @property
    def fixed_em(self) -> int | None:
        return None if self._font else int(self._face.size.y_ppem)

    def shape(self, text: Sequence[str], em: int, hinting: str) -> list[Cluster]:
        if self._font is None:
            drawn = [self._draw(self._face.get_char_index(each), "mono") for each in text]
            return [
                Cluster((label,), (sprite,), advance)
                for label, (sprite, advance) in zip(text, drawn, strict=True)
            ]
        self._face.set_pixel_sizes(0, em)
        scale = em / self._font.face.upem
        buffer = hb.Buffer()
        buffer.add_codepoints([ord(each) for each in text])
        buffer.guess_segment_properties()
        hb.shape(self._font, buffer)
        glyphs = list(zip(buffer.glyph_infos, buffer.glyph_positions, strict=True))
        starts = sorted({info.cluster for info, _ in glyphs})
        ends = dict(zip(starts, [*starts[1:], len(text)], strict=True))
        order = -1 if buffer.direction == "rtl" else 1
        clusters = []
        for start, members in groupby(glyphs, lambda each: each[0].cluster):
            sprites, pen = [], 0.0
            for info, place in members:
                (ink, left, top), hinted = self._draw(info.codepoint, hinting)
                x, y = pen + place.x_offset * scale, place.y_offset * scale
                sprites.append(Sprite(ink, left + x, top + y))
                whole = hinting == "mono" and place.x_advance
                pen += hinted if whole else place.x_advance * scale
            clusters.append(Cluster(tuple(text[start : ends[start]])[::order], sprites, pen))
        return clusters

    def _draw(self, glyph: int, hinting: str) -> tuple[Sprite, float]:
        self._face.load_glyph(glyph, _FLAGS[hinting] | freetype.FT_LOAD_RENDER)
        slot = self._face.glyph
        bitmap = slot.bitmap._FT_Bitmap  # its `buffer` property would build a list of pixels
        data = ctypes.string_at(bitmap.buffer, bitmap.rows * bitmap.pitch)
        ink = np.frombuffer(data, np.uint8).reshape(bitmap.rows, bitmap.pitch)
        if bitmap.pixel_mode == freetype.FT_PIXEL_MODE_MONO:
            ink = np.unpackbits(ink, axis=1) * np.uint8(255)
        ink = ink[:, : bitmap.width if glyph else 0]  # glyph 0 stands for a missing one
        if bitmap.pixel_mode == freetype.FT_PIXEL_MODE_LCD:
            ink = (ink.reshape(bitmap.rows, ink.shape[1] // 3, 3) @ _LUMINANCE).astype(np.uint8)
        left, top = slot.bitmap_left, slot.bitmap_top
        if hinting == "mono":  # a bitmap font's glyph may fill a whole cell
            rows, columns = (np.flatnonzero(ink.any(axis)) for axis in (1, 0))
            if len(rows):
                left, top = left + columns[0], top - rows[0]
                ink = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            else:
                ink = ink[:0]
        return Sprite(ink, left, top), slot.advance.x / _SUBPIXELS
