"""Words for ink that is none of the taught characters, from the network's own words for others."""

import numpy as np

from glyphparts.fonts.scripts import script_of
from glyphparts.glyph import Floats
from glyphparts.lines.results import UNKNOWN
from glyphparts.lines.words import BLANK_LABEL, LineWords

# These keep a word each: Latin, Greek, Cyrillic, punctuation and currency signs.
_COMMON = ((0x21, 0xFF), (0x391, 0x3C9), (0x410, 0x44F), (0x2010, 0x20BF), (0x2212, 0x2212))
_CLUSTERS = 32  # for all the rest, as every word costs time at every step
_MOST_CLUSTERED = 2000
_MOST_PARTS, _MOST_INKED, _MOST_LABELS = 8000, 300, 700
_MOST_GAIN = 3.0
# In log odds, of a character that nobody taught: if no common one was taught, and if all were
_RARITY = (1.5, 4.0)
_CLUSTER_LEAD = 1.0  # as a cluster's centre is far from each of its characters
_MARGIN, _USUAL_MARGIN = 1.5, 6.0  # on any taught part, and on a taught label's usual one
_NEW_MARGIN = 4.0
_TWINS = (0.5, 0.62), (0.0, 4.0)  # cosines between the network's words, and their lags
_FOREIGN_TWINS = (0.35, 0.55), (0.0, 9.0)
_TOLERATED = 0.0005  # the share of taught parts on which a word may come within the margin


def unknown_words(pretrained: LineWords, taught: LineWords, parts: Floats, seed: int) -> LineWords:
    """Each is held back until it keeps clear of the `parts` of taught lines, as O must of 0."""
    untaught = ~np.isin(pretrained.labels, taught.labels)
    if not untaught.any():
        return pretrained[:0]
    common = np.array(list(map(_is_common, pretrained.labels.tolist())))
    words = pretrained[untaught & common] + _summarised(pretrained[untaught & ~common], seed)
    parts = parts[:: len(parts) // _MOST_PARTS + 1]
    scores = taught.scores(parts)
    best = scores.max(axis=1)
    # Refinement raises the taught words' scores, and the others must keep up.
    inked = np.flatnonzero(taught.labels[scores.argmax(axis=1)] != BLANK_LABEL)
    inked = inked[:: len(inked) // _MOST_INKED + 1]
    gains = best[inked] - pretrained.scores(parts[inked]).max(axis=1)
    level = np.clip(np.median(gains), 0, _MOST_GAIN) if len(gains) else 0
    rarity = np.interp((common & ~untaught).sum() / max(common.sum(), 1), (0, 1), _RARITY)
    leads, winners = best - words.scores(parts).T, taught.labels[scores.argmax(axis=1)]
    # Characters that are new to the network vary more from image to image.
    new = 1 - np.isin(taught.labels, pretrained.labels).mean()
    margin = _MARGIN + _NEW_MARGIN * new
    room = np.minimum(np.quantile(leads, _TOLERATED, axis=1) - margin, level - rarity)
    # A look-alike would win as soon as a real image differed a little.
    for label in np.unique(winners)[:_MOST_LABELS].tolist():
        room = np.minimum(room, np.median(leads[:, winners == label], axis=1) - _USUAL_MARGIN)
    # And the network tells × from x by their neighbours, which the taught lines may lack.
    lags = _lags(words, pretrained[~untaught])
    biases = words.biases + np.minimum(room, level - rarity - lags)
    return LineWords.of([UNKNOWN] * len(words), words.vectors, biases)


def _lags(words: LineWords, taught: LineWords) -> Floats:
    """For being like a taught character. Another alphabet's twin of a letter differs in nothing."""
    likeness = _directions(words) @ _directions(taught).T
    own, theirs = (
        np.array([script_of(x) if x.isalpha() else "" for x in each.labels.tolist()], np.str_)
        for each in (words, taught)
    )
    is_foreign = (own[:, None] != theirs) & (own[:, None] != "") & (theirs != "")
    lags = np.where(is_foreign, np.interp(likeness, *_FOREIGN_TWINS), np.interp(likeness, *_TWINS))
    return np.asarray(lags.max(axis=1, initial=0), np.float32)


def _directions(words: LineWords) -> Floats:
    return np.asarray(words.vectors / np.linalg.norm(words.vectors, axis=1, keepdims=True))


def _is_common(label: str) -> bool:
    return any(chr(first) <= label <= chr(last) for first, last in _COMMON)


def _summarised(words: LineWords, seed: int) -> LineWords:
    from glyphparts.words.clustering import k_means  # slow to import

    if len(words) <= _CLUSTERS:
        return words
    vectors = words.vectors[:: len(words) // _MOST_CLUSTERED + 1]
    centres = k_means(vectors, _CLUSTERS, seed)
    centres *= np.linalg.norm(vectors, axis=1).mean() / np.linalg.norm(centres, axis=1)[:, None]
    return LineWords.of([UNKNOWN] * len(centres), centres, np.median(words.biases) + _CLUSTER_LEAD)
