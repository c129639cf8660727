"""Find a given text among the lines that were read."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from glyphparts.errors import UsageError
from glyphparts.glyph import CharacterClass
from glyphparts.inputs.charsets import Characters, split_characters
from glyphparts.lines.results import Character, Line, Word
from glyphparts.spotting.results import SpotResult


class Search:
    """Matches in any case. A space in the text may be missing in the image, or be a line break."""

    def __init__(
        self, text: str, classes: Sequence[CharacterClass], allowed: Characters, model: str
    ) -> None:
        words = [list(split_characters(word)) for word in text.split()]
        labels = [label for word in words for label in word]
        if not labels:
            raise UsageError("--find needs some text")
        # Twins are drawn alike, so any of them is a hit for any other.
        self._same = {_fold(label): _fold(each.label) for each in classes for label in each.twins}
        taught = [label for each in classes for label in each.labels]
        if untaught := _missing(labels, taught):
            raise UsageError(
                f"the model was not taught {untaught}; add it with: glyphparts teach FONT "
                f"--base {shlex.quote(model)} "
                f"--chars {shlex.quote(untaught)} --out NEW.model"
            )
        if barred := _missing(labels, list(filter(allowed.allows, taught))):
            raise UsageError(f"--find needs {barred}, which --chars and --charset leave out")
        self._text = text
        self._pattern = re.compile(
            " ?".join(re.escape("".join(map(self._key, word))) for word in words)
        )

    def __call__(self, result: SpotResult) -> SpotResult:
        """The result with its hits, best first, in place of its lines."""
        text = ""
        owners: list[tuple[int, Character, bool] | None] = []  # for each code point of `text`
        words = [(word, line.vertical) for line in result.lines for word in line.words]
        for number, (word, vertical) in enumerate(words):
            for character in word.characters:
                text += self._key(character.label)
                owners += [(number, character, vertical)] * (len(text) - len(owners))
            text += " "
            owners.append(None)
        hits = [
            _line([owner for owner in dict.fromkeys(owners[slice(*match.span())]) if owner])
            for match in self._pattern.finditer(text)
        ]
        hits.sort(key=lambda hit: -hit.confidence)
        return replace(result, lines=tuple(hits), regions=(), refused=(), query=self._text)

    def _key(self, label: str) -> str:
        return self._same.get(_fold(label), _fold(label))


def ranked(results: Iterable[SpotResult]) -> list[SpotResult]:
    """The searched images with hits, the surest first, and then those that could not be read."""
    told = [each for each in results if each.lines or each.error is not None]
    return sorted(told, key=lambda each: -each.lines[0].confidence if each.lines else 1)


def _fold(label: str) -> str:
    return unicodedata.normalize("NFC", label.casefold())


def _missing(labels: list[str], known: list[str]) -> str:
    folded = {_fold(label) for label in known}
    return "".join(dict.fromkeys(label for label in labels if _fold(label) not in folded))


def _line(owners: list[tuple[int, Character, bool]]) -> Line:
    words = groupby(owners, key=lambda owner: owner[0])
    return Line(tuple(Word(tuple(each[1] for each in word)) for _, word in words), owners[0][2])
