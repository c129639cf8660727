"""The writing system of a label."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

# By the first word of a character's name, where that is not the script's own
_BY_NAME = {
    "DIGIT": "digits",
    "KATAKANA-HIRAGANA": "katakana",  # the long vowel mark, which mostly follows katakana
    "CJK": "kanji",
    "IDEOGRAPHIC": "kanji",  # the mark that repeats one
}
_NO_SCRIPT = ("", "COMBINING", "MODIFIER", "MASCULINE", "FEMININE", "MICRO", "FULLWIDTH", "OHM")


@cache
def script_of(label: str) -> str:
    """Such as "latin" or "thai", or "other" for punctuation, symbols and icons."""
    if not label or not (label[0].isalpha() or label[0].isdecimal() or is_mark(label)):
        return "other"
    first = unicodedata.name(label[0], "").partition(" ")[0]
    return "other" if first in _NO_SCRIPT else _BY_NAME.get(first, first.lower())


def is_mark(label: str) -> bool:
    """Whether it is written on or around the letter before it."""
    return unicodedata.category(label[0])[0] == "M"


def is_unspaced(label: str) -> bool:
    return script_of(label) in ("hiragana", "katakana", "kanji") or label in "、。・「」『』〜"


def is_joining(label: str) -> bool:
    """Whether its shape depends on its neighbours."""
    return unicodedata.bidirectional(label[0]) == "AL" and label[0].isalpha()


def shaped_scripts(labels: Iterable[str]) -> set[str]:
    """Those among some labels that cannot be set by putting glyphs side by side."""
    return {script_of(each) for each in labels if is_mark(each) or is_joining(each)} - {"other"}


def describe_labels(labels: Iterable[str]) -> str:
    """Such as "52 latin, 10 digits"."""
    kinds = Counter(
        "signs" if (script := script_of(x)) == "other" and x.isascii() else script for x in labels
    )
    return ", ".join(f"{count} {name}" for name, count in kinds.most_common())
