"""Recognise characters by their parts, taught from font files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# To export a name, add it here for type checkers and to _EXPORTS, which loads it on first use.
if TYPE_CHECKING:
    from glyphparts.api.fonts import survey_fonts as survey_fonts
    from glyphparts.errors import GlyphpartsError as GlyphpartsError

_EXPORTS = {
    "survey_fonts": "api.fonts",
    "GlyphpartsError": "errors",
}

__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
