"""A FAISS index chosen by size, kept as bytes that are searched where they lie."""

import io
import math
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats

Bytes = NDArray[np.uint8]
Rows = NDArray[np.int64]

_FLAT_LIMIT = 20_000
_POINTS_TO_TRAIN_A_LIST = 40
_RECALL_QUERIES = 500


def choose_index(count: int) -> tuple[str, int]:
    """The FAISS factory string for so many vectors, and how many lists a search probes.

    After FAISS's "Guidelines to choose an index": exact search while that is quick, and then
    inverted lists in proportion to the square root of the count, at one byte a value.
    """
    if count <= _FLAT_LIMIT:
        return "Flat", 0
    lists = round(2 * math.sqrt(count))
    return f"IVF{lists},SQ8", round(math.sqrt(lists) / 2)


def build_index(vectors: Floats, seed: int = 0) -> Bytes:
    """Index (N, D) vectors. `Index` searches the result, in memory or mapped from a file."""
    description, probes = choose_index(len(vectors))
    index: Any = faiss.index_factory(vectors.shape[1], description)
    if probes:
        index.nprobe = probes
        index.cp.seed = seed
        index.cp.max_points_per_centroid = _POINTS_TO_TRAIN_A_LIST
        index.train(vectors)
    index.add(vectors)
    return index_bytes(index)


def index_bytes(index: Any) -> Bytes:
    stored = io.BytesIO()  # faiss.serialize_index would hold two more copies on the way
    faiss.write_index(index, faiss.PyCallbackIOWriter(stored.write))  # type: ignore[attr-defined]
    return np.frombuffer(stored.getbuffer(), np.uint8)


class Index:
    """A view of an index's bytes. The vectors are not copied, so a mapped index stays on disk."""

    def __init__(self, stored: Bytes) -> None:
        self._stored = stored  # FAISS points into it
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(stored), stored.size)  # type: ignore[attr-defined]
        self.faiss: Any = faiss.read_index(reader, faiss.IO_FLAG_MMAP_IFC)

    def search(self, queries: Floats, count: int = 1) -> tuple[Floats, Rows]:
        """Plain (not squared) distances and rows, (Q, count); inf and -1 where none is found."""
        return plain_distances(*self.faiss.search(queries, count))


def plain_distances(squared: Floats, rows: Rows) -> tuple[Floats, Rows]:
    distances = np.sqrt(np.maximum(squared, 0))
    distances[rows < 0] = np.inf
    return distances, rows


def measure_recall(index: Index, vectors: Floats, queries: Floats | None = None) -> float:
    """The share of queries for which the index finds the neighbour that exact search finds.

    Without queries, a sample of the vectors is used, each looking for its nearest other vector.
    """
    skip = int(queries is None and len(vectors) > 1)
    queries = sample_rows(vectors if queries is None else queries, _RECALL_QUERIES)
    exact = faiss.knn(queries, vectors, 1 + skip)[1][:, skip]
    found = index.search(queries, 1 + skip)[1]
    # By distance and not by row, because equal vectors are equally right.
    reached = np.sort(np.linalg.norm(vectors[found] - queries[:, None], axis=2))[:, skip]
    best = np.linalg.norm(vectors[exact] - queries, axis=1)
    return float(np.mean((found[:, skip] >= 0) & (reached <= best + 1e-4)))


def sample_rows(array: NDArray[Any], count: int) -> NDArray[Any]:
    """At most `count` rows, evenly spread."""
    if len(array) <= count:
        return array
    return array[np.linspace(0, len(array) - 1, count).astype(np.intp)]
