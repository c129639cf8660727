"""Lines of made-up words in any alphabet, shaped like text: cased, spaced and punctuated."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from glyphparts.fonts.scripts import script_of
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.numbers import meter_reading, number
from glyphparts.synthesis.typesetting import SPACE

_MARKS, _DIGITS = ("marks", ""), ("digits", "digit")
_UNSPACED = ("hiragana", "katakana", "kanji")
_PLAIN_REPEATS = 6  # how much commoner a bare letter is than each of its accented forms
_USUAL_MARKS = frozenset(".,-:'’")
_COMMONNESS = {"lower": 1.5, "digit": 2.5, "initial": 0.02}
_ROLL_CALL = 6

Kind = tuple[str, str]  # a script and a case


class MadeUpText:
    """Labels are drawn evenly. With a `roll_call`, the first lines show each one once."""

    def __init__(self, labels: Iterable[str], dice: Dice, roll_call: bool) -> None:
        self._dice = dice
        groups: dict[Kind, list[str]] = defaultdict(list)
        for label in labels:
            groups[_kind(label)].append(label)
        self._unseen = iter([label for group in groups.values() for label in group if roll_call])
        self._draws = {kind: self._endless(_weighted(group)) for kind, group in groups.items()}
        self._marks = groups.get(_MARKS, [])
        self._kinds = [kind for kind in groups if kind != _MARKS] or [_MARKS]
        self._weights = [
            len(groups[each]) ** 0.7 * _COMMONNESS.get(each[1], 1) for each in self._kinds
        ]
        self._labels = {label for group in groups.values() for label in group}

    def __call__(self) -> list[str]:
        if unseen := list(islice(self._unseen, _ROLL_CALL)):
            return unseen
        dice, text = self._dice, list[str]()
        kind = dice.choices(self._kinds, self._weights)[0]
        length = dice.ratio(2, 12) * (0.6 if kind[0] in _UNSPACED else 1)
        while len(text) < length:
            if text and dice.chance(0.25 if kind[0] in _UNSPACED else 0.9):
                text.append(SPACE)
            if text[-1:] == [SPACE] and self._marks and dice.chance(0.12):
                text += [next(self._draws[_MARKS]), SPACE]
            text += self._word(kind, round(length) + 1)
            if dice.chance(0.3):
                kind = dice.choices(self._kinds, self._weights)[0]
        return text

    def _word(self, kind: Kind, longest: int) -> list[str]:
        dice = self._dice
        if kind == _DIGITS and dice.chance(0.6):
            usual = meter_reading(dice) if dice.chance(0.4) else number(dice, longest)
            if self._labels.issuperset(usual):
                return list(usual)
        word = list(islice(self._draws[kind], dice.randint(1, min(longest, 7))))
        start = kind[0], dice.choices(("upper", "initial", ""), (0.25, 0.4, 0.35))[0]
        if kind[1] == "lower" and start in self._draws:
            word[int(start[1] == "initial" and len(word) > 1 and dice.chance(0.2))] = next(
                self._draws[start]
            )
        if kind[1] == "upper" and _DIGITS in self._draws and dice.chance(0.15):
            word += islice(self._draws[_DIGITS], dice.randint(1, 3))
        while self._marks and dice.chance(min(0.3 + len(self._marks) / 150, 0.5)):
            place = dice.choice((0, len(word), len(word), dice.randint(0, len(word))))
            word.insert(place, next(self._draws[_MARKS]))
        return word

    def _endless(self, labels: list[str]) -> Iterator[str]:
        while True:
            self._dice.shuffle(labels)
            for label in labels:
                yield from [label] * (1 + self._dice.chance(0.04))  # doubled letters need a blank


def has_breathing(label: str) -> bool:
    """In Greek, only a word's first vowel has one, which often tells it from an accent."""
    return not {"\u0313", "\u0314"}.isdisjoint(unicodedata.normalize("NFD", label))


def _kind(label: str) -> Kind:
    if label.islower() and has_breathing(label):
        return script_of(label), "initial"
    category = unicodedata.category(label[0])
    if category == "Nd":
        return _DIGITS
    if category[0] == "P" or category in ("Sc", "Sk", "Sm"):
        return _MARKS
    return script_of(label), {"Ll": "lower", "Lu": "upper"}.get(category, "")


def _weighted(labels: list[str]) -> list[str]:
    def repeats(label: str) -> int:
        if _kind(label)[1] in ("lower", "upper"):
            return _PLAIN_REPEATS if len(unicodedata.normalize("NFD", label)) == 1 else 1
        return 3 if label in _USUAL_MARKS else 1

    counts = [repeats(label) for label in labels]
    least = min(counts)
    return [label for label, n in zip(labels, counts, strict=True) for _ in range(n // least)]
