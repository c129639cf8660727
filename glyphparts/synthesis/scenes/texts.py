"""Made-up lines of text in whatever characters a face has."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from glyphparts.fonts.scripts import script_of

_NUMBERS = ("{}", "{}", "{}.{}", "-{}.{}%", "{}/{}", "{}:{}", "+{}", "${}", "{}-{}", "({})")
_WORDS = ("{}",) * 8 + ("{},", "{}.", "{}:", "{}!", "{}?", "{}-{}", "({})")


class Writer:
    """Writes words with the shapes of real ones (Name, WORD, word, -3.5%) from random letters."""

    def __init__(self, labels: Iterable[str], rng: np.random.Generator) -> None:
        self._rng = rng
        self._labels = list(labels)
        groups = defaultdict(list)
        for label in self._labels:
            if unicodedata.category(label[0])[0] in "LN" or unicodedata.category(label[0]) == "Co":
                groups[script_of(label)].append(label)
        self._groups = dict(groups) or {"other": self._labels}

    def line(self, length: int) -> list[str]:
        """At most `length` labels and spaces, with no space at either end."""
        line: list[str] = []
        for _ in range(length):
            script = self._pick(list(self._groups))
            word = self._word(script)
            unspaced = script in ("hiragana", "katakana", "kanji")
            joined = line + ([" "] if line and not unspaced else []) + word
            if len(joined) > length:
                return line or word[:length]
            line = joined
        return line

    def _word(self, script: str) -> list[str]:
        forms = _NUMBERS if script == "digits" else _WORDS if script == "latin" else ("{}",)
        usable = [form for form in forms if all(c in self._labels for c in form.replace("{}", ""))]
        first, *others = self._pick(usable).split("{}")
        word = list(first)
        for marks in others:
            word += self._run(script) + list(marks)
        return word

    def _run(self, script: str) -> list[str]:
        labels = self._groups[script]
        upper = [label for label in labels if label.isupper()] or labels
        lower = [label for label in labels if not label.isupper()] or labels
        first, rest = [(lower, lower), (upper, lower), (upper, upper)][self._rng.integers(3)]
        more = self._rng.integers(0, 3) if script == "digits" else self._rng.integers(1, 7)
        return [self._pick(first)] + [self._pick(rest) for _ in range(more)]

    def _pick(self, choices: list[str]) -> str:
        return choices[self._rng.integers(len(choices))]
