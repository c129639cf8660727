"""Decoding image files. The content tells the format, whatever the file is called."""

import os
import re
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from PIL import Image, PngImagePlugin, UnidentifiedImageError

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.deep_colour import leaves_top_bit_unused, read_samples
from glyphparts.inputs.limits import MAX_METADATA_BYTES, MAX_PIXELS
from glyphparts.inputs.pixels import pixels_from_array, pixels_from_image, turn_upright

SUFFIXES = {
    ".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".webp", ".bmp", ".gif",
    ".avif", ".avifs", ".heic", ".heif", ".hif", ".pbm", ".pgm", ".ppm", ".pnm", ".jp2",
}  # fmt: skip

# By Pillow's names. Its other decoders stay out of reach: one of them runs Ghostscript.
_SIGNATURES = re.compile(
    rb"(?P<PNG>\x89PNG)|(?P<JPEG>\xff\xd8\xff)|(?P<TIFF>II[*+]\0|MM\0[*+])|(?P<WEBP>RIFF....WEBP)"
    rb"|(?P<BMP>BM....\0\0\0\0|BM.{12}[\x0c(48@l|]\0)|(?P<GIF>GIF8[79]a)|(?P<AVIF>....ftypavi[fs])"
    rb"|(?P<HEIF>....ftyp(?:hei[cxms]|hev[cxms]|m[is]f1))|(?P<PPM>P[1-6]\s+[#\d])"
    rb"|(?P<JPEG2000>\0\0\0\x0cjP  )",
    re.DOTALL,
)

# The headers of PNG, PPM and JPEG 2000 files with 16 bits a sample; Pillow does not tell.
_SIXTEEN_BITS = re.compile(
    rb"\x89PNG.{20}\x10|P[36]\s.*?\s65535\s|.{4}jP  .*?ihdr.{10}\x0f", re.DOTALL
)
_HEADER_BYTES = 512

# Pillow's own guards are process-wide. They would refuse a phone's largest photographs, and a PNG
# with over 1 MB of XMP or of colour profile.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, MAX_METADATA_BYTES)
PngImagePlugin.MAX_TEXT_MEMORY = max(PngImagePlugin.MAX_TEXT_MEMORY, MAX_METADATA_BYTES)
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
# What it warns of is either harmless metadata or followed by an error of ours.
warnings.filterwarnings("ignore", module=r"PIL\.(TiffImagePlugin|JpegImagePlugin|PngImagePlugin)")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

PageReader = Callable[[], Pixels]


def has_image_signature(header: bytes) -> bool:
    return _SIGNATURES.match(header) is not None


@contextmanager
def open_pages(path: str | os.PathLike[str]) -> Iterator[list[PageReader]]:
    """A reader for each page of a TIFF, or for the one picture (or first frame) of another file."""
    with decoding():
        if stat.S_ISFIFO(os.stat(path).st_mode):  # opening it would wait for ever
            raise ImageError("a pipe cannot be read; save the image to a file")
        with open(path, "rb") as file:
            kind = _format(file.read(32))
            if kind == "TIFF":
                from glyphparts.inputs.tiff import tiff_pages

                yield tiff_pages(file)
            else:
                yield [partial(_read_picture, file, kind)]


@contextmanager
def decoding() -> Iterator[None]:
    """Turn whatever a decoder raises into an ImageError that names the cause."""
    try:
        yield
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise ImageError(
            f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels"
        ) from error
    except MemoryError as error:
        raise ImageError("there is not enough memory to decode the image") from error
    except UnidentifiedImageError as error:
        raise ImageError(
            "the file's header is damaged, or of a variant that is not supported"
        ) from error
    except Exception as error:  # decoders raise a dozen types on damaged data
        cause = " ".join(str(error).split()) or type(error).__name__
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(error.strerror.lower()) from error
        if "MAX_TEXT_" in cause:
            raise ImageError(
                f"its metadata is over the limit of {MAX_METADATA_BYTES // 10**6} MB"
            ) from error
        if "truncated" in cause.lower():
            raise ImageError("the file is truncated") from error
        raise ImageError(f"the file is damaged: {cause}") from error


def _format(header: bytes) -> str:
    if not header:
        raise ImageError("the file is empty")
    found = _SIGNATURES.match(header)
    if found is None or found.lastgroup is None:
        if header.startswith(b"%PDF"):
            raise ImageError("a PDF is not an image; export its pages as PNG or TIFF")
        raise ImageError(
            "not a PNG, JPEG, TIFF, WebP, BMP, GIF, AVIF, HEIC, PNM or JPEG 2000 image"
        )
    return "AVIF" if found.lastgroup == "HEIF" and b"avif" in header else found.lastgroup


def _read_picture(file: IO[bytes], kind: str) -> Pixels:
    file.seek(0)
    sixteen_bits = _SIXTEEN_BITS.match(file.read(_HEADER_BYTES))
    file.seek(0)
    if kind == "HEIF":
        from pi_heif import HeifImageFile

        return pixels_from_image(HeifImageFile(file))
    image = Image.open(file, formats=[kind])
    pixels = pixels_from_image(image)  # first, as it checks the size and names any damage
    wraps_round = kind == "JPEG2000" and image.mode in ("RGB", "RGBA")  # Pillow makes white black
    if sixteen_bits and (wraps_round or leaves_top_bit_unused(image)):
        scaled = Image.fromarray(pixels_from_array(read_samples(file)))
        return pixels_from_image(turn_upright(scaled, image))
    return pixels
