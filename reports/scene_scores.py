"""Score spotted characters against the truth.

A character is right when its folded label is right, its centre is within half the true box's
longest side of the true centre, and its size is within a factor of three. The nearest pairs are
made first, and each character is used once.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Pixels
from glyphparts.reports.metrics import fold
from glyphparts.synthesis.scenes.truth import Marks


@dataclass(frozen=True, eq=False)
class ScoredScene:
    name: str
    truth: Marks
    found: Marks
    counted: NDArray[np.bool_]  # (F,) false for punctuation, where the truth lists none
    pairs: NDArray[np.intp]  # (H, 2) each hit's true and found character
    corner_errors: NDArray[np.float64]  # (H,) the mean over the corners, in longest sides
    oriented: NDArray[np.bool_]  # (H,) whether the quad starts at the right corner
    error: str | None = None  # why the image could not be read
    features: int | None = None
    seconds: Mapping[str, float] = field(default_factory=dict)  # CPU time by step

    @property
    def is_hit(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.counted)), self.pairs[:, 1])

    @property
    def is_missed(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(len(self.truth.labels)), self.pairs[:, 0])


@dataclass(frozen=True, eq=False)
class SceneEvaluation:
    """One method of one model, on one set of scenes."""

    model: str
    method: str
    data: str
    scenes: Sequence[ScoredScene]
    picture: Callable[[int], Pixels]  # by scene
    reference_features: Mapping[str, float] = field(default_factory=dict)  # the mean, by script

    @property
    def f1(self) -> float | None:
        return summarise(self.scenes)["f1"]


def score_scene(name: str, truth: Marks, found: Marks) -> ScoredScene:
    plain = bool(truth.labels) and all(fold(label).isalnum() for label in truth.labels)
    counted = np.array([not plain or fold(label).isalnum() for label in found.labels], bool)
    pairs = np.array(_pair(truth, found), np.intp).reshape(-1, 2)
    true, seen = truth.quads[pairs[:, 0]], found.quads[pairs[:, 1]]
    turned = np.stack([np.roll(seen, turn, axis=1) for turn in range(4)])
    errors = np.linalg.norm(turned - true, axis=3).mean(axis=2) / _longest_sides(true)
    return ScoredScene(
        name, truth, found, counted, pairs, errors.min(axis=0), errors.argmin(axis=0) == 0
    )


def _pair(truth: Marks, found: Marks) -> list[tuple[int, int]]:
    by_label = defaultdict(list)
    for index, label in enumerate(found.labels):
        by_label[fold(label)].append(index)
    centres, sides = found.quads.mean(axis=1), _longest_sides(found.quads)
    candidates = []
    for index, side in enumerate(_longest_sides(truth.quads)):
        same = np.array(by_label[fold(truth.labels[index])], np.intp)
        offsets = np.linalg.norm(centres[same] - truth.quads[index].mean(axis=0), axis=1) / side
        near = (offsets <= 0.5) & (side / 3 <= sides[same]) & (sides[same] <= 3 * side)
        candidates += [(o, index, int(j)) for o, j in zip(offsets[near], same[near], strict=True)]
    true_of: dict[int, int] = {}
    used = set()
    for _, true, seen in sorted(candidates):
        if true not in used and seen not in true_of:
            used.add(true)
            true_of[seen] = true
    return [(true, seen) for seen, true in true_of.items()]


def _longest_sides(quads: Floats) -> NDArray[np.float64]:
    sides = np.linalg.norm(quads - np.roll(quads, 1, axis=1), axis=2)
    return np.asarray(sides.max(axis=1, initial=1e-9), np.float64)


def summarise(scenes: Iterable[ScoredScene]) -> dict[str, float | None]:
    """Counts, rates in per cent, and corner errors; None where there is nothing to divide by."""
    listed = list(scenes)
    true = sum(len(each.truth.labels) for each in listed)
    found = sum(int(each.counted.sum()) for each in listed)
    errors = np.sort(np.concatenate([each.corner_errors for each in listed]))
    right = len(errors)
    lines = [
        line in each.found.text.split("\n")
        for each in listed
        for line in each.truth.text.split("\n")
        if line
    ]
    return {
        "true": true,
        "false": found - right,
        "recall": _per_cent(right, true),
        "precision": _per_cent(right, found),
        "f1": _per_cent(2 * right, true + found) if true else None,
        "corner_error": round(float(errors[right // 2]), 3) if right else None,
        "corner_error_p90": round(float(errors[right * 9 // 10]), 3) if right else None,
        "oriented": _per_cent(sum(int(each.oriented.sum()) for each in listed), right),
        "exact_lines": _per_cent(sum(lines), len(lines)),
    }


def precision_recall(scenes: Sequence[ScoredScene], points: int = 80) -> list[tuple[float, float]]:
    """(recall, precision) in per cent, as the least confidence that is accepted falls."""
    true = sum(len(each.truth.labels) for each in scenes)
    confidences = np.concatenate([each.found.confidences[each.counted] for each in scenes])
    if not true or not len(confidences):
        return []
    order = np.argsort(-confidences, kind="stable")
    hits = np.concatenate([each.is_hit[each.counted] for each in scenes])[order].cumsum()
    # A threshold cannot part equal confidences.
    ends = np.flatnonzero(np.diff(confidences[order], append=-np.inf))
    ends = ends[np.unique(np.linspace(0, len(ends) - 1, points).round().astype(int))]
    return [(float(100 * hits[i] / true), float(100 * hits[i] / (i + 1))) for i in ends]


def _per_cent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None
