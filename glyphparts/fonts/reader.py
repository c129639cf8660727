"""Parsing and drawing font files. It runs in a helper process: call it through `fonts.render`."""

import gzip
import hashlib
import io
import string
import sys
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
import uharfbuzz as hb

from glyphparts.errors import FontError
from glyphparts.fonts.encodings import read_legacy_map
from glyphparts.fonts.face import Face, SkipReason
from glyphparts.fonts.ink import Drawing
from glyphparts.fonts.opentype import OpenTypeFont, is_scalable
from glyphparts.fonts.truncation import is_truncated
from glyphparts.glyph import Glyph
from glyphparts.inputs.limits import MAX_FONT_BYTES

if TYPE_CHECKING:
    from glyphparts.synthesis.typesetting import Cluster

_MAX_FACES = 1000
_TRUNCATED = "the file is truncated"
_JAPANESE_LETTERS = "あのアン一日人"
_BOX_SHAPED = set("0OoD?□▯☐█■口ロ")  # a font may rightly draw these as it draws its .notdef
_USUAL_SPACE = 0.25  # ems
_SURROGATE_BLOCK = 0xD800 >> 11


class Font(Protocol):
    family: str
    style: str

    def character_map(self) -> tuple[set[int], bool]: ...
    def has(self, label: str) -> bool: ...
    def glyph_name(self, label: str) -> str: ...
    def advance(self, label: str) -> float: ...
    def draw(self, label: str, size: int) -> Drawing | None: ...
    def draw_notdef(self, size: int) -> Drawing | None: ...


def read_faces(path: Path) -> list[Face]:
    faces, modified = [], path.stat().st_mtime_ns
    file_hash = hashlib.sha256(_contents(path)[0]).hexdigest()
    for index, instance, font in _fonts(path):
        codes, symbol = font.character_map()
        coverage = _characters(codes)
        if not coverage:
            continue
        content_hash = hashlib.sha256(f"{file_hash}/{index}/{instance}".encode()).hexdigest()
        family, style = _printable(font.family) or _printable(path.stem), _printable(font.style)
        icons = symbol or not _has_letters(font)
        faces.append(
            Face(path, index, instance, family, style, content_hash, coverage, icons, modified)
        )
    if not faces:
        raise FontError("it maps no characters to glyphs")
    return faces


def _characters(codes: Collection[int]) -> str:
    """Those that can be typed, in order. Some faces map tens of thousands."""
    points = np.sort(np.fromiter(codes, "<u4", len(codes)))
    valid = (points > 0x20) & (points <= sys.maxunicode) & (points >> 11 != _SURROGATE_BLOCK)
    return str(points[valid].tobytes(), "utf-32-le")


def read_names(path: Path) -> list[tuple[str, str]]:
    """The family and style of each face, for a fraction of the cost of `read_faces`."""
    return [(_printable(font.family), _printable(font.style)) for _, _, font in _fonts(path)]


def render_glyphs(
    path: Path, index: int, instance: int | None, labels: Sequence[str], size: int
) -> tuple[list[Glyph], dict[str, SkipReason]]:
    font = _font(path, index, instance)
    notdef = font.draw_notdef(size)
    space = (font.advance(" ") if font.has(" ") else 0) or _USUAL_SPACE
    glyphs = []
    skipped: dict[str, SkipReason] = {}
    for label in labels:
        try:
            if not label or not font.has(label):
                skipped[label] = "missing"
            elif (drawing := font.draw(label, size)) is None:
                skipped[label] = "blank"
            elif notdef and _same(drawing, notdef) and label not in _BOX_SHAPED:
                skipped[label] = "notdef"
            else:
                name, em = _printable(font.glyph_name(label)), drawing.em
                left, top = drawing.left / em, drawing.top / em
                glyphs.append(
                    Glyph(label, drawing.ink, name, em, left, top, font.advance(label), space)
                )
        except Exception:  # noqa: BLE001 (one bad glyph need not cost the others)
            skipped[label] = "damaged"
    return glyphs, skipped


def shape_texts(
    path: Path, index: int, instance: int | None, texts: Sequence[str], em: int
) -> list[list[Cluster]]:
    """None of them in a bitmap font, which has no rules for shaping."""
    from glyphparts.synthesis.shaping import FontFace  # most fonts need no FreeType

    face = FontFace(_contents(path)[0], index, instance)
    return [] if face.fixed_em else [face.shape(each, em, "none") for each in texts]


def _same(one: Drawing, other: Drawing) -> bool:
    return one.em == other.em and np.array_equal(one.ink, other.ink)


def _has_letters(font: Font) -> bool:
    # Icon fonts map blank letters, so that typing a name makes a ligature.
    letters = string.ascii_letters + _JAPANESE_LETTERS
    return any(font.has(each) and font.draw(each, 8) for each in letters)


def _printable(name: str) -> str:
    kept = (each for each in name if unicodedata.category(each) not in ("Cc", "Cs"))
    return " ".join("".join(kept).split())


def _fonts(path: Path) -> Iterator[tuple[int, int | None, Font]]:
    data, blob = _contents(path)
    count = hb.Face(blob).count
    if not count:
        from glyphparts.fonts.bitmap import BitmapFont

        count = BitmapFont(data, 0).face_count
    for index in range(min(count, _MAX_FACES)):
        instances = range(min(len(hb.Face(blob, index).named_instances), _MAX_FACES))
        for instance in instances or [None]:
            yield index, instance, _font(path, index, instance)


def _font(path: Path, index: int, instance: int | None) -> Font:
    data, blob = _contents(path)
    face = hb.Face(blob, index)
    legacy = read_legacy_map(face)
    if is_scalable(face):
        return OpenTypeFont(face, instance, legacy)
    from glyphparts.fonts.bitmap import BitmapFont

    return BitmapFont(data, index, legacy)


def _contents(path: Path) -> tuple[bytes, hb.Blob]:
    status = path.stat()
    _check_size(status.st_size)
    return _unpack(path, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=1)  # a large font is asked for many batches of glyphs in a row
def _unpack(path: Path, size: int, changed: int) -> tuple[bytes, hb.Blob]:
    if not size:
        raise FontError("the file is empty")
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):  # X11 keeps its fonts as .pcf.gz
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FONT_BYTES + 1)
        except EOFError as error:
            raise FontError(_TRUNCATED) from error
        _check_size(len(data))
    if is_truncated(data):
        raise FontError(_TRUNCATED)
    if data.startswith((b"wOFF", b"wOF2")):
        from fontTools.ttLib import TTFont

        _check_size(int.from_bytes(data[16:20]))  # the header's totalSfntSize
        font = TTFont(io.BytesIO(data), recalcBBoxes=False, recalcTimestamp=False)
        font.flavor = None
        font.save(unpacked := io.BytesIO(), reorderTables=None)
        data = unpacked.getvalue()
    return data, hb.Blob(data)


def _check_size(size: int) -> None:
    if size > MAX_FONT_BYTES:
        raise FontError(f"the font is over the limit of {MAX_FONT_BYTES // 10**6} MB")
