"""Reading a font's faces and drawing its glyphs, safely and from any thread."""

from collections.abc import Iterable
from pathlib import Path

from glyphparts.fonts.face import Face, SkipReason
from glyphparts.fonts.isolation import call_reader
from glyphparts.glyph import Glyph


def read_faces(path: Path) -> list[Face]:
    """Every face of a collection and every named instance of a variable font. Raises FontError."""
    faces: list[Face] = call_reader("read_faces", path)
    return faces


def render_glyphs(
    face: Face, labels: Iterable[str], size: int = 64
) -> tuple[list[Glyph], dict[str, SkipReason]]:
    """Glyphs whose ink has a longest side of `size` pixels, and why any label has none.

    Raises FontError.
    """
    glyphs, skipped = call_reader(
        "render_glyphs", face.path, face.index, face.instance, list(labels), size
    )
    return glyphs, skipped
