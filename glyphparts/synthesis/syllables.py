"""Made-up words for scripts whose letters join or carry marks, from Unicode's kinds of letter."""

import unicodedata
from collections.abc import Iterable

import regex

from glyphparts.fonts.scripts import is_mark, script_of
from glyphparts.inputs.alphabets import USUAL_LETTERS
from glyphparts.synthesis.dice import Dice

_KINDS = {
    "before": r"\p{InPC=Visual_Order_Left}",
    "virama": r"[\p{InSC=Virama}\p{InSC=Invisible_Stacker}]",
    "nukta": r"\p{InSC=Nukta}",
    "vowel": r"\p{InSC=Vowel_Dependent}",
    "initial": r"\p{InSC=Vowel_Independent}",
    "digit": r"\p{Nd}",
    "mark": r"\p{M}",
    "letter": r"\p{L}",
}
_SIGNS = ".,:-()!?،؟।"
_LAST_LETTERS = "ىةءๆฯ"  # which only end a word
_USUAL = 24  # times as often as another letter


class Syllables:
    """A consonant, perhaps a second one, a vowel's sign, and a sign of tone or nasality."""

    def __init__(self, labels: Iterable[str], script: str, dice: Dice) -> None:
        self._dice, self._kinds = dice, {kind: list[str]() for kind in (*_KINDS, "sign", "last")}
        for label in (each for each in labels if len(each) == 1):
            if label in _SIGNS:
                self._kinds["sign"].append(label)
            elif script_of(label) == script or (is_mark(label) and script_of(label) == "other"):
                kind = next(name for name, test in _KINDS.items() if regex.match(test, label))
                kind = "last" if label in _LAST_LETTERS else kind
                self._kinds[kind] += [label] * (_USUAL if label in USUAL_LETTERS else 1)

    def __call__(self) -> str:
        words = " ".join(self._word() for _ in range(self._dice.randint(1, 3)))
        return unicodedata.normalize("NFC", words.strip())

    def _word(self) -> str:
        some = self._some
        if self._kinds["digit"] and self._dice.chance(0.05):
            return "".join(some("digit", 1) for _ in range(self._dice.randint(1, 4)))
        word = some("initial", 0.25)
        for _ in range(self._dice.randint(1, 3 if self._kinds["vowel"] else 6)):
            word += some("before", 0.25) + some("letter", 1) + some("nukta", 0.03)
            if virama := some("virama", 0.15):
                word += virama + some("letter", 1)
            vowel, mark = some("vowel", 0.6), some("mark", 0.2)
            # A tone's sign comes after a vowel that is a mark, and before one that is a letter.
            word += vowel + mark if vowel and is_mark(vowel) else mark + vowel
        return word + some("last", 0.2) + some("sign", 0.1)

    def _some(self, kind: str, chance: float) -> str:
        labels = self._kinds[kind]
        return self._dice.choice(labels) if labels and self._dice.chance(chance) else ""
