"""The table that the chain's steps hand on: each row is one template in one pose."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.spotting.sampling import Records
from glyphparts.words.templates import Templates

Guesses = Records
Rows = NDArray[np.intp]

GUESS = np.dtype(
    [
        ("candidate", np.int64),  # rows that share it are rival readings of the same ink
        ("template", np.int32),
        ("class_index", np.int32),
        ("styles", np.int32),  # how many templates that class has
        ("shape", np.int32, 2),  # the template's height and width
        ("start", np.int64),  # and where its pixels begin
        ("intricacy", np.float32),  # its outline over its size: 2 for a bar, 6 for a ring
        ("em", np.float32),  # in its pixels
        ("pose", np.float32, (2, 3)),  # from the template's pixels to the image's
        # The ink, as in `pieces.PIECE`, and the scale of the level that it was found on.
        ("colour", np.float32, 3),
        ("contrast", np.float32),
        ("sharpness", np.float32),
        ("blur", np.float32),
        ("scale", np.float32),
        ("hollow", np.bool_),  # an outlined letter's inside, which has the colour of the paper
        ("seed", np.float32, 2),  # a point of it, in the image
        ("mottled", np.bool_),  # its paper varies, and is taken away before the ink is compared
        ("spanned", np.bool_),  # the box was drawn around ink, not inferred from a part of it
        # What the steps find out.
        ("likeness", np.float32),  # the search's score, if the search proposed it
        ("agreement", np.float32),  # of the fitted template with the image, at most 1
        ("reached", np.float32),  # the share of its ink that is found, on its emptiest side
        ("judged", np.float32),  # the recogniser's probability of this class
        ("character", np.float32),  # and of any character at all
        ("support", np.float32),  # from neighbours in a line, 0 to 1
        ("size_match", np.float32),  # of its em with theirs, 0 to 1; 1 without neighbours
        ("chance", np.float32),  # the part of its agreement that theirs shows to be chance
        ("prior", np.float32),  # log odds, from the image as a whole
        ("fitness", np.float32),  # ranks the readings of one candidate
        ("score", np.float32),  # the log odds of this reading
    ],
    align=True,
)

_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


def guesses_about(ink: Records, scale: Floats | int) -> Guesses:
    """One blank guess for each group, or each other guess. Its template is a unit square."""
    guesses = np.zeros(len(ink), GUESS)
    for name in ("candidate", "colour", "contrast", "sharpness", "blur"):
        guesses[name] = ink[name]
    guesses["scale"], guesses["shape"] = scale, 1
    return guesses


def joined(tables: Iterable[Guesses]) -> Guesses:
    raw = np.dtype((np.void, GUESS.itemsize))  # much quicker than field by field
    return np.concatenate([np.zeros(0, raw), *(each.view(raw) for each in tables)]).view(GUESS)


def set_templates(guesses: Guesses, rows: Indices, templates: Templates) -> None:
    guesses["template"], guesses["class_index"] = rows, templates.classes[rows]
    guesses["em"] = templates.ems[rows]
    guesses["styles"] = np.bincount(templates.classes)[guesses["class_index"]]
    guesses["shape"], guesses["start"] = templates.shapes[rows], templates.starts[rows]


def set_quads(guesses: Guesses, quads: Floats) -> None:
    """Pose each template so that it fills a parallelogram."""
    pose, shape = guesses["pose"], guesses["shape"]
    pose[:, :, 0] = (quads[:, 1] - quads[:, 0]) / shape[:, 1:]
    pose[:, :, 1] = (quads[:, 3] - quads[:, 0]) / shape[:, :1]
    pose[:, :, 2] = quads[:, 0]


def sides_of(guesses: Guesses) -> Floats:
    """(N, 2, 2) each box's top side, then its left side, as vectors."""
    return np.asarray(
        guesses["pose"][:, :, :2].swapaxes(1, 2) * guesses["shape"][:, ::-1, None], np.float32
    )


def quads_of(guesses: Guesses) -> Floats:
    return np.asarray(_CORNERS @ sides_of(guesses) + guesses["pose"][:, None, :, 2])


def middles_of(guesses: Guesses) -> Floats:
    return np.asarray(sides_of(guesses).sum(axis=1) / 2 + guesses["pose"][:, :, 2])


def sizes_of(guesses: Guesses) -> Floats:
    return np.asarray(np.linalg.norm(sides_of(guesses), axis=2).max(axis=1))


def axes_of(guesses: Guesses) -> Floats:
    """(N, 2, 2) the sides at unit length."""
    sides = sides_of(guesses)
    return np.asarray(sides / np.maximum(np.linalg.norm(sides, axis=2, keepdims=True), 1e-6))


def ems_of(guesses: Guesses) -> Floats:
    """(N, 2) the width and height of an em, in the image."""
    return np.asarray(np.linalg.norm(guesses["pose"][:, :, :2], axis=1) * guesses["em"][:, None])


def turns_of(guesses: Guesses) -> Floats:
    """Radians clockwise from upright."""
    (a, c), (b, d) = axes_of(guesses).transpose(1, 2, 0)
    return np.asarray(np.arctan2(c - b, a + d))


def stretches_of(guesses: Guesses) -> Floats:
    """The logarithm of the ratio by which each pose scales its two principal axes."""
    (a, b), (c, d) = guesses["pose"][:, :, :2].transpose(1, 2, 0)
    similar, sheared = np.hypot(a + d, c - b), np.hypot(a - d, c + b)
    return np.asarray(np.log((similar + sheared + 1e-6) / np.maximum(similar - sheared, 1e-6)))


def turn_between(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.abs((one - other + np.pi) % (2 * np.pi) - np.pi))


def same_colour(one: Records, other: Records) -> NDArray[np.bool_]:
    distances = np.linalg.norm(one["colour"] - other["colour"], axis=1)
    return np.asarray(distances < 0.4 * np.maximum(one["contrast"], other["contrast"]))


def best_of_each(guesses: Guesses, scores: Floats) -> Rows:
    """The row of each candidate's highest score."""
    order = np.lexsort((-scores, guesses["candidate"]))
    return order[np.unique(guesses["candidate"][order], return_index=True)[1]]


def near_pairs(points: np.ndarray, radii: np.ndarray, others: np.ndarray) -> tuple[Rows, Rows]:
    """Every (i, j) for which `others[j]` is within `radii[i]` of `points[i]`."""
    # Others are sorted along horizontal bands, so that the work grows only with the answer.
    height = max(float(np.median(radii)), 1.0) if len(radii) else 1.0
    length = 4.0 * (
        np.abs(others).max(initial=1) + np.abs(points).max(initial=1) + radii.max(initial=1)
    )
    keys = (others[:, 1] // height).astype(np.float64) * length + others[:, 0]
    order = np.argsort(keys)
    first, last = ((points[:, 1] + sign * radii) // height for sign in (-1, 1))
    point, band = _ranges(first.astype(np.intp), last.astype(np.intp) + 1)
    middle = band * np.float64(length) + points[point, 0]
    starts, stops = np.searchsorted(keys[order], [middle - radii[point], middle + radii[point]])
    span, at = _ranges(starts, stops)
    one, other = point[span], order[at]
    near = np.hypot(*(points[one] - others[other]).T) <= radii[one]
    return one[near], other[near]


def same_candidate(guesses: Guesses, others: Guesses) -> tuple[Rows, Rows]:
    """Every (i, j) for which `guesses[i]` and `others[j]` are about one candidate."""
    order, wanted = np.argsort(others["candidate"]), guesses["candidate"]
    one, at = _ranges(*np.searchsorted(others["candidate"][order], [wanted, wanted + 1]))
    return one, order[at]


def unlisted(rows: Rows, count: int) -> NDArray[np.bool_]:
    return np.asarray(np.bincount(rows, minlength=count) == 0)


def _ranges(starts: Rows, stops: Rows) -> tuple[Rows, Rows]:
    """Each value of each range, after the number of its range."""
    counts = stops - starts
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + (stops - np.cumsum(counts))[which]
