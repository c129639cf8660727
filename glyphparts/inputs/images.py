"""Images from files, folders, videos, Pillow and NumPy, as one lazy stream of pages."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glyphparts.errors import ImageError, UsageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.files import PathName, find_files, read_header
from glyphparts.inputs.frames import Frame
from glyphparts.inputs.image_files import (
    SUFFIXES,
    PageReader,
    decoding,
    has_image_signature,
    is_sequence,
    open_pages,
)
from glyphparts.inputs.pixels import MAX_CHANNELS, pixels_from_array, pixels_from_image
from glyphparts.inputs.stills import Still, Window, follow_stills
from glyphparts.inputs.streams import HEADER_BYTES, Bytes, FileSource, is_open_file

_MAX_DPI = 2400


@dataclass(frozen=True, slots=True)
class Sampling:
    """How PDFs, videos and animations become pages."""

    dpi: float | None = None
    fps: float | None = None
    changes: bool = False  # only results whose text has changed are wanted
    windows: Sequence[Window] = ()  # of each frame, that are read again only when they change

    def __post_init__(self) -> None:
        if self.dpi is not None and not 1 <= self.dpi <= _MAX_DPI:
            raise UsageError(f"--dpi must be from 1 to {_MAX_DPI}")
        if self.fps is not None and not self.fps > 0:
            raise UsageError("--fps must be above 0")

    @property
    def animations(self) -> bool:
        """Whether an animation is more than its first frame."""
        return self.fps is not None or self.changes


@dataclass(frozen=True, slots=True, eq=False)
class Page:
    """One picture, or why there is none."""

    name: str  # the path as given or found; for an image in memory, "#" and its place in the batch
    page: int | None = None  # from 1, in a file of several pages or frames
    pixels: Pixels | None = None
    error: str | None = None
    time: float | None = None  # of a frame, in seconds from the first
    stills: Mapping[Window, Still] = field(default_factory=dict)

    def read_once[Answer](
        self, function: Callable[[Pixels], Answer], window: Window = None
    ) -> Answer:
        """What a function makes of the pixels, or made of a frame that was alike in a window."""
        assert self.pixels is not None
        still = self.stills.get(window)
        return still.read(function) if still else function(self.pixels)


ImageSource = FileSource | Image.Image | NDArray[Any] | Page
ImageSources = ImageSource | Iterable[ImageSource]
_PLAIN = Sampling()


def name_sources(
    sources: ImageSources, sampling: Sampling = _PLAIN
) -> Iterator[tuple[str, ImageSource]]:
    """Open out batches, folders, PDFs and videos. Image files are left for a worker to decode."""
    batch: Iterable[Any] = [sources] if _is_one_source(sources) else sources  # type: ignore[assignment]
    found, folder = False, None
    for place, source in enumerate(batch):
        if isinstance(source, str | os.PathLike):
            folder = source
            for path in find_images([source]):
                found = True
                may_be_long = sampling.animations or path == os.fspath(source)
                if may_be_long and _is_long(path, sampling):
                    yield from ((path, page) for page in source_pages(path, path, sampling))
                else:
                    yield path, path
            continue
        found, name = True, _name(source, place)
        if isinstance(source, bytes) and not _is_long(source, sampling):
            yield name, source
        elif isinstance(batch, Iterator) or _is_file(source):
            # Callers read ahead, and by then the image may have been closed, sought or refilled.
            copy = source.copy() if isinstance(source, np.ndarray) else source
            yield from ((name, page) for page in source_pages(name, copy, sampling))
        else:
            yield name, source
    if folder is not None and not found:
        raise UsageError(
            f"there is no image in {os.fspath(folder)}; PDFs and videos must be named one by one"
        )


def _name(source: object, place: int) -> str:
    if source is getattr(sys.stdin, "buffer", sys.stdin):
        return "-"
    name = getattr(source, "name", None) if is_open_file(source) else None
    return name if name and isinstance(name, str) else f"#{place}"


def _is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike | Bytes) or is_open_file(source)


def _is_long(source: str | bytes, sampling: Sampling) -> bool:
    if isinstance(source, bytes):
        return is_sequence(source[:HEADER_BYTES], sampling.animations)
    header = read_header(source, HEADER_BYTES)
    return not header or is_sequence(header, sampling.animations)  # a pipe shows none


def source_pages(name: str, source: ImageSource, sampling: Sampling = _PLAIN) -> Iterator[Page]:
    """The pages of one file or image. A bad page does not hide those after it."""
    try:
        if isinstance(source, Page):
            yield source
        elif not _is_file(source):
            yield Page(name, None, _in_memory(source))
        else:
            file: Any = source
            with open_pages(file, sampling.dpi, sampling.animations) as opened:
                if isinstance(opened, list):
                    for number, read in enumerate(opened, 1):
                        yield _decode(name, number if len(opened) > 1 else None, read)
                else:
                    yield from _frame_pages(name, opened, sampling)
    except ImageError as error:
        yield Page(name, error=str(error))


def _decode(name: str, number: int | None, read: PageReader) -> Page:
    try:
        with decoding():
            return Page(name, number, read())
    except ImageError as error:
        return Page(name, number, error=str(error))


def _frame_pages(name: str, frames: Iterator[Frame], sampling: Sampling) -> Iterator[Page]:
    stills: dict[Window, Still] = {}
    for number, frame in enumerate(frames, 1):
        if frame.is_sampled(sampling.fps):
            page = _decode(name, number, frame.read)
            if page.pixels is not None:
                stills = follow_stills(stills, page.pixels, sampling.windows)
            yield replace(page, time=round(frame.start, 3), stills=stills)


def read_pages(source: ImageSource) -> Iterator[Pixels]:
    """The pages of one file or image, as displayed. Raises ImageError."""
    for page in source_pages("", source):
        if page.pixels is None:
            raise ImageError(page.error)
        yield page.pixels


def read_image(source: ImageSource) -> Pixels:
    """The first page. Raises ImageError."""
    return next(read_pages(source))


def find_images(paths: Iterable[PathName]) -> Iterator[str]:
    """Each file as it was given, and the images under each folder."""
    for path in (os.fspath(each) for each in paths):
        if os.path.isdir(path):
            yield from find_files(path, SUFFIXES, has_image_signature)
        else:
            yield path


def is_single_image(sources: ImageSources) -> bool:
    """Whether the caller passed one file or image, as opposed to a folder or a batch."""
    if isinstance(sources, str | os.PathLike):
        return not os.path.isdir(sources)
    return _is_one_source(sources)


def _is_one_source(sources: object) -> bool:
    if isinstance(sources, np.ndarray):
        stack_of_greys = sources.ndim == 3 and not any(
            0 < side <= MAX_CHANNELS for side in sources.shape[::2]
        )
        return sources.ndim < 4 and not stack_of_greys
    return _is_file(sources) or not isinstance(sources, Iterable)


def _in_memory(source: object) -> Pixels:
    if isinstance(source, np.ndarray):
        return pixels_from_array(source)
    if isinstance(source, Image.Image):
        with decoding():
            return pixels_from_image(source)
    raise ImageError(
        f"expected a path, bytes, a file, a Pillow image or an array, not {type(source).__name__}"
    )
