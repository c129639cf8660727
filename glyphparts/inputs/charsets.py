"""Which characters to teach, or to allow as answers."""

import os
import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import resources
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glyphparts.errors import UsageError
from glyphparts.fonts.face import Face
from glyphparts.glyph import CharacterClass
from glyphparts.inputs.alphabets import default_alphabets, script_characters
from glyphparts.inputs.files import PathName, path_names
from glyphparts.inputs.labels import LABEL_HEADINGS
from glyphparts.inputs.tables import MissingHeaderError, Row, read_cells, read_table
from glyphparts.inputs.text import CODE_POINT, parse_label, read_text

CHARSET_NAMES = (
    "latin",
    "digits",
    "ascii",
    "hiragana",
    "katakana",
    "joyo-kanji",
    "japanese",
    "all",
)

SMALL_KANA = "ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶ"
_JAPANESE_MARKS = "ー々、。・「」『』〜"
_RANGE = re.compile(rf"{CODE_POINT.pattern}(?:-|\.\.)(?:U\+)?([0-9A-F]{{4,6}})", re.IGNORECASE)
_INVISIBLE = ("Cc", "Cf", "Cs", "Zl", "Zp", "Zs")
_LONGEST_LIGATURE = 3  # characters, as in ffi and sch


@dataclass(frozen=True)
class Characters:
    """What `--chars` and `--charset` ask for. False when neither was given."""

    labels: tuple[str, ...] = ()
    everything: bool = False
    optional: str = field(default="", repr=False)  # of `labels`, from scripts; no font has them all

    def __bool__(self) -> bool:
        return bool(self.labels) or self.everything

    def to_teach(self, face: Face) -> list[str]:
        """The labels to render from a face.

        With nothing asked for: each alphabet that the face covers, or all of a face of icons.
        """
        alphabets = [] if self else default_alphabets(face.coverage)
        if self.everything or (not self and face.icons and not any(map(str.isalpha, alphabets))):
            return list(dict.fromkeys([*self.labels, *filter(is_visible, face.coverage)]))
        covered = set(face.coverage)
        if self:
            absent = set(self.optional) - covered
            return [each for each in self.labels if each not in absent]
        usual = [each for each in charset("ascii") + charset("japanese") if each in covered]
        return usual + alphabets

    def allows(self, label: str) -> bool:
        return self.everything or not self.labels or label in self._wanted

    @cached_property
    def _wanted(self) -> frozenset[str]:
        return frozenset(self.labels)

    def allowed(self, classes: Sequence[CharacterClass]) -> NDArray[np.bool_]:
        """(C,) whether each class of a model may be an answer."""
        if self.everything or not self.labels:
            return np.ones(len(classes), np.bool_)
        allowed = np.array([any(map(self.allows, each.labels)) for each in classes], np.bool_)
        if not allowed.any():
            raise UsageError("the model has none of the characters of --chars and --charset")
        return allowed


def resolve_characters(
    chars: str | Sequence[str] | Characters = (), charsets: PathName | Sequence[PathName] = ()
) -> Characters:
    """Join texts with named charsets and charset files, in order and without repeats."""
    if isinstance(chars, Characters):
        return chars
    chars = [chars] if chars and isinstance(chars, str) else chars
    labels = [label for text in chars for label in split_characters(text)]
    everything, optional = False, ""
    for name in path_names(charsets):
        if name.lower() == "all":
            everything = True
        elif name.lower() in CHARSET_NAMES:
            labels += charset(name.lower())
        elif is_charset_name(name) and (script := script_characters(name.lower())):
            labels, optional = [*labels, *filter(is_visible, script)], optional + script
        else:
            labels += _read_charset(Path(name))
    characters = Characters(tuple(dict.fromkeys(labels)), everything, optional)
    if (chars or charsets) and not characters:
        raise UsageError("--chars and --charset name no character")
    return characters


def is_charset_name(name: str) -> bool:
    """Whether it is taken for a name, and so opens no file."""
    is_script = script_characters(name.lower()) and not os.path.exists(name)
    return name.lower() in CHARSET_NAMES or bool(is_script)


@cache
def charset(name: str) -> str:
    """The characters of a named set."""
    match name:
        case "latin":
            return string.ascii_uppercase + string.ascii_lowercase
        case "digits":
            return string.digits
        case "ascii":
            return "".join(map(chr, range(0x21, 0x7F)))
        case "japanese":
            standard = charset("hiragana") + charset("katakana") + charset("joyo-kanji")
            return standard + SMALL_KANA + _JAPANESE_MARKS
    listing = resources.files("glyphparts") / "data" / "charsets" / f"{name}.txt"
    return "".join(listing.read_text(encoding="utf-8").split())


def split_characters(text: str) -> Iterator[str]:
    """The labels in a text: what a reader sees as one character, `U+E000`, or `U+E000-U+E0FF`."""
    for word in text.split():
        if span := _RANGE.fullmatch(word):
            first, last = (ord(parse_label(f"U+{code}")) for code in span.groups())
            yield from filter(is_visible, map(chr, range(first, last + 1)))
        elif CODE_POINT.fullmatch(word):
            yield parse_label(word)
        elif word.isascii():
            yield from filter(is_visible, word)
        else:
            import regex  # slow to import, and ASCII has no clusters

            yield from filter(is_visible, map(parse_label, regex.findall(r"\X", word)))


def is_visible(label: str) -> bool:
    return any(unicodedata.category(each) not in _INVISIBLE for each in label)


def _read_charset(path: Path) -> list[str]:
    if not path.exists():
        raise UsageError(
            f"the charset {path} is not a file, a Unicode script such as cyrillic, "
            f"or one of {', '.join(CHARSET_NAMES)}"
        )
    if path.suffix.lower() not in (".csv", ".tsv"):
        return list(split_characters(read_text(path)))
    try:
        rows = read_table(path, {"label": LABEL_HEADINGS})
    except MissingHeaderError:
        rows = read_cells(path, _is_title)
        _refuse_words(path, rows)
    return [parse_label(cell) for row in rows for cell in row.cells if cell]


def _is_title(line: str) -> bool:
    """Whether its first cell is several words. Characters with spaces between them are none."""
    words = re.split(r"[,;|\t]", line.lstrip(",;|\t"))[0].replace('"', "").split()
    return len(words) > 1 and any(map(_is_word, words))


def _is_word(cell: str) -> bool:
    # Joined emoji and letters with several marks are long in code points, but one character.
    return len(cell) > 1 and len(list(split_characters(parse_label(cell)))) > _LONGEST_LIGATURE


def _refuse_words(path: Path, rows: list[Row]) -> None:
    """Without a header, nothing tells an icon's name from a heading or a note."""
    for row in rows:
        for cell in filter(_is_word, row.cells):
            raise UsageError(
                f"{path}, line {row.line}: {cell!r} could be a heading or a label; "
                "delete it, or put the labels in a column headed `label`"
            )
