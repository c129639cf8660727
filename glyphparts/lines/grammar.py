"""What a text may be: a match of `--pattern`, words of `--word-list`, or both."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from glyphparts.errors import UsageError

if TYPE_CHECKING:
    from glyphparts.lines.patterns import Pattern

# The pattern's state, and each way in which the end of the text begins a listed word
State = tuple[Any, tuple[str, ...]]


class WordList:
    """Sorted words, which serve as a trie. Each may also be in capitals or in small letters."""

    def __init__(self, words: Iterable[str]) -> None:
        text = "\n".join(words)
        forms = (text, text.upper(), text.lower(), "\n".join(map(str.capitalize, text.split("\n"))))
        self._words = sorted(word for form in dict.fromkeys(forms) for word in form.split("\n"))
        self._words.append(chr(0x10FFFF))
        self._letters = set(text)

    def following(self, start: str) -> str:
        """The first word that does not come before `start`."""
        return self._words[bisect_left(self._words, start, hi=len(self._words) - 1)]

    def can_be_spelt(self, labels: list[str]) -> bool:
        return any(map(set("".join(labels)).issuperset, self._words))


@dataclass(frozen=True, slots=True)
class Grammar:
    """Several threads may use one at once."""

    pattern: Pattern | None
    words: WordList | None
    several: bool = True  # whether listed words may follow each other, with spaces between

    @property
    def start(self) -> State:
        return self.pattern and self.pattern.start, ("",)

    def step(self, state: State, label: str) -> State | None:
        """None if no allowed text goes on with the label."""
        place, starts = state
        if self.pattern and not (place := self.pattern.step(place, label)):
            return None
        if self.words:
            following = self.words.following
            is_next = label == " " and self.several and any(following(x) == x for x in starts)
            longer = [each + label for each in starts]
            starts = (*(x for x in longer if following(x).startswith(x)), *[""] * is_next)
        return (place, starts) if starts else None

    def accepts(self, state: State) -> bool:
        place, starts = state
        if self.pattern and not self.pattern.accepts(place):
            return False
        return not self.words or any(self.words.following(each) == each for each in starts)

    def allows(self, text: str) -> bool:
        state: State | None = self.start
        for character in text:
            state = state and self.step(state, character)
        return state is not None and self.accepts(state)

    def singly(self) -> Grammar:
        return replace(self, several=False)

    def check(self, labels: list[str]) -> None:
        """Refuse at once what would refuse every image."""
        for option, rule in (("--pattern", self.pattern), ("--word-list", self.words)):
            if rule and not rule.can_be_spelt([*labels, " "]):
                raise UsageError(
                    f"{option} needs characters that the model was not taught, or that --chars "
                    "and --charset leave out"
                )
