"""Any Pillow mode or array type, as the 8-bit grey or RGB pixels that a viewer would show."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.limits import MAX_PIXELS

MAX_CHANNELS = 4

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DEEP_MODES = ("I", "F")  # with I;16 and its kin
_GREY_MODES = ("1", "L", "LA", "La")
_STRIP_PIXELS = 2**17
_SAMPLE_PIXELS = 2_000_000
_UNLIKE, _LEAST_FILLED = 100, 0.15  # a fill's levels from its outline, and its share


def check_size(width: int, height: int) -> None:
    if width <= 0 or height <= 0:
        raise ImageError("the image has no pixels")
    if width * height > MAX_PIXELS:
        raise ImageError(
            f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def pixels_from_image(image: Image.Image) -> Pixels:
    """The current frame, turned as its EXIF orientation says."""
    check_size(*image.size)
    image.load()
    image = turn_upright(image, image)
    if image.mode.startswith(_DEEP_MODES):
        return _to_bytes(np.asarray(image))
    mode = "L" if image.mode in _GREY_MODES else "RGB"
    if image.has_transparency_data:
        image = _flatten(image.convert(mode + "A"))
    return _copy_pixels(image if image.mode == mode else image.convert(mode))


def turn_upright(image: Image.Image, tagged: Image.Image) -> Image.Image:
    """Turn an image as the EXIF orientation of `tagged` says."""
    turn = _UPRIGHT.get(_orientation(tagged))
    return image if turn is None else image.transpose(turn)


def _copy_pixels(image: Image.Image) -> Pixels:
    """In strips, because `np.array` of a whole photograph makes three full-sized copies."""
    width, height = image.size
    rows = max(1, _STRIP_PIXELS // width)
    if height <= rows:
        return np.array(image)
    pixels = np.empty((height, width, 3) if image.mode == "RGB" else (height, width), np.uint8)
    for top in range(0, height, rows):
        strip = image.crop((0, top, width, min(top + rows, height)))
        pixels[top : top + rows] = np.asarray(strip)
    return pixels


def pixels_from_array(array: NDArray[Any]) -> Pixels:
    """(H, W), (H, W, C) or (C, H, W), where the channels are grey or RGB, and perhaps alpha."""
    if array.dtype.kind not in "buif":
        raise ImageError(f"an array of {array.dtype} is not an image")
    if array.ndim == 3 and array.shape[2] > MAX_CHANNELS >= array.shape[0]:
        array = np.moveaxis(array, 0, 2)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2 and not (array.ndim == 3 and 0 < array.shape[2] <= MAX_CHANNELS):
        raise ImageError(f"an array of shape {array.shape} is not a grey or colour image")
    check_size(array.shape[1], array.shape[0])
    if array.ndim == 2 or array.shape[2] == 3:
        return _to_bytes(array)
    layers = np.dstack([_to_bytes(array[..., :-1]), _to_bytes(array[..., -1])])
    return pixels_from_image(Image.fromarray(layers))


def _orientation(image: Image.Image) -> Any:
    try:
        return image.getexif().get(ExifTags.Base.Orientation) if image.info else None
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 (a viewer shows the pixels despite damaged metadata)
        return None


def _to_bytes(values: NDArray[Any]) -> Pixels:
    """Scale to 0..255. The values tell their range: a 16-bit file often holds 10 or 12 bits."""
    if values.dtype == np.uint8 and (values.flat[0] > 1 or values.max() > 1):
        return np.ascontiguousarray(values)
    scaled = values.astype(np.float32, order="C")
    finite = np.isfinite(scaled)
    if not finite.any():
        return np.zeros(values.shape, np.uint8)
    low = float(scaled.min(where=finite, initial=np.inf))
    high = float(scaled.max(where=finite, initial=-np.inf))
    np.nan_to_num(scaled, copy=False, nan=low, posinf=high, neginf=low)
    if low >= 0 and high <= 1:
        low, high = 0, 1
    elif low >= 0 and high >= 32:  # lower, it is a mask of labels or an overshoot of 0..1
        low, high = 0, max(255, 2 ** int(high).bit_length() - 1)
    scale = 255 / (high - low) if high > low else 0
    scaled *= scale
    scaled -= low * scale - 0.5
    return scaled.clip(0, 255, out=scaled).astype(np.uint8)


def _flatten(image: Image.Image) -> Image.Image:
    """Lay an LA or RGBA image on a backdrop that keeps its ink visible."""
    alpha = image.getchannel("A")
    faintest, strongest = np.asarray(alpha.getextrema())
    colours = image.convert(image.mode[:-1])
    if faintest == 255 or strongest == 0:  # some screenshot tools leave the alpha channel at zero
        return colours
    backdrop = Image.new(colours.mode, image.size, _backdrop(image))
    backdrop.paste(colours, mask=alpha)
    return backdrop


def _backdrop(image: Image.Image) -> tuple[int, ...]:
    """White behind dark ink and black behind light ink, but a plate's own colour around a plate.

    Outlined text gets the colour of its outline, so that only its letters are left.
    """
    factor = math.ceil((image.width * image.height / _SAMPLE_PIXELS) ** 0.5)
    sample = np.asarray(image.reduce(factor))
    colours, alpha = sample[..., :-1], sample[..., -1]
    is_visible = alpha >= alpha.max() / 2
    visible = colours[is_visible]
    if len(visible) > 0.75 * alpha.size and visible.std(axis=0).max() > 24:
        return tuple(int(each) for each in np.median(visible, axis=0))
    inner = cv2.erode(is_visible.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    if (is_visible & ~inner).any() and inner.any():
        rim = np.median(colours[is_visible & ~inner], axis=0)
        if np.mean(np.abs(colours[inner] - rim).max(axis=1) > _UNLIKE) > _LEAST_FILLED:
            return tuple(int(each) for each in rim)
    return (0 if visible.mean() > 150 else 255,) * (len(image.mode) - 1)
