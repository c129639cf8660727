"""The pages of a PDF, rendered by PDFium as a viewer shows them."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import IO, Any

import numpy as np
import pypdfium2 as pdfium

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.limits import MAX_PAGES
from glyphparts.inputs.pixels import check_size

_USUAL_DPI = 200  # print of 6 points is then 17 pixels high
_POINTS = 72  # in an inch
_SCAN_COVER = 0.5  # of the page, that a scan takes at least
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)

_one_at_a_time = threading.Lock()  # PDFium is not safe for threads, even on separate documents


def pdf_pages(file: IO[bytes], dpi: float | None) -> list[Callable[[], Pixels]]:
    """A reader for each page. Without `dpi`, a scan keeps its own resolution."""
    with _opened(file) as document:
        count = len(document)
    if count > MAX_PAGES:
        raise ImageError(f"the file is over the limit of {MAX_PAGES} pages")
    return [partial(_render, file, index, dpi) for index in range(count)]


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Any]:
    """Anew for each page, as an open document keeps all that its pages have used."""
    with _one_at_a_time:
        try:
            with closing(pdfium.PdfDocument(file)) as document:
                yield document
        except pdfium.PdfiumError as error:
            if error.err_code in _LOCKED:
                raise ImageError("the PDF is encrypted; save it without its password") from error
            raise ImageError("the PDF is damaged or truncated") from error


def _render(file: IO[bytes], index: int, dpi: float | None) -> Pixels:
    with _opened(file) as document:
        document.init_forms()  # or what was typed into them is not drawn
        page = document[index]
        scale = dpi / _POINTS if dpi else _scan_scale(page) or _USUAL_DPI / _POINTS
        scale *= 1 - 1e-6  # sizes are rounded up, and one pixel too many would blur a scan
        check_size(*(math.ceil(side * scale) for side in page.get_size()))
        with closing(page.render(scale, rev_byteorder=True)) as bitmap:
            pixels = bitmap.to_numpy()[..., :3]
            is_grey = all(np.array_equal(pixels[..., 0], pixels[..., each]) for each in (1, 2))
            return np.array(pixels[..., 0] if is_grey else pixels, order="C")


def _scan_scale(page: Any) -> float | None:
    """Pixels in a point, if the page is one picture."""
    if pdfium.raw.FPDFPage_CountObjects(page) != 1:
        return None
    picture = next(page.get_objects())
    if not isinstance(picture, pdfium.PdfImage):
        return None
    left, bottom, right, top = picture.get_bounds()
    area = (right - left) * (top - bottom)
    if area < _SCAN_COVER * math.prod(page.get_size()):
        return None
    return math.sqrt(math.prod(picture.get_px_size()) / area)
