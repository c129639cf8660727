"""The first words of a class, by k-means."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from glyphparts.glyph import Floats
from glyphparts.words.projection import DIMENSIONS, PARTS

# Samples of a plain shape, such as a full stop, may well be fewer than the words once alike.
warnings.filterwarnings("ignore", "Number of distinct clusters", ConvergenceWarning)


def cluster_words(parts: Floats, count: int, seed: int) -> tuple[Floats, Floats]:
    """The (D * P) centre and (D, count * P) words of one class's (N, D, P) samples.

    Whole samples are clustered, and each cluster gives a word to every position. Refinement then
    frees the positions from each other, and this start costs a sixteenth of the calls.
    """
    flat = parts.reshape(len(parts), -1)
    means = KMeans(min(count, len(flat)), init="random", n_init=1, max_iter=10, random_state=seed)
    found = np.resize(means.fit(flat).cluster_centers_, (count, DIMENSIONS, PARTS))
    return flat.mean(axis=0), found.transpose(1, 0, 2).reshape(DIMENSIONS, -1)
