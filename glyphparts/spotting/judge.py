"""Ask the crop recogniser what each straightened patch is, and whether it is a character."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from glyphparts.classification.words import Recogniser, Verdict
from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.parts.cells import CELL_SHAPE, Cells, describe_patch
from glyphparts.parts.normalise import PATCH, window_around
from glyphparts.spotting.guesses import (
    Guesses,
    Rows,
    guesses_about,
    quads_of,
    same_candidate,
    set_quads,
    set_templates,
    sides_of,
    sizes_of,
    turn_between,
    turns_of,
)
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.sampling import Records, ink_under, kernel, resample, smooth
from glyphparts.words.templates import THUMBNAIL, Templates, look_of

_SAME_TURN = 0.45  # radians; the recogniser minds little less
_ANSWERS = 3
_LEAST_PROBABILITY = 0.1


class Judge:
    def __init__(self, recogniser: Recogniser, templates: Templates) -> None:
        self._recogniser, self._templates = recogniser, templates
        self._looks = cache(self._looks_of_class)

    def __call__(self, guesses: Guesses, views: Guesses, pyramid: Pyramid) -> Guesses:
        """Score `guesses` in place by the views of their candidates, and return new guesses.

        These are the recogniser's other answers, each with a template that is yet to be fitted.
        """
        cells = np.empty((len(views), *CELL_SHAPE), np.uint8)
        thumbnails = np.empty((len(views), THUMBNAIL, THUMBNAIL), np.float32)
        for rows, image, scale in pyramid.split(sizes_of(views), 26):
            some, some_cells, some_thumbnails = views[rows], cells[rows], thumbnails[rows]
            some["pose"] /= scale
            some["seed"] /= scale
            _describe(some, image, some_cells, some_thumbnails)
            cells[rows], thumbnails[rows] = some_cells, some_thumbnails
        verdict = self._recogniser.judge_cells(cells)
        guessed = _score(guesses, views, verdict)
        view, rank = np.nonzero(
            ((verdict.probability > _LEAST_PROBABILITY) & ~guessed)[:, :_ANSWERS]
        )
        width, height = np.linalg.norm(sides_of(views), axis=2).T
        looks = look_of(thumbnails, height / width)[view]
        nearest = self._nearest_templates(verdict.classes[view, rank], looks)
        view, nearest = view[nearest >= 0], nearest[nearest >= 0]
        answers = guesses_about(views[view], views["scale"][view])
        set_templates(answers, nearest, self._templates)
        for name in ("hollow", "mottled", "seed", "spanned"):
            answers[name] = views[name][view]
        set_quads(answers, quads_of(views[view]))
        _score(answers, views, verdict)
        return answers

    def _looks_of_class(self, class_index: int) -> Floats:
        return self._templates.looks(self._templates.of_class(class_index))

    def _nearest_templates(self, classes: Indices, looks: Floats) -> Indices:
        rows = np.full(len(classes), -1, np.int32)
        for class_index in np.unique(classes).tolist():
            own, which = self._templates.of_class(class_index), classes == class_index
            if len(own) > 1:
                distances = ((looks[which, None] - self._looks(class_index)) ** 2).sum(axis=2)
                rows[which] = own.start + distances.argmin(axis=1)
            elif own:
                rows[which] = own.start
        return rows


def distinct_views(guesses: Guesses) -> Rows:
    """The first guess with each box of each candidate."""
    one, other = same_candidate(guesses, guesses)
    quads = quads_of(guesses)
    shifts = np.abs(quads[one] - quads[other]).max(axis=(1, 2), initial=0)
    repeats = one[(other < one) & (shifts < 0.12 * sizes_of(guesses)[one] + 1)]
    return np.setdiff1d(np.arange(len(guesses)), repeats)


def _score(guesses: Guesses, views: Guesses, verdict: Verdict) -> NDArray[np.bool_]:
    """Give each guess its best view's probabilities, and say which answers were guessed."""
    guess, view = same_candidate(guesses, views)
    alike = turn_between(turns_of(guesses)[guess], turns_of(views)[view]) < _SAME_TURN
    guess, view = guess[alike], view[alike]
    matches = verdict.classes[view] == guesses["class_index"][guess, None]
    np.maximum.at(guesses["judged"], guess, (verdict.probability[view] * matches).sum(axis=1))
    np.maximum.at(guesses["character"], guess, 1 - verdict.not_a_character[view])
    guessed = np.zeros(verdict.classes.shape, bool)
    np.logical_or.at(guessed, view, matches)
    return guessed


@kernel
def _describe(views: Records, image: Pixels, cells: Cells, thumbnails: Floats) -> None:
    patch, warp = np.empty((PATCH, PATCH), np.float32), np.empty((2, 3), np.float32)
    for index in range(len(views)):
        view = views[index]
        pose, rows, columns = view.pose, view.shape[0], view.shape[1]
        width = max(np.hypot(pose[0, 0], pose[1, 0]) * columns, 0.5)
        height = max(np.hypot(pose[0, 1], pose[1, 1]) * rows, 0.5)
        _, _, across, down = window_around((0.0, 0.0, width, height))
        box = (PATCH * width / across, PATCH * height / down)  # in the patch's pixels
        for row in range(2):
            warp[row, 0], warp[row, 1] = (
                pose[row, 0] * columns / box[0],
                pose[row, 1] * rows / box[1],
            )
            warp[row, 2] = pose[row, 2] + (pose[row, 0] * columns + pose[row, 1] * rows) / 2
        ink = ink_under(image, view, warp, *patch.shape)
        if max(across, down) > 1.3 * PATCH:
            smooth(ink, 0.15)
        resample(ink, warp, patch)
        slack = 0.5 + PATCH / max(across, down)  # neighbours are wiped, but not a blurred edge
        for y in range(PATCH):
            inside = min(max(box[1] / 2 + slack - abs(y + 0.5 - PATCH / 2), 0), 1)
            for x in range(PATCH):
                patch[y, x] *= inside * min(
                    max(box[0] / 2 + slack - abs(x + 0.5 - PATCH / 2), 0), 1
                )
        describe_patch(patch, cells[index])
        smooth(patch, 0.33)
        warp[0, 0], warp[0, 1], warp[0, 2] = box[0] / THUMBNAIL, 0, PATCH / 2
        warp[1, 0], warp[1, 1], warp[1, 2] = 0, box[1] / THUMBNAIL, PATCH / 2
        resample(patch, warp, thumbnails[index])
