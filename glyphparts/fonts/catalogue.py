"""From files, folders and names of installed families to a list of distinct faces."""

import difflib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glyphparts.errors import FontError, UsageError
from glyphparts.fonts.bmfont import SIGNATURE as BMFONT
from glyphparts.fonts.bmfont import bmfont_as_font
from glyphparts.fonts.face import Face
from glyphparts.fonts.isolation import call_reader
from glyphparts.fonts.render import read_faces
from glyphparts.inputs.files import find_files, read_header

_SUFFIXES = {".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2", ".otb", ".bdf", ".pcf", ".fon"}
_SUFFIXES.add(".fnt")
_SIGNATURE = re.compile(rb"\0\x01\0\0\0[\x04-\x40]|OTTO\0|true\0|ttcf\0|wOF[F2]|STARTFONT |\x01fcp")

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True, slots=True)
class FontFile:
    path: Path
    wanted: str | None = None  # the name that was asked for; a collection holds other families too


@dataclass(frozen=True, slots=True)
class SkippedFont:
    path: Path
    reason: str
    duplicate: bool = False


@dataclass(frozen=True, slots=True)
class Catalogue:
    faces: list[Face]
    skipped: list[SkippedFont]


def catalogue_fonts(sources: Iterable[str | Path], mapper: Mapper = map) -> Catalogue:
    """The distinct faces of the sources, in order. `mapper` may read the files in parallel."""
    files = list(dict.fromkeys(file for source in sources for file in _find(source)))
    faces: dict[str, Face] = {}
    skipped = []
    for file, found in zip(files, mapper(_read, files), strict=True):
        if isinstance(found, SkippedFont):
            skipped.append(found)
            continue
        firsts = [faces.setdefault(face.content_hash, face) for face in found]
        if firsts and all(first.path != found[0].path for first in firsts):
            skipped.append(SkippedFont(file.path, f"a copy of {firsts[0].path}", duplicate=True))
    return Catalogue(list(faces.values()), skipped)


def installed_font_folders() -> list[Path]:
    """The folders where Linux, macOS and Windows keep fonts, as far as they exist here."""
    home, variable = Path.home(), os.environ.get
    shared = (variable("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    folders = [
        Path(variable("XDG_DATA_HOME") or home / ".local/share", "fonts"),
        home / ".fonts",
        *(Path(each, "fonts") for each in shared if each),
        home / "Library/Fonts",
        Path("/Library/Fonts"),
        Path("/System/Library/Fonts"),
        home / "AppData/Local/Microsoft/Windows/Fonts",
        Path(variable("WINDIR", "C:/Windows"), "Fonts"),
    ]
    return list(filter(os.path.isdir, folders))


def find_font_files(folder: Path) -> Iterator[Path]:
    """The fonts under a folder, known by suffix or by content."""
    for path in map(Path, find_files(str(folder), _SUFFIXES | {".gz"}, _has_font_signature)):
        if path.suffix.lower() != ".gz" or Path(path.stem).suffix.lower() in _SUFFIXES:
            yield path.absolute()


def _has_font_signature(header: bytes) -> bool:
    return _SIGNATURE.match(header) is not None


def _find(source: str | Path) -> Iterable[FontFile]:
    path = Path(os.path.expanduser(source))
    if os.path.isdir(path):
        return map(FontFile, find_font_files(path))
    if os.path.lexists(path):
        return [FontFile(path.absolute())]
    if len(path.parts) > 1 or path.suffix.lower() in _SUFFIXES:
        raise UsageError(f"{source}: no such font file or folder")
    return _find_installed(str(source))


def _find_installed(name: str) -> list[FontFile]:
    files, families = [], set()
    for folder in installed_font_folders():
        for path in find_font_files(folder):
            with suppress(FontError):  # nobody asked for this font
                names = call_reader("read_names", path)
                families |= {family for family, _ in names}
                if any(_is_called(name, *each) for each in names):
                    files.append(FontFile(path, name))
    if not files:
        close = difflib.get_close_matches(name, families, n=1)
        hint = f"did you mean {close[0]!r}?" if close else "`glyphparts fonts` lists those"
        raise UsageError(f"{name!r} is not a file, a folder or an installed font family; {hint}")
    return files


def _is_called(name: str, family: str, style: str) -> bool:
    wanted, *known = (
        re.sub(r"[\s_-]", "", each).casefold() for each in (name, family, family + style)
    )
    return wanted in known


def _is_bmfont(path: Path) -> bool:
    """Windows's bitmap fonts end in .fnt too."""
    return path.suffix.lower() in (".fnt", ".xml") and bool(BMFONT.match(read_header(path, 64)))


def _read(file: FontFile) -> list[Face] | SkippedFont:
    try:
        faces = read_faces(bmfont_as_font(file.path) if _is_bmfont(file.path) else file.path)
    except FontError as error:
        return SkippedFont(file.path, str(error))
    return [f for f in faces if file.wanted is None or _is_called(file.wanted, f.family, f.style)]
