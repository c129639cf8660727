"""Other OCR engines, as baselines. Each runs as a program of its own, on one core."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glyphparts.baselines import rapidocr, tesseract
from glyphparts.baselines.program import PeerAnswer
from glyphparts.glyph import Pixels


@dataclass(frozen=True)
class Peer:
    """Its functions take the labels that it may answer, and raise PeerError if it cannot run."""

    # A call starts a process, so pass hundreds of crops at once.
    classify: Callable[[Sequence[Pixels], Sequence[str]], list[PeerAnswer]]
    read: Callable[[Sequence[Pixels], Sequence[str]], list[PeerAnswer]]  # whole lines
    identify: Callable[[Sequence[str]], str]  # text that changes with the program or its models


CROP_PEERS = {
    "tesseract": Peer(tesseract.classify, tesseract.read, tesseract.identify),
    "rapidocr": Peer(rapidocr.classify, rapidocr.read, rapidocr.identify),
}
