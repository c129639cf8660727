"""Other OCR engines, as baselines. Each runs as a program of its own, on one core."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glyphparts.glyph import Pixels
from glyphparts.peers import rapidocr, tesseract
from glyphparts.peers.program import PeerAnswer


@dataclass(frozen=True)
class CropPeer:
    """Both functions take the labels that it may answer, and raise PeerError if it cannot run."""

    # A call starts a process, so pass hundreds of crops at once.
    classify: Callable[[Sequence[Pixels], Sequence[str]], list[PeerAnswer]]
    identify: Callable[[Sequence[str]], str]  # text that changes with the program or its models


CROP_PEERS = {
    "tesseract": CropPeer(tesseract.classify, tesseract.identify),
    "rapidocr": CropPeer(rapidocr.classify, rapidocr.identify),
}
