"""Other OCR engines, as baselines. Each runs as a program of its own, on one core."""

from collections.abc import Callable, Sequence

from glyphparts.glyph import Pixels
from glyphparts.peers import rapidocr, tesseract
from glyphparts.peers.program import PeerAnswer

# Each takes crops and the labels that it may answer, and raises PeerError when it cannot run.
# A call starts a process, so pass hundreds of crops at once.
CROP_PEERS: dict[str, Callable[[Sequence[Pixels], Sequence[str]], list[PeerAnswer]]] = {
    "tesseract": tesseract.classify,
    "rapidocr": rapidocr.classify,
}
