"""What the pretraining lines say, in each writing system.

Words come from the `wordfreq` package. Runes, Glagolitic and Linear B are left out on purpose, so
that the benchmarks have scripts which the network has never seen.
"""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from glyphparts.inputs.charsets import resolve_characters
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.made_up_text import has_breathing
from glyphparts.synthesis.numbers import code, digits, meter_reading, number
from glyphparts.synthesis.segments import SEGMENT_LABELS

Words = Callable[[Dice, int], str]  # one word, given about how long the line is to be


def _letters(*ranges: tuple[int, int]) -> str:
    every = (chr(code) for first, last in ranges for code in range(first, last + 1))
    return "".join(
        each
        for each in every
        if unicodedata.category(each)[0] in "LS" and unicodedata.is_normalized("NFC", each)
    )


_PUNCTUATION = string.punctuation + "€£¥¢°−–—‘’“”„«»…·•×÷±§©®¿¡"
_COMMON = " " + string.digits + _PUNCTUATION
_ACCENTED = _letters((0xC0, 0x131), (0x139, 0x148), (0x14C, 0x17E), (0x218, 0x21B))
_GREEK = _letters((0x386, 0x3CE))
_POLYTONIC = "".join(filter(str.isalpha, _letters((0x1F00, 0x1FFC))))
_KANA = _letters((0x3041, 0x3093), (0x30A1, 0x30F6)) + "ー々、。「」・？！"
_THAI_CONSONANTS, _THAI_VOWELS, _THAI_TONES = _letters((0xE01, 0xE2E)), "ัิีึืุู็", "่้๊๋์"
_SYMBOLS = _letters((0x2190, 0x21A6), (0x2200, 0x222E), (0x25A0, 0x25D7), (0x2600, 0x266F))
_ICONS = "".join(map(chr, range(0xF006, 0xF650, 3)))
ICON_FAMILY = "Material Design Icons"
_OTHER_SCRIPTS = {
    "armenian": _letters((0x531, 0x556), (0x561, 0x586)),
    "georgian": _letters((0x10D0, 0x10F0)),
    "bengali": _letters((0x985, 0x9B9)),
    "tamil": _letters((0xB85, 0xBB9)),
    "telugu": _letters((0xC05, 0xC39)),
    "khmer": _letters((0x1780, 0x17A2)),
    "ethiopic": _letters((0x1200, 0x12BF))[::2],
    "cherokee": _letters((0x13A0, 0x13F4)),
    "syllabics": _letters((0x1401, 0x1520))[::3],
    "tifinagh": _letters((0x2D30, 0x2D65)),
    "yi": _letters((0xA000, 0xA1FF))[::6],
    "vai": _letters((0xA500, 0xA5FF))[::3],
}

# Each w, W and U is a word in some case, n a number, # digits, and ¤ the end of a name.
_SCREEN_FORMS = (
    *(
        "W w",
        "w w",
        "W w,",
        "w w.",
        "W W",
        "w w?",
        "w w!",
        "w, w",
        "w. W",
        "w; w",
        "w (w)",
        'w "w"',
    ),
    *("W: n", "W: w", "W n", "U n", "n w", "W n (n)", "w = n", "W #/#", "(#%)", "#% w", "#.#%"),
    *("w/w", "w-w", "w_w", "w-#.¤", "w.¤", "/w/w.¤", "w@w.¤", "://w.¤/", "w\\w", "w(n);", "w#"),
    *("20#-#-#", "#/#/#", "#:#", "#:#:#", "$#,##", "€#.#", "£#,##.#", "¥#,##", "-#.#", "n n"),
)
_ENDINGS = ("html", "txt", "png", "pdf", "com", "org", "py", "js", "exe", "jpg", "xml", "io", "log")


def is_latin(text: str) -> bool:
    """Whether it comes before Greek in Unicode, as digits and the usual punctuation do too."""
    return text < "\u0370"


@dataclass(frozen=True)
class Writing:
    name: str
    share: float  # of the lines
    letters: str  # its classes, beside digits and punctuation
    word: Words
    probe: str  # a face must have these
    detail: float = 1.0  # how many times more pixels it needs than Latin
    joined: bool = False  # its letters join or carry marks, so it is never tracked or cut
    cased: bool = False
    spaced: bool = True

    def text(self, dice: Dice) -> str:
        length = round(dice.ratio(2.4, 12) if dice.chance(0.94) else dice.uniform(12, 24))
        length = 1 if dice.chance(0.025) else max(round(length / self.detail**0.8), 2)
        case = dice.choices((str.upper, str.capitalize, str), (0.42, 0.28, 0.3))[0]
        length = round(length**0.5 * 4.5) if self.name == "screens" else length
        if self.name == "polytonic":
            case = dice.choice((str.capitalize, str, str, str))
        words: list[str] = []
        while sum(map(len, words)) < 0.7 * length:
            word = case(self.word(dice, length)) if self.cased else self.word(dice, length)
            if self.name not in ("segments", "screens") and dice.chance(0.13):
                word = _punctuated(word, dice)
            words.append(word)
            if self.name == "segments":
                return word
            if self.cased and dice.chance(0.06):
                words.append(
                    number(dice, 4) if dice.chance(0.45) else dice.choice("&---–—|/+=•:.>*")
                )
        return (" " if self.spaced else "").join(words)[: round(1.5 * length) + (length > 1) * 3]


def _punctuated(word: str, dice: Dice) -> str:
    if dice.chance(0.7):
        return word + dice.choice("....,,,,:;!?-’'…·®")
    first, last = dice.choice(("()", "()", "[]", '""', "''", "“”", "‘’", "«»", "{}", "<>", "¿?"))
    return first + word + last * dice.chance(0.7)


@cache
def _vocabulary(language: str, letters: str) -> list[str]:
    from wordfreq import top_n_list

    allowed = set(letters + "'")
    words = top_n_list(language, 60_000 if language == "en" else 15_000)
    if language == "el":  # the lists are case-folded
        words = [word[:-1] + "ς" if word.endswith("σ") else word for word in words]
    return [word for word in words if allowed.issuperset(word)]


def _listed(languages: str, letters: str, dice: Dice, length: int) -> str:
    words = _vocabulary(dice.choice(languages.split()), letters)
    return words[int(len(words) * dice.random() ** 2.5)]  # far flatter than in running text


def _random(letters: str, dice: Dice, length: int) -> str:
    return "".join(dice.choices(letters, k=dice.randint(1, min(length, 8))))


def _either(share: float, rare: Words, usual: Words) -> Words:
    return lambda dice, length: (rare if dice.chance(share) else usual)(dice, length)


def _words(languages: str, letters: str, random: str, share: float = 0.2) -> Words:
    """Some words are random letters, so that rare ones are seen and spelling is not trusted."""
    return _either(share, partial(_random, random), partial(_listed, languages, letters))


def _accented(dice: Dice, length: int) -> str:
    languages = "fr fr de de es es pt it pl cs tr sv ro hu fi"
    for _ in range(6):
        if not (word := _listed(languages, string.ascii_letters + _ACCENTED, dice, 0)).isascii():
            break
    place = dice.randrange(len(word))
    return (
        word[:place] + dice.choice(_ACCENTED + 2 * _ACCENTED[:64]) + word[place + 1 :]
        if dice.chance(0.3)
        else word
    )


@cache
def _polytonic_forms(bare: str, breathing: bool) -> list[str]:
    """A letter's marked forms, with the usual ones repeated."""
    forms = []
    for each in filter(str.islower, _POLYTONIC + "άέήίόύώϊϋ"):
        first, *marks = list(unicodedata.normalize("NFD", each))
        if first == bare and has_breathing(each) == breathing:
            rare = set(marks) & set("\u0304\u0306\u0308")  # lengths and the diaeresis
            forms += [each] * (1 if rare else 3 if "\u0345" in marks else 16 // len(marks))
    return forms


def _polytonic(dice: Dice, length: int) -> str:
    """A modern word, with breathings and accents where an ancient one might have them."""
    word = _listed("el", _GREEK, dice, length)
    bare = [unicodedata.normalize("NFD", each)[0] for each in word]
    start = int("".join(bare[:2]) in ("αι", "αυ", "ει", "ευ", "οι", "ου"))
    letters = list(word)
    for place, letter in enumerate(word):
        breathing = place == start or dice.chance(0.01)
        odds = 0.95 if place == start or bare[place] != letter else 0.08
        if (forms := _polytonic_forms(bare[place], breathing)) and dice.chance(odds):
            letters[place] = dice.choice(forms)
    return "".join(letters) + "’" * dice.chance(0.07)


def _thai(dice: Dice, length: int) -> str:
    def syllable() -> str:
        marks = dice.choice(_THAI_VOWELS) * dice.chance(0.4)
        marks += dice.choice(_THAI_TONES) * dice.chance(0.35)
        before, after = dice.choice("เแโใไ") * dice.chance(0.2), dice.choice("าาะำๆ")
        return before + dice.choice(_THAI_CONSONANTS) + marks + after * dice.chance(0.35)

    return "".join(syllable() for _ in range(dice.randint(1, 4)))


def _on_screen(dice: Dice, length: int) -> str:
    """What menus, tables, logs and documents hold."""

    def fill(field: re.Match[str]) -> str:
        word = _listed("en", string.ascii_lowercase, dice, length)
        return {"w": word, "W": word.capitalize(), "U": word.upper()}.get(field[0]) or (
            number(dice, 5) if field[0] == "n" else digits(dice, 1 + dice.chance(0.4))
        )

    form = dice.choice(_SCREEN_FORMS)
    return re.sub("[wWUn#]", fill, form).replace("¤", dice.choice(_ENDINGS))


def _segments(dice: Dice, length: int) -> str:
    return meter_reading(dice) if dice.chance(0.9) else _random(SEGMENT_LABELS[:-2], dice, 6)


@cache
def writings() -> tuple[Writing, ...]:
    latin, lower = string.ascii_letters, string.ascii_lowercase
    cyrillic = _letters((0x401, 0x40C), (0x410, 0x44F), (0x451, 0x45C))
    hebrew, arabic = _letters((0x5D0, 0x5EA)), _letters((0x621, 0x63A), (0x641, 0x64A))
    devanagari = _letters((0x905, 0x939)) + "ँंः़ािीुूृेैॉोौ्"
    thai = _THAI_CONSONANTS + _THAI_VOWELS + _THAI_TONES + "เแโใไาะำๆ"
    kanji = "".join(resolve_characters((), ("joyo-kanji",)).labels or ())
    syllables = Counter("".join(_vocabulary("ko", _letters((0xAC00, 0xD7A3)))))
    hangul = "".join(sorted(each for each, _ in syllables.most_common(500)))
    japanese = _either(0.25, partial(_random, kanji), _words("ja", _KANA + kanji, _KANA, 0.3))
    hindi = partial(_listed, "hi", devanagari)
    keys = latin + string.digits * 2 + _PUNCTUATION + string.punctuation
    return (
        Writing("english", 0.38, latin, _words("en", lower, lower, 0.06), latin, cased=True),
        Writing("screens", 0.21, "", _on_screen, latin + "$%/", 1.1),
        Writing("accented", 0.07, _ACCENTED, _accented, "éüñçÉ", 1.15, cased=True),
        Writing("numbers", 0.08, "", number, string.digits),
        Writing("codes", 0.07, "", code, "AZ09"),
        Writing("keys", 0.045, "", partial(_random, keys), latin + "@{~", 1.15),
        Writing("segments", 0.09, "", _segments, ""),
        Writing("greek", 0.015, _GREEK, _words("el", _GREEK, _GREEK), "αάςΩ", 1.15, cased=True),
        Writing("polytonic", 0.055, _POLYTONIC, _polytonic, "ἀἔῷῆ", 1.7, cased=True),
        Writing("cyrillic", 0.03, cyrillic, _words("ru uk", cyrillic, cyrillic), "жяЖ", cased=True),
        Writing("hebrew", 0.01, hebrew, _words("he", hebrew, hebrew), hebrew, 1.1, True),
        Writing("arabic", 0.03, arabic, _words("ar", arabic, arabic, 0.05), arabic, 1.7, True),
        Writing("thai", 0.065, thai, _thai, "กขฮิ่", 1.9, True),
        Writing("devanagari", 0.07, devanagari, hindi, "कि", 1.8, True),
        Writing("japanese", 0.11, _KANA + kanji, japanese, "あア語", 1.8, spaced=False),
        Writing("hangul", 0.016, hangul, _words("ko", hangul, hangul, 0.4), "한글", 1.7),
        Writing("symbols", 0.012, _SYMBOLS, partial(_random, _SYMBOLS), "☀☂♞▲→", 1.5),
        Writing("icons", 0.014, _ICONS, partial(_random, _ICONS), _ICONS[::40], 2.0),
        *(
            Writing(name, 0.003, letters, partial(_random, letters), letters[:20], 1.4)
            for name, letters in _OTHER_SCRIPTS.items()
        ),
    )


@cache
def pretraining_labels() -> tuple[str, ...]:
    """Every class, after CTC's blank. Printable ASCII comes first."""
    return ("", *sorted(set(_COMMON).union(*(each.letters for each in writings()))))
