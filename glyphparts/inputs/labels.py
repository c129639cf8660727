"""Labelled images, from class folders or a table, and tables that rename classes."""

import os
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from glyphparts.errors import ImageError, UsageError
from glyphparts.inputs.images import find_images, read_image
from glyphparts.inputs.tables import MissingHeaderError, read_table
from glyphparts.inputs.text import parse_label, read_text

LABEL_HEADINGS = ("character", "char", "class", "text")
TEXT_HEADINGS = ("transcription", "transcript", "label", "line")
PATH_HEADINGS = ("image", "file", "filename", "filepath", "imagepath")
_LABEL_FILE, _TEXT_SUFFIX = "labels.csv", ".gt.txt"
_READING = re.compile(r"[-+]?\d[\d.,:]{2,}")
_INSPECTED, _LINE_ASPECT = 15, 1.6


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
    """From a `path,text` table, or a folder that holds `labels.csv` or `NAME.gt.txt` files.

    A text may be empty, or have several lines.
    """
    table = source / _LABEL_FILE if source.is_dir() else source
    if source.is_dir() and not table.is_file():
        return _from_text_files(source)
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


def _from_text_files(root: Path) -> list[LabelledImage]:
    images = []
    for path in map(Path, find_images([root])):
        # Kraken drops every suffix, as in NAME.bin.png, and Tesseract only the last.
        names = (f"{stem}{_TEXT_SUFFIX}" for stem in (path.stem, path.name.partition(".")[0]))
        if text := next(filter(Path.is_file, map(path.with_name, names)), None):
            images.append(LabelledImage(path, read_text(text).strip()))
    if not images:
        raise UsageError(f"{root} has no {_LABEL_FILE}, and no NAME{_TEXT_SUFFIX} beside an image")
    return images


def _are_transcripts(table: Path, images: list[LabelledImage]) -> bool:
    """Classes may have long names too, but then each has several images, or is a square icon's."""
    texts = [each for each in images if len(each.label) > 1 and not _is_one_character(each.label)]
    if 2 * len(texts) <= len(images) + 1 or 3 * len({each.label for each in texts}) <= len(texts):
        return False
    with suppress(MissingHeaderError):
        return bool(read_table(table, {"path": PATH_HEADINGS, "text": ()}))
    if 2 * len({x.label for x in texts if _READING.fullmatch(x.label)}) > max(len(texts), 2):
        return True
    aspects = []
    for each in texts[:: len(texts) // _INSPECTED + 1]:
        with suppress(ImageError):
            height, width = read_image(each.path).shape[:2]
            aspects.append(width / height)
    return bool(median(aspects or [1]) > _LINE_ASPECT)


def _is_one_character(label: str) -> bool:
    import regex  # slow to import

    return bool(regex.fullmatch(r"\X", label))


def _from_table(table: Path) -> list[LabelledImage]:
    images = []
    for row in read_table(table, {"path": PATH_HEADINGS, "label": LABEL_HEADINGS}):
        listed, label = row.cells
        if not listed or not label:
            missing = 'label (write a comma as ",")' if listed else "path"
            raise UsageError(f"{table}, line {row.line}: no {missing}")
        images.append(LabelledImage(resolve_listed_path(listed, table), parse_label(label)))
    if _are_transcripts(table, images):
        raise UsageError(
            f"{table} holds texts of several characters, and not a class for each crop; give it "
            "with --lines, or if they are classes after all, put each one's images in a folder"
        )
    return images
