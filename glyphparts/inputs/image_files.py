"""Decoding image files. The content tells the format, whatever the file is called."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from PIL import Image, PngImagePlugin, UnidentifiedImageError

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.deep_colour import leaves_top_bit_unused, read_samples
from glyphparts.inputs.frames import Frame, animation_frames
from glyphparts.inputs.limits import MAX_METADATA_BYTES, MAX_PIXELS
from glyphparts.inputs.pixels import pixels_from_array, pixels_from_image, turn_upright
from glyphparts.inputs.streams import HEADER_BYTES, FileSource, open_seekable
from glyphparts.runtime.sharing import ignoring_warnings, shared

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
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_PDF = b"%PDF-"
# By the names of FFmpeg's demuxers. Canon's RAW photographs are in an MP4 container too.
_VIDEOS = re.compile(
    rb"(?P<mp4>....(?:ftyp(?!crx )|moov|mdat)|\0\0\0.(?:wide|free))|(?P<matroska>\x1aE\xdf\xa3)"
    rb"|(?P<avi>RIFF....AVI )|(?P<mpegts>(?:G.{187}){4}|(?:....G.{187}){4})|(?P<mpeg>\0\0\x01\xba)"
    rb"|(?P<flv>FLV\x01)|(?P<asf>0&\xb2u\x8ef\xcf\x11)",
    re.DOTALL,
)

# The headers of PNG, PPM and JPEG 2000 files with 16 bits a sample; Pillow does not tell.
_SIXTEEN_BITS = re.compile(
    rb"\x89PNG.{20}\x10|P[36]\s.*?\s65535\s|.{4}jP  .*?ihdr.{10}\x0f", re.DOTALL
)

PageReader = Callable[[], Pixels]


def has_image_signature(header: bytes) -> bool:
    return _SIGNATURES.match(header) is not None


def is_sequence(header: bytes, animations: bool) -> bool:
    """Whether a file may hold too many pages or frames for one job."""
    if found := _SIGNATURES.match(header):
        return animations and found.lastgroup in (*_ANIMATED, "HEIF")
    return is_video(header) or _PDF in header


def is_video(header: bytes) -> bool:
    return not has_image_signature(header) and _VIDEOS.match(header) is not None


@contextmanager
def open_pages(
    source: FileSource, dpi: float | None, animations: bool
) -> Iterator[list[PageReader] | Iterator[Frame]]:
    """A reader for each page, or the frames of a video. An animation may be its first frame."""
    with decoding(), open_seekable(source, _format) as file:
        kind = _format(file.read(HEADER_BYTES))
        file.seek(0)
        if kind == "TIFF":
            from glyphparts.inputs.tiff import tiff_pages

            yield tiff_pages(file)
        elif kind == "PDF":
            from glyphparts.inputs.pdf import pdf_pages

            yield pdf_pages(file, dpi)
        elif kind in _VIDEOS.groupindex:
            from glyphparts.inputs.video import video_frames

            yield video_frames(file, kind)
        elif animations and kind in _ANIMATED and (image := _open_animation(file, kind)):
            yield animation_frames(image)
        else:
            yield [partial(_read_picture, file, kind)]


@shared
@contextmanager
def _our_limits() -> Iterator[None]:
    """Pillow's would refuse a phone's largest photographs, and a PNG with over 1 MB of XMP."""
    png = PngImagePlugin
    before = png.MAX_TEXT_CHUNK, png.MAX_TEXT_MEMORY, Image.MAX_IMAGE_PIXELS
    png.MAX_TEXT_CHUNK = png.MAX_TEXT_MEMORY = MAX_METADATA_BYTES
    Image.MAX_IMAGE_PIXELS = before[2] and max(before[2], MAX_PIXELS)
    try:
        with ignoring_warnings():
            yield
    finally:
        png.MAX_TEXT_CHUNK, png.MAX_TEXT_MEMORY, Image.MAX_IMAGE_PIXELS = before


@contextmanager
def decoding() -> Iterator[None]:
    """Turn whatever a decoder raises into an ImageError that names the cause."""
    try:
        with _our_limits():
            yield
    except ImageError, ImportError:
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
    found = _SIGNATURES.match(header) or _VIDEOS.match(header)
    if found is None or found.lastgroup is None:
        if _PDF in header:
            return "PDF"
        raise ImageError(
            "not a PNG, JPEG, TIFF, WebP, BMP, GIF, AVIF, HEIC, PNM or JPEG 2000 image, "
            "a PDF or a video"
        )
    return "AVIF" if found.lastgroup == "HEIF" and b"avif" in header[:32] else found.lastgroup


def _open_animation(file: IO[bytes], kind: str) -> Image.Image | None:
    image = Image.open(file, formats=[kind])
    return image if getattr(image, "is_animated", False) else None


def _read_picture(file: IO[bytes], kind: str) -> Pixels:
    file.seek(0)
    sixteen_bits = _SIXTEEN_BITS.match(file.read(HEADER_BYTES))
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
