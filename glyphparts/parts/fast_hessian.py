"""SURF's detector (Bay, Ess, Tuytelaars and Van Gool, 2008, section 3)."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Pixels
from glyphparts.runtime.kernels import kernel

# (H + 1, W + 1). Sums over a large image wrap around, and the differences are right all the same.
Integral = NDArray[np.int32]

_LAYERS = 4  # filter sizes in an octave
_CROSS_WEIGHT = 0.9  # equation 3: makes up for the box filters' departure from Gaussians
_SCALE_PER_SIDE = 1.2 / 9  # the 9 x 9 filters stand for a Gaussian of sigma 1.2


@kernel()
def integrate(image: Pixels) -> Integral:
    height, width = image.shape
    integral = np.zeros((height + 1, width + 1), np.int32)
    for y in range(height):
        source, above, row = image[y], integral[y, 1:], integral[y + 1, 1:]
        total = 0
        for x in range(width):
            total += source[x]
            row[x] = above[x] + total
    return integral


@kernel()
def hessian_responses(integral: Integral, lobe: int, step: int, out: Floats) -> None:
    """The determinant at every `step`th pixel where filters of side 3 * lobe fit the image."""
    height, width = integral.shape[0] - 1, integral.shape[1] - 1
    reach = 3 * lobe // 2
    first = -(-reach // step)
    norm = np.float32(1 / (255 * (3 * lobe) ** 2))
    # The filters are separable, and their vertical halves vectorise along a row.
    xx, yy, xy = np.empty((3, width + 1), np.int32)
    for y in range(first * step, height - reach, step):
        top, bottom = y - reach, y + reach + 1
        for x in range(width + 1):
            xx[x] = integral[y + lobe, x] - integral[y - lobe + 1, x]
        for x in range(width + 1):
            middle = integral[bottom - lobe, x] - integral[top + lobe, x]
            yy[x] = integral[bottom, x] - integral[top, x] - 3 * middle
        for x in range(width + 1):
            below = integral[y + lobe + 1, x] - integral[y + 1, x]
            xy[x] = below - integral[y, x] + integral[y - lobe, x]
        row = out[y // step]
        for column in range(first, (width - 1 - reach) // step + 1):
            x = column * step
            left, right = x - reach, x + reach + 1
            dxx = np.int32(xx[right] - xx[left] - 3 * (xx[right - lobe] - xx[left + lobe])) * norm
            dyy = np.int32(yy[x + lobe] - yy[x - lobe + 1]) * norm
            dxy = np.int32(xy[x + lobe + 1] - xy[x + 1] - xy[x] + xy[x - lobe]) * norm
            row[column] = dxx * dyy - (_CROSS_WEIGHT * dxy) ** 2


@kernel()
def _is_peak(cube: Floats) -> bool:
    """Whether the centre of a 3 x 3 x 3 cube is its maximum. Of equal values the first wins."""
    for i in range(27):
        other = cube[i // 9, i // 3 % 3, i % 3]
        if other > cube[1, 1, 1] or (other == cube[1, 1, 1] and i < 13):
            return False
    return True


@kernel(error_model="numpy")
def _peak_offset(cube: Floats) -> tuple[float, float, float]:
    """The (x, y, layer) of the fitted quadratic's top; not finite where the fit is singular."""
    twice = 2.0 * cube[1, 1, 1]
    gx = (cube[1, 1, 2] - cube[1, 1, 0]) / 2
    gy = (cube[1, 2, 1] - cube[1, 0, 1]) / 2
    gs = (cube[2, 1, 1] - cube[0, 1, 1]) / 2
    xx = cube[1, 1, 2] - twice + cube[1, 1, 0]
    yy = cube[1, 2, 1] - twice + cube[1, 0, 1]
    ss = cube[2, 1, 1] - twice + cube[0, 1, 1]
    xy = (cube[1, 2, 2] - cube[1, 2, 0] - cube[1, 0, 2] + cube[1, 0, 0]) / 4
    xs = (cube[2, 1, 2] - cube[2, 1, 0] - cube[0, 1, 2] + cube[0, 1, 0]) / 4
    ys = (cube[2, 2, 1] - cube[2, 0, 1] - cube[0, 2, 1] + cube[0, 0, 1]) / 4
    # Cofactors, because numba's np.linalg would load SciPy.
    a, b, c = yy * ss - ys * ys, xs * ys - xy * ss, xy * ys - xs * yy
    d, e, f = xx * ss - xs * xs, xy * xs - xx * ys, xx * yy - xy * xy
    factor = -1 / (xx * a + xy * b + xs * c)
    return (
        factor * (a * gx + b * gy + c * gs),
        factor * (b * gx + d * gy + e * gs),
        factor * (c * gx + e * gy + f * gs),
    )


@kernel()
def detect_blobs(integral: Integral, threshold: float, octaves: int, first_step: int) -> Floats:
    """Rows of (x, y, scale, response): the interpolated maxima over position and scale."""
    height, width = integral.shape[0] - 1, integral.shape[1] - 1
    blobs = []
    for octave in range(octaves):
        step, growth = first_step << octave, 2 << octave
        responses = np.zeros((_LAYERS, height // step + 1, width // step + 1), np.float32)
        for layer in range(_LAYERS):
            hessian_responses(integral, growth * (layer + 1) + 1, step, responses[layer])
        for layer in range(1, _LAYERS - 1):
            lobe = growth * (layer + 1) + 1
            margin = 3 * (lobe + growth) // 2 // step + 2  # the next layer must fit all around
            for y in range(margin, (height - 1) // step + 1 - margin):
                row = responses[layer, y]
                for x in range(margin, (width - 1) // step + 1 - margin):
                    if row[x] <= threshold or row[x] < row[x - 1] or row[x] < row[x + 1]:
                        continue
                    cube = responses[layer - 1 : layer + 2, y - 1 : y + 2, x - 1 : x + 2]
                    if _is_peak(cube):
                        dx, dy, ds = _peak_offset(cube)
                        if not (abs(dx) <= 1 and abs(dy) <= 1 and abs(ds) <= 1):
                            dx = dy = ds = 0.0  # a ridge has no top, and plain letters have many
                        scale = 3 * (lobe + ds * growth) * _SCALE_PER_SIDE
                        blobs.append(((x + dx) * step, (y + dy) * step, scale, float(row[x])))
    found = np.empty((len(blobs), 4), np.float32)
    for i, blob in enumerate(blobs):
        found[i, 0], found[i, 1], found[i, 2], found[i, 3] = blob
    return found
