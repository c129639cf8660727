"""The writing system of a label."""

import unicodedata
from functools import cache

_BY_NAME = {
    "LATIN": "latin",
    "DIGIT": "digits",
    "HIRAGANA": "hiragana",
    "KATAKANA": "katakana",
    "KATAKANA-HIRAGANA": "katakana",  # the long vowel mark, which mostly follows katakana
    "CJK": "kanji",
    "IDEOGRAPHIC": "kanji",  # the mark that repeats one
    "GREEK": "greek",
    "CYRILLIC": "cyrillic",
    "HEBREW": "hebrew",
    "ARABIC": "arabic",
    "HANGUL": "hangul",
}


@cache
def script_of(label: str) -> str:
    """A value of `_BY_NAME`, or "other" for punctuation, icons and the remaining scripts."""
    if not label[:1].isalnum():
        return "other"
    return _BY_NAME.get(unicodedata.name(label[0], "").partition(" ")[0], "other")


def is_unspaced(label: str) -> bool:
    return script_of(label) in ("hiragana", "katakana", "kanji") or label in "、。・「」『』〜"
