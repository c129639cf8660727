"""A regular expression as an automaton that can be stepped one character at a time."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from glyphparts.errors import UsageError

MAX_PATTERN_SIZE = 1000  # characters and classes, once counted repeats are written out

_FLAGS = regex.compile(r"(?:\(\?[aiu]+\))?")
_TOKEN = regex.compile(
    r"""(?P<open>\((?:\?:|\?P?<\w+>|(?![?*])))
    |(?P<operator>[)|])
    |(?P<repeat>[*+?]|\{(?:\d+|\d*,\d*)\})(?P<manner>[?+]?)
    |(?P<start>\^|\\A)|(?P<end>\$|\\[Zz])
    |(?P<atom>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]
        |\\(?:x..|u.{4}|U.{8}|[NpP]\{[^}]*\}|[pP].|[dDsSwWtnr]|[^a-zA-Z0-9])
        |[^\\(])
    |(?P<other>\(\?<?.|..?)""",
    regex.VERBOSE | regex.DOTALL,
)
_FIRST_SYMBOL = 0xE000  # each atom stands in the automaton as a private-use character
_REMEMBERED_STEPS = 50_000

State = frozenset[int]


class Pattern:
    """Python's syntax, less what no finite automaton can do. It matches a text as a whole.

    The automaton is made deterministic only where a text leads, so its size stays bounded.
    """

    def __init__(self, source: str) -> None:
        from automata.fa.nfa import NFA  # slow to import

        self.source = source
        source = unicodedata.normalize("NFC", source)
        flags = _FLAGS.match(source)[0]
        atoms: dict[str, str] = {}
        try:
            plain = "".join(_translate(source[len(flags) :], atoms))
            regex.compile(source)
            self._atoms = {symbol: regex.compile(flags + atom) for atom, symbol in atoms.items()}
        except (regex.error, RecursionError) as error:
            raise UsageError(f"--pattern is not a regular expression: {error}") from None
        if not atoms:
            raise UsageError("--pattern matches no text")
        automaton = NFA.from_regex(plain, input_symbols=set(atoms.values()))
        self._moves, self._finals = automaton.transitions, automaton.final_states
        self.start = self._closure([automaton.initial_state])
        self.step = lru_cache(_REMEMBERED_STEPS)(self._step)

    def accepts(self, state: State) -> bool:
        return not self._finals.isdisjoint(state)

    def can_be_spelt(self, labels: list[str]) -> bool:
        """Whether some text of these labels matches."""
        letters = set("".join(labels))
        usable = {x for x, atom in self._atoms.items() if any(map(atom.fullmatch, letters))}
        return self.accepts(self._closure(list(self.start), {"", *usable}))

    def _step(self, state: State, label: str) -> State:
        """Empty if no match goes on with the label."""
        for character in label:
            symbols = [x for x, atom in self._atoms.items() if atom.fullmatch(character)]
            moves = (self._moves.get(each, {}) for each in state)
            state = self._closure([to for own in moves for x in symbols for to in own.get(x, ())])
        return state

    def _closure(self, pending: list[int], free: set[str] | None = None) -> State:
        reached = set()
        while pending:
            if (each := pending.pop()) not in reached:
                reached.add(each)
                for symbol, targets in self._moves.get(each, {}).items():
                    pending += targets if symbol in (free or ("",)) else ()
        return frozenset(reached)


def _translate(source: str, atoms: dict[str, str]) -> Iterator[str]:
    """Into the library's own syntax, in which & and ^ are operators and classes are ASCII."""
    sizes, last, before = [0], 0, "open"  # of each open group, and of what a repeat would repeat
    for token in _TOKEN.finditer(source):
        kind, text = "repeat" if token["repeat"] else token.lastgroup, token[0]
        at_end = source[token.end() :][:1] in ("", "|", ")")
        if kind == "atom":
            last = 1
            sizes[-1] += 1
            yield atoms.setdefault(text, chr(_FIRST_SYMBOL + len(atoms)))
        elif kind == "repeat" and token["manner"] != "+":
            counts = [int(each[:9]) for each in regex.findall(r"\d+", token["repeat"])]
            sizes[-1] += last * max([1, *counts]) - last
            yield token["repeat"]
        elif kind == "open":
            sizes.append(1)
            yield "("
        elif kind == "operator":
            if text == ")" and len(sizes) > 1:
                last = sizes.pop()
                sizes[-1] += last
            yield "()" * (before == "open") + text  # the library has no empty alternative
            kind = "open" if text == "|" else kind
        elif (kind == "start" and before == "open") or (kind == "end" and at_end):
            continue  # the whole text must match anyway
        elif text == "\\":
            raise UsageError("--pattern ends in a lone backslash")
        else:
            raise UsageError(
                f"--pattern cannot take {text} at position {token.start()}: it has no "
                "back-references, look-arounds, possessive repeats, or anchors or flags within it"
            )
        if sum(sizes) > MAX_PATTERN_SIZE:
            raise UsageError(
                f"--pattern is too large: with its repeats written out, it has over "
                f"{MAX_PATTERN_SIZE} characters; for many alternatives, use --word-list"
            )
        before = kind
    yield "()" * (before == "open")
