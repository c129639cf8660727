"""Read one line: look at it, and while in doubt, straighten what was seen and look again."""

import unicodedata
from dataclasses import dataclass

import numpy as np

from glyphparts.errors import ModelError, UsageError
from glyphparts.glyph import Floats, Pixels
from glyphparts.inputs.charsets import Characters
from glyphparts.lines import network, words
from glyphparts.lines.decoding import Decoded, Decoder
from glyphparts.lines.framing import Band, Frame
from glyphparts.lines.placing import Placer
from glyphparts.lines.results import Line
from glyphparts.storage.model_file import Model

_SURE = 0.95  # no further look is taken
_WELL_FRAMED = 0.6  # of the strip's height; smaller text loses its points and accents
# The stretch and the margin of each further look.
_FURTHER_LOOKS = ((1.0, 0.09), (1.25, 0.05), (0.85, 0.14))


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    frame: Frame
    strip: Pixels
    values: Floats  # (T, BAND_VALUES)
    band: Band | None
    decoded: Decoded

    @property
    def text(self) -> str:
        return "".join(each.label for each in self.decoded.characters)


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    line: Line | None  # None for an image without text
    confidence: float  # that the whole text is right
    looks: list[Look]
    best: Look

    @property
    def text(self) -> str:
        return unicodedata.normalize("NFC", self.line.text) if self.line else ""


class LineReader:
    """Several threads may use one at once."""

    def __init__(self, model: Model, characters: Characters) -> None:
        taught = words.LineWords.from_arrays(model.sections[words.SECTION])
        self._network: network.LineNetwork = network.OnnxNetwork(
            model.sections.get(network.SECTION, {})
        )
        if taught.vectors.shape[1] != self._network.dimensions:
            raise ModelError("the model is damaged: its line words do not fit its network")
        self._decode = Decoder(taught, model.classes, characters.allows)
        self.labels = self._decode.labels  # all that it may answer
        if not self.labels:
            raise UsageError("the model has none of the characters of --chars and --charset")
        self._place = Placer(taught, model.classes)

    def __call__(self, grey: Pixels, frame: Frame | None = None) -> Reading:
        """Read a whole grey image, or the line that a frame holds."""
        looks = [self._look(grey, frame or Frame.of_box(0, 0, *grey.shape[::-1]))]
        for stretch, margin in _FURTHER_LOOKS:
            best = max(looks, key=_merit)
            source = looks[-1] if len(looks) == 2 and looks[-1].band else best
            if source.band is None or _is_settled(best, looks):
                break
            looks.append(self._look(grey, source.band.tightened(source.frame, stretch, margin)))
        best, confidence = _choose(looks)
        line = self._place(best.decoded.characters, best.frame, best.values, best.band)
        return Reading(line, confidence, looks, best)

    def _look(self, grey: Pixels, frame: Frame) -> Look:
        pixels = frame.cut(grey)
        steps = self._network(pixels)
        return Look(frame, pixels, steps.band, Band.fit(steps.band), self._decode(steps.parts))


def _fill(look: Look) -> float:
    return float(np.exp(look.band.curves[0, 1])) if look.band else 1.0


def _merit(look: Look) -> float:
    return look.decoded.confidence


def _is_settled(best: Look, looks: list[Look]) -> bool:
    if len(looks) == 1:
        return best.decoded.confidence > _SURE and _fill(best) > _WELL_FRAMED
    return best.decoded.confidence > 0.8 or sum(each.text == best.text for each in looks) > 1


def _choose(looks: list[Look]) -> tuple[Look, float]:
    best = max(looks, key=_merit)
    return best, best.decoded.confidence
