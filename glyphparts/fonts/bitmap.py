"""Bitmap fonts through FreeType: BDF, PCF, Windows FON, and OpenType files of strikes alone."""

import ctypes
import io

import freetype
import numpy as np

from glyphparts.errors import FontError
from glyphparts.fonts.encodings import LegacyMap, code_point
from glyphparts.fonts.ink import Drawing

_BITS = {
    freetype.FT_PIXEL_MODE_MONO: 1,
    freetype.FT_PIXEL_MODE_GRAY2: 2,
    freetype.FT_PIXEL_MODE_GRAY4: 4,
    freetype.FT_PIXEL_MODE_GRAY: 8,
}
_SUBPIXELS = 64  # FreeType's lengths are 26.6 fixed point

# X11's names for encodings that Python calls something else, and the bits that its codec adds.
_CODECS = {
    "jisx0201": ("shift_jis", 0),
    "jisx0208": ("euc_jp", 0x8080),
    "gb2312": ("gb2312", 0x8080),
    "ksc5601": ("euc_kr", 0x8080),
}


class BitmapFont:
    """One face, at the largest size that it holds."""

    def __init__(self, data: bytes, index: int, legacy: LegacyMap | None = None) -> None:
        try:
            face = self._face = freetype.Face(io.BytesIO(data), index)
        except freetype.FT_Exception as error:
            raise FontError("the file is damaged or is not a font") from error
        sizes = face.available_sizes
        if not sizes:
            raise FontError("it has no TrueType or CFF outlines and no bitmaps")
        largest = max(range(len(sizes)), key=lambda each: sizes[each].height)
        face.select_size(largest)
        self._glyph_of = legacy.glyphs if legacy else _glyphs_by_code_point(face)
        self._symbol = legacy is not None and legacy.symbol
        self._em = sizes[largest].y_ppem / _SUBPIXELS or sizes[largest].height
        self.face_count: int = face.num_faces
        self.family: str = (face.family_name or b"").decode(errors="replace")
        self.style: str = (face.style_name or b"").decode(errors="replace")

    def character_map(self) -> tuple[set[int], bool]:
        return set(self._glyph_of), self._symbol

    def has(self, label: str) -> bool:
        return all(self._glyphs(label))

    def glyph_name(self, label: str) -> str:
        return ""

    def advance(self, label: str) -> float:
        return float(sum(self._load(glyph)[1] for glyph in self._glyphs(label)) / self._em)

    def draw_notdef(self, size: int) -> Drawing | None:
        # These formats have no .notdef: FreeType's stand-in is a copy of some real character.
        return None

    def draw(self, label: str, size: int) -> Drawing | None:
        pieces, pen = [], 0
        for glyph in self._glyphs(label):
            piece, advance = self._load(glyph)
            pieces.append((piece.ink, pen + int(piece.left), -int(piece.top)))
            pen += advance
        left, top = min(x for _, x, _ in pieces), min(y for _, _, y in pieces)
        width = max(x + ink.shape[1] for ink, x, _ in pieces) - left
        height = max(y + ink.shape[0] for ink, _, y in pieces) - top
        canvas = np.zeros((height, width), np.uint8)
        for ink, x, y in pieces:
            canvas[y - top :, x - left :][: ink.shape[0], : ink.shape[1]] |= ink
        drawing = Drawing(canvas, self._em, left, -top).trimmed()
        return drawing and drawing.resized(size)

    def _glyphs(self, label: str) -> list[int]:
        return [self._glyph_of.get(ord(each), 0) for each in label]

    def _load(self, glyph: int) -> tuple[Drawing, int]:
        self._face.load_glyph(glyph)
        slot = self._face.glyph
        bitmap, bits = slot.bitmap, _BITS[slot.bitmap.pixel_mode]
        packed = np.array(bitmap.buffer, np.uint8).reshape(bitmap.rows, bitmap.pitch)
        digits = np.unpackbits(packed, axis=1)[:, : bitmap.width * bits]
        levels = digits.reshape(bitmap.rows, bitmap.width, bits) @ (1 << np.arange(bits)[::-1])
        ink = (levels * 255 // (2**bits - 1)).astype(np.uint8)
        drawing = Drawing(ink, self._em, slot.bitmap_left, slot.bitmap_top)
        return drawing, round(slot.advance.x / _SUBPIXELS)


def _glyphs_by_code_point(face: freetype.Face) -> dict[int, int]:
    """FreeType gives Unicode only for Unicode and Latin-1 fonts; others keep their own codes."""
    by_unicode = [each for each in face.charmaps if each.encoding == freetype.FT_ENCODING_UNICODE]
    face.set_charmap((by_unicode or face.charmaps)[0])
    glyphs = {code: glyph for code, glyph in face.get_chars() if glyph}
    if by_unicode:
        return glyphs
    variant, registry = ctypes.c_char_p(), ctypes.c_char_p()
    freetype.raw.FT_Get_BDF_Charset_ID(face._FT_Face, ctypes.byref(variant), ctypes.byref(registry))
    name = b"-".join([registry.value or b"", variant.value or b""]).decode("latin-1").lower()
    codec, high_bits = _CODECS.get(name.partition(".")[0], (name, 0))
    return {code_point(code | high_bits, [codec]): glyph for code, glyph in glyphs.items()}
