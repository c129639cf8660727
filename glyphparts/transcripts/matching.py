"""Which candidate, and which stretch of it, holds each line of a transcript."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.lines.framing import Frame
from glyphparts.lines.strip import whole_steps
from glyphparts.transcripts.candidates import Candidate
from glyphparts.transcripts.forced_alignment import WRONG, Aligner, Alignment

_LEGIBLE_FILL = 0.4
_UNLABELLED = 3.0  # characters, such as a unit, that an image of one line may show beside its text
_ORDER = 1.0  # for each label, of a line that stands at the other end of the image than expected


@dataclass(frozen=True, slots=True, eq=False)
class Match:
    labels: Sequence[str]
    picture: Pixels
    frame: Frame  # what a reader would be given
    legible: tuple[Frame, ...]  # those that show just this text, the best first
    misfit: float
    choice: tuple[int, bool]  # which candidate it is, and whether all of that


def match_lines(
    lines: Sequence[Sequence[str]], candidates: Sequence[Candidate], align: Aligner
) -> list[Match]:
    """Each line has its labels from left to right. An empty one is an image without text."""
    seen = [[align.probabilities(sight.parts) for sight in each.sights] for each in candidates]
    heights = np.array([each.level for each in candidates])
    heights = (heights - heights.min()) / max(float(np.ptp(heights)), 1)
    is_one_line = candidates[0].is_whole_image and candidates[0].sights[0].fill > _LEGIBLE_FILL
    matches = []
    for place, labels in enumerate(lines):
        found = [
            [align(each, labels) for each in sights] for sights in seen[: None if labels else 1]
        ]
        totals = np.array([min(each.total for each in own) for own in found])
        if len(lines) > 1:  # of use while the words cannot yet tell the lines apart
            totals += _ORDER * len(labels) * np.abs(heights - place / (len(lines) - 1))
        elif is_one_line and totals[0] < totals.min() + WRONG * (1 + len(labels) / 10):
            totals[0] = -np.inf  # an image of one line is best taught as `read` will see it
        best = int(totals.argmin())
        matches.append(_match(labels, candidates[best], best, found[best]))
    return matches


def _match(
    labels: Sequence[str], candidate: Candidate, number: int, found: Sequence[Alignment]
) -> Match:
    ranked = sorted(zip(found, candidate.sights, strict=True), key=lambda each: each[0].total)
    best, sight = ranked[0]
    match = partial(Match, labels, candidate.picture)
    if not len(best.steps):
        return match(candidate.frame, (sight.frame,), float(best.outside > _UNLABELLED), (0, True))
    if best.outside > (_UNLABELLED if candidate.is_whole_image else 0.5):
        frame = _stretch(sight.frame, best)
        return match(frame, (frame,), best.misfit, (number, False))
    legible = [
        other.frame
        for each, other in ranked[1:]
        # A straightened look may have lost a faint character, but the first cannot have.
        if other.fill > _LEGIBLE_FILL
        and (each.total < best.total + WRONG or other is candidate.sights[0])
    ]
    return match(candidate.frame, (sight.frame, *legible), best.misfit, (number, True))


def _stretch(frame: Frame, found: Alignment) -> Frame:
    """The part of a frame from the first label to the last."""
    count, (first, last) = len(found.places), found.steps[[0, -1]].tolist()
    reach = 0.7 * (last - first) / (len(found.steps) - 1) if last > first else 3
    start, end = max(first + 0.5 - reach, 0) / count, min(last + 0.5 + reach, count) / count
    return Frame(frame.between(start, end), whole_steps((end - start) * frame.width))
