"""How large each taught glyph is, and where it sits in a line."""

import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import CharacterClass
from glyphparts.spotting.templates import Templates

Reals = NDArray[np.float64]
Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]

_UNKNOWN_SPREAD = 0.25  # of a labelled image, which has no metrics


@dataclass(frozen=True, slots=True, eq=False)
class Metrics:
    """A row for each template, then one for each class, which holds its templates' median.

    Lengths are in bodies. A body is the height of the model's tall characters, because the em
    of a pixel font or an icon font can be any multiple of its ink.
    """

    first_class_row: int
    size: Reals  # (R, 2) the ink's width and height
    centre: Reals  # (R, 2) the ink's, from the middle of the advance on the mid-line; y runs down
    advance: Reals  # (R,)
    space: Reals  # (R,)
    spread: Reals  # (R, 3) how width, height and centre's y vary between the taught faces
    is_mark: Flags  # (R,) too small or too thin to tell the size or the angle of its line
    one_face: bool


def measure_templates(templates: Templates, classes: tuple[CharacterClass, ...]) -> Metrics:
    table = _template_table(templates)
    medians = np.tile([0.8, 1, 0, 0, 1, 0.5], (len(classes), 1))
    spread = np.zeros((len(classes), 3))
    counts = np.bincount(templates.classes, minlength=len(classes))
    medians[templates.classes] = table
    for index in np.flatnonzero(counts > 1):
        rows = table[templates.classes == index]
        medians[index] = np.median(rows, axis=0)
        spread[index] = 1.2 * np.abs(rows - medians[index]).mean(axis=0)[[0, 1, 3]]
    unknown = templates.metrics[:, 0] == 0
    spread[templates.classes[unknown]] = _UNKNOWN_SPREAD
    is_sign = np.array([unicodedata.category(each.label[0])[0] in "PS" for each in classes])
    is_mark = (medians[:, :2].max(axis=1) < 0.5) | (is_sign & (medians[:, 1] < 0.8))
    rows = np.concatenate([table, medians])
    return Metrics(
        first_class_row=len(table),
        size=rows[:, :2],
        centre=rows[:, 2:4],
        advance=rows[:, 4],
        space=np.maximum(rows[:, 5], 0.2),
        spread=np.concatenate([np.outer(unknown, [_UNKNOWN_SPREAD] * 3), spread]),
        is_mark=np.concatenate([is_mark[templates.classes], is_mark]),
        one_face=bool(counts.max() == 1 and not unknown.any()),
    )


def _template_table(templates: Templates) -> Reals:
    """(T, 6) width, height, the centre's x and y, advance and space."""
    em, left, top, advance, space = templates.metrics.astype(float).T
    shapes = templates.shapes[:, ::-1]
    known = em > 0
    width, height = (shapes / np.where(known, em, shapes.max(axis=1))[:, None]).T
    table = np.column_stack(
        [width, height, left + (width - advance) / 2, height / 2 - top, advance, space]
    )
    if known.any():
        body = np.percentile(height[known], 70)
        tall = known & (np.abs(height / body - 1) < 0.1)
        table[:, 3] -= np.median(table[tall if tall.any() else known, 3])
        table[known] /= body
    table[~known, 2:4] = 0
    table[~known, 4] = width[~known] + 0.2
    table[~known, 5] = 0.8
    return table
