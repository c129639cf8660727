"""Labelled images, from class folders or a table, and tables that rename classes."""

import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from glyphparts.errors import UsageError
from glyphparts.inputs.images import find_images
from glyphparts.inputs.tables import read_table
from glyphparts.inputs.text import parse_label

LABEL_HEADINGS = ("character", "char", "class", "text")
TEXT_HEADINGS = ("transcription", "transcript", "label", "line")
PATH_HEADINGS = ("image", "file", "filename", "filepath", "imagepath")
_LABEL_FILE = "labels.csv"


@dataclass(frozen=True, slots=True)
class LabelledImage:
    path: Path
    label: str


def read_labelled_images(source: Path) -> list[LabelledImage]:
    """From a `path,label` table, a folder that holds `labels.csv`, or one folder for each class."""
    if (source / _LABEL_FILE).is_file():
        source = source / _LABEL_FILE
    images = _from_folders(source) if source.is_dir() else _from_table(source)
    if not images:
        raise UsageError(f"{source} lists no image")
    return images


def read_transcribed_images(source: Path) -> list[LabelledImage]:
    """From a `path,text` table, or a folder that holds `labels.csv`. A text may be empty."""
    table = source / _LABEL_FILE if source.is_dir() else source
    images = []
    for row in read_table(table, {"path": PATH_HEADINGS, "text": TEXT_HEADINGS}):
        listed, text = row.cells
        if not listed:
            raise UsageError(f"{table}, line {row.line}: no path")
        images.append(LabelledImage(resolve_listed_path(listed, table), text))
    if not images:
        raise UsageError(f"{table} lists no image")
    return images


def read_renames(path: Path) -> dict[str, str]:
    """The new label for each glyph name, character or `U+XXXX`, from a `from,to` table."""
    columns = {"from": ("old", "glyph", "name", "character", "codepoint"), "to": ("new", "label")}
    renames: dict[str, str] = {}
    for row in read_table(path, columns):
        if not all(row.cells):
            raise UsageError(f"{path}, line {row.line}: needs both an old name and a new one")
        old, new = map(parse_label, row.cells)
        if renames.setdefault(old, new) != new:
            raise UsageError(
                f"{path}, line {row.line}: {old!r} was already renamed {renames[old]!r}"
            )
    if not renames:
        raise UsageError(f"{path} lists no names")
    return renames


def resolve_listed_path(listed: str, listing: Path) -> Path:
    """Where a path that is written in a file leads, on whichever system it was written."""
    path = listing.parent / listed.replace("\\", "/")
    if listed.isascii():
        return path
    # macOS decomposes the names of files, but not the text that lists them.
    spellings = (unicodedata.normalize(form, listed.replace("\\", "/")) for form in ("NFC", "NFD"))
    return next(filter(os.path.exists, (path, *(listing.parent / s for s in spellings))), path)


def _from_folders(root: Path) -> list[LabelledImage]:
    images = []
    for path in map(Path, find_images([root])):
        folder, *inside = path.relative_to(root).parts
        if inside:
            images.append(LabelledImage(path, parse_label(folder)))
    if not images:
        raise UsageError(f"{root} has no {_LABEL_FILE} and no folder of images for each label")
    return images


def _from_table(table: Path) -> list[LabelledImage]:
    images = []
    for row in read_table(table, {"path": PATH_HEADINGS, "label": LABEL_HEADINGS}):
        listed, label = row.cells
        if not listed or not label:
            missing = 'label (write a comma as ",")' if listed else "path"
            raise UsageError(f"{table}, line {row.line}: no {missing}")
        images.append(LabelledImage(resolve_listed_path(listed, table), parse_label(label)))
    return images
