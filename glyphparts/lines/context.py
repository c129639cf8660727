"""What a character's neighbours say about it: case, digits among digits, one script a word."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache

from glyphparts.fonts.scripts import is_mark, script_of
from glyphparts.inputs.charsets import SMALL_KANA
from glyphparts.lines.results import UNKNOWN

_START, _MINUS = "start", "−"
_JAPANESE = ("hiragana", "katakana", "kanji")
_FIRST_STEMS = {"l": "latin lower", "I": "latin capital"}  # kinds of their own at a word's start
_RARE = {"|": 1.5, "\\": 1.0, "`": 1.0, "_": 0.5, "~": 0.5, "^": 0.5}
_LIKE_KANA = frozenset("-_–—−<>[]()^~|/\\=+")
# Each only follows another kana, and most are far rarer than their large forms.
_SMALL_KANA = dict.fromkeys(SMALL_KANA, 6.0) | {
    label: cost
    for labels, cost in (("っッ", 0.0), ("ゃゅょャュョ", 1.0), ("ァィェォ", 3.0))
    for label in labels
}

# The kind of the last letter or digit, and how near it is: 0 adjacent, 1 past a joiner, 2 past a
# space, 3 past another mark.
State = tuple[str, int]
_NEARNESS = (1.0, 0.4, 0.1, 0.4)
_JOINERS = frozenset("-.,:'/&+×、。・")  # the marks that are usual within a word

_SIGN = "[-+−$€£¥]"
_SPACED_NUMBER = re.compile(r"\d+(?: ?[.,] ?\d+)+")
_NUMBER = re.compile(r"\d{1,3}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?|\d+\.\d+|\d+,\d\d?")
_LONE_NUMBER = re.compile(rf"{_SIGN}? ?{_SPACED_NUMBER.pattern} ?%?")
_LONE_SIGNED = re.compile(rf"{_SIGN} ?[\d., ]+%?")
_DIGIT_GAP = re.compile(rf"(?:\d|(?<!\w){_SIGN}) ?(?=\d)")
# In log odds: at the separator of a number that is the whole line, or is part of it, and elsewhere
_LONE_SEPARATOR, _SEPARATOR, _BEFORE_DIGIT = 3.0, 1.5, 0.7


def unlikely_spaces(text: str) -> Iterator[tuple[int, float]]:
    """Places after which a space would cut a number, and the log odds against it.

    In a font of fixed pitch, the gap after a comma is as wide as another font's space.
    """
    for gap in _DIGIT_GAP.finditer(text):
        is_signed = not gap[0][0].isdigit() and _LONE_SIGNED.fullmatch(text)
        yield gap.start(), _SEPARATOR if is_signed else _BEFORE_DIGIT
    for number in _SPACED_NUMBER.finditer(text):
        if _NUMBER.fullmatch(number[0].replace(" ", "")):
            against = _LONE_SEPARATOR if _LONE_NUMBER.fullmatch(text) else _SEPARATOR
            for gap in re.finditer(r"\d(?= ?[.,])|[.,]", number[0]):
                yield number.start() + gap.start(), against


def likeliest(options: Sequence[Sequence[tuple[str, float]]], spaces: Sequence[bool]) -> list[int]:
    """Pick one (label, cost) for each character by Viterbi. A space precedes where flagged."""
    layers: list[dict[State, tuple[float, State, int]]] = []
    reached: dict[State, float] = {(_START, 2): 0.0}
    for choices, spaced in zip(options, spaces, strict=True):
        layer: dict[State, tuple[float, State, int]] = {}
        for state, so_far in reached.items():
            for index, (label, cost) in enumerate(choices):
                step, following = _step((state[0], 2) if spaced else state, label)
                if so_far + cost + step < layer.get(following, (math.inf,))[0]:
                    layer[following] = (so_far + cost + step, state, index)
        layers.append(layer)
        reached = {state: entry[0] for state, entry in layer.items()}
    state = min(reached, key=reached.__getitem__)
    picks = []
    for layer in reversed(layers):
        _, state, index = layer[state]
        picks.append(index)
    return picks[::-1]


def extra_costs(
    options: Sequence[Sequence[tuple[str, float]]], spaces: Sequence[bool], picks: Sequence[int]
) -> Iterator[tuple[int, int, float]]:
    """Each option that was not picked, and how much more it would cost between its neighbours."""
    state: State = (_START, 2)
    for place, (choices, pick) in enumerate(zip(options, picks, strict=True)):
        state = (state[0], 2) if spaces[place] else state
        if len(choices) > 1:
            costs = []
            for label, _ in choices:
                cost, following = _step(state, label)
                if place + 1 < len(picks):
                    following = (following[0], 2) if spaces[place + 1] else following
                    cost += _step(following, options[place + 1][picks[place + 1]][0])[0]
                costs.append(cost)
            yield from ((place, i, x - costs[pick]) for i, x in enumerate(costs) if i != pick)
        state = _step(state, choices[pick][0])[1]


@cache
def _step(state: State, label: str) -> tuple[float, State]:
    last, distance = state
    if label == UNKNOWN:  # no neighbours call for it, so it is no way round a change of script
        return 3.0 * _NEARNESS[distance], state
    if last == _MINUS:  # any other dash of its length is a hyphen
        cost, following = _step((_START, 2), label)
        return cost + 8.0 * (label.isalpha() and distance == 0), following
    if label == _MINUS:
        return 0.3 + 4.0 * (distance == 0), (_MINUS, 0)
    if is_mark(label):
        return 0.0 if last == script_of(label) and not distance else 3.0, state
    if not label.isalnum():
        among_japanese = label in _LIKE_KANA and last in _JAPANESE and distance == 0
        strange = label not in _JOINERS and distance < 2 and last != _START
        following = (last, 3 if strange else max(distance, 1))
        return _RARE.get(label, 0) + 0.3 + 3.0 * among_japanese, following
    kind = script_of(label)
    if label == "ー":
        return (0.0 if last in _JAPANESE[:2] and distance == 0 else 2.5), (last, 0)
    small = 0.0
    if label in _SMALL_KANA:
        small = _SMALL_KANA[label] + 3.0 * (last != kind or distance > 0)
    if label.isupper():
        kind += " capital" if distance else " upper"
    elif label.islower():
        kind += " lower"
    cost = small + _change(_FIRST_STEMS.get(last, last), kind) * _NEARNESS[distance]
    cost += 2.5 * (distance == 3 and label.isascii())
    if last in _FIRST_STEMS and label.islower() and distance == 0:
        # Words begin "lo" and "It", seldom "Io" or "lt".
        cost += 1.5 * ((label in "aeiouy") != (last == "l"))
    cost += 2.5 * (last == "l" and distance > 0)
    return cost, (label if label in _FIRST_STEMS and distance > 1 else kind, 0)


def _change(last: str, kind: str) -> float:
    """Each is a script, and then its case if it has one."""
    if last in (kind, _START):
        return 0.0
    if last in _JAPANESE and kind in _JAPANESE:
        return 1.5 if "katakana" in (last, kind) else 0.5
    scripts, _, cases = zip(last.partition(" "), kind.partition(" "), strict=True)
    if scripts[0] == scripts[1]:
        return 0.0 if "capital" in cases else 3.0
    # Two alphabets in one word are rarer than a digit in it, and Japanese has no spaces.
    return 6.0 if {"digits", *_JAPANESE}.isdisjoint(scripts) else 3.0
