"""What the line network makes of a crop. It errs on other crops than the crop recogniser does."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.lines import network, words
from glyphparts.lines.framing import Frame
from glyphparts.lines.strip import CROP_WIDTH
from glyphparts.storage.model_file import Model
from glyphparts.words.matching import softmax

# The powers of the two opinions, and what each leaves to a class that it has ruled out
_FIRST, _SECOND = (0.65, 0.002), (0.45, 0.0001)


class SecondOpinion:
    """Several threads may use one at once."""

    def __init__(self, model: Model, allowed: NDArray[np.bool_]) -> None:
        self._network, taught = network.open_with_words(model)
        class_of = {x: i for i, each in enumerate(model.classes) for x in each.labels if allowed[i]}
        class_of[words.BLANK_LABEL] = -1
        taught = taught[np.isin(taught.labels, list(class_of))]
        owners = np.array([class_of[each] for each in taught.labels.tolist()])
        self._words = taught[np.argsort(owners, kind="stable")]
        classes, self._starts = np.unique(np.sort(owners), return_index=True)
        self._classes, self._count = classes[1:], len(allowed)

    def __call__(
        self, crops: Sequence[Pixels], classes: Indices, shares: Floats
    ) -> tuple[Indices, Floats]:
        """The crop recogniser's (N, M) answers, ranked anew. Each row keeps its sum."""
        first = np.zeros((len(crops), self._count + 1), np.float32)  # the last is for -1
        np.put_along_axis(first, classes, shares, axis=1)
        total = shares.sum(axis=1, keepdims=True)
        joint = np.ones((len(crops), len(self._classes)), np.float32)
        for own, (power, floor) in (
            (first[:, self._classes], _FIRST),
            (self._read(crops), _SECOND),
        ):
            joint *= (own / (own.sum(axis=1, keepdims=True) + 1e-30) + floor) ** power
        best = np.argsort(-joint, axis=1, kind="stable")[:, : classes.shape[1]]
        joint = np.take_along_axis(joint, best, axis=1)
        missing = (0, 0), (0, classes.shape[1] - best.shape[1])
        return (
            np.pad(self._classes[best], missing, constant_values=-1),
            np.pad(total * joint / joint.sum(axis=1, keepdims=True), missing),
        )

    def _read(self, crops: Sequence[Pixels]) -> Floats:
        parts = np.array([self._parts(each) for each in crops])
        shares = softmax(self._words.scores(parts.reshape(-1, parts.shape[2])))
        by_word = shares.reshape(*parts.shape[:2], -1).sum(axis=1)
        return np.add.reduceat(by_word, self._starts, axis=1)[:, 1:]

    def _parts(self, crop: Pixels) -> Floats:
        rows, columns = crop.shape[:2]
        ribbon = np.array([[x, rows / 2, 0, rows] for x in (0, columns)])
        frame = Frame(ribbon, CROP_WIDTH, (0, 0, columns, rows))
        parts = self._network.look(self._network.prepare(crop), frame).parts
        middle = len(parts) // 2
        return parts[middle - 1 : middle + 1] if self._network.is_centred else parts
