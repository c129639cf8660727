"""Fit a template to the image, and measure how well the two then agree.

The fit is affine inverse compositional alignment (Baker and Matthews, "Lucas-Kanade 20 Years
On"), on a map of how near each pixel is to the ink's colour.
"""

import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.spotting.evidence import has_many_styles
from glyphparts.spotting.guesses import Guesses, sizes_of
from glyphparts.spotting.pyramid import Pyramid, read_only
from glyphparts.spotting.sampling import (
    BORDER,
    Records,
    framed,
    ink_under,
    inlined,
    kernel,
    resample,
    smooth,
)
from glyphparts.words.templates import Templates

_CELLS = 33  # along the template's longest side; fewer when the image has fewer pixels
_MARGIN = 4  # cells of paper around it
_SMALL = 30  # pixels
_ROUNDS = 8
_HOPELESS = 0.25  # a correlation, for each of the first two rounds


def fit(guesses: Guesses, pyramid: Pyramid, templates: Templates) -> None:
    """Refine each guess's pose in place, and fill in `agreement`, `reached` and `intricacy`."""
    proposed = guesses.copy()
    _fit(guesses, pyramid, templates)
    agreement, likeness, large = guesses["agreement"], guesses["likeness"], sizes_of(guesses) > 24
    # A near miss may lie on paper of more than one colour.
    near = (agreement > 0.6) & (agreement < 0.94) & (likeness > 0.7) & ~has_many_styles(guesses)
    # A clear shape that the image then belies may be the inside of an outlined letter.
    hollow = (likeness > 0.85) & (agreement < 0.45) & (guesses["intricacy"] > 3.5)
    # A small, blurred character is mostly paper, so every blotch of that counts against it.
    mottled = (agreement < 0.9) & (likeness > 0.6) & (guesses["blur"] > 1) & (guesses["scale"] == 1)
    mottled &= (sizes_of(proposed) < _SMALL) & ~hollow & ~has_many_styles(guesses)
    rows = np.flatnonzero((near | hollow) & large | mottled)
    again, hollow, mottled = proposed[rows], hollow[rows], mottled[rows]
    again["mottled"] = mottled
    again["hollow"] |= hollow
    again["contrast"] *= np.select([hollow, mottled, again["contrast"] > 75], [1, 2, 0.5], 1.7)
    _fit(again, pyramid, templates)
    better = again["agreement"] > np.where(hollow, 0.8, agreement[rows] + 0.02)
    guesses[rows[better]] = again[better]


def _fit(guesses: Guesses, pyramid: Pyramid, templates: Templates) -> None:
    for rows, image, scale in pyramid.split(sizes_of(guesses), _CELLS * 0.85):
        some = guesses[rows]
        some["pose"] /= scale
        some["seed"] /= scale
        some["blur"] *= np.minimum(some["scale"] / scale, 1)
        _fit_all(some, image, read_only(templates.pixels))
        guesses["pose"][rows] = some["pose"] * scale
        guesses["intricacy"][rows] = some["intricacy"]
        guesses["agreement"][rows], guesses["reached"][rows] = some["agreement"], some["reached"]


@kernel
def _dot(one: Floats, other: Floats) -> float:
    total = np.float32(0)
    for at in range(len(one)):
        total += one[at] * other[at]
    return float(total)


@kernel
def _derive(cells: Floats, columns: int, planes: Floats) -> None:
    """Fill planes with the two gradients and the centred values, all 0 on the rim."""
    rows = len(cells) // columns
    mean = np.float32(0)
    for row in range(2, rows - 2):
        here = cells[row * columns + 2 :]
        for x in range(columns - 4):
            mean += here[x]
    mean /= np.float32((rows - 4) * (columns - 4))
    for row in range(2, rows - 2):
        start = row * columns + 2
        here, above, below = cells[start - 1 :], cells[start - columns :], cells[start + columns :]
        across, down, centred = planes[0, start:], planes[1, start:], planes[2, start:]
        for x in range(columns - 4):
            across[x] = np.float32(0.5) * (here[x + 2] - here[x])
            down[x] = np.float32(0.5) * (below[x] - above[x])
            centred[x] = here[x + 1] - mean


@kernel
def _linearise(planes: Floats, columns: int, inverse: Floats) -> None:
    """Add planes 3 to 6, so that six are the template's derivatives by the warp's terms."""
    rows = planes.shape[1] // columns
    for row in range(rows):
        for column in range(columns):
            at, u, v = row * columns + column, column + 0.5 - columns / 2, row + 0.5 - rows / 2
            planes[3, at], planes[4, at] = planes[0, at] * u, planes[0, at] * v
            planes[5, at], planes[6, at] = planes[1, at] * u, planes[1, at] * v
    for one in range(7):
        for other in range(one + 1):
            product = _dot(planes[one], planes[other]) if one != 2 and other != 2 else 0.0
            inverse[one, other] = inverse[other, one] = product
    # Damping, because a bar or a ring does not fix all six terms.
    damping = 0.01 * (inverse[0, 0] + inverse[1, 1]) + 1e-3
    for one in range(7):
        inverse[one, one] += damping * (1 if one < 3 else rows * columns / 12)
    for pivot in range(7):  # Gauss-Jordan elimination, in place
        factor = 1 / inverse[pivot, pivot]
        inverse[pivot, pivot] = 1
        for other in range(7):
            inverse[pivot, other] *= factor
        for one in range(7):
            if one != pivot:
                factor, inverse[one, pivot] = inverse[one, pivot], 0
                for other in range(7):
                    inverse[one, other] -= factor * inverse[pivot, other]


@kernel
def _step(planes: Floats, inverse: Floats, seen: Floats, gain: float, warp: Floats) -> float:
    """Move the warp one Gauss-Newton step, and say roughly how many cells that was."""
    step = np.zeros(7, np.float32)
    for one in range(7):
        slope = _dot(planes[one], seen) / gain - _dot(planes[one], planes[2])
        for other in range(7):
            step[other] += 1.3 * inverse[other, one] * slope  # blur makes a plain step too short
    for row in range(2):
        a, b = warp[row, 0], warp[row, 1]
        warp[row, 0] -= a * step[3] + b * step[5]
        warp[row, 1] -= a * step[4] + b * step[6]
        warp[row, 2] -= a * step[0] + b * step[1]
    turned = abs(step[3]) + abs(step[4]) + abs(step[5]) + abs(step[6])
    return float(abs(step[0]) + abs(step[1]) + 8 * turned)


@inlined
def _align(ink: Floats, model: Floats, warp: Floats, grid: Floats) -> tuple[float, float]:
    """Returns the mean correlation of the values and the gradients, and the model's outline."""
    columns = model.shape[1]
    planes, seen = np.zeros((7, model.size), np.float32), np.zeros((3, model.size), np.float32)
    inverse = np.zeros((7, 7), np.float32)
    _derive(model.reshape(-1), columns, planes)
    _linearise(planes, columns, inverse)
    energy = _dot(planes[2], planes[2]) + 1e-6
    moved = values = 1.0
    for attempt in range(_ROUNDS + 1):
        resample(ink, warp, grid)
        smooth(grid, 0.22)
        _derive(grid.reshape(-1), columns, seen)
        gain = ((_dot(seen[2], seen[2]) + 1e-6) / energy) ** 0.5
        values = _dot(seen[2], planes[2]) / (gain * energy)
        if attempt == _ROUNDS or moved < 0.3 or values < _HOPELESS * min(attempt, 2):
            break
        moved = _step(planes, inverse, seen[2], gain, warp)
    own = _dot(planes[0], planes[0]) + _dot(planes[1], planes[1])
    found = _dot(seen[0], seen[0]) + _dot(seen[1], seen[1])
    edges = (_dot(planes[0], seen[0]) + _dot(planes[1], seen[1])) / (own * found + 1e-9) ** 0.5
    outline = np.float32(0)
    for at in range(model.size):
        outline += np.sqrt(planes[0, at] * planes[0, at] + planes[1, at] * planes[1, at])
    return float((values + edges) / 2), float(outline)


@kernel
def _reached(model: Floats, seen: Floats) -> float:
    """Near 0 when the ink stops short of one side of the box, as は does in the box of ば."""
    rows, columns = model.shape
    expected = _dot(model.reshape(-1), model.reshape(-1)) + 1e-6
    gain = _dot(model.reshape(-1), seen.reshape(-1)) / expected + 1e-6
    band, least = _MARGIN + 3, 1.0
    for top, bottom, left, right in (
        (2, band, 2, columns - 2),
        (rows - band, rows - 2, 2, columns - 2),
        (2, rows - 2, 2, band),
        (2, rows - 2, columns - band, columns - 2),
    ):
        found = wanted = 1e-6
        for y in range(top, bottom):
            for x in range(left, right):
                found, wanted = found + model[y, x] * seen[y, x], wanted + model[y, x] ** 2
        least = min(least, found / wanted / gain)
    return least


@kernel
def _intricacy(ink: Pixels) -> float:
    height, width = ink.shape
    cells, change = ink.reshape(-1), np.int32(0)
    for step in (1, width):
        after = cells[step:]
        for at in range(len(after)):
            change += abs(np.int32(after[at]) - np.int32(cells[at]))
    for x in range(width):
        change += np.int32(ink[0, x]) + np.int32(ink[height - 1, x])
    for y in range(height):  # the rows were read as one, so ink at both ends of a row was missed
        change += 2 * np.int32(min(ink[y, 0], ink[y - 1, width - 1]))
    return float(change / 255 / max(height, width))


@inlined
def _model_of(ink: Pixels, cell: float, blur: float) -> Floats:
    """A template on a grid whose cells are `cell` of its pixels, with a variance of `blur`."""
    height, width = ink.shape
    picture = framed(ink)
    if cell > 1.5:
        smooth(picture, 0.33)
    rows, columns = int(height / cell) + 2 * _MARGIN + 1, int(width / cell) + 2 * _MARGIN + 1
    model, warp = np.zeros((rows, columns), np.float32), np.zeros((2, 3), np.float32)
    warp[0, 0], warp[1, 1], warp[0, 2], warp[1, 2] = (
        cell,
        cell,
        width / 2 + BORDER,
        height / 2 + BORDER,
    )
    resample(picture, warp, model)
    passes = int(blur / 0.6) + 1
    for _ in range(passes):
        smooth(model, blur / passes / 2)
    return model


@kernel
def _fit_all(guesses: Records, image: Pixels, pixels: Pixels) -> None:
    warp = np.zeros((2, 3), np.float32)
    for index in range(len(guesses)):
        guess = guesses[index]
        pose, height, width = guess.pose, guess.shape[0], guess.shape[1]
        scale = abs(pose[0, 0] * pose[1, 1] - pose[0, 1] * pose[1, 0]) ** 0.5 + 1e-3
        template = pixels[guess.start : guess.start + height * width].reshape(height, width)
        side, intricacy = max(height, width), _intricacy(template)
        cells = min(_CELLS, side, max(12 + 3 * intricacy, 26), max(1.3 * scale * side, 16))
        cell = side / cells
        blur = 0.44 + min((0.09 + 0.58 * guess.blur**2) / (cell * scale) ** 2, 3.0)
        model = _model_of(template, cell, blur)
        for row in range(2):
            pose[row, 2] += (pose[row, 0] * width + pose[row, 1] * height) / 2
            for column in range(3):
                warp[row, column] = pose[row, column] * (cell if column < 2 else 1)
        ink = ink_under(image, guess, warp, *model.shape)
        origin = (pose[0, 2] - warp[0, 2], pose[1, 2] - warp[1, 2])
        seen = np.zeros(model.shape, np.float32)
        guess.agreement, outline = _align(ink, model, warp, seen)
        guess.reached = _reached(model, seen)
        guess.intricacy = min(intricacy, 2.2 * outline / cells)  # detail that is too fine to see
        for row in range(2):
            pose[row, 0], pose[row, 1] = warp[row, 0] / cell, warp[row, 1] / cell
            middle = origin[row] + warp[row, 2]
            pose[row, 2] = middle - (pose[row, 0] * width + pose[row, 1] * height) / 2
