"""The pages of a TIFF. OpenCV reads those in deep colour, which Pillow has no mode for."""

from collections.abc import Callable
from functools import cache, partial
from typing import IO

from PIL import TiffImagePlugin as tiff

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.deep_colour import leaves_top_bit_unused, read_samples
from glyphparts.inputs.limits import MAX_PAGES
from glyphparts.inputs.pixels import MAX_CHANNELS, check_size, pixels_from_array, pixels_from_image

_SUBFILE_TYPE = 254
_REDUCED_OR_MASK = 0b101
_BIG_TIFF = b"+"
_UNCOMPRESSED = 1
_SEPARATE_PLANES = 2


def tiff_pages(file: IO[bytes]) -> list[Callable[[], Pixels]]:
    """A reader for each page. Thumbnails and masks are not pages."""
    directories = list(enumerate(_directories(file)))
    if not directories:
        raise ImageError("the file is truncated")
    pages = [each for each in directories if not each[1].get(_SUBFILE_TYPE, 0) & _REDUCED_OR_MASK]
    opened = cache(partial(_open, file))  # once, or each page would walk all those before it
    return [partial(_read_page, file, opened, *page) for page in pages or directories[:1]]


def _open(file: IO[bytes]) -> tiff.TiffImageFile:
    file.seek(0)
    return tiff.TiffImageFile(file)


def _directories(file: IO[bytes]) -> list[tiff.ImageFileDirectory_v2]:
    file.seek(0)
    header = file.read(16)
    header = header if _BIG_TIFF in header[2:4] else header[:8]
    directories: dict[int, tiff.ImageFileDirectory_v2] = {}
    offset = tiff.ImageFileDirectory_v2(header).next
    while offset and offset not in directories:
        if len(directories) == MAX_PAGES:
            raise ImageError(f"the file is over the limit of {MAX_PAGES} pages")
        tags = directories[offset] = tiff.ImageFileDirectory_v2(header)
        tags.next = 0  # stays so when the directory is cut short
        file.seek(offset)
        tags.load(file)
        offset = tags.next
    return list(directories.values())


def _read_page(
    file: IO[bytes],
    opened: Callable[[], tiff.TiffImageFile],
    index: int,
    tags: tiff.ImageFileDirectory_v2,
) -> Pixels:
    if tiff.IMAGEWIDTH not in tags or tiff.IMAGELENGTH not in tags:
        raise ImageError("the file is truncated")
    check_size(tags[tiff.IMAGEWIDTH], tags[tiff.IMAGELENGTH])
    channels = tags.get(tiff.SAMPLESPERPIXEL, 1)
    if channels > MAX_CHANNELS + 1:  # CMYK with alpha has five
        raise ImageError(f"a TIFF of {channels} channels is neither grey nor colour")
    bits = tags.get(tiff.BITSPERSAMPLE, (1,))[0]
    deep_colour = bits > 8 and channels > 1
    in_planes = deep_colour and tags.get(tiff.PLANAR_CONFIGURATION) == _SEPARATE_PLANES
    try:
        image = opened()
        image.seek(index)
    except SyntaxError:  # Pillow's word for a layout that it has no mode for
        pass
    else:
        scrambled = in_planes and tags.get(tiff.COMPRESSION, _UNCOMPRESSED) == _UNCOMPRESSED
        if not scrambled and not (deep_colour and leaves_top_bit_unused(image)):
            return pixels_from_image(image)
    if in_planes:  # OpenCV would scramble them
        raise ImageError(f"a TIFF of {bits}-bit samples in separate planes is not supported")
    return pixels_from_array(read_samples(file, index))
