"""Several looks at one line, and the text that they agree on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from glyphparts.glyph import Floats, Pixels
from glyphparts.lines.calibration import log_odds
from glyphparts.lines.ctc import log_probability
from glyphparts.lines.decoding import SPACE, Decoded, Emitted, sharpened
from glyphparts.lines.framing import Band, Frame
from glyphparts.lines.strip import STEP

STRAIGHTENED = 0.7  # of the strip's height
_ROOT = 1 / 5
_DETECTED = 0.5  # the weight of a first look along a detector's ribbon, which may wander
_LOUDEST_VOTE = 6.0  # in log odds


@dataclass(frozen=True, eq=False)
class Look:
    frame: Frame
    strip: Pixels
    values: Floats  # (T, BAND_VALUES)
    band: Band | None
    decoded: Decoded
    text: str  # from left to right

    @cached_property
    def legibility(self) -> float:
        inked = [each.confidence for each in self.decoded.characters if each.label != SPACE]
        return sum(inked) / max(len(inked), 1)

    @cached_property
    def fill(self) -> float:
        """The share of the strip's height that the text takes."""
        return self.band.height if self.band else 1.0

    @property
    def ends(self) -> tuple[float, float]:
        """The first and last steps of its text."""
        first, last = self.band[:2] if self.band else (0, self.frame.width)
        return first / STEP, last / STEP - 1


class Verdict(NamedTuple):
    best: Look
    characters: list[Emitted]  # at the steps of `best`
    evidence: float  # for their whole text, in log odds


def mean_over(looks: Sequence[Look], values: Sequence[float]) -> float:
    """A look counts for more if the text fills it."""
    weights = [min(each.fill / STRAIGHTENED, 1.0) ** 2 for each in looks]
    weights[0] *= 1 if looks[0].frame.box else _DETECTED
    return sum(w * each for w, each in zip(weights, values, strict=True)) / sum(weights)


def choose(looks: Sequence[Look]) -> Verdict:
    """The look whose text all of them find likeliest."""
    scored = []
    for candidate in {each.text: each for each in looks}.values():  # a later look is better placed
        shares = [each.decoded.probability(candidate.decoded) for each in looks]
        if not candidate.text:  # the band says whether there is text, even where none is made out
            absent = [1 - each.band.presence if each.band else 1.0 for each in looks]
            shares = [(not x.text) * sharpened(each) for x, each in zip(looks, absent, strict=True)]
        # By roots, so that agreement counts for more than one look's certainty.
        support = mean_over(looks, [each**_ROOT for each in shares])
        verdict = Verdict(candidate, candidate.decoded.characters, _evidence(looks, shares))
        scored.append((support, verdict))
    return max(scored, key=lambda each: each[0])[1]


def amended(verdict: Verdict, looks: Sequence[Look]) -> Verdict:
    """The looks vote on each place where they differ, as no one look gets a long line right."""
    best, characters, _ = verdict
    others = [x for x in {each.text: each for each in looks}.values() if x.text != best.text]
    if not (best.text and others):
        return verdict

    def scores(columns: list[int]) -> list[float]:
        labels = np.array(columns, np.int32)
        return [log_probability(each.decoded.probabilities, labels) for each in looks]

    columns = best.decoded.columns.tolist()
    now = scores(columns)
    for other in others:
        for own, offered, moved in list(_differences(best, characters, columns, other)):
            trial = columns[: own.start] + offered + columns[own.stop :]
            then = scores(trial)
            votes = np.subtract(then, now).clip(-_LOUDEST_VOTE, _LOUDEST_VOTE).tolist()
            spliced = characters[: own.start] + moved + characters[own.stop :]
            if mean_over(looks, votes) > 0 and _is_well_spaced(spliced):
                columns, characters, now = trial, spliced, then
    if characters is verdict.characters:
        return verdict
    return Verdict(best, characters, _evidence(looks, [min(math.exp(each), 1) for each in now]))


def _differences(
    best: Look, characters: list[Emitted], columns: list[int], other: Look
) -> Iterator[tuple[slice, list[int], list[Emitted]]]:
    """From the last: some characters' places, and the columns and characters that `other` has."""
    theirs, offered = other.decoded.characters, other.decoded.columns.tolist()
    blocks = Indel.opcodes(columns, offered).as_matching_blocks()
    shared = [(theirs[b + i].step, characters[a + i].step) for a, b, n in blocks for i in range(n)]
    known = np.sort([*zip(other.ends, best.ends, strict=True), *shared], axis=0).T
    starts = [(0, 0), *((a + n, b + n) for a, b, n in blocks[:-1])]
    for (start, first), (end, last, _) in reversed(list(zip(starts, blocks, strict=True))):
        if start < end or first < last:
            steps = np.interp([each.step for each in theirs[first:last]], *known).round()
            pairs = zip(theirs[first:last], steps.tolist(), strict=True)
            yield (
                slice(start, end),
                offered[first:last],
                [x._replace(step=int(t)) for x, t in pairs],
            )


def _is_well_spaced(characters: list[Emitted]) -> bool:
    return all("".join(each.label for each in characters).split(SPACE))


def _evidence(looks: Sequence[Look], shares: Sequence[float]) -> float:
    return mean_over(looks, [log_odds(each, 1 - each) for each in shares])
