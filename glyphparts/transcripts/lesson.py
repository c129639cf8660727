"""Learn from transcribed images: find each line, learn, and test on lines that were held out."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glyphparts.errors import UsageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.charsets import is_visible
from glyphparts.lines.direction import logical_order
from glyphparts.lines.network import LineNetwork
from glyphparts.lines.reader import LineReader
from glyphparts.lines.samples import Sample
from glyphparts.lines.words import LineWords
from glyphparts.runtime.workers import thread_map
from glyphparts.spotting.detection import Detector
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.typesetting import SPACE
from glyphparts.transcripts.candidates import Candidate, find_candidates
from glyphparts.transcripts.forced_alignment import Aligner
from glyphparts.transcripts.learning import Learner
from glyphparts.transcripts.matching import Match, match_lines
from glyphparts.transcripts.views import describe_views

_FOLDS, _KEPT_CHARACTERS = 4, 2000
STEPS = _FOLDS + 2
_CHARACTERS, _MOST_VIEWS = 40_000, 60  # of all views together, and views of one line
_MISFIT = 0.55  # from which a transcript is taken for another image's
_INKLESS = 1.3  # worse than any other text would fit
_LEAST_EXCESS = 0.2  # over the usual misfit, which is high while a new script is being learned


class Transcript(NamedTuple):
    image: Pixels
    lines: list[list[str]]  # each one's labels, from left to right


class Trial(NamedTuple):
    """One line, read by words that have not seen it."""

    row: int
    text: str
    before: str  # as the fonts or the base alone read it
    after: str
    evidence: float


@dataclass(frozen=True, eq=False)
class Lesson:
    words: LineWords
    misfits: list[int]  # the rows that were left out
    trials: list[Trial]
    matches: list[Match]  # of the lines that were learned
    parts: NDArray[np.float16]  # of some of them


def split_lines(text: str, known: set[str]) -> list[list[str]]:
    """A label is one code point, unless a longer one is known. No text is one empty line."""
    longest, lines = max(map(len, known)), []
    for line in filter(str.strip, unicodedata.normalize("NFC", text).splitlines()):
        rest, labels = " ".join(line.split()), []
        while rest:
            label = next((rest[:n] for n in range(longest, 1, -1) if rest[:n] in known), rest[0])
            labels += [label] * (label == SPACE or is_visible(label))
            rest = rest[len(label) :]
        lines.append([labels[i] for i in logical_order(labels)])
    return lines or [[]]


@dataclass(frozen=True, eq=False)
class Teacher:
    network: LineNetwork
    detector: Detector
    learn: Learner
    open_reader: Callable[[LineWords], LineReader | None]  # None for words of no character

    def __call__(self, transcripts: Sequence[Transcript], advance: Callable[[int], None]) -> Lesson:
        """`advance` is called for all of `STEPS` but the last."""
        rows = [
            _Row(number, each.lines, candidates)
            for number, (each, candidates) in enumerate(
                zip(transcripts, thread_map(self._candidates, transcripts), strict=True)
            )
        ]
        labels = [label for each in transcripts for line in each.lines for label in line]
        count = int(np.clip(_CHARACTERS / (len(labels) + 1), 2, _MOST_VIEWS))
        align = Aligner(self.learn.first_guess(set(labels)))
        self._describe(rows, [row.matched(align) for row in rows], count)
        advance(1)
        fitting = _fitting(rows)
        folds = [rows[first::_FOLDS] for first in range(min(_FOLDS, len(rows)))]

        def hold_out(fold: list[_Row]) -> tuple[list[list[Match]], list[Trial]]:
            others = [row for row in fitting if row not in fold]
            words = self.learn([views for row in others for views in row.views])
            align = Aligner(self.learn.first_guess(set(labels), words))
            matches = [row.matched(align) for row in fold]
            advance(1)
            return matches, list(self._trials(fold, matches, words)) if others else []

        held = list(thread_map(hold_out, folds))
        matches = [each for own, _ in held for each in own]
        self._describe([row for fold in folds for row in fold], matches, count)
        fitting = _fitting(rows)
        if not any(each.labels for row in fitting for each in row.matches):
            raise UsageError("no text of --lines was found in its image; are the rows mixed up?")
        kept_views = _KEPT_CHARACTERS // (len(labels) + 1) + 1
        kept = {row.number for row in fitting}
        return Lesson(
            self.learn([views for row in fitting for views in row.views]),
            [row.number for row in rows if row.number not in kept],
            [trial for _, trials in held for trial in trials if trial.row in kept],
            [match for row in fitting for match in row.matches],
            np.concatenate(
                [x.parts for row in rows for views in row.views for x in views[:kept_views]]
            ),
        )

    def _candidates(self, transcript: Transcript) -> list[Candidate]:
        return find_candidates(transcript.image, len(transcript.lines), self.network, self.detector)

    def _describe(self, rows: Sequence[_Row], matches: list[list[Match]], count: int) -> None:
        """Give each row its matches, and new views of those that have moved."""

        def describe(pair: tuple[_Row, list[Match]]) -> None:
            row, found = pair
            if [each.choice for each in found] != [each.choice for each in row.matches]:
                dice = Dice(self.learn.seed + row.number)
                row.views = [describe_views(each, count, self.network, dice) for each in found]
            row.matches = found

        list(thread_map(describe, list(zip(rows, matches, strict=True))))

    def _trials(
        self, rows: Sequence[_Row], matches: list[list[Match]], words: LineWords
    ) -> Iterator[Trial]:
        before, after = self.open_reader(self.learn.start), self.open_reader(words)
        for row, found in zip(rows, matches, strict=True):
            for match in found if after else ():
                assert after
                labels, reading = match.labels, after(match.picture, match.frame)
                text = "".join(labels[i] for i in logical_order(labels))
                first = before(match.picture, match.frame).text if before else ""
                yield Trial(row.number, text, first, reading.text, reading.evidence)


class _Row:
    def __init__(self, number: int, lines: list[list[str]], candidates: list[Candidate]) -> None:
        self.number, self._lines, self._candidates = number, lines, candidates
        self.matches: list[Match] = []
        self.views: list[list[Sample]] = []  # of each line

    def matched(self, align: Aligner) -> list[Match]:
        return match_lines(self._lines, self._candidates, align) if self._candidates else []

    @property
    def misfit(self) -> float:
        """Of its worst line. A short one says little, so is not held against the others."""
        longest = max((len(each.labels) for each in self.matches), default=0)
        telling = (x.misfit for x in self.matches if len(x.labels) >= min(longest, 4))
        return max(telling, default=np.inf)


def _fitting(rows: Sequence[_Row]) -> list[_Row]:
    finite = [row.misfit for row in rows if np.isfinite(row.misfit)]
    limit = max(_MISFIT, float(np.median(finite or [0])) + _LEAST_EXCESS)
    return [row for row in rows if row.misfit < min(limit, _INKLESS)]
