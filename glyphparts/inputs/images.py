"""Images from files, folders, Pillow and NumPy, as one lazy stream of pages."""

import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glyphparts.errors import ImageError, UsageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.files import PathName, find_files
from glyphparts.inputs.image_files import SUFFIXES, decoding, has_image_signature, open_pages
from glyphparts.inputs.pixels import MAX_CHANNELS, pixels_from_array, pixels_from_image


@dataclass(frozen=True, slots=True, eq=False)
class Page:
    """One picture, or why there is none."""

    name: str  # the path as given or found; for an image in memory, "#" and its place in the batch
    page: int | None = None  # from 1, in a file of several pages
    pixels: Pixels | None = None
    error: str | None = None


ImageSource = PathName | Image.Image | NDArray[Any] | Page
ImageSources = ImageSource | Iterable[ImageSource]


def name_sources(sources: ImageSources) -> Iterator[tuple[str, ImageSource]]:
    """Open out batches and folders, without decoding any file."""
    batch: Iterable[Any] = [sources] if _is_one_source(sources) else sources  # type: ignore[assignment]
    found, folder = False, None
    for place, source in enumerate(batch):
        if isinstance(source, str | os.PathLike):
            folder = source
            for path in find_images([source]):
                found = True
                yield path, path
        else:
            found = True
            name = f"#{place}"
            yield name, _snapshot(name, source) if isinstance(batch, Iterator) else source
    if folder is not None and not found:
        raise UsageError(f"there is no image in {os.fspath(folder)}")


def _snapshot(name: str, source: ImageSource) -> Page:
    """Callers read ahead, and by then an iterator may have closed, sought or refilled its image."""
    return next(source_pages(name, source.copy() if isinstance(source, np.ndarray) else source))


def source_pages(name: str, source: ImageSource) -> Iterator[Page]:
    """The pages of one file or image. A bad page does not hide those after it."""
    if isinstance(source, Page):
        yield source
        return
    try:
        if not isinstance(source, str | os.PathLike):
            yield Page(name, None, _in_memory(source))
            return
        with open_pages(source) as readers:
            for number, read in enumerate(readers, 1):
                page = number if len(readers) > 1 else None
                try:
                    with decoding():
                        pixels = read()
                except ImageError as error:
                    yield Page(name, page, error=str(error))
                else:
                    yield Page(name, page, pixels)
    except ImageError as error:
        yield Page(name, error=str(error))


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
    return isinstance(sources, str | bytes | io.IOBase) or not isinstance(sources, Iterable)


def _in_memory(source: object) -> Pixels:
    if isinstance(source, np.ndarray):
        return pixels_from_array(source)
    if isinstance(source, Image.Image):
        with decoding():
            return pixels_from_image(source)
    raise ImageError(
        f"expected a path, a Pillow image or a NumPy array, not {type(source).__name__}"
    )
