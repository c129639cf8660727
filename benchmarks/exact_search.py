"""How often the papers' methods answer as they would with exact search.

The exact side shares no search code with the product: it multiplies every query part with every
reference part.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench
from benchmarks.paper import PAPER_METHODS, paper_config, paper_run
from benchmarks.table import Table
from glyphparts.classification import CROP_METHODS
from glyphparts.classification.references import SECTION, References
from glyphparts.classification.transport import cheapest_histogram, scale_histograms
from glyphparts.glyph import Floats, Pixels
from glyphparts.parts.describer import Descriptors
from glyphparts.runtime.workers import thread_map, use_workers
from glyphparts.search.index import sample_rows
from glyphparts.stages.runner import Runner
from glyphparts.stages.split import build_dataset
from glyphparts.storage.model_file import Model, read_model
from glyphparts.storage.workspace import Workspace

_QUERIES = 260
_BLOCK = 384  # rows of either side; their products then stay in the cache


def nearest_distances(queries: Descriptors, references: Descriptors) -> Floats:
    """Each query's distance to its nearest reference. Float32 holds these integers exactly."""
    left, right = queries - np.float32(128), references - np.float32(128)
    lengths = (left**2).sum(axis=1)
    # With one more column, a product is q.r - |r|^2 / 2, which is largest for the nearest r.
    left = np.insert(left, 0, 1, axis=1)
    right = np.insert(right, 0, -(right**2).sum(axis=1) / 2, axis=1)
    best = np.full(len(left), -np.inf, np.float32)
    for start in range(0, len(left), _BLOCK):
        block, out = left[start : start + _BLOCK].T.copy(), best[start : start + _BLOCK]
        for first in range(0, len(right), _BLOCK):
            np.maximum(out, (right[first : first + _BLOCK] @ block).max(axis=0), out=out)
    return np.asarray(np.sqrt(lengths - 2 * best), np.float32)


def exact_answers(references: References, queries: Sequence[Descriptors]) -> dict[str, list[int]]:
    """Each method's class for each query, from one pass over the references, a word at a time."""
    parts, classes = np.concatenate(queries), np.flatnonzero(references.taught).tolist()
    ends = np.cumsum([len(each) for each in queries[:-1]], dtype=int)

    def costs_of(class_index: int) -> list[Floats]:
        words = (references.index.read(lists)[1] for lists in references.words_of(class_index))
        return np.split(np.column_stack([nearest_distances(parts, w) for w in words]), ends)

    answers: dict[str, list[int]] = {method: [] for method in PAPER_METHODS}
    for costs in zip(*thread_map(costs_of, classes), strict=True):
        nearest = np.column_stack([each.min(axis=1) for each in costs])
        bags = [
            cheapest_histogram(
                own.astype(np.float64),
                scale_histograms(references.histograms_of(class_index), len(own)),
                np.inf,
            )[0]
            for class_index, own in zip(classes, costs, strict=True)
        ]
        votes = np.bincount(nearest.argmin(axis=1))
        winners = votes.argmax(), nearest.sum(axis=0).argmin(), np.argmin(bags)
        for method, winner in zip(PAPER_METHODS, winners, strict=True):
            answers[method].append(int(classes[winner]))
    return answers


def _agreement(model: Model, images: Sequence[Pixels]) -> Table:
    references = References(model.sections[SECTION])
    described = [(image, parts) for image in images if (parts := references.describe(image))]
    exact = exact_answers(references, [parts.descriptors for _, parts in described])
    result = Table(
        "Answers on a sample of the test images, against exhaustive search over the same 8-bit "
        "descriptors.",
        ["Method", "Queries", "Same answer", "Per cent"],
    )
    for method, title in PAPER_METHODS.items():
        reader = CROP_METHODS[method](model, references.taught)
        answers = reader.rank([image for image, _ in described], 1).classes[:, 0]
        same = int((answers == exact[method]).sum())
        result.add(title, len(answers), same, 100 * same / len(answers))
    return result


def table(bench: Bench) -> Table:
    run = paper_run(bench)
    with use_workers(None):
        test = build_dataset(Runner(Workspace.at(run.workspace)), paper_config(bench)).test
        pictures = map(test.picture, sample_rows(np.arange(len(test.queries)), _QUERIES))
        model = read_model(Path(run.summary["model"]))
        return _agreement(model, [each for each in pictures if each is not None])
