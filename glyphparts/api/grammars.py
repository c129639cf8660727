"""From `--pattern` and `--word-list` to what the decoder follows."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from glyphparts.errors import UsageError
from glyphparts.inputs.files import PathName
from glyphparts.inputs.text import read_text
from glyphparts.lines.grammar import Grammar, WordList

WordSource = PathName | Iterable[str] | None  # a file with an entry on each line, or the entries
MAX_WORDS = 2_000_000


def read_words(source: WordSource) -> list[str] | None:
    if source is None:
        return None
    if isinstance(source, str | os.PathLike):
        name, text = os.fspath(source), read_text(Path(source))
    else:
        name, text = "the word list", "\n".join(source)
    if text.count("\n") > MAX_WORDS:
        raise UsageError(f"{name} is over the limit of {MAX_WORDS:,} lines")
    entries = (" ".join(each.split()) for each in unicodedata.normalize("NFC", text).splitlines())
    if not (words := list(filter(None, entries))):
        raise UsageError(f"{name} has no words")
    return words


def make_grammar(pattern: str | None, words: list[str] | None, labels: list[str]) -> Grammar | None:
    """For a reader that may answer `labels`."""
    if pattern is None and words is None:
        return None
    from glyphparts.lines.patterns import Pattern  # slow to import

    grammar = Grammar(
        None if pattern is None else Pattern(pattern), None if words is None else WordList(words)
    )
    grammar.check(labels)
    return grammar
