"""The first line words of each label: the network's own word, and k-means on the label's parts."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from glyphparts.fonts.scripts import script_of, shaped_scripts
from glyphparts.glyph import Floats
from glyphparts.lines.alignment import BLANK, FREE
from glyphparts.lines.samples import Sample
from glyphparts.lines.words import BLANK_LABEL, LineWords
from glyphparts.words.clustering import k_means

_MOST_PARTS = 128  # of a label, for k-means, which is only the start
_FEWEST_PARTS = 4
_MOST_BLANKS = 2000
_BLANK_WORDS = 4  # times those of a class
_SHRINKAGE = 0.5
_LEAD = 1.5  # in log odds: how far the network's own word starts ahead of the clustered ones
_RECOGNISED = 0.2  # the share of its parts at which an own word must be near the best


def parts_by_label(samples: Sequence[Sample]) -> dict[str, Floats]:
    """Some of each label's middle steps, and of the blank ones."""
    found: dict[str, list[Floats]] = defaultdict(list)
    for sample in samples:
        for step in np.flatnonzero(sample.places != FREE).tolist():
            place = sample.places[step]
            label = BLANK_LABEL if place == BLANK else sample.labels[place - 1]
            if len(found[label]) < (_MOST_PARTS if label else _MOST_BLANKS):
                found[label].append(sample.parts[step])
    return {label: np.array(found[label], np.float32) for label in sorted(found)}


def first_words(
    parts: dict[str, Floats],
    own: LineWords,
    known: LineWords,
    count: int,
    seed: int,
    spread: Callable[..., object] = map,
) -> LineWords:
    """`own` has the network's words for the labels of `parts`, and `known` a base's."""
    rivals = known + own
    level = _usual_score(rivals, parts)
    whiten = _whitener(parts)

    def cluster(label: str) -> LineWords:
        mine = rivals[rivals.labels == label]
        wanted = max(count, not len(mine)) * (_BLANK_WORDS if label == BLANK_LABEL else 1)
        if not wanted:
            return mine[:0]
        vectors = whiten(k_means(parts[label], wanted, seed))
        scores = (parts[label] @ vectors.T).max(axis=1)
        bias = level - np.median(scores)
        if len(mine):  # the network's own word has seen thousands of fonts, so it goes first
            bias = min(bias, np.quantile(mine.scores(parts[label]).max(axis=1) - scores, 0.7))
            bias -= _LEAD
        return LineWords.of([label] * len(vectors), vectors, bias)

    return LineWords.joined([own, *spread(cluster, parts)])  # type: ignore[misc]


def recognising(pretrained: LineWords, parts: dict[str, Floats]) -> LineWords:
    """Without the words of labels that are drawn as something else, as in a cipher."""
    shaped = shaped_scripts(parts.keys() - {BLANK_LABEL})

    def recognises(row: int, label: str) -> bool:
        # A shaped letter has no exact middle, and a few parts prove nothing.
        if len(parts.get(label, ())) < _FEWEST_PARTS or script_of(label) in shaped:
            return True
        scores = pretrained.scores(parts[label][:32])
        return bool(np.mean(scores[:, row] > scores.max(axis=1) - 3) >= _RECOGNISED)

    return pretrained[[recognises(*each) for each in enumerate(pretrained.labels.tolist())]]


def _usual_score(words: LineWords, parts: dict[str, Floats]) -> float:
    """What a word scores on its own parts. Blanks are there in every alphabet."""
    return float(np.median(words[words.labels == BLANK_LABEL].scores(parts[BLANK_LABEL]).max(1)))


def _whitener(parts: dict[str, Floats]) -> Callable[[Floats], Floats]:
    """From centres to words that stress what tells labels apart, as in discriminant analysis."""
    means = {label: each.mean(axis=0) for label, each in parts.items()}
    middle = (np.mean(list(means.values()), axis=0) + means[BLANK_LABEL]) / 2
    within = np.concatenate([each - means[label] for label, each in parts.items()])
    covariance = within.T @ within / len(within)
    covariance += np.eye(len(middle)) * (_SHRINKAGE * covariance.diagonal().mean() + 1e-6)
    inverse = np.linalg.inv(covariance)

    def whiten(centres: Floats) -> Floats:
        directions = (centres - middle) @ inverse
        return np.asarray(22 * directions / np.linalg.norm(directions, axis=1)[:, None], np.float32)

    return whiten
