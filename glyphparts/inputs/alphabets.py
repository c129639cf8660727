"""The alphabets that a font is taught by default, and the characters of Unicode's scripts."""

import unicodedata
from collections import Counter
from functools import cache

from glyphparts.fonts.scripts import is_mark, script_of


def _span(*ranges: tuple[int, int]) -> str:
    every = (chr(code) for first, last in ranges for code in range(first, last + 1))
    return "".join(x for x in every if unicodedata.category(x)[0] in "LMN" and _is_plain(x))


def _is_plain(character: str) -> bool:
    """Not a ligature or a positional form, which texts write as their letters."""
    return unicodedata.is_normalized("NFKC", character) or character in "ำຳ"


_SIGNS = "€£¥°–—‘’“”«»¿¡"
# Today's letters, without the historic and phonetic ones, which would be mistaken for them
_ALPHABETS = (
    _span((0xC0, 0xFF)) + "ĂăĄąĆćČčĎďĐđĒēĖėĘęĚěĞğĪīĮįİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŪūŮůŰűŲųŸŹźŻżŽžȘșȚțĀā",
    _span((0x386, 0x3CE)),
    _span((0x410, 0x44F)) + "ЁёЄєІіЇїЎўҐґЂђЈјЉљЊњЋћЏџ",
    _span((0x531, 0x556), (0x561, 0x586)),
    _span((0x5D0, 0x5EA)),
    _span((0x621, 0x63A), (0x641, 0x64A), (0x660, 0x669)) + "پچژکگی،؛؟",
    _span((0x901, 0x903), (0x905, 0x939), (0x93C, 0x93C), (0x93E, 0x94D), (0x966, 0x96F)) + "।",
    _span((0xE01, 0xE3A), (0xE40, 0xE4D), (0xE50, 0xE59)),
    _span((0x10D0, 0x10F0)),
)
# Letters of the smaller languages of a script are drawn less often. Some join just like others.
USUAL_LETTERS = frozenset("".join(_ALPHABETS)) - set("پچژکگیऌऍऎऒऩऱळऴॄॅॆॊฃฅฦํฺ")
_LEAST_SHARE = 0.4  # of an alphabet; many Latin fonts have a π and an Ω
_FEWEST_LETTERS = 16
_WITH_CHARSETS = {"latin", "digits", "other", "kanji", "hiragana", "katakana", "halfwidth"}


def default_alphabets(coverage: str) -> list[str]:
    """Each living alphabet that a face covers, and any script that it is made for."""
    covered, chosen = set(coverage), list[str]()
    for alphabet in _ALPHABETS:
        own = [each for each in alphabet if each in covered]
        chosen += own * (len(own) >= _LEAST_SHARE * len(alphabet))
    counts = Counter(map(script_of, coverage))
    listed = {script_of(each[0]) for each in _ALPHABETS} | _WITH_CHARSETS
    others = {x: n for x, n in counts.items() if x not in listed and n >= _FEWEST_LETTERS}
    if "hangul" in others and not _is_japanese(counts):
        chosen += [each for each in _common_hangul() if each in covered]
    others.pop("hangul", None)
    if len(others) <= 2:  # a font of more is one for every purpose
        chosen += [x for x in coverage if script_of(x) in others and _is_written(x)]
    return chosen + [each for each in _SIGNS if each in covered]


def _is_japanese(counts: Counter[str]) -> bool:
    """A font for all of East Asia has more kanji than syllables."""
    return counts["kanji"] > counts["hangul"]


def _is_written(character: str) -> bool:
    return _is_plain(character) and not (is_mark(character) and character < "\u0370")


@cache
def _common_hangul() -> str:
    """The 2,350 syllables of KS X 1001."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xC9) for cell in range(0xA1, 0xFF))
    return b"".join(codes).decode("euc_kr")


@cache
def script_characters(name: str) -> str | None:
    """The letters, marks, digits and punctuation of a script. None if Unicode has no such."""
    import regex  # slow to import

    if not regex.fullmatch(r"[a-z][a-z_ -]+", name):
        return None
    try:
        pattern = regex.compile(rf"\p{{Script_Extensions={name}}}")
    except regex.error:
        return None
    every = "".join(map(chr, range(0x21, 0x20000)))
    return "".join(filter(_is_written, pattern.findall(every)))
