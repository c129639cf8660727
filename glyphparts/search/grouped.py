"""One FAISS index that can be searched within any choice of groups, such as a class's words.

It is an inverted file whose lists never straddle a group, so a search is confined by choosing the
lists that it may probe. Its codes are the 8-bit vectors themselves, so the distances are exact,
and the only approximation is to leave distant lists unprobed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import faiss
import numpy as np
from faiss.contrib.inspect_tools import get_invlist
from numpy.typing import NDArray

from glyphparts.glyph import Floats
from glyphparts.search.index import Bytes, Index, Rows, index_bytes, plain_distances

_SHORTEST_LIST = 48  # below this, choosing a list costs more than scanning it
_POINTS_TO_TRAIN_A_CLUSTER = 64


def list_length(count: int) -> int:
    """The mean length of the lists of `count` vectors that are usually searched together."""
    return max(_SHORTEST_LIST, round(math.sqrt(count) / 2))


def cluster(
    vectors: Bytes, count: int, seed: int, least_sample: int = 0
) -> tuple[Floats, list[Rows]]:
    """K-means: the centres, and each one's rows. Clusters that come out empty are left out.

    It is trained on a sample. An index's lists need only be compact, so theirs may be small.
    """
    points, count = vectors.astype(np.float32), min(count, len(vectors))
    if count <= 1:
        return points.mean(axis=0, keepdims=True), [np.arange(len(points))]
    kmeans: Any = faiss.Kmeans(
        points.shape[1],
        count,
        niter=10,
        seed=seed,
        min_points_per_centroid=1,
        max_points_per_centroid=max(_POINTS_TO_TRAIN_A_CLUSTER, least_sample // count),
    )
    kmeans.train(points)
    nearest = kmeans.assign(points)[1]
    order = np.argsort(nearest, kind="stable")
    used, starts = np.unique(nearest[order], return_index=True)
    return kmeans.centroids[used], np.split(order, starts[1:])


@dataclass(frozen=True, slots=True, eq=False)
class Group:
    """The lists of one group."""

    centres: Floats
    rows: list[Rows]


def build_grouped_index(vectors: Bytes, groups: Sequence[Group]) -> tuple[Bytes, Rows]:
    """The index's bytes, and where each group's lists start, with the end as the last entry."""
    centres = np.concatenate([group.centres for group in groups])
    quantiser = faiss.IndexFlatL2(centres.shape[1])
    quantiser.add(centres)
    direct = faiss.ScalarQuantizer.QT_8bit_direct
    index: Any = faiss.IndexIVFScalarQuantizer(
        quantiser, quantiser.d, len(centres), direct, faiss.METRIC_L2, False
    )
    for number, rows in enumerate(rows for group in groups for rows in group.rows):
        codes = vectors[rows]
        index.invlists.add_entries(number, len(rows), faiss.swig_ptr(rows), faiss.swig_ptr(codes))
    index.ntotal, index.is_trained = len(vectors), True
    return index_bytes(index), np.cumsum([0, *(len(group.rows) for group in groups)])


class GroupedIndex:
    def __init__(self, stored: Bytes, list_starts: Rows) -> None:
        self._index = Index(stored)
        self._list_starts = list_starts
        self._centres: Floats = self._index.faiss.quantizer.reconstruct_n()

    def lists_of(self, first: int, end: int) -> Rows:
        """The lists of the groups from `first` up to `end`."""
        return np.arange(self._list_starts[first], self._list_starts[end])

    def nearest(self, queries: Floats, lists: Rows, probes: int) -> tuple[Floats, Rows]:
        """Each query's nearest vector in the `probes` nearest of `lists`: distances and rows."""
        if probes >= len(lists):
            probed = np.tile(lists, (len(queries), 1))
        else:
            probed = lists[faiss.knn(queries, self._centres[lists], probes)[1]]
        queries = np.ascontiguousarray(queries, np.float32)
        unused = np.zeros(probed.shape, np.float32)  # codes are not relative to their centres
        squared, rows = np.empty(len(queries), np.float32), np.empty(len(queries), np.int64)
        # The Python wrapper takes the probes from the index, which other threads share.
        parameters = faiss.SearchParametersIVF()
        parameters.nprobe = probed.shape[1]
        self._index.faiss.search_preassigned_c(
            len(queries),
            faiss.swig_ptr(queries),
            1,
            *(faiss.swig_ptr(array) for array in (probed, unused, squared, rows)),
            False,
            parameters,
        )
        return plain_distances(squared, rows)

    def read(self, lists: Rows) -> tuple[Rows, NDArray[np.uint8]]:
        """The rows and the vectors that some lists hold."""
        stored = self._index.faiss.invlists
        held = [get_invlist(stored, each) for each in lists.tolist()]  # type: ignore[no-untyped-call]
        rows, vectors = zip(*held, strict=True)
        return np.concatenate(rows), np.concatenate(vectors)
