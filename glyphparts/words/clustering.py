"""The first words of a class, by k-means."""

import numpy as np
from sklearn import config_context
from sklearn.cluster import KMeans

from glyphparts.glyph import Floats
from glyphparts.runtime.sharing import ignoring_warnings
from glyphparts.words.projection import DIMENSIONS, PARTS


def cluster_words(parts: Floats, count: int, seed: int) -> tuple[Floats, Floats]:
    """The (D * P) centre and (D, count * P) words of one class's (N, D, P) samples.

    Whole samples are clustered, and each cluster gives a word to every position. Refinement then
    frees the positions from each other, and this start costs a sixteenth of the calls.
    """
    flat = parts.reshape(len(parts), -1)
    found = np.resize(k_means(flat, count, seed), (count, DIMENSIONS, PARTS))
    return flat.mean(axis=0), found.transpose(1, 0, 2).reshape(DIMENSIONS, -1)


def k_means(samples: Floats, count: int, seed: int) -> Floats:
    """The centres of `count` clusters of (N, D) samples, or of N if that is fewer."""
    first = np.random.default_rng(seed).permutation(samples)[:count]
    # On so few samples, the checks and the tolerance would take longer than the clustering.
    # Samples of a plain shape, such as a full stop, may be fewer than the words once alike.
    with config_context(assume_finite=True, skip_parameter_validation=True), ignoring_warnings():
        means = KMeans(len(first), init=first, n_init=1, max_iter=10, tol=0).fit(samples)
    return np.asarray(means.cluster_centers_)
