"""Which faces are siblings, and on which side of a split they fall.

Both depend on a face's own name alone, so that a font keeps its side when others are added.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Literal

Side = Literal["train", "validation", "test"]

_FOUNDRY = re.compile(r"^(?:QT(?=[A-Z])|(?:TeX ?Gyre|ITC|URW|GFS|The|Mini)(?:\W+|(?=[A-Z])))")
_ACRONYM = re.compile(r"[A-Z]{3,5}(?=[a-z])|[A-Z]{3,4}(?![A-Za-z])")  # IPAexGothic, STIX Two
_TEX_NAME = re.compile(r"([a-z]{2})[a-z]+(?:[5-9]|1[0-247]|24)")  # cmr10 and cmbx12 are both cm
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_GLUED_STYLE = re.compile(
    r"(?<=...)(?:alt|black|bold|cond|condensed|italic|light|mono|outline|pro|sans|sc|serif|shadow)+$"
)
_KEY_LETTERS = 6  # Inconsolata, InconsolataN and Inconsolatazi4 differ only later


def family_key(family: str) -> str:
    """What a family's name shares with its siblings' names: the start of its first real word.

    Designers name variants freely ("Fascii Twigs", "Lexend Deca"), so no list of style words
    would do. Joining two unrelated families is harmless; parting two siblings flatters a score.
    """
    name = unicodedata.normalize("NFKC", family).strip()
    name = _FOUNDRY.sub("", name) or name
    if acronym := _ACRONYM.match(name):
        return acronym[0][:3].casefold()
    if tex_name := _TEX_NAME.fullmatch(name):
        return tex_name[1]
    words = [word for word in _WORD.findall(name) if len(word) > 1]
    if not words:
        return name.casefold().partition(" ")[0]
    return _GLUED_STYLE.sub("", words[0].casefold())[:_KEY_LETTERS]


def matches_family(family: str, patterns: Iterable[str]) -> bool:
    """By shell patterns, in any case."""
    return any(fnmatchcase(family.casefold(), pattern.casefold()) for pattern in patterns)


def split_side(key: str, validation: float, test: float, seed: int = 0) -> Side:
    """The side of a family key, given the shares of families to hold out."""
    digest = hashlib.sha256(f"{seed}/{key}".encode()).digest()
    place = int.from_bytes(digest[:8]) / 2**64
    if place < test:
        return "test"
    return "validation" if place >= 1 - validation else "train"
